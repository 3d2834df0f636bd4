import json

import pytest

import tfparser
from tests.helpers import TRAIN
from tfparser import TfparserError
from tfparser.training.cluster import Cluster


def build_tf_config(task, **roles):
    return json.dumps({"cluster": roles, "task": {"type": task[0], "index": task[1]}})


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", (0, 1)),
        ("{}", (0, 1)),
        (build_tf_config(("worker", 1), worker=["a:1", "b:1"]), (1, 2)),
        (build_tf_config(("worker", 0), worker=["a:1", "b:1"], chief=["c:1"]), (1, 3)),
        (build_tf_config(("chief", 0), worker=["a:1"], chief=["c:1"]), (0, 2)),
    ],
)
def test_cluster_ranks_chief_first_or_else_first_worker(monkeypatch, config, expected):
    monkeypatch.setenv("TF_CONFIG", config)
    cluster = Cluster.from_environment()
    assert (cluster.rank, cluster.size) == expected


@pytest.mark.parametrize(
    "config",
    [
        "{",
        "[]",
        build_tf_config(("worker", 2), worker=["a:1"]),
        build_tf_config(("ps", 0), ps=["a:1"]),
    ],
)
def test_train_rejects_invalid_tf_config(monkeypatch, config):
    monkeypatch.setenv("TF_CONFIG", config)
    with pytest.raises(TfparserError, match="TF_CONFIG m"):
        tfparser.train(train=TRAIN)
