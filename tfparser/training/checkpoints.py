"""Saves and restores each network's training state, in a directory beside the output directory."""

import io
import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from filelock import FileLock, Timeout

from tfparser.errors import ModelError, Parameter, ParameterError
from tfparser.storage.model_directory import HISTORY_FILE
from tfparser.training.cluster import Cluster
from tfparser.utils.atomic import (
    create_directory_atomically,
    create_file_atomically,
    remove_directory,
    remove_temporary_paths,
)

if TYPE_CHECKING:
    from keras import Variable

_IDENTITY_FILE = "run.json"
_LOCK_FILE = "lock"
_CHECKPOINT_PATTERN = "*.npz"
# Stored keys of a checkpoint's arrays.
_VARIABLE_KEY = "variable_{}"
_BEST_WEIGHT_KEY = "best_{}"
_STATE_KEY = "record"

_OUT = Parameter("out")
_RESUME = Parameter("resume", True)
_OVERWRITE = Parameter("overwrite", True)


@dataclass
class TrainingState:
    """The progress of one network's training."""

    history: list[dict[str, Any]] = field(default_factory=list)  # one entry for each epoch
    best_epoch: int = 0  # 1-based; 0 if no epoch has a dev score
    best_weights: list[np.ndarray] = field(default_factory=list)


class CheckpointManager:
    """Keeps the latest checkpoint of each network.

    Args:
        directory: The checkpoint directory. Only the chief's machine needs to have it.
        cluster: The training processes. The default is a single process.
    """

    def __init__(self, directory: Path, cluster: Cluster | None = None) -> None:
        self.directory = directory
        self.cluster = cluster or Cluster()
        self._histories: dict[str, list[dict[str, Any]]] = {}

    def save(self, name: str, values: Sequence[np.ndarray], state: TrainingState) -> None:
        """Atomically replaces the checkpoint of the network `name` with `state` and `values`.

        `values` are those of the variables that `restore` receives.
        """
        if not self.cluster.is_chief:
            return
        arrays: dict[str, Any] = {_VARIABLE_KEY.format(i): array for i, array in enumerate(values)}
        arrays |= {_BEST_WEIGHT_KEY.format(i): array for i, array in enumerate(state.best_weights)}
        arrays[_STATE_KEY] = json.dumps([state.history, state.best_epoch, len(state.best_weights)])
        with (
            create_file_atomically(self.directory / f"{name}.npz") as temporary_path,
            temporary_path.open("wb") as file,
        ):
            np.savez(file, **arrays)
        self._histories[name] = state.history
        (self.directory / HISTORY_FILE).write_text(self.format_history())

    def restore(self, name: str, variables: Sequence[Variable]) -> TrainingState:
        """Loads the checkpoint of the network `name` into `variables`.

        Returns:
            The saved state, or an empty state if there is no checkpoint.

        Raises:
            ModelError: If the checkpoint is damaged.
        """
        path = self.directory / f"{name}.npz"
        if not self.cluster.broadcast_from_chief(lambda: b"exists" if path.exists() else b""):
            return TrainingState()
        content = io.BytesIO(self.cluster.broadcast_from_chief(path.read_bytes))
        try:
            with np.load(content) as arrays:
                for index, variable in enumerate(variables):
                    variable.assign(arrays[_VARIABLE_KEY.format(index)])
                history, best_epoch, weight_count = json.loads(str(arrays[_STATE_KEY]))
                best_weights = [arrays[_BEST_WEIGHT_KEY.format(i)] for i in range(weight_count)]
        except zipfile.BadZipFile, EOFError, KeyError, ValueError:
            raise ModelError(t"{path} is damaged. Start again with {_OVERWRITE}.") from None
        self._histories[name] = history
        return TrainingState(history, best_epoch, best_weights)

    def format_history(self) -> str:
        """Returns the epochs of all networks as JSON Lines."""
        entries = (entry for history in self._histories.values() for entry in history)
        return "".join(f"{json.dumps(entry)}\n" for entry in entries)


def get_checkpoint_directory(output_directory: Path) -> Path:
    """Returns the path of the checkpoint directory, a sibling of `output_directory`."""
    output_directory = output_directory.resolve()
    return output_directory.with_name(f"{output_directory.name}.training")


