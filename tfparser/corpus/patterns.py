"""Expands the glob patterns of a corpus job to file paths."""

from collections.abc import Callable, Iterable
from glob import glob
from pathlib import Path

from tfparser.errors import ParameterError


def expand_local_pattern(pattern: str) -> list[str]:
    """Returns the local paths that match `pattern`. As in Beam, `**` also matches slashes."""
    prefix, wildcard, suffix = pattern.partition("**")
    variants = [f"{prefix}*{suffix}", f"{prefix}*/**/*{suffix}"] if wildcard else [pattern]
    return [
        path
        for variant in variants
        for path in glob(variant, recursive=True, include_hidden=True)  # noqa: PTH207
    ]


def find_matching_files(
    patterns: Iterable[str], expand_pattern: Callable[[str], Iterable[str]] = expand_local_pattern
) -> list[str]:
    """Finds the files that match any of `patterns`.

    Args:
        patterns: Glob patterns.
        expand_pattern: Returns the paths that match one pattern.

    Returns:
        The paths without duplicates, sorted within each pattern.

    Raises:
        ParameterError: If a pattern matches no file.
    """
    paths: list[str] = []
    for pattern in patterns:
        matches = [path for path in expand_pattern(pattern) if not Path(path).is_dir()]
        if not matches:
            raise ParameterError(f"No file matches {pattern}.")
        paths += sorted(matches)
    return list(dict.fromkeys(paths))
