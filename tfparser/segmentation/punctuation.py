"""Segmentation rules for periods, ellipses and closing quotes."""

from collections.abc import Iterator

import regex

from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.word_forms import fold_typography

_CLOSER = r"""["'”’“»«›)\]]"""
_OPENER = r"""["'“‘„«»‹(\[]"""
_WORD = r"[\p{L}\p{M}]{1,30}+"
_NEXT_WORD = rf"(?P<next>{_WORD})(?P<next_period>\.)?"

_PERIOD = regex.compile(
    rf"""\.(?<=(?<![\w.@/-])(?P<stem>[\p{{L}}\p{{M}}]{{1,30}}(?:\.[\p{{L}}\p{{M}}]{{1,4}}){{0,5}})\.)
    (?=(?P<comma>[,;:])
      | [ \n](?:(?P<number>[(\[]?[\p{{Lu}}\p{{Sc}}]?\d|[IVX]{{2,6}}\b)
               | {_OPENER}?{_NEXT_WORD}))""",
    regex.VERBOSE,
)
_END_MARK = regex.compile(
    rf"""(?P<mark>[.?!…](?<![.?!…].)[.?!…]{{0,9}}+)(?P<closers>{_CLOSER}{{1,3}}+|[ ]»(?=[ \n,]))?
    (?=(?P<dash>[ \n][–—])?[ \n](?!https?:|www\.){_OPENER}?{_NEXT_WORD})""",
    regex.VERBOSE,
)
# The alternatives of `continuation` after the comma are Korean quotative particles.
_CLOSING_QUOTE = regex.compile(
    rf"""["”“»«](?<=(?P<mark>[?!؟.]|[?!.][ ](?=»)).)
    (?=(?P<continuation>[,،]|[ ]?(?:이?라[고며는]|하[고며는]|고|며)(?!\w))
      | (?<=(?P<word>\p{{Ll}}{{2,30}})\.[ ]?.)[ \n]{_OPENER}?\p{{Lu}})""",
    regex.VERBOSE,
)
_SPEECH_TAG_DASH = regex.compile(r"[–—](?<=[?!…,][ \n].)(?=[ \n]\p{Ll})")
# Up to three names or titles, and the two words after them.
_SPEAKER = regex.compile(
    r"[ \n](?:\p{Lu}[\w'’-]{0,30}+\.?[ \n]){1,3}+"
    rf"(?P<verb>{_WORD})(?:[ \n](?P<verb>{_WORD}))?"
)
_AFTER_YEAR = regex.compile(r"(?<=\d{4}[ \n]?)")
_VOWEL_OR_NON_LATIN = regex.compile(r"(?i)[aeiouy]|[^a-z]")
_ELLIPSIS_RULES = {"…": Rule.ELLIPSIS, "...": Rule.THREE_DOTS}
_SENTENCE_FINAL_RULES = (Rule.WORD_BEFORE_CAPITAL, Rule.ABBREVIATION_BEFORE_OPENER)


