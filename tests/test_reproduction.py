import re
from dataclasses import replace
from pathlib import Path

import pytest

from scripts.distillation import tables as distillation
from scripts.multilingual import tables as multilingual
from scripts.reproduction import __main__ as command
from scripts.reproduction.data import ExperimentData
from scripts.reproduction.experiments import (
    GOLD_TAGS,
    RAW_TEXT,
    RAW_TEXT_TEST,
    Experiment,
    build_grid_search,
)
from scripts.reproduction.runner import Run
from scripts.reproduction.tables import ResultTable, generate_raw_text_rows
from tests.helpers import DEV, ROOT, TRAIN, format_tiny_settings
from tfparser import read_conllu

DOCUMENT = "Before\n<!-- table: raw-text -->\nstale\n<!-- end -->\nAfter\n"
TINY_EXPERIMENT = Experiment(
    "tiny", "en_ewt", RAW_TEXT_TEST, overrides=format_tiny_settings(epochs=3, segmenter_epochs=0)
)


@pytest.fixture
def releases_directory(tmp_path):
    treebank_directory = tmp_path / "ud-treebanks-v2.2/UD_English-EWT"
    treebank_directory.mkdir(parents=True)
    for split, path in (("train", TRAIN), ("test", DEV)):
        (treebank_directory / f"en_ewt-ud-{split}.conllu").write_bytes(path.read_bytes())
    return tmp_path


@pytest.mark.slow
def test_command_writes_table_and_reuses_result_until_definition_changes(
    releases_directory, monkeypatch
):
    table = ResultTable(generate_raw_text_rows, [TINY_EXPERIMENT])
    monkeypatch.setattr(command, "TABLES", {"raw-text": table})
    Path("results.md").write_text(DOCUMENT)
    flags = [f"--releases={releases_directory}", "--markdown_file=results.md"]
    command.main(flags)
    run = Run(TINY_EXPERIMENT, releases_directory, Path("runs"))
    expected_las = run.compare_with_gold(RAW_TEXT, "test").compute_score("LAS").f1
    actual = Path("results.md").read_text()
    assert f"| en_ewt | default | {expected_las:.2f} | 77.56 |" in actual
    assert re.sub(r"(\|.*\n)+", "stale\n", actual) == DOCUMENT

    monkeypatch.setattr(Run, "execute", lambda _: pytest.fail("A finished run was executed again."))
    command.main(["raw-text", *flags])
    assert run.result
    assert not replace(run, experiment=replace(TINY_EXPERIMENT, overrides="epochs=4")).result
    monkeypatch.setattr("scripts.reproduction.runner.compute_code_digest", lambda: "changed")
    assert not run.result


def test_grid_search_contains_every_combination_of_values():
    experiments = build_grid_search("en_ewt", 9, {"arc_dims": ["8", "8,8"], "l2": ["0", "0.1"]})
    actual = [(experiment.config.arc_dims, experiment.config.l2) for experiment in experiments]
    assert actual == [((8,), 0), ((8,), 0.1), ((8, 8), 0), ((8, 8), 0.1)]


def test_experiment_data_holds_out_dev_sentences_without_dev_file(releases_directory):
    (experiment,) = build_grid_search("en_ewt", 9, {"l2": ["0"]})
    data = ExperimentData(experiment, releases_directory, releases_directory)
    _, train_flag = data.prepare_training_flags()
    train = list(read_conllu(train_flag.removeprefix("--train=")))
    dev = list(read_conllu(data.prepare_gold_file("dev")))
    assert (len(train), len(dev)) == (9, 3)
    assert not any(sentence in train for sentence in dev)
    word = next(read_conllu(data.prepare_input_file(GOLD_TAGS, "dev"))).words[0]
    assert (word.upos, word.lemma, word.head) == (dev[0].words[0].upos, "_", None)


def test_results_document_has_marker_for_every_table():
    document = (ROOT / "docs/results.md").read_text("utf-8")
    expected = [
        *command.TABLES,
        multilingual.LANGUAGES_TABLE,
        multilingual.MEANS_TABLE,
        multilingual.UNSEEN_LANGUAGES_TABLE,
        distillation.SMALL_MODELS_TABLE,
    ]
    assert sorted(re.findall(r"<!-- table: (.*) -->", document)) == sorted(expected)
