"""Converts models and exports of older formats in memory.

The keys of those formats are literals here, so that they cannot change with the current ones.
"""

import re
from collections.abc import Callable
from itertools import accumulate, islice
from typing import Any

import numpy as np

from tfparser.preprocessing.batches import Encoding
from tfparser.preprocessing.featurizer import Featurizer, collect_example_forms
from tfparser.preprocessing.lemmas import ADDRESS_OR_NUMBER_PATTERN, iterate_tagged_forms
from tfparser.storage.provenance import COMMON_WORD_COUNT, join_common_words
from tfparser.storage.weights import Weights

_WEIGHT_PATHS_RENAMED_IN_FORMAT_2 = {
    r"^reader/tagger/(upos|xpos|feats|lemma)/": r"\1/logits/",
    r"^reader/": "encoder/",
    r"^source/": "encoder/source/",
    r"^arc_mlp/": "moves/",
    r"^label_mlp/": "labels/",
    r"^label_tags/": "labels/tags/",
    r"/speller/": "/character_encoder/",
    r"/(\w+ward_\d+)/": r"/\1/lstm_cell/",
}
_TABLE_KEYS_OF_FORMAT_2 = ("lemmas", "constraints", "rule_uses", "lexicon_omissions")


def migrate_vocabularies(stored: dict[str, Any], manifest: dict[str, Any]) -> None:
    """Converts a model's JSON to the current format, in place.

    Args:
        stored: The content of `vocabularies.json`.
        manifest: The content of `config.json`, whose `format_version` is left unchanged.
    """
    if manifest["format_version"] < 2:
        migrate_vocabularies_from_1(stored)
        manifest["provenance"]["common_words"] = _derive_common_words(stored)
    if manifest["format_version"] < 3:
        stored["parser"] = migrate_featurizer(stored["parser"])


def migrate_featurizer(stored: dict[str, Any]) -> dict[str, Any]:
    """Returns `stored`, a featurizer's JSON of format 2 or later, in the current format.

    Format 2 kept the decoder's tables among the vocabularies. Its lemma tables have no
    statistics, so they decode without a lemma list.
    """
    if "tables" in stored:
        return stored
    stored = {"lexicon_omissions": {}, "languages": {}, "common_words": {}} | stored
    stored = {"backbone": None, "pretrained_dim": 0} | stored
    tables = stored["tables"] = {key: stored.pop(key) for key in _TABLE_KEYS_OF_FORMAT_2}
    tables["limits_core_arguments"] = False
    tables["lemmas"] = {
        treebank: {"dictionary": dictionary, "statistics": None}
        for treebank, dictionary in tables["lemmas"].items()
    }
    if source := stored["source"]:
        stored["source"] = source | {"featurizer": migrate_featurizer(source["featurizer"])}
    return stored


def migrate_weights(weights: Weights, format_version: int) -> Weights:
    """Returns `weights`, which were stored in `format_version`, under the current Keras paths."""
    if format_version > 1:
        return weights

    def rename_path(path: str) -> str:
        for pattern, replacement in _WEIGHT_PATHS_RENAMED_IN_FORMAT_2.items():
            path = re.sub(pattern, replacement, path)
        return path

    return Weights({rename_path(path): values for path, values in weights.items()})


def has_stored_graphs(format_version: int) -> bool:
    """Returns whether a model of `format_version` has `graphs.npz`."""
    return format_version > 1


def supports_coarse_pass(format_version: int) -> bool:
    """Returns whether the segmenter's backbone may skip text in a model of `format_version`."""
    return format_version > 2


def migrate_vocabularies_from_1(stored: dict[str, Any]) -> None:
    """Converts `stored`, the content of `vocabularies.json`, from format 1 to format 2 in place.

    Format 1 has no constraints, symbol replacements or segmentation rules, and decodes without.
    """
    _migrate_parser_from_1(stored["parser"])
    if segmenter := stored["segmenter"]:
        segmenter["stand_ins"] = {}
        for conventions in segmenter["conventions"].values():
            conventions["prose"] = {"words": {}, "tallies": None}


def _derive_common_words(stored: dict[str, Any]) -> str:
    """Reads the common words off a format-1 vocabulary, which is sorted by frequency.

    The words of a source model follow, and are filtered out by the lemma dictionary.
    """
    inputs = (stored["segmenter"] or {"inputs": {}})["inputs"] | stored["parser"]["inputs"]
    words = inputs.get("form") or inputs.get("run", [])
    if training_forms := {
        form.lower() for form, _ in iterate_tagged_forms(stored["parser"]["lemmas"].values())
    }:
        words = filter(training_forms.__contains__, words)
    return join_common_words(islice(words, 2 * COMMON_WORD_COUNT))


def _migrate_parser_from_1(stored: dict[str, Any]) -> None:
    stored |= {"rule_uses": None, "constraints": {}, "stand_ins": {}}
    stored["treebanks"] = list(stored["lemmas"])
    stored["typical_words"] = collect_example_forms(iterate_tagged_forms(stored["lemmas"].values()))
    for treebank, dictionary in stored["lemmas"].items():
        stored["lemmas"][treebank] = {
            key: lemma for key, lemma in dictionary.items() if not _is_joined_address(key, lemma)
        }
    if stored["source"]:
        _migrate_parser_from_1(stored["source"]["featurizer"])


def _is_joined_address(key: str, lemma: str) -> bool:
    """Detects a lemma that is a whole address, which format 1 gave to its first token."""
    form = key.rpartition("\t")[0].lower()
    return lemma.lower().startswith(form) and bool(
        ADDRESS_OR_NUMBER_PATTERN.search(lemma, len(form))
    )


def migrate_export_tagger(
    featurizer: Featurizer, format_version: int
) -> tuple[Callable[..., Encoding], Weights]:
    """Adapts the outputs of an export's encoder to the current decoder.

    An export of format 1 chose each tag in its encoder, and its decoder has no tag heads.

    Args:
        featurizer: The export's featurizer.
        format_version: The format that the export was stored in.

    Returns:
        A function from the encoder's outputs to an `Encoding`, and the weights to add to the
        decoder's. For format 1, the tagger states are one-hot tags, which those weights select.
    """
    if format_version > 1:
        return Encoding, Weights()
    sizes = {name: len(classes.entries) for name, classes in featurizer.tags.items()}
    offsets = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
    heads, width = Weights(), sum(sizes.values())
    for name, size in sizes.items():
        heads[f"{name}/logits/kernel"] = np.eye(width, size, -offsets[name], np.float32)
        heads[f"{name}/logits/bias"] = np.zeros(size, np.float32)

    def build_encoding(vectors: np.ndarray, **classes: np.ndarray) -> Encoding:
        states = np.zeros((len(vectors), width), np.float32)
        for name, offset in offsets.items():
            states[np.arange(len(states)), offset + classes[name].view(np.int32).ravel()] = 1
        return Encoding(vectors, states)

    return build_encoding, heads
