"""Structural relations between words and edges, and the properties that `global` tests."""

from collections.abc import Callable, Sequence

from tfparser.text.sentence import Sentence
from tfparser.text.word import Word, collect_subtree, group_by_head

ANCHOR_FORM = "__0__"


def create_anchor(words: Sequence[Word]) -> Word:
    """Returns Grew's anchor node for `words`: it has id 0 and is the head of the root."""
    anchor = Word(0, ANCHOR_FORM)
    anchor._words = words  # type: ignore[misc]
    return anchor


def is_ancestor(ancestor: Word, descendant: Word) -> bool:
    """Returns whether a path of edges leads from `ancestor` to the linked word `descendant`."""
    return any(word.head == ancestor.id for word in (descendant, *descendant.ancestors))


def get_edge_span(dependent: Word) -> tuple[int, int]:
    """Returns the ids of `dependent` and of its head, in ascending order."""
    head = dependent.head or 0
    return min(head, dependent.id), max(head, dependent.id)


def is_inside_edge(word: Word, dependent: Word) -> bool:
    """Returns whether `word` lies strictly between `dependent` and its head."""
    start, end = get_edge_span(dependent)
    return start < word.id < end


def compare_edges(first_dependent: Word, second_dependent: Word) -> str:
    """Returns the Grew operator that relates the incoming edges of two words.

    Returns:
        `"<>"` if the edges share at most an endpoint, `">>"` if the first covers or equals the
        second, `"<<"` if the second covers the first, and `"><"` if they cross.
    """
    first_start, first_end = get_edge_span(first_dependent)
    second_start, second_end = get_edge_span(second_dependent)
    if first_end <= second_start or second_end <= first_start:
        return "<>"
    if first_start <= second_start and second_end <= first_end:
        return ">>"
    return "<<" if second_start <= first_start and first_end <= second_end else "><"


def _is_projective(sentence: Sentence) -> bool:
    spans = [get_edge_span(word) for word in sentence.words if word.head is not None]
    open_ends: list[int] = []
    for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
        while open_ends and open_ends[-1] <= start:
            open_ends.pop()
        if open_ends and open_ends[-1] < end:
            return False
        open_ends.append(end)
    return True


def _is_forest(sentence: Sentence) -> bool:
    """A word has at most one head, so it is unreachable from a root only if there is a cycle."""
    children = group_by_head(sentence.words)
    roots = children[0] + children[None]
    return sum(len(collect_subtree(root, children)) for root in roots) == len(sentence)


GRAPH_PROPERTIES: dict[str, Callable[[Sentence], bool]] = {
    "projective": _is_projective,
    "forest": _is_forest,
    "cyclic": lambda sentence: not _is_forest(sentence),
    "tree": lambda sentence: sentence.has_all_heads and _is_forest(sentence),
}
