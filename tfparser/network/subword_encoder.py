"""Computes a vector for each word or character with a frozen transformer and trained adapters."""

from typing import Any

import keras
import tensorflow as tf
from keras import ops

from tfparser.backbones.backbone import Backbone
from tfparser.config.keys import Config
from tfparser.network.layers import (
    CompositeLayer,
    SequenceDense,
    SequenceDropout,
    compute_padding_mask,
    gather_positions,
)
from tfparser.network.precision import use_backbone_precision
from tfparser.network.transformer import Transformer
from tfparser.preprocessing.batches import (
    SUBWORD_SIZE_INPUT,
    SUBWORD_START_INPUT,
    Batch,
    Subwords,
    Tensor,
)

# With Adam, these factors scale the effective learning rate of the adapters and of the layer mix.
_ADAPTER_SCALE = 0.2
_MIX_SCALE = 5.0
_MAX_ACTIVATION = 3.0
_OUTPUT_DROPOUT_RATE = 0.1


class Adapter(CompositeLayer):
    """Adds a bottleneck of `hidden_dim` units to states of `dim` units. It starts as identity."""

    def __init__(self, hidden_dim: int, dim: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.down = keras.layers.Dense(hidden_dim, "relu", name="down")
        self.up = keras.layers.Dense(dim, kernel_initializer="zeros", name="up")

    def call(self, states: Tensor) -> Tensor:
        return states + self.up(self.down(_clip_outliers(states)) * _ADAPTER_SCALE)


class SubwordEncoder(CompositeLayer):
    """Mixes the top layers of a backbone, and averages over the subwords of each position.

    The mix is a learned weighted sum of the input and the outputs of the adapted layers.

    Args:
        backbone: The pretrained model.
        config: Supplies `adapted_layers` and `adapter_dim`.
        layer_count: The number of backbone layers to run.
        output_dim: The size of each output vector.
        subword_dropout: The fraction of subwords whose frozen states are zeroed in training.
    """

    def __init__(
        self,
        backbone: Backbone,
        config: Config,
        layer_count: int,
        output_dim: int,
        subword_dropout: float = 0.0,
    ) -> None:
        super().__init__(name="pieces")
        self.window_size = backbone.window
        self.frozen_count = max(layer_count - config.adapted_layers, 0)
        with use_backbone_precision():
            self.transformer = Transformer(backbone, layer_count)
            dim = self.transformer.dim
            self.adapters = [
                [
                    Adapter(config.adapter_dim, dim, name=f"attention_adapter_{index}"),
                    Adapter(config.adapter_dim, dim, name=f"feedforward_adapter_{index}"),
                ]
                for index in range(self.frozen_count, layer_count)
            ]
            self.piece_dropout = keras.layers.Dropout(subword_dropout, name="piece_dropout")
            self.dropout = SequenceDropout(_OUTPUT_DROPOUT_RATE, name="dropout")
            self.projection = SequenceDense(output_dim, name="projection")

    def build(self) -> None:
        self.mix = self.add_weight((len(self.adapters) + 1,), "zeros", autocast=False, name="mix")

    def compute_frozen_states(self, subwords: Subwords) -> Tensor:
        """Runs the layers below the first adapter on `subwords`: `[batch, subwords, dim]`.

        These states never change, so training can cache them in `Subwords.states`.
        """
        states = self.transformer(self._split_into_windows(subwords.ids))
        padding_mask = self._compute_window_mask(subwords)
        for layer in self.transformer.blocks[: self.frozen_count]:
            states = layer.transform_states(states, padding_mask)
        return ops.reshape(states, (ops.shape(subwords.ids)[0], -1, self.transformer.dim))

    def call(self, batch: Batch, training: bool = False) -> Tensor:
        """Returns a vector for each position of `batch`: `[batch, positions, output_dim]`."""
        subwords, dim = batch.subwords, self.transformer.dim
        assert subwords
        if subwords.states is None:
            states = self.compute_frozen_states(subwords)
        else:
            states = self._split_into_windows(subwords.states)
        states = ops.cast(ops.reshape(states, (-1, dim)), self.transformer.compute_dtype)
        padding_mask = self._compute_window_mask(subwords)
        if training:  # the sign drops whole subwords without rescaling the others
            states *= ops.sign(self.piece_dropout(ops.ones_like(states[:, :1]), training=True))

        layer_weights = ops.cast(tf.nn.softmax(self.mix * _MIX_SCALE), states.dtype)
        mixed_states = states * layer_weights[0]
        adapted_layers = self.transformer.blocks[self.frozen_count :]
        for index, (layer, adapters) in enumerate(zip(adapted_layers, self.adapters, strict=True)):
            states = layer.transform_states(states, padding_mask, adapters)
            mixed_states += states * layer_weights[index + 1]

        mixed_states = _clip_outliers(mixed_states)
        mixed_states = ops.reshape(mixed_states, (ops.shape(subwords.ids)[0], -1, dim))
        vectors = self.projection(self.dropout(mixed_states, training=training))
        starts, sizes = batch.ids[SUBWORD_START_INPUT], batch.ids[SUBWORD_SIZE_INPUT]
        return _average_spans(vectors, starts, sizes)

    def _split_into_windows(self, rows: Tensor) -> Tensor:
        """Pads and reshapes `rows` from `[batch, subwords, ...]` to `[windows, width, ...]`."""
        window_width, padded_width = self._compute_widths(rows)
        indices = ops.minimum(ops.arange(padded_width, dtype="int32"), ops.shape(rows)[1] - 1)
        return ops.reshape(ops.take(rows, indices, axis=1), (-1, window_width, *rows.shape[2:]))

    def _compute_window_mask(self, subwords: Subwords) -> Tensor:
        window_width, padded_width = self._compute_widths(subwords.ids)
        return ops.reshape(compute_padding_mask(subwords.counts, padded_width), (-1, window_width))

    def _compute_widths(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Returns the width of a window, and the width of `rows` rounded up to whole windows."""
        row_width = ops.shape(rows)[1]
        window_width = ops.minimum(row_width, self.window_size)
        return window_width, row_width + -row_width % window_width


def _clip_outliers(states: Tensor) -> Tensor:
    """Clips `states`, in which a few units are 50 times larger than the rest and would dominate."""
    return ops.clip(states, -_MAX_ACTIVATION, _MAX_ACTIVATION)


def _average_spans(vectors: Tensor, starts: Tensor, sizes: Tensor) -> Tensor:
    """Averages `vectors` over the spans of each row, as differences of cumulative sums."""
    vectors = ops.cast(vectors, "float32")
    sizes = ops.maximum(sizes, 1)  # padding has size 0
    cumulative_sums = ops.cumsum(vectors, axis=1)
    sums_at_end = gather_positions(cumulative_sums, starts + sizes - 1)
    sums_before_start = gather_positions(cumulative_sums - vectors, starts)
    return (sums_at_end - sums_before_start) / ops.cast(sizes, "float32")[:, :, None]
