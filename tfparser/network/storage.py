"""Moves weights between Keras networks and model directories."""

import keras

from tfparser.backbones.backbone import BACKBONE
from tfparser.network.model import Network
from tfparser.network.precision import use_precision
from tfparser.network.segmenter import SegmenterNetwork
from tfparser.storage.model_directory import PARSER, SEGMENTER, ModelDirectory
from tfparser.storage.weights import Weights

type AnyNetwork = Network | SegmenterNetwork


def get_stored_variables(network: keras.Model) -> list[keras.Variable]:
    """Returns the variables of `network` that a model directory stores: all but a backbone's."""
    return [weight for weight in network.weights if not weight.path.startswith(f"{BACKBONE}/")]


def get_weight_path(variable: keras.Variable, network: keras.Model) -> str:
    """Returns the path of `variable` relative to `network`, as models and graphs store it.

    A backbone's variables are shared between networks, and keep their full path.
    """
    return variable.path.removeprefix(f"{network.name}/")


def extract_weights(network: keras.Model) -> Weights:
    """Returns the values of the stored variables of `network`, by path."""
    variables = get_stored_variables(network)
    return Weights({get_weight_path(variable, network): variable.numpy() for variable in variables})


def load_network(
    model: ModelDirectory, name: str = PARSER, precision: str = "float32"
) -> keras.Model:
    """Builds a network of a trained model, and assigns its weights.

    Args:
        model: The model directory.
        name: `PARSER` or `SEGMENTER`.
        precision: The dtype policy. In half precision, a parse depends on the device and the batch.
    """
    with use_precision(precision):
        if name == SEGMENTER and model.segmenter_featurizer:
            network = SegmenterNetwork(model.config, model.segmenter_featurizer)
        else:
            network = Network(model.config, model.featurizer)
    weights = model.load_weights(name)
    for variable in get_stored_variables(network):
        variable.assign(weights[get_weight_path(variable, network)])
    return network
