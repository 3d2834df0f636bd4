from tests.helpers import TRAIN
from tfparser.config.keys import CONFIG_KEYS, Config
from tfparser.training.data.corpora import TrainingData, load_corpus_files
from tfparser.training.run_identity import build_run_identity
from tfparser.training.transfer.strategies import FromScratch


def test_build_run_identity_uses_keys_of_existing_checkpoints():
    data = TrainingData([load_corpus_files([TRAIN], [], "utf-8")])
    identity = build_run_identity(data, Config(), FromScratch(), fold_count=3, replica_count=2)
    assert list(identity) == [
        *CONFIG_KEYS,
        *("treebanks", "training data", "dev data", "vectors", "the backbone's files", "lexicon"),
        *("folds", "replicas", "the device", "the model to start from"),
    ]
    assert (identity["folds"], identity["replicas"]) == (3, 2)
