"""Defines the segmenter's network, which classifies each character for four boundary types."""

from typing import Any

import keras
import numpy as np
from keras import ops

from tfparser.config.keys import Config
from tfparser.network.axes import Axes, get_embedding_axes, get_input_axes
from tfparser.network.layers import (
    LARGE_VOCABULARY_STDDEV,
    CompositeLayer,
    SequenceDense,
    SequenceDropout,
    TreebankDropout,
    WordDropout,
    compute_padding_mask,
    create_embedding,
    gather_positions,
    remove_padding,
    sum_cross_entropy,
)
from tfparser.network.lstm import BiLstm
from tfparser.network.subword_encoder import SubwordEncoder
from tfparser.network.trainable import HeadTensors, TrainableNetwork
from tfparser.preprocessing.batches import Batch, Boundaries, Example, Tensor
from tfparser.preprocessing.vocabulary import TREEBANK_INPUT
from tfparser.segmentation.characters import Characters
from tfparser.segmentation.features import (
    BOUNDARY_TYPE_COUNT,
    DILATIONS,
    ENDS_SUBWORD,
    FIXED_INPUT_SIZES,
    MULTIWORD,
    PRIOR,
    WORD_END,
    SegmenterFeaturizer,
)
from tfparser.segmentation.rules import NO_BOUNDARY
from tfparser.text.word import UPOS_TAGS

_LEXICAL_EMBEDDING_DIM = 32  # for inputs with a learned vocabulary
_FIXED_EMBEDDING_DIM = 8  # for inputs with a fixed set of values
_RULE_BOUNDARY_INPUT = "cut"  # the boundary that the rules propose after each character
_BOUNDARY_HEAD = "answers"  # names the output layer, its logits and its targets
_UPOS_LOSS_WEIGHT = 0.3


