"""Writes the networks of a model as the signatures of one SavedModel."""

from collections.abc import Callable, Mapping
from pathlib import Path

import tensorflow as tf
from tensorflow.core.protobuf.saved_model_pb2 import SavedModel

from tfparser.errors import ModelError
from tfparser.inference.backends.signatures import (
    BYTES_SUFFIX,
    EXPORTED_OUTPUTS,
    FINGERPRINT_OUTPUT,
    MAX_POSITIONS,
    to_signature_inputs,
)
from tfparser.network.storage import AnyNetwork
from tfparser.preprocessing.batches import (
    CHARACTERS_INPUT,
    LENGTHS_INPUT,
    SUBWORD_COUNTS_INPUT,
    SUBWORD_IDS_INPUT,
    Batch,
    to_named_outputs,
)
from tfparser.text.word_forms import SPELLING_WIDTH

type NamedTensors = dict[str, tf.Tensor]

# A standard TF Serving on a CPU would load these, and then fail to run them.
_UNSUPPORTED_OP_PREFIXES = ("Cudnn", "Xla", "PyFunc", "EagerPyFunc")
_HALF_PRECISION_TYPES = (tf.float16.as_datatype_enum, tf.bfloat16.as_datatype_enum)


def write_saved_model(
    networks: Mapping[str, AnyNetwork], fingerprint: bytes, directory: Path
) -> None:
    """Writes a SavedModel with one signature for each network.

    Args:
        networks: The networks, by signature name.
        fingerprint: Identifies the weights. Every signature returns it for each row.
        directory: The directory to write.

    Raises:
        ModelError: If a standard TF Serving could not run the result.
    """
    root = tf.Module()
    root.weights = [weight.value for network in networks.values() for weight in network.weights]
    functions = {name: _trace_signature(network, fingerprint) for name, network in networks.items()}
    options = tf.saved_model.SaveOptions(experimental_custom_gradients=False)
    tf.saved_model.save(root, str(directory), functions, options)
    if features := find_unsupported_features(directory):
        raise ModelError(
            f"TF Serving could not run this export: it contains {', '.join(sorted(features))}."
        )


def find_unsupported_features(directory: Path) -> set[str]:
    """Returns what a standard TF Serving could not run in the SavedModel in `directory`."""
    (meta_graph,) = SavedModel.FromString((directory / "saved_model.pb").read_bytes()).meta_graphs
    functions = meta_graph.graph_def.library.function
    nodes = list(meta_graph.graph_def.node)
    for function in functions:
        nodes += function.node_def
    features = {node.op for node in nodes if node.op.startswith(_UNSUPPORTED_OP_PREFIXES)}
    for definition in [*functions, *nodes]:
        if "_XlaMustCompile" in definition.attr and definition.attr["_XlaMustCompile"].b:
            features.add("an XLA function")
        if any(value.type in _HALF_PRECISION_TYPES for value in definition.attr.values()):
            features.add("half precision")
    return features


def _trace_signature(
    network: AnyNetwork, fingerprint: bytes
) -> tf.types.experimental.ConcreteFunction:
    sample_batch = network.build_sample_batch()
    sample_outputs = to_named_outputs(network.encode(sample_batch))
    output_names = [name for name in EXPORTED_OUTPUTS if name in sample_outputs]

    def encode(inputs: NamedTensors) -> NamedTensors:
        batch = Batch.from_inputs(inputs).map_parts(_restore_character_table)
        outputs = to_named_outputs(network.encode(batch))
        return {name: _pack_rows(outputs[name], batch.lengths) for name in output_names}

    def serve(**inputs: tf.Tensor) -> NamedTensors:
        outputs = _encode_in_groups(encode, inputs, output_names)
        outputs[FINGERPRINT_OUTPUT] = tf.fill(tf.shape(inputs[LENGTHS_INPUT]), fingerprint)
        return {name + BYTES_SUFFIX: rows for name, rows in outputs.items()}

    input_specs = {}
    for name, ids in to_signature_inputs(sample_batch).items():
        shape = [None] * min(ids.ndim, 2) + list(ids.shape[2:])  # batch and positions are dynamic
        input_specs[name] = tf.TensorSpec(shape, tf.int32, name)
    return tf.function(serve, autograph=False).get_concrete_function(**input_specs)


def _encode_in_groups(
    encode: Callable[[NamedTensors], NamedTensors], inputs: NamedTensors, output_names: list[str]
) -> NamedTensors:
    """Encodes rows of similar length together, in groups no larger than a client's request.

    TF Serving pads all requests of a batch to the longest row, which would multiply the memory
    that this row needs.
    """
    lengths = inputs[LENGTHS_INPUT]
    subword_counts = inputs.get(SUBWORD_COUNTS_INPUT, lengths)
    row_count = tf.size(lengths)
    widths, row_order = tf.math.top_k(tf.maximum(lengths, subword_counts), row_count)

    def encode_group(start: tf.Tensor, outputs: NamedTensors) -> tuple[tf.Tensor, NamedTensors]:
        group_size = tf.maximum(MAX_POSITIONS // widths[start], 1)
        rows = row_order[start : start + group_size]
        group_inputs = {}
        for name, ids in inputs.items():
            row_widths = subword_counts if name == SUBWORD_IDS_INPUT else lengths
            width = tf.reduce_max(tf.gather(row_widths, rows))
            group_inputs[name] = tf.gather(ids[:, :width] if ids.shape.rank > 1 else ids, rows)
        group_outputs = encode(group_inputs)
        outputs = {name: tf.concat([outputs[name], group_outputs[name]], 0) for name in outputs}
        return start + tf.size(rows), outputs

    _, outputs = tf.while_loop(
        cond=lambda start, _: start < row_count,
        body=encode_group,
        loop_vars=(0, dict.fromkeys(output_names, tf.constant([], tf.string))),
        shape_invariants=(tf.TensorShape([]), dict.fromkeys(output_names, tf.TensorShape([None]))),
        parallel_iterations=1,
    )
    input_order = tf.math.invert_permutation(row_order)
    return {name: tf.gather(outputs[name], input_order) for name in output_names}


def _restore_character_table(batch: Batch) -> Batch:
    """Inverts `to_signature_inputs`, with one row of the table for each position of `batch`."""
    if batch.character_table is None:
        return batch
    shape = tf.shape(batch.character_table)  # [batch, positions, SPELLING_WIDTH]
    form_indices = tf.reshape(tf.range(shape[0] * shape[1]), (shape[0], shape[1]))
    table = tf.reshape(batch.character_table, (-1, SPELLING_WIDTH))
    return batch._replace(ids=batch.ids | {CHARACTERS_INPUT: form_indices}, character_table=table)


def _pack_rows(values: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Splits the float32 `values` by `lengths`, and returns the raw bytes of each row."""

    def pack_row(span: tuple[tf.Tensor, tf.Tensor]) -> tf.Tensor:
        row = values[span[0] : span[1]]
        # No op converts numbers to bytes, but a serialized tensor ends in its raw data.
        byte_count = tf.float32.size * tf.size(row)
        return tf.strings.substr(tf.io.serialize_tensor(row), -byte_count, byte_count)

    ends = tf.cumsum(lengths)
    return tf.map_fn(pack_row, (ends - lengths, ends), fn_output_signature=tf.string)
