"""Compiles the networks of a model, and writes model directories that include the graphs."""

import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import tensorflow as tf
from onnx import TensorProto, helper

from tfparser.errors import Parameter, ParameterError
from tfparser.exporting.onnx.calibration import Calibration, calibrate_kernels
from tfparser.exporting.onnx.graph_builder import CONTRIB_DOMAIN, GraphBuilder
from tfparser.exporting.onnx.rules import RULES
from tfparser.inference.backends.keras_network import trace_network
from tfparser.inference.backends.onnx_runtime import open_session
from tfparser.network.model import Network
from tfparser.network.storage import AnyNetwork, extract_weights, get_weight_path, load_network
from tfparser.preprocessing.batches import Batch
from tfparser.preprocessing.samples import generate_synthetic_sentences, join_sentences
from tfparser.segmentation.characters import Characters
from tfparser.storage.model_directory import GRAPHS_FILE, PARSER, SEGMENTER, ModelDirectory
from tfparser.storage.weights import FLOAT32, INT8, CompiledGraph, Graphs, Weights

_OPERATOR_SETS = [helper.make_opsetid("", 18), helper.make_opsetid(CONTRIB_DOMAIN, 1)]
_IR_VERSION = 8
_CALIBRATION_LENGTHS = [1, 2, 3, 5, 8, *range(10, 50)]
_MIN_RECURSION_LIMIT = 10_000  # translation recurses through the depth of the network
_KERNEL_INPUT_SUFFIX = ":operand"  # distinguishes a calibration output from the kernel itself


def save_model(
    model: ModelDirectory,
    weights: Mapping[str, Weights],
    overwrite: bool,
    other_files: Mapping[str, str] | None = None,
) -> None:
    """Writes a model directory atomically, with its weights and compiled graphs.

    Args:
        model: The path, config, featurizers and provenance to write.
        weights: The weights of each network, by its name.
        overwrite: Whether to replace an existing model.
        other_files: The text of further files, by file name.
    """
    with model.create(overwrite) as temporary_path:
        for network_name, network_weights in weights.items():
            network_weights.save(temporary_path / f"{network_name}.npz")
        for file_name, text in (other_files or {}).items():
            (temporary_path / file_name).write_text(text)
        compile_model(model.replace_path(temporary_path)).save(temporary_path / GRAPHS_FILE)


def save_network(
    network: Network, template_model: ModelDirectory, output_directory: Path, overwrite: bool
) -> None:
    """Writes a copy of a model whose parser has the weights of `network`.

    Args:
        network: The parser network.
        template_model: Supplies everything else, except its scores, which describe other weights.
        output_directory: The model directory to write.
        overwrite: Whether to replace an existing model.

    Raises:
        ParameterError: If `network` and `template_model` differ in weight shapes or vocabularies.
    """
    weights = {name: template_model.load_weights(name) for name in template_model.networks}
    parser_weights = extract_weights(network)
    if (
        _get_shapes(parser_weights) != _get_shapes(weights[PARSER])
        or network.featurizer.to_json()["inputs"] != template_model.featurizer.to_json()["inputs"]
    ):
        raise ParameterError(
            t"{Parameter('network')} has other layers or vocabularies than {Parameter('like')}. "
            t"Received: like={template_model.path}."
        )
    provenance = replace(
        template_model.provenance, dev_scores={}, fold_scores=[], test_scores={}, language_scores=[]
    )
    model = replace(template_model.replace_path(output_directory), provenance=provenance)
    save_model(model, weights | {PARSER: parser_weights}, overwrite)


def compile_model(model: ModelDirectory) -> Graphs:
    """Compiles all networks of `model`, and returns their graphs by network and precision.

    Calibration uses synthetic input, so the graphs depend on nothing but `model`.
    """
    batches = _build_calibration_batches(model)

    def load_and_compile(name: str) -> dict[str, CompiledGraph]:
        return compile_network(load_network(model, name), batches[name])

    with ThreadPoolExecutor(1) as pool:  # a new thread is outside any `tf.distribute` scope
        return Graphs(zip(batches, pool.map(load_and_compile, batches), strict=True))


