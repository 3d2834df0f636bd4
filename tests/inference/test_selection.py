"""Tests the selection of sentences for manual correction."""

from tests.helpers import parse_sentences
from tfparser import Sentence
from tfparser.inference.selection import select_least_confident


def create_sentence(text, *confidences):
    sentence = Sentence.from_forms(text.split())
    for word, confidence in zip(sentence.words, confidences, strict=True):
        word.confidence = confidence
    return sentence


def test_select_least_confident_sorts_and_deduplicates():
    confident, preserved = create_sentence("a b", 0.9, 1.0), create_sentence("c d", None, None)
    partly_preserved, low_confidence = (
        create_sentence("e f", None, 0.2),
        create_sentence("g h", 0.5, 0.4),
    )
    stream = [confident, low_confidence, preserved, partly_preserved, low_confidence.copy()]
    assert select_least_confident(stream, 2) == [low_confidence, partly_preserved]
    assert select_least_confident(stream, 9) == [low_confidence, partly_preserved, confident]


def test_parse_writes_only_least_confident_sentences(run_cli, run_failing_command, model):
    text = "--text=The farmer sees a boat.\nxq of of the zz and , the\nWe left."
    output = run_cli(
        "parse", f"--model={model}", text, "--input_format=lines", "--least_confident=1"
    )
    assert [sentence.comment("text") for sentence in parse_sentences(output)] == [
        "xq of of the zz and , the"
    ]
    assert "at least 1" in run_failing_command("parse", text, "--least_confident=0")
