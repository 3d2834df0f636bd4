"""Learns a treebank's conventions for enhanced dependencies from its DEPS column."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from tfparser.text.enhanced_conventions import (
    CONTEXT_SEPARATOR,
    DEFAULT_CONVENTIONS,
    LITERAL_PREFIX,
    Context,
    EnhancedConventions,
)
from tfparser.text.enhanced_graph import ALTERNATIVE, PROPOSED, REJECTED, EnhancedGraph
from tfparser.text.enhanced_labels import (
    MARKED_RELATIONS,
    build_label_context,
    is_valid_label,
    list_label_options,
)
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, parse_enhanced_edges

# An exception is stored if it corrects this many more edges than it breaks. So no rare word is.
_MIN_GAIN = 3
_MARKED_PREFIXES = tuple(f"{relation}:" for relation in MARKED_RELATIONS)

type _Observations = Counter[tuple[Context, tuple[str, ...]]]  # a context and its correct outcomes


def fit_enhanced_conventions(sentences: Iterable[Sentence]) -> EnhancedConventions | None:
    """Finds the contexts in which the gold DEPS of `sentences` contradict the default rules.

    Args:
        sentences: Gold sentences. Those with empty nodes or incomplete columns are ignored.

    Returns:
        The conventions, or `None` if DEPS is absent or only repeats the basic trees.
    """
    annotated = list(filter(_has_complete_graph, sentences))
    if not any(map(_has_enhancement, annotated)):
        return None
    conventions = DEFAULT_CONVENTIONS
    for _ in range(2):  # The second pass proposes edges with the labels learnt in the first.
        observations: _Observations = Counter()
        for sentence in annotated:
            _ObservedGraph(sentence, conventions, observations)
        conventions = EnhancedConventions(dict(sorted(_select_outcomes(observations).items())))
    return conventions


def _has_complete_graph(sentence: Sentence) -> bool:
    deps = sentence.get_column("deps")
    return BLANK not in deps and sentence.has_all_heads and not sentence.empty_nodes


def _has_enhancement(sentence: Sentence) -> bool:
    rows = zip(*map(sentence.get_column, ("head", "deprel", "deps")), strict=True)
    return any(deps != f"{head}:{label}" for head, label, deps in rows)


class _ObservedGraph(EnhancedGraph):
    """Follows the gold graph, and counts the correct outcomes of each rule in `observations`."""

    def __init__(
        self, sentence: Sentence, conventions: EnhancedConventions, observations: _Observations
    ) -> None:
        self._observations, self._gold_deps = observations, sentence.get_column("deps")
        super().__init__(sentence, conventions)

    def _get_gold_labels(self, head: int, dependent: int) -> list[str]:
        edges = parse_enhanced_edges(self._gold_deps[dependent - 1])
        return [label for gold_head, label in edges if gold_head == head and is_valid_label(label)]

    def _extends_unmarked_labels(self) -> bool:
        return True

    def _get_label(self, head: int, word_id: int, label: str, marker_ids: list[int]) -> str:
        for gold_label in self._get_gold_labels(head, word_id):
            if f"{gold_label}:".startswith(f"{label}:"):
                arguments = label, self._build_markers(marker_ids), self._feats[word_id - 1]
                options = list_label_options(*arguments)
                outcomes = [name for name, option in options.items() if option == gold_label]
                literal = LITERAL_PREFIX + gold_label.removeprefix(label)
                self._observations[build_label_context(*arguments), (*outcomes, literal)] += 1
                break
        return super()._get_label(head, word_id, label, marker_ids)

    def _select_label(
        self, context: Context, head: int, dependent: int, proposed: str, alternative: str = ""
    ) -> str:
        gold_labels = [
            label
            for label in self._get_gold_labels(head, dependent)
            if (label == "ref") == (proposed == "ref")
        ]
        options = {PROPOSED: proposed, ALTERNATIVE: alternative}
        outcomes = [name for name, option in options.items() if option in gold_labels]
        # A literal label with a marker, such as `obl:for`, would not generalize.
        outcomes += [
            LITERAL_PREFIX + label
            for label in gold_labels
            if not label.startswith(_MARKED_PREFIXES)
        ]
        self._observations[context, tuple(outcomes) if gold_labels else (REJECTED,)] += 1
        return gold_labels[0] if gold_labels else ""


def _select_outcomes(observations: _Observations) -> dict[str, str]:
    """Returns the best outcome of each prefix for which it beats that of the shorter prefix."""
    correct_counts: defaultdict[Context, Counter[str]] = defaultdict(Counter)
    for (context, outcomes), count in observations.items():
        for length in range(2, len(context) + 1):
            correct_counts[context[:length]].update(dict.fromkeys(outcomes, count))
    selected: dict[Context, str] = {}
    exceptions = {}
    for prefix, counts in correct_counts.items():  # A prefix precedes its extensions.
        inherited = selected.get(prefix[:-1], prefix[1])
        # In a tie, a computed label generalizes better than a literal one.
        best = max(
            counts,
            key=lambda name: (counts[name], not name.startswith(LITERAL_PREFIX)),
            default=inherited,
        )
        selected[prefix] = best if counts[best] - counts[inherited] >= _MIN_GAIN else inherited
        if selected[prefix] != inherited:
            exceptions[CONTEXT_SEPARATOR.join(prefix)] = best
    return exceptions
