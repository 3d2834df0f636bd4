"""Compiles the regular expressions of a request, with limits on compilation and matching time."""

import math
import time
from collections.abc import Callable
from functools import lru_cache

import regex

from tfparser.errors import InputError

_MAX_REPETITION_COUNT = 10_000  # Compilation expands counted repetitions.
_TIMEOUT_SECONDS = 1.0  # Shared by all matches slower than `_SLOW_MATCH_SECONDS`.
_SLOW_MATCH_SECONDS = 0.002
_REPETITION_COUNT = regex.compile(r"\{\s*(\d+)")
_OCAML_ELEMENT = regex.compile(r"\[\^?+\]?+[^\]]*\]|\\.|[*+?]{2}|.", regex.DOTALL)
# OCaml gives these a different meaning from Perl and Python, so the intention is unknown.
_AMBIGUOUS_ELEMENT = regex.compile(r"[(){|]|[*+?]{2}|\\[ac-zA-Z]|\[.*(\\|\[:).*", regex.DOTALL)


def translate_ocaml_regex(source: str) -> str:
    """Translates the body of `re"..."` from the syntax of OCaml's `Str` module to Python's.

    Raises:
        ValueError: If `source` uses Perl syntax, which Grew would not interpret as such.
    """
    elements = []
    for element in _OCAML_ELEMENT.findall(source):
        if _AMBIGUOUS_ELEMENT.fullmatch(element):
            raise ValueError(
                f'`{element}` does not have its Perl meaning in Grew\'s re"...". Write the '
                "expression as /.../ for Perl syntax, or put a literal character in brackets"
            )
        elements.append(element[1] if element in (r"\(", r"\)", r"\|") else element)
    return "".join(elements)


def compile_regex(source: str, ignore_case: bool = False) -> Callable[[str], bool]:
    """Compiles a regular expression into a predicate.

    Args:
        source: The expression, in Python syntax.
        ignore_case: Whether matching is case-insensitive.

    Returns:
        A function that tests whether a whole value matches. It raises `InputError` on timeout.

    Raises:
        ValueError: If `source` is invalid or too expensive to compile.
    """
    counts = (int(count[:9]) or 1 for count in _REPETITION_COUNT.findall(source))
    if math.prod(counts) > _MAX_REPETITION_COUNT:
        raise ValueError(f"the product of its repetition counts exceeds {_MAX_REPETITION_COUNT:,}")
    try:
        compiled = regex.compile(source, regex.IGNORECASE * ignore_case, cache_pattern=False)
    except (regex.error, RecursionError) as error:
        raise ValueError(str(error)) from None
    remaining_seconds = _TIMEOUT_SECONDS

    @lru_cache(2**16)
    def is_match(value: str) -> bool:
        nonlocal remaining_seconds
        start_time = time.thread_time()
        try:
            if remaining_seconds <= 0:
                raise TimeoutError
            match = compiled.fullmatch(value, timeout=_TIMEOUT_SECONDS)
        except TimeoutError, MemoryError:
            raise InputError(
                f"The regular expression {source[:60]!r} exceeded the timeout of "
                f"{_TIMEOUT_SECONDS:g} s. Avoid nested repetition."
            ) from None
        if (elapsed_seconds := time.thread_time() - start_time) > _SLOW_MATCH_SECONDS:
            remaining_seconds -= elapsed_seconds
        return bool(match)

    return is_match
