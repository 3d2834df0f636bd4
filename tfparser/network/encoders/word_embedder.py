"""Defines the input layer, which computes one context-free vector for each word."""

from collections.abc import Callable
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import NDArray

from tfparser.config.keys import Config
from tfparser.network.axes import Axes, get_embedding_axes
from tfparser.network.layers import (
    LARGE_VOCABULARY_STDDEV,
    CompositeLayer,
    SequenceDense,
    SequenceDropout,
    TreebankDropout,
    WordDropout,
    create_embedding,
    gather_positions,
)
from tfparser.network.lstm import BiLstm
from tfparser.preprocessing.batches import CHARACTERS_INPUT, Batch, Tensor
from tfparser.preprocessing.featurizer import LEXICAL_COLUMNS, Featurizer
from tfparser.preprocessing.form_encoder import PRETRAINED_INPUT
from tfparser.preprocessing.vocabulary import (
    PADDING_ID,
    RESERVED_ID_COUNT,
    TREEBANK_INPUT,
    Vocabulary,
)

_CONVOLUTION_WIDTH = 4


class ConvolutionCharacterEncoder(CompositeLayer):
    """Detects `output_dim` character n-grams anywhere in a word, by convolution and max pooling."""

    def __init__(self, output_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.filters = keras.layers.Conv1D(output_dim, _CONVOLUTION_WIDTH, name="filters")

    def call(self, characters: Tensor, padding_mask: Tensor, training: bool = False) -> Tensor:
        # All words are padded to one fixed width, so the padding's effect is the same in any batch.
        return ops.tanh(ops.max(self.filters(characters), axis=1))


class LstmCharacterEncoder(CompositeLayer):
    """Encodes a word as the two final states of a character BiLSTM, of `output_dim` in total."""

    def __init__(self, output_dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.lstm = BiLstm([output_dim // 2], dropout=0.0, name="lstm")

    def call(self, characters: Tensor, padding_mask: Tensor, training: bool = False) -> Tensor:
        states = self.lstm(characters, padding_mask, training=training)
        forward_states, backward_states = ops.split(states, 2, axis=2)
        last_positions = ops.sum(ops.cast(padding_mask, "int32"), axis=1, keepdims=True) - 1
        final_forward_states = gather_positions(forward_states, last_positions)[:, 0]
        return ops.concatenate([final_forward_states, backward_states[:, 0]], axis=1)


# The values of the config key `character_encoder`.
CHARACTER_ENCODERS: dict[str, Callable[..., keras.layers.Layer]] = {
    "convolution": ConvolutionCharacterEncoder,
    "lstm": LstmCharacterEncoder,
}


class PretrainedEmbedding(keras.layers.Layer):
    """Looks up frozen word vectors, and applies a learned projection.

    Freezing keeps the vectors of words that training never sees comparable with the others.

    Args:
        vocabulary_size: The number of ids, including the reserved ones.
        vector_dim: The size of a pretrained vector.
        output_dim: The size of its projection.
    """

    def __init__(
        self, vocabulary_size: int, vector_dim: int, output_dim: int, **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        self.table_shape = (vocabulary_size, vector_dim)
        self.projection = SequenceDense(output_dim, name="projection")

    def build(self, ids_shape: tuple[int, ...]) -> None:
        self.embeddings = self.add_weight(
            self.table_shape, "zeros", trainable=False, autocast=False, name="embeddings"
        )

    def call(self, ids: Tensor) -> Tensor:
        return self.projection(ops.take(self.embeddings, ids, axis=0))

    def assign_vectors(self, vectors: NDArray[np.float32]) -> None:
        """Sets the table to `vectors`, preceded by zero vectors for the reserved ids."""
        self.embeddings.assign(np.pad(vectors, [(RESERVED_ID_COUNT, 0), (0, 0)]))


class WordEmbedder(CompositeLayer):
    """Concatenates an embedding of each input column.

    The root and unknown values have reserved rows in each embedding table.

    Args:
        config: Supplies the embedding sizes and dropout rates.
        featurizer: Supplies the vocabulary of each input column.

    Attributes:
        column_dims: The name and output size of each column, in the order of concatenation.
    """

    def __init__(self, config: Config, featurizer: Featurizer, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.vocabularies = tuple(featurizer.inputs.items())
        self.embeddings, self.word_dropouts = {}, {}
        for column, vocabulary in self.vocabularies:
            self.embeddings[column] = _create_column_embedding(column, config, featurizer)
            if id_dropout := _create_id_dropout(column, vocabulary, config):
                self.word_dropouts[column] = id_dropout
        self.column_dims = tuple(
            (column, _get_output_dim(column, config)) for column in sorted(featurizer.inputs)
        )
        if CHARACTERS_INPUT in featurizer.inputs:
            encoder_class = CHARACTER_ENCODERS[config.character_encoder]
            self.character_encoder = encoder_class(config.spelling_dim, name="character_encoder")
        self.dropout = SequenceDropout(config.dropout, name="dropout")

    def call(self, batch: Batch, training: bool = False) -> Tensor:
        """Returns a vector for each position of `batch`: `[batch, positions, dim]`."""
        vectors = [self._embed_column(column, batch, training) for column, _ in self.column_dims]
        return self.dropout(ops.concatenate(vectors, axis=2), training=training)

    def get_axes(self) -> Axes:
        """Returns the id axis of each embedding table."""
        axes: Axes = {}
        for column, vocabulary in self.vocabularies:
            axes |= get_embedding_axes(self.embeddings[column].embeddings, vocabulary)
        return axes

    def _embed_column(self, column: str, batch: Batch, training: bool) -> Tensor:
        ids, embedding = batch.ids[column], self.embeddings[column]
        if column == CHARACTERS_INPUT:  # each distinct form is encoded once
            character_ids = batch.character_table
            form_vectors = self.character_encoder(
                embedding(character_ids), character_ids != PADDING_ID, training=training
            )
            return ops.take(form_vectors, ids, axis=0)
        if column in self.word_dropouts:
            ids = self.word_dropouts[column](ids, training=training)
        return embedding(ids)


def _create_column_embedding(
    column: str, config: Config, featurizer: Featurizer
) -> keras.layers.Layer:
    size, output_dim = len(featurizer.inputs[column]), _get_output_dim(column, config)
    if column == PRETRAINED_INPUT:
        return PretrainedEmbedding(size, featurizer.pretrained_dim, output_dim, name=column)
    if column == CHARACTERS_INPUT:
        return create_embedding(size, config.character_dim, column)
    if column in (*LEXICAL_COLUMNS, "suffix"):
        return create_embedding(size, output_dim, column, LARGE_VOCABULARY_STDDEV)
    return create_embedding(size, output_dim, column)


def _create_id_dropout(column: str, vocabulary: Vocabulary, config: Config) -> WordDropout | None:
    if column == PRETRAINED_INPUT:
        return WordDropout(config.word_dropout)
    if column in LEXICAL_COLUMNS:
        # About half of the distinct words of a treebank occur only once.
        first_rare_id = vocabulary.uninherited_size // 2
        return WordDropout(config.word_dropout, config.rare_word_dropout, first_rare_id)
    if column == TREEBANK_INPUT:
        return TreebankDropout(config.treebank_dropout)
    return None


def _get_output_dim(column: str, config: Config) -> int:
    if column == CHARACTERS_INPUT:
        is_lstm = config.character_encoder == "lstm"  # its two directions have the same size
        return config.spelling_dim // 2 * 2 if is_lstm else config.spelling_dim
    if column in (*LEXICAL_COLUMNS, PRETRAINED_INPUT):
        return config.form_dim
    return config.treebank_dim if column == TREEBANK_INPUT else config.tag_dim
