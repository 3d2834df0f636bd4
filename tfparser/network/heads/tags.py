"""Defines the classifiers for UPOS, XPOS, FEATS and the lemma's edit rule."""

from typing import Any

import keras
from keras import ops

from tfparser.config.keys import Config
from tfparser.network.axes import Axes, get_class_axes
from tfparser.network.heads.base import Head
from tfparser.network.layers import SequenceDense
from tfparser.preprocessing.batches import Encoding, Example, Tensor
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.morphology import build_feature_vocabulary, build_membership_matrix
from tfparser.preprocessing.vocabulary import Vocabulary

_INITIAL_FEATURE_BIAS = -5.0  # a word has only a few of all features


class TagHead(Head):
    """Assigns one of `classes` to each word, with a linear layer over the tagger states."""

    def __init__(self, classes: Vocabulary, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes
        self.logits = SequenceDense(len(classes.entries), dtype="float32", name="logits")

    def call(self, encoding: Encoding, example: Example, logits: dict[str, Tensor]) -> Tensor:
        """Returns the logits for `encoding`: `[batch, positions, classes]`."""
        return self.logits(encoding.tagger_states)

    def get_axes(self) -> Axes:
        """Returns the class axis of the kernel and the bias."""
        return get_class_axes(self.logits, self.classes)


class FeatureHead(TagHead):
    """Classifies each single feature as present or absent.

    The thousands of distinct FEATS values thereby share weights.

    Args:
        feats_values: The complete values of the FEATS column, which the targets index.
    """

    def __init__(self, feats_values: Vocabulary, **kwargs: Any) -> None:
        super().__init__(build_feature_vocabulary(feats_values), **kwargs)
        self.feats_values = feats_values
        self.logits.bias_initializer = keras.initializers.Constant(_INITIAL_FEATURE_BIAS)

    def compute_loss(self, targets: Tensor, logits: Tensor) -> Tensor:
        """Returns the binary cross-entropy of `logits`, summed over features and `targets`."""
        binary_targets = self._expand_targets(targets)
        losses = ops.sum(ops.binary_crossentropy(binary_targets, logits, from_logits=True), axis=2)
        return ops.sum(ops.where(targets >= 0, losses, 0.0))

    def compare_predictions(self, targets: Tensor, logits: Tensor) -> Tensor:
        """Returns whether the positive `logits` are exactly the features of each of `targets`."""
        return ops.all((logits > 0) == (self._expand_targets(targets) > 0), axis=2)

    def _expand_targets(self, targets: Tensor) -> Tensor:
        has_feature = build_membership_matrix(self.feats_values, self.classes)  # [values, features]
        return ops.take(has_feature, ops.maximum(targets, 0), axis=0)


def create_tag_heads(config: Config, featurizer: Featurizer, encoder: Any) -> list[Head]:
    """Returns a head for each column in `featurizer.tags`, named after that column."""
    head_classes = {"feats": FeatureHead} if config.separate_features else {}
    return [
        head_classes.get(column, TagHead)(vocabulary, name=column)
        for column, vocabulary in featurizer.tags.items()
    ]
