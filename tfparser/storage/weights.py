"""Stores a network: its weights by Keras path, and the ONNX graphs that read them by name."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count, takewhile
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from tfparser.utils.arrays import Floats, Ints

INT8, FLOAT32 = PRECISIONS = ("int8", "float32")

# Stored keys. Changing one requires a new model format.
_SCALES_SUFFIX = ":steps"
_WEIGHTS_KEY, _TABLES_KEY = "weights", "tables"

_MIN_QUANTIZED_SIZE = 4_096
_ALL_COLUMNS = slice(None)


class Weights(dict[str, Floats]):
    """Arrays by Keras path.

    `weights / "tagger"` selects the weights of one layer, and is empty if there is no such layer.
    """

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads the `.npz` file `path`, and converts all arrays to float32."""
        with np.load(path) as arrays:
            weights = cls({name: arrays[name].astype(np.float32, copy=False) for name in arrays})
        for name in [name for name in weights if name.endswith(_SCALES_SUFFIX)]:
            weights[name.removesuffix(_SCALES_SUFFIX)] *= weights.pop(name)
        return weights

    def save(self, path: Path) -> None:
        """Writes the `.npz` file `path`. Floats barely shrink, so only int8 is compressed."""
        arrays: Mapping[str, Floats] = self
        is_quantized = any(name.endswith(_SCALES_SUFFIX) for name in self)
        save_arrays = np.savez_compressed if is_quantized else np.savez
        save_arrays(path, allow_pickle=False, **arrays)

    def to_float16(self) -> Weights:
        """Returns a float16 copy, for saving."""
        return Weights({path: values.astype(np.float16) for path, values in self.items()})

    def to_int8(self) -> Weights:
        """Returns a copy for saving, with large matrices in scaled int8 and the rest in float16."""
        weights = self.to_float16()
        for path, values in self.items():
            if values.ndim > 1 and values.size >= _MIN_QUANTIZED_SIZE:
                max_magnitudes = np.abs(values).reshape(-1, values.shape[-1]).max(axis=0)
                scales = np.maximum(max_magnitudes, 1e-12) / 127
                weights[path + _SCALES_SUFFIX] = scales
                weights[path] = np.rint(values / scales).astype(np.int8)
        return weights

    def exclude_encoder(self) -> Weights:
        """Returns the weights of the heads, which are those that the decoder reads."""
        return Weights({path: self[path] for path in self if not path.startswith("encoder/")})

    def __truediv__(self, layer_name: str) -> Weights:
        prefix = f"{layer_name}/"
        paths = (path for path in self if path.startswith(prefix))
        return Weights({path.removeprefix(prefix): self[path] for path in paths})

    def iterate_layers(self, prefix: str) -> Iterator[Weights]:
        """Yields the weights of the layers `{prefix}_0`, `{prefix}_1` and so on."""
        return takewhile(bool, (self / f"{prefix}_{index}" for index in count()))

    def apply_dense(self, inputs: Floats, columns: Ints | slice = _ALL_COLUMNS) -> Floats:
        """Applies this dense layer to `inputs`, and computes only the outputs in `columns`."""
        outputs = inputs @ self["kernel"][:, columns]
        outputs += self["bias"][columns]
        return outputs


class CompiledGraph(NamedTuple):
    """An ONNX graph without its weights.

    Attributes:
        onnx: The serialized graph.
        weights: The names of the arrays that it reads.
        tables: The names of the weights that it takes as inputs.
    """

    onnx: bytes
    weights: list[str]
    tables: Sequence[str] = ()


class Graphs(dict[str, dict[str, CompiledGraph]]):
    """Compiled graphs by network name, and then by precision."""

    @classmethod
    def load(cls, path: Path) -> Self:
        """Reads the `.npz` file `path`."""
        graphs = cls()
        with np.load(path) as arrays:
            for key in (key for key in arrays if key.count("/") == 1):
                network, precision = key.split("/")
                graphs.setdefault(network, {})[precision] = CompiledGraph(
                    arrays[key].tobytes(),
                    list(map(str, arrays.get(f"{key}/{_WEIGHTS_KEY}", ()))),
                    list(map(str, arrays.get(f"{key}/{_TABLES_KEY}", ()))),
                )
        return graphs

    def save(self, path: Path) -> None:
        """Writes the `.npz` file `path`."""
        arrays = {}
        for network, graphs in self.items():
            for precision, graph in graphs.items():
                key = f"{network}/{precision}"
                arrays[key] = np.frombuffer(graph.onnx, np.uint8)
                arrays[f"{key}/{_WEIGHTS_KEY}"] = np.array(graph.weights)
                arrays[f"{key}/{_TABLES_KEY}"] = np.array(graph.tables, str)
        with path.open("wb") as file:
            np.savez_compressed(file, allow_pickle=False, **arrays)
