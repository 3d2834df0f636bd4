"""Lets validation continue after an error: `train` raises the first, and `check` collects all."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tfparser.errors import InputError
from tfparser.formats.conllu import MAX_LINE_SIZE
from tfparser.text.conllu_parser import parse_conllu
from tfparser.text.sentence import Sentence, link_sentences
from tfparser.utils.files import open_text, read_bounded_lines

type InputErrorHandler = Callable[[InputError], None]


def raise_input_error(error: InputError) -> None:
    """Raises `error`. This is the default `InputErrorHandler`."""
    raise error from None


@contextmanager
def handle_input_error(on_error: InputErrorHandler) -> Iterator[None]:
    """Passes an `InputError` that ends the block to `on_error`."""
    try:
        yield
    except InputError as error:
        on_error(error)


def read_well_formed_sentences(
    path: Path, encoding: str, on_error: InputErrorHandler
) -> list[Sentence]:
    """Reads a CoNLL-U file, and resumes at the next blank line after a malformed one.

    Args:
        path: The file.
        encoding: Its encoding.
        on_error: Receives the first error of each malformed sentence, and the error of a file that
            cannot be decoded or is empty.

    Returns:
        The other sentences.
    """
    sentences: list[Sentence] = []
    errors: list[InputError] = []
    with handle_input_error(errors.append), open_text(path, encoding) as stream:
        lines = _LineCursor(read_bounded_lines(stream, str(path), MAX_LINE_SIZE))
        while True:
            columns = layout.columns if sentences and (layout := sentences[-1].layout) else None
            with handle_input_error(errors.append):
                parsed = parse_conllu(lines, str(path), lines.line_count + 1, columns)
                sentences += link_sentences(parsed)  # keeps those that precede an error
                break
            lines.skip_sentence()
    if not sentences and not errors:
        errors.append(InputError(f"{path} has no sentences."))
    for error in errors:
        on_error(error)
    return sentences


class _LineCursor:
    """An iterator over `lines`, whose `line_count` is the number of lines consumed."""

    def __init__(self, lines: Iterator[str]) -> None:
        self._lines, self._current_line = lines, ""
        self.line_count = 0

    def __iter__(self) -> Iterator[str]:
        return self

    def __next__(self) -> str:
        self._current_line = next(self._lines)
        self.line_count += 1
        return self._current_line

    def skip_sentence(self) -> None:
        """Consumes lines until the current one is blank, or there are no more."""
        while self._current_line.strip():
            self._current_line = next(self, "")
