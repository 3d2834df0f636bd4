import inspect

import pytest
import tensorflow as tf

from tfparser.exporting.onnx import graph_builder, lstm, products, rules
from tfparser.exporting.onnx.graph_builder import GraphBuilder
from tfparser.exporting.onnx.rules import RULES

pytestmark = pytest.mark.slow


def test_translate_value_names_op_without_rule():
    function = tf.function(tf.math.lgamma).get_concrete_function(tf.TensorSpec([2]))
    with pytest.raises(NotImplementedError, match="no rule for the op Lgamma"):
        GraphBuilder(RULES, calibration=None).translate_value(function.outputs[0])


def test_translation_modules_do_not_import_network_package():
    for module in (graph_builder, lstm, products, rules):
        assert "tfparser.network" not in inspect.getsource(module)
