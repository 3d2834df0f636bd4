"""Translates the matrix products, convolutions and lookups that read a weight.

In int8, the scale of an input is either static or computed for each row, so no result depends on
the other rows of a batch.
"""

import numpy as np
import tensorflow as tf
from onnx import TensorProto

from tfparser.backbones.backbone import BACKBONE
from tfparser.exporting.onnx.calibration import Quantization, RowQuantization, StaticQuantization
from tfparser.exporting.onnx.graph_builder import CONTRIB_DOMAIN, SLICE_TO_END, GraphBuilder
from tfparser.inference.backends.graph_arrays import (
    FLOAT16_SUFFIX,
    INT8_SUFFIX,
    ROWS_SUFFIX,
    SCALES_SUFFIX,
    format_row_factors,
)

_RESHAPE_OP_TYPES = ("Identity", "ExpandDims", "Reshape", "Squeeze")
_MIN_ROW_SCALE = np.float32(1e-8)


def translate_addition(graph: GraphBuilder, op: tf.Operation) -> str:
    """Translates the addition `op`. A bias is fused with the preceding product or convolution."""
    left, right = op.inputs
    bias = _skip_reshapes(right)
    if _is_weight(bias) and bias.shape.rank == 1:
        if left.op.type == "MatMul":
            return translate_matmul(graph, left.op, bias)
        producer = _skip_reshapes(left).op
        if producer.type in ("Conv2D", "BatchToSpaceND"):
            return _translate_convolution(graph, producer, bias)
    return graph.add_node("Add", left, right)


def translate_matmul(graph: GraphBuilder, op: tf.Operation, bias: tf.Tensor | None = None) -> str:
    """Translates `op`, a product with a kernel, and adds `bias` if there is one.

    Raises:
        NotImplementedError: If `op` transposes an operand.
    """
    inputs, kernel = op.inputs
    if op.get_attr("transpose_a") or op.get_attr("transpose_b"):
        raise NotImplementedError("The compiler has no rule for a transposed product.")
    quantization = _get_quantization(graph, kernel)
    if isinstance(quantization, RowQuantization):
        return _add_row_quantized_product(graph, inputs, kernel, bias, quantization)
    operand, _ = _quantize_inputs(graph, inputs, kernel)
    return _add_product(graph, operand, kernel, bias)


def translate_gather(graph: GraphBuilder, op: tf.Operation) -> str:
    """Translates the lookup `op`. To save memory, int8 graphs read a backbone's in float16."""
    source, indices, axis = op.inputs
    path = _get_weight_path(graph, source) if _is_weight(_skip_reshapes(source)) else ""
    if not path.startswith(f"{BACKBONE}/"):
        return graph.add_node("Gather", source, indices, axis=int(tf.get_static_value(axis)))
    if graph.calibration:
        table = graph.declare_table(path + FLOAT16_SUFFIX, source.shape, TensorProto.FLOAT16)
    else:
        table = graph.declare_table(path, source.shape, TensorProto.FLOAT)
    return graph.add_node("Cast", graph.add_node("Gather", table, indices), to=TensorProto.FLOAT)


def record_kernel_input(
    graph: GraphBuilder, inputs: tf.Tensor, kernel: tf.Tensor
) -> Quantization | None:
    """Records the `inputs` of `kernel` for calibration, and returns their quantization, if any."""
    graph.kernel_inputs[_get_weight_path(graph, kernel)] = graph.translate_value(inputs)
    return _get_quantization(graph, kernel)


