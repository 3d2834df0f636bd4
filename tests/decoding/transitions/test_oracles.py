import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import assert_tree, generate_trees, get_real_data_path
from tfparser import read_conllu
from tfparser.decoding.transitions.arc_standard import ARC_STANDARD_WITH_SWAP, SWAP
from tfparser.decoding.transitions.greedy_decoder import MAX_SWAPS_PER_WORD
from tfparser.decoding.transitions.oracles import derive_trees
from tfparser.decoding.transitions.projectivity import find_nonprojective_words, projectivize_tree
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS

for_all_systems = pytest.mark.parametrize(
    "system", TRANSITION_SYSTEMS.values(), ids=TRANSITION_SYSTEMS
)


def generate_all_trees(word_count):
    for heads in itertools.product(range(word_count + 1), repeat=word_count):
        try:
            assert_tree(heads)
        except AssertionError:
            continue
        yield [-1, *heads]


def assert_oracle_builds_trees(system, gold_trees):
    for heads, derivation in zip(gold_trees, derive_trees(system, gold_trees, 3, 2), strict=True):
        expected = projectivize_tree(heads) if system.is_projective else heads
        assert derivation.heads.tolist() == expected
        assert derivation.is_legal[np.arange(len(derivation.moves)), derivation.moves].all()


@pytest.mark.slow
@for_all_systems
def test_oracle_builds_every_tree_of_up_to_six_words(system):
    word_counts = range(1, 7)
    gold_trees = [heads for count in word_counts for heads in generate_all_trees(count)]
    assert len(gold_trees) == sum(count ** (count - 1) for count in word_counts)  # Cayley
    assert_oracle_builds_trees(system, gold_trees)


@pytest.mark.slow
@for_all_systems
@given(st.lists(generate_trees(max_words=25), min_size=1, max_size=4))
def test_oracle_builds_larger_trees_independently_of_batch(system, gold_trees):
    assert_oracle_builds_trees(system, gold_trees)
    expected = derive_trees(system, gold_trees[:1], 3, 2)[0]
    np.testing.assert_equal(derive_trees(system, gold_trees, 3, 2)[0], expected)


def test_lazy_oracle_swaps_complete_subtree_once():
    # "A woman arrived who carried a lamp": one Swap moves "who carried a lamp" past "arrived".
    (derivation,) = derive_trees(ARC_STANDARD_WITH_SWAP, [[-1, 2, 3, 0, 5, 2, 7, 5]], 2, 1)
    assert derivation.slots[derivation.moves == SWAP].tolist() == [[5, 3, -1]]


@pytest.mark.parametrize(
    ("system_name", "expected"),
    [
        ("arc_eager", "shift left_arc shift right_arc reduce left_arc"),
        ("arc_standard", "shift shift left_arc shift right_arc right_arc"),
    ],
)
def test_oracle_derives_expected_moves_for_subject_verb_object(system_name, expected):
    system = TRANSITION_SYSTEMS[system_name]
    (derivation,) = derive_trees(system, [[-1, 2, 0, 2]], 1, 1)
    assert " ".join(system.moves[move].name for move in derivation.moves) == expected


def test_oracle_builds_tree_deeper_than_recursion_limit():
    assert_oracle_builds_trees(ARC_STANDARD_WITH_SWAP, [[-1, *range(1500)]])


@pytest.mark.slow
def test_swap_oracle_builds_latin_treebank_within_swap_limit():
    paths = get_real_data_path("ud-treebanks-v2.2/UD_Latin-Perseus").glob("*.conllu")
    gold_trees = [sentence.get_head_ids() for path in paths for sentence in read_conllu(path)]
    assert sum(bool(find_nonprojective_words(heads)) for heads in gold_trees) > 1000
    assert_oracle_builds_trees(ARC_STANDARD_WITH_SWAP, gold_trees)
    derivations = derive_trees(ARC_STANDARD_WITH_SWAP, gold_trees, 1, 1)
    for heads, derivation in zip(gold_trees, derivations, strict=True):
        assert (derivation.moves == SWAP).sum() <= MAX_SWAPS_PER_WORD * (len(heads) - 1)
