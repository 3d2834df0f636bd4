"""Copies weights between networks, matching layers by path and rows by vocabulary entry."""

from collections.abc import Iterator, Mapping

import keras
import numpy as np
from numpy.typing import NDArray

from tfparser.errors import ParameterError
from tfparser.network.axes import Axes
from tfparser.network.model import Network
from tfparser.network.segmenter import SegmenterNetwork
from tfparser.network.storage import AnyNetwork, get_stored_variables, load_network
from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT, TREEBANK_INPUT, UNKNOWN_ID
from tfparser.storage.model_directory import SEGMENTER, ModelDirectory
from tfparser.text.sentence import Sentence

# Maps path prefixes of the source network to those of a stacked network. The first match applies.
# The stacked network's other layers keep their random weights.
_STACKED_PREFIXES = {
    "network/encoder/": "network/encoder/source/",
    "network/moves/first/": "network/moves/source/",
    "network/labels/first/": "network/labels/source/",
    "network/moves/": "network/moves/",
    "network/labels/": "network/labels/",
}
_IDENTICAL_PREFIXES = {"": ""}
_TAG_VECTOR_SCALE = 2.0  # a mean of many word vectors has a smaller norm than each of them


def copy_parser_weights(source_model: ModelDirectory, network: Network) -> list[str]:
    """Copies the parser of `source_model` into `network`, and returns log lines about it."""
    return copy_network_weights(load_network(source_model), network)


def copy_network_weights(source: Network, network: Network) -> list[str]:
    """Copies the weights of `source` into `network`, and returns log lines about them."""
    treebank = source.featurizer.treebank if source.featurizer.languages else None
    report = _copy_weights(source, network, _IDENTICAL_PREFIXES, treebank)
    if "upos" in network.featurizer.inputs and "upos" not in source.featurizer.inputs:
        _initialize_tag_input(network, source)
    return report


def copy_stacked_weights(source_model: ModelDirectory, network: Network) -> list[str]:
    """Copies the parser of `source_model` into the stacked `network`, and returns log lines."""
    source = load_network(source_model)
    return _copy_weights(source, network, _STACKED_PREFIXES, _get_treebank(source_model))


def copy_segmenter_weights(source_model: ModelDirectory, network: SegmenterNetwork) -> list[str]:
    """Copies the segmenter of `source_model` into `network`, and returns log lines about it."""
    source = load_network(source_model, SEGMENTER)
    return _copy_weights(source, network, _IDENTICAL_PREFIXES, _get_treebank(source_model))


def _get_treebank(model: ModelDirectory) -> str | None:
    """Returns the selected treebank of a multilingual model, and None for any other model."""
    return model.featurizer.treebank if model.featurizer.languages else None


def _copy_weights(
    source: AnyNetwork, target: AnyNetwork, prefixes: Mapping[str, str], treebank: str | None
) -> list[str]:
    """A new treebank gets the source's embedding of `treebank`, or else of the unknown one."""
    source_weights = {
        _map_path(weight.path, prefixes): weight for weight in get_stored_variables(source)
    }
    source_axes, target_axes = source.get_axes(), target.get_axes()
    target_weights = get_stored_variables(target)
    copied_weights = [weight for weight in target_weights if weight.path in source_weights]
    aligned_values = []
    for weight in copied_weights:
        source_weight = source_weights[weight.path]
        values = source_weight.numpy()
        if weight.path in target_axes:
            if weight.path.endswith(f"/{TREEBANK_INPUT}/embeddings") and treebank:
                values = values.copy()
                values[UNKNOWN_ID] = values[
                    source.featurizer.inputs[TREEBANK_INPUT].get_id(treebank)
                ]
            values = target_axes[weight.path].align_values(values, source_axes[source_weight.path])
        if values.shape != tuple(weight.shape):
            raise ParameterError(
                f"The layer {_get_layer_name(weight)} cannot take another input: it needs weights "
                f"of shape {tuple(weight.shape)}, and the source model has {values.shape}."
            )
        aligned_values.append(values)
    for weight, values in zip(copied_weights, aligned_values, strict=True):
        weight.assign(values)

    fraction = _count_parameters(copied_weights) / _count_parameters(target_weights)
    report = [f"Copied into the {target.name}: layers that hold {fraction:.0%} of its weights."]
    new_weights = [weight for weight in target_weights if weight.path not in source_weights]
    if new_layers := [_get_layer_name(weight).partition("/")[0] for weight in new_weights]:
        report.append(f"  New layers in: {', '.join(dict.fromkeys(new_layers))}.")
    return [*report, *_summarize_vocabularies(copied_weights, target_axes, source_axes)]


def _map_path(path: str, prefixes: Mapping[str, str]) -> str | None:
    for source_prefix, target_prefix in prefixes.items():
        if path.startswith(source_prefix):
            return target_prefix + path.removeprefix(source_prefix)
    return None


def _summarize_vocabularies(
    weights: list[keras.Variable], target_axes: Axes, source_axes: Axes
) -> Iterator[str]:
    for weight in weights:
        if (
            (axis := target_axes.get(weight.path))
            and axis.category != "inputs"
            and weight.ndim == 2
        ):
            names = axis.names[RESERVED_ID_COUNT:] if axis.category == "ids" else axis.names
            copied_count = len(set(names).intersection(source_axes[weight.path].names))
            new_count = len(names) - copied_count
            layer_name = _get_layer_name(weight)
            yield f"  {layer_name}: {copied_count:,} copied by name, {new_count:,} new."


def _get_layer_name(weight: keras.Variable) -> str:
    """Returns `embedder/form` for the path `network/encoder/embedder/form/embeddings`."""
    return "/".join([name for name in weight.path.split("/")[1:-1] if name != "encoder"][:2])


def _count_parameters(weights: list[keras.Variable]) -> int:
    return sum(int(keras.ops.size(weight)) for weight in weights)


def _initialize_tag_input(network: Network, source: Network) -> None:
    """Gives each UPOS input the effect that a typical word with that tag has in `source`.

    `network` has the weights of `source`, and an input `upos` that it does not use yet. Thirty
    sentences are too few to learn that input from random weights.
    """
    mean_vectors = _compute_mean_word_vectors(source)
    if not mean_vectors:
        return
    tag_ids = network.featurizer.inputs["upos"].get_ids(mean_vectors)
    tag_table = network.encoder.embedder.embeddings["upos"].embeddings.numpy()
    word_vectors = np.stack(list(mean_vectors.values()))  # [tags, word_dim]
    centered_vectors = word_vectors - word_vectors.mean(axis=0)
    projection = np.linalg.pinv(tag_table[tag_ids]) @ centered_vectors * _TAG_VECTOR_SCALE
    tag_dim, word_dim = projection.shape

    axes = network.get_axes()
    kernels = zip(
        network.encoder.get_input_kernels(), source.encoder.get_input_kernels(), strict=True
    )
    for kernel, source_kernel in kernels:
        start_index = axes[kernel.path].names.index(("upos", 0))
        values = kernel.numpy()
        values[start_index : start_index + tag_dim] = projection @ source_kernel.numpy()[:word_dim]
        kernel.assign(values)


def _compute_mean_word_vectors(source: Network) -> dict[str, NDArray]:
    """Returns the mean embedding of each tag's example forms."""
    mean_vectors = {}
    for tag, forms in source.featurizer.example_forms.items():
        batch = source.featurizer.vectorize([Sentence.from_forms(forms)])
        mean_vectors[tag] = source.encoder.embedder(batch).numpy()[0, 1:].mean(axis=0)
    return mean_vectors
