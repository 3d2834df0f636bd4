"""Finds a word's lemma: in the dictionary, the lexicon or the lemma list, or by an edit rule."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import compress, count

import numpy as np

from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.lemma_tables import (
    NAME_TAG,
    PARTICLE_RELATION,
    VERB_TAG,
    LemmaStatistics,
)
from tfparser.preprocessing.lemmas import (
    ADDRESS_OR_NUMBER_PATTERN,
    MIN_LEMMA_COUNT,
    apply_rule,
    format_lemma_key,
    format_rule_use,
    remove_stress,
)
from tfparser.text.columns import BatchColumns
from tfparser.text.word import MISSING
from tfparser.text.word_forms import fold_typography
from tfparser.utils.arrays import NO_INDEX, Floats, Ints
from tfparser.utils.memory_cache import Cache, find_empty_indices

# Added to the network's score of a rule, depending on the lemma that the rule gives.
_ATTESTED_BONUS = 6.0  # the dictionary or the lexicon has it
_LISTED_BONUS = 4.0  # the lemma list has it
_UNLISTED_BONUS = 2.0  # the dictionary has it, though the list does not
_ENDING_PENALTY = 3.0  # it does not end as the lemmas of its UPOS do
# The agreement at which the list's lemma overrides the rules, and at which it replaces a non-word.
_DECISIVE_AGREEMENT, _FALLBACK_AGREEMENT = 0.9, 0.5
_EAGER_RULE_COUNT, _MAX_RULE_COUNT = 4, 20

type Ranking = Iterable[tuple[int, float]]  # rule indices with their scores, the best first


class Lemmatizer:
    """Lemmatizes by the conventions of a featurizer's current treebank.

    Attributes:
        particle_separator: The `separator` for `join_particles`, or None if it does not apply.
    """

    def __init__(self, featurizer: Featurizer) -> None:
        table = featurizer.lemma_table
        self._dictionary = table.dictionary
        self._statistics = table.statistics or LemmaStatistics()
        self._has_statistics = table.statistics is not None
        self._lexicon, self._rules = featurizer.tables.lexicon, featurizer.tags["lemma"].entries
        self._rule_uses = featurizer.tables.rule_uses
        self._lookups, self._edits = Cache(self.look_up), Cache(self._apply_rule)
        self._fallbacks = Cache(self._find_fallback)
        self.particle_separator = self._statistics.particle_separator

    def __call__(
        self, words: BatchColumns, score_rules: Callable[[list[int]], Floats]
    ) -> list[str]:
        """Lemmatizes a batch.

        Args:
            words: The columns `form`, `upos` and `feats`.
            score_rules: Returns the scores `[words, rules]` of the words at the given indices.
                It is called only for words that `look_up` does not resolve.

        Returns:
            The lemma of each word.
        """
        forms, tags = words["form"], words["upos"]
        lemmas = self._lookups.get_many(zip(forms, tags, words["feats"], strict=True))
        if indices := find_empty_indices(lemmas):
            for index, ranking in zip(indices, _rank_rules(score_rules(indices)), strict=True):
                lemmas[index] = self._predict_lemma(forms[index], tags[index], ranking)
        return lemmas

    def look_up(self, word: tuple[str, str, str]) -> str:
        """Returns the lemma of `word` (form, UPOS, FEATS), or `MISSING` if it needs the network."""
        original_form, upos, feats = word
        if self._has_statistics:
            original_form = remove_stress(original_form)
        folded = fold_typography(original_form)
        if folded != original_form and set(ADDRESS_OR_NUMBER_PATTERN.findall(folded)).difference(
            original_form
        ):
            folded = original_form  # ² is not 2
        forms = [original_form] if folded == original_form else [original_form, folded]
        if folded != folded.lower() and upos not in self._capitalized_tags:
            forms.append(folded.lower())
        for form in forms:
            if lemma := self._dictionary.get(format_lemma_key(form, upos)):
                return self._dictionary.get(format_lemma_key(form, upos, feats), lemma)
            if entries := self._lexicon.get_entries_with_upos(form, upos):
                return max(
                    entries, key=lambda entry: sum(map(entry.has_feature, feats.split("|")))
                ).lemma
        if upos in self._statistics.invariant_tags:
            return original_form
        return self._find_listed_lemma(folded, upos, _DECISIVE_AGREEMENT)

    def _find_listed_lemma(self, form: str, upos: str, min_agreement: float) -> str:
        statistics = self._statistics
        lemma = upos in statistics.listed_tags and statistics.find_listed_lemma(form, upos)
        if lemma and statistics.estimate_agreement(form, lemma, upos) >= min_agreement:
            return lemma
        return MISSING

    def _predict_lemma(self, form: str, upos: str, ranking: Ranking) -> str:
        if self._has_statistics:
            form = remove_stress(form)
        best_lemma, best_score, best_bonus = form, -math.inf, 0.0
        has_list = upos in self._statistics.listed_tags
        max_bonus = _LISTED_BONUS if has_list else _ATTESTED_BONUS
        for index, score in ranking:
            if score + max_bonus <= best_score:
                break
            lemma, bonus = self._edits[self._rules[index], form, upos]
            if score + bonus > best_score:
                best_lemma, best_score, best_bonus = lemma, score + bonus, bonus
        if has_list and best_bonus < _LISTED_BONUS:
            return self._fallbacks[form, upos] or best_lemma
        return best_lemma

    def _find_fallback(self, word: tuple[str, str]) -> str:
        """Returns what replaces a predicted lemma that is not a word, or `MISSING`."""
        form, upos = fold_typography(word[0]), word[1]
        lemma = self._find_listed_lemma(form, upos, _FALLBACK_AGREEMENT)
        return lemma or self._statistics.find_sibling_lemma(form, upos) or MISSING

    def _apply_rule(self, use: tuple[str, str, str]) -> tuple[str, float]:
        """Returns a rule's lemma and bonus. An unknown lemma needs a rule that several share."""
        rule, form, upos = use
        edit, statistics = apply_rule(rule, form), self._statistics
        if self._rule_uses is None:
            return edit.lemma if edit else form, math.inf
        if edit is None:
            return form, -math.inf
        support = self._rule_uses.get(format_rule_use(rule, upos, edit.removed_affixes), 0)
        if edit.lemma == form:
            support = MIN_LEMMA_COUNT
        if not support:
            return form, -math.inf
        lemma = statistics.remove_detached_particle(form, edit.lemma, upos)
        if statistics.is_common_lemma_of_name(form, lemma, upos):
            return form, -math.inf
        has_list = upos in statistics.listed_tags
        if has_list and statistics.is_listed(lemma, upos):
            return lemma, _LISTED_BONUS
        if self._is_attested(lemma.lower(), upos):
            return lemma, _UNLISTED_BONUS if has_list else _ATTESTED_BONUS
        if support < MIN_LEMMA_COUNT:
            return form, -math.inf
        return lemma, 0 if statistics.has_valid_ending(lemma, upos) else -_ENDING_PENALTY

    def _is_attested(self, lemma: str, upos: str) -> bool:
        """Returns whether `lemma` is known in any casing, since the network selects the casing."""
        if (lemma, upos) in self._lemmas:
            return True
        listed = self._lexicon.get_entries_with_upos(
            lemma, upos
        ) + self._lexicon.get_entries_with_upos(lemma.capitalize(), upos)
        return any(entry.lemma == entry.form for entry in listed)

    @cached_property
    def _lemmas(self) -> set[tuple[str, str]]:
        return {(lemma.lower(), key.split("\t")[1]) for key, lemma in self._dictionary.items()}

    @cached_property
    def _capitalized_tags(self) -> set[str]:
        """The UPOS tags whose lemmas keep a capital. Other words may only start a sentence."""
        if self._has_statistics:
            return self._statistics.capitalized_tags
        balance = Counter[str]()
        for key, lemma in self._dictionary.items():
            if key[0].isupper():
                balance[key.split("\t")[1]] += 1 if lemma[0].isupper() else -1
        return {NAME_TAG, *+balance}


