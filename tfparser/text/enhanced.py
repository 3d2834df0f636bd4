"""Enhanced dependencies, derived from the basic tree. Empty nodes are never added."""

from collections.abc import Iterable

from tfparser.text.columns import WordStore
from tfparser.text.enhanced_conventions import DEFAULT_CONVENTIONS, EnhancedConventions
from tfparser.text.enhanced_graph import Edge, EnhancedGraph
from tfparser.text.word import BLANK


def compute_enhanced_edges(
    sentence: WordStore, conventions: EnhancedConventions | None = None
) -> list[list[Edge]]:
    """Derives the enhanced graph from the basic tree. DEPS is neither read nor changed.

    Args:
        sentence: A parsed sentence.
        conventions: A treebank's conventions, or `None` for the default ones.

    Returns:
        For each word, its sorted pairs of head id and label. A word without a head has none.
    """
    graph = EnhancedGraph(sentence, conventions or DEFAULT_CONVENTIONS)
    edges = [
        [] if head is None else [(head, label)]
        for head, label in zip(sentence.get_column("head"), graph.labels[1:], strict=True)
    ]
    for word_id, word_edges in graph.edges.items():
        if edges[word_id - 1]:
            edges[word_id - 1] = sorted(set(word_edges))
    return edges


def write_enhanced_dependencies(
    sentences: Iterable[WordStore], conventions: EnhancedConventions | None
) -> None:
    """Fills the DEPS column from the basic trees.

    Args:
        sentences: Parsed sentences, which are modified. A sentence is skipped if it lacks a head
            or a label, or if it has DEPS already.
        conventions: A treebank's conventions, or `None` for the default ones.
    """
    conventions = conventions or DEFAULT_CONVENTIONS
    for sentence in sentences:
        get_column = sentence.get_column
        existing_deps = get_column("deps")
        if existing_deps.count(BLANK) < len(existing_deps):
            continue
        if None in get_column("head") or BLANK in get_column("deprel"):
            continue
        graph = EnhancedGraph(sentence, conventions)
        cells = [f"{head}:{label}" for head, label in zip(graph.heads, graph.labels)]  # noqa: B905
        for word_id, edges in graph.edges.items():
            cells[word_id] = "|".join([f"{head}:{label}" for head, label in sorted(set(edges))])
        sentence.set_columns({"deps": cells[1:]})
