"""Segmentation rules for tokens that are recognizable by their shape.

Each pattern starts with its rarest character and looks behind from there, which scans fastest.
"""

from collections.abc import Iterator

import regex

from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch
from tfparser.segmentation.wordlists import WordLists

# The uppercase group names are members of `Rule`.
_SHAPES = regex.compile(
    r"""(?=[\p{Sc}‒–—―−…@\#%\d./~])(?:
        (?P<RANGE_DASH>(?<=\d)[‒–—−](?=\d))
      | (?P<DASH>(?<!\d)[–—―]++|[–—―]++(?!\d))
      | (?P<ELLIPSIS>…++(?!\.))
      | (?P<CURRENCY_SIGN>(?<!\p{L})\p{Sc}(?=\d)|(?<=\d)\p{Sc})
      | (?P<PERCENT_SIGN>(?<=\d)%(?!\w))
      | (?P<PATH>(?<=[ \n\f(])(?:(?:~|\.{0,2})(?:/[\w.-]{0,60}\w){2,12}|\.\p{Ll}{3,20}+(?![\w.]\w)))
      | (?P<USER_NAME>(?<![\w@/.])@\w{1,40}+(?!\.\w))
      | (?P<HASHTAG>(?<![\w\#/&])\#\p{L}\w{1,60}+)
      | (?P<LETTERS_AND_DIGITS>(?<=(?<!\w)(?P<letters>\p{LC}{1,12}))\d[\p{LC}\d]{0,20}+(?!\w))
    )""",
    regex.VERBOSE,
)
_FILE_NAME = regex.compile(
    r"""\.(?<=(?<![\w./\\~@:\#%=-])(?P<name>(?:[A-Z]:\\|[\w./\\~])[\w./\\-]{0,100}(?<=\w))\.)
        (?P<extension>[a-z][a-z\d]{0,7}+|[A-Z]{3,4}+)(?![\w@/]|\.\w)""",
    regex.VERBOSE,
)
# Any other extension is accepted unless it is a word, as after a period with a missing space.
_EXTENSIONS = frozenset(
    """bat bin c class conf cpp css csv dat doc docx env exe gif go gz h html ini jar java jpg js
    json key lock log map md pdf png ppt py sh sql tar tex txt xls xml yaml yml zip""".split()
)


def match_token_shapes(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for dashes, signs, paths, handles and alphanumeric names in `text`."""
    for match in _SHAPES.finditer(text):
        rule = Rule[str(match.lastgroup)]
        if rule is Rule.LETTERS_AND_DIGITS:
            yield RuleMatch(rule, BoundaryAction.NO_TOKEN_END, match.start("letters"), match.end())
        else:
            yield RuleMatch(rule, BoundaryAction.TOKEN, *match.span())


def match_file_names(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields a token for each file name in `text`."""
    abbreviations = word_lists.abbreviations - _EXTENSIONS
    for match in _FILE_NAME.finditer(text):
        name, extension = match["name"], match["extension"]
        if ".." in name[2:] or extension.lower() in abbreviations:
            continue
        is_non_word = (
            extension.islower() and len(extension) > 1 and not word_lists.is_common(extension)
        )
        if (extension.lower() in _EXTENSIONS or is_non_word) and len(name + extension) > 2:
            yield RuleMatch(Rule.FILE_NAME, BoundaryAction.TOKEN, match.start("name"), match.end())
