"""Tests that arbitrary input produces either a valid parse or an error that names its cause."""

import re
import unicodedata
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.formats.test_conllu import EDGE_CASES
from tests.helpers import (
    DEV,
    assert_parsed,
    assert_valid,
    format_conllu,
    parse_sentences,
    replace_pipeline,
)
from tests.segmentation.test_segmenter import ALPHABET, random_segmenter
from tfparser import TfparserError, read_conllu
from tfparser.evaluation.metrics import Comparison
from tfparser.formats.inputs import Input
from tfparser.formats.writers import WRITERS
from tfparser.inference.inputs import read_inputs

SAMPLE = EDGE_CASES.encode() + DEV.read_bytes()[:900].rpartition(b"\n\n")[0]
BYTE_FRAGMENTS = [
    b"",
    *(bytes([byte]) for byte in b'\t\n\r #_-.019"\0\xff'),
    b"\xef\xbb\xbf",
    b"9" * 5000,
]
TEXT_FRAGMENTS = [
    *ALPHABET,
    "du",
    "can't",
    "www.",
    "a@b.com",
    "1.5",
    "\ufeff",
    "\u200b",
    "İ",
    "ß",
    "ﬁ",
    "ᄀ",
]

TEXTS = st.lists(st.sampled_from(TEXT_FRAGMENTS) | st.characters(codec="utf-8"), max_size=30).map(
    "".join
)


@st.composite
def generate_corrupted_files(draw):
    data = SAMPLE
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        end = start + draw(st.sampled_from([0, 1, 1, 2, 40]))
        data = data[:start] + draw(st.sampled_from(BYTE_FRAGMENTS)) + data[end:]
    return data


@settings(max_examples=300, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(generate_corrupted_files())
def test_corrupted_conllu_is_parsed_or_rejected_with_location(parser, data):
    Path("a.conllu").write_bytes(data)
    try:
        inputs = list(read_conllu("a.conllu"))
    except TfparserError as error:
        assert re.fullmatch(r"a\.conllu(, line \d+:| is not UTF-8) .*", str(error))
        return
    parsed = list(parser.pipe(inputs))
    for sentence in parsed:
        assert_parsed(sentence)
    assert parse_sentences(format_conllu(parsed)) == parsed
    for after, before in zip(parsed, inputs, strict=True):
        assert after.empty_nodes == ([] if after.lost_annotation else before.empty_nodes)
        after.empty_nodes = before.empty_nodes
        assert after.copy_without_annotation() == before.copy_without_annotation()
    with Path("output").open("w", encoding="utf-8") as stream:
        for write in WRITERS.values():
            write(parsed, stream)


def get_visible_characters(text):
    characters = (
        character for character in text if unicodedata.category(character) not in ("Cc", "Cf")
    )
    return sorted(unicodedata.normalize("NFD", "".join("".join(characters).split())))


def test_arbitrary_text_yields_valid_trees_with_random_segmenter(parser):
    outputs = []

    @settings(max_examples=300)
    @given(TEXTS, st.sampled_from(["text", "lines", "tokens"]), st.integers(0, 9))
    def check_text(text, input_format, seed):
        random_parser = replace_pipeline(parser, segmenter=random_segmenter(seed))
        document = Input("in", input_format, text)
        try:
            parsed = list(random_parser.annotate(read_inputs([document], random_parser, "utf-8")))
        except TfparserError as error:
            assert "\0" in text and "NUL" in str(error)
            return
        forms = [token.form for sentence in parsed for token, _ in sentence.tokens()]
        assert get_visible_characters("".join(forms)) == get_visible_characters(text)
        assert parse_sentences(format_conllu(parsed)) == parsed
        if parsed:
            assert Comparison(parsed, parsed).compute_score("LAS").f1 == 100
        outputs.append(format_conllu(parsed).replace("sent_id = ", f"sent_id = {len(outputs)}-"))

    check_text()
    # The validator rejects U+FFFD, which the parser must preserve if the input has it.
    assert_valid("".join(outputs).replace("\ufffd", "?"))
