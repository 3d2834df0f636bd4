"""Translates a BiLSTM layer to one ONNX op, which is far faster per step than a loop of ops.

The int8 op quantizes its inputs and its states by their range in the whole batch. So that no row
depends on the others, two extra inputs and two extra units stay at the ends of a fixed range.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from onnx import TensorProto

from tfparser.exporting.onnx.calibration import StaticQuantization
from tfparser.exporting.onnx.graph_builder import CONTRIB_DOMAIN, GraphBuilder
from tfparser.exporting.onnx.products import declare_int8_kernel, record_kernel_input

# Keras orders the gates as input, forget, candidate, output; ONNX as input, output, forget,
# candidate.
_ONNX_GATE_ORDER = [0, 3, 1, 2]
# The biases, `[gates, units]` in ONNX's order, that saturate the extra units at +1 and -1.
_EXTRA_UNIT_BIASES = np.array([[20, 20], [20, 20], [20, 20], [20, -20]], np.float32)
_EXTRA_COUNT = _EXTRA_UNIT_BIASES.shape[1]


class _BiLstmWeights(NamedTuple):
    """Holds each weight of a layer as a pair: forward, then backward."""

    kernels: Sequence[tf.Tensor]
    recurrent_kernels: Sequence[tf.Tensor]
    biases: Sequence[tf.Tensor]

    @property
    def unit_count(self) -> int:
        return self.recurrent_kernels[0].shape[0]


def translate_bilstm(graph: GraphBuilder, op: tf.Operation) -> list[str]:
    """Translates `op`, the `IdentityN` with which `BiLstm` marks a layer's states and operands."""
    _, inputs, padding_mask, *weight_tensors = op.inputs
    weights = _BiLstmWeights(*zip(weight_tensors[:3], weight_tensors[3:], strict=True))
    is_valid = graph.add_node("Cast", padding_mask, to=TensorProto.INT32)
    lengths = graph.add_node("ReduceSum", is_valid, [1], keepdims=0)
    time_major = graph.add_node("Transpose", inputs, perm=[1, 0, 2])
    quantization = record_kernel_input(graph, inputs, weights.kernels[0])
    if isinstance(quantization, StaticQuantization):
        states = _add_int8_lstm(graph, time_major, lengths, weights, quantization)
    else:
        states = _add_float32_lstm(graph, time_major, lengths, weights)
    # From [time, directions, batch, units] to [batch, time, directions * units].
    states = graph.add_node("Transpose", states, perm=[2, 0, 1, 3])
    states = graph.add_node("Reshape", states, [0, 0, -1])
    unused_outputs = [""] * (len(op.outputs) - 1)
    return [states, *unused_outputs]


def _add_float32_lstm(
    graph: GraphBuilder, inputs: str, lengths: str, weights: _BiLstmWeights
) -> str:
    matrices = [
        graph.add_node("Transpose", _stack_directions(graph, pair, pair[0].shape), perm=[0, 2, 1])
        for pair in (weights.kernels, weights.recurrent_kernels)
    ]
    return graph.add_node(
        "LSTM",
        inputs,
        *matrices,
        _stack_biases(graph, weights, extra_biases=_EXTRA_UNIT_BIASES[:, :0]),
        lengths,
        direction="bidirectional",
        hidden_size=weights.unit_count,
    )


def _add_int8_lstm(
    graph: GraphBuilder,
    inputs: str,
    lengths: str,
    weights: _BiLstmWeights,
    quantization: StaticQuantization,
) -> str:
    unit_count = weights.unit_count
    hidden_size = unit_count + _EXTRA_COUNT

    # Clip the inputs to the calibrated range, and append both of its ends.
    input_range = (np.array([0, 255], np.float32) - quantization.zero_point) * quantization.scale
    time_and_batch = graph.add_node("Shape", inputs, end=2)
    extra_shape = graph.add_node("Concat", time_and_batch, [_EXTRA_COUNT], axis=0)
    clipped_inputs = graph.add_node("Clip", inputs, *input_range)
    extra_inputs = graph.add_node("Expand", input_range, extra_shape)
    inputs = graph.add_node("Concat", clipped_inputs, extra_inputs, axis=2)

    # The cells of the extra units are saturated from the first step.
    cell_shape = graph.add_node("Concat", [2], graph.add_node("Shape", lengths), [1], axis=0)
    initial_cell = np.pad(_EXTRA_UNIT_BIASES[-1], (unit_count, 0))
    initial_cells = graph.add_node("Expand", initial_cell, cell_shape)

    matrices = []
    scales_and_zero_points: list[str | np.ndarray] = []
    for pair in (weights.kernels, weights.recurrent_kernels):
        integers, scales = zip(*(declare_int8_kernel(graph, k) for k in pair), strict=True)
        matrices.append(
            _stack_directions(graph, integers, pair[0].shape, _EXTRA_COUNT, _EXTRA_COUNT)
        )
        stacked_scales = _stack_directions(graph, scales, (1, 4 * unit_count), 0, _EXTRA_COUNT)
        scales_and_zero_points.append(graph.add_node("Squeeze", stacked_scales, [1]))
        scales_and_zero_points.append(np.zeros((2, 4 * hidden_size), np.int8))
    states = graph.add_node(
        "DynamicQuantizeLSTM",
        inputs,
        *matrices,
        _stack_biases(graph, weights, _EXTRA_UNIT_BIASES),
        lengths,
        "",  # no initial states
        initial_cells,
        "",  # no peepholes
        *scales_and_zero_points,
        direction="bidirectional",
        hidden_size=hidden_size,
        domain=CONTRIB_DOMAIN,
    )
    return graph.add_node("Slice", states, [0], [unit_count], [3])


def _stack_directions(
    graph: GraphBuilder,
    pair: Sequence[Any],
    shape: tuple[int, int],
    extra_rows: int = 0,
    extra_units: int = 0,
) -> str:
    """Stacks a `pair` of matrices of `shape` as `[directions, rows, gates * units]`.

    The gates are put in ONNX's order, and `extra_rows` and `extra_units` are filled with zeros.
    """
    stacked = graph.add_node("Concat", *pair, axis=0)
    by_gate = graph.add_node("Reshape", stacked, [2, shape[0], 4, -1])
    reordered = graph.add_node("Gather", by_gate, _ONNX_GATE_ORDER, axis=2)
    start_padding, end_padding = [0, 0, 0, 0], [0, extra_rows, 0, extra_units]
    padded = graph.add_node("Pad", reordered, start_padding + end_padding)
    return graph.add_node("Reshape", padded, [0, 0, -1])


def _stack_biases(graph: GraphBuilder, weights: _BiLstmWeights, extra_biases: np.ndarray) -> str:
    """Returns `[directions, 2 * gates * units]`. The second half, the recurrent bias, is zero."""
    unit_count, extra_count = weights.unit_count, extra_biases.shape[1]
    biases = _stack_directions(graph, weights.biases, (1, 4 * unit_count), 1, extra_count)
    offsets = np.pad(extra_biases[None], [(0, 1), (0, 0), (unit_count, 0)]).reshape(2, -1)
    return graph.add_node("Flatten", graph.add_node("Add", biases, offsets))
