"""Finds all bindings of a request's nodes to the words of a sentence, by backtracking."""

import math
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tfparser.errors import InputError, Parameter
from tfparser.searching.compilation import (
    EDGE_VARIABLE_PREFIX,
    BindingConstraint,
    Bindings,
    Block,
    Constraint,
    compile_key,
    compile_request,
)
from tfparser.searching.edges import collect_edges
from tfparser.searching.requests import WordPredicate
from tfparser.searching.structure import create_anchor
from tfparser.searching.syntax import parse_key, parse_request
from tfparser.searching.validation import ValueValidator
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, Word, link_words
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

# The work budget. Scanning a word costs 1, and trying a binding costs `_BINDING_COST`.
# Each input word adds `_BUDGET_PER_WORD`, up to `_MAX_BUDGET`.
_MAX_BUDGET, _BUDGET_PER_WORD, _BINDING_COST = 2_000_000, 1_000, 4
# Per sentence, for predicates that traverse the tree, whose cost the budget does not count.
_TRAVERSAL_TIMEOUT_SECONDS = 10.0
_UNBOUND = Word(-1, "")
_NO_EDGES: Bindings = {}


class Match(Mapping[str, Word]):
    """Maps the node names of a pattern to words.

    The anchor node is a `Word` with id 0 and the form `__0__`.

    Attributes:
        sentence: The sentence that contains the words.
    """

    __slots__ = ("_bindings", "_edges", "sentence")

    def __init__(self, sentence: Sentence, bindings: Bindings, edges: Bindings = _NO_EDGES) -> None:
        self.sentence, self._bindings, self._edges = sentence, bindings, edges

    def __getitem__(self, name: str) -> Word:
        return self._bindings[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._bindings)

    def __len__(self) -> int:
        return len(self._bindings)

    def __bool__(self) -> bool:
        """A match is true even if the request has no nodes, as with a lone `global`."""
        return True

    def __repr__(self) -> str:
        return f"Match({', '.join(f'{name}={word.form[:40]!r}' for name, word in self.items())})"


class _Step(NamedTuple):
    """Describes how to bind one node, given the nodes of the previous steps."""

    node_name: str
    predicates: list[WordPredicate]
    constraints: list[Constraint]
    binding_constraints: list[BindingConstraint]
    is_bound: bool  # The pattern has bound the node, and this filter only tests it.
    dependent_name: str | None  # A bound node whose head is this node.
    head_name: str | None  # A bound node that is the head of this node.
    distinct_names: list[str]  # The bound nodes whose words this node may not share.
    is_edge: bool  # The name is an edge variable, so the candidates are edges.
    same_id_name: str | None  # A bound edge that ends in this node, or the end of this edge.


