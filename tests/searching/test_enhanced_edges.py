"""Tests requests with enhanced edges."""

from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfparser
from tests.helpers import format_block, parse_sentences
from tfparser.errors import InputError
from tfparser.searching.matching import Query


def create_sentence(spec, deps):
    (sentence,) = parse_sentences(format_block(spec))
    for word, cell in zip(sentence.words, deps, strict=True):
        word.deps = cell
    return sentence


SPEC = "Al/2/nsubj sang/0/root und/4/cc tanzte/2/conj dafür/4/obl"
DEPS = ["2:nsubj|4:nsubj|4.1:nsubj", "0:root", "4:cc", "2:conj:und", "4:obl:für:acc"]


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("pattern { V -[E:nsubj]-> S }", ["sang Al", "tanzte Al"]),
        ("pattern { V -[1=nsubj]-> S }", ["sang Al"]),
        ("pattern { V -[nsubj|E:nsubj]-> S }", ["sang Al", "sang Al", "tanzte Al"]),
        ("pattern { V -[E:nsubj]-> S } without { V -[nsubj]-> S }", ["tanzte Al"]),
        ("pattern { V -[E:nsubj]-> S } with { V -[1=obl]-> X }", ["tanzte Al"]),
        ("pattern { V -[1=conj, enhanced=yes]-> C }", ["sang tanzte"]),
        ("pattern { V -[1=nsubj, !enhanced]-> S }", ["sang Al"]),
        ("pattern { V -[2=und, enhanced=*]-> C }", ["sang tanzte"]),
        ("pattern { V -[E:obl:für:acc]-> X }", ["tanzte dafür"]),
        ('pattern { V -[re"E:obl.*"]-> X }', ["tanzte dafür"]),
        ("pattern { V -[E:conj]-> X }", []),
        ("pattern { V -[E:ref]-> X }", []),
        ("pattern { H -[E:root]-> V }", ["__0__ sang"]),
        ("pattern { V -[E:nsubj]-> * }", ["sang", "tanzte"]),
        ("pattern { * -[E:nsubj]-> S }", ["Al"]),
        ("pattern { A -[E:nsubj]-> S; B -[E:nsubj]-> S; A << B }", ["sang Al tanzte"]),
        ("pattern { e: V -> S; e.label = E:nsubj; e.length > 1 }", ["tanzte Al"]),
        ("pattern { e: V -[E:nsubj]-> S } without { X << e }", ["sang Al"]),
        ("pattern { e: V -[E:nsubj]-> S } with { f: A -[root]-> B; e >< f }", ["tanzte Al"]),
    ],
)
def test_search_matches_enhanced_edges(pattern, expected):
    matches = tfparser.search(pattern, create_sentence(SPEC, DEPS))
    assert [" ".join(word.form for word in match.values()) for match in matches] == expected


def test_count_key_reads_the_matched_edge():
    query = Query("pattern { e: V -[conj|E:conj:und]-> C }")
    get_label = query.create_key_getter("e.label")
    matches = query.find_matches(create_sentence(SPEC, DEPS))
    assert list(map(get_label, matches)) == ["conj", "E:conj:und"]


@given(st.sets(st.tuples(st.integers(0, 5), st.integers(1, 5)), min_size=1))
def test_search_equals_brute_force_in_any_graph(edges):
    deps = [
        "|".join(f"{head}:dep" for head, dependent in edges if dependent == word_id) or "_"
        for word_id in range(1, 6)
    ]
    pattern = "pattern { A -[E:dep]-> B; C -[E:dep]-> B } without { B -[E:dep]-> A }"
    matches = tfparser.search(pattern, create_sentence(SPEC, deps))
    assert [tuple(word.id for word in match.values()) for match in matches] == [
        (a, b, c)
        for a, b, c in permutations(range(6), 3)
        if {(a, b), (c, b)} <= edges and (b, a) not in edges
    ]


@pytest.mark.parametrize(
    ("label", "deps", "expected"),
    [
        ("E:dobj", DEPS, "Use `E:obj`"),
        ("enhanced=true", DEPS, "Use `yes`"),
        ("E:obj", ["_"] * 5, "no sentence has DEPS"),
    ],
)
def test_search_rejects_request_that_cannot_match(label, deps, expected):
    with pytest.raises(InputError, match=expected):
        list(tfparser.search(f"pattern {{ V -[{label}]-> O }}", create_sentence(SPEC, deps)))


def test_search_computes_enhanced_edges_of_raw_text(run_cli):
    pattern = "pattern { V -[E:nsubj]-> S } without { V -[nsubj]-> S }"
    output = run_cli("search", pattern, "--text=She sang and danced.", "--model=en")
    assert output == "1\t[S She] sang and [V danced].\n"
