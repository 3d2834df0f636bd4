"""Selects the floating-point precision in which new layers compute."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar

import keras
import tensorflow as tf

from tfparser.config.keys import AUTO
from tfparser.utils.runtime import has_bfloat16

# Empty if a backbone uses the same policy as the other layers.
_backbone_precision = ContextVar("backbone_precision", default="")


def has_gpu() -> bool:
    """Returns whether TensorFlow can use a GPU."""
    return bool(tf.config.get_visible_devices("GPU"))


@contextmanager
def use_precision(precision: str) -> Iterator[None]:
    """Sets the dtype policy of the layers that are created inside the block.

    Args:
        precision: The name of a Keras policy, or `"auto"`. That means `mixed_float16` on a GPU and
            `float32` on a CPU, where a backbone uses `mixed_bfloat16` if that is faster.
    """
    backbone_precision = ""
    if precision == AUTO:
        precision = "mixed_float16" if has_gpu() else "float32"
        if not has_gpu() and has_bfloat16():
            backbone_precision = "mixed_bfloat16"
    previous_policy = keras.config.dtype_policy()
    with _backbone_precision.set(backbone_precision):
        keras.config.set_dtype_policy(precision)
        try:
            yield
        finally:
            keras.config.set_dtype_policy(previous_policy)


def use_backbone_precision() -> AbstractContextManager[None]:
    """Switches to the policy that the enclosing `use_precision` selected for a backbone."""
    return use_precision(_backbone_precision.get() or keras.config.dtype_policy().name)
