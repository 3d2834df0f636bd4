"""Parses a request into clauses. docs/search.md describes the language."""

from collections.abc import Callable

from tfparser.errors import InputError, Parameter
from tfparser.searching.expressions import compile_regex, translate_ocaml_regex
from tfparser.searching.features import LABEL_FEATURES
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
    Term,
    ValueClause,
    ValueTest,
)
from tfparser.searching.scanner import Scanner, Token
from tfparser.text.word_forms import normalize_unicode

MAX_PATTERN_LENGTH = 10_000
METADATA = "meta"
NUMERIC_FEATURES = ("__id__", "length", "delta")

_REWRITING_KEYWORDS = ("commands", "rule", "strat", "package", "include", "import")
_RELATION_OPERATORS = ("<", "<<", ">", ">>", "->>", "><", "<>")
_COMPARISON_OPERATORS = ("=", "<>", "<", "<=", ">", ">=", "≤", "≥")
_IS_DEFINED = ValueTest(lambda value: value is not None, [])
_IS_UNDEFINED = ValueTest(lambda value: value is None, [])


def parse_request(pattern: str) -> Request:
    """Parses the Grew request `pattern`.

    Raises:
        InputError: If `pattern` is too long, is malformed or uses an unsupported construct.
    """
    if len(pattern) > MAX_PATTERN_LENGTH:
        raise InputError(
            t"{Parameter('pattern')} may have at most {MAX_PATTERN_LENGTH:,} characters. "
            t"Received: {len(pattern):,} characters."
        )
    return _RequestParser(Scanner(pattern)).parse_request()


def parse_key(source: str, source_name: str) -> Term | OrderTerm:
    """Parses a key such as `V.lemma` or `S#V#O`. Errors refer to `source` as `source_name`."""
    scanner = Scanner(source, source_name)
    term: Term | OrderTerm
    if scanner.peek_token(1).text == "#":
        term = OrderTerm([])
        while not term.nodes or scanner.accept_token("#"):
            term.nodes.append(scanner.expect_name("a node name"))
    else:
        term = _RequestParser(scanner).parse_term()
    if scanner.peek_token().type != "end":
        raise scanner.create_syntax_error("the end of the key")
    return term


