"""Resolves the names in a request and compiles its clauses into constraints."""

import operator
import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from tfparser.searching.edges import ENHANCED_PREFIX, collect_edges, get_incoming_edges
from tfparser.searching.features import (
    MISC_PREFIX,
    RAW_MISC,
    FeatureGetter,
    create_feature_getter,
    get_label_feature,
    is_feats_name,
)
from tfparser.searching.metadata import get_metadata_value
from tfparser.searching.requests import (
    Clause,
    ComparisonClause,
    DistanceTerm,
    EdgeClause,
    FeatureTerm,
    NodeClause,
    OrderTerm,
    PropertyClause,
    RelationClause,
    Request,
    SentencePredicate,
    Term,
    ValueClause,
    WordPredicate,
)
from tfparser.searching.scanner import Token
from tfparser.searching.structure import (
    GRAPH_PROPERTIES,
    compare_edges,
    is_ancestor,
    is_inside_edge,
)
from tfparser.searching.syntax import METADATA, NUMERIC_FEATURES
from tfparser.searching.validation import ValueValidator
from tfparser.text.sentence import Sentence
from tfparser.text.word import Word

MAX_NODE_COUNT = 30
# Starts the name of a variable that is bound to an edge. No node name can start with it.
EDGE_VARIABLE_PREFIX = ":"

type Bindings = dict[str, Word]

_NODE_RELATIONS: dict[str, Callable[[Word, Word], bool]] = {
    "<": lambda left, right: left.id + 1 == right.id,
    "<<": lambda left, right: left.id < right.id,
    ">": lambda left, right: left.id == right.id + 1,
    ">>": lambda left, right: left.id > right.id,
    "->>": is_ancestor,
}
_COMPARISONS = {
    "=": operator.eq,
    "<>": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    "≤": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "≥": operator.ge,
}
_ENHANCED_LABEL = re.compile(rf"\b{ENHANCED_PREFIX}")
# An edge is a `Word`. See `edges`.
_EDGE_FEATURES: dict[str, Callable[[Any], Any]] = {
    "label": lambda word: word.deprel,
    "1": lambda word: get_label_feature(word.deprel, "1"),
    "2": lambda word: get_label_feature(word.deprel, "2"),
    "enhanced": lambda word: get_label_feature(word.deprel, "enhanced"),
    "length": lambda word: abs(word.id - word.head),
    "delta": lambda word: word.id - word.head,
}


class Constraint(NamedTuple):
    """A condition on the words bound to two nodes. `is_edge` marks `left` as head of `right`."""

    left: str
    right: str
    is_satisfied: Callable[[Word, Word], object]
    is_edge: bool = False


class BindingConstraint(NamedTuple):
    """A condition on the words bound to any number of nodes."""

    node_names: frozenset[str]
    is_satisfied: Callable[[Bindings], object]


class CompiledTerm(NamedTuple):
    """A value that is computed from the words bound to `node_names`."""

    node_names: frozenset[str]
    evaluate: Callable[[Bindings], Any]
    is_numeric: bool


@dataclass
class Block:
    """The compiled clauses of the pattern or of one filter.

    In the basic tree, a word has one incoming edge, so an edge is represented by its dependent.
    With `uses_enhanced_edges`, each edge clause has a variable, which is bound like a node.
    """

    uses_enhanced_edges: bool = False
    node_predicates: dict[str, list[WordPredicate]] = field(default_factory=dict)
    constraints: list[Constraint] = field(default_factory=list)
    binding_constraints: list[BindingConstraint] = field(default_factory=list)
    sentence_predicates: list[SentencePredicate] = field(default_factory=list)
    edge_dependents: dict[str, str] = field(default_factory=dict)  # Variables, by edge name.
    edge_targets: dict[str, str] = field(default_factory=dict)  # Dependents, by edge variable.
    traverses_tree: bool = False  # Whether a predicate reads `Word.children` or `Word.ancestors`.

    @property
    def node_names(self) -> list[str]:
        """The keys of `node_predicates`, without the edge variables."""
        return [name for name in self.node_predicates if not name.startswith(EDGE_VARIABLE_PREFIX)]


