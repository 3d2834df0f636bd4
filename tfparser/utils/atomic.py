"""Atomic creation, replacement and removal of files and directories."""

import os
import re
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tfparser.errors import ParameterError


@contextmanager
def create_file_atomically(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yields a temporary path, which is renamed to `path` if the block succeeds.

    Args:
        path: The destination. If it exists, its permissions are preserved.
        overwrite: Whether to replace a non-empty file at `path`.

    Raises:
        ParameterError: If `overwrite` is false and `path` is in use when the block ends.
    """
    path = path.resolve()
    temporary_path = _generate_sibling_path(path, "partial")
    try:
        temporary_path.touch()
        if path.exists():
            shutil.copymode(path, temporary_path)
        yield temporary_path
        _sync_file(temporary_path)
        if not overwrite:
            _link_exclusively(path, temporary_path)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def is_missing_or_empty(path: Path) -> bool:
    """Returns whether `path` is missing or is an empty file, as `mktemp` creates."""
    return not path.exists() or not path.stat().st_size


def _link_exclusively(path: Path, temporary_path: Path) -> None:
    """Creates `path`. If another process has written it, saves the output under another name."""
    try:
        os.link(temporary_path, path)  # unlike a rename, this never replaces a file
    except OSError:  # it exists, or the file system has no links
        if not is_missing_or_empty(path):
            saved_path = temporary_path.rename(
                path.with_stem(f"{path.stem}.{secrets.token_hex(4)}")
            )
            raise ParameterError(
                f"{path} appeared during the run, and was not replaced. "
                f"The output is in {saved_path}."
            ) from None


@contextmanager
def create_directory_atomically(path: Path, overwrite: bool = True) -> Iterator[Path]:
    """Yields a temporary directory, which is renamed to `path` if the block succeeds.

    Args:
        path: The destination.
        overwrite: Whether to replace a non-empty directory at `path`.

    Raises:
        OSError: If `overwrite` is false and `path` is not empty when the block ends.
    """
    path = path.resolve()
    temporary_path, backup_path = (
        _generate_sibling_path(path, "partial"),
        _generate_sibling_path(path, "previous"),
    )
    temporary_path.mkdir(parents=True)
    try:
        yield temporary_path
        for file in filter(Path.is_file, temporary_path.rglob("*")):
            _sync_file(file)
        if overwrite and path.exists():
            path.rename(backup_path)
        elif path.exists():
            path.rmdir()  # fails unless it is empty
        temporary_path.rename(path)
    finally:
        if backup_path.exists() and not path.exists():
            backup_path.rename(path)
        shutil.rmtree(temporary_path, ignore_errors=True)
        shutil.rmtree(backup_path, ignore_errors=True)


def remove_directory(path: Path) -> None:
    """Deletes the directory `path`. It is renamed first, so `path` is never partly deleted."""
    shutil.rmtree(path.rename(_generate_sibling_path(path, "partial")))


def remove_temporary_paths(directory: Path, name_pattern: str) -> None:
    """Deletes the temporary files and directories that killed processes have left.

    Args:
        directory: Where to search. The caller must hold a lock that excludes other writers.
        name_pattern: A regular expression for the names of their destinations.
    """
    temporary_name = re.compile(rf"\.{name_pattern}\.[0-9a-f]{{8}}\.(partial|previous)")
    for path in directory.iterdir():
        if not temporary_name.fullmatch(path.name):
            continue
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink()


def _generate_sibling_path(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name}.{secrets.token_hex(4)}.{suffix}")


def _sync_file(path: Path) -> None:
    if not os.access(path, os.W_OK):  # a copy of a user's read-only file
        return
    with path.open("rb+") as file:
        os.fsync(file.fileno())
