"""The arc-eager system (Nivre 2003), with the root at the end of the buffer.

If the buffer is exhausted while several words lack a head, Reduce becomes Unshift, which returns
the top of the stack to the buffer (the tree constraint of Nivre and Fernández-González 2014).
Exactly one word is therefore attached to the root.
"""

import numpy as np

from tfparser.decoding.transitions.oracles import GoldTrees
from tfparser.decoding.transitions.state import (
    B0,
    B1,
    S0,
    S1,
    Move,
    Oracle,
    ParserState,
    TransitionSystem,
)
from tfparser.utils.arrays import NO_INDEX, Bools, Ints

SHIFT, LEFT_ARC, RIGHT_ARC, REDUCE, UNSHIFT = range(5)
_SCORED_MOVES = (
    Move("shift", stack=(S1, S0, B0), buffer=()),
    Move("left_arc", stack=(S1,), buffer=(B0,), head=B0, dependent=S0),
    Move("right_arc", stack=(S1, S0, B0), buffer=(), head=S0, dependent=B0),
    Move("reduce", stack=(S1,), buffer=(B0,)),
)
_UNSHIFT_MOVE = Move("unshift", stack=(S1,), buffer=(S0, B0))


def _find_legal_moves(state: ParserState) -> Bools:
    exists = state.focus != NO_INDEX
    has_s0, has_s1 = exists[S0], exists[S1]
    buffer_has_words = exists[B1]  # the last entry of the buffer is the root
    s0_has_head = _is_s0_attached(state)
    can_shift = buffer_has_words & ((state.return_counts == 0) | ~has_s0)
    can_left_arc = has_s0 & ~s0_has_head & (buffer_has_words | ~has_s1)
    can_right_arc = has_s0 & buffer_has_words
    can_reduce = s0_has_head | (~buffer_has_words & has_s1)
    return np.array([can_shift, can_left_arc, can_right_arc, can_reduce])


def _select_unshift(state: ParserState, moves: Ints) -> Ints:
    """Replaces Reduce with Unshift in `moves` where the top of the stack has no head."""
    return np.where((moves == REDUCE) & ~_is_s0_attached(state), UNSHIFT, moves)


def _build_oracle(lengths: Ints, gold_heads: Ints) -> Oracle:
    gold_trees = GoldTrees(gold_heads)

    def get_gold_moves(state: ParserState) -> Ints:
        s0, b0 = state.focus[S0], state.focus[B0]
        is_left_arc = gold_trees.has_arc(b0, s0)
        is_right_arc = gold_trees.has_arc(s0, b0)
        is_reduce = _is_s0_attached(state) & gold_trees.has_all_dependents(s0, state)
        conditions = [is_left_arc, is_right_arc, is_reduce]
        return np.select(conditions, [LEFT_ARC, RIGHT_ARC, REDUCE], SHIFT)

    return get_gold_moves


def _is_s0_attached(state: ParserState) -> Bools:
    return state.heads[state.focus[S0]] != NO_INDEX


ARC_EAGER = TransitionSystem(
    _SCORED_MOVES,
    is_projective=True,
    root_is_last=True,
    arc_candidates=(S0, B0),
    find_legal_moves=_find_legal_moves,
    build_oracle=_build_oracle,
    variant_moves=(_UNSHIFT_MOVE,),
    select_variants=_select_unshift,
)
