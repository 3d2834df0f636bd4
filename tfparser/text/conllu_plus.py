"""CoNLL-U Plus, in which a `# global.columns` comment declares the columns."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

STANDARD_COLUMNS = tuple("ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC".split())
COLUMNS_HEADER = re.compile(r"#\s*global\.columns\s*=(.*)", re.DOTALL)


@dataclass(slots=True)
class ColumnLayout:
    """Converts the rows of one sentence between its declared columns and the standard ones.

    Attributes:
        columns: The declared column names.
        cells_by_id: The original cells of each row, by the row's ID.
    """

    columns: tuple[str, ...]
    cells_by_id: dict[str, list[str]] = field(default_factory=dict)

    def to_standard(self, cells: list[str], default_id: int) -> list[str]:
        """Stores `cells`, and returns the ten standard cells. A missing ID is `default_id`."""
        cells_by_name = {"ID": str(default_id)} | dict(zip(self.columns, cells, strict=True))
        self.cells_by_id[cells_by_name["ID"]] = cells
        return [cells_by_name.get(name, "_") for name in STANDARD_COLUMNS]

    def get_output_columns(self, has_tree: bool) -> tuple[str, ...]:
        """Returns `columns`, plus all standard ones if `has_tree` and they cannot hold a tree."""
        if has_tree and not {"ID", "HEAD", "DEPREL"}.issubset(self.columns):
            return tuple(dict.fromkeys([*self.columns, *STANDARD_COLUMNS]))
        return self.columns

    def from_standard(self, line: str, columns: Sequence[str]) -> str:
        """Converts a standard `line` to `columns`, and restores its non-standard cells."""
        standard_cells = dict(zip(STANDARD_COLUMNS, line.split("\t"), strict=True))
        original_cells = self.cells_by_id.get(standard_cells["ID"], ())
        cells_by_name = dict(zip(self.columns, original_cells, strict=False)) | standard_cells
        return "\t".join(cells_by_name.get(name, "_") for name in columns)


def format_columns_header(columns: Sequence[str]) -> str:
    """Returns the comment that declares `columns`."""
    return f"# global.columns = {' '.join(columns)}"
