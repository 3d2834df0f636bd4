"""Aligns the words of two files that tokenize the same text differently.

The rules are those of the CoNLL 2018 shared task. Ordinary words are aligned if they cover the
same characters. Around multiword tokens, words are aligned by the longest common subsequence of
their forms.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfparser.errors import InputError
from tfparser.segmentation.gaps import SEPARATOR
from tfparser.text.columns import concatenate_column
from tfparser.text.sentence import Sentence
from tfparser.text.validation import validate_tree
from tfparser.text.word import Word
from tfparser.text.word_forms import normalize_unicode
from tfparser.utils.arrays import NO_INDEX, Ints

ROOT_INDEX = -2  # the head index of a root. That of a word without a head is `NO_INDEX`.


def get_token_texts(sentence: Sentence) -> list[str]:
    """Returns the token forms of `sentence` in NFC, without the segmenter's whitespace."""
    forms = sentence.get_token_forms()
    text = "".join(forms)
    if text.isprintable() and " " not in text and normalize_unicode(text) == text:
        return forms
    return [normalize_unicode(SEPARATOR.sub("", form)) for form in forms]


class WordTable:
    """The words of a file as arrays, with offsets into its text. `table["upos"]` is a column.

    Args:
        sentences: The sentences of the file.

    Attributes:
        sentences: The same, as a list.
        first_word_indices: The index of each sentence's first word.
        head_indices: The index of each word's head, `ROOT_INDEX` or `NO_INDEX`.
        token_texts: The result of `get_token_texts` for all sentences.
        text: Their concatenation, without spaces.
        starts: The offset at which each word's token starts.
        ends: The offset at which each word's token ends.
        in_multiword: Whether each word is part of a multiword token.
        token_spans: The start and end offsets of the tokens, `[tokens, 2]`.
        sentence_spans: The start and end offsets of the sentences, `[sentences, 2]`.

    Raises:
        InputError: If the heads of a sentence cannot be part of a tree.
    """

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.sentences = list(sentences)
        for sentence in self.sentences:
            validate_tree(sentence)
        self._columns: dict[str, NDArray[np.object_]] = {}
        lengths = np.array(list(map(len, self.sentences)), int)
        self.first_word_indices = first_indices = np.cumsum(lengths) - lengths
        heads = concatenate_column(self.sentences, "head")
        head_ids = np.array([NO_INDEX if head is None else head for head in heads], int)
        self.head_indices = np.select(
            [head_ids > 0, head_ids == 0],
            [head_ids - 1 + first_indices.repeat(lengths), ROOT_INDEX],
            NO_INDEX,
        )

        self.token_texts = [
            text for sentence in self.sentences for text in get_token_texts(sentence)
        ]
        self.text = "".join(self.token_texts)
        offsets = np.cumsum([0, *map(len, self.token_texts)])
        self.starts, self.ends = offsets[:-1].copy(), offsets[1:]
        self.in_multiword = np.zeros(len(head_ids), bool)
        is_token_start = np.ones(len(head_ids), bool)
        for first_index, sentence in zip(first_indices.tolist(), self.sentences, strict=True):
            for token in sentence.multiword_tokens:
                start, end = first_index + token.first - 1, first_index + token.last
                self.starts[start:end] = self.starts[start]
                self.in_multiword[start:end] = True
                is_token_start[start + 1 : end] = False
        self.token_spans = np.stack([self.starts, self.ends], axis=1)[is_token_start]
        self.sentence_spans = np.stack(
            [offsets[first_indices], offsets[first_indices + lengths]], axis=1
        )

    def __getitem__(self, name: str) -> NDArray[np.object_]:
        if name not in self._columns:
            self._columns[name] = np.fromiter(
                concatenate_column(self.sentences, name), object, len(self)
            )
        return self._columns[name]

    def __len__(self) -> int:
        return len(self.head_indices)

    @cached_property
    def words(self) -> list[Word]:
        """The words of all sentences."""
        return [word for sentence in self.sentences for word in sentence.words]

    @cached_property
    def relations(self) -> NDArray[np.object_]:
        """The labels without their subtypes."""
        return map_column(lambda label: label.partition(":")[0], self["deprel"])

    def find_sentence_indices(self, word_indices: Ints) -> Ints:
        """Returns the index of the sentence that contains each of `word_indices`."""
        return np.searchsorted(self.first_word_indices, word_indices, "right") - 1

    def describe_offset(self, offset: int) -> str:
        """Describes the text at `offset` and its location in the file, for an error message."""
        if offset >= len(self.text):
            return "has ended"
        sentence = self.sentences[np.searchsorted(self.sentence_spans[:, 1], offset, "right")]
        return f"has {self.text[offset : offset + 20]!r} ({sentence.format_location()})"


def map_column(
    transform: Callable[[str], Any], column: NDArray[np.object_], dtype: type = object
) -> NDArray:
    """Maps `column` to an array of `dtype`, calling `transform` once for each distinct value."""
    results = {value: transform(value) for value in set(column)}
    return np.fromiter(map(results.__getitem__, column), dtype, len(column))


