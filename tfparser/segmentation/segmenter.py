"""Splits a stream of text into sentences, tokens and words."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from tfparser.errors import InputError
from tfparser.preprocessing.batches import Backend, Boundaries, batch_by_length
from tfparser.preprocessing.subwords import remove_subwords
from tfparser.preprocessing.vocabulary import Ids
from tfparser.segmentation.assembly import Tokens, assemble_sentences
from tfparser.segmentation.characters import NO_GAP, PARAGRAPH, Characters
from tfparser.segmentation.features import (
    BOUNDARY_TYPE_COUNT,
    MULTIWORD,
    SENTENCE_END,
    TOKEN_END,
    WORD_END,
    SegmenterFeaturizer,
)
from tfparser.segmentation.gaps import TEXT_BREAK, format_spaces_after, format_spaces_before
from tfparser.segmentation.rules import protect_addresses
from tfparser.segmentation.uncertainty import BoundaryMasks, select_backbone_input
from tfparser.segmentation.user_tokens import UserTokens
from tfparser.text.sentence import MAX_TOKEN_SIZE, NO_SPACE_AFTER, Sentence
from tfparser.text.word import BLANK
from tfparser.utils.arrays import Bools, Floats, Ints
from tfparser.utils.threads import map_in_threads

BLOCK_SIZE = 2**16

# The network reads windows that overlap by a margin.
_WINDOW = 1024
_MARGIN = 80
_SKIPPING_WINDOW, _SKIPPING_MARGIN = 256, 32  # for a network that skips characters
_BATCH_CHARACTERS, _BACKBONE_BATCH_CHARACTERS = 4_000, 1_500
_GPU_BATCH_CHARACTERS = 32_000


@dataclass(frozen=True, repr=False)
class Segmenter:
    """Combines a network's predictions with the segmentation rules.

    Attributes:
        featurizer: Converts characters to integer ids, and holds the rules.
        backend: Runs the network.
        user_tokens: The user's forms, which override the network and the rules.
        uses_gpu: Whether `backend` runs on a GPU, which needs larger batches.
        uses_coarse_pass: Whether the backbone reads only what a first pass leaves uncertain.
    """

    featurizer: SegmenterFeaturizer
    backend: Backend[Boundaries]
    user_tokens: UserTokens | None = None
    uses_gpu: bool = False
    uses_coarse_pass: bool = False

    def segment(self, pieces: Iterable[str], lines: bool = False) -> Iterator[Sentence]:
        """Splits a stream of text into sentences.

        Args:
            pieces: Consecutive chunks of the text, of any size.
            lines: Whether each line is one sentence.

        Returns:
            The sentences. Their words have offsets into the complete text.
        """
        return assemble_sentences(self._stream_tokens(pieces, lines), marks_paragraphs=not lines)

    def _stream_tokens(self, pieces: Iterable[str], lines: bool) -> Iterator[Tokens]:
        # `text` starts at `offset` in the stream. Before `processed_offset`, it is only context.
        text, offset, processed_offset, processed_size = "", 0, 0, 0
        for block, is_last in _split_blocks(pieces):
            text += block
            # While a token is incomplete, the text is reprocessed only after its length doubles.
            if len(text) < 2 * processed_size and not is_last:
                continue
            characters = Characters.from_text(text, lines, self.featurizer.symbol_replacements)
            # The last characters need right context, unless a block of whitespace follows them.
            is_final = is_last or characters.count_before(len(text) - len(block)) == len(characters)
            first = characters.count_before(processed_offset - offset)
            limit = len(characters) if is_final else _find_safe_limit(characters, first)
            if (
                first < limit
                and (tokens := self._extract_tokens(characters, first, limit, lines, offset)).forms
            ):
                processed_offset = tokens.ends[-1]
                yield tokens
            if is_final:
                text, offset, processed_size = "", offset + len(text), 0
                continue
            pending_index = characters.count_before(processed_offset - offset)
            start = int(characters.starts[pending_index])
            # A cluster with unboundedly many combining marks never passes `limit`.
            max_length = int((characters.ends - characters.starts).max())
            _validate_token_size(
                offset + start, offset + start + max(limit - pending_index, max_length)
            )
            context_start = int(characters.starts[max(pending_index - _MARGIN, 0)])
            text, offset = text[context_start:], offset + context_start
            processed_size = len(text) if pending_index == first else 0

    def _extract_tokens(
        self, characters: Characters, first: int, limit: int, lines: bool, offset: int
    ) -> Tokens:
        """Returns the complete tokens among the characters in `[first, limit)`."""
        conventions = self.featurizer.current_conventions
        before, after = _collect_spacing(characters, starts_text=not offset)
        apply_rules = partial(self._apply_rules, characters, lines, after)
        predictions = self._predict_boundaries(characters, apply_rules)
        token_ends, ends_sentence = apply_rules(predictions)

        last_indices = np.flatnonzero(token_ends[first:limit]) + first
        first_indices = np.append(first, last_indices[:-1] + 1)[: len(last_indices)]
        starts, ends = (
            characters.starts[first_indices] + offset,
            characters.ends[last_indices] + offset,
        )
        for index in np.flatnonzero(ends - starts > MAX_TOKEN_SIZE):
            _validate_token_size(int(starts[index]), int(ends[index]))
        forms, gaps = (
            characters.get_span_texts(first_indices, last_indices + 1),
            characters.gaps[last_indices],
        )
        misc = _build_misc_column(first_indices, last_indices + 1, gaps, before, after)
        multiwords, expander = {}, conventions.expander
        is_multiword = predictions[last_indices, MULTIWORD] | expander.find_certain(forms)
        for token in np.flatnonzero(is_multiword).tolist():
            if self.user_tokens and forms[token] in self.user_tokens:
                continue
            begin, end = int(first_indices[token]), int(last_indices[token]) + 1
            splits = (i for i in range(begin + 1, end) if predictions[i - 1, WORD_END])
            parts = (characters.get_span_text(*span) for span in pairwise([begin, *splits, end]))
            if len(words := expander.expand(forms[token], parts)) > 1:
                multiwords[token] = words
        spans = starts.tolist(), ends.tolist()
        return Tokens(forms, misc, *spans, gaps, ends_sentence[last_indices], multiwords)

    def _apply_rules(
        self, characters: Characters, lines: bool, spaced_ends: Iterable[int], predictions: Bools
    ) -> BoundaryMasks:
        """Corrects `predictions`. Unusual whitespace precedes each index in `spaced_ends`."""
        conventions = self.featurizer.current_conventions
        ends_paragraph = characters.gaps == PARAGRAPH
        token_ends = predictions[:, TOKEN_END].copy()
        ends_sentence = predictions[:, SENTENCE_END].copy()
        conventions.rule_set.apply(characters, token_ends, ends_sentence)
        if self.user_tokens:
            self.user_tokens.apply(
                characters, conventions.rule_set.words, token_ends, ends_sentence
            )
        token_ends |= ends_paragraph if conventions.spaces_in_words else characters.gaps != NO_GAP
        # Whitespace inside a word becomes a space, which would lose a control character.
        token_ends[
            [end - 1 for end in spaced_ends if not characters.get_whitespace_before(end).isspace()]
        ] = True
        protect_addresses(characters, token_ends)
        ends_sentence = ends_paragraph if lines else ends_paragraph | ends_sentence
        return BoundaryMasks(token_ends, ends_sentence)

    def _predict_boundaries(
        self, characters: Characters, apply_rules: Callable[[Bools], BoundaryMasks]
    ) -> Bools:
        """Returns a `[characters, boundary types]` array. Paragraphs are encoded separately."""
        indices, columns = self.featurizer.read_columns(characters)
        if not self.uses_coarse_pass:
            return self._compute_logits(characters, indices, columns) > 0

        coarse_logits = self._compute_logits(characters, indices, columns, is_coarse=True)
        # Each rule sets a constant, so these two results differ wherever no rule applies.
        lower, upper = (apply_rules(np.full(coarse_logits.shape, value)) for value in (False, True))
        is_uncertain, is_read = select_backbone_input(
            characters,
            coarse_logits,
            apply_rules(coarse_logits > 0),
            BoundaryMasks._make(np.not_equal(lower, upper)),
            self.featurizer.current_conventions,
        )
        columns = {name: column[is_read] for name, column in columns.items()}
        logits = self._compute_logits(characters, indices[is_read], columns)
        return np.where(is_uncertain, logits, coarse_logits) > 0

    def _compute_logits(
        self,
        characters: Characters,
        indices: Ints,
        columns: dict[str, Ids],
        is_coarse: bool = False,
    ) -> Floats:
        """Runs the network on `columns`, the characters at `indices`. Other logits are 0."""
        paragraph_ends = np.searchsorted(indices, np.flatnonzero(characters.gaps == PARAGRAPH) + 1)
        skips = self.featurizer.splittable_runs is not None
        window, margin = (_SKIPPING_WINDOW, _SKIPPING_MARGIN) if skips else (_WINDOW, _MARGIN)
        windows = [
            (max(core - margin, start), core, min(core + window + margin, end))
            for start, end in pairwise([0, *paragraph_ends.tolist()])
            for core in range(start, end, window)
        ]
        logits = np.zeros((len(characters), BOUNDARY_TYPE_COUNT), np.float32)

        def predict_batch(batch_windows: list[tuple[int, int, int]]) -> None:
            starts, cores, ends = np.array(batch_windows).T
            batch = self.featurizer.build_batch(columns, starts, ends)
            batch_logits = self.backend(remove_subwords(batch) if is_coarse else batch).logits
            lengths = ends - starts
            positions = np.arange(len(batch_logits)) + np.repeat(ends - np.cumsum(lengths), lengths)
            core_offsets = positions - np.repeat(cores, lengths)
            is_core = (core_offsets >= 0) & (core_offsets < window)
            logits[indices[positions[is_core]]] = batch_logits[is_core]

        uses_backbone = self.featurizer.backbone and not is_coarse
        size = _BACKBONE_BATCH_CHARACTERS if uses_backbone else _BATCH_CHARACTERS
        size = _GPU_BATCH_CHARACTERS if self.uses_gpu else size
        batches = batch_by_length(windows, size, lambda span: span[2] - span[0])
        list((map if self.uses_gpu else map_in_threads)(predict_batch, batches))
        return logits


def _collect_spacing(
    characters: Characters, starts_text: bool
) -> tuple[dict[int, str], dict[int, str]]:
    """Returns the `SpacesBefore` items by start index, and the `SpacesAfter` items by end index."""
    before, after = (
        {0: format_spaces_before(characters.get_whitespace_before(0)) if starts_text else ""},
        {},
    )
    for last in characters.find_unusual_whitespace():
        trailing, text_break, leading = characters.get_whitespace_before(last + 1).partition(
            TEXT_BREAK
        )
        after[last + 1] = format_spaces_after(
            trailing, ends_text=bool(text_break) or last + 1 == len(characters)
        )
        before[last + 1] = format_spaces_before(leading.rpartition(TEXT_BREAK)[2])
    return {i: item for i, item in before.items() if item}, {
        i: item for i, item in after.items() if item
    }


def _build_misc_column(
    first_indices: Ints, ends: Ints, gaps: Ints, before: dict[int, str], after: dict[int, str]
) -> list[str]:
    """Returns the MISC column of each token, given the result of `_collect_spacing`."""
    misc = np.array([BLANK, NO_SPACE_AFTER], object)[(gaps == NO_GAP).astype(int)].tolist()
    for token in np.flatnonzero(np.isin(ends, list(after)) & (gaps != NO_GAP)) if after else ():
        misc[token] = after[ends[token]]
    for token in np.flatnonzero(np.isin(first_indices, list(before))) if before else ():
        misc[token] = f"{misc[token]}|{before[first_indices[token]]}".removeprefix(f"{BLANK}|")
    return misc


def _validate_token_size(start: int, end: int) -> None:
    if end - start > MAX_TOKEN_SIZE:
        raise InputError(
            f"A token may have at most {MAX_TOKEN_SIZE:,} characters, "
            f"and the one after character {start:,} has more."
        )


def _find_safe_limit(characters: Characters, first: int) -> int:
    """Returns the end of the last complete paragraph, or else the end minus the margin."""
    paragraph_ends = np.flatnonzero(characters.gaps[first:-1] == PARAGRAPH)
    return first + int(paragraph_ends[-1]) + 1 if len(paragraph_ends) else len(characters) - _MARGIN


def _split_blocks(pieces: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Regroups `pieces` into fixed-size blocks, so that the result is independent of chunking."""
    buffer = ""
    for chunk in pieces:
        buffer += chunk
        complete_size = len(buffer) - len(buffer) % BLOCK_SIZE
        yield from (
            (buffer[i : i + BLOCK_SIZE], False) for i in range(0, complete_size, BLOCK_SIZE)
        )
        buffer = buffer[complete_size:]
    yield buffer, True
