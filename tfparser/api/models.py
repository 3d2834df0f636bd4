"""Loads, saves and exports models."""

import os
from dataclasses import replace
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from tfparser.errors import (
    ModelError,
    Parameter,
    ParameterError,
    create_unknown_name_error,
    require_extra,
)
from tfparser.exporting.destination import validate_export_directory
from tfparser.inference.backends.remote import DEFAULT_TIMEOUT, connect_to_server
from tfparser.inference.backends.signatures import Predict
from tfparser.inference.language_router import IdentifyingRouter
from tfparser.inference.loading import LoadedModel
from tfparser.inference.options import GPU, ParserOptions
from tfparser.inference.parser import ModelReference, Parser
from tfparser.inference.pipeline import Pipeline
from tfparser.preprocessing.batches import Boundaries, Encoding
from tfparser.storage.bundled_models import (
    AUTO,
    ENGLISH,
    MULTI,
    list_student_languages,
    locate_model,
)
from tfparser.storage.exports import Export
from tfparser.storage.migrations import has_stored_graphs
from tfparser.storage.model_directory import GRAPHS_FILE, PARSER, SEGMENTER, ModelDirectory
from tfparser.storage.weights import FLOAT32, INT8, PRECISIONS, Graphs
from tfparser.text.word import UPOS_TAGS
from tfparser.utils.disk_cache import load_cached_file
from tfparser.utils.runtime import prepare_tensorflow
from tfparser.version import __version__

type PathLike = str | os.PathLike[str]

_PROBE_TIMEOUT = 2.0  # seconds


def open_model(model: PathLike | None) -> ModelDirectory:
    """Reads everything but the weights of `model`: a directory, an export or a bundled model."""
    _, path, language = locate_model(model)
    exported = Export.find(path)
    return (exported.model if exported else ModelDirectory.open(path)).select_language(language)


def load(
    model: PathLike | None = None,
    *,
    treebank: str | None = None,
    precision: str | None = None,
    server: str | None = None,
    name: str | None = None,
    timeout: float = DEFAULT_TIMEOUT,
    device: str | None = None,
    enhanced: bool = False,
    lexicon: PathLike | None = None,
    abbreviations: PathLike | None = None,
) -> Parser:
    """Loads a model for parsing.

    Args:
        model: A model directory, an export, or the name of a bundled model, such as `"en"`,
            `"de-accurate"` or `"multi"`. The default, `"auto"`, parses each paragraph with the
            small bundled model of its language.
        treebank: For a model of several treebanks, the one whose conventions to follow.
        precision: `"int8"`, the default, or `"float32"`. An export, and any model on a GPU,
            always runs in float32.
        server: The URL of the TF Serving instance that runs an export's encoder.
        name: The model's name on `server`; by default that of the export's directory.
        timeout: Seconds for each request to `server`.
        device: `"cpu"`, the default, or `"gpu"`, which runs the Keras networks in TensorFlow.
        enhanced: Whether to fill DEPS with enhanced dependencies.
        lexicon: A UTF-8 file whose lines have a form, a lemma, a UPOS and optional FEATS,
            separated by tabs. Its entries override the model's predictions.
        abbreviations: A UTF-8 file with one abbreviation on each line. Each is one token, and does
            not end a sentence.

    Returns:
        A parser, which several threads may share.

    Raises:
        ModelError: If the model does not exist or is damaged.
        ParameterError: If an argument is invalid, or conflicts with another, or if `device` is
            `"gpu"` and TensorFlow finds none.
        InputError: If the file `lexicon` or `abbreviations` is malformed.
    """
    if name and not server:
        raise ParameterError(
            t"{Parameter('name')} requires {Parameter('server')}. Received: {name=}."
        )
    if precision not in (None, *PRECISIONS):
        raise create_unknown_name_error(Parameter("precision"), str(precision), PRECISIONS)
    if device == GPU and (server or precision == INT8):
        conflict = Parameter("server") if server else Parameter("precision", precision)
        raise ParameterError(
            t"{Parameter('device', device)} runs the networks on this machine in float32, "
            t"so it cannot be combined with {conflict}."
        )
    valid_tags = set(UPOS_TAGS)
    if lexicon and not locate_model(model).is_bundled:
        valid_tags.update(open_model(model).featurizer.upos.entries)
    options = ParserOptions.from_arguments(device, enhanced, lexicon, abbreviations, valid_tags)
    return _load_parser(model, treebank, precision, server, name, timeout, options)


def _load_parser(
    model: PathLike | None,
    treebank: str | None,
    precision: str | None,
    server: str | None,
    name: str | None,
    timeout: float,
    options: ParserOptions,
) -> Parser:
    location, probe = locate_model(model), None
    arguments = (treebank, precision, server, name, timeout, options)
    if options.uses_gpu:
        _validate_gpu()

    def create_reference(model_name: str, path_or_name: str, version: str) -> ModelReference:
        reload = partial(_reload_parser, path_or_name, version, *arguments)
        return ModelReference(model_name, version, reload)

    if exported := Export.find(path := location.path):
        if precision == INT8:
            raise ParameterError(
                t"{path} is an export, which runs in float32 only. "
                t"Received: {Parameter('precision', precision)}."
            )
        loaded = LoadedModel.from_export(
            exported.model, _create_predict_function(exported, server, name, timeout)
        )
        path, version = exported.path, exported.path.name
        if server:
            predict_once = connect_to_server(
                exported, server, name, min(timeout, _PROBE_TIMEOUT), retries=False
            )
            probe = LoadedModel.from_export(exported.model, predict_once).probe_encoder
    elif server:
        raise ParameterError(
            t"{Parameter('server')} needs an export, but {path} is not one. "
            t"Create one with `export`."
        )
    elif model in (None, AUTO) and location.is_bundled:
        router = _create_auto_router(path.parent, treebank, precision, options)
        return Parser(router, create_reference(AUTO, AUTO, __version__))
    else:
        is_shared = location.is_bundled and path.name == MULTI
        loaded = (_load_shared_model if is_shared else _load_model)(
            path, precision or INT8, options.device
        )
        version = loaded.version
    treebank = treebank or loaded.model.featurizer.languages.get(location.language or "")
    parser = replace(loaded, name=location.name, version=version, options=options).create_parser(
        treebank
    )
    path_or_name = location.name if location.is_bundled else str(path.resolve())
    return replace(
        parser, model=create_reference(location.name, path_or_name, version), probe=probe
    )


