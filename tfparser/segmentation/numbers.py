"""Segmentation rules for periods that follow a number."""

from collections.abc import Iterator

import regex

from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.word_forms import fold_lowercase, fold_typography

_WORD = r"[\p{L}\p{M}]{1,40}"
_ORDINAL = regex.compile(
    rf"""\.(?<=(?:(?P<previous>{_WORD})[ \n]|(?<![\w.,:]))(?P<number>\d{{1,3}})\.)
    (?=[ \n](?P<next>{_WORD}))""",
    regex.VERBOSE,
)
_FINAL_NUMBER = regex.compile(
    rf"""\.(?<=(?P<previous>{_WORD})(?P<period>\.)?[ \n]\d{{1,4}}\.)
    (?=[ ](?P<next>\p{{Lu}}{_WORD}))""",
    regex.VERBOSE,
)
_NUMERIC_DATE = regex.compile(
    r"""\.(?<=(?<![\w.,])(?P<first>\d{1,2}|\d{4})\.)[ \n]\d{1,2}\.(?=[ \n]\d)""", regex.VERBOSE
)


def match_ordinals(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for ordinals in `text` that are written with a period, like `18. Mai`."""
    for match in _ORDINAL.finditer(text):
        next_word = match["next"]
        follows_determiner = fold_lowercase(match["previous"] or "") in word_lists.before_ordinals
        if (
            next_word[0].islower()
            or fold_typography(next_word) in word_lists.after_ordinals
            or (follows_determiner and not word_lists.opens_sentence(next_word))
        ):
            span = match.start("number"), match.end()
            yield RuleMatch(Rule.ORDINAL, BoundaryAction.NO_SENTENCE_END, *span)
            yield RuleMatch(Rule.ORDINAL, BoundaryAction.NO_TOKEN_END, *span)


def match_final_numbers(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for numbers that end a sentence of `text`, like `кв. 2. Вход`."""
    for match in _FINAL_NUMBER.finditer(text):
        previous = fold_typography(match["previous"])
        # After a sentence's end the number is a list marker, and after "Fig." part of a caption.
        if previous.islower() and (not match["period"] or previous in word_lists.abbreviations):
            yield RuleMatch(Rule.FINAL_NUMBER, BoundaryAction.SENTENCE_END, *match.span())
            yield RuleMatch(Rule.FINAL_NUMBER, BoundaryAction.TOKEN, *match.span())


def match_numeric_dates(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for dates in `text` with inner spaces, like `1. 5. 2020`."""
    for match in _NUMERIC_DATE.finditer(text):
        yield RuleMatch(Rule.NUMERIC_DATE, BoundaryAction.NO_SENTENCE_END, *match.span())