class _RequestParser:
    """A recursive descent parser."""

    def __init__(self, scanner: Scanner) -> None:
        self._scanner = scanner

    def parse_request(self) -> Request:
        scanner, request = self._scanner, Request()
        while True:
            if keyword := scanner.accept_token(*_REWRITING_KEYWORDS):
                raise keyword.create_error(f"graph rewriting (`{keyword.text}`) is not supported")
            match scanner.expect_token("pattern", "with", "without", "global").text:
                case "pattern":
                    request.pattern += self._parse_block(self._parse_clause)
                case "global":
                    request.pattern += self._parse_block(self._parse_global_clause)
                case filter_type:
                    clauses = self._parse_block(self._parse_clause)
                    request.filters.append((clauses, filter_type == "with"))
            if scanner.peek_token().type == "end":
                return request

    def parse_term(self) -> Term:
        scanner = self._scanner
        if scanner.peek_token(1).text != "(":
            return self._parse_feature_term()
        function = scanner.read_token()
        if function.text not in ("length", "delta"):
            raise function.create_error(
                f"the function `{function.text}` is not supported. Use `length` or `delta`"
            )
        scanner.expect_token("(")
        source = self._parse_identifier()
        scanner.expect_token(",")
        target = self._parse_identifier()
        scanner.expect_token(")")
        return DistanceTerm(function, source, target)

    def _parse_block(self, parse_clause: Callable[[], Clause]) -> list[Clause]:
        scanner, clauses = self._scanner, []
        scanner.expect_token("{")
        while not scanner.accept_token("}"):
            clauses.append(parse_clause())
            next_token = scanner.peek_token()
            if next_token.text != "}" and not next_token.starts_line:
                scanner.expect_token(";", "}")
            while scanner.accept_token(";"):
                pass
        return clauses

    def _parse_global_clause(self) -> Clause:
        scanner = self._scanner
        is_negated = scanner.accept_token("!")
        name = scanner.expect_name("a property such as `is_projective`, or a metadata key")
        term = FeatureTerm(name._replace(text=METADATA), [name])
        if is_negated:
            return ValueClause(term, _IS_UNDEFINED)
        if operator := scanner.accept_token("=", "<>"):
            return ValueClause(term, self._parse_value_test(operator.text == "="))
        return PropertyClause(name)

    def _parse_clause(self) -> Clause:
        scanner = self._scanner
        if scanner.accept_token("!"):
            return ValueClause(self._parse_feature_term(), _IS_UNDEFINED)
        if scanner.accept_token("*"):
            return self._parse_edge(None, None)
        if scanner.peek_token(1).text in (".", "(") or self._is_at_number():
            return self._parse_comparison()
        name = self._parse_identifier()
        if scanner.accept_token(":"):
            return self._parse_edge(name, self._parse_endpoint())
        if scanner.peek_token().text == "[":
            return self._parse_node(name)
        if scanner.peek_token().text in ("->", "-["):
            return self._parse_edge(None, name)
        if operator := scanner.accept_token(*_RELATION_OPERATORS):
            return RelationClause(name, operator, self._parse_identifier())
        raise scanner.create_syntax_error(f"`[`, an edge or an operator after `{name.text}`")

    def _parse_identifier(self) -> Token:
        if self._is_at_number():
            raise self._scanner.create_syntax_error("a node name")
        return self._scanner.expect_name("a node name")

    def _parse_endpoint(self) -> Token | None:
        return None if self._scanner.accept_token("*") else self._parse_identifier()

    def _parse_node(self, name: Token) -> NodeClause:
        scanner, alternatives = self._scanner, list[list[ValueClause]]()
        while not alternatives or scanner.accept_token("|"):
            scanner.expect_token("[")
            alternatives.append(tests := list[ValueClause]())
            while not scanner.accept_token("]"):
                tests.append(self._parse_node_test(name))
                if scanner.peek_token().text != "]":
                    scanner.expect_token(",", "]")
        return NodeClause(name, alternatives)

    def _parse_node_test(self, name: Token) -> ValueClause:
        scanner = self._scanner
        is_negated = scanner.accept_token("!")
        term = FeatureTerm(name, self._parse_feature_names())
        if is_negated or not (operator := scanner.accept_token("=", "<>")):
            return ValueClause(term, _IS_UNDEFINED if is_negated else _IS_DEFINED)
        test = self._parse_value_test(operator.text == "=")
        if token := scanner.accept_token("."):
            raise token.create_error(
                "lexicons are not supported. Put a value that contains `.` in quotes, "
                "and compare features outside brackets"
            )
        if token := scanner.accept_token("/"):
            raise token.create_error(
                "`/` after a value is not supported. Write `ExtPos/upos=ADV`, or use quotes"
            )
        return ValueClause(term, test)

    def _parse_feature_term(self) -> FeatureTerm:
        owner = self._parse_identifier()
        if not self._scanner.accept_token("."):
            raise self._scanner.create_syntax_error(f"a feature, as in `{owner.text}.lemma`")
        return FeatureTerm(owner, self._parse_feature_names())

    def _parse_feature_names(self) -> list[Token]:
        scanner, names = self._scanner, list[Token]()
        while not names or scanner.accept_token("/"):
            names.append(scanner.expect_name("a feature name"))
        if scanner.peek_token().text == "[":
            layered_name = f"{names[-1].text}__{scanner.peek_token(1).text}"
            raise names[-1].create_error(f"write a layered feature as `{layered_name}`")
        return names

    def _parse_comparison(self) -> Clause:
        scanner = self._scanner
        left = self._parse_operand()
        operator = scanner.expect_token(*_COMPARISON_OPERATORS)
        if isinstance(left, FeatureTerm) and operator.text in ("=", "<>"):
            is_numeric = left.features[0].text in NUMERIC_FEATURES and left.owner.text != METADATA
            is_at_term = scanner.peek_token(1).text in (".", "(") and not self._is_at_number()
            if not is_numeric and not is_at_term:
                return ValueClause(left, self._parse_value_test(operator.text == "="))
        return ComparisonClause(left, operator, self._parse_operand())

    def _is_at_number(self) -> bool:
        text = self._scanner.peek_token().text
        return text == "-" or text.isdecimal()

    def _parse_operand(self) -> Term | float:
        scanner = self._scanner
        if not self._is_at_number():
            return self.parse_term()
        sign = -1 if scanner.accept_token("-") else 1
        if not scanner.peek_token().text.isdecimal() or scanner.peek_token(1).text == ".":
            raise scanner.create_syntax_error("an integer")
        return sign * float(scanner.read_token().text)

    def _parse_edge(self, name: Token | None, head: Token | None) -> EdgeClause:
        scanner, label_tests = self._scanner, []
        arrow = scanner.expect_token("->", "-[")
        if arrow.text == "-[":
            label_tests = self._parse_label_tests()
            scanner.expect_token("]->")
        dependent = self._parse_endpoint()
        if not (head or dependent):
            raise arrow.create_error("an edge needs a node name at one of its endpoints")
        if name and not (head and dependent):
            raise name.create_error(f"the named edge `{name.text}` cannot have `*` as an endpoint")
        return EdgeClause(name, head, dependent, label_tests)

    def _parse_label_tests(self) -> list[tuple[str, ValueTest]]:
        """Parses `obj|E:obj`, `^punct` or `1=nsubj, !2`."""
        scanner = self._scanner
        if scanner.peek_token().text != "!" and scanner.peek_token(1).text not in ("=", "<>"):
            return [("label", self._parse_alternatives(is_equal=not scanner.accept_token("^")))]
        tests = list[tuple[str, ValueTest]]()
        while not tests or scanner.accept_token(","):
            is_negated = scanner.accept_token("!")
            name = scanner.expect_name("`1`, `2` or `enhanced`")
            if name.text not in LABEL_FEATURES:
                raise name.create_error(
                    f"the edge feature `{name.text}` is not supported. Use `1`, `2` or `enhanced`"
                )
            if is_negated:
                tests.append((name.text, _IS_UNDEFINED))
            else:
                is_equal = scanner.expect_token("=", "<>").text == "="
                tests.append((name.text, self._parse_value_test(is_equal)))
        return tests

    def _parse_value_test(self, is_equal: bool) -> ValueTest:
        if is_equal and self._scanner.accept_token("*"):
            return _IS_DEFINED
        return self._parse_alternatives(is_equal)

    def _parse_alternatives(self, is_equal: bool) -> ValueTest:
        """Parses `a | "b c" | re"d.*"`. An undefined value is neither equal nor different."""
        tokens = [self._parse_value()]
        while self._scanner.accept_token("|"):
            tokens.append(self._parse_value())
        literals = {token.unquote() for token in tokens if token.type != "regex"}
        literals |= set(map(normalize_unicode, literals))
        expressions = [_compile_regex_token(token) for token in tokens if token.type == "regex"]
        if is_equal and not expressions:
            return ValueTest(literals.__contains__, tokens)

        def is_satisfied(value: str | None) -> bool:
            return value is not None and is_equal == (
                value in literals or any(is_match(value) for is_match in expressions)
            )

        return ValueTest(is_satisfied, tokens)

    def _parse_value(self) -> Token:
        """Parses one value, and joins the parts of a label such as `nsubj:pass`."""
        scanner = self._scanner
        if scanner.peek_token().type not in ("name", "string", "regex"):
            raise scanner.create_syntax_error("a value (in quotes if it contains punctuation)")
        token = scanner.read_token()
        while token.type == "name" and (separator := scanner.accept_token(":", "@")):
            subtype = scanner.expect_name("a subtype")
            token = token._replace(text=token.text + separator.text + subtype.text)
        return token


def _compile_regex_token(token: Token) -> Callable[[str], bool]:
    try:
        if token.text.startswith("re"):
            return compile_regex(translate_ocaml_regex(token.unquote()))
        source, _, flags = token.text[1:].rpartition("/")
        return compile_regex(source, ignore_case=flags == "i")
    except ValueError as error:
        raise token.create_error(f"invalid regular expression: {error}") from None
