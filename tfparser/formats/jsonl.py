"""Parses JSON Lines, in which each line is one document."""

import json
import re
from dataclasses import dataclass

import regex

from tfparser.errors import InputError, Message, Parameter
from tfparser.text.document import Document

MAX_RECORD_SIZE = 200_000_000

_SURROGATE = regex.compile(r"\p{Cs}")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_PRINTABLE_LINE = regex.compile(r"[^\p{Cc}\p{Cs}\p{Zl}\p{Zp}]+")

# Python writes a missing number as NaN, which no JSON output may contain.
_decode_json = json.JSONDecoder(parse_constant=lambda _: None).decode


class RecordError(InputError):
    """A line is not a valid record. `document_id` identifies it, as far as it could be read."""

    def __init__(self, doc_id: str, cause: Message) -> None:
        super().__init__(cause)
        self.document_id = doc_id


@dataclass(frozen=True)
class JsonFields:
    """The keys under which a record has its `text` and its `id`."""

    text: str = "text"
    id: str = "id"

    def parse_record(self, line: str, source: str, line_number: int) -> Document:
        """Parses one record.

        Args:
            line: A JSON object.
            source: The name of the file.
            line_number: The number of `line`. A record without an id gets `source:line_number`.

        Returns:
            An unsegmented document, whose `metadata` has the record's other fields.

        Raises:
            RecordError: If `line` is not JSON, or has no string under the key `self.text`.
        """
        default_id = f"{source}:{line_number}"
        try:
            record = _decode_json(line)
        except (ValueError, RecursionError) as error:
            raise RecordError(default_id, f"This line is not JSON: {error}.") from None
        values = record if isinstance(record, dict) else {}
        document_id, text = values.get(self.id), values.get(self.text)
        if document_id is None:
            document_id = default_id
        elif not isinstance(document_id, str):
            document_id = json.dumps(document_id)
        if not isinstance(text, str):
            raise RecordError(
                document_id,
                t"This line has no string under {self.text!r}. See {Parameter('text_field')}.",
            )
        metadata = {key: value for key, value in values.items() if key not in (self.text, self.id)}
        if metadata and _SURROGATE_ESCAPE.search(line):  # UTF-8 cannot encode an unpaired one.
            metadata = json.loads(
                _SURROGATE.sub("\ufffd", json.dumps(metadata, ensure_ascii=False))
            )
        return Document(document_id, text, "text", source, line_number, metadata=metadata)


DEFAULT_JSON_FIELDS = JsonFields()


def validate_document(document: Document) -> None:
    """Raises an `InputError` if the id or text of `document` cannot be written as CoNLL-U."""
    if not _PRINTABLE_LINE.fullmatch(document.id.strip()):
        raise InputError("A document's id must be one line of text.")
    if _SURROGATE.search(document.text):
        raise InputError(
            t"The text has bytes that are not of its encoding. See {Parameter('encoding')}."
        )
