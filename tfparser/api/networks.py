"""Builds, loads and saves the Keras networks of models. Each function imports TensorFlow."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tfparser.api.models import PathLike, open_trained_model
from tfparser.config.keys import ARCHITECTURE_KEYS, AUTO, Config
from tfparser.config.overrides import ConfigOverrides
from tfparser.errors import Parameter, ParameterError
from tfparser.storage.model_directory import ModelDirectory, validate_destination
from tfparser.training.checkpoints import validate_checkpoint_directory
from tfparser.training.cluster import Cluster
from tfparser.training.data.corpora import TrainingData
from tfparser.training.recipes import get_recipe
from tfparser.training.transfer.strategies import FineTuning, FromScratch, TransferStrategy
from tfparser.training.workflow import add_backbone
from tfparser.utils.runtime import prepare_tensorflow

if TYPE_CHECKING:
    from tfparser.network.model import Network
    from tfparser.training.data.datasets import NetworkOrigin, Sentences


def build_network(
    dataset: Sentences,
    preset: str = "default",
    *,
    like: PathLike | None = None,
    lang: str | None = None,
    config: PathLike | None = None,
    set: str | Mapping[str, Any] = "",
    given_tags: bool = False,
) -> Network:
    """Creates a tagger and parser with random weights, as a `keras.Model`.

    It computes under Keras's global dtype policy, unless the config key `precision` is set.
    The config key `seed` is passed to `keras.utils.set_random_seed`.

    Args:
        dataset: The training sentences, from which the vocabularies are built: records of the TFDS
            builder, the path of a CoNLL-U file, or `Sentence` objects.
        preset: The name of a set of config values.
        like: A model whose architecture to use and whose vocabularies to extend, so that
            `transfer_weights` can copy all of its weights.
        lang: The language of `dataset`. The default is that of its treebank.
        config: A TOML file of config values, which override the preset.
        set: Config values that override the file, as a mapping or as `key=value,key=value`.
        given_tags: Whether the network reads UPOS from its input instead of predicting tags.

    Returns:
        The network. Its `prepare_dataset` converts sentences to examples for `fit`.

    Raises:
        TfparserError: If the config or the data is invalid, or `like` is not a trained model.
    """
    overrides = ConfigOverrides.from_options(preset, config, set, given_tags)
    transfer = _select_transfer_strategy(like, lang)
    source_config = transfer.source.config if transfer.source else None
    base_config = overrides.build_config(source_config)
    prepare_tensorflow(base_config.has_backbone)
    from tfparser.training.tasks import build_parser_network

    origin = _read_origin(dataset, lang, base_config, transfer)
    model_config = overrides.build_config(source_config, get_recipe(origin.data, origin.transfer))
    precision = _get_global_policy() if model_config.precision == AUTO else model_config.precision
    network = build_parser_network(origin.data, model_config, origin.transfer, precision)
    network.origin = origin
    return network


def load_network(model: PathLike | None = None) -> Network:
    """Loads the tagger and parser of a model as a `keras.Model`, under the global dtype policy.

    Args:
        model: A model directory, or the name of a bundled model. The default is the English one.

    Returns:
        The network, with its trained weights. Its `featurizer` converts sentences to its inputs.

    Raises:
        ModelError: If the model does not exist, is damaged, or is an export.
    """
    trained_model = open_trained_model(model)
    prepare_tensorflow()
    from tfparser.network import storage

    network = storage.load_network(trained_model, precision=_get_global_policy())
    network.origin = trained_model
    return network


def transfer_weights(source: Network, target: Network) -> str:
    """Copies the weights of the layers that two networks share, matching rows by vocabulary entry.

    A word that `source` lacks gets its embedding of the unknown word, and a class that it lacks
    gets the mean of its classes.

    Args:
        source: The network to read.
        target: The network to change, usually from `build_network(dataset, like=...)`.

    Returns:
        A report of the copied and the new rows of each vocabulary.

    Raises:
        ParameterError: If the networks have different architectures. `target` is then unchanged.
    """
    from tfparser.training.transfer.weights import copy_network_weights

    for key in ARCHITECTURE_KEYS:
        expected, actual = getattr(source.config, key), getattr(target.config, key)
        if actual != expected and not key.startswith(("inputs", "tags", "segmenter")):
            raise ParameterError(
                t"{Parameter('target')} has {key}={actual}, but {Parameter('source')} has "
                t"{expected}. Pass the source's model to `build_network` as {Parameter('like')}."
            )
    return "\n".join(copy_network_weights(source, target))


def save_network(
    network: Network,
    *,
    out: PathLike,
    like: PathLike | None = None,
    dataset: Sentences | None = None,
    overwrite: bool = False,
) -> Path:
    """Writes a model directory that has the weights of a Keras network.

    A network from `load_network` keeps the segmenter and the dictionaries of its model. For one
    from `build_network`, this trains a segmenter on the same sentences, and then fits the
    dictionaries and removes contact details, as `train` does. A network from a `.keras` file needs
    `like` or `dataset`.

    Args:
        network: The network, whose weights may have been changed.
        out: The directory to write.
        like: The model that `network` was loaded from. With `dataset`, the `like` of
            `build_network`.
        dataset: The sentences that `network` was built from.
        overwrite: Whether to replace an existing model in `out`.

    Returns:
        The path of the new model directory, which `load` accepts.

    Raises:
        ModelError: If `like` does not exist, is damaged, or is an export.
        ParameterError: If `out` exists and cannot be replaced, or `like` or `dataset` is missing or
            does not match `network`.
    """
    from tfparser.exporting.onnx import models
    from tfparser.training.run import train_model

    output_directory, origin = Path(out).expanduser(), network.origin
    validate_destination(output_directory, overwrite)
    if dataset is not None:
        origin = _read_origin(dataset, None, network.config, _select_transfer_strategy(like, None))
        _validate_vocabularies(network, origin)
    elif like:
        origin = open_trained_model(like)
    if origin is None:
        raise ParameterError(
            t"A network from a `.keras` file needs {Parameter('dataset')}, the sentences that it "
            t"was built from, or {Parameter('like')}, the model that it was loaded from."
        )
    if isinstance(origin, ModelDirectory):
        models.save_network(network, origin, output_directory, overwrite)
        return output_directory
    validate_checkpoint_directory(output_directory, resume=False, overwrite=overwrite)
    train_model(
        origin.data,
        network.config,
        output_directory,
        transfer=origin.transfer,
        resume=False,
        overwrite=overwrite,
        cluster=Cluster(),
        trained_parser=network,
    )
    return output_directory


def _select_transfer_strategy(like: PathLike | None, lang: str | None) -> TransferStrategy:
    return FineTuning(open_trained_model(like).select_language(lang)) if like else FromScratch()


def _read_origin(
    dataset: Sentences, lang: str | None, config: Config, transfer: TransferStrategy
) -> NetworkOrigin:
    from tfparser.training.data.datasets import NetworkOrigin, read_corpus

    corpus = read_corpus(dataset, lang)
    corpus.validate_annotation(config.input_columns)
    data = add_backbone(TrainingData([corpus]), config, transfer)
    return NetworkOrigin(data, transfer.compare_languages(data))


def _validate_vocabularies(network: Network, origin: NetworkOrigin) -> None:
    from tfparser.training.tasks import fit_parser_featurizer

    expected = fit_parser_featurizer(origin.data, network.config, origin.transfer)
    if expected.treebanks != network.featurizer.treebanks or any(
        set(vocabulary.entries) != set(network.featurizer.inputs[name].entries)
        for name, vocabulary in expected.inputs.items()
    ):
        raise ParameterError(
            t"{Parameter('network')} was built from other data. Pass the {Parameter('dataset')} "
            t"and the {Parameter('like')} that `build_network` received."
        )


def _get_global_policy() -> str:
    import keras

    return keras.config.dtype_policy().name
