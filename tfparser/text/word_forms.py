"""Normalizes word forms, and derives the orthographic features that the network reads."""

import re
import unicodedata
from itertools import groupby
from typing import Literal

import regex
from anyascii import anyascii

# The middle of a longer word is dropped: inflection is at the ends, and mostly in the suffix.
SPELLING_WIDTH = 16
_PREFIX_LENGTH = 5
_WORD_BOUNDARY = "\n"
_SUFFIX_WIDTH = 3
_SHAPE_WIDTH = 32
_EXCESS_REPETITION = re.compile(r"(.)(?=\1\1)")

_TO_ASCII_PUNCTUATION = str.maketrans("‘’‚“”„。", "'''\"\"\".")
_NOT_LATIN = regex.compile(r"[^\p{Latin}\p{Common}\p{Inherited}]+|[،؛؟।]")
_LONG_MARK_SEQUENCE = regex.compile(r"[\p{M}\uff9e\uff9f]{32,}")


def normalize_unicode(text: str, form: Literal["NFC", "NFKC"] = "NFC") -> str:
    """Returns `text` in the Unicode normalization form `form`.

    `unicodedata` sorts combining marks in quadratic time, so long sequences are sorted first.
    """

    def sort_marks(marks: regex.Match[str]) -> str:
        parts = "".join(unicodedata.normalize(form, mark) for mark in marks[0])
        runs = groupby(parts, key=lambda mark: unicodedata.combining(mark) > 0)
        return "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)

    return unicodedata.normalize(
        form, _LONG_MARK_SEQUENCE.sub(sort_marks, text) if len(text) > 32 else text
    )


def fold_typography(text: str) -> str:
    """Removes differences of composition, character width and quotation style from `text`."""
    if text.isascii():
        return text
    return normalize_unicode(text, "NFKC").translate(_TO_ASCII_PUNCTUATION)


def fold_lowercase(text: str) -> str:
    """Returns `fold_typography(text)` in lowercase."""
    return fold_typography(text).lower()


def romanize_text(text: str) -> str:
    """Transliterates the non-Latin characters of `text`.

    Latin letters keep their accents, so the input of a Latin-script model is unchanged.
    """
    if text.isascii():
        return text
    return _NOT_LATIN.sub(lambda match: anyascii(match[0]), text) or text


def get_suffix(form: str) -> str:
    """Returns the last three characters of `form`, in lowercase."""
    return form[-_SUFFIX_WIDTH:].lower()


def compute_shape(form: str) -> str:
    """Returns the character classes of `form`, at most two in a row: `AaAaa-00` for "McCoy-123"."""
    return _EXCESS_REPETITION.sub("", form[:_SHAPE_WIDTH].translate(_CHARACTER_CLASSES))


class _CharacterClassTable(dict[int, str]):
    """A table for `str.translate` that computes each entry on first use."""

    def __missing__(self, code_point: int) -> str:
        character = chr(code_point)
        classes = {"A": character.isupper(), "a": character.isalpha(), "0": character.isdigit()}
        return self.setdefault(code_point, next(filter(classes.get, classes), character))


_CHARACTER_CLASSES = _CharacterClassTable()


def truncate_spelling(form: str) -> str:
    """Returns `form` between boundary markers, shortened to at most `SPELLING_WIDTH` characters."""
    delimited_form = f"{_WORD_BOUNDARY}{form}{_WORD_BOUNDARY}"
    if len(delimited_form) <= SPELLING_WIDTH:
        return delimited_form
    return delimited_form[:_PREFIX_LENGTH] + delimited_form[_PREFIX_LENGTH - SPELLING_WIDTH :]
