"""Represents raw text as arrays of visible characters and the whitespace between them.

A character is a grapheme cluster, so no boundary can fall inside an emoji or before an accent.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import count

import numpy as np
import regex
from numpy.typing import NDArray

from tfparser.segmentation.gaps import INVISIBLE, LINE_BREAK, SEPARATOR, mask_ansi_sequences
from tfparser.text.word_forms import fold_typography, normalize_unicode

NO_GAP, SPACE, PARAGRAPH = range(3)
LOWER, UPPER, LETTER, DIGIT, HAN, HIRAGANA, KATAKANA, FULL_STOP, PUNCTUATION, SYMBOL = range(10)
SHAPE_COUNT = 10

# \X alone takes quadratic time on a run of regional indicators.
_CLUSTER = regex.compile(r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X")
_INVISIBLE = regex.compile(INVISIBLE)
_JOINER = "\u034f"  # an invisible character that extends a cluster
_JOINS = regex.compile(
    rf"{INVISIBLE}|[^\p{{GCB=Other}}\p{{GCB=LV}}\p{{GCB=LVT}}\p{{Cc}}\u200b\u2028\u2029]"
)
_MAX_RANGE_RATIO = 4
_SHAPE_PATTERNS = {
    FULL_STOP: r"\p{Sentence_Terminal}",
    PUNCTUATION: r"\p{P}",
    HAN: r"\p{Script_Extensions=Han}",
    HIRAGANA: r"\p{Hiragana}",
    KATAKANA: r"\p{Script_Extensions=Katakana}",
    LOWER: r"\p{Ll}",
    UPPER: r"[\p{Lu}\p{Lt}]",
    LETTER: r"[\p{L}\p{M}]",
    DIGIT: r"\p{N}",
}


@dataclass(frozen=True)
class Characters:
    """Parallel columns, with one entry for each character of `text` that is not whitespace."""

    text: str
    alphabet: list[str]  # the distinct characters, folded and in lowercase
    cased: list[str]  # `alphabet` with the original case and digits
    letters: NDArray[np.int64]  # indices into `alphabet`
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]
    shapes: NDArray[np.int32]
    gaps: NDArray[np.int32]  # the type of the following whitespace; PARAGRAPH at the end
    ends_line: NDArray[np.bool_]

    @classmethod
    def from_text(
        cls, text: str, lines: bool = False, symbol_replacements: Mapping[str, str] | None = None
    ) -> Characters:
        """Splits text into characters.

        Args:
            text: The raw text.
            lines: Whether every line is a paragraph. Otherwise a blank line ends one.
            symbol_replacements: Known symbols that replace unknown ones.
        """
        clusters, letters = _split_clusters(mask_ansi_sequences(text), symbol_replacements or {})
        alphabet, alphabet_shapes, cased = zip(*map(_describe_cluster, clusters), strict=True)
        sizes, visible = np.array(list(map(len, clusters)))[letters], letters > 0
        ends, letters = np.cumsum(sizes)[visible], letters[visible]
        starts, shapes = ends - sizes[visible], np.array(alphabet_shapes, np.int32)[letters]

        gaps = np.full(len(starts), PARAGRAPH, np.int32)
        gaps[:-1] = np.where(starts[1:] > ends[:-1], SPACE, NO_GAP)
        breaks = [match.start() for match in LINE_BREAK.finditer(text)]
        breaks_after = np.bincount(np.searchsorted(starts, breaks), minlength=len(starts) + 1)[1:]
        # Chinese and Japanese lines are wrapped anywhere, even inside a word.
        unspaced, spaced = is_unspaced(shapes), shapes <= LETTER
        is_wrap = (unspaced[:-1] | unspaced[1:]) & ~(spaced[:-1] | spaced[1:])
        gaps[:-1][(breaks_after[:-1] == 1) & is_wrap] = NO_GAP
        gaps[breaks_after >= (1 if lines else 2)] = PARAGRAPH
        columns = (letters, starts, ends, shapes, gaps, breaks_after > 0)
        return cls(text, list(alphabet), list(cased), *columns)

    def __len__(self) -> int:
        return len(self.letters)

    def get_span_text(self, first: int, end: int) -> str:
        """Returns the characters in `[first, end)` in NFC, with whitespace as single spaces."""
        form = self.text[self.starts[first] : self.ends[end - 1]]
        if SEPARATOR.search(form):
            parts = (
                self.text[self.starts[i] : self.ends[i]] + " " * int(self.gaps[i] != NO_GAP)
                for i in range(first, end)
            )
            form = "".join(parts).rstrip(" ")
        return normalize_unicode(form)

    def get_span_texts(
        self, first_indices: NDArray[np.int64], ends: NDArray[np.int64]
    ) -> list[str]:
        """Returns `get_span_text` for each span. Most spans are plain slices of `text`."""
        text, starts, stops = self.text, self.starts[first_indices], self.ends[ends - 1]
        forms = [
            text[start:stop] for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        ]
        sizes = np.append(0, np.cumsum(self.ends - self.starts))
        needs_normalization = sizes[ends] - sizes[first_indices] != stops - starts
        if not text.isascii() and normalize_unicode(text) != text:
            needs_normalization[:] = True
        for index in np.flatnonzero(needs_normalization).tolist():
            forms[index] = self.get_span_text(first_indices[index], ends[index])
        return forms

    def get_whitespace_before(self, index: int) -> str:
        """Returns the whitespace before the character at `index`, which may be `len(self)`."""
        end = self.starts[index] if index < len(self) else len(self.text)
        return self.text[self.ends[index - 1] if index else 0 : end]

    def find_unusual_whitespace(self) -> list[int]:
        """Returns the indices of characters before whitespace other than a space or newline."""
        sizes = np.append(self.starts[1:], len(self.text)) - self.ends
        codes = _get_code_points(f"{self.text} ")[self.ends]
        return np.flatnonzero((sizes > 1) | (sizes == 1) & (codes != 32) & (codes != 10)).tolist()

    def build_normalized_text(self) -> tuple[str, NDArray[np.int64]]:
        """Returns the text with collapsed whitespace, and its offsets in the original text.

        Whitespace becomes one space, one newline, or one form feed at a paragraph boundary.
        """
        codes = _get_code_points(f"{self.text} ").copy()
        edges = np.zeros(len(codes), np.int8)
        edges[self.starts] += 1
        edges[self.ends] -= 1
        is_retained = np.cumsum(edges) > 0
        masks = (self.gaps == SPACE, self.ends_line, self.gaps == PARAGRAPH)
        for mask, mark in zip(masks, " \n\f", strict=True):
            codes[self.ends[mask]], is_retained[self.ends[mask]] = ord(mark), True
        normalized_text = "\f" + codes[is_retained].tobytes().decode("utf-32-le", "surrogatepass")
        return normalized_text, np.concatenate([[0], np.flatnonzero(is_retained), [len(codes)]])

    def count_before(self, offset: int) -> int:
        """Returns the number of characters that start before `offset`."""
        return int(np.searchsorted(self.starts, offset))


def _get_code_points(text: str) -> NDArray[np.uint32]:
    return np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")


def find_unique(numbers: NDArray[np.integer]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns `np.unique(numbers, return_inverse=True)`, without sorting if the range is small."""
    if (maximum := int(numbers.max(initial=0))) > _MAX_RANGE_RATIO * len(numbers):
        return np.unique(numbers, return_inverse=True)
    indices = np.zeros(maximum + 1, np.int64)
    indices[numbers] = 1
    unique_numbers = np.flatnonzero(indices)
    indices[unique_numbers] = np.arange(len(unique_numbers))
    return unique_numbers, indices[numbers]


