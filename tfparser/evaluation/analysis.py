"""Breaks errors down by distance, by relation, by projectivity and by type."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from heapq import nlargest, nsmallest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfparser.decoding.transitions.projectivity import find_nonprojective_words
from tfparser.evaluation.alignment import ROOT_INDEX, WordTable
from tfparser.evaluation.metrics import Comparison, Score
from tfparser.text.sentence import Sentence
from tfparser.utils.arrays import NO_INDEX, Bools

DISTANCE_BINS = ("root", "1", "2", "3", "4", "5", "6", "7+")


class MarkedSentence(NamedTuple):
    """A sentence with its errors.

    Attributes:
        sentence: A sentence of the gold or the system file.
        error_ids: The ids of the words whose arcs the other file does not have.
        start: The offset at which it starts in the file's text.
        end: The offset at which it ends.
        word_starts: The offset at which the token of each word starts.
    """

    sentence: Sentence
    error_ids: set[int]
    start: int
    end: int
    word_starts: list[int]

    @property
    def error_score(self) -> float:
        """The error count times the error rate, which favours neither long nor short sentences."""
        return len(self.error_ids) ** 2 / len(self.sentence)


class ErrorExample(NamedTuple):
    """A gold sentence that has an incorrect arc, with its parse.

    Attributes:
        gold: The gold sentence.
        system: The system sentences that overlap the word `word_id`, or else all of `gold`.
        word_id: The gold word whose arc is the example, or None if it is the whole sentence.
    """

    gold: MarkedSentence
    system: list[MarkedSentence]
    word_id: int | None = None

    @property
    def error_count(self) -> int:
        """The number of incorrect arcs in `gold`."""
        return len(self.gold.error_ids)


class ExampleFinder:
    """Selects sentences of `comparison` that show its errors."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        is_error = comparison.has_head & ~comparison.has_correct_arc
        self._gold = _mark_errors(comparison.gold, is_error)
        self._system = _mark_errors(comparison.system, ~comparison.project_to_system(~is_error))

    def find_worst_sentences(self, count: int) -> list[ErrorExample]:
        """Returns up to `count` gold sentences, by descending `error_score`."""
        candidates = (gold for gold in self._gold if gold.error_ids)
        return [
            ErrorExample(gold, self._find_system_sentences(gold.start, gold.end))
            for gold in nlargest(count, candidates, key=lambda gold: gold.error_score)
        ]

    def find_examples_by_type(self, count: int) -> dict[str, list[ErrorExample]]:
        """Returns up to `count` sentences for each error type, by ascending `error_count`."""
        table = self._comparison.gold
        sentence_indices = table.find_sentence_indices(np.arange(len(table))).tolist()
        word_indices: dict[str, dict[int, int]] = defaultdict(dict)  # by type and sentence index
        for index, error_type in _classify_errors(self._comparison):
            word_indices[error_type].setdefault(sentence_indices[index], index)

        def create_example(index: int) -> ErrorExample:
            sentence_index = sentence_indices[index]
            system = self._find_system_sentences(table.starts[index], table.ends[index])
            word_id = int(index - table.first_word_indices[sentence_index]) + 1
            return ErrorExample(self._gold[sentence_index], system, word_id)

        def count_sentence_errors(index: int) -> int:
            return len(self._gold[sentence_indices[index]].error_ids)

        return {
            error_type: list(
                map(create_example, nsmallest(count, indices.values(), count_sentence_errors))
            )
            for error_type, indices in word_indices.items()
        }

    def _find_system_sentences(self, start: int, end: int) -> list[MarkedSentence]:
        """Returns the system sentences that overlap the text from offset `start` to `end`."""
        starts, ends = self._comparison.system.sentence_spans.T
        return self._system[ends.searchsorted(start, "right") : starts.searchsorted(end)]


def score_by_distance(comparison: Comparison) -> dict[str, Score]:
    """Scores the unlabelled arcs of `comparison`, grouped by their length in words."""
    gold_bins, system_bins = map(_get_distance_bins, (comparison.gold, comparison.system))
    scores = _score_groups(comparison, gold_bins, system_bins, comparison.has_correct_head)
    return {name: scores[name] for name in DISTANCE_BINS if name in scores}


def score_by_relation(comparison: Comparison) -> dict[str, Score]:
    """Scores the labelled arcs of `comparison` by relation, in descending gold frequency."""
    gold, system = comparison.gold, comparison.system
    return _score_groups(comparison, gold.relations, system.relations, comparison.has_correct_arc)


