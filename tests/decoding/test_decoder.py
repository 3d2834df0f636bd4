"""Tests decoding with annotations that must be preserved."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfparser
from tests.helpers import (
    TINY,
    TRAIN,
    assert_parsed,
    format_block,
    format_conllu,
    format_row,
    generate_trees,
    parse_sentences,
)
from tfparser import Sentence, TfparserError, Word
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS


def get_arcs(sentence):
    return [(word.head, word.deprel) for word in sentence.words]


def complete_annotation(parser, text):
    (parsed,) = parser.pipe(parse_sentences(text), keep="annotated")
    return parsed


@pytest.mark.parametrize("system", TRANSITION_SYSTEMS)
@pytest.mark.slow
def test_decoder_preserves_and_completes_any_partial_tree(system):
    options = TINY | {"system": system, "segmenter": "none"}
    untrained = tfparser.load(tfparser.train(train=TRAIN, epochs=0, set=options))

    @settings(max_examples=150)
    @given(generate_trees(), st.data())
    def check_tree(heads, data):
        words = [
            Word(
                word_id,
                "boat",
                head=data.draw(st.sampled_from([head, None])),
                deprel=data.draw(
                    st.sampled_from(["_", "custom", "obj"] if head else ["_", "root"])
                ),
            )
            for word_id, head in enumerate(heads[1:], 1)
        ]
        expected = list(untrained.pipe([Sentence(words)], keep="annotated"))
        assert_parsed(expected[0])
        for word, parsed in zip(words, expected[0].words, strict=True):
            assert word.head in (None, parsed.head) and word.deprel in ("_", parsed.deprel)
        others = parse_sentences(format_block("We left the river") + format_block("a/0 b/1 c"))
        assert list(untrained.pipe([*others, Sentence(words)], keep="annotated"))[2:] == expected

    check_tree()


@pytest.mark.slow
def test_decoder_parses_around_fixed_arcs(parser):
    assert get_arcs(
        complete_annotation(parser, format_block("The man/3/vocative hit the ball ."))
    ) == [*[(2, "det"), (3, "vocative"), (0, "root"), (5, "det"), (3, "obj"), (3, "punct")]]
    ball_is_subject = complete_annotation(parser, format_block("The man hit the ball/3/nsubj ."))
    assert [word.deprel for word in ball_is_subject.words].count("nsubj") == 1
    assert [word.confidence is None for word in ball_is_subject.words] == [0, 0, 0, 0, 1, 0]


@pytest.mark.slow
def test_decoder_fills_only_missing_label(parser):
    text = format_row(1, "Cows", 2, "dislocated", "cow", "NOUN") + format_row(
        2, "moo", 0, "root", "moo", "VERB"
    )
    parsed = complete_annotation(parser, text + format_row(3, ".", 2, "_", ".", "PUNCT"))
    assert format_conllu([parsed]) == text + format_row(3, ".", 2, "punct", ".", "PUNCT") + "\n"


@pytest.mark.slow
def test_decoder_changes_complete_tree_only_if_partly_tagged(parser):
    assert (
        format_conllu([complete_annotation(parser, text := format_block("The/0/root man/1/odd"))])
        == text
    )
    parsed = complete_annotation(parser, format_block("The/2/odd/DET man/0/root"))
    assert [(word.deprel, word.upos) for word in parsed.words] == [("odd", "DET"), ("root", "NOUN")]


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("The/2/det man/1/odd", "line 1: the heads form a cycle"),
        ("The/2 man/1 left", "line 1: the heads form a cycle"),
        ("The/0 man/_/root left", "line 2: a second root"),
        ("The man/9", "line 2: HEAD 9 is out of range"),
        ("The/2 man/_/obj", "line 1: no word can be the root"),
    ],
)
@pytest.mark.slow
def test_decoder_rejects_fixed_heads_that_fit_no_tree(parser, spec, message):
    with pytest.raises(TfparserError, match=message):
        complete_annotation(parser, format_block(spec))


@pytest.mark.slow
def test_keep_tags_fills_only_missing_values(parser):
    text = (
        format_row(1, "The", upos="X", feats="A=B")
        + format_row(2, "man", upos="X")
        + format_row(3, "hit")
    )
    (parsed,) = parser.pipe(parse_sentences(text), keep="tags")
    assert [(word.upos, word.feats) for word in parsed.words[:2]] == [("X", "A=B"), ("X", "_")]
    assert parsed.words[1].lemma == "man" and parsed.words[2].upos != "_"
    assert_parsed(parsed)


@pytest.mark.slow
def test_reparsing_drops_and_counts_annotations_of_changed_tree(run_cli, model):
    def format_tree(first, second):
        return (
            f"1\tWe\t_\t_\t_\t_\t{first}\t2:nsubj\tConfidence=0.5|Note\n"
            "1.1\t_\t_\t_\t_\t_\t_\t_\t2:gap\t_\n"
            f"2\tleft\t_\t_\t_\t_\t{second}\t0:root\t_\n\n"
        )

    same, other, absent = ("2\tnsubj", "0\troot"), ("0\troot", "1\tdep"), ("_\t_", "_\t_")
    Path("a.conllu").write_text(format_tree(*same) + format_tree(*other) * 2 + format_tree(*absent))
    parsed = parse_sentences(run_cli("parse", "a.conllu", f"--model={model}"))
    assert [
        (sentence.words[0].deps, len(sentence.empty_nodes), sentence.words[0].misc)
        for sentence in parsed
    ] == [
        ("2:nsubj", 1, "Confidence=0.5|Note"),
        *[("_", 0, "Note")] * 2,
        ("2:nsubj", 1, "Note"),
    ]
    assert "went with their old tree: 3." in run_cli.stderr
