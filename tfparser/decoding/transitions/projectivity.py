"""Projectivity of dependency trees.

A tree is a sequence of heads, indexed by word id. Entry 0 belongs to the root and is unused.
"""

from collections.abc import Sequence

from tfparser.decoding.transitions.state import ROOT
from tfparser.utils.arrays import NO_INDEX


def compute_projective_order(heads: Sequence[int]) -> list[int]:
    """Returns each word's rank in the in-order traversal, which makes `heads` projective."""
    dependents = _list_dependents(heads)
    ranks = [0] * len(heads)
    next_rank = 0
    stack = [(ROOT, False)]
    while stack:
        word, is_expanded = stack.pop()
        if is_expanded:
            ranks[word] = next_rank
            next_rank += 1
        else:
            nodes = sorted([word, *dependents[word]], reverse=True)
            stack.extend((node, node == word) for node in nodes)
    return ranks


def find_nonprojective_words(heads: Sequence[int]) -> list[int]:
    """Returns the words whose arc in `heads` spans a word that their head does not dominate."""
    dependents = _list_dependents(heads)
    preorder = []
    stack = [ROOT]
    while stack:
        preorder.append(stack.pop())
        stack.extend(dependents[preorder[-1]])
    # In preorder, a word's descendants directly follow it.
    ranks = [0] * len(heads)
    subtree_sizes = [1] * len(heads)
    for rank in range(len(preorder) - 1, 0, -1):
        word = preorder[rank]
        ranks[word] = rank
        subtree_sizes[heads[word]] += subtree_sizes[word]

    def is_nonprojective(word: int) -> bool:
        head = heads[word]
        spanned_ranks = ranks[min(word, head) : max(word, head) + 1]
        subtree_end = ranks[head] + subtree_sizes[head]
        return min(spanned_ranks) < ranks[head] or max(spanned_ranks) >= subtree_end

    return sorted(filter(is_nonprojective, preorder[1:]))


def projectivize_tree(heads: Sequence[int]) -> list[int]:
    """Returns a projective copy of `heads`, by repeatedly lifting the shortest offending arc."""
    heads = list(heads)
    while nonprojective_words := find_nonprojective_words(heads):
        word = min(nonprojective_words, key=lambda word: abs(heads[word] - word))
        heads[word] = heads[heads[word]]
    return heads


def _list_dependents(heads: Sequence[int]) -> list[list[int]]:
    dependents: list[list[int]] = [[] for _ in heads]
    for word in range(1, len(heads)):
        if heads[word] != NO_INDEX:
            dependents[heads[word]].append(word)
    return dependents
