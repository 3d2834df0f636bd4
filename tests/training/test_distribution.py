import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf

import tfparser
from tests.helpers import DEV, ROOT, TRAIN, format_tiny_settings, run_program
from tfparser import read_conllu
from tfparser.evaluation.models import compare_model
from tfparser.storage.weights import Weights
from tfparser.training import distribution
from tfparser.training.cluster import Cluster

pytestmark = pytest.mark.slow

# Runs a command, and saves the final weights of each process.
RECORDING_MAIN = """
import os, sys
from pathlib import Path
from tfparser.cli.main import main
from tfparser.utils.runtime import prepare_tensorflow
prepare_tensorflow()
from tfparser.network.storage import extract_weights
from tfparser.training import run
def fit_and_save(task, *arguments, fit_task=run.fit_task):
    scores = fit_task(task, *arguments)
    extract_weights(task.network).save(Path("..", f"{Path.cwd().name}.npz"))
    return scores
run.fit_task = fit_and_save
main()
"""
SETTINGS = format_tiny_settings(learning_rate=0.015, batch_words=30, epochs=20)
FLAGS = [f"--train={TRAIN}", f"--dev={DEV}", "--given_tags", f"--set={SETTINGS}", "--out=model"]


def build_tf_configs(worker_count):
    """Returns the value of `$TF_CONFIG` for each of `worker_count` workers, on free local ports."""
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(worker_count)]
    cluster = {"worker": [f"127.0.0.1:{listener.getsockname()[1]}" for listener in listeners]}
    for listener in listeners:
        listener.close()
    tasks = ({"type": "worker", "index": index} for index in range(worker_count))
    return [json.dumps({"cluster": cluster, "task": task}) for task in tasks]


@pytest.fixture
def start_workers():
    """Each worker has its own directory, as it would on its own machine."""
    processes = []

    def start(*worker_flags):
        for rank, config in enumerate(build_tf_configs(len(worker_flags))):
            Path(str(rank)).mkdir(exist_ok=True)
            command = [sys.executable, "-c", RECORDING_MAIN, "train", *worker_flags[rank]]
            options = {"cwd": str(rank), "env": os.environ | {"TF_CONFIG": config}, "text": True}
            processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, **options))
        return processes[-len(worker_flags) :]

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def wait_for_exit(process):
    return process.communicate(timeout=300)[1], process.returncode


def test_workers_resume_after_kill_and_end_with_identical_weights(start_workers):
    chief, other = start_workers(FLAGS, FLAGS)
    next(line for line in chief.stderr if line.startswith("parser epoch 2/"))
    other.kill()
    assert wait_for_exit(chief)[1] != 0

    for log, status in map(wait_for_exit, start_workers(*[[*FLAGS, "--resume"]] * 2)):
        assert status == 0, log
        assert "Resuming the parser after epoch" in log
        assert "All 2 processes ended with the same weights." in log
    saved, *worker_weights = map(Weights.load, map(Path, ["0/model/parser.npz", "0.npz", "1.npz"]))
    assert all((weights[name] == saved[name]).all() for weights in worker_weights for name in saved)
    assert not list(Path("1").iterdir())
    assert (
        compare_model(tfparser.load("0/model"), list(read_conllu(TRAIN))).compute_score("LAS").f1
        > 60
    )


def test_workers_all_stop_if_their_configs_differ(start_workers):
    chief, other = map(wait_for_exit, start_workers(FLAGS, [*FLAGS, "--seed=2"]))
    assert "tfparser: This differs from the chief's: seed." in other[0]
    assert "tfparser: Process 1 of the cluster stopped: This differs" in chief[0]
    assert chief[1] and other[1]
    assert not list(Path().glob("[01]/*"))


def test_workers_all_stop_if_one_lacks_a_file(start_workers):
    chief, other = map(wait_for_exit, start_workers(FLAGS, [*FLAGS, "--init_from=elsewhere"]))
    assert "tfparser: Process 1 of the cluster stopped: " in chief[0]
    assert "elsewhere" in chief[0] and "elsewhere" in other[0]
    assert chief[1] and other[1]


def test_gather_messages_returns_one_message_per_process_with_several_devices(monkeypatch):
    frames = []

    def gather(frame):
        frames.extend([frame] * device_counts.pop(0))
        return tf.constant(np.concatenate(frames))

    device_counts, messages = [3, 1, 2], [b"", b"no space", b"odd"]
    monkeypatch.setattr(distribution, "_get_gather_function", lambda: gather)
    *_, actual = (
        Cluster(rank, 3).gather_messages(message) for rank, message in enumerate(messages)
    )
    assert actual == messages


def test_mirrored_training_learns_if_one_device_overflows():
    script = f"""
import tensorflow as tf
from tfparser.cli.main import main
from tfparser.network.model import Network
cpu = tf.config.list_physical_devices("CPU")[0]
tf.config.set_logical_device_configuration(cpu, [tf.config.LogicalDeviceConfiguration()] * 2)
def compute_loss(*arguments, compute_loss=Network.compute_loss):
    is_second = tf.distribute.get_replica_context().replica_id_in_sync_group == 1
    @tf.custom_gradient
    def overflow_gradient(value):  # until the loss scale has come down
        return value, lambda scale: tf.where(is_second & (scale > 100), float("inf"), scale)
    return overflow_gradient(compute_loss(*arguments))
Network.compute_loss = compute_loss
flags = [*{FLAGS[:3]}, "--set={SETTINGS},precision=mixed_float16"]
main(["train", *flags, "--out=model", "--mirrored"])
"""
    result = run_program("python", "-c", script, env=os.environ | {"PYTHONPATH": str(ROOT)})
    assert result.returncode == 0, result.stderr
    assert "on each of 2 devices" in result.stderr
    assert (
        compare_model(tfparser.load("model"), list(read_conllu(TRAIN))).compute_score("LAS").f1 > 60
    )