class Query:
    """A compiled Grew request. It keeps state between sentences, so use it for one search.

    Args:
        pattern: The request.
        max_word_count: The limit on the size of the result, in which each match counts as the
            number of words in its sentence.

    Attributes:
        pattern_text: The argument `pattern`.
        nodes: The node names of the pattern, in order of first appearance.
        uses_enhanced_edges: Whether the request refers to enhanced edges, and so needs DEPS.

    Raises:
        InputError: If `pattern` is malformed or uses an unsupported construct.
    """

    def __init__(self, pattern: str, max_word_count: float = math.inf) -> None:
        self.pattern_text = pattern
        self._remaining_word_count = max_word_count
        self._validator = ValueValidator()
        self._pattern, filters = compile_request(parse_request(pattern), self._validator)
        self.nodes, variables = self._pattern.node_names, list(self._pattern.node_predicates)
        self.uses_enhanced_edges = self._pattern.uses_enhanced_edges
        self._edges: list[Word] = []  # Those of the current sentence, if `uses_enhanced_edges`.
        self._sentence_count = self._missing_deps_count = 0
        self._plan = _create_plan(self._pattern, [])
        self._filters = [
            (block, _create_plan(block, variables), is_required) for block, is_required in filters
        ]
        self._traverses_tree = self._pattern.traverses_tree or any(
            block.traverses_tree for block, _ in filters
        )
        self._initial_bindings = dict.fromkeys(
            [*self.nodes, *variables], _UNBOUND
        )  # Fixes the order.
        self._budget, self._deadline = _MAX_BUDGET, 0.0

    def search(self, sentences: Iterable[Sentence]) -> Iterator[Match]:
        """Yields the matches in `sentences` lazily, then calls `validate_values`."""
        for sentence in sentences:
            yield from self.find_matches(sentence)
        self.validate_values()

    def find_matches(self, sentence: Sentence) -> list[Match]:
        """Returns the matches in `sentence`, sorted by the word ids of `nodes`.

        Raises:
            InputError: If the search exceeds its work budget, a timeout or `max_word_count`.
        """
        words = sentence.words
        self._validator.observe_words(words)
        self._budget = min(self._budget + _BUDGET_PER_WORD * len(words), _MAX_BUDGET)
        if self.uses_enhanced_edges:
            self._edges = collect_edges(words)
            self._sentence_count += 1
            self._missing_deps_count += all(word.deps == BLANK for word in words)
        if self._traverses_tree:
            link_words(words)
            self._deadline = time.thread_time() + _TRAVERSAL_TIMEOUT_SECONDS
        try:
            results = self._find_bindings(sentence, [create_anchor(words), *words])
        except InputError as error:
            raise InputError(t"{sentence.format_location()}: {error}") from None
        self._remaining_word_count -= len(results) * len(words)
        if self._remaining_word_count < 0:
            raise InputError(
                "The pattern has too many matches. Use a more specific pattern or a shorter text."
            )
        if len(results) > 1:
            results.sort(key=lambda bindings: [word.id for word in bindings.values()])
        if self.uses_enhanced_edges:
            return [
                Match(sentence, {name: bindings.pop(name) for name in self.nodes}, bindings)
                for bindings in results
            ]
        return [Match(sentence, bindings) for bindings in results]

    def validate_values(self) -> None:
        """Checks the request against all sentences searched so far.

        Raises:
            InputError: If a tag, label or feature name is neither in UD nor in the sentences, or
                if the request has enhanced edges and no sentence has DEPS.
        """
        self._validator.validate_values()
        if self._missing_deps_count == self._sentence_count > 0:
            raise InputError(
                t"The pattern has enhanced edges, but no sentence has DEPS. Parse the input with "
                t"{Parameter('enhanced', True)} first, and with {Parameter('keep', 'annotated')} "
                t"to preserve its trees."
            )
        if self._missing_deps_count:
            _logger.warning(
                f"Sentences without DEPS, and so without `E:` edges: {self._missing_deps_count:,}."
            )

    def create_key_getter(self, key: str) -> Callable[[Match], str]:
        """Creates a function that returns the value of `key` for a match, or `_` if undefined.

        Args:
            key: A term such as `V.lemma`, `e.label`, `length(V,O)`, `S#V#O` or `meta.sent_id`.

        Raises:
            InputError: If `key` is malformed or refers to an undeclared name.
        """
        term = parse_key(key, f"the count key {key[:60]!r}")
        evaluate = compile_key(term, self._pattern, self._validator)

        def get_key(match: Match) -> str:
            value = evaluate(match.sentence, match._bindings | match._edges)
            return BLANK if value is None else str(value)

        return get_key

    def _find_bindings(self, sentence: Sentence, words: list[Word]) -> list[Bindings]:
        """Matches the pattern and applies the filters. `words` starts with the anchor."""
        if not _accepts_sentence(self._pattern, sentence):
            return []
        results: list[Bindings] = []
        if self._plan:
            self._extend_bindings(self._plan, self._initial_bindings.copy(), words, results)
        else:
            results.append({})
        for block, plan, is_required in self._filters if results else ():
            is_accepted = _accepts_sentence(block, sentence)
            if is_accepted and plan:
                results = [
                    bindings
                    for bindings in results
                    if self._extend_bindings(plan, bindings.copy(), words, None) == is_required
                ]
            elif is_accepted != is_required:
                return []
        return results

    def _extend_bindings(
        self,
        plan: Sequence[_Step],
        bindings: Bindings,
        words: list[Word],
        results: list[Bindings] | None,
    ) -> bool:
        """Binds the nodes of `plan`, and appends each complete binding to `results`.

        If `results` is `None`, stops at the first complete binding and returns whether one exists.
        """
        step, remaining_steps = plan[0], plan[1:]
        if step.is_bound:
            candidates: Iterable[Word] = [bindings[step.node_name]]
        elif step.same_id_name and not step.is_edge:
            candidates = [words[bindings[step.same_id_name].id]]
        elif step.dependent_name:
            head_id = bindings[step.dependent_name].head
            candidates = () if head_id is None else words[head_id : head_id + 1]
        else:
            candidates = all_candidates = self._edges if step.is_edge else words
            self._budget -= len(all_candidates)
            if step.same_id_name:
                word_id = bindings[step.same_id_name].id
                candidates = [edge for edge in candidates if edge.id == word_id]
            elif step.head_name:
                head_id = bindings[step.head_name].id
                candidates = [word for word in candidates if word.head == head_id]
        for predicate in step.predicates:
            candidates = filter(predicate, candidates)
        excluded_ids = [bindings[name].id for name in step.distinct_names]
        for word in candidates:
            self._budget -= _BINDING_COST
            if self._budget < 0 or (self._deadline and time.thread_time() > self._deadline):
                raise InputError(
                    "the pattern has too many candidate bindings, so the search was stopped. "
                    "Connect its nodes with edges, or constrain their features."
                )
            if word.id in excluded_ids:
                continue
            bindings[step.node_name] = word
            for left, right, is_satisfied, _ in step.constraints:
                if not is_satisfied(bindings[left], bindings[right]):
                    break
            else:
                if step.binding_constraints and not all(
                    constraint.is_satisfied(bindings) for constraint in step.binding_constraints
                ):
                    continue
                if remaining_steps:
                    if self._extend_bindings(remaining_steps, bindings, words, results):
                        return True
                elif results is None:
                    return True
                else:
                    results.append(bindings.copy())
        return False


