"""Greedy transition-based decoding, from move scores to heads."""

from collections.abc import Callable

import numpy as np

from tfparser.decoding.transitions.state import ParserState, TransitionSystem
from tfparser.utils.arrays import Floats, Ints

# Without a limit, Swap could take a quadratic number of steps. Real trees need far fewer swaps.
MAX_SWAPS_PER_WORD = 4

# A legal move outranks the illegal ones even if its score is NaN or -inf.
_MIN_LEGAL_SCORE, _MAX_LEGAL_SCORE = -1e30, 1e30
_ILLEGAL_SCORE = -2e30
_MAX_EXPONENT = 80  # `exp` of this value is within the range of float32


def decode_greedily(
    system: TransitionSystem,
    lengths: Ints,
    score_moves: Callable[[ParserState], Floats],
    window_sizes: tuple[int, int] = (0, 0),
) -> tuple[Ints, Floats]:
    """Applies the highest-scoring legal move until every sentence is a tree.

    Args:
        system: The transition system.
        lengths: The length of each sentence, including its root.
        score_moves: Returns logits of shape [unfinished sentences, moves] for a state.
        window_sizes: How many words of the stack and of the buffer `state.slots` holds.

    Returns:
        The position of each position's head, and its confidence. The confidence is the lowest
        probability of any move that was applied while the word was a candidate for an arc.
    """
    state = ParserState(system, lengths, MAX_SWAPS_PER_WORD * (lengths - 1), window_sizes)
    steps = []
    for is_legal in state.iterate_steps():
        scores = np.where(is_legal.T, np.fmax(score_moves(state), _MIN_LEGAL_SCORE), _ILLEGAL_SCORE)
        best_moves = scores.argmax(axis=1)
        steps.append((state.focus.T, scores, best_moves))
        state.apply_moves(best_moves)

    focus, scores, moves = map(np.concatenate, zip(*steps, strict=True))
    move_probabilities = compute_class_probabilities(np.fmin(scores, _MAX_LEGAL_SCORE), moves)
    confidence = np.ones(len(state.heads), move_probabilities.dtype)
    for candidate in system.arc_candidates:
        np.minimum.at(confidence, focus[:, candidate], move_probabilities)
    return state.heads[:-1], confidence[:-1]


def compute_class_probabilities(scores: Floats, classes: Ints) -> Floats:
    """Returns the softmax probability of `classes[i]` under the logits `scores[i]`, for each i."""
    log_odds = scores - scores[np.arange(len(scores)), classes, None]
    odds = np.exp(log_odds.clip(-_MAX_EXPONENT, _MAX_EXPONENT, out=log_odds), out=log_odds)
    return 1 / np.einsum("ij->i", odds)  # `sum` is slow along a short last axis
