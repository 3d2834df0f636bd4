"""Splits a stream of text at the points where its language may change."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tfparser.formats.readers import Pause
from tfparser.segmentation.gaps import LINE_BREAK

_MAX_PARAGRAPH_SIZE = 2**16  # characters that are buffered; the rest is a continuation

_TERMINAL, _CLOSING = "[.!?。！？؟]", "[\"'”“’»«)」 ]"
# A line that ends a sentence, or a blank line. No match depends on the text that follows it.
_BOUNDARY = re.compile(
    rf"""\n(?:(?<={_TERMINAL}\n)|(?<={_TERMINAL}(?:{_CLOSING}|\r)\n)|(?<={_TERMINAL}{_CLOSING}\r\n)
        |(?P<blank_line>[^\S\n]*\n))""",
    re.VERBOSE,
)
_LEADING_BLANK_LINE = re.compile(r"[^\S\n]*\n")


class Paragraph(NamedTuple):
    """A span of text in one language: a paragraph, or lines of one that end with a sentence."""

    text: str
    offset: int
    follows_blank_line: bool = True
    is_continuation: bool = False  # of an overlong one, so it may start within a sentence


def split_paragraphs(chunks: Iterable[str | Pause], lines: bool) -> Iterator[Paragraph | Pause]:
    """Splits text into paragraphs, independently of how it is split into `chunks`.

    Args:
        chunks: Consecutive parts of one text. Pauses are passed through.
        lines: Whether every line is a paragraph.

    Yields:
        Paragraphs that cover the text, each as soon as its end has been read.
    """
    find_boundary = LINE_BREAK.search if lines else _BOUNDARY.search
    buffer, offset, follows_blank_line, is_continuation = "", 0, True, False

    def create_paragraph(text: str) -> Paragraph:
        is_first = follows_blank_line or bool(_LEADING_BLANK_LINE.match(text))
        return Paragraph(text, offset, is_first, is_continuation)

    for chunk in chunks:
        if isinstance(chunk, Pause):
            yield chunk
            continue
        buffer, start = buffer + chunk, 0
        while True:
            limit = start + _MAX_PARAGRAPH_SIZE
            match = find_boundary(buffer, start, limit)
            if not match and len(buffer) < limit:
                break
            end = match.end() if match else limit
            paragraph = create_paragraph(buffer[start:end])
            yield paragraph
            follows_blank_line = bool(match and match.lastgroup)
            is_continuation = not match and not paragraph.text.isspace()
            offset, start = offset + end - start, end
        buffer = buffer[start:]
    if buffer:
        yield create_paragraph(buffer)


def wrap_chunks(chunks: Iterable[str | Pause]) -> Iterator[Paragraph | Pause]:
    """Yields each chunk as a paragraph, for text whose language cannot change."""
    offset = 0
    for chunk in chunks:
        if isinstance(chunk, Pause):
            yield chunk
        else:
            yield Paragraph(chunk, offset)
            offset += len(chunk)
