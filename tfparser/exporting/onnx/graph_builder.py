"""Builds an ONNX graph by translating TensorFlow tensors on demand."""

from collections.abc import Callable, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import tensorflow as tf
from onnx import GraphProto, NodeProto, TensorProto, ValueInfoProto, helper, numpy_helper

from tfparser.exporting.onnx.calibration import Calibration

# Inside the graph, all integers are int64. Only its inputs are int32.
ONNX_TYPES = {
    tf.float32: TensorProto.FLOAT,
    tf.bool: TensorProto.BOOL,
    tf.int32: TensorProto.INT64,
    tf.int64: TensorProto.INT64,
}
_INPUT_TYPES = ONNX_TYPES | {tf.int32: TensorProto.INT32}

CONTRIB_DOMAIN = "com.microsoft"  # the ops that only ONNX Runtime has
SLICE_TO_END = 2**62  # as the end index of `Slice`, beyond any axis

# Adds the ONNX nodes for an op, and returns the names of the values of its outputs.
type TranslationRule = Callable[[GraphBuilder, tf.Operation], str | Sequence[str]]


class GraphBuilder:
    """Collects the nodes of an ONNX graph, which names its weights but does not contain them.

    Args:
        rules: The translation of each TensorFlow op type.
        calibration: If set, the products with weights are in int8.

    Attributes:
        value_names: The ONNX name of each translated tensor, by its `ref()`. The handle of a
            variable maps to the weight's path.
        kernel_inputs: The name of the value that each kernel multiplies, by the kernel's path.
    """

    def __init__(
        self, rules: Mapping[str, TranslationRule], calibration: Calibration | None
    ) -> None:
        self.calibration = calibration
        self.value_names: dict[Any, str] = {}
        self.kernel_inputs: dict[str, str] = {}
        self._rules = rules
        self._nodes: list[NodeProto] = []
        self._initializers: dict[str, TensorProto] = {}
        self._tables: dict[str, ValueInfoProto] = {}
        self._name_counter = count()

    @property
    def weight_names(self) -> list[str]:
        """The names of the arrays that `declare_weight` has declared."""
        return [
            name
            for name, initializer in self._initializers.items()
            if initializer.data_location == TensorProto.EXTERNAL
        ]

    @property
    def table_names(self) -> list[str]:
        """The names of the arrays that `declare_table` has declared."""
        return list(self._tables)

    def translate_value(self, value: Any) -> str:
        """Returns the ONNX name of a value, and adds the nodes that compute it if it is new.

        Args:
            value: A TensorFlow tensor, a constant, or a string that already is an ONNX name.

        Raises:
            NotImplementedError: If `value` depends on an op that has no rule.
        """
        if isinstance(value, str):
            return value
        if not tf.is_tensor(value):
            return self._add_constant(np.asarray(value))
        if value.ref() not in self.value_names:
            op = value.op
            if op.type not in self._rules:
                raise NotImplementedError(f"The compiler has no rule for the op {op.type}.")
            names = self._rules[op.type](self, op)
            names = [names] if isinstance(names, str) else names
            self.value_names |= zip((output.ref() for output in op.outputs), names, strict=True)
        return self.value_names[value.ref()]

    def add_node(self, op_type: str, *inputs: Any, **attributes: Any) -> str:
        """Adds an `op_type` node on the translated `inputs`, and returns the name of its output."""
        return self.add_multi_output_node(1, op_type, *inputs, **attributes)[0]

    def add_multi_output_node(
        self, output_count: int, op_type: str, *inputs: Any, **attributes: Any
    ) -> list[str]:
        """Adds a node as `add_node` does, and returns the names of its `output_count` outputs."""
        input_names = [self.translate_value(value) for value in inputs]
        output_names = [self._generate_name() for _ in range(output_count)]
        self._nodes.append(helper.make_node(op_type, input_names, output_names, **attributes))
        return output_names

    def declare_weight(
        self, name: str, shape: Sequence[int], data_type: int = TensorProto.FLOAT
    ) -> str:
        """Declares an array that is supplied when the graph is loaded, and returns its `name`."""
        self._initializers[name] = TensorProto(
            name=name,
            data_type=data_type,
            dims=shape,
            data_location="EXTERNAL",
            external_data=[{"key": "location", "value": "weights"}],
        )
        return name

    def declare_table(self, name: str, shape: Sequence[int], data_type: int) -> str:
        """Declares a large array as an input of the graph, and returns its `name`.

        A session copies its weights, but not its inputs.
        """
        self._tables[name] = helper.make_tensor_value_info(name, data_type, shape)
        return name

    def build_graph(
        self, input_specs: Mapping[str, tf.TensorSpec], outputs: Mapping[str, str]
    ) -> GraphProto:
        """Returns the complete graph.

        Args:
            input_specs: The type and shape of each input, by name.
            outputs: The name of the float32 value for each output, by the output's name.
        """
        output_nodes = [
            helper.make_node("Identity", [value], [name]) for name, value in outputs.items()
        ]
        input_infos = [
            helper.make_tensor_value_info(name, _INPUT_TYPES[spec.dtype], spec.shape.as_list())
            for name, spec in input_specs.items()
        ]
        return helper.make_graph(
            nodes=self._nodes + output_nodes,
            name=self._generate_name(),
            inputs=[*input_infos, *self._tables.values()],
            outputs=[helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs],
            initializer=list(self._initializers.values()),
        )

    def _add_constant(self, array: np.ndarray) -> str:
        name = self._generate_name()
        array = array.astype(np.int64) if array.dtype == np.int32 else array
        self._initializers[name] = numpy_helper.from_array(array, name)
        return name

    def _generate_name(self) -> str:
        return f"v{next(self._name_counter)}"
