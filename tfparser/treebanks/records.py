"""Lossless conversion between a `Sentence` and a TFDS record."""

from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from tfparser.errors import InputError, Parameter
from tfparser.text.sentence import EmptyNode, MultiwordToken, Sentence
from tfparser.text.word import BLANK, UPOS_TAGS, Word

# CONJ is the name of CCONJ in UD version 1.
UPOS_CLASSES = (*UPOS_TAGS, "CONJ", BLANK)
NO_HEAD = -1

# The feature names are stored in the records, and are documented in docs/treebanks.md.
_WORD_TEXT_FEATURES = ("form", "lemma", "xpos", "feats", "deprel", "deps", "misc")
_MULTIWORD_TOKEN_DTYPES = {
    "first": np.int32,
    "last": np.int32,
    "form": np.str_,
    "misc": np.str_,
    "annotation": np.str_,
}
_EMPTY_NODE_DTYPES = {"after": np.int32, "line": np.str_}


def build_features() -> tfds.features.FeaturesDict:
    """Returns the schema of a record."""
    words = _build_vector_features(dict.fromkeys(_WORD_TEXT_FEATURES, np.str_) | {"head": np.int32})
    words["upos"] = tfds.features.Sequence(tfds.features.ClassLabel(names=UPOS_CLASSES))
    return tfds.features.FeaturesDict(
        {
            "sent_id": np.str_,
            "text": np.str_,
            "comments": tfds.features.Tensor(shape=(None,), dtype=np.str_),
            "words": words,
            "multiword_tokens": _build_vector_features(_MULTIWORD_TOKEN_DTYPES),
            "empty_nodes": _build_vector_features(_EMPTY_NODE_DTYPES),
            "file": np.str_,
            "line": np.int32,
        }
    )


def encode_record(sentence: Sentence) -> dict[str, Any]:
    """Converts `sentence` to a record with the schema of `build_features`.

    Raises:
        InputError: If a word's UPOS is not a universal tag, or its HEAD is negative.
    """
    for word in sentence.words:
        if word.upos not in UPOS_CLASSES:
            raise InputError(
                t"{sentence.format_location(word)}: {word.upos!r} is not a universal tag. "
                t"To train on other tags, pass the file as {Parameter('train')}."
            )
        if word.head is not None and word.head < 0:
            raise InputError(f"{sentence.format_location(word)}: HEAD {word.head} is out of range.")
    words = {
        name: [getattr(word, name) for word in sentence.words]
        for name in ("upos", *_WORD_TEXT_FEATURES)
    }
    words["head"] = [NO_HEAD if word.head is None else word.head for word in sentence.words]
    tokens, empty_nodes = sentence.multiword_tokens, sentence.empty_nodes
    return {
        "sent_id": sentence.comment("sent_id") or "",
        "text": sentence.comment("text") or "",
        "comments": sentence.comments,
        "words": words,
        "multiword_tokens": {
            "first": [token.first for token in tokens],
            "last": [token.last for token in tokens],
            "form": [token.form for token in tokens],
            "misc": [token.misc for token in tokens],
            "annotation": ["\t".join(token.annotation) for token in tokens],
        },
        "empty_nodes": {
            "after": [node.after for node in empty_nodes],
            "line": [node.line for node in empty_nodes],
        },
        "file": Path(sentence.source).name,
        "line": sentence.line,
    }


def decode_record(record: dict[str, Any], treebank_directory: Path) -> Sentence:
    """Converts a record to a sentence.

    Args:
        record: A record of NumPy values.
        treebank_directory: The directory of the record's source file, for error messages.

    Returns:
        A sentence that equals the one that `encode_record` received.
    """
    words = []
    for word_id, row in enumerate(_to_rows(record["words"]), 1):
        upos, head = UPOS_CLASSES[row.pop("upos")], row.pop("head")
        words.append(Word(id=word_id, upos=upos, head=None if head == NO_HEAD else head, **row))
    tokens = [
        MultiwordToken(
            first=row["first"],
            last=row["last"],
            form=row["form"],
            misc=row["misc"],
            annotation=tuple(row["annotation"].split("\t")),
        )
        for row in _to_rows(record["multiword_tokens"])
    ]
    empty_nodes = [
        EmptyNode(after=row["after"], line=row["line"]) for row in _to_rows(record["empty_nodes"])
    ]
    comments = _to_list(record["comments"])
    source = str(treebank_directory / record["file"].decode())
    return Sentence(words, comments, tokens, empty_nodes, source, int(record["line"]))


def _build_vector_features(dtypes: dict[str, Any]) -> dict[str, Any]:
    return {
        name: tfds.features.Tensor(shape=(None,), dtype=dtype) for name, dtype in dtypes.items()
    }


def _to_rows(columns: dict[str, np.ndarray]) -> list[dict[str, Any]]:
    rows = zip(*map(_to_list, columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]


def _to_list(array: np.ndarray) -> list[Any]:
    """Converts `array` to Python values. TFDS returns text as an object array of bytes."""
    return [value.decode() for value in array] if array.dtype == object else array.tolist()
