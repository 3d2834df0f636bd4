"""Maps each TensorFlow op of the networks to ONNX nodes. A new op needs an entry in `RULES`."""

import numpy as np
import tensorflow as tf

from tfparser.backbones.backbone import GELU_OP_NAME
from tfparser.exporting.onnx.graph_builder import (
    CONTRIB_DOMAIN,
    ONNX_TYPES,
    SLICE_TO_END,
    GraphBuilder,
    TranslationRule,
)
from tfparser.exporting.onnx.lstm import translate_bilstm
from tfparser.exporting.onnx.products import translate_addition, translate_gather, translate_matmul


def _create_direct_rule(onnx_type: str) -> TranslationRule:
    """Returns the rule for an op that has the same inputs as the ONNX op `onnx_type`."""
    return lambda graph, op: graph.add_node(onnx_type, *op.inputs)


def _create_reduction_rule(onnx_type: str) -> TranslationRule:
    def translate_reduction(graph: GraphBuilder, op: tf.Operation) -> str:
        axes = np.ravel(tf.get_static_value(op.inputs[1]))
        return graph.add_node(onnx_type, op.inputs[0], axes, keepdims=op.get_attr("keep_dims"))

    return translate_reduction


def _translate_batch_matmul(graph: GraphBuilder, op: tf.Operation) -> str:
    """Translates a product of two activations, as in attention. It stays in float32."""
    return graph.add_node(
        "FusedMatMul",
        *op.inputs,
        transA=int(op.get_attr("adj_x")),
        transB=int(op.get_attr("adj_y")),
        domain=CONTRIB_DOMAIN,
    )


def _translate_cast(graph: GraphBuilder, op: tf.Operation) -> str:
    return graph.add_node("Cast", op.inputs[0], to=ONNX_TYPES[op.outputs[0].dtype])


def _translate_concat(graph: GraphBuilder, op: tf.Operation) -> str:
    *tensors, axis = op.inputs
    return graph.add_node("Concat", *tensors, axis=int(tf.get_static_value(axis)))


def _translate_maximum(graph: GraphBuilder, op: tf.Operation) -> str:
    """Translates `op`, and fuses it with a preceding `Minimum` if both have a scalar bound."""
    values, minimum = op.inputs
    if values.op.type == "Minimum" and values.dtype.is_floating:
        unclipped, maximum = values.op.inputs
        if minimum.shape.rank == maximum.shape.rank == 0:
            return graph.add_node("Clip", unclipped, minimum, maximum)
    return graph.add_node("Max", values, minimum)


def _translate_multiplication(graph: GraphBuilder, op: tf.Operation) -> str:
    """Translates `op`. In int8, a GELU becomes its faster approximation, which is within 0.001."""
    if graph.calibration and op.name.rpartition("/")[2].startswith(GELU_OP_NAME):
        return graph.add_node("FastGelu", op.inputs[0].op.inputs[0], domain=CONTRIB_DOMAIN)
    return graph.add_node("Mul", *op.inputs)


def _translate_pack(graph: GraphBuilder, op: tf.Operation) -> str:
    axis = op.get_attr("axis")
    slices = [graph.add_node("Unsqueeze", tensor, [axis]) for tensor in op.inputs]
    return graph.add_node("Concat", *slices, axis=axis)


def _translate_split(graph: GraphBuilder, op: tf.Operation) -> list[str]:
    if op.type == "Split":
        axis, tensor = op.inputs
    else:
        tensor, _, axis = op.inputs
    axis = int(tf.get_static_value(axis))
    sizes = [output.shape[axis] for output in op.outputs]
    return graph.add_multi_output_node(len(sizes), "Split", tensor, sizes, axis=axis)


