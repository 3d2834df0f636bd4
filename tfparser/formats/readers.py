"""Reads each input format lazily, for the command line, the corpus job and the server."""

import io
import re
import select
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TextIO

import regex

from tfparser.errors import InputError, Parameter, TfparserError
from tfparser.formats.conllu import MAX_LINE_SIZE
from tfparser.formats.inputs import Input
from tfparser.formats.jsonl import (
    DEFAULT_JSON_FIELDS,
    MAX_RECORD_SIZE,
    JsonFields,
    validate_document,
)
from tfparser.formats.mapped_text import MappedText
from tfparser.formats.markup import extract_prose
from tfparser.segmentation.gaps import SEPARATOR, format_spaces_after
from tfparser.text.conllu_parser import parse_conllu
from tfparser.text.conllu_plus import COLUMNS_HEADER
from tfparser.text.document import MARKUP_FORMATS, Document
from tfparser.text.sentence import MAX_WORDS, Sentence
from tfparser.text.word import BLANK
from tfparser.utils.files import open_text, read_bounded_lines
from tfparser.utils.standard_input import LINE_END, PARAGRAPH_END, PausingInput

MAX_MARKUP_LENGTH = 200_000_000  # characters of a document, which is held in memory whole

_CHUNK_SIZE = 2**16
_TOKEN = regex.compile(rf"(?:(?!{SEPARATOR.pattern}).)++")
_FIRST_CONLLU_ROW = re.compile(r"^1(\t[^\t\n]*){5}\t(_|[0-9]+)\t[^\t\n]*(\t|$)", re.MULTILINE)
_FIRST_SPACED_ROW = re.compile(
    r"^1(?=.*[ \t]_)([ \t]+\S+){5}[ \t]+(_|[0-9]+)([ \t]+\S+){3}[ \t\r]*$", re.MULTILINE
)
_JSON_OBJECT = re.compile(r'\s*\{[ \t]*"[^"\n]*"[ \t]*:')
_HTML_DOCUMENT = re.compile(r"\s*(<\?xml[^>]*>\s*)?<(!doctype\s+)?html[\s>]", re.IGNORECASE)
_JSON_DOCUMENT_HINT = (
    " The file looks like a JSON array or an indented object, but JSONL has one object per line."
    " `jq -c '.[]'` converts an array."
)


class Pause:
    """Marks a point where the writer of standard input may be waiting for the output."""

    def wait_for_input(self, timeout: float) -> bool:
        """Returns whether more input, or its end, arrives within `timeout` seconds."""
        return bool(select.select([sys.stdin.fileno()], [], [], timeout)[0])


@dataclass(frozen=True)
class TextStream:
    """One document of raw text, which is read while `chunks` is consumed."""

    source: str
    chunks: Iterable[str | Pause]
    lines: bool = False  # whether each line is one sentence
    prose: MappedText | None = None  # for markup, the text of `chunks` with its source offsets


type InputItem = TextStream | Document | Sentence | Pause


def read_input(
    input_file: Input, encoding: str, fields: JsonFields = DEFAULT_JSON_FIELDS
) -> Iterator[InputItem]:
    """Reads one input.

    Args:
        input_file: The file, standard input or in-memory text.
        encoding: The encoding of a file.
        fields: The keys of a JSONL record.

    Yields:
        One `TextStream` for `text`, `lines`, `markdown` and `html`;
        a `Document` for each `jsonl` record; a `Sentence` for each of `tokens` and `conllu`.

    Raises:
        InputError: If the input is malformed, or is evidently in another format.
    """
    input_format = input_file.input_format
    if input_format in ("text", "lines"):
        chunks = _validate_chunks(_read_chunks(input_file, encoding), input_file)
        yield TextStream(input_file.name, chunks, lines=input_format == "lines")
        return
    if input_format in MARKUP_FORMATS:
        prose = extract_prose(_read_markup(input_file, encoding), input_format)
        yield TextStream(input_file.name, [prose.text], prose=prose)
        return
    with _open_input(input_file, encoding) as stream:
        if input_format == "conllu":
            yield from _read_conllu(stream, input_file)
        elif input_format == "jsonl":
            yield from _read_jsonl(stream, input_file, fields)
        else:
            yield from _read_tokens(stream, input_file)


def detect_structured_format(text: str) -> tuple[str, str] | None:
    """Returns a description and the input format if `text` starts like JSON or an HTML page."""
    if _JSON_OBJECT.match(text):
        return "JSON", "jsonl"
    return ("HTML", "html") if _HTML_DOCUMENT.match(text) else None


def detect_conllu(text: str) -> str | None:
    """Returns a description of the format if `text` has CoNLL-U rows, and `None` otherwise."""
    if ("\t" in text and _FIRST_CONLLU_ROW.search(text)) or COLUMNS_HEADER.match(text):
        return "CoNLL-U"
    if "_" in text and _FIRST_SPACED_ROW.search(text):
        return "CoNLL-U with spaces where tabs must be"
    return None


def validate_raw_text(text: str, input_file: Input) -> None:
    """Raises `InputError` if `text`, a part of `input_file`, is binary data or CoNLL-U."""
    _validate_no_nul(text, input_file)
    if description := detect_conllu(text):
        raise _create_format_error(input_file, description, "conllu")


def _validate_no_nul(text: str, input_file: Input) -> None:
    if "\0" in text:
        raise InputError(
            t"{input_file.name} contains NUL characters, so it is not text in this encoding. "
            t"Pass the correct one, such as {Parameter('encoding', 'utf-16-le')}."
        )


