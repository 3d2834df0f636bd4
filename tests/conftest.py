"""Fixtures and settings that all tests share."""

import gc
import os
import shutil
import sys
from collections import Counter
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings
from platformdirs import user_cache_path

import tfparser
from tests.helpers import DEV, TINY, TRAIN
from tfparser.cli.main import main
from tfparser.utils.runtime import prepare_tensorflow

prepare_tensorflow()
gc.set_threshold(100_000)  # imports, traces and treebanks allocate millions of long-lived objects
# Only tests that call `get_real_data_path` read the real treebanks.
if "UD_DIR" in os.environ:
    os.environ["REAL_UD_DIR"] = os.environ.pop("UD_DIR")

# Backbones stay in the default cache directory, so that they are downloaded only once.
os.environ.setdefault("HF_HOME", str(user_cache_path() / "huggingface"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


_TRAINING_FIXTURES = frozenset({"model", "tagged_model", "accurate_model", "bundled_directory"})


@pytest.hookimpl(tryfirst=True)  # before `-m` deselects tests
def pytest_collection_modifyitems(items):
    """Marks each of `items` as slow if it depends on a fixture that trains a model, and sorts them.

    Files with a higher fraction of slow tests come first, so that xdist's workers finish together.
    """
    for item in items:
        # `fixturenames` includes indirect dependencies, but also parametrized arguments.
        parameters = item.callspec.params if hasattr(item, "callspec") else ()
        if _TRAINING_FIXTURES.intersection(item.fixturenames).difference(parameters):
            item.add_marker(pytest.mark.slow)
    test_counts = Counter(item.path for item in items)
    slow_counts = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -slow_counts[item.path] / test_counts[item.path])


@pytest.fixture(scope="session")
def shared_directory(tmp_path_factory):
    """A temporary directory that all xdist workers of this run share."""
    base_directory = tmp_path_factory.getbasetemp()
    return base_directory.parent if "PYTEST_XDIST_WORKER" in os.environ else base_directory


@pytest.fixture(scope="session")
def build_once(shared_directory, tmp_path_factory):
    """Builds a fixture's files in only one xdist worker. Tests must not modify them."""

    def get_or_build(name, write_files):
        """Returns the path that `write_files(directory)` returned in the first call for `name`."""
        record_path = shared_directory / f"{name}.path"
        with FileLock(shared_directory / f"{name}.lock"):
            if not record_path.exists():
                record_path.write_text(str(write_files(tmp_path_factory.mktemp(name))), "utf-8")
        return Path(record_path.read_text("utf-8"))

    return get_or_build


@pytest.fixture(scope="session", autouse=True)
def use_temporary_cache(shared_directory):
    """Redirects the user's cache directory."""
    os.environ["XDG_CACHE_HOME"] = str(shared_directory / "cache")


@pytest.fixture(autouse=True)
def isolate_environment(tmp_path, monkeypatch):
    """Keeps tests from writing to the checkout or the TFDS directory, and from downloading UD."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TFDS_DATA_DIR", str(tmp_path / "tfds"))
    if tfds_constants := sys.modules.get("tensorflow_datasets.core.constants"):
        # TFDS reads the variable once, when it is imported.
        monkeypatch.setattr(tfds_constants, "DATA_DIR", str(tmp_path / "tfds"))
    monkeypatch.setenv("UD_MIRROR", (tmp_path / "no-mirror").as_uri())


@pytest.fixture(scope="session")
def model(build_once):
    """The directory of a model that is overfitted to the sample's training file."""
    overfit = {"dropout": 0.05, "word_dropout": 0.1, "learning_rate": 0.015, "segmenter_epochs": 40}
    overfit |= {"segmenter_learning_rate": 0.015, "augmentation": 0.1}
    options = {"train": TRAIN, "epochs": 80, "set": TINY | overfit}
    return build_once("model", lambda directory: tfparser.train(out=directory / "en", **options))


@pytest.fixture(scope="session")
def parser(model):
    """The parser of `model`."""
    return tfparser.load(model)


@pytest.fixture(scope="session")
def float32_parser(model):
    """Loads `model` in the precision of an export."""
    return tfparser.load(model, precision="float32")


@pytest.fixture(scope="session")
def export(model, build_once):
    """Version 1 of the export of `model`, named `en`. Tests must not modify it."""
    return build_once("exports", lambda directory: tfparser.export(model, directory / "en"))


@pytest.fixture(scope="session")
def retrained_export(model, build_once):
    """An export with the same shapes as `export` and different weights."""

    def write_export(directory):
        settings = {"epochs": 1, "segmenter_epochs": 0, "epoch_words": 0}
        tuned = tfparser.train(train=DEV, init_from=model, out=directory / "m", set=settings)
        return tfparser.export(tuned, directory / "en")

    return build_once("retrained", write_export)


@pytest.fixture
def fake_server(export):
    """Serves a copy of `export`, in `exports/`, with TF Serving's protocols."""
    from tests.inference.backends.model_servers import (
        FakeServer,  # TensorFlow must be prepared first
    )

    with FakeServer(shutil.copytree(export.parent.parent, "exports")) as server:
        yield server


@pytest.fixture(scope="session")
def tagged_model(build_once):
    """The directory of an untrained model that reads UPOS."""
    options = {"train": TRAIN, "epochs": 0, "given_tags": True, "set": TINY}
    return build_once(
        "tagged", lambda directory: tfparser.train(out=directory / "tagged", **options)
    )


@pytest.fixture(scope="session")
def bundled_directory(build_once):
    """A directory of bundled models, whose `multi` has a tiny backbone."""
    from tests.multilingual.bundle import write_bundle  # TensorFlow must be prepared first

    return build_once("multilingual", write_bundle)


@pytest.fixture
def tiny_multi(bundled_directory, monkeypatch):
    """A parser that replaces the bundled multilingual model, which needs a download."""
    monkeypatch.setattr("tfparser.storage.bundled_models.BUNDLED_DIRECTORY", bundled_directory)
    return tfparser.load("multi")


@pytest.fixture
def run_cli(capsys):
    """Runs a command in this process, and returns its stdout. `cli.stderr` holds its stderr."""

    def run_command(*arguments):
        capsys.readouterr()
        main([str(argument) for argument in arguments])
        output = capsys.readouterr()
        run_command.stderr = output.err
        return output.out

    return run_command


@pytest.fixture
def run_failing_command(run_cli):
    """Runs a command that must fail, and returns its message."""

    def run_command(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            run_cli(*arguments)
        assert isinstance(exit_info.value.code, str)
        assert len(exit_info.value.code.splitlines()) <= 2
        return exit_info.value.code

    return run_command
