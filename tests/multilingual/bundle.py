"""Builds a directory of bundled models whose `multi` has a tiny backbone."""

import shutil
from dataclasses import replace

from scripts.multilingual.pooling import pool_by_language
from tests.accurate.backbones import create_backbone_config, write_backbone
from tests.helpers import TRAIN
from tests.training.languages import FOREIGN
from tfparser.backbones.backbone import Backbone
from tfparser.config.overrides import ConfigOverrides
from tfparser.exporting.onnx.models import save_model
from tfparser.storage import bundled_models
from tfparser.storage.model_directory import ModelDirectory
from tfparser.training.cluster import Cluster
from tfparser.training.data.corpora import TrainingData, load_corpus_files
from tfparser.training.run import train_model


def write_bundle(directory):
    """Writes models into `directory`. `multi` is trained on English and a synthetic "Russian"."""
    (directory / "ru_own.conllu").write_text(FOREIGN, "utf-8")
    corpora = [
        load_corpus_files([TRAIN], [], "utf-8", "en"),
        load_corpus_files([directory / "ru_own.conllu"], [], "utf-8", "ru"),
    ]
    backbone = write_backbone(directory / "backbone")
    overrides = create_backbone_config(
        backbone, separate_features=True, tags=("upos", "feats", "lemma")
    )
    overrides |= {"epochs": 60, "segmenter_epochs": 20, "dropout": 0, "augmentation": 0}
    overrides |= {"learning_rate": 0.015, "segmenter_learning_rate": 0.015}
    train_model(
        TrainingData(corpora, backbone=Backbone.from_name(str(backbone))),
        ConfigOverrides.from_options("accurate", settings=overrides).build_config(),
        directory / "trained",
        resume=False,
        overwrite=False,
        cluster=Cluster(),
    )
    trained = ModelDirectory.open(directory / "trained")
    english, foreign = ({corpus.name: corpus.train} for corpus in corpora)
    model = pool_by_language(trained, {"en": english, "ru": foreign, "de": foreign})
    row = {"test_file": "test.conllu", "test_words": 5_000, "las": 50.0}
    scores = [
        {"name": "en-accurate", "lang": "en", "training_words": 20_000} | row,
        {"name": "ru-accurate", "lang": "ru", "training_words": 18} | row,
        {"name": "de-accurate", "lang": "de", "training_words": 20_000} | row,
        {"name": "multi", "lang": "tt", "training_words": 0} | row,
    ]
    model = replace(model, provenance=replace(model.provenance, language_scores=scores))
    weights = {name: trained.load_weights(name) for name in trained.networks}
    save_model(model.replace_path(directory / "bundled/multi"), weights, overwrite=False)
    for name in ("en", "de"):
        shutil.copytree(bundled_models.BUNDLED_DIRECTORY / name, directory / "bundled" / name)
    return directory / "bundled"
