import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import assert_tree, generate_trees
from tfparser.decoding.refitting import refit_tree
from tfparser.utils.arrays import NO_INDEX


def refit_heads(predicted_heads, fixed_heads, arc_odds):
    """`fixed_heads` is by word id, and `arc_odds` by dependent and head. Other arcs have odds 1."""
    heads = np.array([NO_INDEX, *predicted_heads])
    fixed_array, odds = np.full(len(heads), NO_INDEX), np.ones((len(heads), len(heads)))
    fixed_array[list(fixed_heads)] = list(fixed_heads.values())
    for arc, value in arc_odds.items():
        odds[arc] = value
    refit_tree(heads, np.ones(len(heads)), fixed_array, odds / odds.sum(axis=1, keepdims=True))
    return heads[1:].tolist()


@pytest.mark.parametrize(
    ("predicted_heads", "fixed_heads", "arc_odds", "expected"),
    [
        pytest.param([2, 0, 2, 3], {4: 2}, {(1, 3): 99}, [2, 0, 2, 2], id="no conflict"),
        pytest.param([0, 1, 1], {2: 0}, {(1, 2): 9, (3, 2): 9}, [2, 0, 2], id="second root"),
        pytest.param([0, 1, 2], {2: 3}, {(3, 1): 9}, [0, 3, 1], id="cycle"),
        pytest.param([0, 1, 2, 2], {3: 1}, {(4, 2): 99, (4, 3): 9}, [0, 1, 1, 3], id="crossing"),
        pytest.param([0, 1, 2, 2], {3: 1}, {(4, 2): 1e9}, [0, 1, 1, 2], id="probable crossing"),
    ],
)
def test_refit_tree_changes_only_conflicting_arcs(predicted_heads, fixed_heads, arc_odds, expected):
    assert refit_heads(predicted_heads, fixed_heads, arc_odds) == expected


@given(generate_trees(), st.randoms(use_true_random=False))
def test_refit_tree_returns_tree_with_all_fixed_heads(gold_heads, random):
    word_ids = range(1, len(gold_heads))
    fixed_heads = {word_id: gold_heads[word_id] for word_id in word_ids if random.random() < 0.5}
    arc_odds = {(word_id, random.choice(word_ids)): 99 for word_id in word_ids}
    heads = refit_heads([word_id - 1 for word_id in word_ids], fixed_heads, arc_odds)
    assert_tree(heads)
    assert {word_id: heads[word_id - 1] for word_id in fixed_heads} == fixed_heads
