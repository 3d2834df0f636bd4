"""The head selector's arc probabilities, and the rescoring of moves with them.

The arc MLP reads only a few words and never undoes a move. The head selector scores every word as
the head of every other, so it shows when a move would rule out a more probable arc.
"""

from typing import NamedTuple

import numpy as np

from tfparser.decoding.transitions.state import NO_WORD, ParserState, TransitionSystem
from tfparser.utils.arrays import NO_INDEX, Bools, Floats, Ints

# Time and memory are quadratic in a sentence's length, so longer sentences are not scored.
MAX_SENTENCE_LENGTH = 500
MIN_LOG_ODDS = -40  # much smaller odds would be denormal numbers, which are slow to compute with
_EXCLUDED_SCORE = -1e30
_BREAK_EVEN_LOSS = 0.5  # a move with fewer expected head errors than this gains relative to Shift
_HEAD_PROBABILITIES, _DEPENDENT_PROBABILITIES = 0, 1  # the first axis of `MoveRescorer.arcs`


class MoveRescorer:
    """Adjusts each move's score by the number of head errors that it is expected to cause.

    Args:
        system: The transition system.
        arc_projections: Shape [positions, 2 * dim]: each word as a dependent, then as a head.
        lengths: The length of each sentence, including its root.
        weight: The cost of one expected head error, in the arc MLP's logits.

    Attributes:
        arcs: Shape [2, positions, max length]. The probability that each word of a position's
            sentence is its head (index 0), or its dependent (index 1).
    """

    def __init__(
        self, system: TransitionSystem, arc_projections: Floats, lengths: Ints, weight: float
    ) -> None:
        is_rescored = lengths <= MAX_SENTENCE_LENGTH
        self.arcs = _compute_arc_probabilities(arc_projections, lengths, is_rescored)
        self._max_head_probabilities = self.arcs[_HEAD_PROBABILITIES].max(axis=1)
        self._word_offsets = np.arange(self.arcs.shape[2])
        self._sentence_weights = np.float32(weight) * is_rescored

        # Only the moves that attach a word, remove it or do both are rescored. `min` selects that
        # word, since NO_WORD is the highest focus row.
        effects = [
            (move_index, affected_word, move.head, move.removed_word)
            for move_index, move in enumerate(system.moves)
            if (affected_word := min(move.dependent, move.removed_word)) != NO_WORD
        ]
        move_indices, self._affected_rows, self._head_rows, removed_rows = np.transpose(effects)
        self._attaches_word = self._head_rows[:, None] != NO_WORD  # [rescored moves, 1]
        self._removes_word = removed_rows[:, None] != NO_WORD
        self._one_hot_moves = np.eye(len(system.moves), dtype=np.float32)[move_indices]

    def compute_score_adjustments(self, state: ParserState) -> Floats:
        """Returns the values to add to the move scores of `state`, of shape [sentences, moves]."""
        words = state.focus.take(self._affected_rows, axis=0)  # [rescored moves, sentences]
        heads = state.focus.take(self._head_rows, axis=0)
        # Only illegal moves and padding index out of range, and their scores are never used.
        arc_indices = words * len(self._word_offsets) + (heads - state.root_positions)
        new_arc_probabilities = self.arcs.take(arc_indices, mode="clip")
        sentence_positions = state.root_positions[:, None] + self._word_offsets
        is_unattached = state.heads.take(sentence_positions, mode="clip") == NO_INDEX
        # [2, rescored moves, sentences, max length]
        remaining_arcs = self.arcs.take(words, axis=1) * is_unattached

        # A word that the move does not remove could still get any word as its head.
        best_head_probabilities = np.where(
            self._removes_word,
            remaining_arcs[_HEAD_PROBABILITIES].max(axis=2),
            self._max_head_probabilities.take(words),
        )
        attachment_loss = np.maximum(best_head_probabilities - new_arc_probabilities, 0)
        removal_loss = remaining_arcs[_DEPENDENT_PROBABILITIES].sum(axis=2)
        expected_errors = self._attaches_word * attachment_loss + self._removes_word * removal_loss
        weights = self._sentence_weights.take(state.sentence_indices)
        return (weights * (_BREAK_EVEN_LOSS - expected_errors)).T @ self._one_hot_moves


class ArcOdds(NamedTuple):
    """The unnormalized head distributions of a padded batch.

    Attributes:
        odds: Shape [sentences, dependents, heads]. A word's most probable head has the value 1.
        best_heads: The most probable head. This and the following are [sentences, dependents].
        odds_sums: The sum of `odds` over the heads.
        positions: The position in the unpadded batch.
        is_present: False for padding.
    """

    odds: Floats
    best_heads: Ints
    odds_sums: Floats
    positions: Ints
    is_present: Bools


def compute_arc_odds(arc_projections: Floats, lengths: Ints, is_scored: Bools) -> ArcOdds:
    """Scores every word as the head of every other word of its sentence.

    Args:
        arc_projections: Shape [positions, 2 * dim]: each word as a dependent, then as a head.
        lengths: The length of each sentence, including its root.
        is_scored: Whether to score each sentence. The others are treated as padding.

    Returns:
        The odds, padded to the length of the longest scored sentence.
    """
    offsets = np.arange(lengths.max(initial=1, where=is_scored))
    is_present = offsets < (lengths * is_scored)[:, None]
    positions = (np.cumsum(lengths) - lengths)[:, None] + offsets * is_present
    padded = arc_projections.take(positions, axis=0)  # [sentences, max length, 2 * dim]
    dim = arc_projections.shape[1] // 2
    scores = padded[:, :, :dim] @ padded[:, :, dim:].transpose(0, 2, 1)
    scores += np.float32(_EXCLUDED_SCORE) * ~is_present[:, None]
    # No word is its own head. The stride selects each sentence's diagonal.
    scores.reshape(len(lengths), -1)[:, :: len(offsets) + 1] = _EXCLUDED_SCORE
    best_heads = scores.argmax(axis=2)
    scores -= np.take_along_axis(scores, best_heads[:, :, None], axis=2)
    scores *= dim**-0.5
    odds = np.exp(np.maximum(scores, MIN_LOG_ODDS, out=scores), out=scores)
    return ArcOdds(odds, best_heads, odds.sum(axis=2), positions, is_present)


def _compute_arc_probabilities(arc_projections: Floats, lengths: Ints, is_scored: Bools) -> Floats:
    """Returns the value of `MoveRescorer.arcs`."""
    probabilities, _, odds_sums, positions, is_present = compute_arc_odds(
        arc_projections, lengths, is_scored
    )
    probabilities *= (is_present / odds_sums)[:, :, None]
    probabilities[:, 0] = 0  # the root has no head
    arcs = np.zeros((2, len(arc_projections), probabilities.shape[1]), arc_projections.dtype)
    transposed = probabilities.transpose(0, 2, 1)
    arcs[:, positions[is_present]] = probabilities[is_present], transposed[is_present]
    return arcs
