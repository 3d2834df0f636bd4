"""Streams training examples as an infinite, seeded sequence of batches, bucketed by length."""

import itertools
import math
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfparser.config.budget import compute_batch_scale
from tfparser.network.precision import has_gpu
from tfparser.preprocessing.batches import Example
from tfparser.preprocessing.vocabulary import Ids, Treebanks
from tfparser.training.data.corpora import PSEUDO_LABELED

# The ratio between the lengths of consecutive buckets. With many batches, narrow buckets still
# give different batches in each epoch.
_BUCKET_RATIO = 1.2
_NARROW_BUCKET_RATIO = 1.05
_MIN_BATCHES_FOR_NARROW_BUCKETS = 400
_PREFETCH_COUNT = 4


class Mixture:
    """Selects the sentences of each treebank for each epoch.

    A treebank's fraction of an epoch's words is proportional to the square root of its size. A
    small treebank is therefore repeated, and each epoch takes the next slice of a large one.

    Args:
        treebanks: The sentences of each treebank.
        min_words: The minimum epoch size. Within the limits, an epoch is as large as the data.
        max_words: The maximum epoch size, or None for no limit.
        weights: A factor for each treebank's fraction.
        first_gold_epoch: The index of the first epoch without pseudo-labeled sentences.

    Attributes:
        sizes: The number of sentences in each treebank.
        counts: The number of sentences that an epoch takes from each treebank.
        word_count: The number of words in an epoch.
    """

    def __init__(
        self,
        treebanks: Treebanks,
        min_words: int = 0,
        max_words: int | None = None,
        weights: Sequence[float] | float = 1.0,
        first_gold_epoch: float = math.inf,
    ) -> None:
        self.sizes = [len(sentences) for sentences in treebanks.values()]
        self._word_counts = np.array([sum(map(len, sentences)) for sentences in treebanks.values()])
        self.word_count = max(int(self._word_counts.sum()), min_words)
        self.word_count = min(self.word_count, max_words or self.word_count)
        self._is_gold = [name != PSEUDO_LABELED for name in treebanks]
        self._first_gold_epoch = first_gold_epoch
        self.set_weights(weights)

    def set_weights(self, weights: Sequence[float] | float) -> None:
        """Multiplies each treebank's fraction of an epoch by its value in `weights`."""
        fractions = np.sqrt(self._word_counts) * weights
        self.counts = self._gold_counts = self._count_sentences(fractions)
        if any(self._is_gold):
            self._gold_counts = self._count_sentences(fractions * self._is_gold)

    def select_sentences(self, epoch: int) -> list[np.ndarray]:
        """Returns the indices of each treebank's consecutive sentences in the 0-based `epoch`."""
        counts = self.counts if epoch < self._first_gold_epoch else self._gold_counts
        return [
            (np.arange(count) + epoch * count) % size
            for size, count in zip(self.sizes, counts, strict=True)
        ]

    def _count_sentences(self, fractions: np.ndarray) -> list[int]:
        pass_counts = self.word_count * fractions / fractions.sum() / self._word_counts
        counts = np.maximum(np.round(pass_counts * self.sizes), 1)
        return np.where(fractions, counts, 0).astype(int).tolist()


class BatchStream(ABC):
    """An infinite sequence of epochs, whose batches depend only on `seed` and the epoch's index.

    Sizes are in the unit that the loss is summed over: words or characters.

    Args:
        example_count: The number of examples in an epoch.
        epoch_size: Their total size.
        batch_size: The target size of a batch.
        seed: The random seed.
        follows_device: Whether `batch_size` is a default for a CPU, which a GPU enlarges.

    Attributes:
        batch_count: The number of batches in an epoch.
        mean_batch_size: Their mean size.
        learning_rate_scale: The factor for the learning rate that matches the enlarged batches.
    """

    def __init__(
        self,
        example_count: int,
        epoch_size: int,
        batch_size: int,
        seed: int,
        follows_device: bool = False,
    ) -> None:
        scale = compute_batch_scale(batch_size, epoch_size, follows_device and has_gpu())
        self.batch_count = min(max(round(epoch_size / batch_size / scale), 1), example_count)
        self.mean_batch_size = epoch_size / self.batch_count
        self.learning_rate_scale = math.sqrt(scale)
        self._seed = seed

    def format_for_keras(self, examples: tf.data.Dataset) -> tf.data.Dataset:
        """Converts each of `examples` to `(inputs, targets, sample_weight)`, and prefetches it."""
        sample_weight = 1 / self.mean_batch_size

        @tf.autograph.experimental.do_not_convert
        def split_example(example: Example) -> tuple[Example, dict[str, tf.Tensor], float]:
            return example._replace(targets={}), example.targets, sample_weight

        return examples.map(split_example).prefetch(_PREFETCH_COUNT)

    @abstractmethod
    def build_dataset(self, start_index: int, stride: int = 1) -> tf.data.Dataset:
        """Returns every `stride`-th batch of all epochs, from the batch at `start_index`."""

    @abstractmethod
    def _sample_epoch(self, epoch: int, rng: np.random.Generator) -> Sequence[Any]:
        """Returns the batches of `epoch`, in the form that `build_dataset` consumes."""

    def _iterate_batches(self, start_index: int, stride: int) -> Iterator[Any]:
        return itertools.islice(self._chain_epochs(start_index), 0, None, stride)

    def _chain_epochs(self, start_index: int) -> Iterator[Any]:
        first_epoch, offset = divmod(start_index, self.batch_count)
        for epoch in itertools.count(first_epoch):
            batches = self._sample_epoch(epoch, np.random.default_rng([self._seed, epoch]))
            yield from itertools.islice(itertools.cycle(batches), offset, self.batch_count)
            offset = 0

    def _bucket_examples(self, lengths: Ids, rng: np.random.Generator) -> list[np.ndarray]:
        """Splits the indices of `lengths` into batches of about equal total length.

        Examples are shuffled within their buckets, and then the batches are shuffled.
        """
        is_narrow = self.batch_count >= _MIN_BATCHES_FOR_NARROW_BUCKETS
        ratio = _NARROW_BUCKET_RATIO if is_narrow else _BUCKET_RATIO
        order = rng.permutation(len(lengths))
        order = order[np.argsort(np.log(lengths[order]) // np.log(ratio), kind="stable")]
        cumulative_lengths = np.cumsum(lengths[order])
        # The n-th split is at index n plus a non-decreasing offset, so that no batch is empty.
        min_splits = np.arange(1, min(self.batch_count, len(order)))
        split_lengths = cumulative_lengths[-1] * min_splits / (len(min_splits) + 1)
        even_splits = np.searchsorted(cumulative_lengths, split_lengths)
        max_offset = len(order) - len(min_splits) - 1
        offsets = np.maximum.accumulate(np.clip(even_splits - min_splits, 0, max_offset))
        batches = np.split(order, min_splits + offsets)
        return [batches[index] for index in rng.permutation(len(batches))]
