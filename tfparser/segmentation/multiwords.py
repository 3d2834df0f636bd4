"""Expands multiword tokens into words, by dictionary or by pattern."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from tfparser.segmentation.clitics import CliticPatterns, get_ending
from tfparser.text.sentence import Sentence
from tfparser.text.symbols import APOSTROPHES
from tfparser.text.word_forms import fold_typography, normalize_unicode
from tfparser.utils.arrays import Bools

_TO_ASCII_APOSTROPHE = str.maketrans(dict.fromkeys(APOSTROPHES, "'"))


@dataclass(frozen=True)
class Expander:
    """Expands the multiword tokens of one treebank.

    Attributes:
        expansions: The most frequent expansion of each token, all in lowercase.
        certain: The keys of `expansions` that never occurred as a single word.
        patterns: The patterns for other tokens. If None, the network's split is used unchecked.
    """

    expansions: dict[str, list[str]]
    certain: frozenset[str] = frozenset()
    patterns: CliticPatterns | None = None

    @classmethod
    def fit(cls, sentences: Iterable[Sentence], generated: Iterable[Sentence] = ()) -> Expander:
        """Learns the dictionary from `sentences`, and the patterns also from `generated`."""
        expansions, single_words = collect_expansions(sentences)
        patterns = CliticPatterns.fit(collect_expansions(generated)[0] | expansions, single_words)
        return cls(expansions, frozenset(expansions.keys() - single_words), patterns)

    def merge_with(self, other: Expander) -> Expander:
        """Adds the tokens and patterns of `other`. The network decides when to expand those."""
        patterns = self.patterns
        if patterns and other.expansions:
            patterns = patterns.merge_with(
                other.patterns or CliticPatterns.fit(other.expansions, ())
            )
        return Expander(other.expansions | self.expansions, self.certain, patterns)

    def find_certain(self, tokens: Sequence[str]) -> Bools:
        """Returns whether each of `tokens` is a multiword token whatever the network predicts."""
        keys = {token: _normalize_token(token) for token in set(tokens)} if self.expansions else {}
        matches = {token for token, key in keys.items() if key in self.certain}
        if endings := self.patterns and self.patterns.endings:
            matches.update(token for token, key in keys.items() if get_ending(key) in endings)
        return np.fromiter(map(matches.__contains__, tokens), bool, len(tokens))

    def expand(self, token: str, predicted_words: Iterable[str]) -> list[str]:
        """Returns the words of `token`, given the network's split `predicted_words`."""
        # CoNLL-U allows no space in a multiword token, and some treebanks have no such tokens.
        if " " in token or not self.expansions:
            return [token]
        key = _normalize_token(token)
        if (words := self.expansions.get(key)) is None:
            if self.patterns is None:
                return list(predicted_words)
            words = self.patterns.expand(key, list(map(_normalize_token, predicted_words)))
        return _restore_spelling(token, key, words) if len(words) > 1 else [token]


def collect_expansions(sentences: Iterable[Sentence]) -> tuple[dict[str, list[str]], set[str]]:
    """Returns the most frequent words of each multiword token, and all single-word tokens."""
    counts_by_token: defaultdict[str, Counter[tuple[str, ...]]] = defaultdict(Counter)
    single_words = set()
    for sentence in sentences:
        for token, words in sentence.tokens():
            if len(words) > 1:
                expansion = tuple(_normalize_token(word.form) for word in words)
                counts_by_token[_normalize_token(token.form)][expansion] += 1
            else:
                single_words.add(token.form)
    expansions = {key: list(counts.most_common(1)[0][0]) for key, counts in counts_by_token.items()}
    return expansions, set(map(_normalize_token, single_words))


def find_word_boundaries(token: str, words: Sequence[str]) -> set[int]:
    """Returns the offsets in `token` between `words`, by matching them from both ends."""
    offsets, token = set(), token.lower()
    start, end = 0, len(token)
    for word in words[:-1]:
        if not token.startswith(word.lower(), start):
            break
        offsets.add(start := start + len(word))
    for word in reversed(words[1:]):
        if not token.endswith(word.lower(), start, end):
            break
        offsets.add(end := end - len(word))
    return offsets - {0, len(token)}


def _restore_spelling(token: str, key: str, words: list[str]) -> list[str]:
    """Gives the lowercase `words` the case and the apostrophe of `token`."""
    if "".join(words) == key and len(key) == len(token):
        ends = list(accumulate(map(len, words)))
        return [token[end - len(word) : end] for word, end in zip(words, ends, strict=True)]
    if apostrophe := next(filter(APOSTROPHES.__contains__, token), None):
        words = [word.replace("'", apostrophe) for word in words]
    if len(token) > 1 and token.isupper():
        words = [word.upper() for word in words]
    elif token[0].isupper():
        words = [words[0].capitalize(), *words[1:]]
    return list(map(normalize_unicode, words))  # Lowercasing decomposes "İ".


def _normalize_token(form: str) -> str:
    return (
        form if form.isascii() else fold_typography(form.translate(_TO_ASCII_APOSTROPHE))
    ).lower()
