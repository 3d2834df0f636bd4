"""Decoding under the constraint that some heads are fixed by the input."""

import numpy as np

from tfparser.decoding.transitions.oracles import GoldTrees
from tfparser.decoding.transitions.slot_scorer import MASK_PENALTY
from tfparser.decoding.transitions.state import NO_WORD, ROOT, ParserState
from tfparser.utils.arrays import NO_INDEX, Floats, Ints


class FixedHeads:
    """Penalizes the moves that conflict with fixed heads.

    Args:
        heads: The fixed heads in the layout of `ParserState.heads`, with `NO_INDEX` for each
            word whose head the decoder may choose.
    """

    def __init__(self, heads: Ints) -> None:
        self._heads = heads
        self._fixed_arcs = GoldTrees(heads)

    def compute_move_penalties(self, state: ParserState) -> Floats:
        """Returns the values to add to the move scores of `state`, of shape [sentences, moves].

        A move is penalized if it attaches a word to another head than its fixed one, or if it
        removes a word that still lacks a fixed dependent.
        """
        moves = state.system.moves
        penalties = np.zeros((len(state.sentence_indices), len(moves)), np.float32)
        for column, move in zip(penalties.T, moves, strict=True):
            if move.dependent != NO_WORD:
                required_heads = self._heads[state.focus[move.dependent]]
                is_fixed = required_heads != NO_INDEX
                column -= MASK_PENALTY * (is_fixed & (required_heads != state.focus[move.head]))
            if move.removed_word != NO_WORD:
                removed_words = state.focus[move.removed_word]
                column -= MASK_PENALTY * ~self._fixed_arcs.has_all_dependents(removed_words, state)
        return penalties


def complete_tree(
    fixed_heads: list[int], predicted_heads: list[int], may_be_root: list[bool]
) -> list[int]:
    """Returns a tree that has all fixed heads, and is otherwise close to the predicted tree.

    Penalties cannot guarantee the fixed heads: a greedy decoder may miss the last step at which an
    arc can be built, and a projective system cannot build every arc. All lists are indexed by
    word id, and their entry 0 is unused.

    Args:
        fixed_heads: The fixed head of each word, or `NO_INDEX`. The arcs must form no cycle.
        predicted_heads: The tree that the decoder built.
        may_be_root: Whether each word may be attached to the root.

    Returns:
        The head of each word.
    """
    heads = list(fixed_heads)
    # A union-find forest. Each set is a subtree, and its representative is that subtree's root.
    parents = [word if head in (NO_INDEX, ROOT) else head for word, head in enumerate(fixed_heads)]

    def find_subtree_root(word: int) -> int:
        while parents[word] != word:
            grandparent = parents[parents[word]]
            parents[word] = grandparent
            word = grandparent
        return word

    free_words = [word for word in range(1, len(fixed_heads)) if fixed_heads[word] == NO_INDEX]
    if ROOT in fixed_heads[1:]:
        root_word = fixed_heads.index(ROOT, 1)
    else:
        candidates = [find_subtree_root(predicted_heads.index(ROOT, 1)), *free_words]
        root_word = next(word for word in candidates if may_be_root[word])
    heads[root_word] = ROOT
    for word in free_words:
        if word == root_word:
            continue
        # A head within the word's subtree would form a cycle, so use its first ancestor outside.
        head = predicted_heads[word]
        while head != ROOT and find_subtree_root(head) == word:
            head = predicted_heads[head]
        heads[word] = parents[word] = root_word if head == ROOT else head
    return heads
