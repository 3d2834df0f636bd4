"""Provides the optimizer and the learning rate schedule of `train`."""

import keras
import numpy as np
import tensorflow as tf
from keras import ops

from tfparser.preprocessing.batches import Tensor

_WARMUP_FRACTION = 0.03
_MAX_GRADIENT_NORM = 5.0


@keras.saving.register_keras_serializable(package="tfparser", name="TriangularSchedule")
class TriangularSchedule(keras.optimizers.schedules.LearningRateSchedule):
    """Raises the learning rate linearly in a short warmup, then lowers it linearly to zero.

    Args:
        peak: The learning rate at the end of the warmup.
        total_steps: The length of the schedule.
    """

    def __init__(self, peak: float, total_steps: int) -> None:
        self.peak = peak
        self.total_steps = total_steps

    def __call__(self, step: Tensor) -> Tensor:
        progress = (ops.cast(step, "float32") + 1) / (self.total_steps + 1)
        warmup, decay = progress / _WARMUP_FRACTION, (1 - progress) / (1 - _WARMUP_FRACTION)
        return self.peak * ops.maximum(ops.minimum(warmup, decay), 0.0)

    def get_config(self) -> dict[str, float]:
        """Returns the constructor's arguments."""
        return {"peak": self.peak, "total_steps": self.total_steps}


def build_optimizer(name: str, learning_rate: float | TriangularSchedule) -> keras.Optimizer:
    """Creates the optimizer `name`, `"adam"` or `"momentum"`, with `learning_rate`."""
    if name == "adam":
        return keras.optimizers.Adam(learning_rate, beta_2=0.95, epsilon=1e-8)
    return keras.optimizers.SGD(learning_rate, momentum=0.9, global_clipnorm=_MAX_GRADIENT_NORM)


def synchronize_overflow(gradients: list[tf.Tensor], optimizer: keras.Optimizer) -> list[tf.Tensor]:
    """Returns `gradients`, made infinite on every replica if they overflowed on any.

    A loss-scaling `optimizer` checks each replica separately, but all must skip the same steps.
    """
    context = tf.distribute.get_replica_context()
    if context.num_replicas_in_sync == 1 or not hasattr(optimizer, "check_finite"):
        return gradients
    is_finite = optimizer.check_finite(gradients)
    overflow_count = context.all_reduce("sum", tf.where(is_finite, 0.0, 1.0))
    return [gradients[0] + tf.where(overflow_count > 0, np.inf, 0.0), *gradients[1:]]
