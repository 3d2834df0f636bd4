"""Converts a teacher's parses to training data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tfparser.errors import InputError, Parameter
from tfparser.storage.model_directory import ModelDirectory
from tfparser.storage.provenance import hash_sentence
from tfparser.text.sentence import Sentence
from tfparser.text.word import MISSING
from tfparser.text.word_forms import fold_lowercase
from tfparser.training.data.corpora import PseudoLabeledData, TrainingData

_MAX_SENTENCE_WORDS = 150  # a longer sentence is a list or a table
_OVERLAP_NGRAM_SIZE = 8  # a shared n-gram shows an overlap, whatever the sentence boundaries are
_SHUFFLE_BLOCK_SIZE = 25  # consecutive sentences, from which the segmenter learns boundaries


def add_pseudo_labels(
    data: TrainingData,
    parses: Iterable[Sentence],
    teacher_model: ModelDirectory,
    sources: list[dict[str, Any]],
) -> TrainingData:
    """Adds a teacher's parses to training data.

    Args:
        data: The gold data.
        parses: The teacher's parses. Those that overlap the dev data, or that have a gold tree in
            the training data, are excluded.
        teacher_model: The teacher. If it predicts no features, they are marked as missing.
        sources: The provenance of the text and the teacher.

    Returns:
        A copy of `data` with the shuffled parses as its `pseudo_labeled`.

    Raises:
        InputError: If no sentence remains.
    """
    gold_hashes = set(map(hash_sentence, [*data.train, *data.dev]))
    dev_ngrams = {ngram for sentence in data.dev for ngram in _iterate_ngrams(sentence)}
    predicts_features = "feats" in teacher_model.featurizer.restrict_to_language().tags
    sentences, overlap_count = [], 0
    for sentence in parses:
        overlaps_dev = dev_ngrams and not dev_ngrams.isdisjoint(_iterate_ngrams(sentence))
        if overlaps_dev or hash_sentence(sentence) in gold_hashes:
            overlap_count += 1
        elif len(sentence) <= _MAX_SENTENCE_WORDS:
            sentences.append(sentence)
            if not predicts_features:
                for word in sentence.words:
                    word.feats = MISSING
    if not sentences:
        raise InputError(
            t"{Parameter('text')} contains no sentence that is not in the training or dev data."
        )
    pseudo_labeled = PseudoLabeledData(_shuffle_blocks(sentences), sources, overlap_count)
    return replace(data, pseudo_labeled=pseudo_labeled)


def list_teacher_sources(teacher_model: ModelDirectory, name: str) -> list[dict[str, Any]]:
    """Lists the sources of `teacher_model`, credited as `name`, except for its lexicon."""
    return teacher_model.provenance.list_inherited_sources(name, ["lexicon"])


def _iterate_ngrams(sentence: Sentence) -> Iterator[tuple[str, ...]]:
    forms = [fold_lowercase(word.form) for word in sentence.words if word.form.isalnum()]
    return zip(*(forms[start:] for start in range(_OVERLAP_NGRAM_SIZE)), strict=False)


def _shuffle_blocks(sentences: Sequence[Sentence]) -> list[Sentence]:
    """An epoch takes a contiguous slice, which must contain text from all files."""
    size = _SHUFFLE_BLOCK_SIZE
    start_indices = np.random.default_rng(0).permutation(range(0, len(sentences), size))
    return [sentence for start in start_indices for sentence in sentences[start : start + size]]
