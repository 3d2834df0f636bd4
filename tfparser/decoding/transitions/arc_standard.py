"""The arc-standard system, with and without Swap (Nivre 2009). The root starts on the stack."""

import numpy as np

from tfparser.decoding.transitions.oracles import GoldTrees
from tfparser.decoding.transitions.projectivity import compute_projective_order
from tfparser.decoding.transitions.state import (
    B0,
    S0,
    S1,
    S2,
    Move,
    Oracle,
    ParserState,
    TransitionSystem,
)
from tfparser.utils.arrays import NO_INDEX, Bools, Ints

SHIFT, LEFT_ARC, RIGHT_ARC, SWAP = range(4)
_MOVES = (
    Move("shift", stack=(S1, S0, B0), buffer=()),
    Move("left_arc", stack=(S0,), buffer=(B0,), head=S0, dependent=S1),
    Move("right_arc", stack=(S1,), buffer=(B0,), head=S1, dependent=S0),
    Move("swap", stack=(S0,), buffer=(S1, B0)),
)


def _find_legal_moves(state: ParserState) -> Bools:
    focus = state.focus
    exists = focus != NO_INDEX
    can_shift = exists[B0]
    stack_has_two_words = exists[S2]  # the bottom entry is the root
    # The arc from the root is added last, so that only one word gets it.
    can_right_arc = stack_has_two_words | (exists[S1] & ~can_shift)
    is_within_limit = state.return_counts < state.max_return_counts
    can_swap = stack_has_two_words & (focus[S1] < focus[S0]) & is_within_limit
    return np.array([can_shift, stack_has_two_words, can_right_arc, can_swap])


def _find_legal_moves_without_swap(state: ParserState) -> Bools:
    return _find_legal_moves(state)[:SWAP]


def _build_projective_oracle(lengths: Ints, gold_heads: Ints) -> Oracle:
    gold_trees = GoldTrees(gold_heads)

    def get_gold_moves(state: ParserState) -> Ints:
        s0, s1 = state.focus[S0], state.focus[S1]
        is_left_arc = gold_trees.has_arc(s0, s1) & gold_trees.has_all_dependents(s1, state)
        is_right_arc = gold_trees.has_arc(s1, s0) & gold_trees.has_all_dependents(s0, state)
        return np.select([is_left_arc, is_right_arc], [LEFT_ARC, RIGHT_ARC], SHIFT)

    return get_gold_moves


def _build_lazy_swap_oracle(lengths: Ints, gold_heads: Ints) -> Oracle:
    """Returns an oracle that swaps only whole projective components (Nivre et al. 2009)."""
    get_projective_moves = _build_projective_oracle(lengths, gold_heads)
    root_positions = np.cumsum(lengths) - lengths
    trees = np.split(gold_heads[:-1] - np.repeat(root_positions, lengths), root_positions[1:])
    ranks = np.concatenate([compute_projective_order(heads.tolist()) for heads in trees])
    components = _find_projective_components(lengths, gold_heads)

    def get_gold_moves(state: ParserState) -> Ints:
        s0, s1, b0 = state.focus[[S0, S1, B0]]
        is_out_of_order = (s1 > state.root_positions) & (ranks[s0] < ranks[s1])
        is_component_end = components[s0] != components[b0]
        moves = get_projective_moves(state)
        return np.where((moves == SHIFT) & is_out_of_order & is_component_end, SWAP, moves)

    return get_gold_moves


def _find_projective_components(lengths: Ints, gold_heads: Ints) -> Ints:
    """Returns, for each position, the root of its largest subtree that requires no Swap."""
    state = ParserState(ARC_STANDARD, lengths, lengths)
    get_gold_moves = _build_projective_oracle(lengths, gold_heads)
    for _ in state.iterate_steps():
        moves = get_gold_moves(state)
        can_continue = (moves != SHIFT) | (state.focus[B0] != NO_INDEX)
        state.select_sentences(can_continue)
        state.apply_moves(moves[can_continue])

    ancestors = np.where(state.heads == NO_INDEX, np.arange(len(state.heads)), state.heads)
    for _ in range(int(lengths.max()).bit_length()):  # pointer jumping doubles the distance
        ancestors = ancestors[ancestors]
    return ancestors


ARC_STANDARD = TransitionSystem(
    _MOVES[:SWAP],
    is_projective=True,
    root_is_last=False,
    arc_candidates=(S0, S1),
    find_legal_moves=_find_legal_moves_without_swap,
    build_oracle=_build_projective_oracle,
)
ARC_STANDARD_WITH_SWAP = TransitionSystem(
    _MOVES,
    is_projective=False,
    root_is_last=False,
    arc_candidates=(S0, S1),
    find_legal_moves=_find_legal_moves,
    build_oracle=_build_lazy_swap_oracle,
)
