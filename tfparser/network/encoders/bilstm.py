"""Encodes word and character embeddings with BiLSTMs."""

from typing import Any

import keras
from keras import ops

from tfparser.config.keys import Config
from tfparser.network.axes import Axes, get_input_axes
from tfparser.network.encoders.word_embedder import WordEmbedder
from tfparser.network.layers import (
    CompositeLayer,
    SequenceDense,
    SequenceDropout,
    compute_padding_mask,
)
from tfparser.network.lstm import BiLstm
from tfparser.preprocessing.batches import Batch, Encoding, Tensor
from tfparser.preprocessing.featurizer import Featurizer


class Tagger(CompositeLayer):
    """Computes the hidden layer that the tag classifiers and the parser's BiLSTM read."""

    def __init__(self, config: Config, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.lstm = _create_bilstm(config.tagger_lstm_dims, config, "lstm")
        self.hidden = SequenceDense(config.tagger_dim, activation=config.activation, name="hidden")
        self.dropout = SequenceDropout(config.label_dropout, name="dropout")

    def call(
        self, embeddings: Tensor, states: Tensor, padding_mask: Tensor, training: bool = False
    ) -> Tensor:
        states = self.lstm(states, padding_mask, training=training)
        hidden = self.hidden(_concatenate_features(embeddings, states))
        return self.dropout(hidden, training=training)


class BiLstmEncoder(CompositeLayer):
    """Encodes words with stack-propagation.

    The parser's BiLSTM reads the states of the shared BiLSTM and the tagger's hidden layer. In a
    stacked model, the source encoder's output is a further input of the tagger and the parser.

    Args:
        config: Supplies the layer sizes and dropout rates.
        featurizer: Supplies the input vocabularies, and the source of a stacked model.

    Attributes:
        source_dim: In a stacked model, the size of the source's vectors, which are the last units
            of this encoder's vectors. The first call sets it.
    """

    def __init__(self, config: Config, featurizer: Featurizer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.source = featurizer.source and BiLstmEncoder(*featurizer.source, name="source")
        self.embedder = WordEmbedder(config, featurizer, name="embedder")
        self.shared_lstm = _create_bilstm(config.shared_lstm_dims, config, "shared_lstm")
        self.tagger = Tagger(config, name="tagger") if config.tags else None
        self.parser_lstm = _create_bilstm(config.parser_lstm_dims, config, "parser_lstm")
        self.source_dim = None

    def call(self, batch: Batch, training: bool = False) -> Encoding:
        """Returns the vectors and tagger states of `batch`, each `[batch, positions, dim]`."""
        source_encoding = Encoding(vectors=None)
        if self.source:
            source_encoding = self.source(batch.source, training=training)
            self.source_dim = source_encoding.vectors.shape[2]
        contextual_vectors = self.compute_contextual_vectors(batch, training)
        embeddings = _concatenate_features(
            self.embedder(batch, training=training),
            contextual_vectors,
            source_encoding.tagger_states,
        )
        padding_mask = compute_padding_mask(batch.lengths, ops.shape(embeddings)[1])
        shared_states = self.shared_lstm(
            embeddings, padding_mask, training=training, shortcut=contextual_vectors
        )
        tagger_states = None
        if self.tagger:
            tagger_states = self.tagger(embeddings, shared_states, padding_mask, training=training)
        parser_inputs = _concatenate_features(shared_states, tagger_states, source_encoding.vectors)
        vectors = self.parser_lstm(parser_inputs, padding_mask, training=training)
        return Encoding(_concatenate_features(vectors, source_encoding.vectors), tagger_states)

    def compute_contextual_vectors(self, batch: Batch, training: bool) -> Tensor:
        """Returns `None`. A subclass returns pretrained contextual vectors for `batch`."""
        return None

    def get_input_kernels(self) -> list[keras.Variable]:
        """Returns the kernels whose first rows read the output of the embedder."""
        tagger_kernels = [self.tagger.hidden.kernel] if self.tagger else []
        return self.shared_lstm.get_input_kernels() + tagger_kernels

    def get_axes(self) -> Axes:
        """Returns the weight axes that depend on the vocabularies or on the input columns."""
        input_axes = get_input_axes(self.get_input_kernels(), dict(self.embedder.column_dims))
        return self.embedder.get_axes() | input_axes


def _create_bilstm(hidden_dims: tuple[int, ...], config: Config, name: str) -> BiLstm:
    return BiLstm(hidden_dims, config.dropout, residual=config.lstm_wiring == "residual", name=name)


def _concatenate_features(*features: Tensor) -> Tensor:
    """Concatenates those of `features` that are not `None` along the last axis."""
    return ops.concatenate([values for values in features if values is not None], axis=2)