def declare_int8_kernel(graph: GraphBuilder, kernel: tf.Tensor) -> tuple[str, str]:
    """Declares `kernel` as an int8 matrix and a scale for each column, and returns both names."""
    path, column_count = _get_weight_path(graph, kernel), kernel.shape[-1]
    quantization = graph.calibration and graph.calibration.get(path)
    if isinstance(quantization, RowQuantization) and quantization.smoothing:
        path += format_row_factors(quantization.smoothing.divisors)
    shape = (kernel.shape.num_elements() // column_count, column_count)
    integers = graph.declare_weight(path + INT8_SUFFIX, shape, TensorProto.INT8)
    return integers, graph.declare_weight(path + SCALES_SUFFIX, [column_count])


def _translate_convolution(graph: GraphBuilder, op: tf.Operation, bias: tf.Tensor) -> str:
    """Translates a 1D convolution to a product with shifted copies of its input."""
    dilation = 1
    if op.type == "BatchToSpaceND":  # TensorFlow dilates between SpaceToBatchND and this op
        dilation = int(tf.get_static_value(op.inputs[1])[-1])
        op = _skip_reshapes(op.inputs[0]).op
    # Skip the axis that TensorFlow adds to both operands for Conv2D.
    inputs, kernel = op.inputs[0].op.inputs[0], _skip_reshapes(op.inputs[1])
    if dilation > 1:
        inputs = inputs.op.inputs[0]
    operand, zero_point = _quantize_inputs(graph, inputs, kernel)
    max_shift = dilation * (kernel.shape[0] - 1)
    if dilation > 1 or op.get_attr("padding") == b"SAME":
        padding = [0, max_shift // 2, 0, 0, max_shift - max_shift // 2, 0]
        operand = graph.add_node("Pad", operand, padding, zero_point)
    shifted_copies = [
        graph.add_node("Slice", operand, [shift], [shift - max_shift or SLICE_TO_END], [1])
        for shift in range(0, max_shift + 1, dilation)
    ]
    return _add_product(graph, graph.add_node("Concat", *shifted_copies, axis=2), kernel, bias)


def _quantize_inputs(
    graph: GraphBuilder, inputs: tf.Tensor, kernel: tf.Tensor
) -> tuple[str, np.generic]:
    """Returns `inputs` in the type that `_add_product` expects, and the value that represents 0."""
    quantization = record_kernel_input(graph, inputs, kernel)
    if isinstance(quantization, StaticQuantization):
        return graph.add_node("QuantizeLinear", inputs, *quantization), quantization.zero_point
    return graph.translate_value(inputs), np.float32(0)


def _add_product(
    graph: GraphBuilder, operand: str, kernel: tf.Tensor, bias: tf.Tensor | None
) -> str:
    quantization = _get_quantization(graph, kernel)
    if isinstance(quantization, StaticQuantization):
        return _add_int8_product(graph, operand, quantization, kernel, bias)
    matrix = graph.add_node("Reshape", kernel, [-1, kernel.shape[-1]])
    product = graph.add_node("MatMul", operand, matrix)
    return product if bias is None else graph.add_node("Add", product, bias)


def _add_row_quantized_product(
    graph: GraphBuilder,
    inputs: tf.Tensor,
    kernel: tf.Tensor,
    bias: tf.Tensor | None,
    quantization: RowQuantization,
) -> str:
    """Multiplies in int8 with a scale for each row, and unsmoothed outlier units in float32."""
    outlier_units, zero_point, smoothing = quantization
    unit_count, column_count = kernel.shape
    inliers = graph.translate_value(inputs)
    if smoothing:
        inliers = graph.add_node("Sub", inliers, smoothing.offsets)
        inliers = graph.add_node("Mul", inliers, (1 / smoothing.divisors).astype(np.float32))
    elif outlier_units:
        is_inlier = np.isin(np.arange(unit_count), outlier_units, invert=True)
        inliers = graph.add_node("Mul", inliers, is_inlier.astype(np.float32))

    # The smallest scale at which both the maximum and the minimum of a row fit in uint8.
    maxima = graph.add_node("ReduceMax", inliers, [1])
    positive_scales = graph.add_node("Div", maxima, np.float32(255 - zero_point))
    minima = graph.add_node("ReduceMin", inliers, [1])
    negative_scales = graph.add_node("Div", minima, -np.float32(zero_point))
    scales = graph.add_node("Max", positive_scales, negative_scales, _MIN_ROW_SCALE)  # [rows, 1]

    flat_scales = graph.add_node("Squeeze", scales, [1])
    zero_points = graph.add_node("Expand", zero_point, graph.add_node("Shape", flat_scales))
    integers = graph.add_node("QuantizeLinear", inliers, flat_scales, zero_points, axis=0)
    unit_scale = StaticQuantization(np.float32(1), zero_point)
    product = graph.add_node("Mul", _add_int8_product(graph, integers, unit_scale, kernel), scales)

    if outlier_units:
        name = _get_weight_path(graph, kernel) + ROWS_SUFFIX + ",".join(map(str, outlier_units))
        outlier_kernel = graph.declare_weight(name, (len(outlier_units), column_count))
        if smoothing:  # ONNX Runtime computes this constant when it loads the graph
            shift = graph.add_node("MatMul", smoothing.offsets[outlier_units], outlier_kernel)
            bias = shift if bias is None else graph.add_node("Add", bias, shift)
        else:
            outliers = graph.add_node("Gather", inputs, outlier_units, axis=1)
            product = graph.add_node("Gemm", outliers, outlier_kernel, product)
    return product if bias is None else graph.add_node("Add", product, bias)


def _add_int8_product(
    graph: GraphBuilder,
    quantized_inputs: str,
    quantization: StaticQuantization,
    kernel: tf.Tensor,
    bias: tf.Tensor | None = None,
) -> str:
    int8_kernel, kernel_scales = declare_int8_kernel(graph, kernel)
    return graph.add_node(
        "MatMulIntegerToFloat",
        quantized_inputs,
        int8_kernel,
        quantization.scale,
        kernel_scales,
        quantization.zero_point,
        *([] if bias is None else ["", bias]),  # the kernel has no zero point
        domain=CONTRIB_DOMAIN,
    )


def _get_quantization(graph: GraphBuilder, kernel: tf.Tensor) -> Quantization | None:
    return graph.calibration[_get_weight_path(graph, kernel)] if graph.calibration else None


def _get_weight_path(graph: GraphBuilder, weight: tf.Tensor) -> str:
    """Translates only the handle of `weight`. Its value would add the float32 array to `graph`."""
    return graph.translate_value(_skip_reshapes(weight).op.inputs[0])


def _is_weight(tensor: tf.Tensor) -> bool:
    return tensor.op.type == "ReadVariableOp"


def _skip_reshapes(tensor: tf.Tensor) -> tf.Tensor:
    while tensor.op.type in _RESHAPE_OP_TYPES:
        tensor = tensor.op.inputs[0]
    return tensor
