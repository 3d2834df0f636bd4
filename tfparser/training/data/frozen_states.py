"""Caches the output of a backbone's frozen layers for each training sentence, for all epochs."""

import shutil
import tempfile
from collections.abc import Sequence

import numpy as np
import tensorflow as tf

from tfparser.network.subword_encoder import SubwordEncoder
from tfparser.preprocessing.batches import Batch, Subwords, batch_by_length
from tfparser.preprocessing.subwords import SubwordRow, add_subwords
from tfparser.preprocessing.vocabulary import Ids

_SUBWORDS_PER_BATCH = 1_000


class FrozenStateCache:
    """Stores the states in an anonymous temporary file, which the operating system caches.

    Args:
        encoder: The encoder whose frozen layers compute the states.
        rows: The subwords of each sentence.
    """

    def __init__(self, encoder: SubwordEncoder, rows: Sequence[SubwordRow]) -> None:
        self._lengths = np.array([len(row.ids) for row in rows])
        self._start_indices = np.cumsum(self._lengths) - self._lengths
        self._dim = encoder.transformer.dim
        self._dtype = tf.as_dtype(encoder.transformer.compute_dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)

        compute_states = tf.function(
            lambda ids, counts: encoder.compute_frozen_states(Subwords(ids, counts)),
            [tf.TensorSpec([None, None], tf.int32), tf.TensorSpec([None], tf.int32)],
            autograph=False,
        )
        get_length = self._lengths.__getitem__
        for indices in batch_by_length(range(len(rows)), _SUBWORDS_PER_BATCH, get_length):
            subwords = add_subwords(Batch(None, {}), [rows[index] for index in indices]).subwords
            assert subwords
            batch_states = compute_states(subwords.ids, subwords.counts).numpy()
            for index, states in zip(indices, batch_states, strict=True):
                self._seek_row(index)
                self._file.write(states[: self._lengths[index]].tobytes())

    @classmethod
    def create_if_useful(
        cls, encoder: SubwordEncoder, rows: Sequence[SubwordRow], read_count: int
    ) -> FrozenStateCache | None:
        """Creates a cache if it saves computation and fits in half of the free disk space.

        Args:
            encoder: The encoder whose frozen layers compute the states.
            rows: The subwords of each sentence.
            read_count: The number of rows that all epochs together will read.

        Returns:
            The cache, or None.
        """
        transformer = encoder.transformer
        bytes_per_subword = transformer.dim * tf.as_dtype(transformer.compute_dtype).size
        byte_count = bytes_per_subword * sum(len(row.ids) for row in rows)
        fits_on_disk = 2 * byte_count < shutil.disk_usage(tempfile.gettempdir()).free
        is_useful = encoder.frozen_count and read_count > len(rows)
        return cls(encoder, rows) if is_useful and fits_on_disk else None

    def gather_states(self, row_indices: tf.Tensor) -> tf.Tensor:
        """Returns the zero-padded states of `row_indices`, with shape `[rows, subwords, dim]`."""
        states = tf.numpy_function(self._read_states, [row_indices], self._dtype)
        return tf.ensure_shape(states, [None, None, self._dim])

    def _read_states(self, row_indices: Ids) -> np.ndarray:
        shape = (len(row_indices), self._lengths[row_indices].max(), self._dim)
        batch_states = np.zeros(shape, self._dtype.as_numpy_dtype)
        for index, states in zip(row_indices, batch_states, strict=True):
            self._seek_row(index)
            self._file.readinto(states[: self._lengths[index]].view(np.uint8).data)
        return batch_states

    def _seek_row(self, index: int) -> None:
        self._file.seek(self._start_indices[index] * self._dim * self._dtype.size)
