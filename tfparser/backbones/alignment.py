"""Aligns the characters of a text with its subwords. `tokenizers` 1.x returns no offsets.

Without their spaces, the normalized characters and the subwords spell the same bytes. The
cumulative byte lengths of both sequences therefore give the alignment.
"""

from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from tfparser.backbones.tokenizers_adapter import TokenizersAdapter

type Integers = NDArray[np.int64]

SENTENCEPIECE_SPACE, BYTE_LEVEL_SPACE = "▁", "Ġ"

_CONTINUATION_PREFIX = "##"
_MAX_CACHED_CLUSTERS = 2**16


class SubwordAligner:
    """Finds the subword that contains each character, as the offsets of `tokenizers` 0.x do.

    Args:
        adapter: The tokenizer.
        unknown_id: The id of its unknown subword.
    """

    def __init__(self, adapter: TokenizersAdapter, unknown_id: int) -> None:
        self._adapter, self._unknown_id = adapter, unknown_id
        self._is_wordpiece = adapter.model_type == "WordPiece"
        self._is_byte_level = (
            adapter.model_type == "BPE" and adapter.get_subword_id(BYTE_LEVEL_SPACE) is not None
        )
        cache_clusters = lru_cache(_MAX_CACHED_CLUSTERS)
        self._get_cluster_length = cache_clusters(self._measure_cluster)
        self._ends_with_space = cache_clusters(
            lambda cluster: adapter.normalize_text(cluster).endswith(b" ")
        )
        self._is_isolated = cache_clusters(self._check_isolation)
        self._get_subword_length = cache(self._measure_subword)

    def align_clusters(
        self, clusters: Sequence[str], has_whitespace: NDArray[np.bool_]
    ) -> tuple[Integers, Integers]:
        """Tokenizes a text, and locates the first code point of each of its grapheme clusters.

        Args:
            clusters: The text's grapheme clusters, without the whitespace between them.
            has_whitespace: Whether whitespace follows each cluster.

        Returns:
            The subword ids after a leading `unknown_id`, and each cluster's index into them.
            The index is 0 for a cluster that the tokenizer drops. A code point that spans
            several subwords has the index of the last one.
        """
        spaced_clusters = np.array(clusters, object)
        spaced_clusters[has_whitespace] += " "
        text = "".join(spaced_clusters.tolist())
        subword_ids = np.array([self._unknown_id, *self._adapter.encode_text(f" {text}")])

        cluster_ids = {cluster: index for index, cluster in enumerate(dict.fromkeys(clusters))}
        inverse = _map_to_array(cluster_ids.__getitem__, clusters)
        lengths = _map_to_array(self._get_cluster_length, list(cluster_ids))[inverse]
        first_code_points = [cluster[:1] for cluster in cluster_ids]
        first_lengths = _map_to_array(self._get_cluster_length, first_code_points)[inverse]
        starts = np.cumsum(lengths) - lengths
        is_empty = inverse == cluster_ids.get("", -1)

        subword_lengths = _map_to_array(self._get_subword_length, subword_ids.tolist())
        if (subword_ids[1:] == self._unknown_id).any():
            self._set_unknown_lengths(subword_ids, subword_lengths, text)
        if subword_lengths.sum() != lengths.sum() and has_whitespace[:-1].any():
            # The normalizer merged two clusters. Confine the resulting shift to their word.
            return self._align_each_word(clusters, has_whitespace)

        subword_ends = np.cumsum(subword_lengths)
        indices = np.searchsorted((subword_ends - subword_lengths)[1:], starts + first_lengths)
        is_dropped = subword_ends[indices] <= starts
        if self._adapter.keeps_spaces:  # a code point's trailing space starts the next subword
            ends_with_space = _map_to_array(self._ends_with_space, first_code_points)[inverse]
            ends_with_space |= is_empty & has_whitespace
            indices = np.minimum(indices + ends_with_space, len(subword_ids) - 1)
            is_dropped &= ends_with_space == 0
        indices[is_dropped] = 0
        # An invisible character is an empty cluster, at the offset of the next cluster.
        for index in np.flatnonzero((is_empty & ~has_whitespace)[:-1])[::-1].tolist():
            indices[index] = indices[index + 1]
        return subword_ids, indices

    def _align_each_word(
        self, clusters: Sequence[str], has_whitespace: NDArray[np.bool_]
    ) -> tuple[Integers, Integers]:
        subword_ids, indices = [self._unknown_id], []
        boundaries = [0, *(np.flatnonzero(has_whitespace[:-1]) + 1).tolist(), len(clusters)]
        for start, end in pairwise(boundaries):
            word_ids, word_indices = self.align_clusters(
                clusters[start:end], has_whitespace[start:end]
            )
            indices.append(np.where(word_indices > 0, word_indices + len(subword_ids) - 1, 0))
            subword_ids += word_ids[1:].tolist()
        return np.array(subword_ids), np.concatenate(indices)

    def _set_unknown_lengths(self, subword_ids: Integers, lengths: Integers, text: str) -> None:
        """Writes into `lengths` how many bytes of `text` each unknown subword replaces."""
        words = self._split_words(self._adapter.normalize_text(text))
        content = b"".join(words)
        word_ends = np.cumsum([0, *map(len, words)])
        literal = self._adapter.get_subword(self._unknown_id).encode().lower()
        known_ends, unknown_total = np.cumsum(lengths), 0
        for index in np.flatnonzero(subword_ids == self._unknown_id)[1:].tolist():
            start = known_ends[index] + unknown_total
            if start >= len(content):
                break
            # WordPiece replaces a whole word, and Unigram replaces the text up to the next subword.
            end = word_ends[np.searchsorted(word_ends, start, "right")]
            if content[start : start + len(literal)].lower() == literal:
                end = start + len(literal)
            elif not self._is_wordpiece and index + 1 < len(subword_ids):
                next_subword = self._adapter.get_subword(subword_ids[index + 1]).encode()
                if (next_start := content.find(next_subword, start + 1, end)) >= 0:
                    end = next_start
            lengths[index] = end - start
            unknown_total += end - start

    def _split_words(self, normalized_text: bytes) -> list[bytes]:
        """Splits `normalized_text` at the boundaries that no subword crosses."""
        text = normalized_text.decode()
        if self._is_wordpiece:
            isolated = filter(self._is_isolated, set(text))
            text = text.translate({ord(character): f" {character} " for character in isolated})
        for token in self._adapter.special_tokens.values():
            text = text.replace(token, f" {token} ")
        return text.encode().split(b" ")

    def _check_isolation(self, character: str) -> bool:
        """Returns whether WordPiece treats `character` as a word by itself, like punctuation."""
        encode_text = self._adapter.encode_text
        return encode_text(f"a{character}a") == encode_text(f"a {character} a")

    def _measure_cluster(self, cluster: str) -> int:
        return len(self._adapter.normalize_text(cluster).replace(b" ", b""))

    def _measure_subword(self, subword_id: int) -> int:
        """Returns the byte length without spaces and prefixes, or 0 for the unknown subword."""
        if subword_id == self._unknown_id:
            return 0
        subword = self._adapter.get_subword(subword_id)
        if self._is_byte_level:  # each character encodes one byte
            return len(subword.replace(BYTE_LEVEL_SPACE, ""))
        if self._is_wordpiece:
            return len(subword.removeprefix(_CONTINUATION_PREFIX).encode())
        return len(subword.replace(SENTENCEPIECE_SPACE, "").encode())


def _map_to_array[Key](function: Callable[[Key], int], keys: Sequence[Key]) -> Integers:
    return np.fromiter(map(function, keys), np.int64, len(keys))