def compile_request(
    request: Request, validator: ValueValidator
) -> tuple[Block, list[tuple[Block, bool]]]:
    """Compiles a request.

    Args:
        request: The parsed request.
        validator: Receives the request's feature names and values.

    Returns:
        The pattern, and each filter with whether it must match.

    Raises:
        InputError: If a name or an operator is used incorrectly, or a feature is unsupported.
    """
    edge_names = {
        clause.name.text
        for clause in request.clauses
        if isinstance(clause, EdgeClause) and clause.name
    }
    uses_enhanced_edges = any(_is_enhanced_clause(clause, edge_names) for clause in request.clauses)

    def compile_block(clauses: Sequence[Clause], edge_dependents: Mapping[str, str]) -> Block:
        block = Block(uses_enhanced_edges, edge_dependents=dict(edge_dependents))
        _BlockCompiler(block, validator, edge_names).compile_clauses(clauses)
        return block

    pattern = compile_block(request.pattern, {})
    return pattern, [
        (compile_block(clauses, pattern.edge_dependents), is_required)
        for clauses, is_required in request.filters
    ]


def compile_key(
    term: Term | OrderTerm, pattern: Block, validator: ValueValidator
) -> Callable[[Sentence, Bindings], object]:
    """Compiles `term` into a function of a match of `pattern`, for grouping matches.

    Raises:
        InputError: If `term` refers to a name that `pattern` does not declare.
    """
    if isinstance(term, FeatureTerm) and term.owner.text == METADATA:
        get_metadata = _create_metadata_getter(term)
        return lambda sentence, _: get_metadata(sentence)
    valid_names = pattern.node_names
    if isinstance(term, FeatureTerm):
        names, valid_names = [term.owner], [*valid_names, *pattern.edge_dependents]
    else:
        names = term.nodes if isinstance(term, OrderTerm) else [term.source, term.target]
    for name in names:
        if name.text not in valid_names:
            raise name.create_error(
                f"the pattern does not declare `{name.text}`. Choose from: {', '.join(valid_names)}"
            )
    if isinstance(term, OrderTerm):
        node_names = [name.text for name in names]
        return lambda _, bindings: _format_order(node_names, bindings)
    compiler = _BlockCompiler(pattern, validator, pattern.edge_dependents)
    evaluate = compiler.compile_term(term).evaluate
    return lambda _, bindings: evaluate(bindings)


