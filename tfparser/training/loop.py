"""The epoch loop of `train`, around the network's `train_step` and Keras's callbacks.

It replaces `keras.Model.fit`, which fails under `MultiWorkerMirroredStrategy`, cannot rebuild its
dataset between epochs, and loses the best weights and the patience when a run is resumed.
"""

import json
import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tfparser.config.keys import Config
from tfparser.errors import Parameter, ParameterError
from tfparser.network.optimizers import TriangularSchedule, build_optimizer
from tfparser.network.storage import get_stored_variables
from tfparser.storage.provenance import Scores
from tfparser.training.checkpoints import CheckpointManager, TrainingState
from tfparser.training.cluster import Cluster
from tfparser.training.data.batches import BatchStream
from tfparser.training.distribution import distribute_batches
from tfparser.training.monitor import Monitor
from tfparser.utils.logging import get_logger
from tfparser.utils.runtime import tune_interpreter

_logger = get_logger(__name__)

_MIN_DEFAULT_PATIENCE = 5
_LEARNING_RATE_CALLBACKS = (
    keras.callbacks.LearningRateScheduler,
    keras.callbacks.ReduceLROnPlateau,
)


@dataclass(frozen=True)
class Task:
    """A network with its training data and evaluation.

    Attributes:
        name: The network's name in checkpoints and logs.
        network: The network to train.
        notes: Log lines that describe the origin of the initial weights.
        batches: The training examples.
        optimizer: `"adam"` or `"momentum"`.
        learning_rate: The peak of the learning rate schedule, for batches of the size of a CPU.
        epochs: The maximum number of epochs.
        dev_scores: Evaluates the current weights. None if there is no dev data.
        criteria: The weight of each dev metric in the score that selects the best epoch.
        starts_trained: Whether the initial weights are also candidates for the best weights.
        patience_fraction: The default early-stopping patience, as a fraction of `epochs`. A parser
            still improves as the learning rate approaches zero, so it uses all epochs.
        before_epoch: Updates `batches` from the current weights. It receives the number of
            completed batches and the number in the next epoch. It is not called while the network
            is untrained.
        callbacks: Keras callbacks, which receive the metrics and the dev scores.
        dev_network: A second network that `dev_scores` reads instead of `network`, so that an epoch
            is scored while the next one trains.
    """

    name: str
    network: keras.Model
    notes: list[str]
    batches: BatchStream
    optimizer: str
    learning_rate: float
    epochs: int
    dev_scores: Callable[[], Scores] | None
    criteria: dict[str, float]
    starts_trained: bool = False
    patience_fraction: float = 1.0
    before_epoch: Callable[[int, int], None] | None = None
    callbacks: Sequence[keras.callbacks.Callback] = ()
    dev_network: keras.Model | None = None


