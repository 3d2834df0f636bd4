"""Positions a gold tree above its parses, so that the same words are in the same columns."""

from bisect import bisect_right
from dataclasses import replace
from typing import NamedTuple, Self

from tfparser.evaluation.analysis import ErrorExample, MarkedSentence
from tfparser.text.drawing import TreeLayout


class PositionedTree(NamedTuple):
    """The tree of `marked`, whose `layout` starts `left` pixels from the example's left edge."""

    marked: MarkedSentence
    layout: TreeLayout
    left: int

    def locate_offset(self, offset: int) -> int:
        """Returns the x coordinate, within `layout`, of the word at the text offset `offset`."""
        return self.layout.centers[bisect_right(self.marked.word_starts, offset) - 1]


class ExampleLayout(NamedTuple):
    """The geometry of an `ErrorExample`, in pixels.

    Attributes:
        trees: The gold tree, and then the system's.
        width: The total width.
        marker_x: The x coordinate of the example's word, if it has one.
        right_to_left: Whether the first gold word is on the right.
    """

    trees: list[PositionedTree]
    width: int
    marker_x: int | None
    right_to_left: bool

    @classmethod
    def from_example(cls, example: ErrorExample) -> Self:
        """Aligns the trees of `example` at its word, or else at the first word that they share."""
        gold, word_id = example.gold, example.word_id
        gold_tree = _create_tree(gold, example.system)
        trees = [gold_tree]
        for system in example.system:
            offset = max(gold.word_starts[word_id - 1] if word_id else gold.start, system.start)
            tree = _create_tree(system, [gold])
            left = gold_tree.locate_offset(offset) - tree.locate_offset(offset)
            trees.append(tree._replace(left=left))
        shift = -min(tree.left for tree in trees)
        return cls(
            [tree._replace(left=tree.left + shift) for tree in trees],
            max(tree.left + tree.layout.width for tree in trees) + shift,
            gold_tree.layout.centers[word_id - 1] + shift if word_id else None,
            gold_tree.layout.right_to_left,
        )


def _create_tree(marked: MarkedSentence, counterparts: list[MarkedSentence]) -> PositionedTree:
    """A word's column is also wide enough for its label in `counterparts`."""
    word_ids = {start: word_id for word_id, start in enumerate(marked.word_starts, 1)}
    shared_words = []
    for counterpart in counterparts:
        if counterpart.word_starts == marked.word_starts:
            shared_words += counterpart.sentence.words
            continue
        for word, start in zip(counterpart.sentence.words, counterpart.word_starts, strict=True):
            if start in word_ids:
                shared_words.append(replace(word, id=word_ids[start]))
    return PositionedTree(marked, TreeLayout.from_sentence(marked.sentence, shared_words), 0)
