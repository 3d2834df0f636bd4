"""Implements a frozen, pretrained transformer of the BERT family.

Hidden states are flattened to `[windows * width, dim]` throughout.
"""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from weakref import WeakValueDictionary

import keras
import tensorflow as tf
from keras import ops

from tfparser.backbones.backbone import BACKBONE, GELU_OP_NAME, Backbone
from tfparser.errors import Parameter, ParameterError
from tfparser.network.layers import CompositeLayer
from tfparser.preprocessing.batches import Tensor

type WeightLoader = Callable[[str], keras.Variable]  # takes a weight path
type Residual = Callable[[Tensor], Tensor]

_IDENTITY_RESIDUALS: Sequence[Residual] = (lambda states: states,) * 2
_MASKED_SCORE = -1e4  # fits in float16, and gives an attention weight of exactly zero

_weight_cache: WeakValueDictionary[tuple, keras.Variable] = WeakValueDictionary()


class FrozenDense(CompositeLayer):
    """Applies the pretrained dense layer that `load_weight` finds under `path`."""

    def __init__(self, load_weight: WeightLoader, path: str) -> None:
        super().__init__()
        self.kernel = load_weight(f"{path}/kernel")
        self.bias = load_weight(f"{path}/bias")

    def call(self, states: Tensor) -> Tensor:
        return tf.nn.bias_add(ops.matmul(states, self.kernel), self.bias)


class FrozenLayerNormalization(CompositeLayer):
    """Applies the pretrained layer normalization that `load_weight` finds under `path`."""

    def __init__(self, load_weight: WeightLoader, path: str, epsilon: float) -> None:
        super().__init__()
        self.gamma = load_weight(f"{path}/gamma")
        self.beta = load_weight(f"{path}/beta")
        self.epsilon = epsilon

    def call(self, states: Tensor) -> Tensor:
        # ONNX Runtime fuses exactly this sequence of ops into one.
        states = ops.cast(states, "float32")
        centered = states - tf.reduce_mean(states, axis=-1, keepdims=True)
        variance = tf.reduce_mean(tf.square(centered), axis=-1, keepdims=True)
        normalized = ops.cast(centered / tf.sqrt(variance + self.epsilon), self.compute_dtype)
        return normalized * self.gamma + self.beta


class TransformerLayer(CompositeLayer):
    """Holds the self-attention and feedforward sublayers of the layer `name` of `backbone`."""

    def __init__(self, load_weight: WeightLoader, backbone: Backbone, name: str) -> None:
        super().__init__(name=name)
        create_dense = partial(FrozenDense, load_weight)
        create_norm = partial(
            FrozenLayerNormalization, load_weight, epsilon=backbone.settings.epsilon
        )
        self.head_count = backbone.settings.head_count
        self.attention_input = create_dense(f"{name}/attention_input")
        self.attention_output = create_dense(f"{name}/attention_output")
        self.attention_norm = create_norm(f"{name}/attention_norm")
        self.feedforward_input = create_dense(f"{name}/feedforward_input")
        self.feedforward_output = create_dense(f"{name}/feedforward_output")
        self.feedforward_norm = create_norm(f"{name}/feedforward_norm")

    def transform_states(
        self,
        states: Tensor,
        padding_mask: Tensor,
        residuals: Sequence[Residual] = _IDENTITY_RESIDUALS,
    ) -> Tensor:
        """Applies the layer.

        Args:
            states: The input, `[windows * width, dim]`. The result has the same shape.
            padding_mask: True at the subwords that are not padding, `[windows, width]`.
            residuals: The functions on the residual connections around the attention and the
                feedforward sublayer, such as adapters.
        """
        attention_residual, feedforward_residual = residuals
        states = attention_residual(states) + self._compute_attention(states, padding_mask)
        states = self.attention_norm(states)
        hidden = _apply_gelu(self.feedforward_input(states))
        return self.feedforward_norm(feedforward_residual(states) + self.feedforward_output(hidden))

    def _compute_attention(self, states: Tensor, padding_mask: Tensor) -> Tensor:
        window_count, width = ops.shape(padding_mask)
        dim = states.shape[1]
        head_dim = dim // self.head_count
        shape = (window_count, width, self.head_count, head_dim)
        queries, keys, values = (  # each [windows, heads, width, head_dim]
            ops.transpose(ops.reshape(projection, shape), (0, 2, 1, 3))
            for projection in ops.split(self.attention_input(states), 3, axis=1)
        )
        scores = tf.matmul(queries, keys, transpose_b=True) * head_dim**-0.5
        scores += ops.cast(ops.where(padding_mask, 0.0, _MASKED_SCORE), scores.dtype)[:, None, None]
        context = ops.transpose(tf.matmul(tf.nn.softmax(scores), values), (0, 2, 1, 3))
        return self.attention_output(ops.reshape(context, (-1, dim)))


