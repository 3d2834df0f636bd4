"""The steps of `train` after its arguments are validated: load the data, and run the training."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from tfparser.backbones.backbone import Backbone
from tfparser.config.keys import Config
from tfparser.config.overrides import ConfigOverrides
from tfparser.training.cluster import Cluster
from tfparser.training.data.corpora import Corpus, TrainingData, load_corpus_files, load_treebanks
from tfparser.training.data.folds import Fold, split_folds
from tfparser.training.data.vectors import read_vectors
from tfparser.training.recipes import get_recipe
from tfparser.training.transfer.strategies import TransferStrategy

if TYPE_CHECKING:
    from keras.callbacks import Callback


@dataclass(frozen=True, kw_only=True)
class DataOptions:
    """Selects the annotated data, word vectors and lexicon."""

    lang: str | None  # selects the default treebank
    file_lang: str | None  # the language of the user's files, which may come from a model
    uses_treebanks: bool
    treebanks: list[str]
    release: str | None
    ud_dir: str | PathLike[str] | None
    train_paths: list[Path]
    dev_paths: list[Path]
    vectors_path: Path | None
    lexicon_path: Path | None
    encoding: str
    fold_count: int | None


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """Sets the model to train, the devices to use and the output directory."""

    overrides: ConfigOverrides
    transfer: TransferStrategy
    output_directory: Path
    tensorboard_directory: Path | None
    resume: bool
    overwrite: bool
    mirrored: bool
    cluster: Cluster
    callbacks: Sequence[Callback] = ()


def load_training_data(
    options: DataOptions, run_options: RunOptions
) -> tuple[TrainingData, Sequence[Fold]]:
    """Reads and validates the training data. It does not import TensorFlow for a user's files.

    Args:
        options: The data to read.
        run_options: The model that the data must fit.

    Returns:
        The data, and its cross-validation folds if `options.fold_count` is set.

    Raises:
        TfparserError: If the data is malformed, or does not fit the config or the source model.
    """
    source = run_options.transfer.source
    config = run_options.overrides.build_config(source.config if source else None)
    corpora = _read_corpora(options)
    for corpus in corpora:
        corpus.validate_annotation(config.input_columns)
    vectors = read_vectors(options.vectors_path) if options.vectors_path else None
    data = TrainingData(corpora, vectors).remove_dev_leaks()
    if options.lexicon_path:
        data = data.load_lexicon(options.lexicon_path, options.encoding)
    data = add_backbone(data, config, run_options.transfer)
    source_hashes = source.provenance.sentence_hashes if source else frozenset()
    fold_count = options.fold_count
    folds = [] if fold_count is None else split_folds(data, fold_count, source_hashes)
    run_options.transfer.validate_data(data)
    return data, folds


def add_backbone(data: TrainingData, config: Config, transfer: TransferStrategy) -> TrainingData:
    """Returns `data` with the backbone of the source of `transfer`, or else that of `config`."""
    if not config.has_backbone:
        return data
    inherited_backbone = transfer.source.featurizer.backbone if transfer.source else None
    return replace(data, backbone=inherited_backbone or Backbone.from_name(config.backbone))


def run_training(data: TrainingData, options: RunOptions, folds: Sequence[Fold] = ()) -> None:
    """Trains a model on `data`, and saves it to `options.output_directory`.

    Args:
        data: The result of `load_training_data`, with or without pseudo-labeled text.
        options: The model to train and the devices to use.
        folds: Cross-validation folds, each of which is trained and scored first.
    """
    from tfparser.training.distribution import enter_strategy_scope  # these import TensorFlow
    from tfparser.training.run import train_model

    transfer = options.transfer.compare_languages(data)
    source_config = transfer.source.config if transfer.source else None
    with enter_strategy_scope(options.cluster.size, options.mirrored):
        train_model(
            data,
            options.overrides.build_config(source_config, get_recipe(data, transfer)),
            options.output_directory,
            transfer=transfer,
            folds=folds,
            resume=options.resume,
            overwrite=options.overwrite,
            tensorboard_directory=options.tensorboard_directory,
            cluster=options.cluster,
            callbacks=options.callbacks,
        )


def _read_corpora(options: DataOptions) -> list[Corpus]:
    corpora = []
    if options.train_paths or not options.uses_treebanks:
        corpora.append(
            load_corpus_files(
                options.train_paths, options.dev_paths, options.encoding, options.file_lang
            )
        )
    if options.uses_treebanks:
        corpora += load_treebanks(options.treebanks, options.lang, options.release, options.ud_dir)
    return corpora
