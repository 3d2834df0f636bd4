"""Tests `tfparser models NAME`."""

import json
from collections import Counter

import pytest

from tests.helpers import ROOT, TRAIN
from tfparser.config.keys import Config
from tfparser.formats.conllu import read_conllu
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.inventory import build_inventory


def test_inventory_has_frequencies_of_training_data():
    sentences = list(read_conllu(TRAIN))
    words = [word for sentence in sentences for word in sentence.words]
    inventory = build_inventory(Featurizer.fit({"sample": sentences}, Config()))
    actual = {
        column: {entry.value: entry.frequency for entry in entries}
        for column, entries in inventory.items()
    }
    assert actual["upos"] == Counter(word.upos for word in words)
    features = (f"{name}={value}" for word in words for name, value in word.features.items())
    assert actual["feats"] == Counter(features)
    assert actual["deprel"] == dict(Counter(word.deprel for word in words)) | {"root": None}
    (determiner,) = (entry for entry in inventory["deprel"] if entry.value == "det")
    assert determiner.percent == pytest.approx(100 * determiner.frequency / len(words))
    assert determiner.percent_before_head == 100


def test_models_lists_values_of_bundled_model(run_cli):
    output = run_cli("models", "de")
    assert "Case=Dat" in output and "obl:arg" in output and "% before head" in output


def test_models_restricts_multilingual_model_to_language(run_cli):
    inventory = json.loads(run_cli("models", "fr-accurate", "--json"))
    features = {entry["value"] for entry in inventory["feats"]}
    assert "Gender=Fem" in features and "Case=Ins" not in features


@pytest.mark.parametrize("path", ["format-1/plain", "format-2/plain", "format-2/export"])
def test_models_lists_values_of_stored_model(run_cli, path):
    assert "nsubj" in run_cli("models", str(ROOT / "tests/stored" / path))


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["de", "--lang=de"], "--lang conflicts"),
        (["--treebank=de_gsd"], "--treebank requires"),
        (["de", "--treebank=fr_gsd"], "Unknown treebank"),
    ],
)
def test_models_rejects_invalid_arguments(run_failing_command, arguments, expected):
    assert expected in run_failing_command("models", *arguments)
