"""Runs one training, from validated data to a saved model directory."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import keras
import tensorflow as tf

from tfparser.config.keys import Config
from tfparser.errors import Parameter, TfparserError
from tfparser.evaluation.models import RAW_TEXT, get_evaluation_setting
from tfparser.exporting.onnx.models import save_model
from tfparser.network.model import Network
from tfparser.network.precision import has_gpu
from tfparser.network.storage import extract_weights, get_stored_variables, load_network
from tfparser.storage.model_directory import HISTORY_FILE, PARSER, ModelDirectory
from tfparser.storage.provenance import Provenance, Scores
from tfparser.training.checkpoints import CheckpointManager, open_checkpoints
from tfparser.training.cluster import Cluster
from tfparser.training.contact_details import remove_contact_details
from tfparser.training.data.corpora import TrainingData
from tfparser.training.data.folds import Fold
from tfparser.training.distillation.pruning import CommonForms
from tfparser.training.loop import Task, fit_task
from tfparser.training.monitor import Monitor
from tfparser.training.run_identity import build_run_identity
from tfparser.training.table_fitting import fit_decoder_tables
from tfparser.training.tasks import (
    build_parser_factory,
    build_parser_task,
    build_segmenter_task,
    score_parser,
    score_parser_on_dev,
)
from tfparser.training.transfer.strategies import FromScratch, TransferStrategy
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)


def train_model(
    data: TrainingData,
    config: Config,
    output_directory: Path,
    *,
    transfer: TransferStrategy | None = None,
    folds: Sequence[Fold] = (),
    resume: bool,
    overwrite: bool,
    tensorboard_directory: Path | None = None,
    cluster: Cluster,
    prepare_task: Callable[[Task], Task] = lambda task: task,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    trained_parser: Network | None = None,
) -> None:
    """Trains a parser and a segmenter under the current `tf.distribute` strategy, and saves them.

    Args:
        data: The validated training data.
        config: The model's config.
        output_directory: The directory of the new model.
        transfer: How the model is initialized. The default is `FromScratch`.
        folds: Cross-validation folds, each of which is trained and scored first.
        resume: Whether to continue from the checkpoints of an interrupted run.
        overwrite: Whether to replace a model in `output_directory`.
        tensorboard_directory: A directory for TensorBoard logs.
        cluster: The training processes. Only the chief saves the model.
        prepare_task: Adjusts the parser's and the segmenter's task before each is fitted.
        callbacks: Keras callbacks for the training of the parser.
        trained_parser: A parser network to save as it is. Only the segmenter is then trained.

    Raises:
        TfparserError: If the run cannot be resumed, training diverges, or the new model has a
            lower dev LAS than its source model.
    """
    transfer = transfer or FromScratch()
    monitor = Monitor(tensorboard_directory if cluster.is_chief else None)
    replica_count = tf.distribute.get_strategy().num_replicas_in_sync
    identity = build_run_identity(data, config, transfer, len(folds), replica_count, has_gpu())
    with open_checkpoints(output_directory, identity, resume, cluster) as checkpoints:
        _log_run_summary(data, transfer, replica_count)
        fold_scores = [
            _score_fold(f"fold {number}", fold, config, transfer, checkpoints, monitor)
            for number, fold in enumerate(folds, 1)
        ]

        parser_scores: Scores = {}
        if (parser_network := trained_parser) is None:
            parser_task = replace(build_parser_task(data, config, transfer), callbacks=callbacks)
            parser_task = prepare_task(parser_task)
            _log_device(parser_task)
            parser_scores = fit_task(parser_task, config, checkpoints, monitor)
            if transfer.source and data.selects_on_dev and config.epochs != 0:
                _validate_improvement(parser_scores, transfer.source, data)
            parser_network = parser_task.network
        networks = {PARSER: parser_network}
        dev_scores = {get_evaluation_setting(config): parser_scores}
        segmenter_featurizer = None
        if config.has_segmenter:
            segmenter_task = prepare_task(build_segmenter_task(data, config, transfer))
            _log_device(segmenter_task)
            dev_scores[RAW_TEXT] = fit_task(segmenter_task, config, checkpoints, monitor)
            segmenter_featurizer = segmenter_task.network.featurizer
            networks[segmenter_task.name] = segmenter_task.network

        if cluster.size > 1:
            _log_weight_agreement(list(networks.values()), cluster)
        if not cluster.is_chief:
            return
        provenance = transfer.merge_provenance(_build_provenance(data, config))
        model = ModelDirectory(
            output_directory,
            config,
            parser_network.featurizer,
            segmenter_featurizer,
            replace(provenance, dev_scores=dev_scores, fold_scores=fold_scores),
        )
        model = _fit_tables(model, data, transfer)
        weights = {name: extract_weights(network) for name, network in networks.items()}
        model, weights = remove_contact_details(model, weights, data.sentences, transfer.source)
        if data.backbone:
            weights = {name: arrays.to_float16() for name, arrays in weights.items()}
        save_model(model, weights, overwrite, {HISTORY_FILE: checkpoints.format_history()})


def _log_run_summary(data: TrainingData, transfer: TransferStrategy, replica_count: int) -> None:
    for line in data.generate_summary():
        _logger.info(line)
    if replica_count > 1:
        _logger.info(f"Each step takes a batch on each of {replica_count} devices.")
    for line in transfer.generate_summary(data):
        _logger.info(line)


def _log_device(task: Task) -> None:
    unit = "words" if task.name == PARSER else "characters"
    batch_size = task.batches.mean_batch_size
    _logger.info(
        f"Training the {task.name} on the {'GPU' if has_gpu() else 'CPU'} in "
        f"{task.network.dtype_policy.name}, in batches of {batch_size:,.0f} {unit}."
    )


def _score_fold(
    name: str,
    fold: Fold,
    config: Config,
    transfer: TransferStrategy,
    checkpoints: CheckpointManager,
    monitor: Monitor,
) -> Scores:
    task = replace(build_parser_task(fold.data, config, transfer), name=name, notes=[])
    fit_task(task, config, checkpoints, monitor)
    parser = build_parser_factory(task.network)(fold.data.corpora[0].name)
    return score_parser(parser, fold.held_out)


def _validate_improvement(scores: Scores, source: ModelDirectory, data: TrainingData) -> None:
    source_las = score_parser_on_dev(build_parser_factory(load_network(source)), data)["LAS"]
    if scores["LAS"] < source_las:
        raise TfparserError(
            t"No model was saved: its dev LAS is {scores['LAS']:.2f}, and that of {source.path} "
            t"is {source_las:.2f}. Check the data, or try again with more {Parameter('epochs')} "
            t"and {Parameter('overwrite', True)}."
        )


def _log_weight_agreement(networks: Sequence[keras.Model], cluster: Cluster) -> None:
    digest = hashlib.sha256()
    for network in networks:
        for weight in get_stored_variables(network):
            digest.update(weight.numpy().tobytes())
    if len(set(cluster.gather_messages(digest.digest()))) == 1:
        _logger.info(f"All {cluster.size} processes ended with the same weights.")
    else:
        _logger.info(
            "The processes ended with different weights, which different hardware can cause. "
            "The chief's weights are saved."
        )


def _build_provenance(data: TrainingData, config: Config) -> Provenance:
    provenance = data.build_provenance()
    if not config.common_forms:
        return provenance
    common_forms = CommonForms.from_sentences(data.sentences, config.common_forms)
    words = [word for word in provenance.common_words.split() if word in common_forms]
    return replace(provenance, common_words=" ".join(words))


def _fit_tables(
    model: ModelDirectory, data: TrainingData, transfer: TransferStrategy
) -> ModelDirectory:
    default_language = model.provenance.languages[0] if transfer.is_same_language else None
    source = transfer.source if transfer.is_domain_adaptation else None
    gold = {corpus.name: corpus.train for corpus in data.corpora}
    languages = {corpus.name: corpus.lang or default_language for corpus in data.corpora}
    return fit_decoder_tables(model, gold, languages, source.featurizer if source else None)
