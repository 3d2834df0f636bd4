"""Selects the text that a segmenter's backbone must read.

A backbone takes nearly all of its segmenter's time, but the rules and the other layers determine
most boundaries. So the network first runs without the backbone's input: the *coarse pass*. The
backbone then reads only the chunks, the spans between whitespace, that have an uncertain boundary.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import regex

from tfparser.segmentation.characters import (
    DIGIT,
    FULL_STOP,
    LETTER,
    LOWER,
    NO_GAP,
    PARAGRAPH,
    UPPER,
    Characters,
    is_mark,
    is_unspaced,
)
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.features import BOUNDARY_TYPE_COUNT, MULTIWORD, SENTENCE_END, TOKEN_END
from tfparser.segmentation.multiwords import Expander
from tfparser.segmentation.wordlists import WordLists
from tfparser.utils.arrays import Bools, Floats, Ints

# A coarse logit is certain if it is at least this far from 0.
_TOKEN_END_MARGIN, _SENTENCE_END_MARGIN, _MULTIWORD_MARGIN = 1.5, 4.0, 3.5
# The number of chunks that the backbone reads on either side of an uncertain one.
_TOKEN_CONTEXT, _SENTENCE_CONTEXT = 1, 2
# Above this fraction of a paragraph's characters, the backbone reads the whole paragraph.
_MAX_COVERAGE = 0.6
# A longer span without punctuation, as in a transcript, may have a sentence end after any token.
_MAX_UNPUNCTUATED_TOKENS = 40
_MAX_SPACED_FORM_RATE = 0.01

_COMMA = regex.compile(r"[,،、]")
_DASH_OR_CLOSER = regex.compile(r"[\p{Pd}\p{Pe}\p{Quotation_Mark}]")


class BoundaryMasks(NamedTuple):
    """Marks the characters that end a token, and those that end a sentence if they end a token."""

    token_ends: Bools
    sentence_ends: Bools


class BackboneSelection(NamedTuple):
    """Describes the second pass over a text.

    Attributes:
        is_uncertain: Which of the coarse logits it replaces, `[characters, boundary types]`.
        is_read: Which characters it reads, including the context of the uncertain ones.
    """

    is_uncertain: Bools
    is_read: Bools


def has_many_spaced_forms(forms: Collection[str]) -> bool:
    """Returns whether many of `forms`, a treebank's vocabulary, contain a space, as in Vietnamese.

    A coarse pass cannot tell which spaces are uncertain, so such a treebank gets none.
    """
    return sum(" " in form for form in forms) > _MAX_SPACED_FORM_RATE * len(forms)


def select_backbone_input(
    characters: Characters,
    coarse_logits: Floats,
    coarse_masks: BoundaryMasks,
    is_undetermined: BoundaryMasks,
    conventions: Conventions,
) -> BackboneSelection:
    """Finds the uncertain chunks and their context. No paragraph affects another.

    Args:
        characters: The text.
        coarse_logits: The network's output without the backbone, `[characters, boundary types]`.
        coarse_masks: The boundaries that the rules give for `coarse_logits`.
        is_undetermined: Where the rules leave the decision to the network.
        conventions: Supplies the word lists and the multiword tokens.

    Returns:
        The characters for the second pass.
    """
    last_indices = np.flatnonzero(coarse_masks.token_ends)
    forms = characters.get_span_texts(np.append(0, last_indices[:-1] + 1), last_indices + 1)

    is_token_uncertain = is_undetermined.token_ends & (
        (np.abs(coarse_logits[:, TOKEN_END]) < _TOKEN_END_MARGIN)
        | _find_ambiguous_token_ends(characters, coarse_masks.sentence_ends)
    )
    is_token_uncertain[last_indices] |= _find_uncertain_multiwords(
        forms, coarse_logits[last_indices, MULTIWORD], conventions.expander
    )

    may_end_sentence = coarse_masks.token_ends & (
        coarse_logits[:, SENTENCE_END] > -_SENTENCE_END_MARGIN
    )
    may_end_sentence |= _find_ambiguous_sentence_ends(characters)
    may_end_sentence[last_indices[:-1]] |= _find_sentence_starts(
        forms[1:], conventions.rule_set.words
    )
    is_punctuated = is_mark(characters.shapes) | (characters.gaps == PARAGRAPH)
    span_indices = _index_spans(is_punctuated[last_indices])
    is_too_long = np.bincount(span_indices) > _MAX_UNPUNCTUATED_TOKENS
    may_end_sentence[last_indices] |= is_too_long[span_indices]
    return _add_context(
        characters, is_token_uncertain, is_undetermined.sentence_ends & may_end_sentence
    )


def _find_ambiguous_token_ends(characters: Characters, sentence_ends: Bools) -> Bools:
    """Marks the boundaries inside chunks that depend on the context, whatever the coarse logit."""
    shapes, is_joined = characters.shapes, characters.gaps == NO_GAP
    next_shapes = np.roll(shapes, -1)
    # A hyphen, an apostrophe or a decimal separator.
    is_infix = is_mark(shapes) & np.roll(~is_mark(shapes) & is_joined, 1) & ~is_mark(next_shapes)
    is_repeated_mark = is_mark(shapes) & (characters.letters == np.roll(characters.letters, -1))
    precedes_unit = (shapes == DIGIT) & (next_shapes < DIGIT)
    precedes_inner_period = (next_shapes == FULL_STOP) & ~np.roll(sentence_ends, -1)
    # These scripts attach words to each other, or have no capital that marks a sentence's start.
    is_caseless = (shapes == LETTER) | is_unspaced(shapes)
    return is_joined & (
        is_infix | is_repeated_mark | precedes_unit | precedes_inner_period | is_caseless
    )


def _find_ambiguous_sentence_ends(characters: Characters) -> Bools:
    """Marks the punctuation after which a sentence often ends, whatever the coarse logit."""
    shapes, next_shapes = characters.shapes, np.roll(characters.shapes, -1)
    is_comma, is_dash_or_closer = (
        np.fromiter(map(bool, map(pattern.match, characters.alphabet)), bool)[characters.letters]
        for pattern in (_COMMA, _DASH_OR_CLOSER)
    )
    return np.where(
        characters.gaps == NO_GAP,
        (shapes == FULL_STOP) & (next_shapes == UPPER),
        is_mark(shapes) & ~is_comma & ~(is_dash_or_closer & (next_shapes == LOWER)),
    )


def _find_sentence_starts(forms: list[str], word_lists: WordLists) -> Bools:
    """Returns whether each of `forms` is capitalized although it usually is not."""
    starts = {
        form
        for form in set(forms)
        if word_lists.opens_sentence(form) or (form[0].isupper() and word_lists.is_common(form))
    }
    return np.fromiter(map(starts.__contains__, forms), bool)


def _find_uncertain_multiwords(forms: list[str], logits: Floats, expander: Expander) -> Bools:
    """Returns whether the network decides if, or where, each of `forms` is split into words."""
    expandable_forms = {form for form in set(forms) if len(expander.expand(form, [form])) > 1}
    is_expandable = np.fromiter(map(expandable_forms.__contains__, forms), bool)
    is_certain, patterns = expander.find_certain(forms), expander.patterns
    accepts_predicted_split = bool(expander.expansions) and (
        patterns is None or patterns.is_open_class or bool(patterns.proclitics | patterns.enclitics)
    )
    may_be_multiword = is_certain | (logits > -_MULTIWORD_MARGIN)
    return np.where(is_expandable, ~is_certain, may_be_multiword & accepts_predicted_split)


def _add_context(
    characters: Characters, is_token_uncertain: Bools, is_sentence_uncertain: Bools
) -> BackboneSelection:
    """Extends the two masks to whole chunks, and selects the neighbouring chunks as context."""
    ends_chunk = characters.gaps != NO_GAP
    chunk_indices = _index_spans(ends_chunk)
    paragraph_indices = _index_spans(characters.gaps == PARAGRAPH)
    paragraph_by_chunk = paragraph_indices[ends_chunk]

    def select_chunks(mask: Bools, context: int = 0) -> Bools:
        centers = chunk_indices[mask][:, None]
        neighbours = np.clip(centers + np.arange(-context, context + 1), 0, chunk_indices[-1])
        is_same_paragraph = paragraph_by_chunk[neighbours] == paragraph_by_chunk[centers]
        return np.isin(chunk_indices, neighbours[is_same_paragraph])

    is_read = select_chunks(is_token_uncertain, _TOKEN_CONTEXT)
    is_read |= select_chunks(is_sentence_uncertain, _SENTENCE_CONTEXT)
    is_uncertain = np.empty((len(characters), BOUNDARY_TYPE_COUNT), bool)
    is_uncertain[:] = select_chunks(is_token_uncertain | is_sentence_uncertain)[:, None]
    is_uncertain[:, SENTENCE_END] = select_chunks(is_sentence_uncertain)

    coverage = np.bincount(paragraph_indices, is_read) / np.bincount(paragraph_indices)
    is_whole = (coverage > _MAX_COVERAGE)[paragraph_indices]
    return BackboneSelection(is_uncertain | is_whole[:, None], is_read | is_whole)


def _index_spans(ends_span: Bools) -> Ints:
    """Returns the index of each character's span."""
    return np.cumsum(ends_span) - ends_span
