"""Segmentation rules for hyphenated pronouns and particles.

Each pattern starts at the hyphen and looks behind from there, which scans fastest.
"""

from collections.abc import Iterator

import regex

from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch
from tfparser.segmentation.wordlists import WordLists

_FRENCH_PRONOUN = regex.compile(
    r"""(?i)-(?<=\p{L}-)(?<!(?:rendez|chez|entre|garde-à|dira|dira-t|m['’]as)-)
    (?:t-(?:il|elle|on)|(?<!-t-)(?:je|tu|ils?|elles?|on|nous|vous))(?![\w-])""",
    regex.VERBOSE,
)
_PORTUGUESE_CLITIC = regex.compile(
    r"""(?i)-(?<=(?<![\w-])(?P<host>[\p{L}\p{M}]{2,30})-)
    (?:[mts]e|[nv]os|lhes?|[ln]?[oa]s?)(?:-(?:[mt]e|nos|lhes?|l[oa]s?))?
    (?:-(?:ei|ás?|emos|eis|ão|ias?|íamos|íeis|iam))?(?![\w-])""",
    regex.VERBOSE,
)
_RUSSIAN_PRONOUN = """кто кого кому кем ком что чего чему чем чём где куда откуда когда как почему
    зачем отчего сколько как\\w{2,3} чей чь\\w{1,3}""".split()
_RUSSIAN_COMPOUND = regex.compile(
    rf"""(?i)-(?:
        (?<=(?<![\w-])(?P<host>{"|".join(_RUSSIAN_PRONOUN)})-)(?:то|нибудь|либо)
      | (?<=(?<![\w-])(?P<host>кое)-)\w{{2,8}}
      | (?<=(?<![\w-])(?P<host>по)-)\w{{1,20}}(?:ому|ему|ки|ьи)
      | (?<=(?<![\w-])(?P<host>из)-)(?:за|под)
      | (?<=(?<![\w-])(?P<host>вс[её]|опять)-)таки
    )(?![\w-])""",
    regex.VERBOSE,
)


def match_french_pronouns(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields a token for each inverted subject pronoun in `text`, like `-t-elle`."""
    for match in _FRENCH_PRONOUN.finditer(text):
        yield RuleMatch(Rule.HYPHENATED_TOKEN, BoundaryAction.TOKEN, *match.span())


def match_portuguese_clitics(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields a token for each verb with clitics in `text`, like `realizar-se-á`."""
    return _match_with_host(_PORTUGUESE_CLITIC, text)


def match_russian_compounds(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields a token for each hyphenated function word or adverb in `text`, like `кто-то`."""
    return _match_with_host(_RUSSIAN_COMPOUND, text)


def _match_with_host(pattern: regex.Pattern[str], text: str) -> Iterator[RuleMatch]:
    for match in pattern.finditer(text):
        yield RuleMatch(
            Rule.HYPHENATED_TOKEN, BoundaryAction.TOKEN, match.start("host"), match.end()
        )
