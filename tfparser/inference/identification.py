"""Identifies the language of a paragraph from its words, its characters and the preceding text.

Word frequencies decide most paragraphs in microseconds. The byte n-gram model of `py3langid`
is slower and knows more languages, so it is consulted only for the rest.
All scores are natural logarithms.
"""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import NamedTuple

import numpy as np

from tfparser.inference.ngram_model import load_ngram_model
from tfparser.inference.word_frequencies import (
    WordFrequencies,
    extract_words,
    is_latin_word,
    join_words,
)
from tfparser.storage.bundled_models import ENGLISH

# Log-priors, relative to a supported language other than English.
_ENGLISH_PRIOR = 3.0
_UNSUPPORTED_PRIOR = -5.0
# The lists of these languages are much shorter than those of their bundled relatives.
_CLOSE_RELATIVES, _CLOSE_RELATIVE_PRIOR = frozenset({"af", "gl", "uk"}), -1.0
_CONFIDENT_MARGIN = 5.0  # between the best two scores
_UNSUPPORTED_MARGIN = 10.0  # for an unsupported language within a long text in another
_NGRAM_WEIGHT = 0.5  # n-grams overlap, so their log-likelihoods overstate the evidence
_UPPER_CASE_NGRAM_WEIGHT = 0.2  # text in capitals may consist of names
_DEFAULT_NGRAM_SCORE = -4.0  # of a language that the n-gram model lacks; its best one scores 0
_MISFIT_WEIGHT = 0.1  # of the word scores, if most words are in no list
_MIN_RELATIVE_SCORE = -2.0  # shared words alone do not exclude a close relative
# An unsupported language must lead the language of this rank by this n-gram score.
_SPREAD_RANK, _MIN_SPREAD, _MIN_RELATIVE_SPREAD = 6, 10.0, 4.0
_MIN_WORD_COUNT = 3  # of lower-case Latin words, for the n-grams or an unsupported language

# A language's log-prior grows with the logarithm of its recent word count.
_CONTEXT_WEIGHT = 1.0
_LONG_CONTEXT_WEIGHT, _LONG_CONTEXT_WORDS = 2.5, 100
_MAX_CONTEXT_WORDS = 2_000
_CONTEXT_DECAY = 0.98  # for each word in another language
_OVERRULED_DECAY = 0.1  # for each paragraph that only the context has kept in its language

_CONFIRMATION_SIZE, _SAMPLE_SIZE = 70, 600  # characters
_MAX_QUOTATION_WORDS = 10
_MAX_DEDUPLICATED_WORDS = 20
_SAMPLE_PART_COUNT = 3

# Languages whose close relative is not in the table, and shares nearly all frequent words.
_NGRAM_DEPENDENT_LANGUAGES = frozenset({"id"})  # Malay
# Labels of `py3langid` that differ from the code of the treebank that covers them.
_LANGUAGE_CODES = {"nn": "no", "wuu": "zh", "ku": "kmr", "se": "sme", "ary": "ar", "arz": "ar"}
_NO_LANGUAGE_LABEL = "zxx"


class Identification(NamedTuple):
    """The most probable language, and whether the others are much less probable."""

    language: str
    is_confident: bool
    word_count: int  # of the sample
    is_overruled: bool = False  # whether the words alone clearly indicate another language


@dataclass
class LanguageContext:
    """The languages of the recent text of one document."""

    word_counts: dict[str, float] = field(default_factory=dict)
    last_language: str | None = None

    def add_paragraph(self, identification: Identification) -> None:
        """Records the language of the next paragraph."""
        language, _, word_count, is_overruled = identification
        total = self.word_counts.pop(language, 0)
        total = total * _OVERRULED_DECAY if is_overruled else total + word_count
        decay = _CONTEXT_DECAY**word_count
        if counts := self.word_counts.items():
            self.word_counts = {
                other: count * decay for other, count in counts if count * decay >= 1
            }
        self.word_counts[language], self.last_language = min(total, _MAX_CONTEXT_WORDS), language

    def get_established_language(self) -> str | None:
        """Returns the last language if much recent text is in it, and `None` otherwise."""
        language = self.last_language
        return language if self.word_counts.get(language or "", 0) >= _LONG_CONTEXT_WORDS else None

    def compute_priors(self) -> dict[str, float]:
        """Returns what the context adds to the log-prior of each language."""
        priors = {
            language: _CONTEXT_WEIGHT * math.log1p(count)
            + _LONG_CONTEXT_WEIGHT * math.log1p(count / _LONG_CONTEXT_WORDS)
            for language, count in self.word_counts.items()
        }
        if language := self.last_language:  # it replaces English as the default
            priors[language] = priors.get(language, 0) + _ENGLISH_PRIOR
        return priors


