"""Resolves a command's inputs: files, the files in directories, a text, or standard input."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tfparser.errors import InputError, Parameter, ParameterError, create_unknown_name_error
from tfparser.text.document import MARKUP_FORMATS
from tfparser.utils.files import STDIN, get_extension
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

INPUT_FORMATS = ("text", "lines", "tokens", "conllu", "jsonl", *MARKUP_FORMATS)
TEXT_ARGUMENT_NAME = "--text"  # the source name of an in-memory text, which only commands pass

_FORMATS_BY_SUFFIX = dict.fromkeys([".conllu", ".conll", ".conllup"], "conllu")
_FORMATS_BY_SUFFIX |= dict.fromkeys([".jsonl", ".ndjson", ".json"], "jsonl")
_FORMATS_BY_SUFFIX |= dict.fromkeys([".txt", ".text", ""], "text")
_FORMATS_BY_SUFFIX |= dict.fromkeys([".md", ".markdown"], "markdown")
_FORMATS_BY_SUFFIX |= dict.fromkeys([".html", ".htm", ".xhtml"], "html")


@dataclass(frozen=True)
class Input:
    """A file to open, or an in-memory `text`, with its format."""

    name: str
    input_format: str
    text: str | None = None
    is_format_inferred: bool = False  # from the extension of a file
    is_one_of_many: bool = False  # so the output must say where it begins
    first_line: int = 1  # of a `text` that is part of a file

    @classmethod
    def from_name(
        cls,
        name: str,
        input_format: str | None,
        text: str | None = None,
        is_one_of_many: bool = False,
    ) -> Input:
        """Creates an input, and infers a missing `input_format` from the extension of `name`."""
        if input_format is None:
            return cls(name, infer_input_format(name), text, text is None, is_one_of_many)
        validate_input_format(input_format)
        return cls(name, input_format, text, False, is_one_of_many)


def validate_input_format(input_format: str) -> None:
    """Raises `ParameterError` unless `input_format` is one of `INPUT_FORMATS`."""
    if input_format not in INPUT_FORMATS:
        raise create_unknown_name_error(Parameter("input_format"), input_format, INPUT_FORMATS)


def infer_input_format(name: str) -> str:
    """Returns the format that the extension of the file `name` implies, by default `"text"`."""
    return _FORMATS_BY_SUFFIX.get(get_extension(name), "text")


def find_inputs(
    files: Sequence[str], text: str | None, input_format: str | None, output: str | None = None
) -> list[Input]:
    """Resolves the arguments of a command.

    Args:
        files: Paths of files or directories, or `-` for standard input.
        text: A text to read instead. Without `files` and `text`, standard input is read.
        input_format: The format of all inputs. By default, each extension determines it.
        output: The output path, which is excluded from the files of a directory.

    Returns:
        The inputs, in order.

    Raises:
        ParameterError: If the arguments conflict, or are invalid.
        InputError: If a directory has no readable file.
        OSError: If a file does not exist.
    """
    if text is not None:
        if files:
            raise ParameterError(t"Pass either files or {Parameter('text')}, not both.")
        if any("\ud800" <= character <= "\udfff" for character in text):
            raise ParameterError(
                t"{Parameter('text')} is not in the terminal's encoding. Pass a file instead."
            )
        return [Input.from_name(TEXT_ARGUMENT_NAME, input_format, text)]
    if not files and sys.stdin and sys.stdin.isatty():
        _logger.info("Reading standard input. End a text with a blank line.")
    inputs = []
    for file in files or ["-"]:
        if file != "-" and Path(file).is_dir():
            inputs += [
                Input.from_name(path, input_format, is_one_of_many=True)
                for path in _list_input_files(file, output)
            ]
        else:
            if file != "-":
                Path(file).stat()  # fails for a missing file before any other is parsed
            inputs.append(
                Input.from_name(
                    STDIN if file == "-" else file, input_format, is_one_of_many=len(files) > 1
                )
            )
    return inputs


def _list_input_files(directory: str, output: str | None) -> list[str]:
    """Returns the sorted paths of the files at any depth, except hidden ones."""

    def raise_error(error: OSError) -> None:
        raise error

    paths, output_path = [], Path(output).expanduser().resolve() if output else None
    for parent, directories, names in os.walk(directory, onerror=raise_error):
        directories[:] = [name for name in directories if not name.startswith(".")]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
    paths = sorted(path for path in paths if path.resolve() != output_path)
    input_paths = [str(path) for path in paths if get_extension(path.name) in _FORMATS_BY_SUFFIX]
    patterns = ", ".join(f"*{suffix}" for suffix in _FORMATS_BY_SUFFIX if suffix)
    if not input_paths:
        raise InputError(
            f"{directory} contains no file named {patterns}. Pass other files by their paths."
        )
    if other_extensions := sorted(
        {get_extension(path.name) for path in paths} - _FORMATS_BY_SUFFIX.keys()
    ):
        count, extensions = len(paths) - len(input_paths), " ".join(other_extensions[:10])
        _logger.warning(f"Files of other types in {directory}, left out: {count:,} ({extensions}).")
    return input_paths
