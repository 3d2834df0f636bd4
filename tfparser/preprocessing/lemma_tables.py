"""A treebank's lemma dictionary, and statistics on how its lemmas relate to a lemma list."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

from tfparser.preprocessing.lemma_lists import (
    COMPOUND_SEPARATOR,
    LemmaList,
    load_lemma_list,
    remove_separators,
)

NAME_TAG, VERB_TAG = "PROPN", "VERB"
PARTICLE_RELATION = "compound:prt"
ENDING_LENGTH, MAX_STORED_ENDINGS = 2, 16

# The names of the statistics in `LemmaStatistics.counts`. They are stored in models.
IS_FORM = "is_form"  # the lemma equals the form
KEEPS_CAPITAL = "keeps_capital"  # a capitalized form has a capitalized lemma
IS_LISTED = "is_listed"  # the list has the lemma
LIST_AGREES = "list_agrees"  # the list gives the form this lemma
HAS_ENDING = "has_ending"  # the lemma has this ending
SIBLING_AGREES = "sibling_agrees"  # the list gives this lemma to the form with another ending
JOINS_PARTICLE = "joins_particle"  # the lemma of a verb includes its detached particle
MARKS_PREFIX = "marks_prefix"  # a verb lemma has `COMPOUND_SEPARATOR` after this prefix

_INVARIANT_RATE = 0.98
_MIN_LIST_COVERAGE = 0.7
_PRIOR_AGREEMENT = 0.4
_PRIOR_WEIGHT = 3.0  # of a coarser context, in observations
_MIN_ENDING_TOTAL, _MIN_ENDING_RATE = 50, 0.005
_MAX_CLOSED_ENDINGS, _MIN_CLOSED_COVERAGE = 8, 0.93
_MIN_NAME_CAPITAL_RATE = 0.9
_TRUNCATION_DISCOUNT = 0.25  # on the vote of a sibling, for each character that it lacks
_MIN_SIBLING_LENGTH = 5  # a shorter form shares its stem with unrelated words

_DICTIONARY_KEY, _STATISTICS_KEY = "dictionary", "statistics"
_LIST_NAME_KEY, _COUNTS_KEY = "list_name", "counts"

type Counts = dict[str, dict[str, list[int]]]


@dataclass(frozen=True)
class LemmaStatistics:
    """The lemma conventions of a treebank, counted over its distinct gold words.

    Attributes:
        list_name: The lemma list of the treebank's language, if there is one.
        counts: `[positive_count, total_count]` by statistic and context. A context is a UPOS,
            followed by further tab-separated conditions.
    """

    list_name: str | None = None
    counts: Counts = field(default_factory=dict)

    def merge_with(self, other: LemmaStatistics) -> LemmaStatistics:
        """Returns the sum of these counts and those of `other`."""
        counts: Counts = {}
        for name, table in (*self.counts.items(), *other.counts.items()):
            for context, pair in table.items():
                previous = counts.setdefault(name, {}).get(context, [0, 0])
                counts[name][context] = [previous[0] + pair[0], previous[1] + pair[1]]
        return LemmaStatistics(self.list_name or other.list_name, counts)

    @property
    def lemma_list(self) -> LemmaList:
        """The list, which is opened on first use. It requires a `list_name`."""
        assert self.list_name
        return load_lemma_list(self.list_name)

    @cached_property
    def invariant_tags(self) -> set[str]:
        """The UPOS tags whose lemma is practically always the form."""
        return self._select_contexts(IS_FORM, _INVARIANT_RATE)

    @cached_property
    def capitalized_tags(self) -> set[str]:
        """The UPOS tags whose lemmas keep the capital of the form."""
        return {NAME_TAG, *self._select_contexts(KEEPS_CAPITAL, 0.5)}

    @cached_property
    def listed_tags(self) -> set[str]:
        """The UPOS tags whose lemmas are mostly in the list, and so follow its conventions."""
        return self._select_contexts(IS_LISTED, _MIN_LIST_COVERAGE)

    @cached_property
    def particle_separator(self) -> str | None:
        """What joins a detached particle to its verb's lemma, or None if it is not joined."""
        return min(self._select_contexts(JOINS_PARTICLE, 0.5), default=None)

    @cached_property
    def marked_prefixes(self) -> tuple[str, ...]:
        """The verb prefixes that `COMPOUND_SEPARATOR` follows, the longest first."""
        prefixes = self._select_contexts(MARKS_PREFIX, 0.45)
        return tuple(sorted(prefixes, key=lambda prefix: (-len(prefix), prefix)))

    @cached_property
    def closed_endings(self) -> dict[str, tuple[str, ...]]:
        """The lemma endings of each UPOS that has only a few, such as those of infinitives."""
        rates: dict[str, dict[str, float]] = {}
        for context, (count, total) in self.counts.get(HAS_ENDING, {}).items():
            upos, ending = context.split("\t")
            if total >= _MIN_ENDING_TOTAL and count / total >= _MIN_ENDING_RATE:
                rates.setdefault(upos, {})[ending] = count / total
        return {
            upos: tuple(endings)
            for upos, endings in rates.items()
            if sum(sorted(endings.values())[-_MAX_CLOSED_ENDINGS:]) >= _MIN_CLOSED_COVERAGE
        }

    @cached_property
    def sibling_edits(self) -> dict[str, list[tuple[int, str]]]:
        """By UPOS, the `(removed_length, suffix)` pairs that give another form of a lemma."""
        edits: dict[str, list[tuple[int, str]]] = {}
        for context in self.counts.get(SIBLING_AGREES, {}):
            upos, removed_length, suffix = context.split("\t")
            edits.setdefault(upos, []).append((int(removed_length), suffix))
        return edits

    def has_valid_ending(self, lemma: str, upos: str) -> bool:
        """Returns whether `lemma` ends as lemmas of `upos` do."""
        endings = self.closed_endings.get(upos)
        return endings is None or lemma.endswith(endings)

    def is_listed(self, lemma: str, upos: str) -> bool:
        """Returns whether the list has `lemma`, and it may be a lemma of `upos`."""
        if not self.has_valid_ending(lemma, upos):
            return False
        return self.lemma_list.has_lemma(lemma)

    def is_common_lemma_of_name(self, form: str, lemma: str, upos: str) -> bool:
        """Returns whether `form` and `upos` are a name's, and `lemma` is a common word's."""
        if upos != NAME_TAG or not form[:1].isupper() or not lemma.islower():
            return False
        if self._names_keep_capitals:
            return True
        if not self.list_name or lemma == form.lower():
            return False
        return (self.lemma_list.get_lemma(lemma) or "").islower()

    def find_listed_lemma(self, form: str, upos: str) -> str | None:
        """Returns the list's lemma of `form` in the treebank's spelling for `upos`, or None."""
        if upos in self.capitalized_tags and form[:1].isupper():
            # The lists capitalize acronyms like ordinary words.
            lemma = None if form.isupper() else self.lemma_list.get_lemma(form)
            return self._adapt_separators(lemma, upos) if lemma and lemma[0].isupper() else None
        if not (lemma := self.lemma_list.get_lemma(form.lower())):
            return None
        if not self.has_valid_ending(lemma, upos):  # French `lus` leads to `lu`, and then `lire`
            lemma = self.lemma_list.get_lemma(lemma) or lemma
        return self._adapt_separators(lemma.lower(), upos)

    def find_sibling_lemma(self, form: str, upos: str) -> str | None:
        """Returns the list's lemma of other forms with the stem of `form`.

        The list has one lemma for each form, so Spanish `friega` is only a noun there. `friegan`
        still leads to the verb `fregar`.
        """
        if len(form) < _MIN_SIBLING_LENGTH or not form.isalpha():
            return None
        votes: defaultdict[str, float] = defaultdict(float)
        for removed_length, suffix in self.sibling_edits.get(upos, ()):
            lemma = self.find_listed_lemma(form[: len(form) - removed_length] + suffix, upos)
            if lemma and self.has_valid_ending(lemma, upos):
                votes[lemma] += _TRUNCATION_DISCOUNT**removed_length
        return max(votes, key=votes.__getitem__, default=None)

    def remove_detached_particle(self, form: str, lemma: str, upos: str) -> str:
        """Returns `lemma` of `upos` without a marked particle that is not a part of `form`."""
        if upos != VERB_TAG or not self.particle_separator:
            return lemma
        particle, _, stem = lemma.partition(self.particle_separator)
        return stem if stem and not form.lower().startswith(particle) else lemma

    def estimate_agreement(self, form: str, listed_lemma: str, upos: str) -> float:
        """Returns the probability that the treebank gives `form` the list's `listed_lemma`."""
        table, probability = self.counts.get(LIST_AGREES, {}), _PRIOR_AGREEMENT
        for context in self.list_agreement_contexts(form, listed_lemma, upos):
            if context not in table:
                break
            count, total = table[context]
            probability = (count + _PRIOR_WEIGHT * probability) / (total + _PRIOR_WEIGHT)
        return probability

    def list_agreement_contexts(self, form: str, listed_lemma: str, upos: str) -> list[str]:
        """Returns the `LIST_AGREES` contexts of a word and its `listed_lemma`, coarsest first."""
        form, lemma = form.lower(), listed_lemma.lower()
        coarse = f"{upos}\t{form == lemma:d}{self.has_valid_ending(listed_lemma, upos):d}"
        medium = f"{coarse}\t{lemma[-ENDING_LENGTH:]}"
        return [coarse, medium, f"{medium}\t{form[-ENDING_LENGTH:]}"]

    @cached_property
    def _names_keep_capitals(self) -> bool:
        return NAME_TAG in self._select_contexts(KEEPS_CAPITAL, _MIN_NAME_CAPITAL_RATE)

    def _adapt_separators(self, lemma: str, upos: str) -> str:
        """The lists mark some compounds. A treebank marks either all of them or none."""
        if not self.marked_prefixes:
            return remove_separators(lemma) or lemma
        if upos != VERB_TAG or COMPOUND_SEPARATOR in lemma:
            return lemma
        for prefix in self.marked_prefixes if lemma.startswith(self.marked_prefixes) else ():
            if lemma.startswith(prefix) and self.is_listed(stem := lemma[len(prefix) :], VERB_TAG):
                return prefix + COMPOUND_SEPARATOR + stem
        return lemma

    def _select_contexts(self, name: str, min_rate: float) -> set[str]:
        """Adds one negative observation, so that a few words establish no convention."""
        table = self.counts.get(name, {})
        return {key for key, (count, total) in table.items() if count / (total + 1) >= min_rate}


