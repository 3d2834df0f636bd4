from hypothesis import given

from tests.helpers import assert_tree, generate_trees
from tfparser.decoding.transitions.projectivity import (
    compute_projective_order,
    find_nonprojective_words,
    projectivize_tree,
)


def list_ancestors(heads, word):
    ancestors = []
    while word:
        word = heads[word]
        ancestors.append(word)
    return ancestors


def find_nonprojective_words_by_brute_force(heads):
    return [
        word
        for word, head in enumerate(heads[1:], 1)
        if any(
            head not in list_ancestors(heads, spanned_word)
            for spanned_word in range(min(word, head) + 1, max(word, head))
        )
    ]


@given(generate_trees())
def test_find_nonprojective_words_matches_brute_force(heads):
    assert find_nonprojective_words(heads) == find_nonprojective_words_by_brute_force(heads)


@given(generate_trees())
def test_projectivize_tree_lifts_arcs_only_in_nonprojective_tree(heads):
    actual = projectivize_tree(heads)
    assert_tree(actual[1:])
    assert find_nonprojective_words_by_brute_force(actual) == []
    assert all(actual[word] in list_ancestors(heads, word) for word in range(1, len(heads)))
    is_projective = not find_nonprojective_words_by_brute_force(heads)
    assert (actual == heads) == is_projective


@given(generate_trees())
def test_projective_order_is_identity_only_for_projective_tree(heads):
    is_projective = not find_nonprojective_words_by_brute_force(heads)
    assert (compute_projective_order(heads) == list(range(len(heads)))) == is_projective
