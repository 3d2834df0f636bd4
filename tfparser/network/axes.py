"""Names the rows or columns of a weight, so that transfer learning can match them by name."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

import keras
import numpy as np
from numpy.typing import NDArray

from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT, UNKNOWN_ID, Vocabulary


class Axis(NamedTuple):
    """Describes the axis of a weight whose layout depends on the model's vocabularies or inputs.

    Attributes:
        dimension: The index of the axis in the weight's shape.
        category: Whether the axis indexes embedding ids, output classes or input units.
        names: The name of each index along the axis.
    """

    dimension: int
    category: Literal["ids", "classes", "inputs"]
    names: Sequence[Hashable]

    def align_values(self, values: NDArray, source_axis: Axis) -> NDArray:
        """Reorders `values` from the layout of `source_axis` to that of this axis.

        A name that `source_axis` lacks must change no prediction before it is trained. A new id
        therefore copies the unknown id, a new class is the mean of all classes, and a new input
        has zero weights.
        """
        rows = np.moveaxis(values, self.dimension, 0)
        match self.category:
            case "ids":
                default_row = rows[UNKNOWN_ID]
            case "classes":
                default_row = rows.mean(axis=0)
            case "inputs":
                default_row = np.zeros_like(rows[0])
        source_indices = {name: index for index, name in enumerate(source_axis.names)}
        row_indices = [source_indices.get(name, len(rows)) for name in self.names]
        aligned_rows = np.concatenate([rows, default_row[None]])[row_indices]
        return np.moveaxis(aligned_rows, 0, self.dimension)


type Axes = dict[str, Axis]  # by weight path


def get_embedding_axes(embeddings: keras.Variable, vocabulary: Vocabulary) -> Axes:
    """Names the rows of `embeddings` after the reserved ids and the entries of `vocabulary`."""
    return {embeddings.path: Axis(0, "ids", [*range(RESERVED_ID_COUNT), *vocabulary.entries])}


def get_class_axes(classifier: keras.layers.Dense, vocabulary: Vocabulary) -> Axes:
    """Names the output units of `classifier` after the entries of `vocabulary`."""
    return {weight.path: Axis(-1, "classes", vocabulary.entries) for weight in classifier.weights}


def get_input_axes(kernels: Iterable[keras.Variable], input_dims: Mapping[str, int]) -> Axes:
    """Names the rows of kernels that read concatenated inputs.

    Args:
        kernels: The kernels. Rows after the named inputs are numbered from 0.
        input_dims: The width of each named input, in the order of concatenation.
    """
    names = [(name, unit) for name, dim in input_dims.items() for unit in range(dim)]
    return {
        kernel.path: Axis(0, "inputs", [*names, *range(kernel.shape[0] - len(names))])
        for kernel in kernels
    }
