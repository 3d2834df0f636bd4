import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import keras
import numpy as np
import pytest
import tensorflow as tf

import tfparser
from tests.helpers import (
    DEV,
    FEWEST_LAYERS,
    TINY,
    TRAIN,
    create_tiny_config,
    format_conllu,
    format_tiny_settings,
)
from tfparser import TfparserError, read_conllu
from tfparser.evaluation.models import compare_model
from tfparser.training import loop
from tfparser.training.checkpoints import CheckpointManager
from tfparser.training.cluster import Cluster
from tfparser.training.data.batches import BatchStream
from tfparser.training.data.corpora import TrainingData, load_corpus_files
from tfparser.training.loop import fit_task
from tfparser.training.monitor import Monitor
from tfparser.training.run import train_model
from tfparser.training.tasks import build_parser_task
from tfparser.training.transfer.strategies import FromScratch

pytestmark = pytest.mark.slow

SETTINGS = TINY | {"segmenter_epochs": 3}


def train_tiny_model(out, **options):
    defaults = {"train": TRAIN, "dev": DEV, "epochs": 4, "set": SETTINGS}
    return tfparser.train(out=out, **defaults | options)


def read_history(model_directory):
    entries = map(json.loads, (model_directory / "history.jsonl").read_text().splitlines())
    return [(entry["network"], entry["epoch"], entry["loss"], entry["dev"]) for entry in entries]


def parse_sample(model_directory):
    parsed = tfparser.load(model_directory)("The farmer can't see a boat. We left.")
    return format_conllu(parsed), [
        word.confidence for sentence in parsed for word in sentence.words
    ]


def build_task(config, **changes):
    data = TrainingData([load_corpus_files([TRAIN], [DEV], "utf-8")])
    return replace(build_parser_task(data, config, FromScratch()), **changes)


def interrupt_after(monkeypatch, network, epoch):
    def log_epoch(self, entry, epoch_count):
        if (entry["network"], entry["epoch"]) == (network, epoch):
            raise KeyboardInterrupt

    monkeypatch.setattr(Monitor, "log_epoch", log_epoch)


