"""Predicts each word's head, with transitions or with the head selector."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, Self

import numpy as np

from tfparser.decoding.transitions.confident_trees import find_confident_trees
from tfparser.decoding.transitions.fixed_heads import FixedHeads
from tfparser.decoding.transitions.greedy_decoder import decode_greedily
from tfparser.decoding.transitions.head_selection import MoveRescorer
from tfparser.decoding.transitions.slot_scorer import SlotScorer
from tfparser.decoding.transitions.state import ParserState, TransitionSystem
from tfparser.preprocessing.batches import Encoding
from tfparser.utils.arrays import NO_INDEX, Bools, Floats, Ints

# Limits on what is decoded together. Sentences of more batches would differ too much in length.
_MAX_MERGED_BATCHES, _MAX_MERGED_ROWS = 8, 2_000

type PredictedHeads = tuple[Ints, Floats]  # per row: the head's word id, and its confidence
type HeadSelector = Callable[[Floats], Floats]  # from word vectors to arc projections


class ArcInputs(NamedTuple):
    """The inputs of an `ArcDecoder` for one batch, with a row for each word and each root.

    Attributes:
        lengths: The number of rows of each sentence.
        fixed_heads: The word id of the head that each row must have, or `NO_INDEX`.
        arc_projections: The head selector's outputs, or None if the model has no head selector.
        vectors: The contextual word vectors.
        slot_tables: The result of `SlotScorer.project`, if the encoder has computed it.
    """

    lengths: Ints
    fixed_heads: Ints
    arc_projections: Floats | None
    vectors: Floats
    slot_tables: Sequence[Floats] = ()

    def select_sentences(self, is_selected: Bools) -> ArcInputs:
        """Returns the inputs of the sentences for which `is_selected` is true."""
        assert self.arc_projections is not None
        row_mask = np.repeat(is_selected, self.lengths)
        return ArcInputs(
            self.lengths[is_selected],
            self.fixed_heads[row_mask],
            self.arc_projections[row_mask],
            self.vectors[row_mask],
        )

    @classmethod
    def concatenate_batches(cls, batches: Sequence[ArcInputs]) -> Self:
        """Joins `batches`, which are results of `select_sentences`, into one."""
        lengths, fixed_heads, projections, vectors, _ = zip(*batches, strict=True)
        return cls(
            np.hstack(lengths), np.hstack(fixed_heads), np.vstack(projections), np.vstack(vectors)
        )


class ArcDecoder(Protocol):
    """Predicts unlabelled trees."""

    @property
    def batch_count(self) -> int:
        """The most efficient number of batches for one call of `decode_batches`."""

    def prepare_inputs(self, encoding: Encoding, lengths: Ints, fixed_heads: Ints) -> ArcInputs:
        """Completes the inputs for `encoding`. See `ArcInputs` for `lengths` and `fixed_heads`."""

    def decode_batches(self, batches: Sequence[ArcInputs]) -> list[PredictedHeads]:
        """Returns the heads of each of `batches`."""

    def replace_selection_weight(self, weight: float) -> Self:
        """Returns a copy in which the head selector has `weight` in the transition scores."""


@dataclass(frozen=True)
class TransitionArcDecoder:
    """An `ArcDecoder` that parses every sentence with the transition system.

    Attributes:
        system: The transition system.
        stack_window: The number of stack items that the scorer reads.
        buffer_window: The number of buffer items that the scorer reads.
        transition_scorer: The MLP that scores transitions.
        head_selector: The layer whose arc probabilities rescore the transitions, if there is one.
        selection_weight: The weight of those probabilities.
    """

    system: TransitionSystem
    stack_window: int
    buffer_window: int
    transition_scorer: SlotScorer
    head_selector: HeadSelector | None
    selection_weight: float

    @property
    def batch_count(self) -> int:
        return 1

    def prepare_inputs(self, encoding: Encoding, lengths: Ints, fixed_heads: Ints) -> ArcInputs:
        projections = None
        if self.head_selector:
            projections = encoding.arc_projections
            if projections is None:
                projections = self.head_selector(encoding.vectors)
        tables = [table for table in (encoding.moves, encoding.source_moves) if table is not None]
        return ArcInputs(lengths, fixed_heads, projections, encoding.vectors, tables)

    def decode_batches(self, batches: Sequence[ArcInputs]) -> list[PredictedHeads]:
        return list(map(self.decode_batch, batches))

    def replace_selection_weight(self, weight: float) -> Self:
        return replace(self, selection_weight=weight)

    def decode_batch(self, batch: ArcInputs) -> PredictedHeads:
        """Returns the heads of `batch`, whose sentences take their transitions in parallel."""
        lengths, fixed_heads, projections, vectors, slot_tables = batch
        slot_tables = slot_tables or self.transition_scorer.project(vectors)
        root_rows = np.repeat(np.cumsum(lengths) - lengths, lengths)
        adjustments: list[Callable[[ParserState], Floats]] = []
        if projections is not None:
            rescorer = MoveRescorer(self.system, projections, lengths, self.selection_weight)
            adjustments.append(rescorer.compute_score_adjustments)
        if (is_fixed := fixed_heads != NO_INDEX).any():
            fixed_head_rows = np.append(fixed_heads + root_rows * is_fixed, NO_INDEX)
            adjustments.append(FixedHeads(fixed_head_rows).compute_move_penalties)

        def score_transitions(state: ParserState) -> Floats:
            scores = self.transition_scorer.score(slot_tables, state.slots)
            for compute_adjustment in adjustments:
                scores += compute_adjustment(state)
            return scores

        window_sizes = (self.stack_window, self.buffer_window)
        head_rows, confidence = decode_greedily(
            self.system, lengths, score_transitions, window_sizes
        )
        return head_rows - root_rows, confidence


class _PendingSentences(NamedTuple):
    """The sentences of one batch that need the transition decoder."""

    inputs: ArcInputs
    row_mask: Bools  # their rows in the batch
    batch_heads: PredictedHeads  # the batch's result, in which those rows are overwritten


@dataclass(frozen=True)
class HeadSelectionArcDecoder:
    """An `ArcDecoder` that accepts the head selector's confident trees, as students do for speed.

    Attributes:
        fallback: Parses the other sentences. It must have a head selector.
        min_probability: The probability above which the head selector's tree is accepted.
    """

    fallback: TransitionArcDecoder
    min_probability: float

    @property
    def batch_count(self) -> int:
        # With a threshold of 0, so few sentences need the fallback that waiting gains nothing.
        return _MAX_MERGED_BATCHES if self.min_probability else 1

    def prepare_inputs(self, encoding: Encoding, lengths: Ints, fixed_heads: Ints) -> ArcInputs:
        return self.fallback.prepare_inputs(encoding, lengths, fixed_heads)

    def decode_batches(self, batches: Sequence[ArcInputs]) -> list[PredictedHeads]:
        # A transition step costs about the same for few sentences as for many, so the
        # low-confidence sentences of several batches are decoded together.
        results: list[PredictedHeads] = []
        pending: list[_PendingSentences] = []
        for batch in batches:
            lengths, fixed_heads = batch.lengths, batch.fixed_heads
            assert batch.arc_projections is not None
            heads, confidence, is_confident = find_confident_trees(
                batch.arc_projections, lengths, self.min_probability
            )
            violates_fixed_head = (fixed_heads != NO_INDEX) & (fixed_heads != heads)
            root_rows = np.cumsum(lengths) - lengths
            needs_fallback = ~is_confident | np.logical_or.reduceat(violates_fixed_head, root_rows)
            results.append((heads, confidence))
            if needs_fallback.any():
                inputs = batch.select_sentences(needs_fallback)
                row_mask = np.repeat(needs_fallback, lengths)
                pending.append(_PendingSentences(inputs, row_mask, results[-1]))
            if sum(len(part.inputs.vectors) for part in pending) >= _MAX_MERGED_ROWS:
                self._decode_pending(pending)
                pending = []
        if pending:
            self._decode_pending(pending)
        return results

    def replace_selection_weight(self, weight: float) -> Self:
        return replace(self, fallback=self.fallback.replace_selection_weight(weight))

    def _decode_pending(self, pending: Sequence[_PendingSentences]) -> None:
        merged_batch = ArcInputs.concatenate_batches([part.inputs for part in pending])
        merged_heads, merged_confidence = self.fallback.decode_batch(merged_batch)
        start = 0
        for inputs, row_mask, (heads, confidence) in pending:
            end = start + len(inputs.vectors)
            heads[row_mask] = merged_heads[start:end]
            confidence[row_mask] = merged_confidence[start:end]
            start = end


def create_arc_decoder(
    system: TransitionSystem,
    stack_window: int,
    buffer_window: int,
    transition_scorer: SlotScorer,
    head_selector: HeadSelector | None,
    selection_weight: float,
    sure_probability: float | None = None,
) -> ArcDecoder:
    """Creates a model's arc decoder. The other arguments are those of `TransitionArcDecoder`.

    Args:
        sure_probability: The config value of that name.

    Returns:
        A `HeadSelectionArcDecoder` if `sure_probability` and `head_selector` are both set, and
        otherwise a `TransitionArcDecoder`.
    """
    decoder = TransitionArcDecoder(
        system, stack_window, buffer_window, transition_scorer, head_selector, selection_weight
    )
    if sure_probability is None or head_selector is None:
        return decoder
    return HeadSelectionArcDecoder(decoder, sure_probability)
