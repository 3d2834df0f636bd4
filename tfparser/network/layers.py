"""Provides basic layers and operations for sequences of shape `[batch, positions, dim]`."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from tfparser.preprocessing.batches import Tensor
from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT, UNKNOWN_ID

# It would overflow float16, but logits are float32 under every dtype policy.
MASKED_LOGIT = -1e9

# Standard deviations of initial embeddings. In a large vocabulary, the rows of rare entries get
# few updates, and would remain mostly noise if they started large.
SMALL_VOCABULARY_STDDEV = 0.5
LARGE_VOCABULARY_STDDEV = 0.05


def project_sequences(sequences: Tensor, kernel: Tensor, bias: Tensor) -> Tensor:
    """Returns `sequences @ kernel + bias`, computed as a 2D product for a much cheaper gradient."""
    *leading_dims, input_dim = ops.shape(sequences)
    outputs = ops.matmul(ops.reshape(sequences, (-1, input_dim)), kernel) + bias
    return ops.reshape(outputs, (*leading_dims, kernel.shape[1]))


def compute_padding_mask(lengths: Tensor, width: Tensor) -> Tensor:
    """Returns a `[batch, width]` mask that is true at the first `lengths` positions of each row."""
    return ops.arange(width, dtype="int32")[None, :] < lengths[:, None]


def remove_padding(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Flattens `sequences` to `[sum(lengths), dim]` in float32."""
    is_valid = ops.reshape(compute_padding_mask(lengths, ops.shape(sequences)[1]), (-1,))
    vectors = ops.reshape(sequences, (-1, sequences.shape[2]))
    return ops.cast(tf.gather(vectors, tf.where(is_valid)[:, 0]), "float32")


def gather_positions(sequences: Tensor, positions: Tensor) -> Tensor:
    """Selects `positions`, `[batch, count]`, from each of `sequences`: `[batch, count, dim]`."""
    batch_size, width, dim = ops.shape(sequences)
    row_offsets = ops.arange(batch_size, dtype="int32")[:, None] * width
    return ops.take(ops.reshape(sequences, (-1, dim)), row_offsets + positions, axis=0)


def sum_cross_entropy(targets: Tensor, logits: Tensor) -> Tensor:
    """Returns the cross-entropy of `logits`, summed over the `targets` that are not negative."""
    losses = ops.sparse_categorical_crossentropy(ops.maximum(targets, 0), logits, from_logits=True)
    return ops.sum(ops.where(targets >= 0, losses, 0.0))


def create_embedding(
    vocabulary_size: int, dim: int, name: str, stddev: float = SMALL_VOCABULARY_STDDEV
) -> keras.layers.Embedding:
    """Creates a `[vocabulary_size, dim]` embedding layer, initialized with deviation `stddev`."""
    initializer = keras.initializers.RandomNormal(stddev=stddev)
    return keras.layers.Embedding(
        vocabulary_size, dim, embeddings_initializer=initializer, name=name
    )


class CompositeLayer(keras.layers.Layer):
    """Serves as the base of layers whose sublayers create their weights at the first call."""

    def build(self) -> None:
        """Stops Keras from tracing `call` once for each level of nesting, which takes seconds."""


class SequenceDense(keras.layers.Dense):
    """Applies a dense layer to each position."""

    def call(self, sequences: Tensor) -> Tensor:
        return self.activation(project_sequences(sequences, self.kernel, self.bias))


class SequenceDropout(keras.layers.Dropout):
    """Drops the same units at every position of a sequence."""

    def call(self, sequences: Tensor, training: bool = False) -> Tensor:
        if not training or not self.rate:
            return sequences
        # On a CPU, broadcasting a factor is several times faster than broadcasting a mask.
        ones = ops.ones((ops.shape(sequences)[0], 1, sequences.shape[2]), sequences.dtype)
        return sequences * super().call(ones, training=True)


class WordDropout(keras.layers.Layer):
    """Replaces random ids with `UNKNOWN` in training.

    This trains the unknown id, and makes the network use its other inputs. Ids are sorted by
    frequency. The rate can grow with the id, so that the network does not rely on an embedding
    that it has seen only once.

    Args:
        rate: The dropout rate of the most frequent id.
        rare_rate: The rate from `first_rare_id` on. Defaults to `rate`.
        first_rare_id: The id at which the linear interpolation reaches `rare_rate`.
    """

    def __init__(
        self, rate: float, rare_rate: float | None = None, first_rare_id: int = 1, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.rate = rate
        self.rare_rate = rate if rare_rate is None else rare_rate
        self.first_rare_id = first_rare_id
        self.seeds = keras.random.SeedGenerator()

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        if not training:
            return ids
        rarity = ops.minimum(ops.cast(ids, "float32") / self.first_rare_id, 1)
        rates = self.rate + (self.rare_rate - self.rate) * rarity
        samples = keras.random.uniform(ops.shape(ids), dtype="float32", seed=self.seeds)
        return ops.where(
            ops.logical_and(samples < rates, ids >= RESERVED_ID_COUNT), UNKNOWN_ID, ids
        )


class TreebankDropout(WordDropout):
    """Replaces the treebank id of whole rows with `UNKNOWN`, to train for unseen treebanks."""

    def call(self, ids: Tensor, training: bool = False) -> Tensor:
        # Read position 1, since position 0 may be the root, unless the rows have one character.
        position = ops.minimum(ops.shape(ids)[1], 2) - 1
        return ops.zeros_like(ids) + super().call(ids[:, position : position + 1], training)
