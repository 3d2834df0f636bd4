import numpy as np
import pytest
from hypothesis import given

from tests.helpers import generate_trees
from tfparser.decoding.transitions import head_selection
from tfparser.decoding.transitions.arc_standard import ARC_STANDARD_WITH_SWAP, LEFT_ARC, SHIFT
from tfparser.decoding.transitions.greedy_decoder import decode_greedily
from tfparser.decoding.transitions.head_selection import MoveRescorer
from tfparser.decoding.transitions.projectivity import projectivize_tree
from tfparser.decoding.transitions.state import ParserState
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS


def build_gold_rescorer(system, *gold_trees):
    """Returns a rescorer that gives each gold arc the probability 1, and the sentence lengths."""
    lengths = np.array([len(heads) for heads in gold_trees])
    one_hot = np.eye(lengths.max())
    projections = [np.hstack([200 * one_hot[heads], one_hot[: len(heads)]]) for heads in gold_trees]
    return MoveRescorer(system, np.vstack(projections), lengths, 4.0), lengths


def compute_adjustments_after_two_shifts(*gold_trees):
    rescorer, lengths = build_gold_rescorer(ARC_STANDARD_WITH_SWAP, *gold_trees)
    state = ParserState(ARC_STANDARD_WITH_SWAP, lengths, lengths)
    for _ in range(2):
        state.apply_moves(np.full(len(gold_trees), SHIFT))
    return rescorer.compute_score_adjustments(state)


@pytest.mark.parametrize("system", TRANSITION_SYSTEMS.values(), ids=TRANSITION_SYSTEMS)
@given(generate_trees())
def test_rescorer_yields_gold_tree_without_move_scores(system, heads):
    expected = projectivize_tree(heads)
    rescorer, lengths = build_gold_rescorer(system, expected)
    actual, _ = decode_greedily(system, lengths, rescorer.compute_score_adjustments)
    assert actual.tolist() == expected


def test_rescorer_penalty_is_linear_in_unattached_dependents():
    # Left-Arc attaches word 1 to its gold head, but removes it before its dependents are attached.
    adjustments = [
        compute_adjustments_after_two_shifts([-1, 2, 0, *[1] * dependent_count, 2])[0, LEFT_ARC]
        for dependent_count in range(4)
    ]
    assert adjustments[0] > 0 > adjustments[1]
    np.testing.assert_allclose(np.diff(adjustments), adjustments[1] - adjustments[0], atol=1e-3)


def test_rescorer_skips_only_sentences_above_max_length(monkeypatch):
    monkeypatch.setattr(head_selection, "MAX_SENTENCE_LENGTH", 4)
    actual = compute_adjustments_after_two_shifts([-1, 2, 0, 2], [-1, 0, 1, 2, 3, 4])
    assert actual.round(3).tolist() == [[0, 2, -10, 0], [0, 0, 0, 0]]
