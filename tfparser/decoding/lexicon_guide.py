"""Biases the UPOS and features of the words that a lexicon lists toward its entries."""

from collections.abc import Sequence

import numpy as np

from tfparser.decoding.transitions.slot_scorer import MASK_PENALTY
from tfparser.preprocessing.decoder_tables import FEATS_MISS_RATE_KEY
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.lemmas import format_lemma_key
from tfparser.preprocessing.morphology import split_features
from tfparser.text.columns import BatchColumns
from tfparser.utils.arrays import Floats
from tfparser.utils.memory_cache import Cache

_LEXICON_WEIGHT = 3.0  # above 1, since the network is overconfident
# Above this, the lexicon's features follow other conventions than those of the training data.
_MAX_FEATS_MISS_RATE = 0.15


class LexiconGuide:
    """Applies the lexicon of `featurizer`, weighted by its miss rates on the training data."""

    def __init__(self, featurizer: Featurizer) -> None:
        self._lexicon = featurizer.tables.lexicon
        self._tags = featurizer.upos.entries
        self._feats_values = featurizer.tags["feats"].entries if "feats" in featurizer.tags else []
        self._lemma_dictionary = featurizer.lemma_table.dictionary
        miss_rates = featurizer.tables.lexicon_miss_rates
        log_miss_rates = np.log([miss_rates.get(tag, 1) for tag in self._tags], dtype=np.float32)
        self._unlisted_tag_penalties = -_LEXICON_WEIGHT * log_miss_rates
        self._uses_features = miss_rates[FEATS_MISS_RATE_KEY] <= _MAX_FEATS_MISS_RATE
        self._penalty_cache = Cache(self._compute_penalties)
        self._feature_cache = Cache(self._list_feature_sets)

    def get_upos_penalties(self, forms: Sequence[str]) -> Floats:
        """Returns what to subtract from the UPOS scores of `forms`, `[words, tags]`."""
        return np.array(self._penalty_cache.get_many(forms))

    def select_features(self, words: BatchColumns, scores: Floats) -> list[str]:
        """Selects a value of FEATS for each word.

        Args:
            words: The columns `form` and `upos`.
            scores: The masked scores of FEATS, `[words, values]`.

        Returns:
            The best allowed value that is compatible with one of the word's entries. If there is
            none, the features of the entry that is most similar to the prediction.
        """
        values = [self._feats_values[index] for index in scores.argmax(axis=1)]
        if not self._uses_features:
            return values
        tagged_forms = zip(words["form"], words["upos"], strict=True)
        for index, feature_sets in enumerate(self._feature_cache.get_many(tagged_forms)):
            if feature_sets and not _is_compatible(values[index], feature_sets):
                values[index] = select_compatible_features(
                    self._feats_values, scores[index], feature_sets
                )
        return values

    def _compute_penalties(self, form: str) -> Floats:
        """Penalizes each tag that `form` has neither in the lexicon nor in the training data."""
        listed_tags = {entry.upos for entry in self._lexicon.get_entries_for_token(form)}
        if listed_tags.isdisjoint(self._tags):
            return np.zeros_like(self._unlisted_tag_penalties)
        is_attested = [
            tag in listed_tags or format_lemma_key(form, tag) in self._lemma_dictionary
            for tag in self._tags
        ]
        return np.where(is_attested, 0, self._unlisted_tag_penalties)

    def _list_feature_sets(self, tagged_form: tuple[str, str]) -> list[frozenset[str]]:
        """Returns nothing for a word of the training data, or if an entry has no features."""
        form, upos = tagged_form
        entries = self._lexicon.get_entries_for_token(form)
        feature_sets = [entry.features for entry in entries if entry.upos == upos]
        is_in_training_data = format_lemma_key(form, upos) in self._lemma_dictionary
        return feature_sets if all(feature_sets) and not is_in_training_data else []


def select_compatible_features(
    values: Sequence[str], scores: Floats, feature_sets: Sequence[frozenset[str]]
) -> str:
    """Selects a value of FEATS for one word.

    Args:
        values: The model's values of FEATS.
        scores: The masked score of each of `values`.
        feature_sets: The features of each of the word's entries.

    Returns:
        The best allowed value that includes one of `feature_sets`. If there is none, the set that
        is most similar to the best value.
    """
    for index in np.argsort(-scores, kind="stable"):
        if scores[index] > -MASK_PENALTY / 2 and _is_compatible(values[index], feature_sets):
            return values[index]
    predicted = split_features(values[int(scores.argmax())])
    return format_features(
        max(feature_sets, key=lambda listed: len(listed.intersection(predicted)))
    )


def format_features(features: frozenset[str]) -> str:
    """Returns `features` as a value of FEATS, in the order that CoNLL-U requires."""
    return "|".join(sorted(features, key=str.lower))


def _is_compatible(feats: str, feature_sets: Sequence[frozenset[str]]) -> bool:
    return any(map(set(split_features(feats)).issuperset, feature_sets))
