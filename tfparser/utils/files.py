"""Opens the user's text files for reading and writing."""

import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from pathlib import Path, PurePath
from typing import TextIO

from tfparser.errors import InputError, Parameter, ParameterError
from tfparser.utils.atomic import create_file_atomically, is_missing_or_empty
from tfparser.utils.standard_input import PausingInput

DEFAULT_ENCODING = "utf-8-sig"
STDIN = "<stdin>"
GZIP_ERRORS = (EOFError, gzip.BadGzipFile, zlib.error)

_DESCRIPTOR_PATH = re.compile(r"/dev/(stdout|stderr|fd/[0-9]+)|/proc/self/fd/[0-9]+")


def validate_encoding(encoding: str) -> None:
    """Raises a `ParameterError` unless `encoding` names a text encoding."""
    try:
        "".encode(encoding)  # unlike a lookup, this also rejects binary codecs
    except LookupError, UnicodeError:
        raise ParameterError(
            t"Unknown {Parameter('encoding')} {encoding!r}. Try cp1252 or utf-16."
        ) from None


def get_extension(name: str) -> str:
    """Returns the lower-case extension of `name`, ignoring `.gz`: `.json` for `a.json.gz`."""
    return PurePath(name.lower().removesuffix(".gz")).suffix


def prefetch_first_item[Item](items: Iterable[Item]) -> Iterator[Item]:
    """Prefetches the first of `items`, so that invalid input fails before output is opened."""
    items = iter(items)
    return chain(list(islice(items, 1)), items)


def is_gzipped(path: str | os.PathLike[str]) -> bool:
    """Returns whether `path` ends in `.gz`, in any case."""
    return os.fspath(path).lower().endswith(".gz")


@contextmanager
def open_text(
    path: str | os.PathLike[str],
    encoding: str = DEFAULT_ENCODING,
    pause_boundary: re.Pattern[bytes] | None = None,
) -> Iterator[TextIO]:
    """Opens a text file for reading. Line endings are not translated, since offsets count them.

    Args:
        path: A plain or gzipped file, or `STDIN`.
        encoding: Its encoding.
        pauses_at: For standard input, the boundary pattern of a `PausingInput`.

    Raises:
        ParameterError: If `encoding` is unknown.
        InputError: If the file cannot be decompressed or decoded.
    """
    validate_encoding(encoding)
    stream: TextIO
    try:
        if is_gzipped(path):
            stream = gzip.open(path, "rt", encoding=encoding, newline="")  # noqa: SIM115
        elif path == STDIN and pause_boundary and os.name == "posix":  # Windows cannot poll a pipe
            stream = PausingInput(pause_boundary, encoding)
        else:
            target = sys.stdin.fileno() if path == STDIN else path
            stream = open(target, encoding=encoding, newline="", closefd=path != STDIN)  # noqa: SIM115
        with stream:
            yield stream
    except GZIP_ERRORS as error:
        raise InputError(f"{path} is not a whole gzip file: {error}.") from None
    except UnicodeError as error:
        if isinstance(error, UnicodeDecodeError) and error.object.startswith(b"\x1f\x8b"):
            raise InputError(f"{path} is gzipped. Unpack it, or end its name in .gz.") from None
        name = "UTF-8" if encoding == DEFAULT_ENCODING else encoding
        raise InputError(
            t"{path} is not {name} text. "
            t"Name its encoding, as in {Parameter('encoding', 'cp1252')} or utf-16."
        ) from None


def read_bounded_lines(stream: TextIO, name: str, limit: int, first: int = 1) -> Iterator[str]:
    """Yields the lines of `stream`, without reading an overlong one into memory.

    Args:
        stream: The open file.
        name: Its name in an error message.
        limit: The maximum line length, in characters.
        first: The number of the first line.

    Raises:
        InputError: If a line is longer than `limit`.
    """
    for line_number, line in enumerate(iter(partial(stream.readline, limit + 1), ""), first):
        if len(line) > limit:
            raise InputError(
                f"{name}, line {line_number}: a line may have at most {limit:,} characters."
            )
        yield line


@contextmanager
def open_output(output: str | None, overwrite: bool) -> Iterator[TextIO]:
    """Opens a UTF-8 output stream. A regular file is written atomically.

    Args:
        output: A path, or None or `-` for standard output. A name in `.gz` is compressed.
        overwrite: Whether to replace a non-empty file.

    Raises:
        ParameterError: If the file exists and `overwrite` is false.
    """
    if output is None or output == "-":
        yield sys.stdout
        return
    path = Path(output).expanduser()
    # A rename must not replace a device, a pipe, or a file that the shell has opened.
    if _DESCRIPTOR_PATH.fullmatch(output) or (path.exists() and not path.is_file()):
        with path.open("a", encoding="utf-8", newline="\n") as stream:
            yield stream
        return
    if not overwrite and not is_missing_or_empty(path):
        raise ParameterError(t"{path} exists. Pass {Parameter('overwrite', True)} to replace it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        create_file_atomically(path, overwrite) as temporary_path,
        temporary_path.open("wb") as file,
    ):
        binary = gzip.GzipFile("", "wb", fileobj=file) if is_gzipped(path) else file
        with io.TextIOWrapper(binary, "utf-8", newline="\n") as stream:
            yield stream