def create_checkpoint_directory(output_directory: Path) -> Path:
    """Creates the checkpoint directory of `output_directory` if it is missing, and returns it."""
    directory = get_checkpoint_directory(output_directory)
    if not directory.exists():
        with create_directory_atomically(directory) as temporary_directory:
            (temporary_directory / _IDENTITY_FILE).write_text("{}")
    return directory


def validate_checkpoint_directory(output_directory: Path, resume: bool, overwrite: bool) -> None:
    """Checks that a new run loses no earlier run, and that a resumed run has one to continue.

    Args:
        output_directory: The directory of the model to train.
        resume: Whether to continue an unfinished run.
        overwrite: Whether an unfinished run may be replaced.

    Raises:
        ParameterError: If the state of the checkpoint directory conflicts with the arguments.
    """
    directory = get_checkpoint_directory(output_directory)
    if directory.exists() and not (directory / _IDENTITY_FILE).is_file():
        raise ParameterError(
            t"The checkpoint directory {directory} exists but contains no {_IDENTITY_FILE}. "
            t"Remove it or set a different {_OUT}."
        )
    if resume and not directory.exists():
        raise ParameterError(t"There is no unfinished run for {output_directory}. Omit {_RESUME}.")
    if not resume and not overwrite and any(directory.glob(_CHECKPOINT_PATTERN)):
        raise ParameterError(
            t"An unfinished run is in {directory}. Pass {_RESUME} to continue it, "
            t"or {_OVERWRITE} to start again."
        )


@contextmanager
def open_checkpoints(
    output_directory: Path, identity: dict[str, Any], resume: bool, cluster: Cluster
) -> Iterator[CheckpointManager]:
    """Locks the checkpoint directory of a run, and deletes it if the block succeeds.

    Args:
        output_directory: The directory of the model to train.
        identity: The values that must be equal for a resumed run, and in all of `cluster`.
        resume: Whether to keep existing checkpoints.
        cluster: The training processes.

    Raises:
        ParameterError: If `identity` differs from the chief's or the stored one, or another
            process holds the lock.
    """
    chief_identity = json.loads(cluster.broadcast_from_chief(lambda: json.dumps(identity).encode()))
    with ExitStack() as stack:
        with cluster.propagate_errors():
            if changed_keys := _format_changed_keys(chief_identity, identity):
                raise ParameterError(
                    f"This differs from the chief's: {changed_keys}. "
                    "Give every process the same arguments and files."
                )
        with cluster.propagate_errors():
            if cluster.is_chief:
                stack.enter_context(_lock_directory(output_directory, identity, resume))
        yield CheckpointManager(get_checkpoint_directory(output_directory), cluster)


@contextmanager
def _lock_directory(
    output_directory: Path, identity: dict[str, Any], resume: bool
) -> Iterator[None]:
    directory = create_checkpoint_directory(output_directory)
    try:
        lock = FileLock(directory / _LOCK_FILE).acquire(blocking=False)
    except Timeout:
        raise ParameterError(
            t"Another process is training {output_directory}. Set a different {_OUT}."
        ) from None
    with lock:
        if resume and any(directory.glob(_CHECKPOINT_PATTERN)):
            _validate_identity(directory, identity)
        else:
            _reset_directory(directory, identity)
        yield
        model_name = re.escape(output_directory.resolve().name)
        remove_temporary_paths(directory.parent, rf"{model_name}(\.training)?")
    remove_directory(directory)


def _validate_identity(directory: Path, identity: dict[str, Any]) -> None:
    stored_identity = json.loads((directory / _IDENTITY_FILE).read_bytes())
    if changed_keys := _format_changed_keys(stored_identity, identity):
        raise ParameterError(
            t"Cannot resume, because this changed since the run began: {changed_keys}. "
            t"Repeat the original arguments with {_RESUME}, or start again with {_OVERWRITE}."
        )


def _reset_directory(directory: Path, identity: dict[str, Any]) -> None:
    for stale_path in [*directory.glob(_CHECKPOINT_PATTERN), directory / HISTORY_FILE]:
        stale_path.unlink(missing_ok=True)
    with create_file_atomically(directory / _IDENTITY_FILE) as temporary_path:
        temporary_path.write_text(json.dumps(identity))


def _format_changed_keys(stored_identity: dict[str, Any], identity: dict[str, Any]) -> str:
    normalized = json.loads(json.dumps(identity))  # tuples become lists
    return ", ".join(key for key in normalized if stored_identity.get(key) != normalized[key])
