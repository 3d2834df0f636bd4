"""The output directory of a corpus job: its lock, and the files beside the shards."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from shutil import rmtree
from typing import NamedTuple

from filelock import FileLock, Timeout

from tfparser.errors import Parameter, ParameterError
from tfparser.utils.atomic import remove_temporary_paths

REJECTED_FILENAME = "rejected.jsonl"
COUNTS_FILENAME = "counts.txt"
LOCK_FILENAME = ".running"

# The keys of `COUNTS_FILENAME`.
PARSED_KEY, REJECTED_KEY, LOSSES_KEY = "parsed", "rejected", "losses"

_OUTPUT_NAME = (
    rf"(part(-\d+-of-\d+\.conllu)?|{re.escape(REJECTED_FILENAME)}|{re.escape(COUNTS_FILENAME)})"
)
BEAM_TEMPORARY_NAME = re.compile(rf"beam-temp-{_OUTPUT_NAME}-[0-9a-f]{{32}}")
_TEMPORARY_NAME = re.compile(r"beam-temp-|^\..*\.partial$")


class JobCounts(NamedTuple):
    """The numbers of parsed and rejected documents of a corpus job, and of lossy sentences."""

    parsed: int
    rejected: int
    losses: int  # sentences that lost annotation when their tree was replaced

    @classmethod
    def from_dict(cls, totals: Mapping[str, int]) -> JobCounts:
        """Reads `totals`, which has the keys of `COUNTS_FILENAME`. A missing key counts as 0."""
        return cls(*(totals.get(key, 0) for key in (PARSED_KEY, REJECTED_KEY, LOSSES_KEY)))


def validate_output_directory(directory: str, entry_names: Iterable[str] | None = None) -> None:
    """Checks that `directory` has no files that could be mistaken for the job's output.

    Args:
        directory: The output directory, which need not exist.
        entry_names: Its entries, if it is on a remote file system.

    Raises:
        ParameterError: If it is a file, or contains anything but temporary files.
    """
    if entry_names is None:
        path = Path(directory)
        entry_names = {path.name} if path.is_file() else {entry.name for entry in path.glob("*")}
        entry_names -= {LOCK_FILENAME}
    if not all(map(_TEMPORARY_NAME.search, entry_names)):
        raise ParameterError(
            t"{Parameter('out')} must be a new or empty directory. Received: {directory!r}."
        )


@contextmanager
def lock_output_directory(directory: str) -> Iterator[None]:
    """Creates and locks the local `directory`, and deletes the temporary files of killed jobs.

    Raises:
        ParameterError: If another job holds the lock, or the directory is not empty.
    """
    path = Path(directory)
    path.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path / LOCK_FILENAME).acquire(blocking=False)
    except Timeout:
        raise ParameterError(
            t"Another job is writing to {directory!r}. Set a different {Parameter('out')}."
        ) from None
    try:
        with lock:
            validate_output_directory(directory)
            remove_temporary_paths(path, _OUTPUT_NAME)
            for entry in path.iterdir():
                if BEAM_TEMPORARY_NAME.fullmatch(entry.name):
                    rmtree(entry)
            yield
    finally:
        # Windows cannot unlink a file that is open, in this job or in one that has just started.
        with suppress(PermissionError):
            (path / LOCK_FILENAME).unlink(missing_ok=True)
