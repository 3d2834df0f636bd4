"""A ZIP archive with one compressed JSON member for each table and treebank."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any


class ArchivedTables[Table](Mapping[str, Table]):
    """The tables of one category by treebank. Each is decompressed on first access."""

    def __init__(self, archive: bytes, category: str, restore: Callable[[Any], Table]) -> None:
        """Indexes the members of `archive` under `category`. `restore` converts their JSON."""
        self._archive, self._restore = archive, restore
        with zipfile.ZipFile(io.BytesIO(archive)) as members:
            treebanks = json.loads(members.read(f"{category}.json"))
        self._member_names = {
            treebank: f"{category}/{index}.json" for index, treebank in enumerate(treebanks)
        }
        self._cache: dict[str, Table] = {}

    def __getitem__(self, treebank: str) -> Table:
        if treebank not in self._cache:
            member_name = self._member_names[treebank]
            with zipfile.ZipFile(io.BytesIO(self._archive)) as members:
                self._cache[treebank] = self._restore(json.loads(members.read(member_name)))
        return self._cache[treebank]

    def __contains__(self, treebank: object) -> bool:
        return treebank in self._member_names

    def __iter__(self) -> Iterator[str]:
        return iter(self._member_names)

    def __len__(self) -> int:
        return len(self._member_names)


def write_table_archive(path: Path, tables: Mapping[str, Mapping[str, Any]]) -> None:
    """Writes an archive whose bytes depend on `tables` alone.

    Args:
        path: The file to write.
        tables: JSON-serializable values by category and treebank. `CATEGORY.json` lists the
            treebanks, whose names need not be valid in a path, and `CATEGORY/N.json` holds the
            value of the Nth.
    """
    with zipfile.ZipFile(path, "w") as archive:
        for category, by_treebank in tables.items():
            members = {f"{category}/{i}": table for i, table in enumerate(by_treebank.values())}
            for name, value in {category: list(by_treebank), **members}.items():
                member = zipfile.ZipInfo(f"{name}.json")
                archive.writestr(member, encode_json(value), zipfile.ZIP_DEFLATED, 9)


def encode_json(value: Any, indent: int | None = None) -> bytes:
    """Returns `value` as UTF-8 JSON with a final newline, compact unless `indent` is set."""
    separators = None if indent else (",", ":")
    text = json.dumps(value, ensure_ascii=False, indent=indent, separators=separators)
    # A file name may hold bytes that are not text. JSON's escapes can carry those.
    return text.encode(errors="backslashreplace") + b"\n"
