"""Writes a model as the next version of an export, after verifying that it parses the same."""

import shutil
from collections.abc import Iterable
from pathlib import Path

import tensorflow as tf
from filelock import FileLock
from tensorflow_serving.apis.predict_pb2 import PredictRequest
from tensorflow_serving.apis.prediction_log_pb2 import PredictionLog, PredictLog

from tfparser.backbones.files import TOKENIZER
from tfparser.errors import ModelError
from tfparser.exporting.destination import (
    MODELS_CONFIG,
    update_models_config,
    validate_export_directory,
)
from tfparser.exporting.saved_model import write_saved_model
from tfparser.inference.backends.grpc import build_predict_request
from tfparser.inference.backends.saved_model import load_saved_model
from tfparser.inference.backends.signatures import (
    ENCODER_SIGNATURE,
    SEGMENTER_SIGNATURE,
    PackedOutputs,
)
from tfparser.inference.loading import LoadedModel
from tfparser.inference.parser import Parser
from tfparser.network.storage import load_network
from tfparser.preprocessing.batches import Arrays
from tfparser.preprocessing.samples import generate_synthetic_sentences, join_sentences
from tfparser.storage import exports
from tfparser.storage.model_directory import PARSER, SEGMENTER, ModelDirectory
from tfparser.utils.atomic import create_directory_atomically, remove_temporary_paths
from tfparser.utils.logging import get_logger
from tfparser.utils.runtime import convert_tensorflow_write_errors

_SIGNATURE_BY_NETWORK = {PARSER: ENCODER_SIGNATURE, SEGMENTER: SEGMENTER_SIGNATURE}
_FINGERPRINT_BYTES = 12
_VERIFICATION_LENGTHS = [1, 2, 3, *range(5, 45), 80]
# The fraction of sentences that must parse identically. Rounding can flip a near tie.
_MIN_AGREEMENT = 0.98

_logger = get_logger(__name__)


def export_model(model: ModelDirectory, reference_parser: Parser, output_directory: Path) -> Path:
    """Adds a version to an export, and updates TF Serving's config file in its parent directory.

    Args:
        model: The trained model.
        reference_parser: The float32 parser of `model`, which the export must agree with.
        output_directory: The parent of the version directories.

    Returns:
        The directory of the new version.

    Raises:
        ParameterError: If `output_directory` cannot receive `model`.
        ModelError: If the export parses differently, or TF Serving could not run it.
    """
    output_directory.mkdir(parents=True, exist_ok=True)
    root = output_directory.parent
    with FileLock(root / f".{MODELS_CONFIG}.lock"):
        validate_export_directory(output_directory, model)
        version_numbers = [int(path.name) for path in exports.list_versions(output_directory)]
        version_path = output_directory / str(max(version_numbers, default=0) + 1)
        remove_temporary_paths(output_directory, "[0-9]+")
        # TF Serving loads a version as soon as its directory appears, so that is renamed last.
        with (
            convert_tensorflow_write_errors(output_directory),
            create_directory_atomically(version_path) as temporary_path,
        ):
            _write_version(model, temporary_path)
            requests = _verify_version(
                model, reference_parser, temporary_path, output_directory.name
            )
            _write_warmup_requests(requests, temporary_path / exports.WARMUP_FILE)
        if not update_models_config(root):
            _logger.warning("Did not update %s: it has no generated header.", root / MODELS_CONFIG)
    return version_path


def _write_version(model: ModelDirectory, directory: Path) -> None:
    """Writes the SavedModel, and the files with which a client featurizes and decodes."""
    fingerprint = bytes.fromhex(model.compute_fingerprint())[:_FINGERPRINT_BYTES]
    networks = {_SIGNATURE_BY_NETWORK[name]: load_network(model, name) for name in model.networks}
    write_saved_model(networks, fingerprint, directory)
    with model.replace_path(directory / exports.CLIENT_DIRECTORY).create() as client_directory:
        model.load_weights(PARSER).exclude_encoder().save(
            client_directory / f"{exports.DECODER}.npz"
        )
        (client_directory / exports.FINGERPRINT_FILE).write_text(fingerprint.hex())
        if backbone := model.featurizer.backbone:
            shutil.copyfile(backbone.directory / TOKENIZER, client_directory / TOKENIZER)


def _verify_version(
    model: ModelDirectory, reference_parser: Parser, directory: Path, model_name: str
) -> list[PredictRequest]:
    """Compares the export with `reference_parser`, and returns its last request by signature."""
    predict = load_saved_model(directory)
    last_requests = {}

    def record_and_predict(signature: str, inputs: Arrays) -> PackedOutputs:
        last_requests[signature] = build_predict_request(model_name, signature, inputs)
        return predict(signature, inputs)

    client_model = ModelDirectory.open(directory / exports.CLIENT_DIRECTORY)
    exported_parser = LoadedModel.from_export(client_model, record_and_predict).create_parser()
    expected = _parse_synthetic_input(reference_parser)
    match_count = len(expected & _parse_synthetic_input(exported_parser))
    if match_count < _MIN_AGREEMENT * len(expected):
        raise ModelError(
            f"The export does not parse as {model.path} does: only {match_count} of "
            f"{len(expected)} test sentences match. It was discarded."
        )
    return list(last_requests.values())


def _parse_synthetic_input(parser: Parser) -> set[str]:
    sentences = generate_synthetic_sentences(parser.featurizer, _VERIFICATION_LENGTHS)
    if parser.segmenter:
        sentences += parser.segment([join_sentences(sentences)])
    return {sentence.to_conllu() for sentence in parser.pipe(sentences)}


def _write_warmup_requests(requests: Iterable[PredictRequest], path: Path) -> None:
    with tf.io.TFRecordWriter(str(path)) as writer:
        for request in requests:
            writer.write(PredictionLog(predict_log=PredictLog(request=request)).SerializeToString())
