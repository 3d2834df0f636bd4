"""Stores the words of a sentence as parallel columns until a `Word` is requested.

Reading, segmenting, parsing and writing need only columns, which cost far less than objects.
"""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import lru_cache
from itertools import chain, count, repeat
from operator import attrgetter
from typing import Any

from tfparser.text.word import BLANK, Word, link_words

# Both map the name of a field of `Word` to one value per word.
type Columns = dict[str, Sequence[Any]]
type BatchColumns = dict[str, list[Any]]  # Spans all sentences of a batch, and is mutable.

WORD_FIELDS = [field.name for field in fields(Word)][1:]  # `id` follows from the index.
_DEFAULT_COLUMNS: dict[str, Any] = {field.name: repeat(field.default) for field in fields(Word)}
_ID_STRINGS = [str(word_id) for word_id in range(1, 200)]


class WordStore:
    """The base class of `Sentence`. Columns are never mutated, so copies can share them."""

    _words: list[Word]
    _columns: Columns | None = None  # `None` once `_words` exists. Only `form` is required.
    _is_linked = False

    @property
    def words(self) -> list[Word]:
        """The syntactic words, in order. The objects are created on first access."""
        if (columns := self._columns) is not None:
            field_values = map((_DEFAULT_COLUMNS | columns).__getitem__, WORD_FIELDS)
            words = list(map(Word, count(1), *field_values))
            if self._is_linked:
                link_words(words)
            self.words = words
        return self._words

    @words.setter
    def words(self, words: list[Word]) -> None:
        self._words, self._columns = words, None

    def __len__(self) -> int:
        return len(self._words if (columns := self._columns) is None else columns["form"])

    def get_column(self, name: str) -> Sequence[Any]:
        """Returns each word's value of the field `name`. The result must not be modified."""
        if (columns := self._columns) is None:
            return list(map(attrgetter(name), self._words))
        return columns.get(name) or [next(_DEFAULT_COLUMNS[name])] * len(columns["form"])

    def set_columns(self, columns: Columns) -> None:
        """Assigns `columns` to the words. An empty sentence gets one word for each `form`."""
        if self._columns is not None:
            self._columns |= columns
        elif not self._words:
            self._columns = columns
        else:
            for name, values in columns.items():
                list(map(setattr, self._words, repeat(name), values))  # Twice as fast as a loop.

    def shift_offsets(self, distance: int) -> None:
        """Adds `distance` to the `start` and `end` of each word, which must not be `None`."""
        for name in ("start", "end"):
            self.set_columns({name: [offset + distance for offset in self.get_column(name)]})

    def link_words(self) -> None:
        """Enables tree traversal from the words, without creating them if they do not exist."""
        self._is_linked = True
        if self._columns is None:
            link_words(self._words)

    def _copy_words_from(self, other: WordStore) -> None:
        if (columns := other._columns) is None:
            self.words = [word.copy() for word in other._words]
        else:
            self._columns = dict(columns)

    def _format_word_lines(self) -> list[str]:
        if self._columns is None:
            return [word.to_line() for word in self._words]
        columns = _DEFAULT_COLUMNS | self._columns
        word_ids = chain(_ID_STRINGS, map(str, count(len(_ID_STRINGS) + 1)))
        rows = zip(
            word_ids, columns["form"], columns["lemma"], columns["upos"], columns["xpos"],
            columns["feats"], map(_format_head, columns["head"]), columns["deprel"],
            columns["deps"], columns["misc"], strict=False,
        )  # fmt: skip
        return list(map("\t".join, rows))


def concatenate_column(sentences: Iterable[WordStore], name: str) -> list[Any]:
    """Returns the value of the field `name` for all words of `sentences`, as one list."""
    values: list[Any] = []
    for sentence in sentences:
        values += sentence.get_column(name)
    return values


def split_columns(
    columns: BatchColumns, sentences: Iterable[WordStore], end_indices: list[int]
) -> None:
    """Splits `columns` at `end_indices`, and assigns one slice to each of `sentences`."""
    slices = list(map(slice, [0, *end_indices], end_indices, strict=False))
    sliced_columns = (map(values.__getitem__, slices) for values in columns.values())
    for sentence, values in zip(sentences, zip(*sliced_columns, strict=True), strict=True):
        sentence.set_columns(dict(zip(columns, values)))  # noqa: B905 (a keyword slows the call)


@lru_cache(2**10)
def _format_head(head: int | None) -> str:
    return BLANK if head is None else str(head)
