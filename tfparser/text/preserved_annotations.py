"""Selects the input annotation that parsing preserves, and removes what it invalidates."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from tfparser.config.keys import TAG_COLUMNS
from tfparser.errors import InputError, Parameter, create_unknown_name_error
from tfparser.text.columns import concatenate_column
from tfparser.text.confidence import CONFIDENCE_PREFIX, split_misc_without_confidence
from tfparser.text.sentence import Sentence
from tfparser.text.validation import validate_tree
from tfparser.text.word import BLANK, MISSING, Word

KEEP_CHOICES = ("tags", "annotated")

type _Arc = tuple[int, str]  # The head and the label.


def validate_keep(keep: str | None) -> None:
    """Raises a `ParameterError` unless `keep` is `None` or one of `KEEP_CHOICES`."""
    if keep is not None and keep not in KEEP_CHOICES:
        raise create_unknown_name_error(Parameter("keep"), keep, KEEP_CHOICES)


def is_fully_annotated(sentence: Sentence) -> bool:
    """Returns whether `sentence` has a complete tree, and UPOS on all words or none."""
    has_tree = sentence.has_all_heads and all(word.deprel != BLANK for word in sentence.words)
    return has_tree and len({word.upos == BLANK for word in sentence.words}) <= 1


def validate_partial_tree(sentence: Sentence) -> None:
    """Raises an `InputError` if no tree has the heads and labels of `sentence`."""
    validate_tree(replace(sentence, words=[_infer_root_head(word) for word in sentence.words]))
    words = list(map(_infer_root_head, sentence.words))
    can_be_root = (word.head == 0 or (word.head is None and word.deprel == BLANK) for word in words)
    if words and not any(can_be_root):
        raise InputError(
            f"{sentence.format_location()}: no word can be the root, "
            "as each has a head or another label."
        )


def extract_preserved_annotations(sentence: Sentence, keep: str) -> Sentence:
    """Extracts the annotation that the parser must not change.

    Args:
        sentence: The input sentence.
        keep: `"tags"` to preserve tags and lemmas, or `"annotated"` to also preserve arcs.

    Returns:
        A copy in which each value that may be predicted is `MISSING`, or `None` for a head.
    """
    used_columns = {
        name for name in TAG_COLUMNS if any(getattr(word, name) != BLANK for word in sentence.words)
    }
    words = []
    for word in map(_infer_root_head, sentence.words):
        preserved = Word(word.id, word.form, deprel=MISSING)
        # If a word has a lemma and a UPOS, its other tags were left blank on purpose.
        is_complete = keep == "annotated" and BLANK not in (word.lemma, word.upos)
        for name in TAG_COLUMNS:
            value = getattr(word, name)
            # Otherwise `_` is a value only in FEATS.
            is_value = is_complete or (name == "feats" and name in used_columns and word.is_tagged)
            setattr(preserved, name, value if value != BLANK or is_value else MISSING)
        if keep == "annotated":
            preserved.head = word.head
            preserved.deprel = MISSING if word.deprel == BLANK else word.deprel
        words.append(preserved)
    return Sentence(words)


def _infer_root_head(word: Word) -> Word:
    return replace(word, head=0) if word.head is None and word.deprel == "root" else word


def remove_outdated_annotations(sentences: Sequence[Sentence], arcs: Iterable[_Arc]) -> None:
    """Removes the DEPS, empty nodes and `Confidence` values that new trees invalidate.

    Args:
        sentences: The sentences, which still have their previous trees. They are modified.
        arcs: The new head and label of each of their words.
    """
    heads, labels, misc = (
        concatenate_column(sentences, name) for name in ("head", "deprel", "misc")
    )
    if heads.count(None) + labels.count(BLANK) < 2 * len(heads) or CONFIDENCE_PREFIX in "".join(
        misc
    ):
        arcs = iter(arcs)
        for sentence in sentences:
            _remove_outdated_from_sentence(sentence, islice(arcs, len(sentence)))


def _remove_outdated_from_sentence(sentence: Sentence, arcs: Iterable[_Arc]) -> None:
    is_replaced = False
    for word, (head, label) in zip(sentence.words, arcs, strict=True):
        if word.head != head or word.deprel != label:
            is_replaced |= word.head not in (None, head) or word.deprel not in (BLANK, label)
            if CONFIDENCE_PREFIX in word.misc:
                sentence.lost_annotation |= _remove_confidence(word)
    if not is_replaced:
        return
    sentence.lost_annotation |= bool(sentence.empty_nodes)
    sentence.empty_nodes = []
    for word in sentence.words:
        sentence.lost_annotation |= _remove_confidence(word) or word.deps != BLANK
        word.deps = BLANK


def _remove_confidence(word: Word) -> bool:
    """Removes `Confidence` from the MISC of `word`, and returns whether it was present."""
    original_misc = word.misc
    if CONFIDENCE_PREFIX in original_misc:
        word.misc = "|".join(split_misc_without_confidence(original_misc)) or BLANK
    return word.misc != original_misc


def describe_lost_annotations(sentence_count: int) -> str:
    """Returns the warning that `sentence_count` sentences have `lost_annotation` set."""
    return (
        "Sentences whose DEPS, empty nodes or Confidence went with their old tree: "
        f"{sentence_count:,}. "
        "To preserve existing trees, set `keep` to `annotated`."
    )