def _translate_strided_slice(graph: GraphBuilder, op: tf.Operation) -> str:
    """Translates Python's indexing syntax, without strides or an ellipsis."""
    tensor, starts, ends, strides = op.inputs
    if op.get_attr("ellipsis_mask") or (tf.get_static_value(strides) != 1).any():
        raise NotImplementedError("The compiler has no rule for a stride or an ellipsis.")
    axes = np.arange(strides.shape[0])
    has_no_start, has_no_end, is_new_axis, is_scalar_index = (
        (op.get_attr(bit_mask) >> axes) % 2 == 1
        for bit_mask in ("begin_mask", "end_mask", "new_axis_mask", "shrink_axis_mask")
    )
    value = graph.translate_value(tensor)
    if is_new_axis.any():
        value = graph.add_node("Unsqueeze", value, axes[is_new_axis])
    if not (is_new_axis | (has_no_start & has_no_end)).all():
        if is_scalar_index.any():  # TensorFlow writes the index -1 as the slice -1:0
            has_no_end |= is_scalar_index & (tf.get_static_value(starts) == -1)
        starts = graph.add_node("Where", has_no_start | is_new_axis, 0, starts)
        ends = graph.add_node("Where", has_no_end | is_new_axis, SLICE_TO_END, ends)
        value = graph.add_node("Slice", value, starts, ends)
    if is_scalar_index.any():
        value = graph.add_node("Squeeze", value, axes[is_scalar_index])
    return value


def _translate_top_k(graph: GraphBuilder, op: tf.Operation) -> list[str]:
    values, count = op.inputs
    return graph.add_multi_output_node(2, "TopK", values, graph.add_node("Unsqueeze", count, [0]))


def _translate_transpose(graph: GraphBuilder, op: tf.Operation) -> str:
    tensor, permutation = op.inputs
    return graph.add_node("Transpose", tensor, perm=tf.get_static_value(permutation))


def _translate_variable_read(graph: GraphBuilder, op: tf.Operation) -> str:
    return graph.declare_weight(graph.translate_value(op.inputs[0]), op.outputs[0].shape)


def _translate_zeros_like(graph: GraphBuilder, op: tf.Operation) -> str:
    zero = np.zeros((), op.outputs[0].dtype.as_numpy_dtype)
    return graph.add_node("Expand", zero, graph.add_node("Shape", op.inputs[0]))


_SAME_NAME_OP_TYPES = "Equal Erf Less Neg Range Relu Reshape Shape Softmax Sqrt Sub Tanh".split()

# By TensorFlow's op type.
RULES: dict[str, TranslationRule] = {
    **{op_type: _create_direct_rule(op_type) for op_type in _SAME_NAME_OP_TYPES},
    "AddV2": translate_addition,
    "BatchMatMulV2": _translate_batch_matmul,
    "BiasAdd": translate_addition,
    "Cast": _translate_cast,
    "ConcatV2": _translate_concat,
    "Const": lambda graph, op: graph.translate_value(tf.get_static_value(op.outputs[0])),
    "Cumsum": _create_direct_rule("CumSum"),
    "FloorMod": _create_direct_rule("Mod"),
    "GatherV2": translate_gather,
    "Identity": lambda graph, op: graph.translate_value(op.inputs[0]),
    "IdentityN": translate_bilstm,
    "LogicalAnd": _create_direct_rule("And"),
    "LogicalOr": _create_direct_rule("Or"),
    "MatMul": translate_matmul,
    "Max": _create_reduction_rule("ReduceMax"),
    "Maximum": _translate_maximum,
    "Mean": _create_reduction_rule("ReduceMean"),
    "Minimum": _create_direct_rule("Min"),
    "Mul": _translate_multiplication,
    "NotEqual": lambda graph, op: graph.add_node("Not", graph.add_node("Equal", *op.inputs)),
    "Pack": _translate_pack,
    "ReadVariableOp": _translate_variable_read,
    "RealDiv": _create_direct_rule("Div"),
    "SelectV2": _create_direct_rule("Where"),
    "Split": _translate_split,
    "SplitV": _translate_split,
    "Square": lambda graph, op: graph.add_node("Pow", op.inputs[0], np.float32(2)),
    "StridedSlice": _translate_strided_slice,
    "Sum": _create_reduction_rule("ReduceSum"),
    "TopKV2": _translate_top_k,
    "Transpose": _translate_transpose,
    "Where": lambda graph, op: graph.add_node("Transpose", graph.add_node("NonZero", op.inputs[0])),
    "ZerosLike": _translate_zeros_like,
}