def _accepts_sentence(block: Block, sentence: Sentence) -> bool:
    predicates = block.sentence_predicates
    return not predicates or all(predicate(sentence) for predicate in predicates)


def _create_plan(block: Block, pattern_names: Collection[str]) -> list[_Step]:
    """Orders the nodes of `block` so that each step has few candidates.

    The nodes in `pattern_names` are already bound and come first, followed by those that an edge
    connects to a bound node, and then by the most constrained.
    """
    plan, planned_names = [], set[str]()
    edges = [
        (constraint.left, constraint.right)
        for constraint in block.constraints
        if constraint.is_edge
    ]

    def create_step(name: str) -> _Step:
        def is_decidable(node_names: Collection[str]) -> bool:
            return name in node_names and planned_names.union([name]).issuperset(node_names)

        dependents = (right for left, right in edges if left == name and right in planned_names)
        heads = (left for left, right in edges if right == name and left in planned_names)
        same_id_names = [edge for edge, target in block.edge_targets.items() if target == name]
        same_id_names += [block.edge_targets[name]] if name in block.edge_targets else []
        is_bound = name in pattern_names
        # Matching is injective, except for nodes whose names end in `$`.
        bound_names = () if is_bound or name.endswith("$") else planned_names.union(pattern_names)
        return _Step(
            name,
            block.node_predicates[name],
            [constraint for constraint in block.constraints if is_decidable(constraint[:2])],
            [
                constraint
                for constraint in block.binding_constraints
                if is_decidable(constraint.node_names)
            ],
            is_bound,
            next(dependents, None),
            next(heads, None),
            [bound_name for bound_name in bound_names if not bound_name.endswith("$")],
            name.startswith(EDGE_VARIABLE_PREFIX),
            next(filter(planned_names.__contains__, same_id_names), None),
        )

    def get_priority(step: _Step) -> tuple[int, ...]:
        has_head = any(dependent == step.node_name for _, dependent in edges)
        is_connected = bool(step.dependent_name or step.same_id_name), bool(step.head_name)
        return step.is_bound, *is_connected, has_head, len(step.predicates)

    while pending_names := [name for name in block.node_predicates if name not in planned_names]:
        plan.append(max(map(create_step, pending_names), key=get_priority))
        planned_names.add(plan[-1].node_name)
    return plan
