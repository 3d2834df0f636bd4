"""The arc and label MLPs in NumPy, for inference, and masks for their scores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tfparser.utils.arrays import ACTIVATIONS, Bools, Floats, Ints

# Subtracted from the score of a disallowed class. It is finite, so that the best class is still
# chosen if all classes are disallowed.
MASK_PENALTY = 1e4


class SlotProjection(NamedTuple):
    """A first layer of a `SlotScorer`. It reads the last `vector_dim` values of each word vector.

    Attributes:
        kernel: Shape [vector_dim, slots * hidden_dim].
        bias: Shape [hidden_dim].
        empty_vector: The word vector of an empty slot, of shape [vector_dim].
    """

    kernel: Floats
    bias: Floats
    empty_vector: Floats

    def project(self, vectors: Floats) -> Floats:
        """Multiplies `vectors` by the kernel, and returns [positions + 1, slots * hidden_dim].

        The last row is that of an empty slot, so that `NO_INDEX` selects it.
        """
        table = np.empty((len(vectors) + 1, self.kernel.shape[1]), self.kernel.dtype)
        np.matmul(vectors[:, -len(self.kernel) :], self.kernel, out=table[:-1])
        table[-1] = self.empty_vector @ self.kernel
        return table

    def sum_slots(self, table: Floats, row_indices: Ints) -> Floats:
        """Returns the layer's output before the activation, of shape [examples, hidden_dim].

        Args:
            table: The result of `project`.
            row_indices: Shape [slots, examples]. Each is `position * slot_count + slot_index`.
        """
        total, *other_slots = table.reshape(-1, len(self.bias)).take(row_indices, axis=0)
        for summand in (*other_slots, self.bias):
            total += summand
        return total


@dataclass(frozen=True)
class SlotScorer:
    """An MLP over the vectors of a few words, one in each slot.

    Its first layer is linear in the slots. `project` therefore multiplies every word for every
    slot once, and `score` only has to gather and add a few rows.

    Attributes:
        branches: The first layer. A stacked model has two, whose outputs are added.
        layers: The remaining layers, without their activation.
        activation: A key of `ACTIVATIONS`.
    """

    branches: list[SlotProjection]
    layers: list[Callable[[Floats], Floats]]
    activation: str

    def project(self, vectors: Floats) -> list[Floats]:
        """Returns each branch's projection of `vectors`, which has one row for each position."""
        return [branch.project(vectors) for branch in self.branches]

    def score(self, tables: Sequence[Floats], slots: Ints) -> Floats:
        """Computes the class scores of a set of examples.

        Args:
            tables: The result of `project`.
            slots: The position in each slot, or `NO_INDEX`, of shape [slots, examples].

        Returns:
            Logits of shape [examples, classes].
        """
        activate = ACTIVATIONS[self.activation]
        row_indices = slots * len(slots) + np.arange(len(slots))[:, None]
        first_output, *other_outputs = [
            activate(branch.sum_slots(table, row_indices))
            for branch, table in zip(self.branches, tables, strict=False)
        ]
        hidden = sum(other_outputs, first_output)
        for layer in self.layers[:-1]:
            hidden = activate(layer(hidden))
        return self.layers[-1](hidden)


def build_score_mask(is_allowed: Bools) -> Floats:
    """Returns values to add to scores: 0 where `is_allowed`, and `-MASK_PENALTY` elsewhere."""
    return np.where(is_allowed, 0, -MASK_PENALTY).astype(np.float32)