def test_run_locks_out_second_process_and_resumes_to_same_model(monkeypatch):
    """The run is killed while the parser trains, and interrupted while the segmenter trains."""
    settings = format_tiny_settings(**SETTINGS)
    flags = [f"--train={TRAIN}", f"--dev={DEV}", "--epochs=4", f"--set={settings}"]
    command = [sys.executable, "-m", "tfparser", "train", "--out=model", *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            next(line for line in process.stderr if line.startswith("parser epoch 1/"))
            process.send_signal(signal.SIGSTOP)
            with pytest.raises(TfparserError, match="Another process is training"):
                train_tiny_model("model", resume=True)
        finally:
            process.kill()

    with pytest.raises(TfparserError, match=r"unfinished run.*`resume=True`"):
        train_tiny_model("model")
    with pytest.raises(TfparserError, match="changed since the run began: seed"):
        train_tiny_model("model", resume=True, seed=2)
    with pytest.raises(TfparserError, match=r"changed since the run began: .*training data"):
        train_tiny_model("model", resume=True, train=DEV)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        interrupt_after(patch, "segmenter", 1)
        train_tiny_model("model", resume=True)
    assert not Path("model").exists()

    resumed = train_tiny_model("model", resume=True)
    assert [path.name for path in Path().iterdir()] == ["model"]
    uninterrupted = train_tiny_model("uninterrupted/model")  # parses name their model
    assert read_history(resumed) == read_history(uninterrupted)
    assert parse_sample(resumed) == parse_sample(uninterrupted)


def test_resume_fails_without_unfinished_run():
    with pytest.raises(TfparserError, match="no unfinished run"):
        train_tiny_model("model", resume=True)


def test_parser_task_has_different_weights_for_different_seed():
    one, other = (
        build_task(create_tiny_config(seed=seed)).network.get_weights() for seed in (1, 2)
    )
    assert not np.array_equal(one[0], other[0])


def test_fit_task_keeps_best_weights_after_early_stopping(tmp_path):
    scores, epoch_weights = iter([10, 30, 20, 25, 29, 99]), []

    def dev_scores():
        epoch_weights.append(task.network.get_weights())
        return {"LAS": next(scores)}

    config = create_tiny_config(epochs=6, patience=3, **FEWEST_LAYERS)
    task = build_task(config, dev_scores=dev_scores)
    assert fit_task(task, config, CheckpointManager(tmp_path), Monitor()) == {"LAS": 30}
    assert len(epoch_weights) == 5
    assert all(map(np.array_equal, task.network.get_weights(), epoch_weights[1], strict=True))
    assert not all(map(np.array_equal, epoch_weights[1], epoch_weights[4], strict=True))


def test_fit_task_runs_all_epochs_with_default_patience(tmp_path):
    scores, config = iter([30, *[20] * 7, 31]), create_tiny_config(epochs=9, **FEWEST_LAYERS)
    task = build_task(config, dev_scores=lambda: {"LAS": next(scores)})
    assert fit_task(task, config, CheckpointManager(tmp_path), Monitor()) == {"LAS": 31}


def test_fit_task_shrinks_weights_with_l2(tmp_path):
    def compute_squared_norm(l2):
        config = create_tiny_config(epochs=3, l2=l2, optimizer="adam", **FEWEST_LAYERS)
        task = build_task(config, dev_scores=None)
        (tmp_path / str(l2)).mkdir()
        fit_task(task, config, CheckpointManager(tmp_path / str(l2)), Monitor())
        return sum(np.square(weight).sum() for weight in task.network.get_weights())

    assert compute_squared_norm(1.0) < 0.9 * compute_squared_norm(0.0)


def test_fit_task_raises_if_loss_diverges(tmp_path):
    config = create_tiny_config(epochs=1, **FEWEST_LAYERS)
    task = build_task(config)
    task.network.set_weights([weight * np.nan for weight in task.network.get_weights()])
    with pytest.raises(TfparserError, match=r"diverged.*learning_rate"):
        fit_task(task, config, CheckpointManager(tmp_path), Monitor())


@pytest.mark.parametrize("precision", ["mixed_float16", "mixed_bfloat16"])
def test_train_learns_in_half_precision_and_restores_float32_policy(precision, monkeypatch):
    policies = []
    monkeypatch.setattr(
        "tfparser.training.run.fit_task",
        lambda task, *arguments: (
            policies.append(task.network.dtype_policy.name) or fit_task(task, *arguments)
        ),
    )
    settings = TINY | {"precision": precision, "learning_rate": 0.015, "segmenter_epochs": 3}
    parser = tfparser.load(train_tiny_model("model", dev=(), epochs=20, set=settings))
    assert policies == [precision] * 2
    assert compare_model(parser, list(read_conllu(TRAIN)), raw=True).compute_score("LAS").f1 > 50
    assert keras.config.dtype_policy().name == "float32"


def test_train_writes_history_to_tensorboard():
    settings = TINY | FEWEST_LAYERS | {"segmenter": "none"}
    model_directory = train_tiny_model("model", epochs=2, tensorboard="logs", set=settings)
    events = (
        tf.compat.v1.Event.FromString(record)
        for path in sorted(Path("logs/parser").iterdir())
        for record in tf.data.TFRecordDataset(path).as_numpy_iterator()
    )
    logged = {
        event.step: float(tf.make_ndarray(value.tensor))
        for event in events
        for value in event.summary.value
        if value.tag == "dev/LAS"
    }
    assert logged == pytest.approx(
        {epoch: dev["LAS"] for _, epoch, _, dev in read_history(model_directory)}
    )


def test_segmenter_uses_adam_with_any_parser_optimizer(monkeypatch):
    optimizers = []

    def record_optimizer(*arguments, build=loop.build_optimizer):
        optimizers.append(build(*arguments))
        return optimizers[-1]

    monkeypatch.setattr(loop, "build_optimizer", record_optimizer)
    train_tiny_model("model", preset="bhat2018", epochs=1, set=TINY | {"segmenter_epochs": 1})
    assert [type(optimizer).__name__ for optimizer in optimizers] == ["SGD", "Adam"]
    assert [
        optimizer.get_config()["learning_rate"]["config"]["peak"] for optimizer in optimizers
    ] == [0.025, 0.006]
    assert all(optimizer.iterations > 0 for optimizer in optimizers)


def test_train_model_fits_tasks_returned_by_prepare_task(monkeypatch):
    actual = []

    def record_task(task, *_):
        actual.append((task.name, task.epochs))
        return {}

    monkeypatch.setattr("tfparser.training.run.fit_task", record_task)
    train_model(
        TrainingData([load_corpus_files([TRAIN], [], "utf-8")]),
        create_tiny_config(epochs=5, segmenter_epochs=5),
        Path("model"),
        resume=False,
        overwrite=False,
        cluster=Cluster(),
        prepare_task=lambda task: replace(task, epochs=1),
    )
    assert actual == [("parser", 1), ("segmenter", 1)]


def test_train_runs_keras_callbacks_on_parser_and_reports_device(capsys):
    history = keras.callbacks.History()
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.01 / (epoch + 1)),
        keras.callbacks.EarlyStopping("val_las", min_delta=100, patience=1, mode="max"),
        keras.callbacks.ModelCheckpoint("last.keras"),
        history,
    ]
    model = train_tiny_model("model", callbacks=callbacks, set=TINY | {"segmenter": "none"})
    entries = read_history(model)
    assert history.epoch == [0, 1]
    assert history.history["loss"] == [loss for _, _, loss, _ in entries]
    assert history.history["val_las"] == [dev["LAS"] for *_, dev in entries]
    assert history.history["learning_rate"] == pytest.approx([0.01, 0.005])
    assert "labels_accuracy" in history.history
    assert keras.models.load_model("last.keras").optimizer.iterations > 0
    assert "Training the parser on the CPU in float32" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("batch_words", "expected_count", "expected_scale"), [(None, 400, 2.0), (100, 1_600, 1.0)]
)
def test_gpu_enlarges_only_default_batches(
    monkeypatch, batch_words, expected_count, expected_scale
):
    class EmptyStream(BatchStream):
        build_dataset = _sample_epoch = None

    monkeypatch.setattr("tfparser.training.data.batches.has_gpu", lambda: True)
    stream = EmptyStream(10_000, 160_000, 100, seed=1, follows_device=batch_words is None)
    assert (stream.batch_count, stream.learning_rate_scale) == (expected_count, expected_scale)


def test_fit_task_gives_same_result_with_background_scoring(monkeypatch):
    def fit_parser(on_gpu):
        monkeypatch.setattr("tfparser.training.tasks.has_gpu", lambda: on_gpu)
        config, penalties = create_tiny_config(epochs=6, patience=1), iter([0, 0, 100, 0])
        task = build_task(config)
        assert (task.dev_network is not None) == on_gpu

        def compute_dev_scores():
            return {"LAS": task.dev_scores()["LAS"] - next(penalties)}

        checkpoints = CheckpointManager(Path(str(on_gpu)))
        checkpoints.directory.mkdir()
        fit_task(replace(task, dev_scores=compute_dev_scores), config, checkpoints, Monitor())
        return read_history(checkpoints.directory), task.network.get_weights()

    (expected_history, expected_weights), (history, weights) = map(fit_parser, (False, True))
    assert history == expected_history
    assert len(history) <= 3
    assert all(map(np.array_equal, weights, expected_weights, strict=True))
