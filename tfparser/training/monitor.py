"""Reports training progress to the log, to a terminal progress bar and to TensorBoard."""

import importlib.util
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import tensorflow as tf
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TimeRemainingColumn

from tfparser.errors import Parameter, ParameterError
from tfparser.utils.logging import get_logger
from tfparser.utils.runtime import convert_tensorflow_write_errors

_logger = get_logger(__name__)


class Monitor:
    """Reports the steps and epochs of a run.

    Args:
        tensorboard_directory: The directory for TensorBoard logs, or None to write none.

    Raises:
        ParameterError: If `tensorboard_directory` is set and TensorBoard is not installed.
    """

    def __init__(self, tensorboard_directory: Path | None = None) -> None:
        if tensorboard_directory and importlib.util.find_spec("tensorboard") is None:
            raise ParameterError(
                t"{Parameter('tensorboard')} requires TensorBoard: pip install tensorboard"
            )
        self._tensorboard_directory = tensorboard_directory
        self._console = Console(file=sys.stderr, highlight=False, markup=False, emoji=False)

    @contextmanager
    def show_progress(
        self, name: str, completed_steps: int, total_steps: int
    ) -> Iterator[Callable[[], None]]:
        """Shows a progress bar if standard error is a terminal.

        Args:
            name: The label of the bar.
            completed_steps: Its initial position.
            total_steps: Its length.

        Yields:
            A function that advances the bar by one step.
        """
        columns = (name, BarColumn(), TaskProgressColumn(), TimeRemainingColumn(), "left")
        is_hidden = not self._console.is_terminal
        with Progress(*columns, console=self._console, transient=True, disable=is_hidden) as bar:
            task_id = bar.add_task(name, completed=completed_steps, total=total_steps)
            yield lambda: bar.advance(task_id)

    def log_epoch(self, entry: dict[str, Any], epoch_count: int) -> None:
        """Reports `entry`, the history entry of one of `epoch_count` epochs."""
        name, epoch = entry["network"], entry["epoch"]
        remaining_time = timedelta(seconds=round(entry["seconds"] * (epoch_count - epoch)))
        fields = [f"{name} epoch {epoch}/{epoch_count}", f"loss {entry['loss']:.3f}"]
        fields += [f"dev {metric} {score:.2f}" for metric, score in entry["dev"].items()]
        _logger.info("  ".join([*fields, f"{remaining_time} left"]))
        if self._tensorboard_directory:
            _write_summaries(self._tensorboard_directory, entry)


def _write_summaries(directory: Path, entry: dict[str, Any]) -> None:
    with convert_tensorflow_write_errors(directory):
        writer = tf.summary.create_file_writer(str(directory / entry["network"]))
        with writer.as_default(step=entry["epoch"]):
            tf.summary.scalar("loss", entry["loss"])
            for metric, score in entry["dev"].items():
                tf.summary.scalar(f"dev/{metric}", score)
        writer.close()
