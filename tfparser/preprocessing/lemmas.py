"""Learns edit rules for the lemmas of unseen words, and a dictionary for the others."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

from tfparser.text.lexicon import Lexicon
from tfparser.text.sentence import Sentence
from tfparser.text.word import Word
from tfparser.text.word_forms import normalize_unicode

MIN_LEMMA_COUNT = 2  # that must share a rule
ADDRESS_OR_NUMBER_PATTERN = re.compile(r"[\d@/]")  # characters that a rule must not add

_CASINGS: dict[str, Callable[[str], str]] = {
    "lower": str.lower,
    "same": str,
    "capital": str.capitalize,
}
_PLACEHOLDER_PATTERN = re.compile(r"\[[A-Za-z]+\]|<[A-Za-z]+>|@[A-Za-z]+@")
_STRESS_MARK_PATTERN = re.compile("(?<=[аеёиоуыэюяіїєъ])[\u0300\u0301]+", re.IGNORECASE)
_MAX_RULES = 4_000  # each is a class of the network
_MAX_FORM_LENGTH = 200  # matching is quadratic, and no longer form is inflected


class Edit(NamedTuple):
    """The result of applying a rule to a form.

    Attributes:
        lemma: The lemma.
        removed_affixes: The removed prefix and suffix, as in `ge-t`, after `^` if the case changed.
    """

    lemma: str
    removed_affixes: str


@lru_cache(maxsize=2**16)
def derive_edit_rule(form: str, lemma: str) -> str:
    """Returns the rule that converts `form` to `lemma`.

    A rule is stored as a JSON list: the casing, the number of characters to remove at the start,
    the prefix to add, the number to remove at the end, and the suffix to add.
    """
    if lemma == form != form.lower() or len(form) > _MAX_FORM_LENGTH:
        return json.dumps(["same", 0, "", 0, ""])
    candidates = []
    for casing, apply_casing in _CASINGS.items():
        cased = apply_casing(form)
        start, lemma_start, size = SequenceMatcher(None, cased, lemma).find_longest_match()
        rule = [casing, start, lemma[:lemma_start], len(cased) - start - size]
        candidates.append((size, [*rule, lemma[lemma_start + size :]]))
    _, best_rule = max(candidates, key=lambda candidate: candidate[0])
    return json.dumps(best_rule, ensure_ascii=False)


def apply_rule(rule: str, form: str) -> Edit | None:
    """Applies `rule` to `form`, or returns None if it would remove the whole form."""
    casing, prefix_length, prefix, suffix_length, suffix = _parse_rule(rule)
    cased = _CASINGS[casing](form)
    end = max(len(cased) - suffix_length, 0)
    if not (stem := cased[prefix_length:end]).strip():
        return None
    removed_affixes = f"{'^' * (cased != form)}{cased[:prefix_length]}-{cased[end:]}".lower()
    lemma = f"{prefix}{stem}{suffix}".strip()
    # An added accent may combine with the stem's last letter.
    if not lemma.isascii() and form == normalize_unicode(form):
        lemma = normalize_unicode(lemma)
    return Edit(lemma, removed_affixes)


@lru_cache(maxsize=2**14)
def _parse_rule(rule: str) -> tuple[str, int, str, int, str]:
    return tuple(json.loads(rule))


def iterate_lemmatized_words(sentences: Iterable[Sentence]) -> Iterator[Word]:
    """Yields the words of `sentences` whose lemma is neither missing nor a placeholder.

    The first part of a split word is skipped, since it has the lemma of the whole.
    """
    for sentence in sentences:
        split_word_ids = {word.head for word in sentence.words if word.relation == "goeswith"}
        for word in sentence.words:
            if word.is_annotated("lemma") and not (
                word.id in split_word_ids or is_placeholder(word.form, word.lemma)
            ):
                yield word


def is_placeholder(form: str, lemma: str) -> bool:
    """Returns whether `lemma` names a class, such as `[PUNCT]`, and is no lemma of `form`."""
    return bool(_PLACEHOLDER_PATTERN.fullmatch(lemma)) and lemma.lower() != form.lower()


def remove_stress(text: str) -> str:
    """Returns `text` without the combining accents that mark stress on Cyrillic vowels."""
    return _STRESS_MARK_PATTERN.sub("", text) if "\u0301" in text or "\u0300" in text else text


def derive_regular_rule(word: Word) -> str | None:
    """Returns the rule of `word`, or None if it corrects a typo or expands an abbreviation."""
    if word.form == word.lemma:
        return derive_edit_rule(word.form, word.lemma)
    if _is_typo(word) or "Abbr=Yes" in word.feats:
        return None
    rule = derive_edit_rule(word.form, word.lemma)
    _, _, prefix, _, suffix = _parse_rule(rule)
    if not (edit := apply_rule(rule, word.form)) or ADDRESS_OR_NUMBER_PATTERN.search(
        prefix + suffix
    ):
        return None
    return None if suffix and edit.removed_affixes.endswith(".") else rule


def format_rule_use(rule: str, upos: str, removed_affixes: str) -> str:
    """Returns the stored key for the use of `rule` on a `upos` that loses `removed_affixes`."""
    return f"{rule}\t{upos}\t{removed_affixes}"


def learn_rules(words: Iterable[Word]) -> tuple[list[str], dict[str, int]]:
    """Learns edit rules from `words`.

    Returns:
        The rules that at least `MIN_LEMMA_COUNT` lemmas share, most frequent first, and the
        number of lemmas for each key of `format_rule_use`.
    """
    lemmas_by_rule: defaultdict[str, set[str]] = defaultdict(set)
    lemmas_by_use: defaultdict[str, set[str]] = defaultdict(set)
    for word in words:
        if (rule := derive_regular_rule(word)) and (edit := apply_rule(rule, word.form)):
            lemmas_by_rule[rule].add(word.lemma.lower())
            lemmas_by_use[format_rule_use(rule, word.upos, edit.removed_affixes)].add(
                word.lemma.lower()
            )
    rules = [rule for rule, lemmas in lemmas_by_rule.items() if len(lemmas) >= MIN_LEMMA_COUNT]
    rules.sort(key=lambda rule: -len(lemmas_by_rule[rule]))
    rules = list(dict.fromkeys([derive_edit_rule("A", "A"), *rules]))[:_MAX_RULES]
    selected_rules = set(rules)
    return rules, {
        use: len(lemmas)
        for use, lemmas in lemmas_by_use.items()
        if use.partition("\t")[0] in selected_rules
    }


def format_lemma_key(form: str, upos: str, feats: str | None = None) -> str:
    """Returns the key of a lemma dictionary for `form`, `upos` and optionally `feats`."""
    return f"{form}\t{upos}" if feats is None else f"{form}\t{upos}\t{feats}"


def iterate_tagged_forms(dictionaries: Iterable[dict[str, str]]) -> Iterator[tuple[str, str]]:
    """Yields the form and UPOS of each key of the lemma `dictionaries`."""
    for dictionary in dictionaries:
        for key in dictionary:
            form, upos, *_ = key.split("\t")
            yield form, upos


def build_lemma_dictionary(sentences: Iterable[Sentence], lexicon: Lexicon) -> dict[str, str]:
    """Maps each form and UPOS in `sentences` to its most frequent lemma.

    A value of FEATS gets a separate key if its lemma differs. A typo is skipped if `lexicon` lists
    its form as a word.
    """
    counts: defaultdict[tuple[str, str, str | None], Counter[str]] = defaultdict(Counter)
    for word in iterate_lemmatized_words(sentences):
        if not (_is_typo(word) and lexicon.get_entries_with_upos(word.form, word.upos)):
            for feats in (None, word.feats):
                counts[word.form, word.upos, feats][word.lemma] += 1
    best_lemmas = {key: lemmas.most_common(1)[0][0] for key, lemmas in counts.items()}
    return {
        format_lemma_key(form, upos, feats): lemma
        for (form, upos, feats), lemma in best_lemmas.items()
        if feats is None or lemma != best_lemmas[form, upos, None]
    }


def _is_typo(word: Word) -> bool:
    return "Typo=Yes" in word.feats
