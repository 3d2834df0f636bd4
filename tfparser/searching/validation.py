"""Detects tags, labels and feature names that cannot match, such as `dobj` and `upos=verb`.

A treebank may follow another scheme than UD version 2. A value outside UD is therefore an error
only if no word of the input has it, which is known at the end of the input.
"""

import difflib
import re
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from tfparser.searching.edges import ENHANCED_PREFIX, get_incoming_edges
from tfparser.searching.features import (
    COLUMNS,
    FEATS_NAMES,
    create_feature_getter,
    get_label_feature,
    is_feats_name,
)
from tfparser.searching.scanner import Token
from tfparser.text.word import UD_RELATIONS, UPOS_TAGS, Word

_UD_SUBTYPE = re.compile(r"[a-z]+")
_UD_FEATURE_VALUE = re.compile(r"[A-Z0-9][A-Za-z0-9]*(,[A-Z0-9][A-Za-z0-9]*)*")
# The UD version 2 equivalents of names in UD version 1, spaCy's English models and older Grew.
_LABEL_REPLACEMENTS = {
    "dobj": "obj",
    "nsubjpass": "nsubj:pass",
    "csubjpass": "csubj:pass",
    "auxpass": "aux:pass",
    "mwe": "fixed",
    "name": "flat",
    "neg": "advmod",
    "remnant": "orphan",
    "agent": "obl:agent",
    "dative": "iobj",
    "pobj": "obl",
    "poss": "nmod:poss",
    "prep": "case",
    "prt": "compound:prt",
    "relcl": "acl:relcl",
    "subj": "nsubj",
}
_FEATURE_NAMES_BY_EDGE_FEATURE = {
    "label": "label",
    "1": "relation",
    "enhanced": "edge feature value",
}
_TAG_REPLACEMENTS = {"CONJ": "CCONJ"}
_FEATURE_REPLACEMENTS = {"pos": "upos", "cat": "upos", "tag": "xpos", "phon": "form"}
_FEATURE_REPLACEMENTS |= {name.lower(): name for name in (*FEATS_NAMES, *COLUMNS)}


class _PendingCheck(NamedTuple):
    token: Token
    description: str
    suggestion: str | None
    is_present: Callable[[Word], object]


class ValueValidator:
    """Tracks the names and values of a request that are outside UD until a word has them."""

    def __init__(self) -> None:
        self._pending_checks: list[_PendingCheck] = []

    def register_feature(self, token: Token) -> None:
        """Records the feature name `token` if it is lowercase or a misspelling of a known name."""
        name = token.text
        if name in (*COLUMNS, "wordform") or name in FEATS_NAMES or name.startswith("__"):
            return
        suggestion = _FEATURE_REPLACEMENTS.get(name.lower())
        if suggestion or not name[0].isupper():
            suggestion = suggestion or _find_closest(name, COLUMNS)
            get_value = create_feature_getter([name])
            self._pending_checks.append(
                _PendingCheck(token, f"the feature `{name}`", suggestion, get_value)
            )

    def register_values(self, feature_names: Sequence[str], tokens: Sequence[Token]) -> None:
        """Records the alternatives in `tokens` that UD does not allow for `feature_names`."""
        get_value = create_feature_getter(feature_names)
        self._register_literals(feature_names[-1], tokens, lambda word: [get_value(word)])

    def register_labels(self, edge_feature: str, tokens: Sequence[Token]) -> None:
        """Records the alternatives in `tokens` that UD does not allow for `edge_feature`."""

        def get_values(word: Word) -> list[str | None]:
            edges = [word, *get_incoming_edges(word)]
            return [get_label_feature(edge.deprel, edge_feature) for edge in edges]

        if edge_feature in _FEATURE_NAMES_BY_EDGE_FEATURE:
            self._register_literals(
                _FEATURE_NAMES_BY_EDGE_FEATURE[edge_feature], tokens, get_values
            )

    def observe_words(self, words: Sequence[Word]) -> None:
        """Accepts the recorded names and values that occur in `words`."""
        if self._pending_checks:
            self._pending_checks = [
                check for check in self._pending_checks if not any(map(check.is_present, words))
            ]

    def validate_values(self) -> None:
        """Raises `InputError` if a recorded name or value has not been observed."""
        for token, description, suggestion, _ in self._pending_checks:
            hint = f". Use `{suggestion}`" if suggestion else ""
            raise token.create_error(
                f"{description} is not valid in UD version 2 and does not occur in the input{hint}"
            )

    def _register_literals(
        self,
        feature_name: str,
        tokens: Sequence[Token],
        get_values: Callable[[Word], list[str | None]],
    ) -> None:
        literals = {token.unquote(): token for token in tokens if token.type != "regex"}
        for value, token in literals.items():
            is_valid, suggestion = _check_value(feature_name, value)
            # `obj|dobj` is a deliberate way to cover both versions of UD.
            if is_valid or suggestion in literals:
                continue
            category = "label" if feature_name in ("deprel", "relation") else feature_name

            def is_present(word: Word, value: str = value) -> bool:
                return value in get_values(word)

            self._pending_checks.append(
                _PendingCheck(token, f"the {category} `{value[:40]}`", suggestion, is_present)
            )


def _check_value(feature_name: str, value: str) -> tuple[bool, str | None]:
    """Returns whether UD allows `value` for `feature_name`, and the likely intended value."""
    if feature_name in ("upos", "ExtPos"):
        tag = value.upper()
        return value in UPOS_TAGS, _TAG_REPLACEMENTS.get(tag) or _find_closest(tag, UPOS_TAGS)
    if feature_name == _FEATURE_NAMES_BY_EDGE_FEATURE["enhanced"]:
        return value == "yes", "yes"
    if feature_name == "label":
        if not value.startswith(ENHANCED_PREFIX):
            return _check_value("deprel", value)
        # The subtypes of an enhanced label include lemmas, so only its relation is checked.
        relation, separator, subtype = value.removeprefix(ENHANCED_PREFIX).partition(":")
        is_valid, label = _check_value("deprel", relation)
        return (
            is_valid or relation == "ref",
            label and ENHANCED_PREFIX + label + separator + subtype,
        )
    if feature_name in ("deprel", "relation"):
        relation, separator, subtype = value.partition(":")
        has_valid_subtype = feature_name == "deprel" and _UD_SUBTYPE.fullmatch(subtype)
        if (feature_name, value) == ("relation", "ref"):  # It occurs only in DEPS.
            return True, None
        if relation in UD_RELATIONS and (not separator or has_valid_subtype):
            return True, None
        relation = relation.lower()
        label = _LABEL_REPLACEMENTS.get(relation) or _find_closest(relation, UD_RELATIONS)
        if label and feature_name == "relation":
            return False, label.partition(":")[0]
        return False, label and label + separator + subtype.lower()
    if is_feats_name(feature_name) and not _UD_FEATURE_VALUE.fullmatch(value):
        capitalized = value.capitalize()
        return False, capitalized if _UD_FEATURE_VALUE.fullmatch(capitalized) else None
    return True, None


def _find_closest(name: str, valid_names: Collection[str]) -> str | None:
    return next(iter(difflib.get_close_matches(name, valid_names, n=1)), None)
