"""Defines the base class of the heads."""

from keras import ops

from tfparser.network.axes import Axes
from tfparser.network.layers import CompositeLayer, sum_cross_entropy
from tfparser.preprocessing.batches import Encoding, Tensor


class Head(CompositeLayer):
    """Computes the logits for the targets that have the name of this layer.

    A subclass implements `call(encoding, example, logits)`, where `logits` holds the outputs of
    the preceding heads by name.
    """

    needs_oracle = False  # whether `call` reads more of `example` than its batch

    def compute_loss(self, targets: Tensor, logits: Tensor) -> Tensor:
        """Returns the loss of `logits`, summed over the `targets` that are not negative."""
        return sum_cross_entropy(targets, logits)

    def compare_predictions(self, targets: Tensor, logits: Tensor) -> Tensor:
        """Returns whether `logits` predict each of `targets`."""
        return ops.argmax(logits, axis=-1) == targets

    def get_output_shape(self, logits: Tensor) -> tuple[int | None, ...]:
        """Returns the shape of `logits`, with `None` for the axes that depend on the batch."""
        return (None, None, logits.shape[2])

    def add_projections(self, encoding: Encoding) -> Encoding:
        """Returns `encoding` with the products that the compiled graph computes for the decoder."""
        return encoding

    def get_axes(self) -> Axes:
        """Returns the weight axes that depend on the vocabularies."""
        return {}
