"""Selects each arc's label among those compatible with its word, its head and its siblings."""

from collections.abc import Sequence

import numpy as np

from tfparser.decoding.transitions.slot_scorer import MASK_PENALTY, build_score_mask
from tfparser.preprocessing.constraints import (
    PARENT_TABLE,
    SIDE_TABLE,
    SIDES,
    UPOS_TABLE,
    get_relation_group,
    get_word_class,
)
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import Vocabulary
from tfparser.text.columns import BatchColumns
from tfparser.text.word import BLANK, MISSING, UPOS_TAGS
from tfparser.utils.arrays import NO_INDEX, Bools, Floats, Ints, find_distinct_indices
from tfparser.utils.memory_cache import Cache

_SUBJECT, _OBJECT = "nsubj", "obj"


class LabelDecoder:
    """Applies the constraints of the current treebank of `featurizer` to label scores."""

    def __init__(self, featurizer: Featurizer) -> None:
        constraints = featurizer.current_constraints
        self._labels = featurizer.labels
        labels = self._labels.entries

        # An unknown value has the class -1. It selects a last row or column, added for `MISSING`,
        # which excludes nothing.
        self._word_classes = Vocabulary([*UPOS_TAGS], constraints.tables.get(UPOS_TABLE, ()))
        self._upos_word_classes = self._word_classes.get_classes(featurizer.upos.entries)
        self._word_class_cache = Cache[tuple[str, str], int](
            lambda tags: int(self._word_classes.get_classes([get_word_class(*tags)])[0])
        )
        word_classes = [*self._word_classes.entries, MISSING]
        self._class_mask = build_score_mask(  # [word classes, labels]
            constraints.compute_allowed_labels(UPOS_TABLE, word_classes, labels)
        )
        side_mask = build_score_mask(constraints.compute_allowed_labels(SIDE_TABLE, SIDES, labels))
        # [word classes * sides, labels]
        self._class_side_mask = (self._class_mask[:, None] + side_mask).reshape(-1, len(labels))
        padded_labels = [*labels, MISSING]
        self._is_allowed_under_parent = constraints.compute_allowed_labels(
            PARENT_TABLE, padded_labels, padded_labels
        )

        label_groups = list(map(get_relation_group, labels))
        unique_groups = list(map(get_relation_group, filter(constraints.is_unique, labels)))
        self._is_subject = None  # by label, if a head can get several subjects
        if featurizer.tables.limits_core_arguments:
            unique_groups.append(_OBJECT)
            if _SUBJECT not in unique_groups:
                self._is_subject = np.array([group == _SUBJECT for group in label_groups])
        self._unique_groups = Vocabulary(dict.fromkeys(unique_groups))
        self._unique_group_by_label = self._unique_groups.get_classes(label_groups)

        lemma_sets = (constraints.get_allowed_lemmas(label.partition(":")[0]) for label in labels)
        self._allowed_lemmas = {label: lemmas for label, lemmas in enumerate(lemma_sets) if lemmas}
        self._is_closed_class = np.isin(np.arange(len(labels)), list(self._allowed_lemmas))

    def get_word_classes(self, words: BatchColumns) -> Ints:
        """Returns the index of each word's class, from the UPOS and FEATS in `words`."""
        tags = zip(words["upos"], words["feats"], strict=True)
        return np.fromiter(map(self._word_class_cache.__getitem__, tags), np.int64)

    def find_tag_conflicts(
        self, label_scores: Floats, word_classes: Ints, head_indices: Ints
    ) -> tuple[Ints, Floats]:
        """Finds the words whose UPOS excludes their best label.

        Args:
            label_scores: The scores, `[words, labels]`.
            word_classes: The result of `get_word_classes`.
            head_indices: The index of each word's head, or `NO_INDEX` for the root.

        Returns:
            The indices of those words, and the best label score that each UPOS would allow
            them, `[conflicts, UPOS]`.
        """
        penalties = self._class_mask[word_classes, label_scores.argmax(axis=1)]
        indices = np.flatnonzero(penalties * (head_indices != NO_INDEX))
        # [conflicts, UPOS, labels]
        masked_scores = label_scores[indices, None] + self._class_mask[self._upos_word_classes]
        return indices, masked_scores.max(axis=2)

    def select_labels(
        self,
        label_scores: Floats,
        lemmas: Sequence[str],
        word_classes: Ints,
        head_indices: Ints,
        fixed_labels: Sequence[str] | None,
    ) -> Ints:
        """Selects the best labels, and relabels words until no constraint is violated.

        Args:
            label_scores: The scores, `[words, labels]`.
            lemmas: The lemma of each word.
            word_classes: The result of `get_word_classes`.
            head_indices: The index of each word's head, or `NO_INDEX` for the root.
            fixed_labels: Each word's fixed label, which constrains the others, or `MISSING`.

        Returns:
            The class of each word's label, or -1 for the root and for an unknown fixed label.
        """
        scores = np.fmax(label_scores, -1e30)  # also replaces NaN
        follows_head = np.arange(len(head_indices)) > head_indices
        scores += self._class_side_mask.take(2 * word_classes + follows_head, axis=0)
        is_free = head_indices != NO_INDEX
        labels, groups = np.full((2, len(head_indices)), NO_INDEX)
        if fixed_labels:
            is_free &= [label == MISSING for label in fixed_labels]
            labels = self._labels.get_classes(fixed_labels)
            groups = self._unique_groups.get_classes(map(get_relation_group, fixed_labels))
            labels[head_indices == NO_INDEX] = groups[head_indices == NO_INDEX] = NO_INDEX

        pending: Ints = np.flatnonzero(is_free)
        while len(pending):
            labels[pending] = self._select_best_labels(scores, lemmas, pending)
            groups[pending] = self._unique_group_by_label[labels[pending]]
            pairs = self._find_conflicting_pairs(labels, groups, head_indices)
            pending = _select_words_to_relabel(scores, is_free, pairs)
            scores[pending, labels[pending]] = -np.inf
        return labels

    def mark_outer_subjects(
        self,
        label_names: list[str],
        labels: Ints,
        head_indices: Ints,
        fixed_labels: Sequence[str] | None,
    ) -> None:
        """Gives the subtype `outer` to all subjects of a head but the nearest.

        Treebanks older than that subtype, such as Japanese GSD, label a topic and the subject of
        its clause both `nsubj`. Another relation for one of them would be wrong.

        Args:
            label_names: The label of each word. It is changed in place.
            labels: The result of `select_labels`.
            head_indices: The index of each word's head, or `NO_INDEX` for the root.
            fixed_labels: Fixed labels, or `MISSING`. A fixed subject counts as the nearest.
        """
        if self._is_subject is None:
            return
        is_subject = self._is_subject[labels] & (head_indices != NO_INDEX)
        is_free = np.ones(len(head_indices), bool)
        if fixed_labels:
            is_free = np.array([label == MISSING for label in fixed_labels])
            is_fixed_subject = [get_relation_group(label) == _SUBJECT for label in fixed_labels]
            is_subject = np.where(is_free, is_subject, is_fixed_subject)
        indices = np.flatnonzero(is_subject)
        distances = np.abs(indices - head_indices[indices])
        indices = indices[np.lexsort((distances, is_free[indices], head_indices[indices]))]
        has_nearer_subject = head_indices[indices[1:]] == head_indices[indices[:-1]]
        for index in indices[1:][has_nearer_subject].tolist():
            if is_free[index]:
                label_names[index] = f"{label_names[index].partition(':')[0]}:outer"

    def _select_best_labels(self, scores: Floats, lemmas: Sequence[str], rows: Ints) -> Ints:
        """Returns the best label of `rows`, and masks closed classes that exclude the lemma."""
        best_labels = scores.take(rows, axis=0).argmax(axis=1)
        indices = np.flatnonzero(self._is_closed_class[best_labels])
        candidates = np.transpose([indices, rows[indices], best_labels[indices]]).tolist()
        for index, row, best_label in candidates:
            lemma = lemmas[row]
            if lemma not in self._allowed_lemmas[best_label] and lemma != BLANK:
                excluded_labels = [
                    label for label, allowed in self._allowed_lemmas.items() if lemma not in allowed
                ]
                scores[row, excluded_labels] -= MASK_PENALTY
                best_labels[index] = scores[row].argmax()
        return best_labels

    def _find_conflicting_pairs(self, labels: Ints, groups: Ints, head_indices: Ints) -> Ints:
        """Returns word indices, `[2, pairs]`.

        A pair is two siblings in the same unique relation group, or a head and a dependent whose
        labels are incompatible.
        """
        indices = np.flatnonzero(groups != NO_INDEX)
        indices = indices[np.lexsort((groups[indices], head_indices[indices]))]
        left, right = indices[:-1], indices[1:]
        is_repeat = (head_indices[left] == head_indices[right]) & (groups[left] == groups[right])
        dependents = np.flatnonzero(~self._is_allowed_under_parent[labels[head_indices], labels])
        return np.array(
            [
                np.append(left[is_repeat], head_indices[dependents]),
                np.append(right[is_repeat], dependents),
            ]
        )


def _select_words_to_relabel(scores: Floats, is_free: Bools, pairs: Ints) -> Ints:
    """Returns the word of each pair that loses less score by taking its second-best label."""
    if not pairs.size or scores.shape[1] < 2:
        return pairs[0, :0]
    second_best, best = np.sort(scores[pairs])[..., -2:].transpose(2, 0, 1)  # each [2, pairs]
    margins = np.where(is_free[pairs], best - second_best, np.inf)
    selected = np.where(margins[0] < margins[1], *pairs)
    return find_distinct_indices(selected[margins.min(axis=0) < np.inf])