def _split_clusters(
    text: str, symbol_replacements: Mapping[str, str]
) -> tuple[list[str], NDArray[np.int64]]:
    """Returns the distinct clusters and an index for each one in `text`. 0 means whitespace."""
    codes, indices = find_unique(_get_code_points(text))
    clusters = list(map(chr, codes.tolist()))
    # Usually each code point is a cluster, so only the distinct ones need to be inspected.
    has_joiners = _JOINS.search("".join(clusters))
    # Unlike a space, a newline never joins a cluster.
    sanitized = _INVISIBLE.sub(
        _JOINER, SEPARATOR.sub("\n", text if has_joiners else "".join(clusters))
    )
    for symbol in filter(sanitized.__contains__, symbol_replacements):
        sanitized = sanitized.replace(symbol, symbol_replacements[symbol][0])
    clusters = _CLUSTER.findall(sanitized) if has_joiners else list(sanitized)
    numbers = dict(zip(dict.fromkeys(["\n", *clusters]), count()))
    letters = np.fromiter(map(numbers.__getitem__, clusters), np.int64, len(clusters))
    return list(numbers), letters if has_joiners else letters[indices]


def is_unspaced(shapes: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Returns whether each of `shapes` is of a script that is written without spaces."""
    return (shapes >= HAN) & (shapes <= KATAKANA)


def is_mark(shapes: NDArray[np.int32]) -> NDArray[np.bool_]:
    """Returns whether each of `shapes` is punctuation or a symbol."""
    return shapes >= FULL_STOP


def get_shape_class(character: str) -> int:
    """Returns the shape class of `character`."""
    return _describe_cluster(character)[1]


@lru_cache(maxsize=2**15)
def _describe_cluster(cluster: str) -> tuple[str, int, str]:
    """Returns the alphabet entry, the shape class and the cased form of `cluster`."""
    folded = fold_typography(cluster[:32].replace(_JOINER, ""))
    base = folded.strip()[:1]
    shapes = (shape for shape, pattern in _SHAPE_PATTERNS.items() if regex.match(pattern, base))
    shape = next(shapes, SYMBOL)
    return "0" if shape == DIGIT else folded.lower(), shape, folded
