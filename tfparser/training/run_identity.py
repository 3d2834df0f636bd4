"""The contents of `run.json`, which must be equal for a resumed run and across a cluster."""

import hashlib
from collections.abc import Sequence
from typing import Any

from tfparser.config.keys import Config
from tfparser.text.sentence import Sentence
from tfparser.training.data.corpora import TrainingData
from tfparser.training.transfer.strategies import TransferStrategy

# Stored keys, beside those of the config. Changing one makes unfinished runs impossible to resume.
_TREEBANKS_KEY = "treebanks"
_TRAINING_DATA_KEY = "training data"
_DEV_DATA_KEY = "dev data"
_VECTORS_KEY = "vectors"
_BACKBONE_KEY = "the backbone's files"
_LEXICON_KEY = "lexicon"
_FOLD_COUNT_KEY = "folds"
_REPLICA_COUNT_KEY = "replicas"
_DEVICE_KEY = "the device"
_SOURCE_MODEL_KEY = "the model to start from"


def build_run_identity(
    data: TrainingData,
    config: Config,
    transfer: TransferStrategy,
    fold_count: int,
    replica_count: int,
    on_gpu: bool = False,
) -> dict[str, Any]:
    """Returns a JSON object that differs between any two runs that would train different models.

    Args:
        data: The training and dev data.
        config: The model's config.
        transfer: The initialization of the model.
        fold_count: The number of cross-validation folds.
        replica_count: The number of devices in all processes.
        on_gpu: Whether they are GPUs, which take other batches.
    """
    return config.to_json() | {
        _TREEBANKS_KEY: ",".join(data.treebanks),
        _TRAINING_DATA_KEY: _hash_sentences(data.sentences),
        _DEV_DATA_KEY: _hash_sentences(data.dev),
        _VECTORS_KEY: data.vectors.compute_fingerprint() if data.vectors else "",
        _BACKBONE_KEY: data.backbone.checksum if data.backbone else "",
        _LEXICON_KEY: hashlib.sha256(data.lexicon.to_bytes()).hexdigest(),
        _FOLD_COUNT_KEY: fold_count,
        _REPLICA_COUNT_KEY: replica_count,
        _DEVICE_KEY: "GPU" if on_gpu else None,
        _SOURCE_MODEL_KEY: transfer.identity,
    }


def _hash_sentences(sentences: Sequence[Sentence]) -> str:
    digest = hashlib.sha256()
    for sentence in sentences:
        digest.update(sentence.to_conllu().encode())
    return digest.hexdigest()
