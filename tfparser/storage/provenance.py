"""Records a model's training data, including inherited data, and compares models' languages."""

import hashlib
import re
import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tfparser.text.sentence import Sentence
from tfparser.text.word_forms import fold_lowercase, fold_typography

type Scores = dict[str, float]  # by metric

# The stored keys of a `Provenance`.
_VERSION_KEY = "tfparser"
_LANGUAGES_KEY = "languages"
_SOURCES_KEY = "sources"
_DEV_SCORES_KEY = "dev_scores"
_FOLD_SCORES_KEY = "fold_scores"
_TEST_SCORES_KEY = "test_scores"
LANGUAGE_SCORES_KEY = "language_scores"
_COMMON_WORDS_KEY = "common_words"

COMMON_WORD_COUNT = 1_000
_COMPARED_WORD_COUNT = 100
# A fraction of running text. Only the closest relatives, such as Galician, also reach it.
_MIN_SHARED_FRACTION = 0.6
_LANGUAGE_CODE_PATTERN = re.compile("[a-z]{2,3}")


def hash_sentence(sentence: Sentence) -> str:
    """Hashes the text of `sentence` alone, so that another release or tokenization matches."""
    text = "".join(sentence.get_token_forms())
    return hashlib.sha256("".join(fold_typography(text).split()).encode()).hexdigest()[:16]


def summarize_fold_scores(fold_scores: Sequence[Scores]) -> Iterator[str]:
    """Yields each metric's mean and standard deviation over `fold_scores`, as text."""
    for metric in fold_scores[0]:
        values = [scores[metric] for scores in fold_scores]
        yield f"{metric} {statistics.mean(values):.2f} ± {statistics.stdev(values):.2f}"


@dataclass(frozen=True)
class Provenance:
    """The training data and the scores of a model.

    Attributes:
        tfparser_version: The version of tfparser that trained the model.
        languages: The languages of its treebanks. An entry is None for a file without `lang`.
        sources: The data sources. The key `via` names the model that one was inherited from.
        dev_scores: The dev scores, by evaluation setting.
        fold_scores: The scores of each cross-validation fold.
        test_scores: The test scores of a published model, by evaluation setting.
        language_scores: The rows that `tfparser models` lists for a published model.
        common_words: The result of `join_common_words` for the training data.
        sentence_hashes: The result of `hash_sentence` for each training sentence.
    """

    tfparser_version: str
    languages: list[str | None]
    sources: list[dict[str, Any]]
    dev_scores: dict[str, Scores] = field(default_factory=dict)
    fold_scores: list[Scores] = field(default_factory=list)
    test_scores: dict[str, Scores] = field(default_factory=dict)
    language_scores: list[dict[str, Any]] = field(default_factory=list)
    common_words: str = ""
    sentence_hashes: frozenset[str] = frozenset()

    def has_seen(self, sentence: Sentence) -> bool:
        """Returns whether `sentence` is in the training data."""
        return hash_sentence(sentence) in self.sentence_hashes

    def list_inherited_sources(
        self, model_name: str, excluded_types: Collection[str]
    ) -> list[dict[str, Any]]:
        """Returns the sources to record for a model that has learned from this one.

        Args:
            model_name: The name of this model, which each source gets under the key `via`.
            excluded_types: The types of source, such as `"lexicon"`, that are not inherited.
        """
        return [
            source | {"via": model_name}
            for source in self.sources
            if source.keys().isdisjoint(excluded_types)
        ]

    def to_json(self) -> dict[str, Any]:
        """Returns the JSON object for `config.json`. The hashes are stored in a separate file."""
        return {
            _VERSION_KEY: self.tfparser_version,
            _LANGUAGES_KEY: self.languages,
            _SOURCES_KEY: self.sources,
            _DEV_SCORES_KEY: self.dev_scores,
            _FOLD_SCORES_KEY: self.fold_scores,
            _TEST_SCORES_KEY: self.test_scores,
            LANGUAGE_SCORES_KEY: self.language_scores,
            _COMMON_WORDS_KEY: self.common_words,
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any], sentence_hashes: frozenset[str]) -> Provenance:
        """Restores a provenance from the result of `to_json` and its `sentence_hashes`.

        Raises:
            KeyError: If `stored` lacks a key that every model format has.
        """
        return cls(
            tfparser_version=stored[_VERSION_KEY],
            languages=stored[_LANGUAGES_KEY],
            sources=stored[_SOURCES_KEY],
            dev_scores=stored.get(_DEV_SCORES_KEY, {}),
            fold_scores=stored.get(_FOLD_SCORES_KEY, []),
            test_scores=stored.get(_TEST_SCORES_KEY, {}),
            language_scores=stored.get(LANGUAGE_SCORES_KEY, []),
            common_words=stored.get(_COMMON_WORDS_KEY, ""),
            sentence_hashes=sentence_hashes,
        )


class OverlapCounter:
    """Counts the sentences that a model, or one that it was initialized from, was trained on."""

    def __init__(self, provenance: Provenance) -> None:
        self._provenance = provenance
        # Both are keyed by whether the sentence is in the training data.
        self._sentence_counts, self._word_counts = Counter[bool](), Counter[bool]()

    def count_sentences(self, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
        """Yields `sentences` unchanged, and counts each one."""
        for sentence in sentences:
            is_seen = self._provenance.has_seen(sentence)
            self._sentence_counts[is_seen] += 1
            self._word_counts[is_seen] += len(sentence)
            yield sentence

    def format_warning(self, split_name: str) -> str | None:
        """Describes the overlap of the data called `split_name`, or returns None if it has none."""
        if not (seen_count := self._sentence_counts[True]):
            return None
        word_fraction = self._word_counts[True] / self._word_counts.total()
        return (
            f"{seen_count:,} of {self._sentence_counts.total():,} {split_name} sentences "
            f"({word_fraction:.1%} of the words) are in the model's training data, "
            "which inflates its scores."
        )


def join_common_words(forms: Iterable[str]) -> str:
    """Returns the most frequent lowercased words of `forms`, in that order, space-separated."""
    counts = Counter(word for form in forms for word in fold_lowercase(form).split())
    words = [word for word, _ in counts.most_common() if any(map(str.isalpha, word))]
    return " ".join(words[:COMMON_WORD_COUNT])


def is_same_language(first: Provenance, second: Provenance) -> bool:
    """Returns whether the models of `first` and `second` were trained on the same language.

    Language codes decide. `lang` is optional and may be any name, however, so without two codes
    the most frequent words are compared.
    """
    languages = [*first.languages, *second.languages]
    if None not in languages and set(first.languages) == set(second.languages):
        return True
    are_codes = all(name and _LANGUAGE_CODE_PATTERN.fullmatch(name) for name in languages)
    if len(languages) > 2 or are_codes:
        return False
    shorter, longer = sorted((first.common_words.split(), second.common_words.split()), key=len)
    if not shorter:  # the model has no record of its words
        return bool(first.sentence_hashes & second.sentence_hashes)
    # By Zipf's law, a word's frequency is inversely proportional to its rank.
    frequencies = {word: 1 / (rank + 3) for rank, word in enumerate(shorter[:_COMPARED_WORD_COUNT])}
    shared_frequency = sum(frequencies[word] for word in frequencies.keys() & longer)
    return shared_frequency >= _MIN_SHARED_FRACTION * sum(frequencies.values())
