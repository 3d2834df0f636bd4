"""Corrects unambiguous annotation errors, and rejects those that a model would learn."""

import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from tfparser.errors import InputError
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, MISSING, UD_RELATIONS, UNANNOTATED_FEATURES, UPOS_TAGS, Word
from tfparser.training.data.error_handling import (
    InputErrorHandler,
    handle_input_error,
    raise_input_error,
)

# The tags and relations of UD version 2, followed by those of version 1.
_TAGS = (*UPOS_TAGS, "CONJ")
_RELATIONS = (
    *UD_RELATIONS,
    *"auxpass csubjpass dobj foreign mwe name neg nsubjpass remnant".split(),
)
_SUBTYPES = "agent outer pass poss preconj predet relcl unmarked".split()
_FEATURES = """Abbr Animacy Aspect Case Clusivity Definite Degree Evident ExtPos Foreign Gender Mood
    NounClass Number NumType Person Polarity Polite Poss PronType Reflex Tense Typo VerbForm
    Voice""".split()

# A typo is rare: its count is below the first limit, or below a fraction of the correct name's.
_MAX_TYPO_COUNT = 2
_MAX_TYPO_FRACTION = 0.02
# If a sentence is less probable than this to have no features, they have not been annotated.
_MIN_FEATURELESS_PROBABILITY = 0.005
# The fraction of tagged words that must have an XPOS, in the sentences that have any.
_MIN_XPOS_COVERAGE = 2 / 3


class _Inventory(NamedTuple):
    """The standard names of one category of annotation."""

    category: str
    get_names: Callable[[Word], Iterable[str]]
    standard_names: Collection[str]
    is_closed: bool  # False if treebanks may add names


_INVENTORIES = (
    _Inventory("UPOS", lambda word: [word.upos], _TAGS, is_closed=True),
    _Inventory("relation", lambda word: [word.relation], _RELATIONS, is_closed=True),
    _Inventory("subtype", lambda word: word.deprel.split(":")[1:], _SUBTYPES, is_closed=False),
    _Inventory(
        "feature",
        lambda word: (feature.partition("=")[0] for feature in word.feats.split("|")),
        _FEATURES,
        is_closed=False,
    ),
)


def clean_sentences(
    sentences: list[Sentence], on_error: InputErrorHandler = raise_input_error
) -> list[Sentence]:
    """Strips stray whitespace, sorts features, and marks unannotated values as missing.

    Args:
        sentences: The sentences, which are modified in place.
        on_error: Receives each error. The default raises it.

    Returns:
        `sentences`.

    Raises:
        InputError: If a sentence's `# text` comment is truncated.
    """
    for sentence in sentences:
        with handle_input_error(on_error):
            _validate_text_comment(sentence)
        for word in sentence.words:
            for column in ("lemma", "upos", "xpos", "deprel"):
                setattr(word, column, getattr(word, column).strip() or BLANK)
            features = filter(None, "".join(word.feats.split()).split("|"))
            word.feats = "|".join(sorted(features, key=_get_feature_sort_key)) or BLANK
            if word.feats == BLANK and UNANNOTATED_FEATURES in word.misc.split("|"):
                word.feats = MISSING
    _mark_unannotated_features(sentences)
    _remove_sparse_xpos(sentences)
    return sentences


def _get_feature_sort_key(feature: str) -> str:
    """Features without a name, as in CoNLL-X, keep their order."""
    return feature.lower() if "=" in feature else ""


def _validate_text_comment(sentence: Sentence) -> None:
    """Only truncation is certainly an error. A text may spell the words differently."""
    text = "".join((sentence.comment("text") or "").split())
    forms = "".join("".join(token.form.split()) for token, _ in sentence.tokens())
    if text and text != forms and forms.startswith(text):
        raise InputError(
            f"{sentence.format_location()}: `# text` is truncated before "
            f"{forms[len(text) :][:30]!r}. Complete it, or delete that line."
        )


def _mark_unannotated_features(sentences: Sequence[Sentence]) -> None:
    """A sentence without features is unannotated if its tags nearly always have some."""
    featureless_sentences = []
    counts = Counter[tuple[str, bool]]()  # by UPOS and whether the word has features
    for sentence in sentences:
        words = [word for word in sentence.words if word.feats != MISSING]
        if all(word.feats == BLANK for word in words):
            featureless_sentences.append(sentence)
        else:
            counts.update((word.upos, word.feats != BLANK) for word in words)
    featureless_rates = {
        upos: counts[upos, False] / (counts[upos, False] + counts[upos, True]) for upos, _ in counts
    }
    for sentence in featureless_sentences:
        probability = math.prod(featureless_rates.get(word.upos, 1) for word in sentence.words)
        if not counts or probability < _MIN_FEATURELESS_PROBABILITY:
            for word in sentence.words:
                word.feats = MISSING


def _remove_sparse_xpos(sentences: Sequence[Sentence]) -> None:
    """A model would give every word one of the values that only some types of word have."""
    words = [
        word
        for sentence in sentences
        if any(word.xpos != BLANK for word in sentence.words)
        for word in sentence.words
        if word.is_tagged
    ]
    if sum(word.xpos != BLANK for word in words) < _MIN_XPOS_COVERAGE * len(words):
        for word in words:
            word.xpos = BLANK


def validate_label_spelling(
    sentences: Sequence[Sentence], on_error: InputErrorHandler = raise_input_error
) -> None:
    """Checks the tags, relations and features of `sentences` for typos. A custom tag set passes.

    Args:
        sentences: The annotated sentences.
        on_error: Receives an error for each word with a typo. The default raises it.

    Raises:
        InputError: If a rare name is one edit away from a standard name of UD.
    """
    words = [(sentence, word) for sentence in sentences for word in sentence.words]
    for inventory in _INVENTORIES:
        counts = Counter(name for _, word in words for name in inventory.get_names(word))
        del counts[BLANK], counts[MISSING]
        corrections = dict(_find_typos(counts, inventory))
        for sentence, word in words if corrections else ():
            for typo in filter(corrections.__contains__, inventory.get_names(word)):
                message = (
                    f"{sentence.format_location(word)}: the {inventory.category} {typo!r} "
                    f"seems to be a typo for {corrections[typo]!r}."
                )
                on_error(InputError(message))


def _find_typos(counts: Counter[str], inventory: _Inventory) -> Iterator[tuple[str, str]]:
    """Yields each misspelled name in `counts` with its correction."""
    standard_names = inventory.standard_names
    is_custom_set = 2 * sum(name in standard_names for name in counts) < len(counts)
    if inventory.is_closed and is_custom_set:
        return
    for name, count in counts.items():
        if name in standard_names:
            continue
        candidates = [other for other in standard_names if _is_within_one_edit(name, other)]
        if correction := max(candidates, key=counts.__getitem__, default=None):
            is_rare = count <= max(_MAX_TYPO_COUNT, _MAX_TYPO_FRACTION * counts[correction])
            # Short names are similar by chance, so their correction must occur in the data.
            is_plausible = inventory.is_closed and (counts[correction] or len(name) > 3)
            if is_rare and (counts[correction] > count or is_plausible):
                yield name, correction


def _is_within_one_edit(first: str, second: str) -> bool:
    """Returns whether two names differ only in case, in one letter, or by one transposition."""
    first, second = first.lower(), second.lower()
    while first and second and first[0] == second[0]:
        first, second = first[1:], second[1:]
    while first and second and first[-1] == second[-1]:
        first, second = first[:-1], second[:-1]
    return max(len(first), len(second)) <= 1 or (len(first) == 2 and first == second[::-1])
