import pytest

import tfparser
from tests.helpers import format_block, format_row, parse_sentences
from tfparser import TfparserError

UD_V2 = parse_sentences(format_block("Al/2/nsubj/PROPN ate/0/root/VERB it/2/obj/PRON"))


def count_matches(clauses, corpus):
    return len(list(tfparser.search(f"pattern {{ {clauses} }}", corpus)))


@pytest.mark.parametrize(
    ("clauses", "name", "suggestion"),
    [
        ("V -[dobj]-> O", "dobj", "obj"),
        ("V -[nsubj|dobj]-> O", "dobj", "obj"),
        ("V -[^dobj]-> O", "dobj", "obj"),
        ("V [upos=VERB] } without { V -[dobj]-> *", "dobj", "obj"),
        ("V -[1=nsubjpass]-> S", "nsubjpass", "nsubj"),
        ("V -[1=nsubj:pass]-> S", "nsubj:pass", "nsubj"),
        ("V -[nsubj:Pass]-> S", "nsubj:Pass", "nsubj:pass"),
        ("V -[ROOT]-> S", "ROOT", "root"),
        ("e: V -> O; e.label = objj", "objj", "obj"),
        ("O [deprel=dobj]", "dobj", "obj"),
        ("V [upos=verb]", "verb", "VERB"),
        ("V.upos <> CONJ", "CONJ", "CCONJ"),
        ("V [ExtPos/upos=NOUNS]", "NOUNS", "NOUN"),
        ("V [Tense=past]", "past", "Past"),
        ("V [tense=Past]", "tense", "Tense"),
        ("V [pos=VERB]", "pos", "upos"),
        ("V [UPOS=VERB]", "UPOS", "upos"),
    ],
)
def test_search_rejects_value_that_is_neither_in_ud_nor_in_input(clauses, name, suggestion):
    with pytest.raises(TfparserError, match=f"column .*`{name}` is not valid.*Use `{suggestion}`"):
        count_matches(clauses, UD_V2)


@pytest.mark.parametrize("clauses", ["V -[obl:agent]-> A", "V [upos=INTJ]", "V [Case=Erg, Gloss]"])
def test_search_returns_no_matches_for_valid_value_that_is_absent(clauses):
    assert count_matches(clauses, UD_V2) == 0


@pytest.mark.parametrize(
    "clauses", ["V -[dobj]-> O", "V -[comp:obj@x]-> O", "V [upos=verb]", "V [stress=yes]"]
)
def test_search_accepts_non_ud_value_that_occurs_late_in_input(clauses):
    other_scheme = parse_sentences(
        format_row(1, "ate", 0, "root", upos="verb", misc="stress=yes")
        + format_row(2, "it", 1, "dobj")
        + format_row(3, "all", 1, "comp:obj@x")
    )
    assert count_matches(clauses, UD_V2 + other_scheme) == 1


def test_search_accepts_alternatives_for_both_ud_versions():
    assert count_matches("V -[obj|dobj]-> O", UD_V2) == 1