def align_words(gold: WordTable, system: WordTable) -> Ints:
    """Returns the index in `system` of each word of `gold`, or `NO_INDEX` if it is unaligned.

    Raises:
        InputError: If the two texts differ.
    """
    if gold.text != system.text:
        character_pairs = enumerate(zip_longest(gold.text, system.text))
        offset = next(index for index, (left, right) in character_pairs if left != right)
        raise InputError(
            "The two files hold different texts: where the gold file "
            f"{gold.describe_offset(offset)}, the system file {system.describe_offset(offset)}."
        )
    alignment = np.full(len(gold), NO_INDEX)
    if len(gold) and len(system):  # the vectorized path for ordinary words with equal spans
        candidates = np.searchsorted(system.starts, gold.starts).clip(max=len(system) - 1)
        is_match = (system.starts[candidates] == gold.starts) & (gold.starts < gold.ends)
        is_match &= system.ends[candidates] == gold.ends
        is_match &= ~gold.in_multiword & ~system.in_multiword[candidates]
        alignment[is_match] = candidates[is_match]
    gold_cursor = _Cursor(gold, np.flatnonzero(alignment == NO_INDEX))
    system_cursor = _Cursor(system, np.setdiff1d(np.arange(len(system)), alignment))
    for gold_word, system_word in _align_remaining_words(gold_cursor, system_cursor):
        alignment[gold_word.word_index] = system_word.word_index
    return alignment


class _UnalignedWord(NamedTuple):
    """A word that the vectorized path has not aligned."""

    word_index: int
    form: str  # lowercased, as it is compared inside multiword tokens
    start: int
    end: int
    in_multiword: bool


type _WordPair = tuple[_UnalignedWord, _UnalignedWord]  # gold and system


class _Cursor:
    """Iterates over the words of `table` at `indices`. `word` is None at the end."""

    def __init__(self, table: WordTable, indices: Ints) -> None:
        forms = (
            (table["form"] if table.in_multiword[index] else table.token_texts)[index].lower()
            for index in indices
        )
        columns = (table.starts, table.ends, table.in_multiword)
        values = (column[indices].tolist() for column in columns)
        self._words = map(_UnalignedWord, indices.tolist(), forms, *values, strict=True)
        self.word = next(self._words, None)

    def advance(self) -> None:
        self.word = next(self._words, None)

    def is_before(self, end: int) -> bool:
        """Returns whether the current word belongs to a multiword span that ends at `end`."""
        word = self.word
        return word is not None and (word.start < end if word.in_multiword else word.end <= end)


def _align_remaining_words(gold: _Cursor, system: _Cursor) -> Iterator[_WordPair]:
    while (gold_word := gold.word) and (system_word := system.word):
        if gold_word.in_multiword or system_word.in_multiword:
            if gold_word.in_multiword:
                multiword, other_word, other_cursor = gold_word, system_word, system
            else:
                multiword, other_word, other_cursor = system_word, gold_word, gold
            if not other_word.in_multiword and other_word.start < multiword.start:
                other_cursor.advance()
            yield from _find_common_subsequence(*_read_multiword_span(gold, system, multiword.end))
        elif (gold_word.start, gold_word.end) == (system_word.start, system_word.end):
            yield gold_word, system_word
            gold.advance()
            system.advance()
        else:
            (gold if gold_word.start <= system_word.start else system).advance()


def _read_multiword_span(
    gold: _Cursor, system: _Cursor, end: int
) -> tuple[list[_UnalignedWord], list[_UnalignedWord]]:
    """Consumes the words of both cursors up to `end`, which overlapping multiword tokens extend."""
    words: dict[_Cursor, list[_UnalignedWord]] = {gold: [], system: []}
    while gold.is_before(end) or system.is_before(end):
        candidates = [(cursor, cursor.word) for cursor in words if cursor.word]
        cursor, word = min(candidates, key=lambda candidate: candidate[1].start)
        if word.in_multiword:
            end = max(end, word.end)
        words[cursor].append(word)
        cursor.advance()
    return words[gold], words[system]


def _find_common_subsequence(
    gold: list[_UnalignedWord], system: list[_UnalignedWord]
) -> Iterator[_WordPair]:
    # lengths[i][j] is the length of the longest common subsequence of gold[i:] and system[j:].
    lengths = [[0] * (len(system) + 1) for _ in range(len(gold) + 1)]
    for i in reversed(range(len(gold))):
        for j in reversed(range(len(system))):
            if gold[i].form == system[j].form:
                lengths[i][j] = lengths[i + 1][j + 1] + 1
            else:
                lengths[i][j] = max(lengths[i + 1][j], lengths[i][j + 1])
    i = j = 0
    while lengths[i][j]:
        if gold[i].form == system[j].form:
            yield gold[i], system[j]
            i, j = i + 1, j + 1
        elif lengths[i + 1][j] == lengths[i][j]:
            i += 1
        else:
            j += 1
