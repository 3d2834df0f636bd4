"""The syntax tree of a request. Whether a name is a node or an edge is resolved at compilation."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tfparser.searching.scanner import Token
from tfparser.text.sentence import Sentence
from tfparser.text.word import Word

type WordPredicate = Callable[[Word], object]
type SentencePredicate = Callable[[Sentence], object]
type ValuePredicate = Callable[[str | None], object]


class ValueTest(NamedTuple):
    """A test such as `= a|b`, `<> re"c.*"` or `= *`. `tokens` are its alternatives."""

    predicate: ValuePredicate
    tokens: list[Token]


class FeatureTerm(NamedTuple):
    """`X.lemma`, `X.ExtPos/upos`, `e.label` or `meta.sent_id`."""

    owner: Token
    features: list[Token]


class DistanceTerm(NamedTuple):
    """`length(X,Y)` or `delta(X,Y)`."""

    function: Token
    source: Token
    target: Token


class OrderTerm(NamedTuple):
    """`S#V#O`, the linear order of nodes. It is only a key for counting."""

    nodes: list[Token]


type Term = FeatureTerm | DistanceTerm


class NodeClause(NamedTuple):
    """`X [a, b] | [c]`. Each alternative is a conjunction of tests on features of `name`."""

    name: Token
    alternatives: list[list[ValueClause]]


class EdgeClause(NamedTuple):
    """`e: X -[obj]-> Y`. An endpoint is `None` for `*`. `label_tests` name their features."""

    name: Token | None
    head: Token | None
    dependent: Token | None
    label_tests: list[tuple[str, ValueTest]]


class RelationClause(NamedTuple):
    """`X << Y`, `X ->> Y`, `X << e` or `e1 >< e2`."""

    left: Token
    operator: Token
    right: Token


class ValueClause(NamedTuple):
    """`X.lemma = be`, `!X.Tense` or `e.label <> obj`."""

    term: FeatureTerm
    test: ValueTest


class ComparisonClause(NamedTuple):
    """`X.Number = Y.Number` or `length(X,Y) > 3`."""

    left: Term | float
    operator: Token
    right: Term | float


class PropertyClause(NamedTuple):
    """`is_projective` or another keyword of `global`."""

    keyword: Token


type Clause = (
    NodeClause | EdgeClause | RelationClause | ValueClause | ComparisonClause | PropertyClause
)


@dataclass
class Request:
    """The clauses of all `pattern` and `global` items, and those of each filter.

    The flag of a filter is true for `with` and false for `without`.
    """

    pattern: list[Clause] = field(default_factory=list)
    filters: list[tuple[list[Clause], bool]] = field(default_factory=list)

    @property
    def clauses(self) -> list[Clause]:
        """The clauses of the pattern and of all filters."""
        return [*self.pattern, *(clause for clauses, _ in self.filters for clause in clauses)]
