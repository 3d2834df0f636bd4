"""The edges of the graph that a request with `E:` labels searches: the basic tree and DEPS.

An edge is a `Word` that has the `id` of its dependent, and its own `head` and `deprel`. A word is
thus its own basic edge, and the same conditions apply to both types of edge.
"""

from collections.abc import Iterable

from tfparser.text.word import Word, parse_enhanced_edges

ENHANCED_PREFIX = "E:"


def get_incoming_edges(word: Word) -> list[Word]:
    """Returns the basic edge of `word`, and the edges of its DEPS, except those of empty nodes."""
    edges = [] if word.head is None else [word]
    for head, label in dict.fromkeys(parse_enhanced_edges(word.deps)):
        edges.append(Word(word.id, word.form, head=head, deprel=ENHANCED_PREFIX + label))
    return edges


def collect_edges(words: Iterable[Word]) -> list[Word]:
    """Returns the incoming edges of all of `words`."""
    return [edge for word in words for edge in get_incoming_edges(word)]
