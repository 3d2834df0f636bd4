"""The content of a figure, which the SVG and LaTeX writers share."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from operator import attrgetter
from typing import IO, Self

from tfparser.formats.escaping import escape_control_characters
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, Word, parse_enhanced_edges

_TEXT_COLUMNS = ("form", "lemma", "upos", "xpos", "feats", "deprel")
_get_text_cells = attrgetter(*_TEXT_COLUMNS)
_MAX_BUFFER_SIZE = 2**22  # bytes in memory


@dataclass(frozen=True)
class Figure:
    """One tree to draw. Its strings have no control characters.

    Attributes:
        sentence: A copy of the sentence, without confidence values.
        text: The text of the sentence.
        enhanced_edges: The edges of DEPS that the basic tree lacks. Each is a `Word` with the id
            of its dependent.
        node_names: The names that a search pattern has bound, by word id.
    """

    sentence: Sentence
    text: str
    enhanced_edges: list[Word]
    node_names: Mapping[int, str]

    @classmethod
    def from_sentence(cls, sentence: Sentence, node_names: Mapping[int, str]) -> Self:
        """Creates the figure of `sentence`, in which the words in `node_names` are highlighted."""
        words, edges = [word.copy() for word in sentence.words], []
        for word in words:
            word.confidence = None
            if word.deps != BLANK:
                edges += [
                    Word(word.id, "", head=head, deprel=escape_control_characters(label))
                    for head, label in parse_enhanced_edges(word.deps)
                    if (head, label) != (word.head, word.deprel)
                    and head != word.id
                    and head <= len(words)
                ]
            if not "".join(_get_text_cells(word)).isprintable():
                for column in _TEXT_COLUMNS:
                    setattr(word, column, escape_control_characters(getattr(word, column)))
        copy = Sentence(words, source=sentence.source, line=sentence.line)
        return cls(copy, escape_control_characters(sentence.text), edges, node_names)

    def is_highlighted(self, edge: Word) -> bool:
        """Returns whether both endpoints of `edge` are in `node_names`."""
        return edge.id in self.node_names and edge.head in self.node_names


def create_figures(sentences: Iterable[Sentence]) -> Iterator[Figure]:
    """Returns a figure without highlighting for each of `sentences` that has words."""
    return (Figure.from_sentence(sentence, {}) for sentence in sentences if len(sentence))


def open_body_buffer() -> IO[str]:
    """Opens a temporary file for the body of a document whose header depends on all figures."""
    return tempfile.SpooledTemporaryFile(_MAX_BUFFER_SIZE, "w+", encoding="utf-8", newline="")
