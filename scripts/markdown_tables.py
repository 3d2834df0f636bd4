"""Renders Markdown tables, and writes them between the markers of a documentation file."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

type Row = Sequence[str | float]
type Rows = Iterator[Row]  # the header, then the body

_START_MARKER = "<!-- table: {name} -->\n"
_END_MARKER = "<!-- end -->"
_NUMERIC_TEXT_PATTERN = re.compile(r"[-\d.,± ]*")


def render_table(rows: Iterable[Row]) -> str:
    """Returns `rows` as a Markdown table, with two decimals and right-aligned numeric columns."""
    header, *body = [
        [cell if isinstance(cell, str) else f"{cell:.2f}" for cell in row] for row in rows
    ]
    delimiter_row = [
        "--:" if _NUMERIC_TEXT_PATTERN.fullmatch("".join(cells)) else "---"
        for _, *cells in zip(header, *body, strict=True)
    ]
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, delimiter_row, *body])


def replace_table(document: str, name: str, table: str) -> str:
    """Returns `document` with `table` between the start marker `name` and the next end marker.

    Raises:
        ValueError: If either marker is missing.
    """
    start_marker = _START_MARKER.format(name=name)
    start_index = document.index(start_marker) + len(start_marker)
    return document[:start_index] + table + document[document.index(_END_MARKER, start_index) :]


def update_table(path: Path, name: str, rows: Iterable[Row]) -> None:
    """Replaces the table `name` in the Markdown file at `path` with `rows`."""
    table = render_table(rows)
    path.write_text(replace_table(path.read_text("utf-8"), name, table), "utf-8")
