"""Splits values of FEATS into single features, such as `Case=Nom`."""

import numpy as np
from numpy.typing import NDArray

from tfparser.preprocessing.vocabulary import Vocabulary
from tfparser.text.word import BLANK


def split_features(feats: str) -> list[str]:
    """Returns the single features of `feats`, a value of the FEATS column."""
    return [] if feats == BLANK else feats.split("|")


def build_feature_vocabulary(values: Vocabulary) -> Vocabulary:
    """Returns a vocabulary of the single features that occur in the FEATS `values`."""
    return Vocabulary(feature for feats in values.entries for feature in split_features(feats))


def build_membership_matrix(values: Vocabulary, features: Vocabulary) -> NDArray[np.float32]:
    """Returns a `[values, features]` matrix that is 1 where the FEATS value has the feature."""
    matrix = np.zeros((len(values.entries), len(features.entries)), np.float32)
    for row, feats in zip(matrix, values.entries, strict=True):
        row[features.get_classes(split_features(feats))] = 1
    return matrix
