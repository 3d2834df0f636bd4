"""The user's cache directory, for files that can be regenerated."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import BadZipFile

from platformdirs import user_cache_path

from tfparser.utils.atomic import create_file_atomically

_READ_ERRORS = (OSError, EOFError, ValueError, BadZipFile)


def load_cached_file[Value](
    name: Path, write: Callable[[Path], None], read: Callable[[Path], Value]
) -> Value:
    """Reads a cache file, after generating it if it is missing or corrupt.

    Args:
        name: The file's path, relative to the cache directory.
        write: Generates the file at a given path.
        read: Loads the file from a given path.

    Returns:
        The result of `read`.
    """
    path = user_cache_path("tfparser") / name
    with suppress(*_READ_ERRORS):
        return read(path)
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        from filelock import FileLock  # slow to import

        with FileLock(f"{path}.lock"):  # writing can take seconds and much memory, so one does it
            with suppress(*_READ_ERRORS):
                return read(path)
            with create_file_atomically(path) as temporary_path:
                write(temporary_path)
        return read(path)
    with TemporaryDirectory(ignore_cleanup_errors=True) as directory:  # the cache is not writable
        write(path := Path(directory, path.name))
        return read(path)