@dataclass(frozen=True)
class LemmaTable:
    """What a model stores about the lemmas of one treebank.

    Attributes:
        dictionary: Lemmas by `format_lemma_key`.
        statistics: None if only the dictionary, the lexicon and the edit rules decide.
    """

    dictionary: dict[str, str] = field(default_factory=dict)
    statistics: LemmaStatistics | None = None

    def __bool__(self) -> bool:
        """Returns whether the treebank has lemmas."""
        return bool(self.dictionary or self.statistics)

    def filter_entries(self, predicate: Callable[[str, str], bool]) -> LemmaTable:
        """Returns the table with only the entries for which `predicate(form, lemma)` holds."""
        dictionary = {
            key: lemma
            for key, lemma in self.dictionary.items()
            if predicate(key.partition("\t")[0], lemma)
        }
        return LemmaTable(dictionary, self.statistics)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Restores the table from `stored`, a result of `to_json`."""
        statistics = stored[_STATISTICS_KEY]
        return cls(
            stored[_DICTIONARY_KEY],
            statistics and LemmaStatistics(statistics[_LIST_NAME_KEY], statistics[_COUNTS_KEY]),
        )

    def to_json(self) -> dict[str, Any]:
        """Returns the table as JSON-serializable values."""
        statistics = self.statistics and {
            _LIST_NAME_KEY: self.statistics.list_name,
            _COUNTS_KEY: self.statistics.counts,
        }
        return {_DICTIONARY_KEY: self.dictionary, _STATISTICS_KEY: statistics}
