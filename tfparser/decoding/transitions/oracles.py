"""Queries on gold trees for the static oracles, and the derivations that the oracles produce."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tfparser.decoding.transitions.projectivity import projectivize_tree
from tfparser.decoding.transitions.state import ParserState, TransitionSystem
from tfparser.utils.arrays import NO_INDEX, Bools, Ints


class GoldTrees:
    """The gold arcs of a batch.

    Args:
        heads: The gold heads, in the layout of `ParserState.heads`.
    """

    def __init__(self, heads: Ints) -> None:
        self._heads = heads
        dependents = np.flatnonzero(heads != NO_INDEX)
        rightmost_dependents = np.full(len(heads), NO_INDEX)
        np.maximum.at(rightmost_dependents, heads[dependents], dependents)
        leftmost_dependents = rightmost_dependents.copy()
        np.minimum.at(leftmost_dependents, heads[dependents], dependents)
        self._outermost_dependents = np.array([leftmost_dependents, rightmost_dependents])

    def has_arc(self, heads: Ints, dependents: Ints) -> Bools:
        """Returns whether each of `heads` is the gold head of that entry of `dependents`."""
        return (heads != NO_INDEX) & (self._heads[dependents] == heads)

    def has_all_dependents(self, words: Ints, state: ParserState) -> Bools:
        """Returns whether `state` has attached all gold dependents to each of `words`."""
        # The outermost dependents are always attached last.
        dependents = self._outermost_dependents[:, words]
        return (state.heads[dependents] == self._heads[dependents]).all(axis=0)


class Derivation(NamedTuple):
    """The steps that build one tree. Words are indexed within their sentence.

    Attributes:
        slots: The words that the arc MLP reads, of shape [steps, slots].
        is_legal: Whether each move is legal, of shape [steps, moves].
        moves: The gold move of each step.
        heads: The tree that the moves build.
    """

    slots: Ints
    is_legal: Bools
    moves: Ints
    heads: Ints


def derive_trees(
    system: TransitionSystem, trees: Sequence[Sequence[int]], stack_window: int, buffer_window: int
) -> list[Derivation]:
    """Runs the oracle of a transition system on a batch of trees.

    Args:
        system: The transition system. If it is projective, the trees are projectivized first.
        trees: The heads of each sentence, indexed by word id. Entry 0 is unused.
        stack_window: How many words of the stack `Derivation.slots` holds.
        buffer_window: How many words of the buffer it holds.

    Returns:
        One derivation for each tree.
    """
    if system.is_projective:
        trees = [projectivize_tree(heads) for heads in trees]
    lengths = np.array([len(heads) for heads in trees])
    state = ParserState(system, lengths, lengths**2, (stack_window, buffer_window))
    root_positions = state.root_positions
    sentence_offsets = np.repeat(root_positions, lengths)
    gold_heads = np.append(np.concatenate(trees) + sentence_offsets, NO_INDEX)
    gold_heads[root_positions] = NO_INDEX

    get_gold_moves = system.build_oracle(lengths, gold_heads)
    steps = []
    for is_legal in state.iterate_steps():
        moves = get_gold_moves(state)
        slots = _to_word_ids(state.slots, state.root_positions)
        steps.append((state.sentence_indices, slots.T, is_legal.T, moves))
        state.apply_moves(moves)

    # The steps of all sentences are interleaved, so group them by sentence.
    sentence_indices, *columns = map(np.concatenate, zip(*steps, strict=True))
    order = np.argsort(sentence_indices, kind="stable")
    end_indices = np.cumsum(np.bincount(sentence_indices))[:-1]
    grouped_columns = [np.split(column[order], end_indices) for column in columns]
    built_trees = np.split(_to_word_ids(state.heads[:-1], sentence_offsets), root_positions[1:])
    return list(map(Derivation, *grouped_columns, built_trees, strict=False))


def _to_word_ids(positions: Ints, root_positions: Ints) -> Ints:
    """Converts batch positions to indices within their sentence, and preserves `NO_INDEX`."""
    return np.maximum(positions - root_positions, NO_INDEX)
