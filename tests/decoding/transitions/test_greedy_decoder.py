import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import assert_tree, generate_trees
from tfparser.decoding.transitions.greedy_decoder import MAX_SWAPS_PER_WORD, decode_greedily
from tfparser.decoding.transitions.oracles import derive_trees
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS

pytestmark = pytest.mark.parametrize("system", TRANSITION_SYSTEMS.values(), ids=TRANSITION_SYSTEMS)


@given(
    word_counts=st.lists(st.integers(1, 15), min_size=1, max_size=5),
    score_values=st.lists(st.floats(width=32), min_size=1, max_size=4),
    move_biases=st.lists(st.sampled_from([0, 5]), min_size=4, max_size=4),
    seed=st.integers(0, 99),
)
def test_decoder_builds_single_rooted_trees_for_any_scores(
    system, word_counts, score_values, move_biases, seed
):
    generator = np.random.default_rng(seed)
    lengths = np.array(word_counts) + 1

    def score_moves(state):
        scores = generator.choice(score_values, (len(state.sentence_indices), len(system.moves)))
        return (scores + move_biases[: len(system.moves)]).astype(np.float32)

    heads, confidence = decode_greedily(system, lengths, score_moves)
    for root, length in zip(np.cumsum(lengths) - lengths, lengths, strict=True):
        assert_tree((heads[root + 1 : root + length] - root).tolist())
    assert ((confidence > 0) & (confidence <= 1)).all()


@given(generate_trees(max_words=8))
def test_decoder_builds_gold_tree_from_oracle_scores(system, heads):
    (derivation,) = derive_trees(system, [heads], 1, 1)
    step_scores = iter(50 * np.eye(len(system.moves))[derivation.moves])
    actual, confidence = decode_greedily(
        system, np.array([len(heads)]), lambda _: next(step_scores)[None]
    )
    assert actual.tolist() == derivation.heads.tolist()
    assert confidence.min() > 0.999


def test_decoder_stops_scoring_finished_sentence(system):
    scored_indices = []

    def score_moves(state):
        scored_indices.extend(state.sentence_indices.tolist())
        return np.zeros((len(state.sentence_indices), len(system.moves)))

    decode_greedily(system, np.array([2, 30]), score_moves)
    assert scored_indices.count(0) == 2
    assert scored_indices.count(1) >= 58


def test_decoder_takes_linear_step_count_when_last_move_scores_highest(system):
    step_count = 0

    def score_moves(_):
        nonlocal step_count
        step_count += 1
        return np.array([[2.0, 1.0, 0.0, 3.0]])[:, : len(system.moves)]

    heads, _ = decode_greedily(system, np.array([201]), score_moves)
    assert_tree(heads[1:].tolist())
    assert step_count <= 200 * (2 + 2 * MAX_SWAPS_PER_WORD)
