"""The tables that a model's decoder reads, and its network does not."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any, Self

from tfparser.preprocessing.constraints import Constraints
from tfparser.preprocessing.lemma_tables import LemmaTable
from tfparser.preprocessing.morphology import split_features
from tfparser.text.enhanced_conventions import EnhancedConventions
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon
from tfparser.text.word import BLANK, Word

# Stored keys. Changing one requires a new model format.
LEMMAS_KEY, CONSTRAINTS_KEY = "lemmas", "constraints"
RULE_USES_KEY, MISS_RATES_KEY = "rule_uses", "lexicon_omissions"
_LIMITS_CORE_ARGUMENTS_KEY = "limits_core_arguments"
_ENHANCED_KEY = "enhanced_conventions"  # optional
FEATS_MISS_RATE_KEY = "feats"  # the other keys of the miss rates are UPOS tags

_PRIOR_MISS_RATE = 0.1  # has the weight of one observation


@dataclass(frozen=True, repr=False)
class DecoderTables:
    """Lemmas, constraints and the lexicon.

    Attributes:
        lemmas: The lemma table of each treebank.
        constraints: The tag and label constraints of each treebank.
        rule_uses: The counts of `learn_rules`. With None, the best edit rule always applies.
        lexicon: The user's or the model's own list of tagged forms.
        lexicon_miss_rates: The result of `compute_miss_rates`. If empty, tags ignore the lexicon.
        limits_core_arguments: Whether a head has at most one object and one subject that is not
            `:outer`, as current UD requires, even if the treebank has more.
        enhanced_conventions: The conventions of each treebank that has enhanced dependencies.
    """

    lemmas: Mapping[str, LemmaTable] = field(default_factory=dict)
    constraints: Mapping[str, Constraints] = field(default_factory=dict)
    rule_uses: dict[str, int] | None = None
    lexicon: Lexicon = EMPTY_LEXICON
    lexicon_miss_rates: dict[str, float] = field(default_factory=dict)
    limits_core_arguments: bool = False
    enhanced_conventions: Mapping[str, EnhancedConventions] = field(default_factory=dict)

    def get_lemma_table(self, treebank: str) -> LemmaTable:
        """Returns the table of `treebank`, or an empty one if it is unknown."""
        return self.lemmas.get(treebank, LemmaTable())

    def get_constraints(self, treebank: str) -> Constraints:
        """Returns the constraints of `treebank`, or the union of all if it is unknown."""
        if treebank in self.constraints:
            return self.constraints[treebank]
        return reduce(Constraints.merge_with, self.constraints.values(), Constraints())

    def merge_with(self, source: DecoderTables, source_treebank: str) -> DecoderTables:
        """Adds the tables of the model that training starts from, which yield in a conflict.

        Args:
            source: That model's tables.
            source_treebank: The treebank of `source` that applies to treebanks which it lacks.

        Returns:
            Tables for the treebanks of `self`, with the lemma statistics of `source`.
        """
        lemmas, constraints = {}, {}
        for name, table in self.lemmas.items():
            inherited = source.get_lemma_table(name if name in source.lemmas else source_treebank)
            lemmas[name] = replace(inherited, dictionary=inherited.dictionary | table.dictionary)
        if not source.constraints:  # a few new sentences must not restrict an unconstrained model
            return replace(self, lemmas=lemmas, constraints={}, rule_uses=None)
        for name, counts in self.constraints.items():
            treebank = name if name in source.constraints else source_treebank
            constraints[name] = counts.merge_with(source.get_constraints(treebank))
        rule_uses = dict(Counter(self.rule_uses) | Counter(source.rule_uses))
        return replace(self, lemmas=lemmas, constraints=constraints, rule_uses=rule_uses)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        """Restores the tables from `stored`, a result of `to_json`."""
        return cls(
            {name: LemmaTable.from_json(table) for name, table in stored[LEMMAS_KEY].items()},
            {name: Constraints(counts) for name, counts in stored[CONSTRAINTS_KEY].items()},
            stored[RULE_USES_KEY],
            lexicon_miss_rates=stored[MISS_RATES_KEY],
            limits_core_arguments=stored[_LIMITS_CORE_ARGUMENTS_KEY],
            enhanced_conventions={
                name: EnhancedConventions(outcomes)
                for name, outcomes in stored.get(_ENHANCED_KEY, {}).items()
            },
        )

    def to_json(self) -> dict[str, Any]:
        """Returns JSON-serializable values, without the lexicon, which has a file of its own."""
        conventions = {name: table.outcomes for name, table in self.enhanced_conventions.items()}
        return {
            LEMMAS_KEY: {name: table.to_json() for name, table in self.lemmas.items()},
            CONSTRAINTS_KEY: {name: counts.tables for name, counts in self.constraints.items()},
            RULE_USES_KEY: self.rule_uses,
            MISS_RATES_KEY: self.lexicon_miss_rates,
            _LIMITS_CORE_ARGUMENTS_KEY: self.limits_core_arguments,
            **({_ENHANCED_KEY: conventions} if conventions else {}),
        }


def compute_miss_rates(words: Iterable[Word], lexicon: Lexicon) -> dict[str, float]:
    """Measures how often `lexicon` lists one of the gold `words`, but not with its gold tag.

    Returns:
        The smoothed rate over distinct words for each UPOS, and for FEATS under
        `FEATS_MISS_RATE_KEY`. It is empty if `lexicon` is.
    """
    if not lexicon:
        return {}
    listed_counts, miss_counts = Counter({FEATS_MISS_RATE_KEY: 0}), Counter[str]()
    for form, upos, feats in dict.fromkeys((word.form, word.upos, word.feats) for word in words):
        entries = lexicon.get_entries_for_token(form) if upos != BLANK else []
        feature_sets = [entry.features for entry in entries if entry.upos == upos]
        listed_counts[upos] += bool(entries)
        miss_counts[upos] += bool(entries) and not feature_sets
        if feats and any(feature_sets):
            gold_features = set(split_features(feats))
            has_match = any(features and features <= gold_features for features in feature_sets)
            listed_counts[FEATS_MISS_RATE_KEY] += 1
            miss_counts[FEATS_MISS_RATE_KEY] += not has_match
    return {
        name: round((miss_counts[name] + _PRIOR_MISS_RATE) / (count + 1), 5)
        for name, count in listed_counts.items()
    }
