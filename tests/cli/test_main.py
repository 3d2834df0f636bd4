"""Tests the entry point, the help texts and the validation of arguments."""

import inspect
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import DEV, TRAIN, format_block, format_tiny_settings, run_program
from tfparser.cli.arguments import convert_to_literals
from tfparser.cli.main import COMMAND_NAMES, load_command


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["train", "--epochs=3", "--help"],
        ["treebanks"],
        ["check", TRAIN],
        ["evaluate", DEV, DEV],
        ["parse", "--text=Hi"],
    ],
)
def test_command_does_not_import_tensorflow_unless_training(arguments):
    result = run_program("python", "-X", "importtime", "-m", "tfparser", *arguments)
    assert result.returncode == 0
    assert result.stdout
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "numpy" in imported
    assert not imported & {"tensorflow", "keras"}


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_describes_every_flag(run_cli, name):
    # A flag counts only where it starts a line of the option list, not in an example or in prose.
    option_lists = re.findall(r"(?m)^  (--.*?)(?:  |$)", run_cli(name, "--help"))
    actual = set(re.findall(r"--(?: OPTION|\w+)", " ".join(option_lists)))
    expected = {
        "-- OPTION" if parameter.name == "runner_options" else f"--{parameter.name}"
        for parameter in inspect.signature(load_command(name)).parameters.values()
        if parameter.kind == parameter.KEYWORD_ONLY
    }
    assert actual == expected


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_examples_have_valid_arguments(run_cli, name):
    examples = re.findall(rf"(?m)^  tfparser {name}(.*)", run_cli(name, "--help"))
    assert examples
    for example in examples:
        convert_to_literals(load_command(name), shlex.split(example))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["trian"], "Did you mean 'train'"),
        (["train"], "Say what to train on"),
        (["train", f"--train={TRAIN}", "--epoch=3"], "Did you mean '--epochs'"),
        (["train", "--lang=en", "--epochs=many"], "must be an integer"),
        (["train", "--lang=en", "--overwrite=maybe"], "must be true or false"),
        (["train", "--lang"], "needs a value"),
        (["train", "--lang=en", "--lang=af"], "given twice"),
        (["train", "en"], "Too many positional"),
        (["train", "--lang=xyzzy"], "Unknown language"),
        pytest.param(["train", "--lang=en"], "--ud_dir", marks=pytest.mark.slow),
        (["train", "--train=missing.conllu"], "missing.conllu: No such file"),
        (["parse", "--text=Hi", "--model=fi"], "no model at fi"),
        (["parse", "--text=\udcff"], "terminal's encoding"),
        (["parse", "--text=Hi", "--name=en"], "--name requires --server"),
        (["parse", DEV, "--encoding=hex"], "Unknown --encoding"),
        (["train", "--treebank=en_ewt,en_gun"], "Did you mean 'en_gum'"),
        (["train", "--lang=en", "--preset=fats"], "Did you mean 'fast'"),
        (["evaluate", DEV], "a second file or --model"),
        (["evaluate", DEV, DEV, "--raw"], "--raw requires --model"),
        (["evaluate", DEV, TRAIN], "different texts"),
    ],
)
def test_command_rejects_invalid_arguments_before_any_work(run_failing_command, arguments, message):
    assert message in run_failing_command(*arguments)
    assert not Path("models").exists()


@pytest.mark.slow
def test_train_logs_to_stderr_and_prints_scores_that_match_evaluate(run_cli):
    settings = format_tiny_settings(segmenter_epochs=1)
    flags = [f"--train={TRAIN}", f"--dev={DEV}", "--epochs=3", f"--set={settings}"]
    result = run_program("tfparser", "train", "--lang", "my lang", *flags)
    assert result.returncode == 0
    assert "parser epoch 3/3" in result.stderr
    assert "Warning" not in result.stderr
    assert "--model='models/my lang'" in result.stdout
    scores = json.loads(run_cli("evaluate", "--json", DEV, "--model=models/my lang"))
    assert "Setting: gold words" in run_cli.stderr
    assert f"UAS {scores['UAS']:.2f}  LAS {scores['LAS']:.2f}" in result.stdout


def test_evaluate_prints_scores_distances_relations_and_errors(run_cli):
    Path("gold").write_text(format_block("the/2/det cat/0/root"))
    Path("system").write_text(format_block("the/2/[bold] cat/0/root"))
    lines = [" ".join(line.split()) for line in run_cli("evaluate", "gold", "system").splitlines()]
    for expected in (
        "LAS 50.00 50.00 50.00 2",
        "1 100.00 100.00 100.00 1",
        "det 0.00 0.00 0.00 1",
        "det: labelled [bold], right head 1",
    ):
        assert expected in lines


def test_treebanks_lists_default_treebank_first(run_cli):
    names = [line.split()[0] for line in run_cli("treebanks", "--lang=en").splitlines()[2:]]
    assert names[:2] == ["en_ewt", "en_gum"]
    assert all(name.startswith("en_") for name in names)


def test_command_exits_without_traceback_when_pipe_closes(model):
    command = [sys.executable, "-m", "tfparser", "parse", f"--model={model}", *[TRAIN] * 30]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read().decode() == "tfparser: The output was closed early.\n"
    assert process.returncode == 1
