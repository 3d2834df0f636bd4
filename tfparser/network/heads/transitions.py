"""Defines the MLPs that score transitions and arc labels.

The decoder has a NumPy implementation of them, `SlotScorer`, which a test compares with these.
"""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from tfparser.config.keys import Config
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS
from tfparser.network.axes import Axes, get_class_axes, get_embedding_axes
from tfparser.network.heads.base import Head
from tfparser.network.layers import MASKED_LOGIT, create_embedding
from tfparser.preprocessing.batches import Encoding, Example, Tensor
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT, ROOT_ID, UNKNOWN_ID
from tfparser.utils.arrays import NO_INDEX


class SlotLayer(keras.layers.Layer):
    """Applies a dense layer to the concatenated vectors of the words in several slots.

    It projects each word once for every slot, so an instance costs only a lookup and a sum.

    Args:
        hidden_dim: The size of the output.
        input_dim: The number of trailing units of each vector to read, or `None` for all.
    """

    def __init__(self, hidden_dim: int, input_dim: int | None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.hidden_dim = hidden_dim
        self.input_dim = input_dim

    def build(self, vectors_shape: tuple[int, ...], slots_shape: tuple[int, ...]) -> None:
        input_dim = self.input_dim or vectors_shape[-1]
        kernel_shape = (input_dim, slots_shape[-1] * self.hidden_dim)
        self.kernel = self.add_weight(kernel_shape, "glorot_uniform", name="kernel")
        self.bias = self.add_weight((self.hidden_dim,), "zeros", name="bias")
        self.empty_vector = self.add_weight((input_dim,), "zeros", name="empty_vector")

    def project_words(self, vectors: Tensor) -> Tensor:
        """Maps `vectors` from `[words, dim]` to `[words + 1, slots * hidden_dim]`.

        The last row is the projection of an empty slot.
        """
        if self.input_dim:
            vectors = vectors[:, -self.input_dim :]
        return ops.matmul(ops.concatenate([vectors, self.empty_vector[None]], axis=0), self.kernel)

    def call(self, vectors: Tensor, slots: Tensor) -> Tensor:
        """Returns the output for each instance: `[batch * instances, hidden_dim]`.

        Args:
            vectors: The word vectors, `[batch, positions, dim]`.
            slots: The position in each slot, or -1 if it is empty, `[batch, instances, slots]`.
        """
        batch_size, width, dim = ops.shape(vectors)
        slot_count = slots.shape[2]
        projections = self.project_words(ops.reshape(vectors, (-1, dim)))
        projections = ops.reshape(projections, (-1, self.hidden_dim))  # a row per word and slot
        row_offsets = ops.arange(batch_size, dtype="int32")[:, None, None] * width
        word_indices = ops.where(slots == NO_INDEX, batch_size * width, row_offsets + slots)
        word_indices = ops.reshape(word_indices, (-1, slot_count))
        projection_indices = word_indices * slot_count + ops.arange(slot_count, dtype="int32")
        return ops.sum(ops.take(projections, projection_indices, axis=0), axis=1) + self.bias


class SlotMlp(Head):
    """Classifies tuples of words, with one word in each slot.

    Args:
        hidden_dims: The size of each hidden layer.
        class_count: The number of output classes.
        activation: The name of the hidden layers' activation function.
        dropout: The dropout rate after each hidden layer.
        source_dim: In a stacked model, the number of trailing units of each vector that also
            pass through a separate first layer.
    """

    needs_oracle = True

    def __init__(
        self,
        hidden_dims: Sequence[int],
        class_count: int,
        activation: str,
        dropout: float,
        source_dim: int | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.activation = activation
        self.dropout = keras.layers.Dropout(dropout, name="dropout")
        self.branches = [SlotLayer(hidden_dims[0], None, name="first")]
        if source_dim:
            self.branches.append(SlotLayer(hidden_dims[0], source_dim, name="source"))
        self.later_layers = [
            *(
                keras.layers.Dense(dim, activation, name=f"hidden_{index}")
                for index, dim in enumerate(hidden_dims[1:])
            ),
            keras.layers.Dense(class_count, dtype="float32", name="logits"),
        ]

    def compute_logits(self, vectors: Tensor, slots: Tensor, training: bool) -> Tensor:
        """Returns `[batch, instances, classes]` for the `vectors` and `slots` of `SlotLayer`."""
        activate = keras.activations.get(self.activation)
        hidden, *source_outputs = (activate(branch(vectors, slots)) for branch in self.branches)
        hidden = sum(source_outputs, start=hidden)
        for layer in self.later_layers:
            hidden = layer(self.dropout(hidden, training=training))
        return ops.reshape(hidden, (ops.shape(vectors)[0], -1, hidden.shape[1]))


class MoveHead(SlotMlp):
    """Scores the next transition from the words in the stack and buffer windows.

    Args:
        config: Supplies the transition system and the layer sizes.
        source_dim: The size of the source's vectors in a stacked model.
    """

    def __init__(self, config: Config, source_dim: int | None) -> None:
        super().__init__(
            hidden_dims=config.arc_dims,
            class_count=len(TRANSITION_SYSTEMS[config.system].moves),
            activation=config.activation,
            dropout=config.arc_dropout,
            source_dim=source_dim,
            name="moves",
        )
        # Otherwise the decoder skips the transitions of sentences with a confident tree.
        self.runs_on_every_sentence = config.sure_probability is None

    def call(
        self,
        encoding: Encoding,
        example: Example,
        logits: dict[str, Tensor],
        training: bool = False,
    ) -> Tensor:
        """Returns the logits at the oracle's steps in `example`: `[batch, steps, transitions]`."""
        scores = self.compute_logits(encoding.vectors, example.slots, training)
        return ops.where(example.is_legal > 0, scores, MASKED_LOGIT)

    def add_projections(self, encoding: Encoding) -> Encoding:
        """Returns `encoding` with the first-layer projections, if every sentence needs them."""
        if not self.runs_on_every_sentence:
            return encoding
        projections = [branch.project_words(encoding.vectors) for branch in self.branches]
        source_projections = projections[1] if len(projections) > 1 else None
        return encoding._replace(moves=projections[0], source_moves=source_projections)


class LabelHead(SlotMlp):
    """Scores the label of an arc from the vectors and the UPOS of its head and its dependent.

    The UPOS is the predicted one if the model predicts it, and otherwise that of the input.

    Args:
        config: Supplies the layer sizes.
        featurizer: Supplies the label and UPOS vocabularies.
        source_dim: The size of the source's vectors in a stacked model.
    """

    def __init__(self, config: Config, featurizer: Featurizer, source_dim: int | None) -> None:
        super().__init__(
            hidden_dims=config.label_dims,
            class_count=len(featurizer.labels.entries),
            activation=config.activation,
            dropout=config.label_dropout,
            source_dim=source_dim and source_dim + config.tag_dim,
            name="labels",
        )
        self.featurizer = featurizer
        self.tags = create_embedding(len(featurizer.upos), config.tag_dim, "tags")

    def call(
        self,
        encoding: Encoding,
        example: Example,
        logits: dict[str, Tensor],
        training: bool = False,
    ) -> Tensor:
        """Returns the logits for the arcs in `example`: `[batch, positions, labels]`."""
        batch_size, width = ops.shape(encoding.vectors)[:2]
        if "upos" in logits:
            upos_ids = ops.argmax(logits["upos"], axis=2) + RESERVED_ID_COUNT
        else:
            unknown_ids = ops.full((batch_size, width), UNKNOWN_ID, "int32")
            upos_ids = example.batch.ids.get("upos", unknown_ids)
        upos_ids = ops.where(ops.arange(width)[None, :] == 0, ROOT_ID, upos_ids)
        inputs = ops.concatenate([encoding.vectors, self.tags(upos_ids)], axis=2)
        return self.compute_logits(inputs, example.arcs, training)

    def add_projections(self, encoding: Encoding) -> Encoding:
        """Returns `encoding` with the first-layer projections, unless the model is stacked."""
        if len(self.branches) > 1:
            return encoding
        # The UPOS embeddings are zero here. The decoder adds their term once it has chosen them.
        zero_embedding = np.zeros(self.tags.output_dim, "float32")
        tag_embeddings = ops.zeros_like(encoding.vectors[:, :1]) * zero_embedding
        inputs = ops.concatenate([encoding.vectors, tag_embeddings], axis=1)
        return encoding._replace(labels=ops.matmul(inputs, self.branches[0].kernel))

    def get_axes(self) -> Axes:
        """Returns the label axis of the output layer, and the id axis of the UPOS embeddings."""
        label_axes = get_class_axes(self.later_layers[-1], self.featurizer.labels)
        return label_axes | get_embedding_axes(self.tags.embeddings, self.featurizer.upos)


def create_transition_heads(config: Config, featurizer: Featurizer, encoder: Any) -> list[Head]:
    """Returns the transition head and the label head for `config`, sized to follow `encoder`."""
    return [MoveHead(config, encoder.source_dim), LabelHead(config, featurizer, encoder.source_dim)]