class Transformer(CompositeLayer):
    """Holds the embeddings and the first layers of a backbone.

    Calling it runs only the embeddings; the caller applies `blocks`. The weights are held in the
    compute dtype.

    Args:
        backbone: The pretrained model.
        layer_count: The number of layers to load.

    Raises:
        ParameterError: If `backbone` has fewer than `layer_count` layers.
    """

    def __init__(self, backbone: Backbone, layer_count: int) -> None:
        super().__init__(name=BACKBONE)
        if layer_count > (max_layer_count := backbone.settings.layer_count):
            raise ParameterError(
                t"{backbone.name} has only {max_layer_count} layers, but the config requires "
                t"{layer_count}. Use {Parameter('set')} to lower backbone_layers."
            )
        load_weight = partial(_load_shared_weight, backbone, self.compute_dtype)
        self.first_position = backbone.settings.first_position
        self.subword_embeddings = load_weight("pieces/embeddings")
        self.position_embeddings = load_weight("positions/embeddings")
        self.segment_embeddings = load_weight("segments/embeddings")
        self.norm = FrozenLayerNormalization(load_weight, "norm", backbone.settings.epsilon)
        self.blocks = [
            TransformerLayer(load_weight, backbone, f"layer_{index}")
            for index in range(layer_count)
        ]
        self.dim = self.subword_embeddings.shape[1]

    def call(self, ids: Tensor) -> Tensor:
        """Embeds the subword `ids`, `[windows, width]`, as the input of the first layer."""
        positions = ops.arange(ops.shape(ids)[1], dtype="int32") + self.first_position
        offsets = ops.take(self.position_embeddings, positions, axis=0) + self.segment_embeddings[0]
        embeddings = ops.take(self.subword_embeddings, ids, axis=0) + offsets
        return self.norm(ops.reshape(embeddings, (-1, self.dim)))


def _apply_gelu(values: Tensor) -> Tensor:
    """Computes in float32, in which TensorFlow is faster here than in half precision."""
    values = ops.cast(values, "float32")
    return tf.multiply(values * (tf.math.erf(values / 2**0.5) + 1.0), 0.5, name=GELU_OP_NAME)


def _load_shared_weight(backbone: Backbone, dtype: str, path: str) -> keras.Variable:
    """Returns the weight of `backbone` at `path`. All networks in a process share one copy."""
    key = (backbone.checksum, dtype, path, tf.distribute.get_strategy())
    if (weight := _weight_cache.get(key)) is None:
        *layer_names, weight_name = BACKBONE, *path.split("/")
        with ExitStack() as name_scopes:
            for layer_name in layer_names:
                name_scopes.enter_context(keras.name_scope(layer_name))
            values = backbone.load_weight(path).astype(dtype, copy=False)
            weight = keras.Variable(values, dtype=dtype, trainable=False, name=weight_name)
        _weight_cache[key] = weight
    return weight
