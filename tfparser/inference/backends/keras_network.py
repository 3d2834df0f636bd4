"""Runs a Keras network as a TensorFlow function on its device, as training does for dev scores."""

from typing import Any

import tensorflow as tf

from tfparser.preprocessing.batches import (
    CHARACTER_TABLE_INPUT,
    Backend,
    Batch,
    Output,
    Tensor,
    from_named_outputs,
    to_named_outputs,
)


def trace_network(network: Any) -> tf.types.experimental.ConcreteFunction:
    """Traces `network.encode` as a function from named inputs to named outputs."""

    def encode(inputs: dict[str, Tensor]) -> dict[str, Tensor]:
        return to_named_outputs(network.encode(Batch.from_inputs(inputs)))

    input_specs = {}
    for name, ids in network.build_sample_batch().to_inputs().items():
        has_fixed_width = name.endswith(CHARACTER_TABLE_INPUT)  # also that of a source encoder
        shape = [None, ids.shape[1]] if has_fixed_width else [None] * ids.ndim
        input_specs[name] = tf.TensorSpec(shape, tf.int32)
    return tf.function(encode, autograph=False).get_concrete_function(input_specs)


def create_keras_backend(network: Any, output_type: type[Output]) -> Backend[Output]:
    """Returns a function that runs a network, with its current weights, on a batch.

    Args:
        network: The Keras parser or segmenter.
        output_type: `Encoding` or `Boundaries`.
    """
    function = trace_network(network)

    def run_batch(batch: Batch) -> Output:
        inputs = {name: tf.constant(ids, tf.int32) for name, ids in batch.to_inputs().items()}
        outputs = {name: values.numpy() for name, values in function(inputs).items()}
        return from_named_outputs(output_type, outputs)

    return run_batch
