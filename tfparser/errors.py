"""The exceptions for errors that the caller can correct."""

import difflib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from string.templatelib import Template, convert


@dataclass(frozen=True)
class Parameter:
    """A parameter that an error message names, and optionally a value of it.

    Each interface spells it in its own way: Python as `overwrite=True`, the command line as
    --overwrite.
    """

    name: str
    value: object = ...

    def __str__(self) -> str:
        return f"`{self.name}`" if self.value is ... else f"`{self.name}={self.value!r}`"


type Message = str | Template


class TfparserError(Exception):
    """The base of all errors of tfparser. The message names the cause and how to correct it.

    Args:
        message: A string, or a template string. A template may interpolate a `Parameter` or
            another `TfparserError`, whose parameters then stay available to `format_message`.
    """

    def __init__(self, message: Message) -> None:
        self._parts = list(_split_message(message))
        super().__init__(self.format_message(str))

    @property
    def parameters(self) -> list[str]:
        """The names of the parameters that the message mentions."""
        return [part.name for part in self._parts if isinstance(part, Parameter)]

    def format_message(self, format_parameter: Callable[[Parameter], str]) -> str:
        """Returns the message, with each parameter spelled by `format_parameter`."""
        return "".join(
            format_parameter(part) if isinstance(part, Parameter) else part for part in self._parts
        )


def _split_message(message: Message) -> Iterator[str | Parameter]:
    for part in [message] if isinstance(message, str) else message:
        if isinstance(part, str):
            yield part
        elif isinstance(part.value, Parameter):
            yield part.value
        elif isinstance(part.value, TfparserError):
            yield from part.value._parts
        elif isinstance(part.value, Template):
            yield from _split_message(part.value)
        else:
            yield format(convert(part.value, part.conversion), part.format_spec)


class ParameterError(TfparserError):
    """An argument or config value is invalid, or conflicts with another or with existing files."""


class InputError(TfparserError):
    """A text, an annotation file or a search pattern is malformed, or exceeds a limit."""


class ModelError(TfparserError):
    """A model, an export or a backbone is missing, damaged or of an unsupported format."""


class ServerError(TfparserError):
    """TF Serving cannot be reached, is overloaded, or holds another model. The input is fine."""


class UnsupportedLanguageError(TfparserError):
    """Text is in a language for which the model `auto` has no small model.

    Attributes:
        language: The code of the detected language.
        source: The name of the document.
    """

    def __init__(self, message: Message, language: str = "", source: str = "") -> None:
        super().__init__(message)
        self.language, self.source = language, source


@contextmanager
def require_extra(name: str) -> Iterator[None]:
    """Converts a failed import in the block to an error that says to install the extra `name`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise TfparserError(
            f"This needs {error.name}. Install tfparser with its extra `{name}`: "
            f'in a clone, pip install ".[{name}]"'
        ) from None


def describe_os_error(error: OSError) -> str:
    """Returns a one-line message with the file name and the cause of `error`."""
    location = f"{error.filename}: " if error.filename else ""
    cause = "The output was closed early" if isinstance(error, BrokenPipeError) else error.strerror
    return f"{location}{cause or error}."


def create_unknown_name_error(
    category: str | Parameter, name: str, valid_names: Iterable[str], hint: Message = ""
) -> ParameterError:
    """Builds the error for a name that is not valid, and suggests the most similar valid one.

    Args:
        category: What `name` names, such as `"preset"`, or the parameter that received it.
        name: The received name.
        valid_names: The accepted names. The message lists them if it has no other suggestion.
        hint: A further sentence for the message.

    Returns:
        The error, for the caller to raise.
    """
    valid_names = list(valid_names)
    if close_matches := difflib.get_close_matches(name, valid_names, n=1):
        hint = t"Did you mean {close_matches[0]!r}?{' ' if hint else ''}{hint}"
    hint = hint or f"Choose from: {', '.join(valid_names)}."
    return ParameterError(t"Unknown {category} {name!r}. {hint}")
