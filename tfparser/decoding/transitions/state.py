"""The parser configurations of a batch of sentences, and the moves that change them.

For a short sentence, the cost of a step is mostly the overhead of the NumPy calls. Each move is
therefore a column in a table, so that a few lookups apply a different move to each sentence.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfparser.utils.arrays import NO_INDEX, Bools, Ints

ROOT = 0  # the index of the root within one sentence

# The rows of `ParserState.focus`, which are the words that moves refer to. S0 is the top of the
# stack, and B0 is the first word of the buffer. The row NO_WORD always holds NO_INDEX.
S0, B0, S1, S2, B1, NO_WORD = range(6)
_FOCUS_SIZE = 6
_MIN_MARGIN = 3  # the focus reads three entries of the stack

# The rows of the move table. The first two are also the rows S0 and B0 of the focus.
_S0_AND_B0_ROWS = slice(2)
_HEAD_ROW, _DEPENDENT_ROW = 2, 3
_WORD_ROWS = slice(4)
_IS_RETURN_ROW = 4
_POINTER_OFFSET_ROWS = slice(5, None)

# Returns the gold move of each unfinished sentence.
type Oracle = Callable[[ParserState], Ints]


class Move(NamedTuple):
    """A transition, defined by its effect on the focus words.

    Attributes:
        name: The name of the move.
        stack: The words that replace S1 and S0 on the stack.
        buffer: The words that replace B0 in the buffer.
        head: The head of the arc that the move adds, or `NO_WORD`.
        dependent: The dependent of that arc, or `NO_WORD`.
    """

    name: str
    stack: tuple[int, ...]
    buffer: tuple[int, ...]
    head: int = NO_WORD
    dependent: int = NO_WORD

    @property
    def removed_word(self) -> int:
        """The word that leaves both stack and buffer and gets no more dependents, or `NO_WORD`."""
        return next(iter({S1, S0, B0} - {*self.stack, *self.buffer}), NO_WORD)


@dataclass(frozen=True)
class TransitionSystem:
    """A set of moves and the rules for them. A sentence is finished when no move is legal.

    Attributes:
        moves: The moves that the arc MLP scores.
        is_projective: Whether the system can build only projective trees.
        root_is_last: Whether the root ends the buffer. Otherwise it starts on the stack.
        arc_candidates: The two focus words that an arc would join.
        find_legal_moves: Returns a mask of shape [moves, sentences] for a state.
        build_oracle: Returns the oracle for the sentence lengths and the gold heads.
        variant_moves: Moves that have no score. Their indices follow those of `moves`.
        select_variants: Replaces the chosen moves with variants where those apply.
    """

    moves: tuple[Move, ...]
    is_projective: bool
    root_is_last: bool
    arc_candidates: tuple[int, int]
    find_legal_moves: Callable[[ParserState], Bools]
    build_oracle: Callable[[Ints, Ints], Oracle]
    variant_moves: tuple[Move, ...] = ()
    select_variants: Callable[[ParserState, Ints], Ints] | None = None


class ParserState:
    """The stacks, buffers and arcs of a batch of sentences.

    A sentence's stack and buffer share one slice of `_items`, and grow towards each other.
    Finished sentences are removed from all attributes except `heads`.

    Args:
        system: The transition system.
        lengths: The length of each sentence, including its root.
        max_return_counts: How often Swap may return a word to each sentence's buffer.
        window_sizes: How many words of the stack and of the buffer `slots` holds.

    Attributes:
        sentence_indices: The index in the batch of each unfinished sentence.
        root_positions: The position of the root of each unfinished sentence.
        heads: The position of each position's head, or `NO_INDEX`. A spare last entry absorbs
            the writes to `NO_INDEX`.
        return_counts: How often a word has moved from the stack back to the buffer.
        focus: The positions of the words `S0` to `NO_WORD`, of shape [6, sentences].
        slots: The positions that the arc MLP reads, of shape [sum(window_sizes), sentences].
    """

    def __init__(
        self,
        system: TransitionSystem,
        lengths: Ints,
        max_return_counts: Ints,
        window_sizes: tuple[int, int] = (0, 0),
    ) -> None:
        self.system = system
        self.sentence_indices = np.arange(len(lengths))
        self.root_positions = np.cumsum(lengths) - lengths
        self.heads = np.full(lengths.sum() + 1, NO_INDEX)
        self.return_counts = np.zeros_like(self.sentence_indices)
        self.max_return_counts = max_return_counts

        # A margin of NO_INDEX surrounds each sentence, so that reads need no bounds check.
        margin = max(*window_sizes, _MIN_MARGIN)
        offsets = margin * (self.sentence_indices + 1)
        self._items = np.full(len(self.heads) + offsets[-1] + margin, NO_INDEX)
        positions = np.arange(lengths.sum())
        item_indices = positions + np.repeat(offsets, lengths)
        if system.root_is_last:
            item_indices[self.root_positions] += lengths
        self._items[item_indices] = positions

        stack_tops = self.root_positions + offsets
        self._pointers = _build_pointers(stack_tops, stack_tops + 1, window_sizes)
        self._move_table = _build_move_table([*system.moves, *system.variant_moves], window_sizes)
        self._read_focus_and_slots()

    def iterate_steps(self) -> Iterator[Bools]:
        """Yields the legal moves, of shape [moves, sentences], until all sentences are finished.

        The caller must call `apply_moves` after each step.
        """
        while len(self.sentence_indices):
            is_legal = self.system.find_legal_moves(self)
            is_unfinished = np.logical_or.reduce(is_legal)
            if np.count_nonzero(is_unfinished) == len(is_unfinished):
                yield is_legal
            else:
                self.select_sentences(is_unfinished)

    def apply_moves(self, moves: Ints) -> None:
        """Applies `moves`, which holds one move index for each unfinished sentence."""
        if self.system.select_variants:
            moves = self.system.select_variants(self, moves)
        effects = self._move_table.take(moves, axis=1)
        words = self.focus[effects[_WORD_ROWS], self._column_indices]
        self.heads[words[_DEPENDENT_ROW]] = words[_HEAD_ROW]
        self.return_counts += effects[_IS_RETURN_ROW]
        self._pointers += effects[_POINTER_OFFSET_ROWS]
        self._items[self._pointers[_S0_AND_B0_ROWS]] = words[_S0_AND_B0_ROWS]
        self._read_focus_and_slots()

    def select_sentences(self, is_selected: Bools) -> None:
        """Removes the sentences for which `is_selected` is false."""
        self.sentence_indices = self.sentence_indices[is_selected]
        self.root_positions = self.root_positions[is_selected]
        self.return_counts = self.return_counts[is_selected]
        self.max_return_counts = self.max_return_counts[is_selected]
        self._pointers = self._pointers.compress(is_selected, axis=1)
        self._read_focus_and_slots()

    def _read_focus_and_slots(self) -> None:
        words = self._items.take(self._pointers)
        self._column_indices = np.arange(len(self.sentence_indices))
        self.focus = words[:_FOCUS_SIZE]
        self.slots = words[_FOCUS_SIZE:]


def _build_pointers(stack_tops: Ints, buffer_starts: Ints, window_sizes: tuple[int, int]) -> Ints:
    """Returns the indices in `_items` of the focus words, followed by those of the slots."""
    stack_window, buffer_window = window_sizes
    in_margin = np.zeros_like(stack_tops)
    focus = [
        stack_tops,
        buffer_starts,
        stack_tops - 1,
        stack_tops - 2,
        buffer_starts + 1,
        in_margin,
    ]
    stack_slots = [stack_tops - depth for depth in range(stack_window)]
    buffer_slots = [buffer_starts + depth for depth in range(buffer_window)]
    return np.array([*focus, *stack_slots, *buffer_slots])


def _build_move_table(moves: Sequence[Move], window_sizes: tuple[int, int]) -> Ints:
    """Returns a table with one column for each of `moves`.

    The rows are the new S0 and B0, the head and the dependent of the new arc, whether a word
    returns to the buffer, and the offset to add to each pointer.
    """
    words = [(move.stack[-1], (*move.buffer, B1)[0], move.head, move.dependent) for move in moves]
    stack_growth = np.array([len(move.stack) - 2 for move in moves])
    buffer_advance = np.array([1 - len(move.buffer) for move in moves])
    zeros = np.zeros_like(stack_growth)
    pointer_offsets = _build_pointers(stack_growth, buffer_advance, window_sizes)
    pointer_offsets -= _build_pointers(zeros, zeros, window_sizes)
    return np.vstack([np.transpose(words), buffer_advance < 0, pointer_offsets])