class DilatedConvolutions(CompositeLayer):
    """Applies residual convolutions of width 3, which together span 32 characters to each side.

    Args:
        hidden_dim: The number of filters.
        dropout: The dropout rate before each convolution.
    """

    def __init__(self, hidden_dim: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.input_projection = SequenceDense(hidden_dim, name="entry")
        self.convolutions = [
            keras.layers.Conv1D(
                hidden_dim, 3, padding="same", dilation_rate=dilation, name=f"filters_{index}"
            )
            for index, dilation in enumerate(DILATIONS)
        ]
        self.dropout = SequenceDropout(dropout, name="dropout")

    def call(self, inputs: Tensor, padding_mask: Tensor, training: bool = False) -> Tensor:
        is_valid = ops.cast(padding_mask[:, :, None], self.compute_dtype)
        states = self.input_projection(inputs)
        for convolution in self.convolutions:
            masked_states = self.dropout(states, training=training) * is_valid
            states = states + ops.relu(convolution(masked_states))
        return states

    def get_input_kernels(self) -> list[keras.Variable]:
        """Returns the kernels that read the input."""
        return [self.input_projection.kernel]


class ChunkLstm(CompositeLayer):
    """Runs a BiLSTM over chunks, the spans between rule-based boundaries.

    Sentence boundaries depend on more context than the convolutions cover.

    Args:
        dim: The size of the input and output states.
        dropout: The dropout rate after the BiLSTM.
    """

    def __init__(self, dim: int, dropout: float, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.lstm = BiLstm([dim * 2 // 3 or 1], dropout, name="lstm")
        self.output_projection = SequenceDense(dim, name="exit")

    def call(
        self, states: Tensor, rule_boundaries: Tensor, lengths: Tensor, training: bool = False
    ) -> Tensor:
        """Reads each chunk at its last character, and adds the result to all of its `states`."""
        width = ops.shape(states)[1]
        positions = ops.arange(width, dtype="int32")[None]
        last_positions = lengths[:, None] - 1
        is_last = positions == last_positions
        is_inner_end = (positions < last_positions) & (rule_boundaries != NO_BOUNDARY)
        is_chunk_end = ops.cast(is_last | is_inner_end, "int32")  # [batch, characters]
        chunk_counts = ops.sum(is_chunk_end, axis=1)
        max_chunk_count = ops.max(chunk_counts)

        # This order lists the ends of the chunks before all other positions.
        order = ops.argsort(positions + (1 - is_chunk_end) * width, axis=1)
        chunk_states = gather_positions(states, order[:, :max_chunk_count])  # [batch, chunks, dim]
        padding_mask = compute_padding_mask(chunk_counts, max_chunk_count)
        chunk_states = self.lstm(chunk_states, padding_mask, training=training)
        chunk_states = self.output_projection(chunk_states)

        chunk_indices = ops.cumsum(is_chunk_end, axis=1) - is_chunk_end
        chunk_indices = ops.minimum(chunk_indices, max_chunk_count - 1)
        return ops.relu(states + gather_positions(chunk_states, chunk_indices))


class SegmenterNetwork(TrainableNetwork):
    """Predicts the token, sentence, multiword token and word boundaries of raw text.

    Args:
        config: Supplies the architecture and the dropout rates.
        featurizer: Supplies the input vocabularies and the backbone, if any.
    """

    def __init__(self, config: Config, featurizer: SegmenterFeaturizer) -> None:
        super().__init__("segmenter", config.l2)
        dim, dropout = config.segmenter_dim, config.segmenter_dropout
        self.featurizer = featurizer
        self.lexical_embeddings = {
            name: create_embedding(
                len(vocabulary), _LEXICAL_EMBEDDING_DIM, name, LARGE_VOCABULARY_STDDEV
            )
            for name, vocabulary in featurizer.inputs.items()
        }
        fixed_input_sizes = FIXED_INPUT_SIZES
        self.subword_encoder = None
        if featurizer.backbone:
            fixed_input_sizes = FIXED_INPUT_SIZES | {ENDS_SUBWORD: 2}
            layer_count = config.segmenter_backbone_layers
            self.subword_encoder = SubwordEncoder(featurizer.backbone, config, layer_count, dim)
        self.fixed_embeddings = {
            name: create_embedding(size, _FIXED_EMBEDDING_DIM, name)
            for name, size in fixed_input_sizes.items()
        }
        self.word_dropout = WordDropout(config.segmenter_word_dropout, name="word_dropout")
        if TREEBANK_INPUT in self.lexical_embeddings:
            self.treebank_dropout = TreebankDropout(config.treebank_dropout)
        self.dropout = SequenceDropout(dropout, name="dropout")
        self.chunk_lstm = None
        if config.segmenter == "lstm":
            self.context_encoder = BiLstm([dim], dropout, name="context")
        else:
            self.context_encoder = DilatedConvolutions(dim, dropout, name="context")
            self.chunk_lstm = ChunkLstm(dim, dropout, name="chunks")
        # An auxiliary training task: word classes help to locate word and sentence boundaries.
        self.upos_classifier = SequenceDense(len(UPOS_TAGS), dtype="float32", name="upos")
        self.boundary_classifier = SequenceDense(
            BOUNDARY_TYPE_COUNT, kernel_initializer="zeros", dtype="float32", name=_BOUNDARY_HEAD
        )

        self(Example(self.build_sample_batch(), {}))  # creates all weights

    def call(self, example: Example, training: bool = False) -> dict[str, Tensor]:
        """Returns the boundary and UPOS logits for `example`: `[batch, characters, classes]`."""
        lengths, rule_boundaries = example.batch.lengths, example.batch.ids[_RULE_BOUNDARY_INPUT]
        inputs = self._embed_inputs(example.batch, training)
        padding_mask = compute_padding_mask(lengths, ops.shape(inputs)[1])
        states = self.context_encoder(inputs, padding_mask, training=training)
        if self.chunk_lstm is not None:
            states = self.chunk_lstm(states, rule_boundaries, lengths, training=training)
        logits = self.boundary_classifier(states) + ops.take(PRIOR, rule_boundaries, axis=0)
        return {_BOUNDARY_HEAD: logits, "upos": self.upos_classifier(states)}

    def list_head_names(self) -> list[str]:
        """Returns the keys of the logits and of the targets."""
        return [_BOUNDARY_HEAD, "upos"]

    def compute_head_losses(self, targets: HeadTensors, logits: HeadTensors) -> HeadTensors:
        """Returns the cross-entropies of `logits`, summed over the non-negative `targets`."""
        boundaries = targets[_BOUNDARY_HEAD]  # [batch, characters, boundary_types]
        losses = ops.binary_crossentropy(
            ops.cast(boundaries > 0, "float32"), logits[_BOUNDARY_HEAD], from_logits=True
        )
        return {
            _BOUNDARY_HEAD: ops.sum(ops.where(boundaries >= 0, losses, 0.0)),
            "upos": _UPOS_LOSS_WEIGHT * sum_cross_entropy(targets["upos"], logits["upos"]),
        }

    def compare_predictions(self, targets: HeadTensors, logits: HeadTensors) -> HeadTensors:
        """Returns whether the boundary and UPOS `logits` predict each of `targets`."""
        return {
            _BOUNDARY_HEAD: (logits[_BOUNDARY_HEAD] > 0) == (targets[_BOUNDARY_HEAD] > 0),
            "upos": ops.argmax(logits["upos"], axis=2) == targets["upos"],
        }

    def encode(self, batch: Batch) -> Boundaries:
        """Returns the boundary logits of all characters of `batch`, without padding."""
        logits = self.call(Example(batch, {}))[_BOUNDARY_HEAD]
        return Boundaries(remove_padding(logits, batch.lengths))

    def build_sample_batch(self) -> Batch:
        """Returns a batch of one character, which has every input of this network."""
        columns = self.featurizer.compute_input_ids(Characters.from_text("a"))
        return self.featurizer.build_batch(columns, np.array([0]), np.array([1]))

    def get_axes(self) -> Axes:
        """Returns the weight axes that depend on the vocabularies or on the input columns."""
        input_dims = dict.fromkeys(sorted(self.lexical_embeddings), _LEXICAL_EMBEDDING_DIM)
        axes = get_input_axes(self.context_encoder.get_input_kernels(), input_dims)
        for name, vocabulary in self.featurizer.inputs.items():
            axes |= get_embedding_axes(self.lexical_embeddings[name].embeddings, vocabulary)
        return axes

    def reset_multiword_outputs(self) -> None:
        """Zeroes the weights of the two multiword token outputs, so that they predict none."""
        is_preserved = ~np.isin(np.arange(BOUNDARY_TYPE_COUNT), [MULTIWORD, WORD_END])
        for weight in self.boundary_classifier.weights:
            weight.assign(weight.numpy() * is_preserved)

    def _embed_inputs(self, batch: Batch, training: bool) -> Tensor:
        lexical_vectors = []
        for name, embedding in sorted(self.lexical_embeddings.items()):
            id_dropout = self.treebank_dropout if name == TREEBANK_INPUT else self.word_dropout
            lexical_vectors.append(embedding(id_dropout(batch.ids[name], training=training)))
        fixed_vectors = [
            embedding(batch.ids[name]) for name, embedding in sorted(self.fixed_embeddings.items())
        ]
        if self.subword_encoder:
            subword_vectors = self.subword_encoder(batch, training=training)
            lexical_vectors.append(ops.cast(subword_vectors, self.compute_dtype))
        lexical_inputs = self.dropout(ops.concatenate(lexical_vectors, axis=2), training=training)
        return ops.concatenate([lexical_inputs, *fixed_vectors], axis=2)
