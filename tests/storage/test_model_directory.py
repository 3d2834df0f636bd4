import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import tfparser
from tests.helpers import TINY, TRAIN, get_rows
from tfparser.api import open_model
from tfparser.errors import ModelError, ParameterError
from tfparser.storage.model_directory import FORMAT_VERSION
from tfparser.utils.atomic import create_directory_atomically

pytestmark = pytest.mark.slow


@pytest.fixture
def model_copy(model):
    return Path(shutil.copytree(model, "model_copy"))


def train_model(out, **options):
    return tfparser.train(train=TRAIN, out=out, epochs=0, given_tags=True, set=TINY, **options)


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.parametrize(
    "name", ["config.json", "vocabularies.json", "tables.zip", "parser.npz", "segmenter.npz"]
)
def test_load_names_truncated_or_missing_file(model_copy, name):
    (model_copy / name).write_bytes((model_copy / name).read_bytes()[:100])
    with pytest.raises(ModelError, match=name):
        tfparser.load(model_copy)
    (model_copy / name).unlink()
    with pytest.raises(ModelError, match=name):
        tfparser.load(model_copy)


def test_load_requests_upgrade_for_newer_format(model_copy):
    manifest = json.loads((model_copy / "config.json").read_text())
    (model_copy / "config.json").write_text(
        json.dumps(manifest | {"format_version": FORMAT_VERSION + 1})
    )
    with pytest.raises(ModelError, match="Upgrade tfparser"):
        tfparser.load(model_copy)


@pytest.mark.parametrize("key", ["format_version", "checksums", "config", "provenance"])
def test_load_reports_damaged_manifest_if_key_is_null(model_copy, key):
    manifest = json.loads((model_copy / "config.json").read_text())
    (model_copy / "config.json").write_text(json.dumps(manifest | {key: None}))
    with pytest.raises(ModelError, match=r"config\.json is damaged"):
        tfparser.load(model_copy)


def test_load_and_train_reject_foreign_directory():
    Path("bert").mkdir()
    Path("bert/config.json").write_text('{"model_type": "bert"}')
    with pytest.raises(ModelError, match="not a tfparser model"):
        tfparser.load("bert")
    with pytest.raises(ParameterError, match="not a tfparser model"):
        train_model("bert", overwrite=True)
    with pytest.raises(ModelError, match="no model at nowhere"):
        tfparser.load("nowhere")


def test_train_replaces_model_only_with_overwrite(model_copy, model):
    with pytest.raises(ParameterError, match="`overwrite=True`"):
        train_model(model_copy)
    assert read_files(model_copy) == read_files(model)
    assert "segmenter.npz" not in read_files(train_model(model_copy, overwrite=True))
    assert "Notes" not in (model_copy / "README.md").read_text()


def test_overwrite_preserves_user_files_and_card_notes(model_copy):
    (model_copy / ".git/refs").mkdir(parents=True)
    (model_copy / ".git/refs/config.json").write_text("user data")
    card = (
        (model_copy / "README.md")
        .read_text()
        .replace("Licence: not known.", "Licence: CC0, by Ayşe.")
    )
    (model_copy / "README.md").write_text(
        card + "\n## Intended use\n\nField notes.\n\n- Only those.\n"
    )
    cards = [(train_model(model_copy, overwrite=True) / "README.md").read_text() for _ in range(2)]
    assert "It reads words with their UPOS" in cards[0] and "raw text" not in cards[0]
    assert "CC0, by Ayşe." in cards[0]
    assert cards[0].endswith("## Intended use\n\nField notes.\n\n- Only those.\n")
    assert cards[1] == cards[0]
    assert (model_copy / ".git/refs/config.json").read_text() == "user data"
    assert tfparser.load(model_copy).config.input_columns

    (model_copy / "lexicon.tsv.gz").write_text("user data")
    with pytest.raises(ParameterError, match=r"lexicon\.tsv\.gz is not part of"):
        train_model(model_copy, overwrite=True)


def test_create_rejects_model_that_appears_during_training(model):
    late = replace(open_model(model), path=Path("late"))
    with pytest.raises(ParameterError, match="already holds a model"), late.create():
        shutil.copytree(model, "late")
    assert read_files(Path("late")) == read_files(model)


def test_load_accepts_windows_line_endings(model_copy, parser):
    fingerprint = open_model(model_copy).compute_fingerprint()
    for path in model_copy.iterdir():
        if b"\0" not in path.read_bytes():
            path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert get_rows(tfparser.load(model_copy)("We left.")) == get_rows(parser("We left."))
    assert open_model(model_copy).compute_fingerprint() == fingerprint


def test_failed_save_preserves_existing_model(model_copy, model):
    with (
        pytest.raises(OSError, match="full"),
        create_directory_atomically(model_copy) as temporary_path,
    ):
        (temporary_path / "config.json").write_text("{")
        raise OSError("The disk is full")
    assert read_files(model_copy) == read_files(model)
    assert list(Path().iterdir()) == [model_copy]
