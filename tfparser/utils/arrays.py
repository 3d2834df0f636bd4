"""Type aliases and constants for NumPy arrays."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

type Ints = NDArray[np.integer]
type Bools = NDArray[np.bool_]
type Floats = NDArray[np.floating]

# Marks an empty slot or a missing head in an array of indices. As an index it selects the last
# entry, so many arrays have a spare entry at the end.
NO_INDEX = -1

# The NumPy activation functions, by the value of the config key `activation`.
ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda values: np.maximum(values, 0),
    "tanh": np.tanh,
}


def find_distinct_indices(indices: Ints) -> Ints:
    """Returns `np.unique(indices)` for non-negative `indices`, without its import of `numpy.ma`."""
    return np.flatnonzero(np.bincount(indices))
