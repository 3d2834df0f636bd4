"""Segmentation rules for line breaks before list items and after headings."""

from collections.abc import Iterator

import regex

from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.symbols import BULLETS

_BULLET = regex.compile(rf"(?<=[ \n\f])[{BULLETS}]")
# These also occur in running text, where wrapping may put them at the start of a line.
_MARKER = regex.compile(
    r"""[\n\f](?:(?P<sign>[-*+–·]|\#{1,6})
      | (?P<number>\d{1,2}(?:\.\d{1,2}){0,3}[.)] | \(?[a-z\d]\) | [IVX]{2,5}\.
          | (?<=\f)(?:\d{1,2}(?:\.\d{1,2}){1,3}|[A-Z]\.(?!\ \p{Lu}\.))(?=\ \p{Lu})))(?=\ )""",
    regex.VERBOSE,
)
_MAX_MARKER_DISTANCE = 300  # characters from one item's marker to the next
_HEADING = regex.compile(
    rf"""\n(?<=(?P<before>\f|[^\n\f]\n)
        (?P<line>(?:[\p{{Lu}}\d\#*+{BULLETS}-][^\n\f]{{0,78}})?(?<![\p{{L}}\p{{M}}])
        (?P<last_word>[\p{{L}}\p{{M}}]{{1,30}}|\d|\)))\n)
    (?=(?P<next_line>["“‘]?(?P<next_word>\p{{Lu}}[\p{{L}}\p{{M}}]{{0,30}})[^\n\f]{{0,40}}))""",
    regex.VERBOSE,
)
_MAX_HEADING_WORDS = 6
_MIN_WRAPPED_LINE_LENGTH = 30  # A shorter line does not show the wrapping width.


def match_list_items(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches that make each list item of `text` start a sentence."""
    for match in _BULLET.finditer(text):
        yield RuleMatch(Rule.BULLET, BoundaryAction.TOKEN, *match.span())
        yield from _match_marker(text, Rule.BULLET, *match.span())
    markers = list(_MARKER.finditer(text))
    for index, match in enumerate(markers):
        start = match.start()
        neighbors = (*markers[max(index - 1, 0) : index], *markers[index + 1 : index + 2])
        if (
            text[start] == "\f"
            or text[start - 1] in ".:;?!"
            or any(_is_same_list(text, match, neighbor) for neighbor in neighbors)
        ):
            rule = Rule.LIST_SIGN if match["sign"] else Rule.LIST_NUMBER
            yield from _match_marker(text, rule, start + 1, match.end())


def _match_marker(text: str, rule: Rule, start: int, end: int) -> Iterator[RuleMatch]:
    if text[start - 1] != "\f":
        yield RuleMatch(rule, BoundaryAction.SENTENCE_END, start - 2, start - 1)
    yield RuleMatch(rule, BoundaryAction.NO_SENTENCE_END, start, end)


def _is_same_list(text: str, marker: regex.Match[str], other: regex.Match[str]) -> bool:
    start, end = sorted((marker.end(), other.end()))
    is_near = end - start <= _MAX_MARKER_DISTANCE and "\f" not in text[start:end]
    return is_near and marker["sign"] == other["sign"]


def match_headings(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields a sentence end after each short line of `text` that line wrapping cannot explain."""
    for match in _HEADING.finditer(text):
        line, next_line, next_word = match["line"], match["next_line"], match["next_word"]
        if match["last_word"].lower() in word_lists.linking or line[0].islower():
            continue
        starts_paragraph, is_common = match["before"] == "\f", word_lists.is_common(next_word)
        is_short = len(next_line) >= max(_MIN_WRAPPED_LINE_LENGTH, len(line) + len(next_word) + 1)
        if word_lists.opens_sentence(next_word):
            is_marked = starts_paragraph or not line[0].isalpha()
            is_heading = is_short or (is_marked and len(line.split()) <= _MAX_HEADING_WORDS)
        else:
            is_heading = is_short and (is_common or 2 * len(line) < len(next_line))
        if starts_paragraph and _is_title_case(line, word_lists):
            is_heading |= line[0].isdigit() or is_common or len(line) < len(next_line)
        if is_heading or line.startswith("#"):
            end = match.start()
            yield RuleMatch(Rule.HEADING, BoundaryAction.SENTENCE_END, end - 1, end)


def _is_title_case(line: str, word_lists: WordLists) -> bool:
    words = line.split()
    return len(words) <= _MAX_HEADING_WORDS and all(
        not word.islower() or word in word_lists.linking for word in words
    )
