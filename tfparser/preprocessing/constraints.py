"""Learns which tags and labels co-occur in a treebank. The decoder allows no other combinations.

A model stores counts and not decisions, so that the counts of further training data can be merged.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK
from tfparser.utils.arrays import Bools

AUXILIARY_TAG = "AUX"

# Stored keys. Changing one requires a new model format.
XPOS_TABLE, FEATS_TABLE = "xpos", "feats"  # UPOS by the values of that column
UPOS_TABLE = "upos"  # word class by label
SIDE_TABLE = "side"  # the side of its head that a word is on, by label
PARENT_TABLE = "parent"  # the head's label by label
_LEMMAS_TABLE = "lemmas"  # AUX or a closed-class relation by lemma
_REPEATS_TABLE = "repeats"  # relation group by whether the head already had such a dependent
SIDES = ("before", "after")
_FIRST_COLUMN, _REPEAT_COLUMN = "first", "again"

# A pair with a count of 0 is disallowed if its expected count under independence reaches this.
_MIN_EXPECTED_COUNT = 3.0
# UD allows a head one subject and one object. For other relations, the data must show no repeats.
_UNIQUE_RELATIONS_IN_UD = ("nsubj", "obj")
_MAX_REPEAT_RATIO = 0.02
_MIN_COUNT_FOR_UNIQUENESS = 300
# UD lists each language's auxiliaries. The data is taken to have them all if new ones are rare.
_CLOSED_CLASS_RELATIONS = ("aux", "cop")
_MIN_COUNT_PER_SINGLETON = 100

type _Table = dict[str, dict[str, int]]
type _Cell = tuple[str, str, str]  # table name, row and column


@dataclass(frozen=True)
class Constraints:
    """The co-occurrence counts of one treebank.

    Attributes:
        tables: Word counts, indexed as `tables[name][row][column]`.
    """

    tables: dict[str, _Table] = field(default_factory=dict)

    @classmethod
    def fit(cls, sentences: Iterable[Sentence], has_features: bool = True) -> Self:
        """Counts the co-occurrences in `sentences`.

        Args:
            sentences: The gold sentences.
            has_features: Whether words will have FEATS when the decoder labels them.
        """
        cells = (cell for sentence in sentences for cell in _iterate_cells(sentence, has_features))
        return cls.from_counts(Counter(cells))

    @classmethod
    def from_counts(cls, counts: Mapping[_Cell, int]) -> Self:
        """Builds the tables from `counts`, which is keyed by table name, row and column."""
        tables: defaultdict[str, _Table] = defaultdict(dict)
        for (name, row, column), count in counts.items():
            tables[name].setdefault(row, {})[column] = count
        return cls(dict(tables))

    def to_counts(self) -> Counter[_Cell]:
        """Returns the counts by table name, row and column."""
        return Counter(
            {
                (name, row, column): count
                for name, table in self.tables.items()
                for row, counts in table.items()
                for column, count in counts.items()
            }
        )

    def merge_with(self, other: Constraints) -> Constraints:
        """Takes the maximum of each count, since `other` may have counted the same sentences."""
        return self.from_counts(self.to_counts() | other.to_counts())

    def get_columns(self, table: str) -> set[str]:
        """Returns the column names of `table`."""
        return {column for counts in self.tables.get(table, {}).values() for column in counts}

    def compute_allowed_tags(self, table: str, tags: Sequence[str], values: Sequence[str]) -> Bools:
        """Computes which values of XPOS or FEATS each UPOS may have.

        Args:
            table: `XPOS_TABLE` or `FEATS_TABLE`.
            tags: The UPOS tags.
            values: The values of that column.

        Returns:
            Whether the pair was observed, `[tags, values]`. An unobserved UPOS may have any value.
        """
        is_observed = self._build_matrix(table, tags, values) > 0
        return is_observed | ~is_observed.any(axis=1, keepdims=True)

    def compute_allowed_labels(
        self, table: str, rows: Sequence[str], labels: Sequence[str]
    ) -> Bools:
        """Computes which labels a word may have, given one of its properties.

        Args:
            table: `UPOS_TABLE`, `SIDE_TABLE` or `PARENT_TABLE`.
            rows: The values of that property.
            labels: The dependency labels.

        Returns:
            Whether the pair was observed or is too rare to exclude, `[rows, labels]`.
        """
        counts = self._build_matrix(table, rows, labels)
        label_totals = self._build_matrix(SIDE_TABLE, SIDES, labels).sum(axis=0)
        if table == PARENT_TABLE:
            row_totals = self._build_matrix(SIDE_TABLE, SIDES, rows).sum(axis=0)
        else:
            row_totals = np.array([self._sum_row(table, row) for row in rows])
        word_count = sum(self._sum_row(SIDE_TABLE, side) for side in SIDES)
        expected_counts = np.outer(row_totals, label_totals) / max(word_count, 1)
        return (counts > 0) | (expected_counts < _MIN_EXPECTED_COUNT)

    def is_unique(self, label: str) -> bool:
        """Returns whether a head has at most one dependent in the relation group of `label`."""
        if _REPEATS_TABLE not in self.tables:
            return False
        group = get_relation_group(label)
        counts = self.tables[_REPEATS_TABLE].get(group, {})
        first_count, repeat_count = counts.get(_FIRST_COLUMN, 0), counts.get(_REPEAT_COLUMN, 0)
        if group in _UNIQUE_RELATIONS_IN_UD:
            return repeat_count <= _MAX_REPEAT_RATIO * first_count
        return not repeat_count and first_count >= _MIN_COUNT_FOR_UNIQUENESS

    def get_allowed_lemmas(self, name: str) -> frozenset[str] | None:
        """Returns the lemmas of AUX or of the relation `name`, or None if there may be more."""
        counts = self.tables.get(_LEMMAS_TABLE, {}).get(name, {})
        singleton_count = sum(count == 1 for count in counts.values())
        is_complete = sum(counts.values()) >= _MIN_COUNT_PER_SINGLETON * (singleton_count + 1)
        return frozenset(counts) if is_complete else None

    def _sum_row(self, table: str, row: str) -> int:
        return sum(self.tables.get(table, {}).get(row, {}).values())

    def _build_matrix(self, table: str, rows: Sequence[str], columns: Sequence[str]) -> NDArray:
        column_indices = {column: index for index, column in enumerate(columns)}
        matrix = np.zeros((len(rows), len(columns)))
        for row_index, row in enumerate(rows):
            for column, count in self.tables.get(table, {}).get(row, {}).items():
                if column in column_indices:
                    matrix[row_index, column_indices[column]] = count
        return matrix


def get_relation_group(label: str) -> str:
    """Returns the name shared by the labels that compete with `label` for one slot of a head.

    A group is a relation with its subtypes. All subjects but outer ones form one group.
    """
    relation, _, subtype = label.partition(":")
    if relation in ("nsubj", "csubj"):
        return "nsubj:outer" if subtype == "outer" else "nsubj"
    return relation


def get_word_class(upos: str, feats: str) -> str:
    """Returns `upos`, or the `ExtPos` in `feats`, which is the UPOS of a whole fixed expression."""
    return feats.partition("ExtPos=")[2].partition("|")[0] if "ExtPos=" in feats else upos


def _iterate_cells(sentence: Sentence, has_features: bool) -> Iterator[_Cell]:
    filled_slots = set()
    for word in sentence.words:
        for table, column in ((XPOS_TABLE, "xpos"), (FEATS_TABLE, "feats")):
            if word.upos != BLANK and word.is_annotated(column):
                yield table, word.upos, getattr(word, column)
        if word.upos == AUXILIARY_TAG and word.is_annotated("lemma"):
            yield _LEMMAS_TABLE, AUXILIARY_TAG, word.lemma
        if not word.head or word.deprel == BLANK:
            continue
        yield SIDE_TABLE, SIDES[word.id > word.head], word.deprel
        yield PARENT_TABLE, sentence.words[word.head - 1].deprel, word.deprel
        if word.upos != BLANK:
            word_class = get_word_class(word.upos, word.feats if has_features else BLANK)
            yield UPOS_TABLE, word_class, word.deprel
        if word.relation in _CLOSED_CLASS_RELATIONS and word.is_annotated("lemma"):
            yield _LEMMAS_TABLE, word.relation, word.lemma
        group = get_relation_group(word.deprel)
        is_repeat = (word.head, group) in filled_slots
        yield _REPEATS_TABLE, group, _REPEAT_COLUMN if is_repeat else _FIRST_COLUMN
        filled_slots.add((word.head, group))
