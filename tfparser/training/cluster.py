"""The processes that train one model together. A single process does not import TensorFlow."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tfparser.errors import ParameterError, TfparserError, describe_os_error
from tfparser.utils.runtime import prepare_tensorflow

_TASK_TYPES = ("chief", "worker")  # in the order of their ranks
_EXAMPLE_CONFIG = (
    '{"cluster": {"worker": ["HOST:PORT", "HOST:PORT"]}, "task": {"type": "worker", "index": 0}}'
)


class Cluster:
    """Exchanges messages between the training processes.

    Only the chief evaluates and writes files. The methods are collective operations: all processes
    must call them in the same order.

    Args:
        rank: The index of this process. The chief has rank 0.
        size: The number of processes.
    """

    def __init__(self, rank: int = 0, size: int = 1) -> None:
        self.rank = rank
        self.size = size

    @classmethod
    def from_environment(cls) -> Cluster:
        """Returns the cluster that `$TF_CONFIG` describes, or a single process if it is unset.

        Raises:
            ParameterError: If `$TF_CONFIG` is malformed, or has an unsupported task type.
        """
        if os.environ.get("TF_CONFIG", "").strip() in ("", "{}"):
            return cls()
        try:
            config = json.loads(os.environ["TF_CONFIG"])
            addresses, task = config["cluster"], config["task"]
            if unsupported_types := sorted(addresses.keys() - set(_TASK_TYPES)):
                raise ParameterError(
                    "TF_CONFIG must contain only a chief and workers. "
                    f"Received the task type {unsupported_types[0]!r}."
                )
            tasks = [
                (task_type, index)
                for task_type in _TASK_TYPES
                for index in range(len(addresses.get(task_type, [])))
            ]
            return cls(tasks.index((task["type"], int(task["index"]))), len(tasks))
        except ValueError, LookupError, TypeError, AttributeError:
            raise ParameterError(
                f"TF_CONFIG must name a cluster, and a task in it, as in\n{_EXAMPLE_CONFIG}"
            ) from None

    @property
    def is_chief(self) -> bool:
        """Whether this process has rank 0."""
        return self.rank == 0

    def gather_messages(self, message: bytes) -> list[bytes]:
        """Returns the `message` of every process, ordered by rank."""
        if self.size == 1:
            return [message]
        prepare_tensorflow()
        from tfparser.training.distribution import gather_messages

        return gather_messages(message, self.rank)

    def broadcast_from_chief(self, create_message: Callable[[], bytes]) -> bytes:
        """Calls `create_message` in the chief only, and returns its result in every process."""
        return self.gather_messages(create_message() if self.is_chief else b"")[0]

    @contextmanager
    def propagate_errors(self) -> Iterator[None]:
        """Raises an error in all processes if the block fails in one, so that none deadlocks."""
        try:
            yield
        except (TfparserError, OSError) as error:
            cause = describe_os_error(error) if isinstance(error, OSError) else str(error)
            self.gather_messages(cause.encode(errors="replace"))
            raise
        for rank, message in enumerate(self.gather_messages(b"")):
            if message:
                process_name = f"Process {rank} of the cluster" if rank else "The chief"
                raise TfparserError(f"{process_name} stopped: {message.decode()}")
