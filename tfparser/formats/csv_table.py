"""Writes CSV that a spreadsheet opens correctly and safely."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import Any, TextIO

from tfparser.utils.files import prefetch_first_item
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

_OTHER_METADATA_COLUMN = "other_metadata"

# A sign alone, or before a plain number, starts no formula.
_FORMULA = re.compile(r"\s*(?:[=＝].|[@＠].|[-+－＋](?!\d+(?:[.,]\d+)?\Z).)|[\t\r]", re.DOTALL)
# Where the list separator is `;` or a tab, a spreadsheet ignores the quotes and splits the cell.
_INNER_FORMULA = re.compile(r"""(?<=[;\t\r\n])(?=[ "]*[=＝@＠+＋\-－])""")


def write_table(header: Sequence[str], rows: Iterable[Sequence[Any]], stream: TextIO) -> None:
    """Writes `header` and `rows` to `stream`, with an apostrophe before any formula."""
    rows = prefetch_first_item(rows)
    stream.write("\ufeff")  # Excel needs the byte order mark to detect UTF-8.
    writer = csv.writer(stream)
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            [
                _escape_formulas(cell) if type(cell) is str and not cell.isalnum() else cell
                for cell in row
            ]
        )


def write_table_with_metadata[Item](
    header: Sequence[str],
    items: Iterable[Item],
    create_rows: Callable[[Item], Iterable[Sequence[Any]]],
    get_metadata: Callable[[Item], Mapping[str, Any]],
    stream: TextIO,
) -> None:
    """Writes a table like `write_table`, with a further column for each metadata key.

    The table is streamed, so the first item determines the columns. Keys that only later items
    have are written as a JSON object in the last column.

    Args:
        header: The names of the cells of `create_rows`. A key with such a name gets a prefix.
        items: The sentences or matches.
        create_rows: Returns the rows of an item.
        get_metadata: Returns the metadata of an item.
        stream: The output.
    """
    items = iter(items)
    first_items = list(islice(items, 1))
    keys = dict.fromkeys(key for item in first_items for key in get_metadata(item))
    names = [f"metadata.{key}" if key in (*header, _OTHER_METADATA_COLUMN) else key for key in keys]

    def generate_rows() -> Iterator[Sequence[Any]]:
        has_warned = False
        for item in chain(first_items, items):
            metadata = get_metadata(item)
            if keys:
                others = {key: value for key, value in metadata.items() if key not in keys}
                cells = list(map(_format_cell, [*map(metadata.get, keys), others or None]))
                yield from ([*row, *cells] for row in create_rows(item))
                continue
            if metadata and not has_warned:
                has_warned = True
                _logger.warning(
                    "The table has no metadata columns, because its first document has no "
                    f"metadata. Fields left out: {list(metadata)[:10]}. JSONL output has them."
                )
            yield from create_rows(item)

    metadata_header = map(_escape_formulas, [*names, _OTHER_METADATA_COLUMN] if keys else [])
    write_table([*header, *metadata_header], generate_rows(), stream)


def _format_cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, dict | list) else value


def _escape_formulas(cell: str) -> str:
    if ";" in cell or not cell.isprintable():
        cell = _INNER_FORMULA.sub("'", cell)
    return f"'{cell}" if _FORMULA.match(cell) else cell
