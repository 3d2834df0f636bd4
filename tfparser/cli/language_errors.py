"""Reports documents in unsupported languages without interrupting a command."""

import sys
from typing import Self

from tfparser.cli.arguments import format_flag
from tfparser.errors import UnsupportedLanguageError


class LanguageErrorReporter:
    """An error handler for commands, which finish their output and then fail.

    It names each document on standard error once for each unsupported language. Use it as a
    context manager around the code that writes the output: it raises the last error on exit.
    """

    def __init__(self) -> None:
        self._last_error: UnsupportedLanguageError | None = None
        self._reported_languages: set[str] = set()  # of the last error's document

    def __call__(self, error: UnsupportedLanguageError) -> None:
        if self._last_error and self._last_error.source != error.source:
            self._reported_languages.clear()
        if error.language not in self._reported_languages:
            self._reported_languages.add(error.language)
            if self._last_error:
                message = self._last_error.format_message(format_flag)
                print(f"tfparser: {message}", file=sys.stderr)
            self._last_error = error

    def raise_last_error(self) -> None:
        """Raises the last error, if there was one."""
        if self._last_error:
            raise self._last_error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, exception_type: type[BaseException] | None, *_: object) -> None:
        if exception_type is None:
            self.raise_last_error()
