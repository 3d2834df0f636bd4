"""Trains the multilingual model, starting from the weights of an earlier one."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scripts.multilingual.sampling import compute_treebank_weights, split_held_out
from scripts.multilingual.treebanks import Treebank, build_corpora
from tfparser import Sentence
from tfparser.backbones.backbone import Backbone
from tfparser.config.keys import Config
from tfparser.config.overrides import ConfigOverrides
from tfparser.storage.model_directory import PARSER, ModelDirectory
from tfparser.training.checkpoints import get_checkpoint_directory
from tfparser.training.cluster import Cluster
from tfparser.training.data.corpora import TrainingData
from tfparser.utils.atomic import create_file_atomically
from tfparser.utils.runtime import prepare_tensorflow

if TYPE_CHECKING:
    from tfparser.training.loop import Task

# Wider than the preset `accurate`, with adapters on every layer. The schedule needs a GPU.
SETTINGS = {
    "tags": ("upos", "feats", "lemma"),
    "separate_features": True,
    "backbone_layers": 9,
    "adapted_layers": 9,
    "adapter_dim": 256,
    "piece_dim": 512,
    "spelling_dim": 192,
    "treebank_dim": 48,
    "shared_lstm_dims": (256, 256),
    "tagger_dim": 256,
    "arc_dims": (256,),
    "label_dims": (256,),
    "segmenter_dim": 128,
    "augmentation": 0.04,
    "dropout": 0.22,
    "arc_dropout": 0.15,
    "label_dropout": 0.15,
    "word_dropout": 0.08,
    "segmenter_dropout": 0.1,
    "treebank_dropout": 0.15,
    "learning_rate": 0.003,
    "batch_words": 7_000,
    "max_epoch_words": 4_000_000,
    "epochs": 30,
    "segmenter_epochs": 6,
}

_ACCURACY_FILE = "held_out_accuracy.json"  # beside the checkpoints, so that a run can resume


def train_multilingual(
    data: Mapping[str, Sequence[Treebank]],
    start_model: ModelDirectory,
    output_directory: Path,
    overrides: Mapping[str, Any],
) -> None:
    """Trains the multilingual model, or resumes its interrupted run.

    Args:
        data: Each language's treebanks, with the main one first.
        start_model: The model whose weights initialize the networks.
        output_directory: Where to write the model.
        overrides: Config values that replace those of `SETTINGS`.
    """
    config = ConfigOverrides.from_options(
        "accurate", settings={**SETTINGS, **overrides}
    ).build_config()
    corpora, treebank_names, held_out = [], {}, {}
    for language, (main, *others) in data.items():
        train, held_out[language] = split_held_out(main.train)
        language_corpora = build_corpora([replace(main, train=train), *others])
        treebank_names[language] = [corpus.name for corpus in language_corpora]
        corpora += language_corpora

    def prepare_task(task: Task) -> Task:
        from scripts.multilingual.warm_start import copy_weights
        from tfparser.network.storage import load_network

        copy_weights(load_network(start_model, task.name), task.network)
        if task.name != PARSER:
            return task
        path = get_checkpoint_directory(output_directory) / _ACCURACY_FILE
        reweight = _build_reweighting_hook(task, treebank_names, held_out, path)
        return replace(task, starts_trained=True, before_epoch=reweight)

    training_data = TrainingData(corpora, backbone=Backbone.from_name(config.backbone))
    train_or_resume(training_data, config, output_directory, prepare_task)


def train_or_resume(
    data: TrainingData,
    config: Config,
    output_directory: Path,
    prepare_task: Callable[[Task], Task] = lambda task: task,
) -> None:
    """Trains a model into `output_directory`, from its last checkpoint if there is one."""
    prepare_tensorflow(config.has_backbone)
    from tfparser.training.run import train_model

    train_model(
        data,
        config,
        output_directory,
        resume=get_checkpoint_directory(output_directory).exists(),
        overwrite=True,
        cluster=Cluster(),
        prepare_task=prepare_task,
    )


def _build_reweighting_hook(
    task: Task,
    treebank_names: Mapping[str, Sequence[str]],
    held_out: Mapping[str, list[Sentence]],
    path: Path,
) -> Callable[[int, int], None]:
    """Returns a `Task.before_epoch` that scores `held_out` and sets the treebanks' weights."""
    from tfparser.training.data.parser_examples import ParserExamples
    from tfparser.training.tasks import build_parser_factory, score_parser

    examples, get_parser = task.batches, build_parser_factory(task.network)
    assert isinstance(examples, ParserExamples)

    def reweight(finished_batch_count: int, epoch_batch_count: int) -> None:
        history = json.loads(path.read_bytes()) if path.exists() else []
        history[finished_batch_count // epoch_batch_count :] = [
            {
                language: score_parser(get_parser(treebank_names[language][0]), gold)["LAS"] / 100
                for language, gold in held_out.items()
                if gold
            }
        ]
        with create_file_atomically(path) as temporary_path:
            temporary_path.write_text(json.dumps(history))
        examples.mixture.set_weights(
            list(compute_treebank_weights(treebank_names, history).values())
        )

    return reweight