def _validate_gpu() -> None:
    prepare_tensorflow()
    from tfparser.network import precision

    if not precision.has_gpu():
        raise ParameterError(
            t"{Parameter('device', GPU)} needs a GPU, but TensorFlow finds none. Check the NVIDIA "
            t"driver and CUDA_VISIBLE_DEVICES, and install tfparser with its extra `gpu`."
        )


def _create_auto_router(
    bundled_directory: Path,
    english_treebank: str | None,
    precision: str | None,
    options: ParserOptions,
) -> IdentifyingRouter:
    def load_pipeline(language: str) -> Pipeline:
        loaded = _load_model(bundled_directory / language, precision or INT8, options.device)
        loaded = replace(loaded, options=options)
        pipeline = loaded.create_pipeline(english_treebank if language == ENGLISH else None)
        return replace(pipeline, language=language, model_name=language)

    router = IdentifyingRouter(list_student_languages(), load_pipeline, ENGLISH, options=options)
    if english_treebank:
        router.select_pipeline(ENGLISH)  # validates the name
    return router


def export(model: PathLike, out: PathLike | None = None) -> Path:
    """Writes a model as a SavedModel for TF Serving. This requires the extra `serving`.

    Args:
        model: A model directory, or the name of a bundled model.
        out: The directory that receives the next numbered version. The default is
            `exports/NAME`. Its parent receives a `models.config` that lists all exports there.

    Returns:
        The directory of the new version.

    Raises:
        ModelError: If the model does not exist, is damaged, or is already an export.
        ParameterError: If `out` cannot hold an export of this model.
    """
    trained_model = open_trained_model(model)
    output_directory = Path(out or Path("exports", locate_model(model).name)).expanduser().resolve()
    validate_export_directory(output_directory, trained_model)
    prepare_tensorflow()
    with require_extra("serving"):
        from tfparser.exporting.exporter import export_model
    reference = LoadedModel.from_graphs(trained_model, _load_graphs(trained_model), FLOAT32)
    return export_model(trained_model, reference.create_parser(), output_directory)


def _create_predict_function(
    export: Export, server: str | None, name: str | None, timeout: float
) -> Predict:
    prepare_tensorflow()
    if server:
        return connect_to_server(export, server, name, timeout)
    from tfparser.inference.backends.saved_model import load_saved_model

    return load_saved_model(export.path)


@lru_cache(16)
def _reload_parser(model: str, version: str, *arguments: Any) -> Parser:
    """Loads `model` for an unpickled parser, and checks that it still has `version`."""
    parser = _load_parser(model, *arguments)
    if not parser.model or parser.model.version != version:
        raise ModelError(f"The model {model} has changed since it was loaded.")
    return parser


def _load_model(path: Path, precision: str, device: str) -> LoadedModel:
    model = ModelDirectory.open(path)
    if device == GPU:
        loaded = _load_keras_networks(model)
    else:
        loaded = LoadedModel.from_graphs(model, _load_graphs(model), precision)
    return replace(loaded, version=model.compute_fingerprint()[:12])


def _load_keras_networks(model: ModelDirectory) -> LoadedModel:
    """Loads the networks of `model` on TensorFlow's default device, which is the first GPU."""
    from tfparser.inference.backends.keras_network import create_keras_backend
    from tfparser.network.storage import load_network

    encoder, segmenter = create_keras_backend(load_network(model, PARSER), Encoding), None
    if model.segmenter_featurizer:
        segmenter = create_keras_backend(load_network(model, SEGMENTER), Boundaries)
    return LoadedModel(model, encoder, segmenter, model.load_weights(PARSER).exclude_encoder())


# All names of the multilingual model run on one copy of its backbone.
_load_shared_model = cache(_load_model)


def _load_graphs(model: ModelDirectory) -> Graphs:
    """Returns the graphs of `model`. If it stores none, they are compiled into the cache."""
    if has_stored_graphs(model.format_version):
        return Graphs.load(model.path / GRAPHS_FILE)

    def write_graphs(path: Path) -> None:
        prepare_tensorflow()
        from tfparser.exporting.onnx.models import compile_model

        compile_model(model).save(path)

    return load_cached_file(
        Path(__version__, f"{model.compute_fingerprint()}.npz"), write_graphs, Graphs.load
    )


def open_trained_model(model: PathLike | None) -> ModelDirectory:
    """Opens `model` like `open_model`, but raises `ModelError` for an export."""
    _, path, language = locate_model(model)
    if Export.find(path):
        raise ModelError(f"{path} is an export. Pass the model directory that `train` wrote.")
    return ModelDirectory.open(path).select_language(language)
