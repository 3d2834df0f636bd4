"""Builds small networks with random weights, one for each way of combining the layers."""

from dataclasses import replace
from functools import cache

import numpy as np

from tests.helpers import TRAIN, create_tiny_config
from tfparser import read_conllu
from tfparser.network.model import Network
from tfparser.preprocessing.featurizer import Featurizer, SourceModel

SENTENCES = list(read_conllu(TRAIN))[:8]
TREEBANKS = {"one": SENTENCES[:4], "two": SENTENCES[4:]}
VARIANTS = {
    "default": {"shared_lstm_dims": (8, 8), "parser_lstm_dims": (8,)},
    "character lstm": {"character_encoder": "lstm", "tagger_lstm_dims": (8,), "activation": "tanh"},
    "all columns": {
        "inputs": ("form", "lemma", "upos", "xpos"),
        "arc_dims": (8, 6),
        "system": "arc_eager",
    },
    "stacked": {"label_dims": (8, 6)},
    "vectors": {"lstm_wiring": "plain", "shared_lstm_dims": (), "parser_lstm_dims": (8, 8)},
    "no tags": {"inputs": ("characters",), "tags": (), "buffer_window": 0},
}


def randomize_weights(network, stddev=0.3):
    """Replaces all weights of `network`, since zero biases would hide a leak from the padding."""
    rng = np.random.default_rng(0)
    network.set_weights([rng.normal(0, stddev, weight.shape) for weight in network.get_weights()])
    return network


@cache
def build_variant(name):
    """Returns the shared network for the key `name` of `VARIANTS`. Do not modify it."""
    config = create_tiny_config(**VARIANTS[name])
    featurizer = Featurizer.fit(TREEBANKS, config)
    if name == "stacked":
        featurizer = replace(featurizer, source=SourceModel(config, featurizer))
    if name == "vectors":
        featurizer = featurizer.add_pretrained_input(["the", "a", "."], 5)
    return randomize_weights(Network(config, featurizer))