def fit_task(
    task: Task, config: Config, checkpoints: CheckpointManager, monitor: Monitor
) -> Scores:
    """Trains a network, starting from its last checkpoint if there is one.

    With dev data, the network ends with the weights of the best epoch. Without, all epochs run and
    it keeps the last weights, which have converged because the learning rate has reached zero.

    Args:
        task: The network and its data.
        config: Supplies `patience`.
        checkpoints: Stores the state after each epoch.
        monitor: Reports the progress.

    Returns:
        The dev scores of the final weights, or an empty mapping if there is no dev data.

    Raises:
        ParameterError: If the loss is not finite.
    """
    for note in task.notes:
        _logger.info(note)
    replica_count = tf.distribute.get_strategy().num_replicas_in_sync
    steps_per_epoch = math.ceil(task.batches.batch_count / replica_count)
    total_steps = steps_per_epoch * task.epochs
    network = task.network
    _compile_network(task, total_steps)
    variables = _list_mutable_variables(network)
    # The initial weights are evaluated first, since a checkpoint replaces them.
    baseline = None
    if task.starts_trained and task.dev_scores:
        _update_dev_network(task)
        baseline = _Snapshot(_evaluate_task(task, checkpoints.cluster), _copy_weights(task))
    state = checkpoints.restore(task.name, variables)
    completed_epochs = len(state.history)
    if completed_epochs:
        _logger.info(f"Resuming the {task.name} after epoch {completed_epochs}.")
    dataset = distribute_batches(task.batches, completed_epochs * steps_per_epoch)
    batch_iterator = iter(dataset)
    default_patience = max(int(task.epochs * task.patience_fraction), _MIN_DEFAULT_PATIENCE)
    patience = config.patience or default_patience

    callbacks = keras.callbacks.CallbackList(
        list(task.callbacks), model=network, epochs=task.epochs, steps=steps_per_epoch, verbose=0
    )

    # Callbacks need an epoch's scores before the next epoch.
    scores_in_background = task.dev_network is not None and not task.callbacks

    def score_epoch(entry: dict[str, Any], weights: list[np.ndarray], start_time: float) -> None:
        entry["dev"] = _evaluate_task(task, checkpoints.cluster)
        state.history.append(entry | {"seconds": round(time.perf_counter() - start_time, 2)})
        _update_best_epoch(task, state, weights)

    def save_epoch(values: list[np.ndarray], *scoring: Future[None]) -> None:
        _wait_for_futures(list(scoring))  # an epoch whose scoring failed is not saved
        checkpoints.save(task.name, values, state)
        monitor.log_epoch(state.history[-1], task.epochs)

    def exceeds_patience(epoch: int) -> bool:
        return task.dev_scores is not None and epoch - state.best_epoch > patience

    logs: dict[str, float] = {}
    pending: list[Future[None]] = []  # `state` belongs to the background thread until they end
    progress_bar = monitor.show_progress(task.name, completed_epochs * steps_per_epoch, total_steps)
    with progress_bar as advance_progress, tune_interpreter(), ThreadPoolExecutor(1) as background:
        callbacks.on_train_begin()
        for epoch in range(completed_epochs + 1, task.epochs + 1):
            if network.stop_training or (not scores_in_background and exceeds_patience(epoch)):
                break
            start_time = time.perf_counter()
            if task.before_epoch and (epoch > 1 or task.starts_trained):
                completed_steps = (epoch - 1) * steps_per_epoch
                task.before_epoch(completed_steps * replica_count, steps_per_epoch * replica_count)
                batch_iterator = iter(distribute_batches(task.batches, completed_steps))
            network.reset_metrics()
            callbacks.on_epoch_begin(epoch - 1)
            for step in range(steps_per_epoch):
                callbacks.on_train_batch_begin(step)
                step_logs = network.train_function(batch_iterator)
                if task.callbacks:  # otherwise the metrics stay on the device until the epoch ends
                    callbacks.on_train_batch_end(step, step_logs)
                advance_progress()
                if network.stop_training:
                    break
            logs = {name: float(value) for name, value in network.get_metrics_result().items()}
            _wait_for_futures(pending)
            if exceeds_patience(epoch):  # the previous epoch's scores have only now arrived
                break
            _validate_loss(task, logs["loss"])
            _update_dev_network(task)
            entry = {"network": task.name, "epoch": epoch, "loss": logs["loss"]}
            if scores_in_background:
                pending.append(
                    background.submit(score_epoch, entry, _copy_weights(task), start_time)
                )
            else:
                score_epoch(entry, _copy_weights(task), start_time)
                logs |= format_dev_logs(state.history[-1]["dev"])
                callbacks.on_epoch_end(epoch - 1, logs)
            values = [variable.numpy() for variable in variables if checkpoints.cluster.is_chief]
            pending.append(background.submit(save_epoch, values, *pending))
        _wait_for_futures(pending)
        callbacks.on_train_end(logs)

    if len(state.history) < task.epochs and not network.stop_training:
        _logger.info(f"Stopping early: no better dev score in {patience} epochs.")
    return _restore_best_weights(task, state, baseline)


