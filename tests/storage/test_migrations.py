import json
import shutil
from pathlib import Path

import pytest

import tfparser
from tests.helpers import ROOT, TRAIN, run_program
from tfparser.api import open_model
from tfparser.network.storage import extract_weights, load_network
from tfparser.storage.migrations import migrate_vocabularies_from_1
from tfparser.storage.model_directory import FORMAT_VERSION

STORED = ROOT / "tests/stored"


@pytest.fixture(params=range(1, FORMAT_VERSION + 1), ids="format-{}".format)
def directory(request):
    return STORED / f"format-{request.param}"


def assert_parses_as_stored(run_cli, model, directory, name):
    flags = (f"--model={model}", "--precision=float32", "--output_format=json")
    actual = json.loads(run_cli("parse", directory / "input.txt", *flags))
    expected = json.loads((directory / f"{name}.json").read_bytes())
    for sentence in actual["sentences"]:  # the stored output predates these keys
        del sentence["language"], sentence["model"]
    for sentence in expected["sentences"]:
        for word in sentence["words"]:
            word["confidence"] = pytest.approx(word["confidence"], abs=0.005)
    assert actual == expected


@pytest.mark.parametrize(
    ("model", "name"),
    [("plain", "plain"), ("export", "plain"), ("stacked", "stacked"), ("other", "other")],
)
@pytest.mark.slow
def test_stored_model_reproduces_stored_parse(run_cli, directory, model, name):
    assert_parses_as_stored(run_cli, directory / model, directory, name)
    assert open_model(directory / model).provenance.has_seen(next(tfparser.read_conllu(TRAIN)))


@pytest.mark.parametrize("model", ["accurate", "accurate-export"])
@pytest.mark.slow
def test_stored_model_with_backbone_reproduces_stored_parse(run_cli, directory, model, monkeypatch):
    if directory.name != "format-2":
        pytest.skip("only format 2 has a stored model with a backbone")
    monkeypatch.setenv("TFPARSER_BACKBONE", str(directory / "backbone"))
    assert_parses_as_stored(run_cli, directory / model, directory, "accurate")


@pytest.mark.parametrize("name", ["plain", "stacked"])
def test_model_saved_in_current_format_restores_same_tables(directory, name):
    original = open_model(directory / name)
    with original.replace_path(Path("copy")).create():
        pass
    copy = open_model("copy")
    assert copy.format_version == FORMAT_VERSION
    assert copy.featurizer.to_json() == original.featurizer.to_json()
    assert copy.segmenter_featurizer.to_json() == original.segmenter_featurizer.to_json()


@pytest.mark.parametrize("name", ["plain", "stacked", "other"])
@pytest.mark.slow
def test_load_network_restores_all_stored_weights(directory, name):
    model = open_model(directory / name)
    for network in model.networks:
        stored, loaded = model.load_weights(network), extract_weights(load_network(model, network))
        assert stored.keys() == loaded.keys()
        assert all((stored[path] == loaded[path]).all() for path in stored)


@pytest.mark.slow
def test_overwrite_of_stored_model_preserves_parse_and_adds_no_notes(directory):
    shutil.copytree(directory / "plain", "plain")
    settings = {"epochs": 0, "segmenter_epochs": 0, "grafting": 0}

    def parse_without_lemmas():
        """Training adds a lemma list to a model of an older format."""
        (sentence,) = tfparser.load("plain")("The farmer sees a small boat.")
        return [
            (word.form, word.upos, word.xpos, word.feats, word.head, word.deprel)
            for word in sentence.words
        ]

    expected = parse_without_lemmas()
    tfparser.train(train=TRAIN, init_from="plain", out="plain", overwrite=True, set=settings)
    assert parse_without_lemmas() == expected
    assert "Notes" not in Path("plain/README.md").read_text("utf-8")


@pytest.mark.slow
def test_load_leaves_directory_unchanged_and_imports_tensorflow_at_most_once(
    directory, monkeypatch
):
    monkeypatch.setenv("XDG_CACHE_HOME", str(Path.cwd() / "cache"))
    shutil.copytree(directory / "plain", "plain")
    files = {path: path.read_bytes() for path in Path("plain").iterdir()}
    expected = tfparser.load("plain")("A boat sank.").to_conllu()
    assert {path: path.read_bytes() for path in Path("plain").iterdir()} == files
    program = "import sys; sys.modules['tensorflow'] = None; import tfparser; "
    program += "print(tfparser.load('plain')('A boat sank.').to_conllu(), end='')"
    assert run_program("python", "-c", program).stdout == expected

    for cached in Path("cache").rglob("*.npz"):
        cached.write_bytes(cached.read_bytes()[:100])
    assert tfparser.load("plain")("A boat sank.").to_conllu() == expected


@pytest.mark.parametrize("name", ["plain", "stacked", "other"])
def test_overwrite_recognizes_generated_card_of_stored_model(directory, name):
    shutil.copytree(directory / name, "copy")
    with open_model("copy").create(overwrite=True):
        pass
    assert Path("copy/README.md").read_bytes() == (directory / name / "README.md").read_bytes()


def test_migration_from_format_1_removes_only_lemmas_that_join_an_address():
    expected = {"b4\tADP": "before", "ida\tPROPN": "Ida", "a@b\tX": "a@b", "ten\tNUM": "10"}
    parser = {"lemmas": {"xx": expected | {"Ida\tPROPN": "IdaRoe@mail"}}, "source": None}
    migrate_vocabularies_from_1({"parser": parser, "segmenter": None})
    assert parser["lemmas"] == {"xx": expected}
