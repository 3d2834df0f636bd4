"""Distributes training over several devices or machines with `tf.distribute`."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import tensorflow as tf

from tfparser.errors import Parameter, TfparserError
from tfparser.training.data.batches import BatchStream
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

_MESSAGE_HEADER = struct.Struct("<II")  # the sender's rank, and the length in bytes
_LOST_PEER_ERRORS = (
    tf.errors.AbortedError,
    tf.errors.CancelledError,
    tf.errors.DeadlineExceededError,
    tf.errors.UnavailableError,
)


@contextmanager
def enter_strategy_scope(process_count: int, mirrored: bool) -> Iterator[None]:
    """Runs the block under a distribution strategy.

    Args:
        process_count: The size of the cluster. More than 1 selects a multi-worker strategy.
        mirrored: Whether a single process uses all of its GPUs. Otherwise, the caller's strategy
            stays in effect.
    """
    if process_count > 1:
        with _translate_lost_peer_errors(), _get_multi_worker_strategy().scope():
            yield
    elif mirrored:
        devices = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        with tf.distribute.MirroredStrategy([device.name for device in devices]).scope():
            yield
    else:
        yield


def gather_messages(message: bytes, rank: int) -> list[bytes]:
    """Returns the message of every process, ordered by rank.

    The first call blocks until all processes have started.

    Args:
        message: This process's message.
        rank: This process's rank.
    """
    # Collective operations transfer only numbers, so a frame is padded to whole int32 values.
    frame = _MESSAGE_HEADER.pack(rank, len(message)) + message + bytes(-len(message) % 4)
    with _translate_lost_peer_errors():
        frames = _get_gather_function()(np.frombuffer(frame, "<i4")).numpy().tobytes()
    messages = {}  # a message arrives once for every device of its sender
    while frames:
        sender, length = _MESSAGE_HEADER.unpack_from(frames)
        end, padding = _MESSAGE_HEADER.size + length, -length % 4
        messages[sender] = frames[_MESSAGE_HEADER.size : end]
        frames = frames[end + padding :]
    return [messages[sender] for sender in sorted(messages)]


def distribute_batches(
    batches: BatchStream, completed_steps: int
) -> tf.distribute.DistributedDataset:
    """Returns a dataset that gives each replica whole `batches`, from after `completed_steps`.

    A process assembles only the batches of its own replicas.
    """

    def build_shard(context: tf.distribute.InputContext) -> tf.data.Dataset:
        first_index = completed_steps * context.num_replicas_in_sync + context.input_pipeline_id
        dataset = batches.build_dataset(first_index, context.num_input_pipelines)
        return batches.format_for_keras(dataset)

    return tf.distribute.get_strategy().distribute_datasets_from_function(build_shard)


@contextmanager
def _translate_lost_peer_errors() -> Iterator[None]:
    try:
        yield
    except _LOST_PEER_ERRORS:
        raise TfparserError(
            t"Another process of the cluster has stopped. "
            t"Start them all again, with {Parameter('resume', True)}."
        ) from None


@cache
def _get_gather_function() -> Callable[[np.ndarray], tf.Tensor]:
    strategy = _get_multi_worker_strategy()

    def gather_frames(frame: tf.Tensor) -> tf.Tensor:
        return strategy.gather(strategy.run(tf.identity, (frame,)), axis=0)

    signature = [tf.TensorSpec([None], tf.int32)]
    return tf.function(gather_frames, input_signature=signature, autograph=False)


@cache
def _get_multi_worker_strategy() -> tf.distribute.Strategy:
    _logger.info("Waiting for the other processes in TF_CONFIG.")
    try:
        return tf.distribute.MultiWorkerMirroredStrategy()
    except (RuntimeError, ValueError, tf.errors.OpError) as error:
        cause = str(error).strip().splitlines()[0]
        raise TfparserError(f"Cannot join the cluster in TF_CONFIG: {cause}") from None