def match_periods(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for periods that follow a word in `text`."""
    spaced_abbreviation_end = 0
    for match in _PERIOD.finditer(text):
        start, end = match.start("stem"), match.end()
        if end <= spaced_abbreviation_end:
            continue
        if match["next_period"] and _is_spaced_abbreviation(match, word_lists):
            spaced_abbreviation_end = match.end("next_period")
            yield RuleMatch(
                Rule.SPACED_ABBREVIATION,
                BoundaryAction.NO_SENTENCE_END,
                start,
                spaced_abbreviation_end,
            )
        elif (rule := _classify_period(match, word_lists)) in _SENTENCE_FINAL_RULES:
            yield RuleMatch(rule, BoundaryAction.SENTENCE_END, end - 1, end)
            if rule is Rule.WORD_BEFORE_CAPITAL:
                yield RuleMatch(rule, BoundaryAction.TOKEN, end - 1, end)
        elif rule:
            yield RuleMatch(rule, BoundaryAction.NO_SENTENCE_END, start, end)
            yield RuleMatch(rule, BoundaryAction.NO_TOKEN_END, start, end)


def _is_spaced_abbreviation(match: regex.Match[str], word_lists: WordLists) -> bool:
    """Returns whether `match` is a non-final abbreviation with an inner space, like `z. B.`."""
    return fold_typography(f"{match['stem']}.{match['next']}") in word_lists.non_final


def _classify_period(match: regex.Match[str], word_lists: WordLists) -> Rule | None:
    """Returns the rule for a match of `_PERIOD`, or None if the network decides."""
    stem, next_word = fold_typography(match["stem"]), match["next"] or ""
    lowercase_stem, before_capital = stem.lower(), next_word[:1].isupper()
    before_initial = len(next_word) == 1 and match["next_period"]
    before_opener = word_lists.opens_sentence(next_word) and not before_initial
    if stem in word_lists.non_final:
        return Rule.NON_FINAL_ABBREVIATION
    if stem in word_lists.titles and not (before_opener and stem.istitle()):
        return Rule.TITLE
    if stem in word_lists.name_prefixes and before_capital and not before_opener:
        # Russian "г." means "city" before a name, but "year" after a number.
        is_after_year = _AFTER_YEAR.match(match.string, match.start("stem"))
        return None if is_after_year else Rule.ABBREVIATION_BEFORE_NAME
    if len(stem) == 1 and stem.isupper():
        before_name = before_capital and not word_lists.is_common(next_word) and not before_opener
        return Rule.INITIAL if before_initial or (before_name and stem != "I") else None

    is_listed = lowercase_stem in word_lists.abbreviations
    is_word = word_lists.is_common(stem)
    if is_listed:  # "Fig." is always an abbreviation, but "fig." and "No." may be words.
        is_word = lowercase_stem in word_lists.homographs and (
            stem.islower() or lowercase_stem in word_lists.openers
        )
    if is_word and before_capital:
        return Rule.WORD_BEFORE_CAPITAL
    if before_opener or (before_capital and next_word in word_lists.openers and "." in stem):
        return Rule.ABBREVIATION_BEFORE_OPENER
    is_abbreviation = "." in stem or (is_listed and not (is_word and word_lists.is_common(stem)))
    is_abbreviation |= not (is_word or stem.isupper() or _VOWEL_OR_NON_LATIN.search(stem))
    if match["number"]:
        return Rule.ABBREVIATION_BEFORE_NUMBER if is_listed or is_abbreviation else None
    before_lowercase = match["comma"] or next_word[:1].islower()
    return Rule.ABBREVIATION_BEFORE_LOWERCASE if before_lowercase and is_abbreviation else None


def match_end_marks(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for ellipses in `text`, and for end marks before a quote or a dash."""
    for match in _END_MARK.finditer(text):
        mark, next_word, (start, end) = match["mark"], match["next"], match.span()
        is_quoted = bool(match["closers"]) and match["closers"][-1] not in ")]"
        if next_word[0].islower():
            if is_quoted or (match["dash"] and mark != "."):
                yield RuleMatch(Rule.SPEECH_TAG, BoundaryAction.NO_SENTENCE_END, start, end)
            elif mark in _ELLIPSIS_RULES and not match["closers"]:
                yield RuleMatch(_ELLIPSIS_RULES[mark], BoundaryAction.NO_SENTENCE_END, start, end)
        elif match["dash"] or (mark == "." and not match["closers"]):
            continue
        elif word_lists.opens_sentence(next_word):
            yield from end_sentence_after(Rule.END_MARK_BEFORE_OPENER, start, end)
        elif is_quoted and mark != "." and _has_named_speaker(text, end, word_lists):
            yield RuleMatch(Rule.NAMED_SPEECH_TAG, BoundaryAction.NO_SENTENCE_END, start, end)


def match_direct_speech(text: str, word_lists: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for `? — спросил`, `?“, rief` and `offen.« Niemand` in `text`."""
    for match in _SPEECH_TAG_DASH.finditer(text):
        yield RuleMatch(Rule.SPEECH_TAG_DASH, BoundaryAction.NO_SENTENCE_END, *match.span())
    for match in _CLOSING_QUOTE.finditer(text):
        start, end = match.start("mark"), match.end()
        if match["continuation"]:
            end = match.end("continuation")
            yield RuleMatch(Rule.EMBEDDED_QUOTATION, BoundaryAction.NO_SENTENCE_END, start, end)
        elif match["word"] not in word_lists.abbreviations:
            yield from end_sentence_after(Rule.CLOSING_QUOTE, start, end)


def end_sentence_after(rule: Rule, start: int, end: int) -> Iterator[RuleMatch]:
    """Yields matches of `rule` that end a sentence at `end` and nowhere else after `start`."""
    yield RuleMatch(rule, BoundaryAction.NO_SENTENCE_END, start, end - 1)
    yield RuleMatch(rule, BoundaryAction.SENTENCE_END, start, end)


def _has_named_speaker(text: str, start: int, word_lists: WordLists) -> bool:
    match = _SPEAKER.match(text, start)
    verbs = match.captures("verb") if match else []
    return any(fold_typography(verb) in word_lists.speech_verbs for verb in verbs)
