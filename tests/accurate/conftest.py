"""Fixtures for models with a transformer backbone."""

import pytest

import tfparser
from tests.accurate.backbones import create_backbone_config, write_backbone
from tests.helpers import TRAIN


@pytest.fixture(scope="session")
def backbone_directory(tmp_path_factory):
    return write_backbone(tmp_path_factory.mktemp("backbones") / "tiny")


@pytest.fixture(scope="session")
def accurate_model(backbone_directory, tmp_path_factory):
    """A model that reads only subwords and word shapes, and is overfitted to the sample."""
    overfit = {"dropout": 0.0, "learning_rate": 0.015, "inputs": ("shape",), "augmentation": 0}
    overrides = create_backbone_config(
        backbone_directory, segmenter_epochs=30, segmenter_learning_rate=0.015, **overfit
    )
    output_directory = tmp_path_factory.mktemp("accurate") / "en"
    return tfparser.train(
        train=TRAIN, out=output_directory, preset="accurate", epochs=50, set=overrides
    )
