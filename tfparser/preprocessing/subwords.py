"""Builds the subword input of a backbone, and aligns it with the positions of a batch.

A row that exceeds the backbone's window is a sequence of overlapping windows. Each position takes
its subwords from the window in which they have the most context.
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from tfparser.backbones.backbone import Backbone
from tfparser.preprocessing.batches import SUBWORD_SIZE_INPUT, SUBWORD_START_INPUT, Batch, Subwords
from tfparser.preprocessing.vocabulary import Ids
from tfparser.text.sentence import Sentence

# Beyond either limit, subwords are dropped from the middle of a word.
_MAX_SUBWORDS_PER_WORD = 16
_MAX_SUBWORDS_PER_SENTENCE = 20_000


class SubwordRow(NamedTuple):
    """Holds the subwords of one row of a batch.

    Attributes:
        ids: The subword ids of all windows, including their start and end tokens.
        starts: For each position, the index in `ids` of its first subword.
        sizes: For each position, the number of its subwords.
    """

    ids: Ids
    starts: Ids
    sizes: Ids


def build_sentence_row(backbone: Backbone, sentence: Sentence) -> SubwordRow:
    """Splits the words of `sentence` into the subwords of `backbone`.

    The root, at position 0, is aligned with the start token of the first window.
    """
    sentence_limit = max(_MAX_SUBWORDS_PER_SENTENCE // (len(sentence) or 1), 2)
    max_size = min(_MAX_SUBWORDS_PER_WORD, _get_margin(backbone), sentence_limit)
    ids_by_word = [
        ids if len(ids) <= max_size else [*ids[: max_size // 2], *ids[-max_size // 2 :]]
        for ids in map(backbone.tokenizer.word, sentence.get_column("form"))
    ]
    sizes = np.array([1, *map(len, ids_by_word)])
    subword_ids = list(chain.from_iterable(ids_by_word))
    row_ids, word_starts = _split_into_windows(backbone, subword_ids, np.cumsum(sizes[:-1]) - 1)
    return SubwordRow(row_ids, np.append(0, word_starts), sizes)


def build_character_row(backbone: Backbone, subword_ids: Ids, is_subword_end: Ids) -> SubwordRow:
    """Aligns each character of a text with the one subword that contains it.

    Args:
        backbone: The backbone whose tokenizer produced the other two arguments.
        subword_ids: For each character, the id of the subword that contains it.
        is_subword_end: For each character, 1 if it is the last of its subword, and otherwise 0.
    """
    is_subword_end = np.append(is_subword_end[:-1], 1)  # the row may end inside a subword
    subword_indices = np.cumsum(is_subword_end) - is_subword_end
    sequence = subword_ids[is_subword_end > 0].tolist()
    row_ids, starts = _split_into_windows(backbone, sequence, subword_indices)
    return SubwordRow(row_ids, starts, np.ones_like(starts))


def add_subwords(batch: Batch, rows: Sequence[SubwordRow]) -> Batch:
    """Returns a copy of `batch` with the padded subwords and alignments of `rows`."""
    ids, starts, sizes = (_pad_rows(column) for column in zip(*rows, strict=True))
    counts = np.array([len(row.ids) for row in rows], np.int32)
    alignment = {SUBWORD_START_INPUT: starts, SUBWORD_SIZE_INPUT: sizes}
    return batch._replace(ids=batch.ids | alignment, subwords=Subwords(ids, counts))


def remove_subwords(batch: Batch) -> Batch:
    """Returns a copy of `batch` in which all positions read only their row's start token."""
    assert batch.subwords
    alignment = {SUBWORD_START_INPUT: np.zeros_like(batch.ids[SUBWORD_START_INPUT])}
    alignment[SUBWORD_SIZE_INPUT] = np.minimum(batch.ids[SUBWORD_SIZE_INPUT], 1)
    subwords = Subwords(batch.subwords.ids[:, :1].copy(), np.ones_like(batch.subwords.counts))
    return batch._replace(ids=batch.ids | alignment, subwords=subwords)


def split_padded_batch(batch: Batch, max_padding: int) -> Iterator[Batch]:
    """Splits `batch` into consecutive rows with at most `max_padding` subwords of padding."""
    assert batch.subwords
    counts, start = batch.subwords.counts.tolist(), 0
    for index in range(1, len(counts)):
        extended_counts = counts[start : index + 1]
        if max(extended_counts) * len(extended_counts) - sum(extended_counts) > max_padding:
            yield _select_rows(batch, slice(start, index))
            start = index
    yield _select_rows(batch, slice(start, None))


def _select_rows(batch: Batch, rows: slice) -> Batch:
    """Returns the `rows` of `batch`, padded only to the longest of them."""

    def select_part(part: Batch) -> Batch:
        lengths, subwords = part.lengths[rows], part.subwords
        if subwords:
            counts = subwords.counts[rows]
            subwords = Subwords(subwords.ids[rows, : counts.max()], counts)
        ids = {name: column[rows, : lengths.max()] for name, column in part.ids.items()}
        return part._replace(lengths=lengths, ids=ids, subwords=subwords)

    return batch.map_parts(select_part)


def _get_margin(backbone: Backbone) -> int:
    """Returns the number of subwords at each inner edge of a window that serve only as context."""
    return backbone.window // 8


def _split_into_windows(backbone: Backbone, ids: list[int], indices: Ids) -> tuple[Ids, Ids]:
    """Returns the concatenated windows over `ids`, and `indices` mapped into that row."""
    start_id, end_id = backbone.tokenizer.start, backbone.tokenizer.end
    content_size, margin = backbone.window - 2, _get_margin(backbone)
    stride = content_size - 2 * margin
    offsets = range(0, max(len(ids) - 2 * margin, 1), stride)
    row = []
    for offset in offsets:
        row += [start_id, *ids[offset : offset + content_size], end_id]
    window_indices = np.minimum(np.maximum(indices - margin, 0) // stride, len(offsets) - 1)
    return np.array(row, np.int32), indices + 1 + window_indices * (backbone.window - stride)


def _pad_rows(rows: Sequence[Ids]) -> Ids:
    lengths = np.array(list(map(len, rows)))
    padded = np.zeros((len(rows), lengths.max()), np.int32)
    padded[np.arange(lengths.max()) < lengths[:, None]] = np.concatenate(rows)
    return padded
