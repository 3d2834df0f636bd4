"""Every version of `tokenizers` must match the ids and offsets of 0.23, used in training."""

import hashlib
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest
import tokenizers

from tests.accurate.backbones import build_tokenizer_json
from tfparser import TfparserError
from tfparser.backbones.hub import download_snapshot
from tfparser.backbones.tokenizer import Tokenizer

# Model-written.
SENTENCES = [
    "The farmer's boat costs $3.50, doesn't it?",
    "Größere Häuser stehen an der Straße.",
    "Мальчик ударил по мячу.",
    "那个人打了球。彼はボールを打った。",
    "그 남자가 공을 쳤다.",
    "من می\u200cخواهم کتاب\u200cها را بخوانم؟",
    "आदमी ने गेंद को मारा।",
    "ผู้ชายกำลังตีลูกบอล",
    "Người đàn ông đánh quả bóng.",
]
CLUSTERS = [
    *"aabe.,#'ÉİΣ中文한ก😀🫨𐌰ꙮ⹃᙮\x01\ufffd",
    *["", " \u0301", "ی\u200c", "क्ष", "กํา", "👨\u200d👩\u200d👧", "the", "<s>", "<unk>", "[UNK]"],
]
# The digests of `compute_digest` for the ids and offsets of `tokenizers` 0.23.3.
EXPECTED_DIGESTS = {
    "xlm-roberta": "2fbc0f18ff3aa3c2",
    "bert": "10b3f0fad4c56350",
    "FacebookAI/xlm-roberta-base": "a6885984f66b5c3b",
    "FacebookAI/roberta-base": "2e8e00bb059de028",
    "google-bert/bert-base-cased": "032360170951501a",
    "google-bert/bert-base-uncased": "09d74e59a3e2ba58",
}


def generate_texts(name):
    """Yields the clusters of each test text, and whether whitespace follows each cluster."""
    for sentence in SENTENCES:
        words = sentence.split()
        has_whitespace = [i == len(word) for word in words for i in range(1, len(word) + 1)]
        yield list("".join(words)), np.array(has_whitespace)
    # The tiny tokenizer keeps consecutive spaces, which the alignment does not distinguish.
    alphabet = [c for c in CLUSTERS if name != "xlm-roberta" or (c and c[0] != " ")]
    generator = random.Random(0)
    for _ in range(500):
        has_whitespace = [generator.random() < 0.3 for _ in range(9)]
        clusters = generator.choices(alphabet, k=10)
        # 0.23 has wrong offsets after a special token that a control character follows.
        if ">\x01" not in "".join(clusters):
            yield clusters, np.array([*has_whitespace, True])


def get_tokenizer_path(name):
    if "/" not in name:
        Path("tokenizer.json").write_text(json.dumps(build_tokenizer_json(name)))
        return Path("tokenizer.json")
    if "TEST_BACKBONES" not in os.environ:
        pytest.skip("needs TEST_BACKBONES=1, which allows downloads")
    return download_snapshot(name, None, ["tokenizer.json"]) / "tokenizer.json"


def align_with_offsets(reference, unknown_id, clusters, has_whitespace):
    """Computes the result of `Tokenizer.characters` from the offsets of `reference`."""
    chunks = [c + " " * int(space) for c, space in zip(clusters, has_whitespace, strict=True)]
    starts = 1 + np.cumsum([0, *map(len, chunks[:-1])])
    encoding = reference.encode(f" {''.join(chunks)}", add_special_tokens=False)
    ids = np.array([unknown_id, *encoding.ids])
    ids[np.isin(ids, list(reference.get_added_tokens_decoder()))] = unknown_id
    subword_starts, subword_ends = np.array([(0, 0), *encoding.offsets]).T
    indices = np.searchsorted(np.maximum.accumulate(subword_starts), starts, side="right") - 1
    indices[subword_ends[indices] <= starts] = 0
    return ids[indices], has_whitespace | (indices != np.roll(indices, -1))


def compute_digest(tokenizer, name):
    results = [
        [np.array(tokenizer.characters(*text)).tolist(), tokenizer.word("".join(text[0]))]
        for text in generate_texts(name)
    ]
    return hashlib.sha256(json.dumps(results).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", EXPECTED_DIGESTS)
def test_tokenizer_matches_recorded_ids_and_alignment(name):
    tokenizer = Tokenizer(get_tokenizer_path(name))
    assert compute_digest(tokenizer, name) == EXPECTED_DIGESTS[name]


@pytest.mark.skipif(not tokenizers.__version__.startswith("0."), reason="1.x has no offsets")
@pytest.mark.parametrize("name", EXPECTED_DIGESTS)
def test_alignment_matches_library_offsets(name):
    path = get_tokenizer_path(name)
    tokenizer, reference = Tokenizer(path), tokenizers.Tokenizer.from_file(str(path))
    for text in generate_texts(name):
        expected = align_with_offsets(reference, tokenizer.unknown, *text)
        np.testing.assert_array_equal(tokenizer.characters(*text), expected, ascii(text))


def test_alignment_recovers_after_normalizer_merges_clusters():
    definition = build_tokenizer_json("xlm-roberta") | {"normalizer": {"type": "NFC"}}
    Path("tokenizer.json").write_text(json.dumps(definition))
    tokenizer = Tokenizer(Path("tokenizer.json"))
    has_whitespace = np.array([False, True, False, False, False, True])
    ids, is_last = tokenizer.characters(["e", "\u0301", *"boat"], has_whitespace)
    assert ids[2:][is_last[2:]].tolist() == tokenizer.word("boat")


def test_tokenizer_ignores_stored_truncation():
    truncation = {"direction": "Right", "max_length": 3, "strategy": "LongestFirst", "stride": 0}
    definition = build_tokenizer_json("bert") | {"truncation": truncation}
    Path("tokenizer.json").write_text(json.dumps(definition))
    assert len(Tokenizer(Path("tokenizer.json")).word("a.a.a.a")) == 7


@pytest.mark.parametrize("content", [b"", b"{}", b'{"model": ', b"\xff"])
def test_tokenizer_error_names_library_and_invalid_file(content):
    Path("tokenizer.json").write_bytes(content)
    with pytest.raises(TfparserError, match=r"^tokenizers \S+ cannot load tokenizer\.json: \S"):
        Tokenizer(Path("tokenizer.json"))


def test_tokenizer_does_not_blame_file_for_library_error(monkeypatch):
    path = get_tokenizer_path("bert")
    monkeypatch.setattr(tokenizers, "Tokenizer", object)
    with pytest.raises(AttributeError):
        Tokenizer(path)
