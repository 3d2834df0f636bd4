"""Decodes trees from the head selector alone, so that confident sentences need no moves."""

import numpy as np

from tfparser.decoding.transitions.head_selection import (
    MAX_SENTENCE_LENGTH,
    MIN_LOG_ODDS,
    compute_arc_odds,
)
from tfparser.utils.arrays import NO_INDEX, Bools, Floats, Ints, find_distinct_indices

_MAX_REPAIRS = 16
_MAX_CROSSING_REPAIRS = 6  # crossing arcs are accepted after this many repairs


def find_confident_trees(
    arc_projections: Floats, lengths: Ints, min_probability: float
) -> tuple[Ints, Floats, Bools]:
    """Assigns each word its most probable head, and repairs the result into a tree.

    While a sentence's heads form no tree or its arcs cross, one of the words involved takes its
    next most probable head. It is the word whose probability decreases by the smallest factor.

    Args:
        arc_projections: Shape [positions, 2 * dim]: each word as a dependent, then as a head.
        lengths: The length of each sentence, including its root.
        min_probability: A tree is confident if all of its arcs are more probable than this.

    Returns:
        Each position's head as an index within its sentence, the probability of that head, and
        whether each sentence is confident. Only the heads of confident sentences are valid.
    """
    is_confident = lengths <= MAX_SENTENCE_LENGTH
    odds, heads, odds_sums, positions, is_word = compute_arc_odds(
        arc_projections, lengths, is_confident
    )
    is_word[:, 0] = False  # the root
    heads *= is_word
    # Padding has the minimum odds, and must never be accepted as a head.
    min_probability = max(min_probability, np.exp(MIN_LOG_ODDS + 1))
    probabilities = np.where(is_word, 1 / odds_sums, 1)  # [sentences, max length]

    pending: Ints = np.arange(len(lengths))  # the sentences that may need a repair
    for repair_count in range(_MAX_REPAIRS + 1):
        is_confident[pending] &= probabilities[pending].min(axis=1) > min_probability
        pending = pending[is_confident[pending]]
        is_invalid = _find_tree_violations(heads[pending], is_word[pending])
        if repair_count < _MAX_CROSSING_REPAIRS:
            is_invalid |= _find_crossing_arcs(heads[pending], is_word[pending])
        pending_indices, words = np.nonzero(is_invalid & is_word[pending])
        sentences = pending[pending_indices]  # the sentence of each of `words`
        if not len(words) or repair_count == _MAX_REPAIRS:
            is_confident[sentences] = False
            break
        pending = find_distinct_indices(sentences)

        other_odds = odds[sentences, words]  # [invalid words, max length]
        other_odds[np.arange(len(words)), heads[sentences, words]] = 0
        next_probabilities = other_odds.max(axis=1) / odds_sums[sentences, words]
        # Select the word with the highest probability ratio in each pending sentence.
        order = np.lexsort((-next_probabilities / probabilities[sentences, words], sentences))
        selected = order[np.searchsorted(sentences, pending)]
        repaired_words = (pending, words[selected])
        odds[repaired_words] = other_odds[selected]
        heads[repaired_words] = other_odds[selected].argmax(axis=1)
        probabilities[repaired_words] = next_probabilities[selected]

    flat_heads = np.full(len(arc_projections), NO_INDEX)
    confidence = np.ones(len(arc_projections), arc_projections.dtype)
    word_positions = positions[is_word]
    flat_heads[word_positions] = heads[is_word]
    confidence[word_positions] = probabilities[is_word]
    return flat_heads, confidence, is_confident


def _find_tree_violations(heads: Ints, is_word: Bools) -> Bools:
    """Marks the words on a cycle, and the root's dependents if there are several.

    `heads` has the shape [sentences, max length], and is 0 for the root and for padding. The root
    is always marked too.
    """
    ancestors = heads + np.arange(0, heads.size, heads.shape[1])[:, None]  # as flat indices
    for _ in range(heads.shape[1].bit_length()):  # pointer jumping doubles the distance
        ancestors = ancestors.take(ancestors)
    is_invalid = is_word & (heads == 0)
    is_invalid &= is_invalid.sum(axis=1, keepdims=True) > 1
    is_invalid.put(ancestors, True)  # each chain of heads ends at the root or on a cycle
    return is_invalid


def _find_crossing_arcs(heads: Ints, is_word: Bools) -> Bools:
    """Marks the words whose arc crosses another arc."""
    word_ids = np.arange(heads.shape[1]) * is_word
    starts = np.minimum(heads, word_ids).astype(np.int16)[:, None]  # [sentences, 1, max length]
    ends = np.maximum(heads, word_ids).astype(np.int16)[:, None]
    other_starts, other_ends = starts.transpose(0, 2, 1), ends.transpose(0, 2, 1)
    crosses = starts < other_starts  # [sentences, max length, max length]
    crosses &= other_starts < ends
    crosses &= ends < other_ends
    sentences, words, other_words = np.unravel_index(np.flatnonzero(crosses), crosses.shape)
    has_crossing_arc = np.zeros_like(is_word)
    has_crossing_arc[sentences, words] = has_crossing_arc[sentences, other_words] = True
    return has_crossing_arc
