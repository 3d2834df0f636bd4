"""Scores every word as the syntactic head of every other word."""

from typing import Any

from keras import ops

from tfparser.config.keys import Config
from tfparser.network.heads.base import Head
from tfparser.network.layers import MASKED_LOGIT, SequenceDense, compute_padding_mask
from tfparser.preprocessing.batches import Encoding, Example, Tensor
from tfparser.preprocessing.featurizer import Featurizer


class HeadSelector(Head):
    """Scores an arc as the scaled dot product of a dependent projection and a head projection.

    The decoder uses these scores to rescore transitions.

    Args:
        hidden_dim: The size of each of the two projections.
    """

    def __init__(self, hidden_dim: int) -> None:
        super().__init__(name="head_selector")
        self.roles = SequenceDense(2 * hidden_dim, name="roles")

    def call(self, encoding: Encoding, example: Example, logits: dict[str, Tensor]) -> Tensor:
        """Returns the arc logits for `encoding`: `[batch, dependents, heads]`."""
        dependents, heads = ops.split(self._project_words(encoding), 2, axis=2)
        scores = ops.matmul(dependents, ops.transpose(heads, (0, 2, 1))) * heads.shape[2] ** -0.5
        padding_mask = compute_padding_mask(example.batch.lengths, ops.shape(scores)[2])
        return ops.where(padding_mask[:, None], scores, MASKED_LOGIT)

    def get_output_shape(self, logits: Tensor) -> tuple[int | None, ...]:
        """Returns three variable axes for any `logits`, since the classes are positions."""
        return (None, None, None)

    def add_projections(self, encoding: Encoding) -> Encoding:
        """Returns `encoding` with both projections of each word."""
        return encoding._replace(arc_projections=self._project_words(encoding))

    def _project_words(self, encoding: Encoding) -> Tensor:
        return ops.cast(self.roles(encoding.vectors), "float32")


def create_head_selectors(config: Config, featurizer: Featurizer, encoder: Any) -> list[Head]:
    """Returns one `HeadSelector`, or none if `config.head_selection_dim` is 0."""
    return [HeadSelector(config.head_selection_dim)] if config.head_selection_dim else []