class _BlockCompiler:
    """Adds clauses to `block`. `edge_names` are those of the whole request."""

    def __init__(
        self, block: Block, validator: ValueValidator, edge_names: Collection[str]
    ) -> None:
        self._block, self._validator, self._edge_names = block, validator, edge_names

    def compile_clauses(self, clauses: Sequence[Clause]) -> None:
        block = self._block
        for clause in clauses:  # A clause may refer to an edge that a later clause declares.
            if isinstance(clause, EdgeClause) and clause.name and clause.dependent:
                if clause.name.text in block.edge_dependents:
                    raise clause.name.create_error(
                        f"the edge `{clause.name.text}` is declared twice"
                    )
                block.edge_dependents[clause.name.text] = self._get_edge_variable(clause.dependent)
        for clause in clauses:
            match clause:
                case NodeClause():
                    self._compile_node(clause)
                case EdgeClause():
                    self._compile_edge(clause)
                case RelationClause():
                    self._compile_relation(clause)
                case ValueClause():
                    self._compile_value_clause(clause)
                case ComparisonClause():
                    self._compile_comparison(clause)
                case PropertyClause():
                    block.sentence_predicates.append(_compile_property(clause.keyword))

    def compile_term(self, term: Term | float) -> CompiledTerm:
        if isinstance(term, DistanceTerm):
            source, target = self._declare_node(term.source), self._declare_node(term.target)
            convert = abs if term.function.text == "length" else operator.pos
            return CompiledTerm(
                frozenset((source, target)),
                lambda bindings: convert(bindings[target].id - bindings[source].id),
                is_numeric=True,
            )
        if not isinstance(term, FeatureTerm):
            return CompiledTerm(frozenset(), lambda _: term, is_numeric=True)
        if term.owner.text == METADATA:
            raise term.owner.create_error("`meta` supports only `=` and `<>` with literal values")
        node_name, get_value = self._resolve_feature(term)
        feature_name = term.features[0].text
        is_edge = term.owner.text in self._edge_names
        is_numeric = feature_name == "__id__" or (is_edge and feature_name in NUMERIC_FEATURES)
        return CompiledTerm(
            frozenset([node_name]), lambda bindings: get_value(bindings[node_name]), is_numeric
        )

    def _get_edge_variable(self, dependent: Token) -> str:
        """Returns the name that is bound to the edge of the clause that ends in `dependent`."""
        if not self._block.uses_enhanced_edges:
            return dependent.text
        return f"{EDGE_VARIABLE_PREFIX}{dependent.location}$"  # Two clauses may match one edge.

    def _declare_node(self, name: Token) -> str:
        if name.text in self._edge_names:
            raise name.create_error(f"`{name.text}` is an edge, but a node is required here")
        return self._add_node(name.text, name)

    def _resolve_edge(self, name: Token) -> str:
        """Returns the name that is bound to the edge `name`."""
        if name.text not in self._block.edge_dependents:
            raise name.create_error(
                f"`{name.text}` is not an edge of the pattern or of this block. "
                f"Declare it as in `{name.text}: X -> Y`"
            )
        return self._add_node(self._block.edge_dependents[name.text], name)

    def _add_node(self, node_name: str, token: Token) -> str:
        self._block.node_predicates.setdefault(node_name, [])
        if len(self._block.node_names) > MAX_NODE_COUNT:
            raise token.create_error(f"a block may have at most {MAX_NODE_COUNT} nodes")
        if len(self._block.node_predicates) > 3 * MAX_NODE_COUNT:
            raise token.create_error(
                f"a block may have at most {3 * MAX_NODE_COUNT} nodes and edges"
            )
        return node_name

    def _resolve_feature(self, term: FeatureTerm) -> tuple[str, Callable[[Word], Any]]:
        """Returns the node that `term` reads, and the function that reads the value."""
        names = [token.text for token in term.features]
        if term.owner.text in self._edge_names:
            if (name := "/".join(names)) not in _EDGE_FEATURES:
                raise term.features[0].create_error(
                    f"the edge feature `{name}` is not supported. "
                    f"Choose from: {', '.join(_EDGE_FEATURES)}"
                )
            return self._resolve_edge(term.owner), _EDGE_FEATURES[name]
        if names == ["__id__"]:
            return self._declare_node(term.owner), operator.attrgetter("id")
        return self._declare_node(term.owner), self._create_getter(term.features)

    def _create_getter(self, features: Sequence[Token]) -> FeatureGetter:
        for token in features:
            name = token.text.removeprefix(MISC_PREFIX)
            if name != token.text and not is_feats_name(name):
                raise token.create_error(
                    f"`{MISC_PREFIX}` is only for names that FEATS also uses. Write `{name}`"
                )
            if name == "textform" or (name.startswith("_") and name != RAW_MISC):
                raise token.create_error(f"the feature `{name}` is not supported here")
            self._validator.register_feature(token)
        return create_feature_getter([token.text for token in features])

    def _compile_test(self, clause: ValueClause, get_value: FeatureGetter) -> WordPredicate:
        names = [token.text for token in clause.term.features]
        if clause.term.owner.text not in self._edge_names:
            self._validator.register_values(names, clause.test.tokens)
        else:
            self._validator.register_labels(names[0], clause.test.tokens)
        predicate = clause.test.predicate
        return lambda word: predicate(get_value(word))

    def _compile_node(self, clause: NodeClause) -> None:
        predicates = self._block.node_predicates[self._declare_node(clause.name)]
        alternatives = [
            [self._compile_test(test, self._create_getter(test.term.features)) for test in tests]
            for tests in clause.alternatives
        ]
        if len(alternatives) == 1:
            predicates += alternatives[0]
        else:
            predicates.append(
                lambda word: any(all(test(word) for test in tests) for tests in alternatives)
            )

    def _compile_value_clause(self, clause: ValueClause) -> None:
        if clause.term.owner.text == METADATA:
            get_metadata, predicate = _create_metadata_getter(clause.term), clause.test.predicate
            self._block.sentence_predicates.append(
                lambda sentence: predicate(get_metadata(sentence))
            )
        else:
            node_name, get_value = self._resolve_feature(clause.term)
            self._block.node_predicates[node_name].append(self._compile_test(clause, get_value))

    def _compile_edge(self, clause: EdgeClause) -> None:
        block = self._block
        for name, test in clause.label_tests:
            self._validator.register_labels(name, test.tokens)

        @cache
        def is_label_match(label: str) -> bool:
            return all(
                test.predicate(get_label_feature(label, name)) for name, test in clause.label_tests
            )

        def has_matching_edge(edges: Iterable[Word]) -> bool:
            return any(is_label_match(edge.deprel) for edge in edges)

        head = self._declare_node(clause.head) if clause.head else None
        if not clause.dependent:
            block.traverses_tree = True
            get_edges = _get_outgoing_edges if block.uses_enhanced_edges else _get_children
            block.node_predicates[str(head)].append(lambda word: has_matching_edge(get_edges(word)))
            return
        edge = dependent = self._declare_node(clause.dependent)
        if block.uses_enhanced_edges:
            if not head:
                block.node_predicates[dependent].append(
                    lambda word: has_matching_edge(get_incoming_edges(word))
                )
                return
            edge = self._add_node(self._get_edge_variable(clause.dependent), clause.dependent)
            block.edge_targets[edge] = dependent
            block.constraints.append(Constraint(edge, dependent, _has_same_id))
        block.node_predicates[edge].insert(
            0, lambda word: is_label_match(word.deprel) and word.head is not None
        )
        if head:
            block.constraints.append(Constraint(head, edge, _is_head, is_edge=True))

    def _compile_relation(self, clause: RelationClause) -> None:
        left, right, symbol = clause.left, clause.right, clause.operator.text
        if symbol == ">>" and left.text in self._edge_names:
            left, right, symbol = right, left, "<<"
        is_left_edge, is_right_edge = left.text in self._edge_names, right.text in self._edge_names
        if symbol in ("><", "<>") or (symbol == "<<" and is_left_edge and is_right_edge):
            constraint = Constraint(
                self._resolve_edge(left),
                self._resolve_edge(right),
                lambda first, second: compare_edges(first, second) == symbol,
            )
        elif symbol == "<<" and is_right_edge:
            node_name = self._declare_node(left)
            constraint = Constraint(node_name, self._resolve_edge(right), is_inside_edge)
        else:
            self._block.traverses_tree |= symbol == "->>"
            node_names = self._declare_node(left), self._declare_node(right)
            constraint = Constraint(*node_names, _NODE_RELATIONS[symbol])
        self._block.constraints.append(constraint)

    def _compile_comparison(self, clause: ComparisonClause) -> None:
        left, right = self.compile_term(clause.left), self.compile_term(clause.right)
        symbol, node_names = clause.operator.text, left.node_names | right.node_names
        is_numeric = left.is_numeric or right.is_numeric or symbol not in ("=", "<>")
        if not node_names or (is_numeric and not (left.is_numeric and right.is_numeric)):
            raise clause.operator.create_error(
                "numeric comparisons are supported only for `length(X,Y)`, `delta(X,Y)`, "
                "`e.length`, `e.delta` and `X.__id__`"
            )
        compare = _COMPARISONS[symbol]

        def is_satisfied(bindings: Bindings) -> bool:
            values = left.evaluate(bindings), right.evaluate(bindings)
            return None not in values and compare(*values)

        self._block.binding_constraints.append(BindingConstraint(node_names, is_satisfied))