class LanguageIdentifier:
    """Identifies languages, with a prior for those that have a model.

    Args:
        supported_languages: The codes of the languages that have a model.
    """

    def __init__(self, supported_languages: Collection[str]) -> None:
        self._supported_languages = frozenset(supported_languages)
        self._frequencies = _load_word_frequencies()
        self._languages = self._frequencies.languages
        self._indices = {language: index for index, language in enumerate(self._languages)}
        self._priors = np.array(list(map(self._get_prior, self._languages)))

    def identify_language(
        self, text: str, context: LanguageContext, can_defer: bool = False
    ) -> Identification:
        """Identifies the language of one paragraph, line or sentence.

        Args:
            text: The paragraph. Only a sample of a long one is read.
            context: The languages of the preceding text. It is not modified.
            can_defer: Whether the caller waits for more text if the result is not confident.
                A title of one or two words then does not load the n-gram model.

        Returns:
            The result, whose language may be an unsupported one.
        """
        established_language = context.get_established_language()
        if established_language and (result := self._confirm_language(text, established_language)):
            return result
        priors = context.compute_priors() or {ENGLISH: _ENGLISH_PRIOR}
        words = _sample_words(text)
        result = self._identify_by_words(words, priors)
        needs_ngrams = result.language not in priors and (
            result.language in _NGRAM_DEPENDENT_LANGUAGES
            or result.language not in self._supported_languages
        )
        if result.is_confident and not needs_ngrams:
            return result
        common_words = [word for word in words if word.islower() or not is_latin_word(word)]
        is_latin = _is_latin_text(common_words)
        if established_language and len(words) <= _MAX_QUOTATION_WORDS:
            is_other = result.language != established_language
            if not result.is_confident and (is_latin or is_other):
                return Identification(
                    established_language, False, len(words), is_other or result.is_overruled
                )
        if (is_latin or can_defer) and len(common_words) < _MIN_WORD_COUNT:
            return self._identify_short_text(words, priors)
        weight = _UPPER_CASE_NGRAM_WEIGHT if text.isupper() else _NGRAM_WEIGHT
        ngram_scores = _compute_ngram_scores(common_words, weight)
        scores = self._combine_scores(words, ngram_scores, priors)
        language = max(scores, key=scores.__getitem__)
        candidates = self._supported_languages.union(priors)
        if is_latin and language not in candidates:
            candidate_scores = {code: score for code, score in scores.items() if code in candidates}
            lead = scores[language] - max(candidate_scores.values())
            is_letter_list = sum(len(word) > 1 for word in common_words) * 4 < len(common_words)
            if is_letter_list or _is_spurious(language, result.language, ngram_scores):
                candidate_scores[context.last_language or ENGLISH] += _CONFIDENT_MARGIN
                lead = -math.inf
            if lead < (_UNSUPPORTED_MARGIN if established_language else 0):
                language = max(candidate_scores, key=candidate_scores.__getitem__)
                return Identification(language, False, len(words))
        margin = scores.pop(language) - max(scores.values())
        is_overruled = result.is_overruled and language in priors
        return Identification(language, margin >= _CONFIDENT_MARGIN, len(words), is_overruled)

    def _confirm_language(self, text: str, language: str) -> Identification | None:
        """The fast path: returns a result if words from the middle of `text` fit `language`."""
        if (index := self._indices.get(language)) is None:
            return None
        if (start := (len(text) - _CONFIRMATION_SIZE) // 2) > 0:
            words = extract_words(text[start : start + _CONFIRMATION_SIZE])[1:-1]
        else:
            words = extract_words(text)
        if not self._frequencies.is_best_language(words, index):
            return None
        return Identification(language, True, len(words))

    def _get_prior(self, language: str) -> float:
        if language in self._supported_languages:
            return 0.0
        return _CLOSE_RELATIVE_PRIOR if language in _CLOSE_RELATIVES else _UNSUPPORTED_PRIOR

    def _identify_by_words(self, words: Sequence[str], priors: dict[str, float]) -> Identification:
        word_scores, relative_scores = self._frequencies.score_words(words)
        scores = word_scores + self._priors
        for language, prior in priors.items():
            if language in self._indices:
                scores[self._indices[language]] += prior
        best = scores.argmax()
        best_score, best_word_score = scores[best], word_scores[word_scores.argmax()]
        scores[best] = word_scores[best] + relative_scores[best] + _UNSUPPORTED_PRIOR
        margin = best_score - scores[scores.argmax()]
        if not priors.keys() <= self._indices.keys():  # only the n-grams can confirm the context
            margin = 0
        is_overruled = best_word_score - word_scores[best] >= _CONFIDENT_MARGIN
        return Identification(
            self._languages[best], bool(margin >= _CONFIDENT_MARGIN), len(words), bool(is_overruled)
        )

    def _identify_short_text(
        self, words: Sequence[str], priors: dict[str, float]
    ) -> Identification:
        """Chooses among the supported languages and those of the context."""
        word_scores = self._frequencies.score_words(words)[0].tolist()
        scores = dict(zip(self._languages, word_scores, strict=True))
        candidates = sorted({ENGLISH, *self._supported_languages, *priors})
        language = max(candidates, key=lambda code: scores.get(code, 0) + priors.get(code, 0))
        return Identification(language, False, len(words))

    def _combine_scores(
        self, words: Sequence[str], ngram_scores: dict[str, float], priors: dict[str, float]
    ) -> dict[str, float]:
        """Combines the word scores with `ngram_scores`, for the languages that either has."""
        word_scores, relative_scores = self._frequencies.score_words(words)
        best = word_scores.argmax()
        # A language that the n-gram model lacks can only win if its words fit best.
        if word_scores[best] > 0:
            ngram_scores = {self._languages[best]: _DEFAULT_NGRAM_SCORE} | ngram_scores
        lowest_ngram_score = min(ngram_scores.values())
        unlisted_score = word_scores[best] + max(relative_scores[best], _MIN_RELATIVE_SCORE)
        if relative_scores[best] > _CONFIDENT_MARGIN:
            # No list fits. The language may still be a listed one, in another script or spelling.
            word_scores = unlisted_score + _MISFIT_WEIGHT * (word_scores - word_scores[best])
        listed_scores = dict(zip(self._languages, word_scores.tolist(), strict=True))
        return {
            language: listed_scores.get(language, unlisted_score)
            + ngram_scores.get(language, lowest_ngram_score)
            + self._get_prior(language)
            + priors.get(language, 0)
            for language in listed_scores | ngram_scores
        }


def _is_spurious(language: str, word_language: str, ngram_scores: dict[str, float]) -> bool:
    """Returns whether `language` has only won among many that fit the n-grams about equally.

    That happens to slang, names and codes. `word_language` is the one that the words indicate.
    """
    if language == word_language or language not in ngram_scores:
        return False
    threshold_score = sorted(ngram_scores.values())[-_SPREAD_RANK]
    is_relative = word_language != ENGLISH and ngram_scores.get(word_language, 0) > threshold_score
    minimum = _MIN_RELATIVE_SPREAD if is_relative else _MIN_SPREAD
    return ngram_scores[language] - threshold_score < minimum


def _sample_words(text: str) -> list[str]:
    """Returns the words in a sample of `text`, with only likely names capitalized."""
    if len(text) > _SAMPLE_SIZE:
        part_size = _SAMPLE_SIZE // _SAMPLE_PART_COUNT
        step = (len(text) - part_size) // (_SAMPLE_PART_COUNT - 1)
        parts = (text[start : start + part_size] for start in range(0, len(text), step))
        text = " ".join(map(_drop_truncated_words, islice(parts, _SAMPLE_PART_COUNT)))
    words = extract_words(text)
    if len(words) <= _MAX_DEDUPLICATED_WORDS:
        words = list(dict.fromkeys(words))  # a repeated exclamation is not more evidence
    if len(words) >= _MIN_WORD_COUNT and text.isupper():
        return [word.lower() for word in words]
    if len(words) > _MIN_WORD_COUNT and words[1].islower():
        words[0] = words[0].lower()
    return words


def _drop_truncated_words(part: str) -> str:
    """Removes the first and last word of a slice of text, unless its script has no spaces."""
    start, end = part.find(" "), part.rfind(" ")
    return part[start:end] if 2 * (end - start) > len(part) else part


def _is_latin_text(words: Sequence[str]) -> bool:
    """Ignores a single letter of another script, which may be a symbol such as π."""
    return sum(len(word) for word in words if not is_latin_word(word)) <= 1


def _compute_ngram_scores(words: Sequence[str], weight: float) -> dict[str, float]:
    """Returns the log-likelihood of `words` in each language, multiplied by `weight`."""
    scores: dict[str, float] = {}
    ranking = load_ngram_model().rank(join_words(words))
    for label, score in ranking:
        if label != _NO_LANGUAGE_LABEL:
            scores.setdefault(_LANGUAGE_CODES.get(label, label), weight * (score - ranking[0][1]))
    return scores


_load_word_frequencies = cache(WordFrequencies)
