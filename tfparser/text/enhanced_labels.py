"""Extends a basic label with its word's adposition, conjunction or case: `obl:in`, `nmod:gen`."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from tfparser.text.enhanced_conventions import LITERAL_PREFIX, UNMARKED_LABEL_RULE, Context
from tfparser.text.word import parse_key_values
from tfparser.text.word_forms import normalize_unicode

MARKED_RELATIONS = ("nmod", "obl", "acl", "advcl")

# The syntax that level 2 of the UD validator requires.
_LETTERS = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
_VALID_LABEL = regex.compile(rf"[a-z]+(:[a-z]+)?(:{_LETTERS}(_{_LETTERS})*)?(:[a-z]+)?")
_NON_LETTERS = regex.compile(r"[^\p{Ll}\p{Lm}\p{Lo}\p{M}_]+")
_UNCHANGED = "unchanged"
_CATEGORIES = {
    "nmod": "nominal",
    "obl": "nominal",
    "acl": "clause",
    "advcl": "clause",
    "conj": "conj",
}


class Marker(NamedTuple):
    """An adposition or a conjunction. `lemma` and `form` include its `fixed` dependents."""

    relation: str
    lemma: str
    form: str
    feats: str


def build_label_context(label: str, markers: Sequence[Marker], feats: str) -> Context:
    """Returns the context that selects the suffix of `label`.

    Args:
        label: The basic label.
        markers: The word's markers, in sentence order.
        feats: The word's FEATS.
    """
    relation, _, subtype = label.partition(":")
    case = get_feature(feats, "Case")
    if not markers:
        return UNMARKED_LABEL_RULE, _UNCHANGED, relation, subtype, case
    marker_relations = " ".join(marker.relation for marker in markers)
    is_extended = (
        relation in _CATEGORIES
        and subtype not in ("agent", "poss", "relcl")
        and "advmod" not in marker_relations
    )
    default = "all_lemma" if is_extended else _UNCHANGED
    lemmas = " ".join(marker.lemma.lower() for marker in markers)
    category = _CATEGORIES.get(relation, relation)
    return "marked_label", default, category, subtype, marker_relations, lemmas, case


def list_label_options(label: str, markers: Sequence[Marker], feats: str) -> dict[str, str]:
    """Returns the enhanced label for each outcome. The arguments are as in the context."""
    case = get_feature(feats, "Case").lower()
    suffixes = {_UNCHANGED: ("", ""), "case": ("", case)}
    if markers:
        selections = {"last": markers[-1:], "first": markers[:1], "all": markers}
        for name, selected in selections.items():
            lemma = _normalize_marker("_".join(marker.lemma for marker in selected))
            form = _normalize_marker("_".join(marker.form for marker in selected))
            marker_case = get_feature(selected[-1].feats, "Case").lower()
            suffixes |= {
                f"{name}_lemma": (lemma, ""),
                f"{name}_form": (form, ""),
                f"{name}_lemma_case": (lemma, case or marker_case),
                f"{name}_lemma_marker_case": (lemma, marker_case or case),
                f"{name}_form_case": (form, case or marker_case),
                f"{name}_form_marker_case": (form, marker_case or case),
            }
    return {name: ":".join(filter(None, (label, *suffix))) for name, suffix in suffixes.items()}


def format_label(label: str, markers: Sequence[Marker], feats: str, outcome: str) -> str:
    """Returns the enhanced label that `outcome` selects, or `label` if that would be invalid."""
    if outcome.startswith(LITERAL_PREFIX):
        enhanced_label = label + outcome.removeprefix(LITERAL_PREFIX)
    else:
        enhanced_label = list_label_options(label, markers, feats)[outcome]
    return enhanced_label if is_valid_label(enhanced_label) else label


def is_valid_label(label: str) -> bool:
    """Returns whether CoNLL-U allows `label` in DEPS."""
    return bool(_VALID_LABEL.fullmatch(label))


@lru_cache(2**12)
def get_feature(feats: str, name: str) -> str:
    """Returns the value of the feature `name` in `feats`, or `""` if it is absent."""
    return parse_key_values(feats).get(name, "")


def _normalize_marker(text: str) -> str:
    letters = _NON_LETTERS.sub("", text.lower().replace(" ", "_"))
    return normalize_unicode("_".join(filter(None, letters.split("_"))))