def compile_network(network: AnyNetwork, calibration_batch: Batch) -> dict[str, CompiledGraph]:
    """Converts `network` to ONNX.

    Args:
        network: The Keras parser or segmenter.
        calibration_batch: Inputs that determine the int8 activation ranges.

    Returns:
        A mapping from `"float32"` and `"int8"` to the compiled graph.

    Raises:
        NotImplementedError: If `network` uses an op that has no entry in `RULES`.
    """
    function = trace_network(network)
    arrays = {  # views rather than copies, since a backbone is large
        get_weight_path(weight, network): np.asarray(memoryview(weight.value.value()))
        for weight in network.weights
    }
    calibration_graph = _translate_function(function, network, output_kernel_inputs=True)
    outputs = open_session(calibration_graph, arrays)(calibration_batch)
    calibration = calibrate_kernels(
        {name.removesuffix(_KERNEL_INPUT_SUFFIX): values for name, values in outputs.items()},
        arrays,
    )
    return {
        FLOAT32: _translate_function(function, network),
        INT8: _translate_function(function, network, calibration),
    }


def _get_shapes(weights: Weights) -> dict[str, tuple[int, ...]]:
    return {path: values.shape for path, values in weights.items()}


def _build_calibration_batches(model: ModelDirectory) -> dict[str, Batch]:
    # A backbone's activations take much memory, so it gets a third of the sentences.
    lengths = _CALIBRATION_LENGTHS[::3] if model.featurizer.backbone else _CALIBRATION_LENGTHS
    sentences = generate_synthetic_sentences(model.featurizer, lengths)
    batches = {PARSER: model.featurizer.vectorize(sentences)}
    if featurizer := model.segmenter_featurizer:
        text = join_sentences(sentences).replace(" .", ".").replace(" ,", ",")
        characters = Characters.from_text(text, symbol_replacements=featurizer.symbol_replacements)
        character_indices, columns = featurizer.read_columns(characters)
        row_edges = np.linspace(0, len(character_indices), len(sentences), dtype=int)
        batches[SEGMENTER] = featurizer.build_batch(columns, row_edges[:-1], row_edges[1:])
    return batches


def _translate_function(
    function: tf.types.experimental.ConcreteFunction,
    network: AnyNetwork,
    calibration: Calibration | None = None,
    output_kernel_inputs: bool = False,
) -> CompiledGraph:
    """Translates `function`, the trace of `network`, to int8 if there is a `calibration`.

    With `output_kernel_inputs`, the graph outputs the input of each kernel, for calibration.
    """
    sys.setrecursionlimit(max(sys.getrecursionlimit(), _MIN_RECURSION_LIMIT))
    graph = GraphBuilder(RULES, calibration)

    # `function.inputs` has the arguments in the order of their names, and then the captures.
    (input_specs,), _ = function.structured_input_signature
    for tensor, name in zip(function.inputs, sorted(input_specs), strict=False):
        graph.value_names[tensor.ref()] = graph.add_node("Cast", name, to=TensorProto.INT64)
    path_by_handle_id = {
        id(weight.value.handle): get_weight_path(weight, network) for weight in network.weights
    }
    for handle, placeholder in function.graph.captures:
        graph.value_names[placeholder.ref()] = path_by_handle_id.get(id(handle), "")

    outputs = {
        name: graph.translate_value(tensor) for name, tensor in function.structured_outputs.items()
    }
    if output_kernel_inputs:
        outputs = {path + _KERNEL_INPUT_SUFFIX: name for path, name in graph.kernel_inputs.items()}
    onnx_model = helper.make_model(
        graph.build_graph(input_specs, outputs),
        opset_imports=_OPERATOR_SETS,
        ir_version=_IR_VERSION,
    )
    return CompiledGraph(onnx_model.SerializeToString(), graph.weight_names, graph.table_names)
