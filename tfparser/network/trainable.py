"""Defines the loss, the metrics and the training step that `fit` and `train` share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import keras
import tensorflow as tf
from keras import ops

from tfparser.errors import Parameter, ParameterError, create_unknown_name_error
from tfparser.network.layers import CompositeLayer
from tfparser.network.optimizers import synchronize_overflow
from tfparser.preprocessing.batches import Batch, Example, Tensor

type HeadTensors = dict[str, Tensor]  # by the name of the head
# Keras's `(x, y, sample_weight)`. The weight is one scalar, the reciprocal of the mean batch size.
type KerasBatch = tuple[Example, HeadTensors, Tensor]


class _Objective:
    """Holds the loss weight and the metrics of each head.

    It is not a layer, so Keras does not store it among the weights of a network.
    """

    def __init__(self, head_names: Sequence[str], loss_weights: Mapping[str, float]) -> None:
        self.loss_weights = dict(loss_weights)
        self.loss = keras.metrics.Mean(name="loss")
        self.head_losses = {name: keras.metrics.Mean(name=f"{name}_loss") for name in head_names}
        self.accuracies = {name: keras.metrics.Mean(name=f"{name}_accuracy") for name in head_names}


class TrainableNetwork(CompositeLayer, keras.Model):
    """Serves as the base of networks whose heads define the losses and the metrics.

    Args:
        name: The name of the model.
        l2: The weight of the L2 penalty on all trainable weights.
    """

    train_function: Any
    test_function: Any

    def __init__(self, name: str, l2: float) -> None:
        super().__init__(name=name)
        self.l2 = l2
        self.supports_jit = False  # XLA would compile again for the shape of each batch
        self._objective: _Objective | None = None

    def list_head_names(self) -> list[str]:
        """Returns the keys of the logits and of the targets."""
        raise NotImplementedError

    def compute_head_losses(self, targets: HeadTensors, logits: HeadTensors) -> HeadTensors:
        """Returns each head's loss for `logits`, summed over its non-negative `targets`."""
        raise NotImplementedError

    def compare_predictions(self, targets: HeadTensors, logits: HeadTensors) -> HeadTensors:
        """Returns whether each head's `logits` predict each of its `targets`."""
        raise NotImplementedError

    def compile(self, optimizer: str | keras.Optimizer = "adam", **kwargs: Any) -> None:
        """Configures the network for `fit` and `evaluate`.

        Args:
            optimizer: Any Keras optimizer, or its name.
            **kwargs: Other arguments of `keras.Model.compile`. `loss_weights` maps the names of
                heads to factors, which default to 1.

        Raises:
            ParameterError: If a loss or metrics are passed, or `loss_weights` names no head.
        """
        for name in ("loss", "metrics", "weighted_metrics"):
            if kwargs.get(name):
                raise ParameterError(
                    t"Omit {Parameter(name)}: each head of the network has its own loss and "
                    t"accuracy. Received: {name}={kwargs[name]!r}."
                )
        head_names, loss_weights = self.list_head_names(), kwargs.get("loss_weights") or {}
        for name in loss_weights:
            if name not in head_names:
                raise create_unknown_name_error("head in loss_weights", str(name), head_names)
        super().compile(optimizer, **kwargs)
        self._objective = _Objective(head_names, loss_weights)

    def compile_from_config(self, config: dict[str, Any]) -> None:
        """Compiles a loaded network from `config`, which Keras skips for a custom `compile`."""
        self.compile(**keras.saving.deserialize_keras_object(config))
        self.optimizer.build(self.trainable_variables)

    def fit(self, *args: Any, shuffle: bool = False, **kwargs: Any) -> keras.callbacks.History:
        """Calls `keras.Model.fit` with `args` and `kwargs`. The dataset itself does `shuffle`."""
        return super().fit(*args, shuffle=shuffle, **kwargs)

    @property
    def metrics(self) -> list[keras.Metric]:
        """The total loss, and each head's loss and accuracy. It is empty before `compile`."""
        if not (objective := self._objective):
            return []
        return [objective.loss, *objective.head_losses.values(), *objective.accuracies.values()]

    def compute_loss(
        self,
        x: Example,
        y: HeadTensors,
        y_pred: HeadTensors,
        sample_weight: Tensor = None,
        training: bool = True,
    ) -> Tensor:
        """Returns the loss of the logits `y_pred` for the targets `y`, and updates its metrics.

        The losses are summed over the batch and multiplied by `sample_weight`. That factor is
        fixed, so a word has the same weight in a small batch as in a large one.
        """
        assert self._objective
        terms = list(self.losses)  # of Keras regularizers
        for name, head_loss in self.compute_head_losses(y, y_pred).items():
            if sample_weight is not None:
                head_loss *= sample_weight
            self._objective.head_losses[name].update_state(head_loss)
            terms.append(head_loss * self._objective.loss_weights.get(name, 1.0))
        if self.l2:
            terms.append(self.l2 * tf.add_n(list(map(tf.nn.l2_loss, self.trainable_weights))))
        loss = tf.add_n(terms)
        self._objective.loss.update_state(loss)
        return loss

    def compute_metrics(
        self, x: Example, y: HeadTensors, y_pred: HeadTensors, sample_weight: Tensor = None
    ) -> dict[str, Tensor]:
        """Updates the accuracies with the logits `y_pred`, and returns all metrics by name."""
        assert self._objective
        for name, is_correct in self.compare_predictions(y, y_pred).items():
            has_target = ops.cast(y[name] >= 0, "float32")
            target_count = ops.sum(has_target)
            correct_count = ops.sum(has_target * ops.cast(is_correct, "float32"))
            accuracy = ops.divide_no_nan(correct_count, target_count)
            self._objective.accuracies[name].update_state(accuracy, target_count)
        return {metric.name: metric.result() for metric in self.metrics}

    def train_step(self, data: KerasBatch) -> dict[str, Tensor]:
        """Updates the weights from the batch `data` on one replica, and returns the metrics."""
        example, targets, sample_weight = _unpack_batch(data)
        weights = self.trainable_weights
        with tf.GradientTape() as tape:
            logits = self(example, training=True)
            loss = self.compute_loss(example, targets, logits, sample_weight)
            replica_count = tf.distribute.get_strategy().num_replicas_in_sync
            scaled_loss = self.optimizer.scale_loss(loss / replica_count)
        gradients = list(map(tf.convert_to_tensor, tape.gradient(scaled_loss, weights)))
        self.optimizer.apply(synchronize_overflow(gradients, self.optimizer), weights)
        return self.compute_metrics(example, targets, logits)

    def test_step(self, data: KerasBatch) -> dict[str, Tensor]:
        """Returns the metrics after the batch `data`."""
        example, targets, sample_weight = _unpack_batch(data)
        logits = self(example, training=False)
        self.compute_loss(example, targets, logits, sample_weight, training=False)
        return self.compute_metrics(example, targets, logits)

    def make_train_function(self, force: bool = False) -> None:
        """Creates `train_function`, unless it exists and `force` is false."""
        if self.run_eagerly or self.steps_per_execution > 1:
            super().make_train_function(force)
        elif force or not self.train_function:
            self.train_function = _trace_step(self.train_step, self.distribute_strategy)

    def make_test_function(self, force: bool = False) -> None:
        """Creates `test_function`, unless it exists and `force` is false."""
        if self.run_eagerly or self.steps_per_execution > 1:
            super().make_test_function(force)
        elif force or not self.test_function:
            self.test_function = _trace_step(self.test_step, self.distribute_strategy)

    def predict(self, x: Any, *args: Any, **kwargs: Any) -> HeadTensors:
        """Returns the logits of each head for `x`: a dataset, or a single batch.

        `args` and `kwargs` are those of `keras.Model.predict`.
        """
        inputs = x[0] if type(x) is tuple else x
        if isinstance(inputs, Batch | Example):  # Keras would slice its table of characters
            x = tf.data.Dataset.from_tensors((inputs,))
        return super().predict(x, *args, **kwargs)