def _create_format_error(input_file: Input, description: str, *input_formats: str) -> InputError:
    """Returns the error for input that looks like `description`, suggesting `input_formats`."""
    suggestion = t"{Parameter('input_format', input_formats[0])}"
    for input_format in input_formats[1:]:
        suggestion += t" or {Parameter('input_format', input_format)}"
    return InputError(
        t"{input_file.name} looks like {description}, but is being read as "
        t"{input_file.input_format}. Pass {suggestion}."
    )


def _validate_chunks(chunks: Iterable[str | Pause], input_file: Input) -> Iterator[str | Pause]:
    for index, chunk in enumerate(chunks):
        if isinstance(chunk, str):
            if (
                index == 0
                and input_file.is_format_inferred
                and (detected := detect_structured_format(chunk))
            ):
                raise _create_format_error(input_file, *detected, "text")
            validate_raw_text(chunk, input_file)
        yield chunk


def _resume_stream(stream: TextIO) -> bool:
    """Returns whether `stream` has only paused, and can be read again."""
    return isinstance(stream, PausingInput) and stream.resume()


def _open_input(input_file: Input, encoding: str) -> AbstractContextManager[TextIO]:
    if input_file.text is not None:
        return io.StringIO(input_file.text, newline="")
    boundary = PARAGRAPH_END if input_file.input_format in ("text", "conllu") else LINE_END
    return open_text(input_file.name, encoding, boundary)


def _read_chunks(input_file: Input, encoding: str) -> Iterator[str | Pause]:
    with _open_input(input_file, encoding) as stream:
        while True:
            yield from iter(partial(stream.read, _CHUNK_SIZE), "")
            if not _resume_stream(stream):
                return
            yield Pause()


def _read_markup(input_file: Input, encoding: str) -> str:
    """Reads a whole document, since a later part can change the meaning of an earlier one."""
    chunks, length = [], 0
    for chunk in _read_chunks(input_file, encoding):
        if isinstance(chunk, str):
            _validate_no_nul(chunk, input_file)
            chunks.append(chunk)
            if (length := length + len(chunk)) > MAX_MARKUP_LENGTH:
                raise InputError(
                    f"{input_file.name} has more than {MAX_MARKUP_LENGTH:,} characters, "
                    f"the limit for {input_file.input_format}. Split it."
                )
    return "".join(chunks)


def _read_lines(stream: TextIO, input_file: Input, max_size: int) -> Iterator[str | Pause]:
    line_number = input_file.first_line
    while True:
        for line in read_bounded_lines(stream, input_file.name, max_size, line_number):
            line_number += 1
            yield line
        if not _resume_stream(stream):
            return
        yield Pause()


def _read_conllu(stream: TextIO, input_file: Input) -> Iterator[Sentence | Pause]:
    line_number, columns = input_file.first_line, None
    while True:
        lines = read_bounded_lines(stream, input_file.name, MAX_LINE_SIZE, line_number)
        for sentence in parse_conllu(lines, input_file.name, line_number, columns):
            columns = sentence.layout.columns if sentence.layout else None
            yield sentence
        if not (isinstance(stream, PausingInput) and stream.resume()):
            return
        line_number = stream.lines_read + 1
        yield Pause()


def _read_tokens(stream: TextIO, input_file: Input) -> Iterator[Sentence | Pause]:
    """Reads one sentence from each line, with whitespace between its words."""
    offset, line_number = 0, input_file.first_line
    for line in _validate_chunks(_read_lines(stream, input_file, MAX_LINE_SIZE), input_file):
        if isinstance(line, Pause):
            yield line
            continue
        if matches := list(islice(_TOKEN.finditer(line), MAX_WORDS + 1)):
            try:
                sentence = Sentence.from_tokens(match[0] for match in matches)
            except TfparserError as error:
                raise InputError(t"{input_file.name}, line {line_number}: {error}") from None
            starts, ends = zip(*(match.span() for match in matches), strict=True)
            whitespace_spans = zip(ends, [*starts[1:], len(line)], strict=True)
            misc = [
                format_spaces_after(line[start:end], end == len(line)) or BLANK
                for start, end in whitespace_spans
            ]
            sentence.set_columns({"misc": misc, "start": starts, "end": ends})
            sentence.shift_offsets(offset)
            sentence.source, sentence.line = input_file.name, line_number
            yield sentence
        offset, line_number = offset + len(line), line_number + 1


def _read_jsonl(
    stream: TextIO, input_file: Input, fields: JsonFields
) -> Iterator[Document | Pause]:
    line_number = input_file.first_line
    for line in _read_lines(stream, input_file, MAX_RECORD_SIZE):
        if isinstance(line, Pause):
            yield line
            continue
        if record := line.removeprefix("\ufeff").strip():
            location = f"{input_file.name}, line {line_number}"
            try:
                validate_document(
                    document := fields.parse_record(record, input_file.name, line_number)
                )
                _validate_record_text(document.text)
            except TfparserError as error:
                is_json_document = line_number == 1 and (record[0] == "[" or record == "{")
                hint = _JSON_DOCUMENT_HINT if is_json_document else ""
                raise InputError(t"{location}: {error}{hint}") from None
            document.source = location
            yield document
        line_number += 1


def _validate_record_text(text: str) -> None:
    # JSON stores NUL only as an escape, so a wrong encoding cannot be the cause.
    if "\0" in text:
        raise InputError("The text contains a NUL character (\\u0000). Remove it.")
    validate_raw_text(text, Input("The text", "text"))
