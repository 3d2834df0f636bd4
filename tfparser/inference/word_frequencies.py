"""Word frequencies and alphabets of many languages, as evidence of a text's language."""

import re
from array import array
from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache, reduce
from operator import or_
from pathlib import Path
from zlib import crc32

import numpy as np
import regex
from numpy.typing import NDArray

from tfparser.text.word_forms import normalize_unicode

TABLE_PATH = Path(__file__).with_name("word_frequencies.npz")
COST_SCALE = 2  # a stored cost is `-log(frequency) * COST_SCALE`

_SCORE_SCALE = 16  # scores are summed as integers
_MAX_RELATIVE_SCORE = 3 * _SCORE_SCALE
_CACHE_SIZE = 2**15
_MAX_WORD_LENGTH = 40
# The frequency assumed for a word that a language's list lacks, as a negative logarithm.
_MISSING_WORD_COST = 14.0
_MISSING_LETTER_COST, _MISSING_LATIN_LETTER_COST = 5.0, 2.0
# Multiplies a list's miss rate, as its score for a word that only other lists have.
_COVERAGE_WEIGHT, _MAX_COVERAGE_SCORE = 7.0, 2.2
_NAME_WEIGHT = 0.3  # of a capitalized word, which may occur in any language
# The fraction of a language's listed words that an unlisted relative is assumed not to use.
_RELATIVE_DISTANCE = 0.35

# Han, kana and Hangul characters count as one word each.
_SYLLABIC = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7a3"
_WORD = regex.compile(
    rf"[{_SYLLABIC}]|[[\p{{L}}\p{{M}}]--[{_SYLLABIC}]]{{1,{_MAX_WORD_LENGTH}}}(?:'(?=\p{{L}}))?",
    regex.VERSION1,
)
# The same for Latin and Cyrillic text without combining marks, several times faster.
_LETTER = "[A-Za-zÀ-ÖØ-öø-ɏЀ-ҁҊ-ԯ]"
_SIMPLE_WORD = re.compile(rf"{_LETTER}{{1,{_MAX_WORD_LENGTH}}}(?:'(?={_LETTER}))?")
_COMPLEX_CHARACTER = re.compile("[^\0-\u024f\u0400-\u0481\u048a-\u052f\u2000-\u206f]")
_INSERTED_SPACE = re.compile(rf"(?<=['{_SYLLABIC}]) ")
_ADDRESS = re.compile(r"\w[/@_=\\]\w|://")
_ADDRESS_CHARACTER = re.compile(r"[/@_=\\]")
_FIRST_NON_LATIN_LETTER = "\u0370"


def extract_words(text: str) -> list[str]:
    """Returns the runs of letters in `text`, except those in URLs, paths and identifiers."""
    if not text.isascii():
        text = normalize_unicode(text, "NFKC").replace("’", "'")
    if _ADDRESS_CHARACTER.search(text):
        # In a script without spaces, an address is not delimited by whitespace.
        text = " ".join(
            chunk for chunk in text.split() if not _ADDRESS.search(chunk) or max(chunk) >= "\u3040"
        )
    return (_WORD if _COMPLEX_CHARACTER.search(text) else _SIMPLE_WORD).findall(text)


def join_words(words: Sequence[str]) -> str:
    """Returns the result of `extract_words` as text, with spaces only where its script has them."""
    return _INSERTED_SPACE.sub("", " ".join(words))


def hash_word(word: str) -> int:
    """Returns the key of the lower-case `word` in the table."""
    return crc32(word.encode())


def is_latin_word(word: str) -> bool:
    """Returns whether `word` starts with a letter of the Latin script."""
    return word[0] < _FIRST_NON_LATIN_LETTER or "\u1e00" <= word[0] <= "\u1eff"