def join_particles(
    words: BatchColumns,
    labels: Sequence[str],
    head_indices: Ints,
    separator: str,
    preserved: BatchColumns | None,
) -> None:
    """Prefixes each verb's lemma with its detached particle: Dutch `belt ... op` is `op_bellen`.

    Args:
        words: The columns `form`, `upos` and `lemma`. The lemmas are changed in place.
        labels: The relation of each word.
        head_indices: The index of each word's head in `words`, or `NO_INDEX`.
        separator: The text between the particle and the lemma.
        preserved: The input's annotations. A lemma that is not `MISSING` there stays as it is.
    """
    lemmas = words["lemma"]
    indices = list(compress(count(), map(PARTICLE_RELATION.__eq__, labels)))
    has_dependents = np.isin(np.arange(len(labels)), head_indices)
    for index in reversed(indices):
        head_index = head_indices[index]
        if head_index == NO_INDEX or words["upos"][head_index] != VERB_TAG:
            continue
        if has_dependents[index]:  # it starts an idiom, such as `ter beschikking`
            continue
        prefix = words["form"][index].lower() + separator
        is_preserved = preserved is not None and preserved["lemma"][head_index] != MISSING
        if not (is_preserved or lemmas[head_index].startswith(prefix)):
            lemmas[head_index] = prefix + lemmas[head_index]


def _rank_rules(scores: Floats) -> Iterator[Ranking]:
    """Ranks each row of `scores`, which it overwrites. Lower ranks are sorted on demand."""
    rows, top_columns = np.arange(len(scores)), []
    for _ in range(min(_EAGER_RULE_COUNT, scores.shape[1])):
        best = scores.argmax(axis=1)
        top_columns.append(zip(best.tolist(), scores[rows, best].tolist(), strict=True))
        scores[rows, best] = -np.inf

    def rank_row(row: int, *top: tuple[int, float]) -> Ranking:
        yield from top
        remaining_rules = np.argsort(-scores[row], kind="stable")[: _MAX_RULE_COUNT - len(top)]
        yield from zip(remaining_rules.tolist(), scores[row, remaining_rules].tolist(), strict=True)

    return map(rank_row, range(len(scores)), *top_columns, strict=True)
