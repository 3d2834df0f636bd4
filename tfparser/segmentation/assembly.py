"""Builds sentences from the tokens that the segmenter finds."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from tfparser.segmentation.characters import NO_GAP, PARAGRAPH
from tfparser.text.sentence import MultiwordToken, Sentence
from tfparser.text.word import BLANK
from tfparser.utils.arrays import Bools, Ints

MAX_SENTENCE_WORDS = 10_000  # a longer sentence is split

_SPACES = np.array(["", " "], object)


class Tokens(NamedTuple):
    """The tokens of a chunk of text, as parallel columns."""

    forms: list[str]
    misc: list[str]
    starts: list[int]
    ends: list[int]
    gaps: Ints
    ends_sentence: Bools
    multiwords: dict[int, list[str]]  # the words of each multiword token, by token index


def assemble_sentences(chunks: Iterable[Tokens], marks_paragraphs: bool) -> Iterator[Sentence]:
    """Yields the sentences of `chunks`. A sentence may span several chunks."""
    builder = _SentenceBuilder(marks_paragraphs)
    for tokens in chunks:
        text_parts = [""] * (2 * len(tokens.forms))
        text_parts[::2], text_parts[1::2] = (
            tokens.forms,
            _SPACES[(tokens.gaps != NO_GAP).astype(int)].tolist(),
        )
        first = 0
        for span_end in _find_span_ends(tokens):
            while first < span_end:
                end = min(span_end, first + MAX_SENTENCE_WORDS - len(builder.forms))
                builder.add_tokens(tokens, slice(first, end))
                builder.text += text_parts[2 * first : 2 * end]
                if tokens.ends_sentence[end - 1] or len(builder.forms) >= MAX_SENTENCE_WORDS:
                    yield builder.build_sentence()
                    builder = _SentenceBuilder(
                        marks_paragraphs and tokens.gaps.item(end - 1) == PARAGRAPH
                    )
                first = end


def _find_span_ends(tokens: Tokens) -> list[int]:
    """Returns the ends of spans that hold one multiword token, or other tokens of one sentence."""
    last_indices = [*np.flatnonzero(tokens.ends_sentence).tolist(), *tokens.multiwords]
    return sorted({*tokens.multiwords, *(index + 1 for index in last_indices), len(tokens.forms)})


class _SentenceBuilder:
    def __init__(self, starts_paragraph: bool) -> None:
        self._sentence = Sentence([], ["# newpar"] if starts_paragraph else [])
        self.text: list[str] = []  # each token, and the space after it
        self.forms: list[str] = []
        self._misc: list[str] = []
        self._starts: list[int] = []
        self._ends: list[int] = []

    def add_tokens(self, tokens: Tokens, span: slice) -> None:
        forms, misc = tokens.forms[span], tokens.misc[span]
        starts, ends = tokens.starts[span], tokens.ends[span]
        if words := tokens.multiwords.get(span.start):
            first, last = len(self.forms) + 1, len(self.forms) + len(words)
            self._sentence.multiword_tokens.append(MultiwordToken(first, last, forms[0], misc[0]))
            forms, misc = words, [BLANK] * len(words)
            starts, ends = starts * len(words), ends * len(words)
        self.forms += forms
        self._misc += misc
        self._starts += starts
        self._ends += ends

    def build_sentence(self) -> Sentence:
        self._sentence.comments.append(f"# text = {''.join(self.text[:-1])}")
        self._sentence.set_columns(
            {"form": self.forms, "misc": self._misc, "start": self._starts, "end": self._ends}
        )
        return self._sentence
