import griffe
import pytest

import tfparser
from scripts.api_reference import REFERENCE_PATH, render_definition, render_reference

SOURCE = '''
def join(words: list[str], *, separator: str = " ") -> str:
    """Joins `words`.

    Args:
        separator: Such as a space
            or `|`.

    Returns:
        The text: one line.

    Raises:
        ValueError: If `words` is empty.
    """

def split(text): ...
'''


@pytest.fixture
def module():
    with griffe.temporary_visited_module(SOURCE, docstring_parser="google") as module:
        yield module


@pytest.mark.slow
def test_reference_page_matches_docstrings():
    message = "docs/reference.md is stale. Run `python -m scripts.api_reference`."
    assert REFERENCE_PATH.read_text("utf-8") == render_reference(), message


def test_reference_page_has_heading_for_every_exported_name():
    lines = REFERENCE_PATH.read_text("utf-8").splitlines()
    assert [name for name in tfparser.__all__ if f"### `{name}`" not in lines] == ["__version__"]


def test_render_definition_shows_signature_and_docstring_sections(module):
    assert list(render_definition(module["join"], "join")) == [
        "### `join`",
        "```text\njoin(words: list[str], *, separator: str = ' ') -> str\n```",
        "Joins `words`.",
        "| Parameters | Description |\n|---|---|\n| `separator` | Such as a space or `\\|`. |",
        "**Returns:** The text: one line.",
        "| Raises | Description |\n|---|---|\n| `ValueError` | If `words` is empty. |",
    ]


def test_render_definition_raises_without_docstring(module):
    with pytest.raises(ValueError, match="name='split'"):
        list(render_definition(module["split"], "split"))