def _trace_step(
    step: Callable[[KerasBatch], dict[str, Tensor]], strategy: tf.distribute.Strategy
) -> Callable[[tf.data.Iterator], dict[str, Tensor]]:
    """Returns a function that runs `step` on an iterator's next batch, on all replicas.

    It is traced once for the dataset's signature, whereas Keras would trace the shapes of several
    batches, for seconds each. It returns the metrics of the first replica.
    """
    signature: Any = None
    traced_step: Any = None

    def run_replicas(batch: KerasBatch) -> dict[str, Tensor]:
        return strategy.experimental_local_results(strategy.run(step, args=(batch,)))[0]

    def run_next_batch(iterator: tf.data.Iterator) -> dict[str, Tensor]:
        nonlocal signature, traced_step
        if iterator.element_spec != signature:
            signature = iterator.element_spec
            traced_step = tf.function(run_replicas, input_signature=[signature], autograph=False)
        return traced_step(next(iterator))

    return run_next_batch


def _unpack_batch(data: Any) -> KerasBatch:
    if not (isinstance(data, tuple) and isinstance(data[0], Example)):
        raise ParameterError(
            "The network trains on oracle examples. Pass `network.prepare_dataset(dataset)`. "
            f"Received: elements of type {type(data).__name__}."
        )
    return keras.utils.unpack_x_y_sample_weight(data)
