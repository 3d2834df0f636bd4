#!/usr/bin/env python3
"""Trains skip-gram word vectors on raw text, for `tfparser train --vectors`."""

import argparse
import sys
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import regex
from numpy.typing import NDArray

import tfparser
from tfparser.text.word_forms import fold_typography
from tfparser.utils.atomic import create_file_atomically
from tfparser.utils.files import DEFAULT_ENCODING, open_text

TOKEN = regex.compile(r"\w+|[^\w\s]")

# The defaults of word2vec.
WINDOW = 5
NEGATIVE_COUNT = 5
SUBSAMPLING_THRESHOLD = 1e-3
LEARNING_RATE = 0.025
NOISE_EXPONENT = 0.75

BATCH_WORDS = 128  # the updates of a batch add up, so a larger one diverges on frequent words
CHUNK_WORDS = 2**20


def read_sentences(
    paths: Iterable[Path], encoding: str, model: Path | None
) -> Iterator[Sequence[str]]:
    parser = tfparser.load(model) if model else None
    for path in paths:
        with open_text(path, encoding) as lines:
            if parser:
                yield from (sentence.get_column("form") for sentence in parser.segment(lines))
            else:
                yield from map(TOKEN.findall, lines)


def train_skip_gram(
    word_ids: NDArray[np.int32], sentence_ids: NDArray[np.int32], dimension: int, epochs: int
) -> NDArray[np.float32]:
    """Trains skip-gram vectors with negative sampling.

    Args:
        word_ids: The corpus. Every id from 0 to the largest must occur.
        sentence_ids: The sentence of each word. A context window stays within one sentence.
        dimension: The size of a vector.
        epochs: The number of passes over the corpus.

    Returns:
        A matrix with one row for each word id.
    """
    random = np.random.default_rng(0)
    frequencies = np.bincount(word_ids) / len(word_ids)
    ratios = SUBSAMPLING_THRESHOLD / frequencies
    keep_probabilities = np.sqrt(ratios) + ratios
    noise_cdf = np.cumsum(frequencies**NOISE_EXPONENT)
    noise_cdf /= noise_cdf[-1]
    inputs = (random.random((len(frequencies), dimension), np.float32) - 0.5) / dimension
    outputs = np.zeros_like(inputs)
    offsets = np.array([*range(-WINDOW, 0), *range(1, WINDOW + 1)])
    labels = np.array([1] + [0] * NEGATIVE_COUNT, np.float32)

    chunk_starts = [*range(0, len(word_ids), CHUNK_WORDS)] * epochs
    for chunk_index, chunk_start in enumerate(chunk_starts):
        chunk = slice(chunk_start, chunk_start + CHUNK_WORDS)
        is_sampled = random.random(len(word_ids[chunk])) < keep_probabilities[word_ids[chunk]]
        words, sentences = word_ids[chunk][is_sampled], sentence_ids[chunk][is_sampled]
        order = random.permutation(len(words))
        for start in range(0, len(words), BATCH_WORDS):
            centers = order[start : start + BATCH_WORDS, None]
            contexts = np.clip(centers + offsets, 0, len(words) - 1)
            is_context = (contexts == centers + offsets) & (
                sentences[contexts] == sentences[centers]
            )
            is_context &= abs(offsets) <= random.integers(1, WINDOW + 1, centers.shape)
            # All context words of a center predict it, and share its negative samples.
            negatives = np.searchsorted(noise_cdf, random.random((len(centers), NEGATIVE_COUNT)))
            targets = np.hstack([words[centers], negatives])
            input_vectors, output_vectors = inputs[words[contexts]], outputs[targets]
            probabilities = (1 + np.tanh(input_vectors @ output_vectors.mT / 2)) / 2
            progress = (chunk_index + start / len(words)) / len(chunk_starts)
            steps = (
                (labels - probabilities) * is_context[..., None] * LEARNING_RATE * (1 - progress)
            )
            add_to_rows(inputs, words[contexts][is_context], (steps @ output_vectors)[is_context])
            add_to_rows(outputs, targets, steps.mT @ input_vectors)
    return inputs


def add_to_rows(
    matrix: NDArray[np.float32], rows: NDArray[np.integer], updates: NDArray[np.float32]
) -> None:
    """Adds `updates` to `matrix[rows]`, accumulating repeats. `np.add.at` is fast only in 1D."""
    indices = rows[..., None].astype(np.int64) * matrix.shape[1] + np.arange(matrix.shape[1])
    np.add.at(matrix.ravel(), indices.ravel(), updates.ravel())


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("files", nargs="+", type=Path, help="plain text")
    flags.add_argument("--out", required=True, type=Path, help="written in word2vec's text format")
    flags.add_argument("--model", type=Path, help="cut words with this model's segmenter")
    flags.add_argument("--encoding", default=DEFAULT_ENCODING)
    flags.add_argument("--dim", type=int, default=64)
    flags.add_argument("--epochs", type=int, default=5)
    flags.add_argument("--min_count", type=int, default=5)
    options = flags.parse_args()
    if options.out.exists():
        sys.exit(f"{options.out} exists. Choose another --out.")

    vocabulary: dict[str, int] = {}
    corpus, sentence_lengths = array("i"), array("i")
    for sentence in read_sentences(options.files, options.encoding, options.model):
        words = fold_typography(" ".join(sentence)).split()
        corpus.extend(vocabulary.setdefault(word, len(vocabulary)) for word in words)
        sentence_lengths.append(len(words))
    counts = np.bincount(corpus)
    word_count = int((counts >= options.min_count).sum())
    if not word_count:
        sys.exit(f"No word occurs {options.min_count} times. Add text, or lower --min_count.")
    by_frequency = np.argsort(-counts, kind="stable")
    word_ids = np.argsort(by_frequency).astype(np.int32)[corpus]
    sentence_ids = np.repeat(np.arange(len(sentence_lengths), dtype=np.int32), sentence_lengths)
    is_frequent = word_ids < word_count
    vectors = train_skip_gram(
        word_ids[is_frequent], sentence_ids[is_frequent], options.dim, options.epochs
    )

    words = list(vocabulary)
    with create_file_atomically(options.out) as path, path.open("w", encoding="utf-8") as stream:
        print(*vectors.shape, file=stream)
        for index, vector in zip(by_frequency[:word_count], vectors, strict=True):
            print(words[index], *vector, file=stream)
    print(f"Wrote {word_count:,} vectors to {options.out}.")


if __name__ == "__main__":
    try:
        main()
    except (tfparser.TfparserError, OSError) as error:
        sys.exit(str(error))
