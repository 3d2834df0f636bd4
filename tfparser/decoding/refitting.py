"""Refits a predicted tree around fixed heads, and changes only the arcs that conflict with them.

Decoding again with masked transitions would change unrelated arcs: a greedy decoder reaches a
fixed arc through states that it has not seen in training.
"""

from collections.abc import Sequence

import numpy as np

from tfparser.decoding.arc_decoders import ArcDecoder, ArcInputs, PredictedHeads
from tfparser.decoding.transitions.head_selection import MAX_SENTENCE_LENGTH, compute_arc_odds
from tfparser.decoding.transitions.state import ROOT
from tfparser.utils.arrays import NO_INDEX, Bools, Floats, Ints

_CROSSING_PENALTY = 10.0  # subtracted from the log probability of a new arc that crosses another


def decode_and_refit(decoder: ArcDecoder, batches: Sequence[ArcInputs]) -> list[PredictedHeads]:
    """Decodes `batches` without their fixed heads, and then refits each tree around those.

    Refitting needs the head selector's probabilities. For a sentence that has none, `decoder`
    receives the fixed heads.

    Args:
        decoder: The model's arc decoder.
        batches: The results of `decoder.prepare_inputs`.

    Returns:
        The heads and confidences of each of `batches`. A fixed head has the confidence 1.
    """
    row_masks = list(map(_select_fixed_rows, batches))
    predictions = decoder.decode_batches(
        [
            batch._replace(fixed_heads=np.where(row_mask, NO_INDEX, batch.fixed_heads))
            for batch, row_mask in zip(batches, row_masks, strict=True)
        ]
    )
    for batch, row_mask, (heads, confidence) in zip(batches, row_masks, predictions, strict=True):
        if batch.arc_projections is None or not row_mask.any():
            continue
        confidence[row_mask] = 1
        root_rows = np.cumsum(batch.lengths) - batch.lengths
        has_conflict = np.logical_or.reduceat(row_mask & (batch.fixed_heads != heads), root_rows)
        for start, length in zip(root_rows[has_conflict], batch.lengths[has_conflict], strict=True):
            rows = slice(start, start + length)
            odds = compute_arc_odds(
                batch.arc_projections[rows], np.array([length]), np.ones(1, bool)
            )
            probabilities = odds.odds[0] / odds.odds_sums[0, :, None]
            refit_tree(heads[rows], confidence[rows], batch.fixed_heads[rows], probabilities)
    return predictions


def _select_fixed_rows(batch: ArcInputs) -> Bools:
    """Returns a mask of the rows that have a fixed head and head probabilities."""
    is_scored = (batch.lengths <= MAX_SENTENCE_LENGTH) & (batch.arc_projections is not None)
    return (batch.fixed_heads != NO_INDEX) & np.repeat(is_scored, batch.lengths)


def refit_tree(heads: Ints, confidence: Floats, fixed_heads: Ints, probabilities: Floats) -> None:
    """Changes the tree `heads` in place, so that it contains `fixed_heads`.

    A predicted arc is removed if it crosses a new fixed arc, or if it would form a cycle or a
    second root with fixed or more probable arcs. The words without a head then take their most
    probable valid one, in descending order of that probability. All arrays are indexed by word id.

    Args:
        heads: The predicted heads.
        confidence: Their confidences. Those of reattached words are replaced.
        fixed_heads: The fixed head of each word, or `NO_INDEX`. The arcs must fit a tree.
        probabilities: The head selector's probabilities, of shape [dependents, heads].
    """
    forest = _Forest(len(heads))
    fixed_words = np.flatnonzero(fixed_heads != NO_INDEX).tolist()
    new_crossings = np.zeros(probabilities.shape, bool)
    for word in fixed_words:
        forest.attach_word(word, fixed_heads[word])
        if heads[word] != fixed_heads[word]:
            heads[word] = fixed_heads[word]
            _mark_crossing_arcs(new_crossings, word, heads[word])

    free_words = np.flatnonzero(fixed_heads == NO_INDEX)[1:]  # the first position is the root
    detached_words = []
    for word in free_words[np.argsort(-probabilities[free_words, heads[free_words]], stable=True)]:
        if forest.find_valid_heads(word)[heads[word]] and not new_crossings[word, heads[word]]:
            forest.attach_word(word, heads[word])
        else:
            detached_words.append(word)

    while detached_words:
        scores = np.log(probabilities[detached_words])  # [detached words, heads]
        scores -= _CROSSING_PENALTY * forest.crossings[detached_words]
        scores[~np.array(list(map(forest.find_valid_heads, detached_words)))] = -np.inf
        index, head = divmod(int(scores.argmax()), len(heads))
        word = detached_words.pop(index)
        forest.attach_word(word, head)
        heads[word] = head
        confidence[word] = 1 / np.exp(scores[index] - scores[index, head]).sum()


class _Forest:
    """A partial tree over `length` positions, of which the first is the root.

    Attributes:
        crossings: Whether an arc between two positions would cross an arc of the forest.
    """

    def __init__(self, length: int) -> None:
        self.crossings = np.zeros((length, length), bool)
        self._subtree_roots = np.arange(length)  # each position's ancestor that has no head
        self._has_root_word = False

    def attach_word(self, word: int, head: int) -> None:
        """Adds the arc from `head` to `word`, which must have no head yet."""
        self._subtree_roots[self._subtree_roots == word] = self._subtree_roots[head]
        self._has_root_word |= head == ROOT
        _mark_crossing_arcs(self.crossings, word, head)

    def find_valid_heads(self, word: int) -> Bools:
        """Returns a mask of the heads that give `word` neither a cycle nor a second root."""
        is_valid = self._subtree_roots != word
        is_valid[ROOT] = not self._has_root_word
        return is_valid


def _mark_crossing_arcs(crossings: Bools, word: int, head: int) -> None:
    """Sets `crossings` for each pair of positions whose arc crosses that of `word` and `head`."""
    start, end = sorted((word, head))
    inside = slice(start + 1, end)
    for outside in (slice(start), slice(end + 1, None)):
        crossings[inside, outside] = crossings[outside, inside] = True
