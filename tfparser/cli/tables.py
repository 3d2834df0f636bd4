"""Prints text tables to standard output."""

from collections.abc import Sequence

_CONSOLE_WIDTH = 10_000  # wide enough that no row wraps


def print_table(headers: Sequence[str], rows: Sequence[Sequence[str | int | float]]) -> None:
    """Prints `rows` under `headers`, with numbers right-aligned and no markup interpreted."""
    from rich import box  # imported late, to keep --help fast
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        is_text = all(isinstance(row[index], str) for row in rows)
        table.add_column(header, justify="left" if is_text else "right")
    for row in rows:
        table.add_row(*map(_format_cell, row))
    Console(width=_CONSOLE_WIDTH, markup=False, emoji=False, highlight=False).print(table)


def _format_cell(value: str | int | float) -> str:
    if isinstance(value, str):
        return value
    return f"{value:,}" if isinstance(value, int) else f"{value:.2f}"