def _format_order(node_names: Sequence[str], bindings: Bindings) -> str:
    """Returns `S << V << O`, or the like. Nodes that share a word are joined by `=`."""
    names_by_id: dict[int, list[str]] = {}
    for name in node_names:
        names_by_id.setdefault(bindings[name].id, []).append(name)
    return " << ".join(" = ".join(names) for _, names in sorted(names_by_id.items()))


def _is_enhanced_clause(clause: Clause, edge_names: Collection[str]) -> bool:
    """Returns whether `clause` has an `E:` label, or tests the edge feature `enhanced`."""
    if isinstance(clause, EdgeClause):
        tests = clause.label_tests
    elif isinstance(clause, ValueClause) and clause.term.owner.text in edge_names:
        tests = [(clause.term.features[0].text, clause.test)]
    else:
        return False
    return any(
        name == "enhanced" or any(_ENHANCED_LABEL.search(token.text) for token in test.tokens)
        for name, test in tests
    )


def _get_children(word: Word) -> list[Word]:
    return word.children


def _get_outgoing_edges(word: Word) -> list[Word]:
    return [edge for edge in collect_edges(word._words) if edge.head == word.id]


def _has_same_id(edge: Word, dependent: Word) -> bool:
    return edge.id == dependent.id


def _is_head(head: Word, dependent: Word) -> bool:
    return dependent.head == head.id


def _create_metadata_getter(term: FeatureTerm) -> Callable[[Sentence], str | None]:
    keys = [token.text for token in term.features]
    return lambda sentence: next(
        filter(None, (get_metadata_value(sentence, key) for key in keys)), None
    )


def _compile_property(keyword: Token) -> SentencePredicate:
    for name, has_property in GRAPH_PROPERTIES.items():
        if keyword.text == f"is_{name}":
            return has_property
        if keyword.text == f"is_not_{name}":
            return lambda sentence: not has_property(sentence)
    valid_names = ", ".join(f"is_{name}" for name in GRAPH_PROPERTIES)
    raise keyword.create_error(
        f"the global property `{keyword.text}` is not supported. "
        f"Choose from: {valid_names}, and their `is_not_` forms"
    )