def count_nonprojective_heads(comparison: Comparison) -> tuple[int, int]:
    """Returns the correct and the total number of non-projective gold arcs in `comparison`."""
    gold, word_indices = comparison.gold, []
    for sentence_index in _find_nonprojective_candidates(gold):
        heads = gold.sentences[sentence_index].get_head_ids()
        if NO_INDEX not in heads[1:]:
            offset = gold.first_word_indices[sentence_index] - 1
            word_indices += [offset + word_id for word_id in find_nonprojective_words(heads)]
    return int(comparison.has_correct_head[word_indices].sum()), len(word_indices)


def count_error_types(comparison: Comparison) -> Counter[str]:
    """Counts the incorrect arcs of `comparison` by a description of the error."""
    return Counter(error_type for _, error_type in _classify_errors(comparison))


def _classify_errors(comparison: Comparison) -> Iterator[tuple[int, str]]:
    """Yields the gold word index and the error type of each incorrect arc."""
    for index in np.flatnonzero(comparison.has_head & ~comparison.has_correct_arc).tolist():
        relation, system_index = comparison.gold.relations[index], comparison.system_indices[index]
        if system_index == NO_INDEX:
            yield index, f"{relation}: word segmented differently"
        elif relation != (system_relation := comparison.system.relations[system_index]):
            head_status = "right" if comparison.has_correct_head[index] else "wrong"
            yield index, f"{relation}: labelled {system_relation}, {head_status} head"
        else:
            yield index, f"{relation}: wrong head"


def _get_distance_bins(table: WordTable) -> NDArray[np.object_]:
    heads = table.head_indices
    distances = np.abs(heads - np.arange(len(heads))) * (heads != ROOT_INDEX)
    return np.array(DISTANCE_BINS, object).take(distances, mode="clip")


def _find_nonprojective_candidates(table: WordTable) -> list[int]:
    """Returns the indices of the sentences in which a word under an arc has its head outside it.

    This vectorized filter excludes most sentences from the exact test.
    """
    heads = table.head_indices
    dependents = np.flatnonzero(heads >= 0)
    left, right = np.sort([dependents, heads[dependents]], axis=0)
    # Every second segment of `reduceat` is the interior of an arc.
    bounds = np.stack([left + 1, right], axis=1).ravel()
    has_outside_head = np.minimum.reduceat(heads, bounds)[::2] < left
    has_outside_head |= np.maximum.reduceat(heads, bounds)[::2] > right
    word_indices = dependents[has_outside_head & (right > left + 1)]
    return np.unique(table.find_sentence_indices(word_indices)).tolist()


def _mark_errors(table: WordTable, is_error: Bools) -> list[MarkedSentence]:
    word_starts = table.starts.tolist()
    marked_sentences = [
        MarkedSentence(sentence, set(), start, end, word_starts[index : index + len(sentence)])
        for sentence, (start, end), index in zip(
            table.sentences,
            table.sentence_spans.tolist(),
            table.first_word_indices.tolist(),
            strict=True,
        )
    ]
    word_indices = np.flatnonzero(is_error)
    sentence_indices = table.find_sentence_indices(word_indices)
    word_ids = word_indices - table.first_word_indices[sentence_indices] + 1
    for sentence_index, word_id in zip(sentence_indices.tolist(), word_ids.tolist(), strict=True):
        marked_sentences[sentence_index].error_ids.add(word_id)
    return marked_sentences


def _score_groups(
    comparison: Comparison, gold_groups: NDArray, system_groups: NDArray, is_correct: Bools
) -> dict[str, Score]:
    """Scores each group. `gold_groups` and `system_groups` name the group of each word."""
    has_head = comparison.has_head
    is_scored = comparison.find_scorable_words(has_head)
    is_scored &= comparison.system.head_indices != NO_INDEX
    is_match = has_head & is_correct & comparison.compare_columns(gold_groups, system_groups)
    correct_counts = Counter(gold_groups[is_match])
    gold_counts, system_counts = Counter(gold_groups[has_head]), Counter(system_groups[is_scored])
    names = sorted(gold_counts | system_counts, key=lambda name: (-gold_counts[name], name))
    return {
        name: Score(correct_counts[name], gold_counts[name], system_counts[name]) for name in names
    }
