"""Predicts each word's UPOS, and then an XPOS, features and a lemma that are compatible with it."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from tfparser.decoding.lemmatizer import Lemmatizer
from tfparser.decoding.lexicon_guide import LexiconGuide, select_compatible_features
from tfparser.decoding.transitions.slot_scorer import build_score_mask
from tfparser.preprocessing.constraints import AUXILIARY_TAG, FEATS_TABLE, XPOS_TABLE
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT
from tfparser.text.columns import BatchColumns
from tfparser.text.word import MISSING
from tfparser.utils.arrays import Floats, Ints

# Takes tagger states and optionally class indices, and returns the scores of those classes.
type Classifier = Callable[..., Floats]

_CONSTRAINT_TABLES = {"xpos": XPOS_TABLE, "feats": FEATS_TABLE}  # by column
# From this number of words times classes on, scoring only the allowed classes is faster.
_MIN_SIZE_FOR_SPARSE_SCORING = 50_000


class TagDecoder:
    """Predicts the tag columns under the constraints of a treebank.

    Args:
        featurizer: The model's vocabularies, set to that treebank.
        classifiers: The output layer of each tag column.

    Attributes:
        columns: The names of the predicted columns.
        particle_separator: That of the `Lemmatizer`, or None.
    """

    def __init__(self, featurizer: Featurizer, classifiers: Mapping[str, Classifier]) -> None:
        self._classifiers = classifiers
        self._vocabularies = featurizer.tags
        self._upos = featurizer.upos
        constraints = featurizer.current_constraints
        upos_tags = [*self._upos.entries, MISSING]  # the last row is for an unknown UPOS
        self._masks = {
            name: build_score_mask(
                constraints.compute_allowed_tags(_CONSTRAINT_TABLES[name], upos_tags, tags.entries)
            )
            for name, tags in self._vocabularies.items()
            if name in _CONSTRAINT_TABLES
        }
        self._lemmatizer = Lemmatizer(featurizer) if "lemma" in self._vocabularies else None
        self._guide = LexiconGuide(featurizer) if featurizer.tables.lexicon_miss_rates else None
        self._auxiliary_lemmas = constraints.get_allowed_lemmas(AUXILIARY_TAG)
        self.particle_separator = self._lemmatizer.particle_separator if self._lemmatizer else None
        self.columns = list(self._vocabularies)

    def predict_tags(
        self,
        words: BatchColumns,
        states: Floats,
        preserved: BatchColumns | None,
        upos_bonus: Floats | None = None,
    ) -> None:
        """Adds the predicted columns to `words`.

        Args:
            words: The input columns. It is changed in place.
            states: The tagger's state of each word.
            preserved: Columns whose values are kept, unless they are `MISSING`.
            upos_bonus: Is added to the UPOS scores, `[words, UPOS]`.
        """
        scores = self._score_upos(states, preserved)
        if scores is not None and upos_bonus is not None:
            scores += upos_bonus
        if scores is not None and self._guide:
            scores -= self._guide.get_upos_penalties(words["form"])
        self._write_columns(words, states, preserved, scores)
        if scores is None or not (self._auxiliary_lemmas and self._lemmatizer):
            return

        # A word that was tagged AUX without an auxiliary's lemma takes its second-best tag.
        auxiliary_class = self._upos.get_id(AUXILIARY_TAG) - RESERVED_ID_COUNT
        indices = [
            index
            for index in np.flatnonzero(scores.argmax(axis=1) == auxiliary_class).tolist()
            if words["lemma"][index] not in self._auxiliary_lemmas
            if preserved is None or preserved["upos"][index] == MISSING
        ]
        if indices:
            scores[:, auxiliary_class] = -np.inf
            self._update_words(
                self._write_columns, indices, words, states, preserved, scores[indices]
            )

    def retag_words(
        self,
        indices: list[int],
        words: BatchColumns,
        states: Floats,
        preserved: BatchColumns | None,
        upos_bonus: Floats | None = None,
    ) -> BatchColumns:
        """Repeats `predict_tags` for the words at `indices`, and returns their columns.

        `upos_bonus` has a row for each of `indices`. The other arguments cover all words.
        """
        return self._update_words(self.predict_tags, indices, words, states, preserved, upos_bonus)

    def select_upos(self, state: Floats, tags: Sequence[str]) -> str:
        """Returns the one of `tags` that scores highest for a word's tagger `state`."""
        if (scores := self._score_upos(state[None], None)) is None:
            return tags[0]
        # A tag that the model lacks has the class -1.
        return tags[int(np.append(scores, -np.inf)[self._upos.get_classes(tags)].argmax())]

    def complete_features(self, state: Floats, upos: str, features: frozenset[str]) -> str:
        """Returns the best FEATS that includes `features`, for a word's `state` and `upos`."""
        (scores,) = self._score_column("feats", state[None], self._upos.get_classes([upos]))
        return select_compatible_features(self._vocabularies["feats"].entries, scores, [features])

    def _update_words(
        self,
        write_columns: Callable[[BatchColumns, Floats, BatchColumns | None, Floats | None], None],
        indices: list[int],
        words: BatchColumns,
        states: Floats,
        preserved: BatchColumns | None,
        scores: Floats | None,
    ) -> BatchColumns:
        """Calls `write_columns` on the words at `indices`, and copies the results to `words`."""
        subset = _select_words(words, indices)
        write_columns(
            subset, states[indices], preserved and _select_words(preserved, indices), scores
        )
        for name in self.columns:
            for index, value in zip(indices, subset[name], strict=True):
                words[name][index] = value
        return subset

    def _score_upos(self, states: Floats, preserved: BatchColumns | None) -> Floats | None:
        if "upos" not in self._vocabularies:
            return None
        scores = self._classifiers["upos"](states)
        if preserved:  # a preserved XPOS or FEATS constrains the UPOS
            for name, mask in self._masks.items():
                classes = self._vocabularies[name].get_classes(preserved[name])
                scores[classes >= 0] += mask[:-1, classes[classes >= 0]].T
        return scores

    def _write_columns(
        self,
        words: BatchColumns,
        states: Floats,
        preserved: BatchColumns | None,
        upos_scores: Floats | None,
    ) -> None:
        upos_classes = np.full(len(states), -1)
        if upos_scores is not None:
            upos_classes = upos_scores.argmax(axis=1)
            _set_column(words, "upos", self._upos.get_entries(upos_classes), preserved)
            if preserved:
                upos_classes = self._upos.get_classes(words["upos"])
        for name in self._masks:
            if self._guide and name == "feats":
                scores = self._score_column(name, states, upos_classes)
                values = self._guide.select_features(words, scores)
            else:
                classes = self._select_classes(name, states, upos_classes)
                values = self._vocabularies[name].get_entries(classes)
            _set_column(words, name, values, preserved)
        if self._lemmatizer:
            score_rules = self._classifiers["lemma"]
            lemmas = self._lemmatizer(words, lambda indices: score_rules(states[indices]))
            _set_column(words, "lemma", lemmas, preserved)

    def _score_column(self, name: str, states: Floats, upos_classes: Ints) -> Floats:
        return self._classifiers[name](states) + self._masks[name][upos_classes]

    def _select_classes(self, name: str, states: Floats, upos_classes: Ints) -> Ints:
        """Returns each word's best class of the column `name` among those that its UPOS allows."""
        mask = self._masks[name]
        if len(states) * mask.shape[1] < _MIN_SIZE_FOR_SPARSE_SCORING:
            return self._score_column(name, states, upos_classes).argmax(axis=1)
        classes = np.empty_like(upos_classes)
        for upos_class in set(upos_classes.tolist()):
            rows = np.flatnonzero(upos_classes == upos_class)
            allowed_classes = np.flatnonzero(mask[upos_class] == 0)
            scores = self._classifiers[name](states[rows], allowed_classes)
            classes[rows] = allowed_classes[scores.argmax(axis=1)]
        return classes


def _set_column(
    words: BatchColumns, name: str, values: list[str], preserved: BatchColumns | None
) -> None:
    if preserved:
        values = [fixed or value for fixed, value in zip(preserved[name], values, strict=True)]
    words[name] = values


def _select_words(words: BatchColumns, indices: list[int]) -> BatchColumns:
    return {name: [values[index] for index in indices] for name, values in words.items()}
