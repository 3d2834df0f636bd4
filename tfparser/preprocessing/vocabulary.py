"""Fixed mappings between strings and integer ids, including that of treebank names."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tfparser.config.keys import Config
from tfparser.text.sentence import Sentence

type Ids = NDArray[np.int32]
type Treebanks = Mapping[str, Sequence[Sentence]]  # training sentences by treebank name

PADDING_ID, UNKNOWN_ID, ROOT_ID = range(3)
RESERVED_ID_COUNT = 3

# Both are stored in models.
TREEBANK_INPUT = "treebank"
OTHER_TREEBANK = "other"  # represents any treebank that a model was not trained on


class Vocabulary:
    """Numbers strings in two ways: input ids follow the reserved ids, and classes start at 0.

    Args:
        entries: The strings, in the order of their ids.
        inherited: The entries of another model. Those that `entries` lacks are appended.

    Attributes:
        entries: All strings, in the order of their ids.
        uninherited_size: The number of ids without the inherited ones.
    """

    def __init__(self, entries: Iterable[str], inherited: Iterable[str] = ()) -> None:
        entries = list(entries)
        self.uninherited_size = RESERVED_ID_COUNT + len(entries)
        self.entries = list(dict.fromkeys([*entries, *inherited]))
        self._ids = {entry: index for index, entry in enumerate(self.entries, RESERVED_ID_COUNT)}

    @classmethod
    def from_values(
        cls, values: Iterable[str], min_count: int = 1, max_size: int | None = None
    ) -> Self:
        """Builds a vocabulary that is sorted by descending frequency.

        Args:
            values: The occurrences to count.
            min_count: The minimum number of occurrences of an entry.
            max_size: The maximum number of entries, or None for no limit.
        """
        counts = Counter(values).most_common(max_size)
        return cls(value for value, count in counts if count >= min_count)

    def merge_with(self, other: Vocabulary | None) -> Vocabulary:
        """Returns a vocabulary that also inherits the entries of `other`, if there is one."""
        return Vocabulary(self.entries, other.entries) if other else self

    def __len__(self) -> int:
        return RESERVED_ID_COUNT + len(self.entries)

    def get_id(self, value: str) -> int:
        """Returns the id of `value`, or `UNKNOWN_ID`."""
        return self._ids.get(value, UNKNOWN_ID)

    def get_ids(self, values: Iterable[str]) -> Ids:
        """Returns the id of each of `values`, or `UNKNOWN_ID`."""
        return np.fromiter(map(self._ids.get, values, repeat(UNKNOWN_ID)), np.int32)

    def get_classes(self, values: Iterable[str]) -> NDArray[np.int64]:
        """Returns the class of each of `values`, or -1 for one that is not an entry."""
        return np.maximum(self.get_ids(values) - RESERVED_ID_COUNT, -1, dtype=np.int64)

    def get_entries(self, classes: NDArray[np.integer]) -> list[str]:
        """Returns the entry of each of `classes`."""
        return self._entry_array.take(classes).tolist()

    @cached_property
    def _entry_array(self) -> NDArray[np.object_]:
        return np.array(self.entries, object)


def build_treebank_input(treebanks: Treebanks, config: Config) -> dict[str, Vocabulary]:
    """Returns the vocabulary of `treebanks` by input name, or nothing if `config` needs none."""
    if len(treebanks) > 1 and config.treebank_dim:
        return {TREEBANK_INPUT: Vocabulary(treebanks)}
    return {}


def get_default_treebank(treebanks: Treebanks, config: Config) -> str:
    """Returns the first of `treebanks`, or `OTHER_TREEBANK` if `config` does not separate them."""
    return next(iter(treebanks)) if len(treebanks) == 1 or config.treebank_dim else OTHER_TREEBANK
