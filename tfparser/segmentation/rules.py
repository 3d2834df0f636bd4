"""Baseline boundaries, and the spans that no model may split."""

import numpy as np
import regex
from numpy.typing import NDArray

from tfparser.segmentation.characters import (
    FULL_STOP,
    LOWER,
    NO_GAP,
    PARAGRAPH,
    UPPER,
    Characters,
    is_mark,
    is_unspaced,
)
from tfparser.segmentation.gaps import mask_ansi_sequences

NO_BOUNDARY, TOKEN_BOUNDARY, SENTENCE_BOUNDARY = range(3)

_PATH_CHARACTER = r"""[^\s<>"“”«»()\p{Han}\p{Hiragana}\p{Katakana}、。，！？（）「」]"""
_BRACKETED = rf"\({_PATH_CHARACTER}{{0,80}}+\)"
# An address includes only balanced parentheses, and excludes trailing punctuation.
_PATH = (
    rf"(?:(?:{_PATH_CHARACTER}|{_BRACKETED})*"
    rf"(?:(?![.,;:!?'’\]}}]){_PATH_CHARACTER}|{_BRACKETED}))"
)
_LETTER = r"[\p{Latin}\p{M}0-9]"
_HOST = rf"(?:(?:{_LETTER}|-){{1,63}}+\.){{1,8}}"
_ADDRESS = regex.compile(
    rf"""(?<!{_LETTER})(?:
        (?i:(?:https?|s?ftp|file)://|www\.){_PATH}
      | {_LETTER}(?:{_LETTER}|[._%+-]){{0,63}}+@{_HOST}[A-Za-z]{{2,24}}
      | {_HOST}(?:com|org|net|edu|gov|info|io|COM|ORG|NET|EDU|GOV)(?:\.[a-z]{{2}})?(?!{_LETTER})
        (?:/{_PATH}?)?
    )""",
    regex.VERBOSE,
)
_DECIMAL = regex.compile(r"(?<![\d.])\d++(?:\.\d++)+")
# Both patterns run only on candidate spans, which is several times faster.
_CANDIDATE, _BACK_TO_SPACE = regex.compile(r"[.:@]\S+"), regex.compile(r"(?r)\S*")


def compute_baseline_boundaries(characters: Characters) -> NDArray[np.int32]:
    """Returns the boundary type after each of `characters`, from whitespace and punctuation."""
    shapes, has_whitespace = characters.shapes, characters.gaps != NO_GAP
    # The next paragraph may belong to another document, so it must not affect the result.
    next_shapes = np.where(characters.gaps == PARAGRAPH, UPPER, np.roll(shapes, -1))
    ends_token = has_whitespace | is_mark(shapes) | is_mark(next_shapes)
    ends_sentence = (
        (shapes == FULL_STOP) & (next_shapes != LOWER) & (has_whitespace | is_unspaced(next_shapes))
    )
    return ends_token.astype(np.int32) + ends_sentence


def protect_addresses(characters: Characters, token_ends: NDArray[np.bool_]) -> None:
    """Edits `token_ends` so that each address is one token and no decimal number is split."""
    text = mask_ansi_sequences(characters.text)
    candidate_spans = [
        (start.start(), candidate.end())
        for candidate in _CANDIDATE.finditer(text)
        if (start := _BACK_TO_SPACE.match(text, 0, candidate.start()))
    ]
    for pattern in (_DECIMAL, _ADDRESS):
        for match in (match for span in candidate_spans for match in pattern.finditer(text, *span)):
            first, end = np.searchsorted(characters.starts, match.span())
            token_ends[first : end - 1] = False
            if pattern is _ADDRESS:
                token_ends[[max(first, 1) - 1, end - 1]] |= [first > 0, True]
