"""Derives the arrays that a compiled graph names from the float32 weights of a model.

An array's name is the path of a weight, optionally followed by a suffix that selects a conversion.
"""

import hashlib
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tfparser.backbones.backbone import BACKBONE, Backbone
from tfparser.preprocessing.batches import Arrays
from tfparser.storage.weights import CompiledGraph, Weights
from tfparser.utils.arrays import Ints
from tfparser.utils.disk_cache import load_cached_file

# Compiled graphs store these suffixes, so they cannot change.
INT8_SUFFIX = ":integers"  # the kernel as an int8 matrix
SCALES_SUFFIX = ":scales"  # the scale of each column of that matrix
FLOAT16_SUFFIX = ":halves"
ROWS_SUFFIX = ":rows:"  # the float32 rows whose comma-separated indices follow
# Precedes another suffix. Comma-separated items `ROW=FACTOR` follow, which multiply those rows.
_ROW_FACTORS_SUFFIX = ":factors:"

# Weights use seven bits. With eight, processors that have AVX2 but not VNNI would overflow.
_MAX_QUANTIZED_WEIGHT = 64

type _WeightReader = Callable[[str], NDArray]  # takes a weight path


def load_graph_arrays(graph: CompiledGraph, weights: Weights, backbone: Backbone | None) -> Arrays:
    """Returns all arrays that a graph needs, by name.

    Args:
        graph: The compiled graph.
        weights: The stored weights of its network.
        backbone: The model's backbone, if any. Its arrays are converted once for each machine, and
            then memory-mapped from the cache.
    """
    # In sorted order, the conversions of one weight are adjacent, so it is read only once.
    read_backbone_weight = backbone and lru_cache(1)(backbone.load_weight)
    arrays = {}
    for name in sorted([*graph.weights, *graph.tables]):
        root_layer, _, relative_name = name.partition("/")
        if root_layer == BACKBONE:
            assert backbone and read_backbone_weight
            arrays[name] = _load_cached_array(relative_name, backbone, read_backbone_weight)
        else:
            arrays[name] = _derive_array(name, weights.__getitem__)
    return arrays


def format_row_factors(factors: Ints) -> str:
    """Returns the suffix that multiplies each row of a kernel by its entry in `factors`."""
    items = [f"{row}={factor}" for row, factor in enumerate(factors.tolist()) if factor != 1]
    return _ROW_FACTORS_SUFFIX + ",".join(items) if items else ""


def _load_cached_array(name: str, backbone: Backbone, read_weight: _WeightReader) -> NDArray:
    def write_array(path: Path) -> None:
        with path.open("wb") as file:
            np.save(file, _derive_array(name, read_weight))

    # The name is hashed, since a list of row indices can exceed the limit for a file name.
    key = hashlib.sha256(f"{backbone.checksum}/{name}".encode()).hexdigest()
    cache_path = Path("backbones", f"{key}.npy")
    return load_cached_file(cache_path, write_array, lambda path: np.load(path, mmap_mode="r"))


def _derive_array(name: str, read_weight: _WeightReader) -> NDArray:
    path = name.partition(":")[0]
    weight, suffix = read_weight(path), name.removeprefix(path)
    if not suffix:
        return weight
    if suffix == FLOAT16_SUFFIX:
        return weight.astype(np.float16)
    matrix = weight.reshape(-1, weight.shape[-1])
    if suffix.startswith(_ROW_FACTORS_SUFFIX):
        items, separator, remainder = suffix.removeprefix(_ROW_FACTORS_SUFFIX).partition(":")
        rows, factors = np.array([item.split("=") for item in items.split(",")], np.int32).T
        matrix, suffix = matrix.copy(), separator + remainder
        matrix[rows] *= factors[:, None]
    if suffix.startswith(ROWS_SUFFIX):
        return matrix[[int(index) for index in suffix.removeprefix(ROWS_SUFFIX).split(",")]]
    scales = np.maximum(np.abs(matrix).max(axis=0), 1e-12) / _MAX_QUANTIZED_WEIGHT
    return scales if suffix == SCALES_SUFFIX else np.rint(matrix / scales).astype(np.int8)
