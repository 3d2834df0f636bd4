"""Scores files of any length in bounded memory, one chunk at a time."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from heapq import nlargest, nsmallest
from itertools import count, islice
from typing import Self

from tfparser.evaluation import analysis
from tfparser.evaluation.alignment import get_token_texts
from tfparser.evaluation.metrics import ENHANCED_METRICS, METRICS, VERB_LEMMAS, Comparison, Score
from tfparser.text.sentence import Sentence

_MIN_CHUNK_CHARACTERS = 50_000
_EXAMPLE_COUNT = 10  # of error types, and of worst sentences
_EXAMPLES_PER_ERROR_TYPE = 5
_VERB_LEMMAS_INDEX = METRICS.index("Lemmas") + 1
_REPORTED_METRICS = (
    *METRICS[:_VERB_LEMMAS_INDEX],
    VERB_LEMMAS,
    *METRICS[_VERB_LEMMAS_INDEX:],
    *ENHANCED_METRICS,
)


def compare_in_chunks(gold: Iterable[Sentence], system: Iterable[Sentence]) -> Iterator[Comparison]:
    """Yields comparisons of consecutive chunks of `gold` and `system`.

    A chunk ends where both files end a sentence at the same character, so no score is affected.

    Raises:
        InputError: If the two texts differ, or are empty.
    """
    iterators = iter(gold), iter(system)
    for chunk_index in count():
        chunks: tuple[list[Sentence], list[Sentence]] = ([], [])
        sizes = [0, 0]
        while sizes[0] != sizes[1] or sizes[0] < _MIN_CHUNK_CHARACTERS:
            shorter, longer = (1, 0) if sizes[1] < sizes[0] else (0, 1)
            if (sentence := next(iterators[shorter], None)) is None:
                # If the other file continues, its next sentence makes the comparison fail.
                chunks[longer].extend(islice(iterators[longer], 1))
                break
            chunks[shorter].append(sentence)
            sizes[shorter] += len("".join(get_token_texts(sentence)))
        if chunk_index and not any(chunks):
            return
        yield Comparison(*chunks)


@dataclass
class Totals:
    """The scores and the error analysis of a whole file.

    Attributes:
        metrics: The score of each metric. ELAS and EULAS are present if both files have DEPS.
        missing_value_counts: The number of gold words without a value, by column.
        distances: The unlabelled scores by distance to the head.
        relations: The labelled scores by relation.
        nonprojective: The correct and the total number of non-projective gold arcs.
        error_counts: The number of incorrect arcs by error type.
        error_examples: For each error type, the sentences with the lowest `error_count`.
        worst_sentences: The sentences with the highest `error_score`.
    """

    metrics: dict[str, Score] = field(default_factory=dict)
    missing_value_counts: Counter[str] = field(default_factory=Counter)
    distances: dict[str, Score] = field(default_factory=dict)
    relations: dict[str, Score] = field(default_factory=dict)
    nonprojective: tuple[int, int] = (0, 0)
    error_counts: Counter[str] = field(default_factory=Counter)
    error_examples: dict[str, list[analysis.ErrorExample]] = field(default_factory=dict)
    worst_sentences: list[analysis.ErrorExample] = field(default_factory=list)

    @classmethod
    def from_comparisons(cls, comparisons: Iterable[Comparison], include_analysis: bool) -> Self:
        """Sums the results of the chunks of a file.

        Args:
            comparisons: The result of `compare_in_chunks`.
            include_analysis: Whether to add the error analysis to the metrics and missing values.
        """
        totals = cls()
        for comparison in comparisons:
            scores = {metric: comparison.compute_score(metric) for metric in _REPORTED_METRICS}
            _add_scores(totals.metrics, scores)
            totals.missing_value_counts["HEAD"] += int((~comparison.has_head).sum())
            totals.missing_value_counts["UPOS"] += int((~comparison.has_upos).sum())
            if include_analysis:
                totals._add_analysis(comparison)
        for metric in ENHANCED_METRICS:
            if not (totals.metrics[metric].gold and totals.metrics[metric].system):
                del totals.metrics[metric]
        distances, relations = totals.distances, totals.relations
        totals.distances = {
            name: distances[name] for name in analysis.DISTANCE_BINS if name in distances
        }
        relation_names = sorted(relations, key=lambda name: (-relations[name].gold, name))
        totals.relations = {name: relations[name] for name in relation_names}
        return totals

    @property
    def most_frequent_errors(self) -> list[tuple[str, int]]:
        """The most frequent error types, with their counts."""
        return self.error_counts.most_common(_EXAMPLE_COUNT)

    def _add_analysis(self, comparison: Comparison) -> None:
        _add_scores(self.distances, analysis.score_by_distance(comparison))
        _add_scores(self.relations, analysis.score_by_relation(comparison))
        correct, total = analysis.count_nonprojective_heads(comparison)
        self.nonprojective = (self.nonprojective[0] + correct, self.nonprojective[1] + total)
        self.error_counts += analysis.count_error_types(comparison)
        finder = analysis.ExampleFinder(comparison)
        for error_type, examples in finder.find_examples_by_type(_EXAMPLES_PER_ERROR_TYPE).items():
            self.error_examples[error_type] = nsmallest(
                _EXAMPLES_PER_ERROR_TYPE,
                self.error_examples.get(error_type, []) + examples,
                key=lambda example: example.error_count,
            )
        examples = self.worst_sentences + finder.find_worst_sentences(_EXAMPLE_COUNT)
        self.worst_sentences = nlargest(
            _EXAMPLE_COUNT, examples, key=lambda example: example.gold.error_score
        )


def _add_scores(totals: dict[str, Score], scores: Mapping[str, Score]) -> None:
    for name, score in scores.items():
        totals[name] = totals[name] + score if name in totals else score
