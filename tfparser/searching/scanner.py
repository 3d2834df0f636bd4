"""Splits a request into tokens and reports the location of syntax errors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfparser.errors import InputError

_TOKEN = re.compile(
    r"""(?P<whitespace>\s+|%.*|/\*(?s:.*?)\*/)
      | (?P<regex>re"(?:[^"\\]|\\.)*"|/(?:[^/\\]|\\.)+/i?)
      | (?P<string>"(?:[^"\\]|\\.)*")
      | (?P<name>\w+(?:-\w+)*\$?)
      | (?P<symbol>\]->|-\[|->>|->|><|<<|>>|<>|<=|>=|.)""",
    re.VERBOSE,
)
_ESCAPE = re.compile(r'\\([\\"])')


class Token(NamedTuple):
    """A token of a request. `location` is its line and column, formatted for error messages."""

    type: str
    text: str
    location: str
    starts_line: bool = False

    def create_error(self, message: str) -> InputError:
        """Returns an error that prefixes `message` with the location of this token."""
        return InputError(f"In {self.location}: {message}.")

    def unquote(self) -> str:
        """Returns the text without its quotes. As in Grew, only `\\"` and `\\\\` are escapes."""
        if not self.text.endswith('"'):
            return self.text
        return _ESCAPE.sub(r"\1", self.text[self.text.index('"') + 1 : -1])


class Scanner:
    """A stream of tokens with lookahead.

    Args:
        source: The text to tokenize.
        source_name: How error messages refer to `source`.
    """

    def __init__(self, source: str, source_name: str = "the pattern") -> None:
        self._tokens = list(_tokenize(source, source_name))
        self._index = 0

    def peek_token(self, offset: int = 0) -> Token:
        """Returns the token that follows `offset` unread tokens, without consuming it."""
        return self._tokens[min(self._index + offset, len(self._tokens) - 1)]

    def read_token(self) -> Token:
        """Consumes and returns the next token."""
        token = self.peek_token()
        self._index += 1
        return token

    def accept_token(self, *texts: str) -> Token | None:
        """Consumes and returns the next token if its text is in `texts`."""
        return self.read_token() if self.peek_token().text in texts else None

    def expect_token(self, *texts: str) -> Token:
        """Consumes and returns the next token. Raises `InputError` if it is not in `texts`."""
        if token := self.accept_token(*texts):
            return token
        raise self.create_syntax_error(" or ".join(f"`{text}`" for text in texts))

    def expect_name(self, description: str) -> Token:
        """Consumes and returns a name. `description` is used in the error for any other token."""
        if self.peek_token().type != "name":
            raise self.create_syntax_error(description)
        return self.read_token()

    def create_syntax_error(self, expected: str) -> InputError:
        """Returns an error that contrasts the description `expected` with the next token."""
        token = self.peek_token()
        received = repr(token.text[:30]) if token.text else "the end of the input"
        return token.create_error(f"expected {expected}, but received {received}")


def _tokenize(source: str, source_name: str) -> Iterator[Token]:
    """Yields the tokens of `source`, followed by one of type `"end"`."""
    offset, line_number, line_start = 0, 1, 0
    previous_type, previous_line_number = "", 1
    while True:
        match = _TOKEN.match(source, offset)
        token_type, text = (str(match.lastgroup), match[0]) if match else ("end", "")
        if token_type == "regex" and text[0] == "/" and previous_type == "name":
            token_type, text = "symbol", "/"  # The separator in `ExtPos/upos`.
        if token_type != "whitespace":
            line = f"line {line_number}, " if line_number > 1 else ""
            location = f"{source_name}, {line}column {offset - line_start + 1}"
            yield Token(token_type, text, location, line_number > previous_line_number)
            previous_type, previous_line_number = token_type, line_number
        if not match:
            return
        if "\n" in text:
            line_number += text.count("\n")
            line_start = offset + text.rindex("\n") + 1
        offset += len(text)