class WordFrequencies:
    """A unigram model for each language, which `scripts.identification` builds.

    Attributes:
        languages: The language codes, in the order of the scores.
    """

    def __init__(self, path: Path = TABLE_PATH) -> None:
        with np.load(path) as table:
            self.languages: list[str] = table["languages"].tolist()
            self._hashes = np.cumsum(table["hash_deltas"], dtype=np.uint32).data
            self._language_indices = table["language_indices"].tobytes()
            self._costs = table["costs"].tobytes()
            self._alphabets = [frozenset(letters) for letters in table["alphabets"].tolist()]
            miss_rates = table["miss_rates"]
        relative_miss_rates = miss_rates + (1 - miss_rates) * _RELATIVE_DISTANCE
        miss_scores = np.log(relative_miss_rates / miss_rates) * _SCORE_SCALE
        self._hit_score = round(np.log(1 - _RELATIVE_DISTANCE) * _SCORE_SCALE)
        self._name_row = array("h", [0] * 2 * len(self.languages))
        self._word_row = array("h", [0] * len(self.languages) + miss_scores.astype(int).tolist())
        coverage = np.minimum(_COVERAGE_WEIGHT * miss_rates, _MAX_COVERAGE_SCORE)
        coverage_scores = (coverage * _SCORE_SCALE).astype(int).tolist()
        self._listed_word_row = array("h", coverage_scores) + self._word_row[len(self.languages) :]
        self._get_row = lru_cache(_CACHE_SIZE)(self._compute_row)
        self._get_letter_mask = lru_cache(_CACHE_SIZE)(self._compute_letter_mask)
        self._get_letter_scores = lru_cache(_CACHE_SIZE)(self._compute_letter_scores)

    def score_words(self, words: Sequence[str]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Scores `words` in each language.

        Args:
            words: The result of `extract_words`.

        Returns:
            The log-likelihood of each language, up to a constant, and for each language the
            log-odds that the words are in a relative that the table lacks.
        """
        totals = self._get_rows(words).sum(0, np.int32) / _SCORE_SCALE
        return totals[: len(self.languages)], totals[len(self.languages) :]

    def is_best_language(self, words: Sequence[str], index: int) -> bool:
        """Returns whether no language fits at most 100 `words` better than that at `index`.

        That includes an unlisted relative, unless its log-odds are low.
        """
        totals, count = np.add.reduce(self._get_rows(words), 0, np.int16), len(self.languages)
        best_score = totals.item(totals[:count].argmax())
        return bool(
            totals.item(index) == best_score and totals.item(count + index) < _MAX_RELATIVE_SCORE
        )

    def _get_rows(self, words: Sequence[str]) -> NDArray[np.int16]:
        """Returns an array of shape `[words, 2 * languages]`."""
        content = b"".join(map(self._get_row, words))
        return np.ndarray((len(words), 2 * len(self.languages)), np.int16, content)

    def _compute_row(self, word: str) -> bytes:
        """Returns both scores of one word for all languages, as 16-bit integers."""
        lower_word, language_count = word.lower(), len(self.languages)
        is_name = word != lower_word
        scale = _SCORE_SCALE * (_NAME_WEIGHT if is_name else 1)
        key, hashes = hash_word(lower_word), self._hashes
        index = bisect_left(hashes, key)
        is_listed = index < len(hashes) and hashes[index] == key
        word_row = self._listed_word_row if is_listed else self._word_row
        row = (self._name_row if is_name else word_row)[:]
        while index < len(hashes) and hashes[index] == key:
            language_index = self._language_indices[index]
            row[language_index] = int(
                (_MISSING_WORD_COST - self._costs[index] / COST_SCALE) * scale
            )
            row[language_count + language_index] = 0 if is_name else self._hit_score
            index += 1
        if word.isascii():
            return row.tobytes()
        # A name in another script is evidence, unlike a Latin name with an accent.
        if is_latin_word(word):
            cost = int(_MISSING_LATIN_LETTER_COST * scale)
        else:
            cost = int(_MISSING_LETTER_COST * _SCORE_SCALE)
        language_mask = reduce(or_, map(self._get_letter_mask, lower_word))
        return np.add(self._get_letter_scores(language_mask, cost), row).tobytes()

    def _compute_letter_mask(self, letter: str) -> int:
        """Returns a bit for each language, which is set if its alphabet lacks `letter`."""
        if letter.isascii():
            return 0
        return sum(1 << i for i, alphabet in enumerate(self._alphabets) if letter not in alphabet)

    def _compute_letter_scores(self, language_mask: int, cost: int) -> NDArray[np.int16]:
        """Returns a row that subtracts `cost` from the languages in `language_mask`."""
        bits = np.array([language_mask >> i & 1 for i in range(len(self.languages))], np.int16)
        return np.concatenate([-cost * bits, cost * bits])
