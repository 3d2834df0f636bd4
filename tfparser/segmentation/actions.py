"""The boundary constraints that a segmentation rule can apply to a span of characters."""

from enum import Enum
from functools import cache
from typing import NamedTuple

from tfparser.utils.arrays import Bools


class BoundaryAction(Enum):
    """A constraint on a span. Models store the values, so they must never change."""

    TOKEN = "is a token"
    NO_TOKEN_END = "is not cut"
    NO_SENTENCE_END = "ends no sentence"
    SENTENCE_END = "ends a sentence"

    def apply(self, start: int, end: int, token_ends: Bools, sentence_ends: Bools) -> None:
        """Modifies `token_ends` and `sentence_ends` for the characters in `[start, end)`."""
        if self is BoundaryAction.SENTENCE_END:
            token_ends[end - 1] = sentence_ends[end - 1] = True
        elif self is BoundaryAction.NO_SENTENCE_END:
            sentence_ends[start:end] = False
        else:
            token_ends[start : end - 1] = False
            if self is BoundaryAction.TOKEN:
                # If `start` is 0, index -1 is the last character, which always ends a token.
                token_ends[start - 1] = token_ends[end - 1] = True

    def is_satisfied(self, start: int, end: int, token_ends: Bools, sentence_ends: Bools) -> bool:
        """Returns whether `token_ends` and `sentence_ends` meet the constraint on the span."""
        if self is BoundaryAction.SENTENCE_END:
            return bool(sentence_ends[end - 1])
        if self is BoundaryAction.NO_SENTENCE_END:
            return not sentence_ends[start:end].any()
        if token_ends[start : end - 1].any():
            return False
        is_delimited = (not start or token_ends[start - 1]) and token_ends[end - 1]
        return bool(self is BoundaryAction.NO_TOKEN_END or is_delimited)


class Rule(Enum):
    """A segmentation rule. Models store the values, so they must never change."""

    ABBREVIATION_BEFORE_LOWERCASE = "before_lower_case"
    ABBREVIATION_BEFORE_NAME = "before_name"
    ABBREVIATION_BEFORE_NUMBER = "before_number"
    ABBREVIATION_BEFORE_OPENER = "before_opener"
    BRACKETED_END_MARK = "bracketed_end_mark"
    BULLET = "bullet"
    CLOSING_QUOTE = "closing_quote"
    CURRENCY_SIGN = "currency_sign"
    DASH = "dash"
    ELLIPSIS = "ellipsis"
    EMBEDDED_QUOTATION = "embedded_quotation"
    END_MARK_BEFORE_OPENER = "stop_before_opener"
    FILE_NAME = "file_name"
    FINAL_NUMBER = "final_number"
    FULL_WIDTH_END_MARK = "full_width_end_mark"
    HASHTAG = "hashtag"
    HEADING = "heading"
    HYPHENATED_TOKEN = "hyphenated_token"
    INITIAL = "initial"
    LATIN_WORD = "latin_word"
    LETTERS_AND_DIGITS = "letters_and_digits"
    LIST_NUMBER = "list_number"
    LIST_SIGN = "list_sign"
    NAMED_SPEECH_TAG = "named_speech_tag"
    NON_FINAL_ABBREVIATION = "non_final_abbreviation"
    NUMERIC_DATE = "numeric_date"
    ORDINAL = "ordinal"
    PATH = "path"
    PERCENT_SIGN = "percent_sign"
    QUOTATION_MARK = "quotation_mark"
    RANGE_DASH = "range_dash"
    SPACED_ABBREVIATION = "spaced_abbreviation"
    SPEECH_TAG = "speech_tag"
    SPEECH_TAG_DASH = "speech_tag_dash"
    THREE_DOTS = "three_dots"
    TITLE = "title"
    USER_NAME = "user_name"
    WORD_BEFORE_CAPITAL = "word_before_capital"


class RuleMatch(NamedTuple):
    """A span to which a rule applies."""

    rule: Rule
    action: BoundaryAction
    start: int
    end: int


@cache
def format_stored_key(rule: Rule, action: BoundaryAction) -> str:
    """Returns the key under which a model stores the agreement counts of `rule` and `action`."""
    return f"{rule.value}: {action.value}"
