"""Splits files into whole, unparsed documents, which can be sent to other processes.

`read_input` stops at the first error. This reader instead yields a `RejectedDocument` and
continues with the next document.
"""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from io import TextIOWrapper
from typing import IO, TextIO

from tfparser.errors import InputError, Message, Parameter, TfparserError
from tfparser.formats.inputs import infer_input_format, validate_input_format
from tfparser.formats.jsonl import JsonFields, RecordError
from tfparser.formats.readers import detect_structured_format
from tfparser.text.comments import NEWDOC_COMMENT
from tfparser.text.conllu_plus import COLUMNS_HEADER
from tfparser.text.document import MARKUP_FORMATS, Document
from tfparser.utils.files import DEFAULT_ENCODING, GZIP_ERRORS, is_gzipped, validate_encoding

# A document is held in memory whole. Each limit is about four million words.
MAX_TEXT_LENGTH = 20_000_000
MAX_CONLLU_LENGTH = 200_000_000

_RAW_TEXT_FORMATS = ("text", "lines", "jsonl", *MARKUP_FORMATS)


@dataclass(frozen=True)
class RejectedDocument:
    """A document that cannot be read or parsed.

    Attributes:
        id: The document's id.
        source: The path of its file.
        line: The number of its first line.
        cause: The error, whose parameters each interface can spell in its own way.
    """

    id: str
    source: str
    line: int
    cause: InputError = field(compare=False)

    @classmethod
    def from_document(cls, document: Document, cause: Message | TfparserError) -> RejectedDocument:
        """Rejects `document` because of `cause`."""
        # The new error can always be pickled, and has no traceback that references the text.
        return cls(document.id, document.source, document.line, InputError(t"{cause}"))

    @property
    def error(self) -> str:
        """The error message, with parameters spelled as in Python."""
        return str(self.cause)

    def to_json(self, format_parameter: Callable[[Parameter], str] = str) -> str:
        """Returns a one-line JSON record, with parameters spelled by `format_parameter`."""
        error = self.cause.format_message(format_parameter)
        return json.dumps({"id": self.id, "source": self.source, "line": self.line, "error": error})


@dataclass(frozen=True)
class DocumentReader:
    """Reads one document from each JSONL record, each `# newdoc`, or each other file.

    Attributes:
        input_format: The format of all files. By default, each extension determines it.
        encoding: The encoding of the files.
        text_field: The key of the text in a JSONL record.
        id_field: The key of the document id in a JSONL record.

    Raises:
        TfparserError: If `input_format` or `encoding` is unknown.
    """

    input_format: str | None = None
    encoding: str = DEFAULT_ENCODING
    text_field: str = "text"
    id_field: str = "id"

    def __post_init__(self) -> None:
        validate_encoding(self.encoding)
        if self.input_format:
            validate_input_format(self.input_format)

    def needs_segmenter(self, paths: Iterable[str]) -> bool:
        """Returns whether any of `paths` is read as raw text."""
        return any(self._get_format(path) in _RAW_TEXT_FORMATS for path in paths)

    def read_documents(self, file: IO[bytes], path: str) -> Iterator[Document | RejectedDocument]:
        """Reads one file.

        Args:
            file: The open file, not yet decompressed.
            path: Its path, which determines the compression and the default format and ids.

        Yields:
            Documents with their `text` and no sentences. A malformed or oversized document, and
            the remainder of a truncated file, is a `RejectedDocument`.
        """
        binary_file = gzip.GzipFile(fileobj=file) if is_gzipped(path) else file
        # An invalid byte is decoded as a surrogate, so only its own document is rejected.
        stream = TextIOWrapper(binary_file, self.encoding, "surrogateescape", newline="")
        line_number = 1
        try:
            for document in self._split_stream(stream, path):
                line_number = document.line
                yield document
        except (UnicodeError, *GZIP_ERRORS) as error:
            cause = InputError(f"The rest of the file cannot be read: {error}.")
            yield RejectedDocument(path, path, line_number, cause)

    def _get_format(self, path: str) -> str:
        return self.input_format or infer_input_format(path)

    def _split_stream(self, stream: TextIO, path: str) -> Iterator[Document | RejectedDocument]:
        input_format = self._get_format(path)
        # Concatenated files may have a byte order mark on any line.
        lines = (line.removeprefix("\ufeff") for line in stream)
        if input_format == "conllu":
            yield from map(_reject_if_too_long, _split_conllu(lines, path))
        elif input_format == "jsonl":
            yield from self._read_records(lines, path)
        else:
            document = Document(path, stream.read(MAX_TEXT_LENGTH + 1), input_format, path)
            is_inferred_text = not self.input_format and input_format == "text"
            if is_inferred_text and (detected := detect_structured_format(document.text)):
                yield RejectedDocument.from_document(
                    document,
                    t"The text looks like {detected[0]}. "
                    t"Pass {Parameter('input_format', detected[1])} "
                    t"or {Parameter('input_format', 'text')}.",
                )
            else:
                yield _reject_if_too_long(document)

    def _read_records(
        self, lines: Iterable[str], path: str
    ) -> Iterator[Document | RejectedDocument]:
        fields = JsonFields(self.text_field, self.id_field)
        for line_number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                document = fields.parse_record(line, path, line_number)
            except RecordError as error:
                yield RejectedDocument(error.document_id, path, line_number, InputError(t"{error}"))
            else:
                yield _reject_if_too_long(document)


def _split_conllu(lines: Iterable[str], path: str) -> Iterator[Document]:
    """Starts a new document at each sentence that has a `# newdoc` comment."""
    document_id, first_line_number = path, 1
    blocks: list[str] = []
    length = 0
    line_number = 1
    columns_header = ""  # of CoNLL-U Plus; it is repeated in each later document

    def create_document() -> Document:
        return Document(document_id, "".join(blocks), "conllu", path, first_line_number)

    for block_lines in _split_blocks(lines):
        block_header = next(filter(COLUMNS_HEADER.match, block_lines), "")
        columns_header = block_header or columns_header
        if newdoc_match := next(filter(None, map(NEWDOC_COMMENT.fullmatch, block_lines)), None):
            if any(not block.isspace() for block in blocks):
                yield create_document()
            blocks = [columns_header] if columns_header and not block_header else []
            length = 0
            document_id = newdoc_match[1] or f"{path}:{line_number}"
            first_line_number = line_number - len(blocks)  # a repeated header adds one line
        if length <= MAX_CONLLU_LENGTH:  # a longer document is rejected, so its rest is dropped
            blocks.append("".join(block_lines))
            length += len(blocks[-1])
        line_number += len(block_lines)
    yield create_document()


def _split_blocks(lines: Iterable[str]) -> Iterator[list[str]]:
    """Splits `lines` after each blank line."""
    block_lines: list[str] = []
    for line in lines:
        block_lines.append(line)
        if line.isspace():
            yield block_lines
            block_lines = []
    yield block_lines


def _reject_if_too_long(document: Document) -> Document | RejectedDocument:
    max_length = MAX_CONLLU_LENGTH if document.input_format == "conllu" else MAX_TEXT_LENGTH
    if len(document.text) <= max_length:
        return document
    return RejectedDocument.from_document(
        document,
        f"A document may have at most {max_length:,} characters. "
        "Split it, or use `tfparser parse`.",
    )
