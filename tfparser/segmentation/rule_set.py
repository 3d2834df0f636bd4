"""Segmentation rules for conventions that are too rare in a treebank for a network to learn.

A rule overrides the network unless the model's training data contradicts it. Rules match against
`Characters.build_normalized_text`.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tfparser.segmentation import east_asian, hyphens, layout, numbers, punctuation, tokens
from tfparser.segmentation.actions import BoundaryAction, Rule, RuleMatch, format_stored_key
from tfparser.segmentation.characters import Characters
from tfparser.segmentation.languages import RuleGroup
from tfparser.segmentation.spacing import (
    generate_raw_text,
    get_surface_tokens,
    has_spacing_annotations,
)
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.sentence import Sentence
from tfparser.utils.arrays import Bools

type Matcher = Callable[[str, WordLists], Iterable[RuleMatch]]

# A later matcher overrides an earlier one. One with a group runs only if the model lists it.
_MATCHERS: tuple[tuple[Matcher, RuleGroup | None], ...] = (
    (tokens.match_token_shapes, None),
    (hyphens.match_french_pronouns, RuleGroup.FRENCH_HYPHENS),
    (hyphens.match_portuguese_clitics, RuleGroup.PORTUGUESE_HYPHENS),
    (hyphens.match_russian_compounds, RuleGroup.RUSSIAN_HYPHENS),
    (east_asian.match_foreign_tokens, RuleGroup.EAST_ASIAN),
    (punctuation.match_end_marks, None),
    (punctuation.match_direct_speech, RuleGroup.DIRECT_SPEECH),
    (punctuation.match_periods, None),
    (numbers.match_final_numbers, RuleGroup.FINAL_NUMBERS),
    (numbers.match_ordinals, RuleGroup.ORDINALS),
    (numbers.match_numeric_dates, RuleGroup.NUMERIC_DATES),
    (east_asian.match_end_marks, RuleGroup.EAST_ASIAN),
    (tokens.match_file_names, None),
    (layout.match_headings, None),
    (layout.match_list_items, None),
)
# A rule is disabled if `errors > _MAX_ERROR_COUNT + _MAX_ERROR_RATE * matches` in training.
_MAX_ERROR_RATE = 0.15
_MAX_ERROR_COUNT = 2

_NON_FINAL_KEY = format_stored_key(Rule.NON_FINAL_ABBREVIATION, BoundaryAction.NO_SENTENCE_END)
_BUILT_IN_ABBREVIATION_KEYS = [
    format_stored_key(rule, BoundaryAction.NO_TOKEN_END)
    for rule in (Rule.NON_FINAL_ABBREVIATION, Rule.ABBREVIATION_BEFORE_NAME)
]
_ABBREVIATION_KEYS = _BUILT_IN_ABBREVIATION_KEYS + [
    format_stored_key(rule, BoundaryAction.NO_TOKEN_END)
    for rule in (Rule.TITLE, Rule.ABBREVIATION_BEFORE_NUMBER, Rule.ABBREVIATION_BEFORE_LOWERCASE)
]

_WORD_LISTS_KEY, _AGREEMENT_COUNTS_KEY, _GROUPS_KEY = "words", "tallies", "groups"


@dataclass(frozen=True)
class RuleSet:
    """The rules of one treebank.

    Attributes:
        words: The word lists that the rules consult.
        agreement_counts: For each `format_stored_key`, how many matches agreed and disagreed
            with the training data. None disables all rules.
        groups: The enabled language-specific rule groups.
    """

    words: WordLists = field(default_factory=WordLists)
    agreement_counts: dict[str, list[int]] | None = None
    groups: frozenset[RuleGroup] = frozenset()

    @classmethod
    def fit(
        cls, sentences: Sequence[Sentence], word_lists: WordLists, groups: frozenset[RuleGroup]
    ) -> RuleSet:
        """Returns the rules for `word_lists` and `groups`, validated against `sentences`."""
        characters = Characters.from_text("".join(generate_raw_text(sentences)))
        token_ends, sentence_ends = _find_gold_boundaries(sentences, characters)
        counts = Counter(
            (
                format_stored_key(rule, action),
                action.is_satisfied(start, end, token_ends, sentence_ends),
            )
            for rule, action, start, end in cls(word_lists, {}, groups)._find_matches(characters)
        )
        agreement_counts = {key: [counts[key, True], counts[key, False]] for key, _ in counts}
        # Built-in abbreviations are rare in a treebank, so all abbreviations together decide
        # whether their period is part of the token.
        pooled_counts = [
            sum(counts[key, is_correct] for key in _ABBREVIATION_KEYS)
            for is_correct in (True, False)
        ]
        # A sentence end after "Prof." is an annotation error, so it must not disable the rule.
        agreement_counts.pop(_NON_FINAL_KEY, None)
        if word_lists.non_final:
            agreement_counts |= dict.fromkeys(_BUILT_IN_ABBREVIATION_KEYS, pooled_counts)
        return cls(word_lists, agreement_counts, groups)

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> RuleSet:
        groups = frozenset(map(RuleGroup, stored.get(_GROUPS_KEY, ())))
        return cls(
            WordLists.from_json(stored[_WORD_LISTS_KEY]), stored[_AGREEMENT_COUNTS_KEY], groups
        )

    def to_json(self) -> dict[str, Any]:
        return {
            _WORD_LISTS_KEY: self.words.to_json(),
            _AGREEMENT_COUNTS_KEY: self.agreement_counts,
            _GROUPS_KEY: sorted(group.value for group in self.groups),
        }

    def merge_with(self, other: RuleSet) -> RuleSet:
        """Returns the union with `other`, with the agreement counts summed."""
        agreement_counts = dict(other.agreement_counts or {})
        for key, counts in (self.agreement_counts or {}).items():
            agreement_counts[key] = np.add(counts, agreement_counts.get(key, 0)).tolist()
        word_lists = self.words.merge_with(other.words)
        return RuleSet(word_lists, agreement_counts, self.groups | other.groups)

    def apply(self, characters: Characters, token_ends: Bools, sentence_ends: Bools) -> None:
        """Corrects the predictions `token_ends` and `sentence_ends` for `characters` in place."""
        if self.agreement_counts is None:
            return
        for rule, action, start, end in self._find_matches(characters):
            if format_stored_key(rule, action) not in self._disabled_keys:
                action.apply(start, end, token_ends, sentence_ends)

    @cached_property
    def _disabled_keys(self) -> set[str]:
        return {
            key
            for key, (correct_count, error_count) in (self.agreement_counts or {}).items()
            if error_count > _MAX_ERROR_COUNT + _MAX_ERROR_RATE * (correct_count + error_count)
        }

    def _find_matches(self, characters: Characters) -> Iterator[RuleMatch]:
        """Yields each match with its span as indices into `characters`."""
        text, offsets = characters.build_normalized_text()
        matchers = [matcher for matcher, group in _MATCHERS if not group or group in self.groups]
        matches = [match for matcher in matchers for match in matcher(text, self.words)]
        spans = np.array([(match.start, match.end) for match in matches], int).reshape(-1, 2)
        spans = np.searchsorted(characters.starts, offsets[spans])
        for match, (start, end) in zip(matches, spans.tolist(), strict=True):
            if start < end:
                yield RuleMatch(match.rule, match.action, start, end)


def _find_gold_boundaries(
    sentences: Sequence[Sentence], characters: Characters
) -> tuple[Bools, Bools]:
    """Returns whether each of `characters` ends a token, and whether it ends a sentence."""
    has_spacing = has_spacing_annotations(sentences)
    offset, end_offsets, final_token_indices = 0, [], []
    for sentence in sentences:
        for token in get_surface_tokens(sentence, has_spacing):
            offset = characters.text.index(token.form, offset) + len(token.form)
            end_offsets.append(offset)
        final_token_indices.append(len(end_offsets) - 1)
    last_indices = np.searchsorted(characters.starts, end_offsets) - 1
    token_ends, sentence_ends = np.zeros((2, len(characters) + 1), bool)
    token_ends[last_indices] = sentence_ends[last_indices[final_token_indices]] = True
    return token_ends, sentence_ends