def format_dev_logs(scores: Scores) -> dict[str, float]:
    """Returns `scores` under the names that callbacks monitor, such as `val_las`."""
    return {f"val_{metric.lower()}": score for metric, score in scores.items()}


@dataclass(frozen=True)
class _Snapshot:
    scores: Scores
    weights: list[np.ndarray]


def _compile_network(task: Task, total_steps: int) -> None:
    peak = task.learning_rate * task.batches.learning_rate_scale
    # These callbacks replace the schedule, since Keras cannot assign to a scheduled rate.
    is_assigned = any(isinstance(callback, _LEARNING_RATE_CALLBACKS) for callback in task.callbacks)
    learning_rate = peak if is_assigned else TriangularSchedule(peak, total_steps)
    task.network.compile(build_optimizer(task.optimizer, learning_rate))
    task.network.optimizer.build(task.network.trainable_variables)
    task.network.make_train_function()


def _list_mutable_variables(network: keras.Model) -> list[keras.Variable]:
    """Lists all that training changes: weights, dropout seeds and the optimizer's state."""
    frozen_ids = set(map(id, network.non_trainable_weights))
    variables = [variable for variable in network.variables if id(variable) not in frozen_ids]
    return variables + network.optimizer.variables


def _validate_loss(task: Task, loss: float) -> None:
    if not math.isfinite(loss):
        raise ParameterError(
            t"The {task.name}'s training diverged: its loss is {loss}. Use {Parameter('set')} to "
            t"lower learning_rate, or segmenter_learning_rate for the segmenter."
        )


def _evaluate_task(task: Task, cluster: Cluster) -> Scores:
    """Only the chief evaluates, so that rounding cannot stop processes at different epochs."""
    evaluate = task.dev_scores
    if evaluate is None:
        return {}
    return json.loads(cluster.broadcast_from_chief(lambda: json.dumps(evaluate()).encode()))


def _compute_selection_score(task: Task, scores: Scores) -> float:
    return sum(weight * scores[metric] for metric, weight in task.criteria.items())


def _copy_weights(task: Task) -> list[np.ndarray]:
    return [weight.numpy() for weight in task.network.trainable_weights]


def _wait_for_futures(futures: list[Future[None]]) -> None:
    """Empties `futures`, and raises the first exception among them."""
    while futures:
        futures.pop(0).result()


def _update_dev_network(task: Task) -> None:
    if task.dev_network is not None:
        weights = map(get_stored_variables, (task.dev_network, task.network))
        for dev_weight, weight in zip(*weights, strict=True):
            dev_weight.assign(weight)


def _update_best_epoch(task: Task, state: TrainingState, weights: list[np.ndarray]) -> None:
    if not task.dev_scores:
        return
    latest_score = _compute_selection_score(task, state.history[-1]["dev"])
    # After the first epoch `best_epoch` is 0, so this selects the latest entry too.
    best_score = _compute_selection_score(task, state.history[state.best_epoch - 1]["dev"])
    # The later epoch wins a tie, since a small dev set often ties while training still helps.
    if latest_score >= best_score:
        state.best_epoch, state.best_weights = len(state.history), weights


def _restore_best_weights(task: Task, state: TrainingState, baseline: _Snapshot | None) -> Scores:
    """Assigns the weights of the best epoch, or those of `baseline` if it scores higher."""
    scores = state.history[state.best_epoch - 1]["dev"] if state.best_epoch else {}
    best, description = _Snapshot(scores, state.best_weights), f"of epoch {state.best_epoch}"
    if baseline and (
        not scores
        or _compute_selection_score(task, baseline.scores) > _compute_selection_score(task, scores)
    ):
        best, description = baseline, "as it started: no epoch has a better dev score"
    if best.scores:
        for weight, value in zip(task.network.trainable_weights, best.weights, strict=True):
            weight.assign(value)
        _logger.info(f"Keeping the {task.name} {description}.")
    return best.scores
