"""Segmentation rules for Chinese and Japanese quotations, brackets and Latin words."""

from collections.abc import Iterator

import regex

from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch
from tfparser.segmentation.punctuation import end_sentence_after
from tfparser.segmentation.wordlists import WordLists

_IDEOGRAPH_OR_KANA = r"[\p{Han}\p{Hiragana}\p{Katakana}ー]"
# A Japanese particle or copula, unless it only begins a word that opens sentences.
_PARTICLE = r"""(?:(?!と(?:ころ|ても|にかく|りわけ|はいえ|きどき|なり|もかく)|で[もは]、|でも
        |も(?:ちろん|う|し|っと|ともと|のの)|は(?:じめ|い|っきり)|や(?:はり|がて|っと|っぱり)
        |だ(?:から|が|けど)|ですから|にもかかわらず)
    (?:[とのをがはにでもやへだ]|って|など|なんて|から|より))"""
_CHINESE_SPEECH_TAG = (
    r"[^。！？，,“「\f]{0,14}?(?:[说說道问問喊]|表示|回答|[补補]充)[道着著]?(?:。|[，,][ ]?[“「])"
)
_JAPANESE_SPEECH_TAG = (
    r"[^。！？、「\f]{1,14}?[はが](?:言う|言った|語る|語った|述べた|話す|話した)[。、]"
)
_CONTINUATION = regex.compile(
    rf"""[ \n]?(?:[、，,。；;：:）)…—]|的(?![确確士])|之[类類]|{_PARTICLE}
    |{_CHINESE_SPEECH_TAG}|{_JAPANESE_SPEECH_TAG})""",
    regex.VERBOSE,
)
_END_MARK = regex.compile(
    r"(?P<mark>[。！？][。！？!?]{0,9}+|[!?]{1,9}+(?=[」』”]))(?P<closers>[」』”’]{0,3}+)"
)
_BEFORE_NEW_SENTENCE = regex.compile(
    rf"(?<![A-Za-z].)[ \n]?(?:{_IDEOGRAPH_OR_KANA}|[「『“《\dA-Za-z])"
)
_QUOTATION = regex.compile(r"「[^「」\f]{1,80}+」|『[^『』\f]{1,80}+』|“[^“”\f]{1,80}+”")
_BRACKETS = regex.compile(
    r"《[^《》\f]{1,60}+》|〈[^〈〉\f]{1,60}+〉|【[^【】\f]{1,60}+】|（[^（）\f]{1,60}+）"
)
_LATIN_WORD = regex.compile(
    rf"[A-Za-z](?<=(?:{_IDEOGRAPH_OR_KANA}|[、，。\f]).)[A-Za-z]{{2,30}}+(?={_IDEOGRAPH_OR_KANA})"
)
_QUOTATION_MARK = regex.compile(r'["“”「」『』《》]')


def match_end_marks(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields the matches for full-width end marks in `text`, and the quotes around them."""
    for match in _END_MARK.finditer(text):
        start, end = match.span()
        if not match["closers"]:
            if not _CONTINUATION.match(text, end) and _BEFORE_NEW_SENTENCE.match(text, end):
                yield from end_sentence_after(Rule.FULL_WIDTH_END_MARK, start, end)
        elif _CONTINUATION.match(text, end):
            yield RuleMatch(Rule.SPEECH_TAG, BoundaryAction.NO_SENTENCE_END, start, end)
        else:
            yield from end_sentence_after(Rule.CLOSING_QUOTE, start, end)
    for match in _QUOTATION.finditer(text):
        if _END_MARK.search(match[0]) and _CONTINUATION.match(text, match.end()):
            yield RuleMatch(Rule.EMBEDDED_QUOTATION, BoundaryAction.NO_SENTENCE_END, *match.span())
    for match in _BRACKETS.finditer(text):
        if _END_MARK.search(match[0]):
            # A parenthesis may be a whole sentence, but a title is always part of one.
            end = match.end() - (match[0][0] in "（【")
            yield RuleMatch(
                Rule.BRACKETED_END_MARK, BoundaryAction.NO_SENTENCE_END, match.start(), end
            )


def match_foreign_tokens(text: str, _: WordLists) -> Iterator[RuleMatch]:
    """Yields a token for each quotation mark, and each Latin word between ideographs or kana."""
    for match in _LATIN_WORD.finditer(text):
        yield RuleMatch(Rule.LATIN_WORD, BoundaryAction.TOKEN, *match.span())
    for match in _QUOTATION_MARK.finditer(text):
        yield RuleMatch(Rule.QUOTATION_MARK, BoundaryAction.TOKEN, *match.span())
