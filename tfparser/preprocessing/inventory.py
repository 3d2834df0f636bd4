"""Lists the tags, features and labels that a model predicts, with their training frequencies."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tfparser.preprocessing.constraints import (
    FEATS_TABLE,
    SIDE_TABLE,
    SIDES,
    UPOS_TABLE,
    XPOS_TABLE,
)
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.morphology import split_features
from tfparser.text.word import BLANK

_ROOT_LABEL = "root"


class InventoryEntry(NamedTuple):
    """One value of a column. A number is `None` if the model does not store it.

    Attributes:
        value: A tag, a single feature such as `Case=Nom`, or a label.
        frequency: The number of training words that have it.
        percent: That number, as a percentage of the words that are annotated in the column.
        percent_before_head: For a label, the percentage of its words that precede their head.
    """

    value: str
    frequency: int | None
    percent: float | None
    percent_before_head: float | None = None


def build_inventory(featurizer: Featurizer) -> dict[str, list[InventoryEntry]]:
    """Lists the values that a model predicts for its current treebank.

    Args:
        featurizer: The model's featurizer, whose constraints hold the counts.

    Returns:
        The entries of `upos`, `xpos`, `feats` and `deprel`, if the model predicts that column.
        Features are sorted by name, and otherwise the most frequent value is first.
    """
    featurizer = featurizer.restrict_to_language()
    tables, tags = featurizer.current_constraints.tables, featurizer.tags
    xpos_table, feats_table, side_table = (
        tables.get(name, {}) for name in (XPOS_TABLE, FEATS_TABLE, SIDE_TABLE)
    )
    upos_table = feats_table or xpos_table or tables.get(UPOS_TABLE, {})
    upos_counts = Counter({tag: sum(row.values()) for tag, row in upos_table.items()})
    inventory = {}
    if "upos" in tags:
        inventory["upos"] = _create_entries(tags["upos"].entries, upos_counts, upos_counts.total())
    if "xpos" in tags:
        counts = _sum_columns(xpos_table)
        values = [tag for tag in tags["xpos"].entries if counts[tag] or not counts]
        inventory["xpos"] = _create_entries(values, counts, counts.total())
    if "feats" in tags:
        feats_counts, counts = _sum_columns(feats_table), Counter[str]()
        for feats, count in feats_counts.items():
            counts.update(dict.fromkeys(split_features(feats), count))
        values = [
            feature
            for feats in tags["feats"].entries
            if feats_counts[feats] or not feats_counts
            for feature in split_features(feats)
        ]
        entries = _create_entries(values, counts, feats_counts.total())
        inventory["feats"] = sorted(entries, key=lambda entry: entry.value.partition("=")[0])
    counts, before_counts = _sum_columns(side_table), side_table.get(SIDES[0], {})
    word_count = max(counts.total(), upos_counts.total())
    inventory["deprel"] = [
        entry._replace(
            percent_before_head=100 * before_counts.get(entry.value, 0) / entry.frequency
        )
        if entry.frequency
        else entry
        for entry in _create_entries(featurizer.labels.entries, counts, word_count)
        if entry.value != _ROOT_LABEL
    ]
    inventory["deprel"].append(InventoryEntry(_ROOT_LABEL, None, None))  # Roots are not counted.
    return {column: entries for column, entries in inventory.items() if entries}


def _sum_columns(table: Mapping[str, Mapping[str, int]]) -> Counter[str]:
    counts = Counter[str]()
    for row in table.values():
        counts.update(row)
    return counts


def _create_entries(
    values: Iterable[str], counts: Counter[str], word_count: int
) -> list[InventoryEntry]:
    """Returns the entries of the distinct `values`. Without `counts`, they keep their order."""
    values = [value for value in dict.fromkeys(values) if value != BLANK]
    if not counts:
        return [InventoryEntry(value, None, None) for value in values]
    return [
        InventoryEntry(value, counts[value], 100 * counts[value] / word_count)
        for value in sorted(values, key=lambda value: (-counts[value], value))
    ]
