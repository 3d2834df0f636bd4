"""Runtime settings of TensorFlow and the Python interpreter."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfparser.errors import TfparserError

_ONEDNN_VARIABLE = "TF_ENABLE_ONEDNN_OPTS"
_DEFAULT_ENVIRONMENT = {
    "KERAS_BACKEND": "tensorflow",
    "TF_FORCE_GPU_ALLOW_GROWTH": "true",  # otherwise it reserves all GPU memory
    "TF_CPP_MIN_LOG_LEVEL": "3",
    # Every batch has another shape. oneDNN would compile and keep kernels for each, and plain
    # malloc would map fresh pages for each; TensorFlow's pooling allocator does neither.
    _ONEDNN_VARIABLE: "0",
    "TF_CPU_ALLOCATOR_USE_BFC": "true",
    # The ops are too small to split across threads, but many can run in parallel.
    "TF_NUM_INTRAOP_THREADS": str(max((os.cpu_count() or 1) // 4, 1)),
}
# A transformer's products are large enough for oneDNN, and to split across threads.
_BACKBONE_ENVIRONMENT = {_ONEDNN_VARIABLE: "1", "TF_NUM_INTRAOP_THREADS": "0"}


def prepare_tensorflow(trains_backbone: bool = False) -> None:
    """Sets the environment variables of TensorFlow that the user has not set.

    It must be called before the first import of TensorFlow or Keras.

    Args:
        trains_backbone: Whether to tune them for a transformer instead of an LSTM.
    """
    is_before_import = "tensorflow" not in sys.modules
    overrides = _BACKBONE_ENVIRONMENT if trains_backbone and is_before_import else {}
    for name, value in (_DEFAULT_ENVIRONMENT | overrides).items():
        os.environ.setdefault(name, value)


def has_bfloat16() -> bool:
    """Returns whether the CPU has bfloat16 instructions and oneDNN is enabled to use them."""
    cpu_info = Path("/proc/cpuinfo")
    return (
        os.environ.get(_ONEDNN_VARIABLE) == "1"
        and cpu_info.exists()
        and "_bf16" in cpu_info.read_text()
    )


@contextmanager
def convert_tensorflow_write_errors(destination: Path) -> Iterator[None]:
    """Converts TensorFlow's I/O errors in the block to a `TfparserError` naming `destination`."""
    import tensorflow as tf

    try:
        yield
    except (tf.errors.OpError, RuntimeError) as raised:
        error = raised.__cause__ if type(raised) is RuntimeError else raised  # TFDS wraps them
        if not isinstance(error, tf.errors.OpError):
            raise
        cause = error.message.partition("[Op:")[0].rpartition(";")[2].strip().partition("\n")[0]
        raise TfparserError(f"Cannot write to {destination}: {cause}.") from None


@contextmanager
def tune_interpreter() -> Iterator[None]:
    """Tunes the interpreter for throughput during the block.

    Garbage collection runs less often and skips existing objects. A shorter switch interval lets
    a worker thread reacquire the GIL sooner after its network call.
    """
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    gc.freeze()
    gc.set_threshold(200_000)
    sys.setswitchinterval(0.0005)
    try:
        yield
    finally:
        sys.setswitchinterval(interval)
        gc.set_threshold(*thresholds)
        gc.unfreeze()
