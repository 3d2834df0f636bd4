"""Tests recovery after a process is killed or runs out of disk space while it writes."""

import shutil
import signal
from pathlib import Path

import pytest

import tfparser
from tests.helpers import (
    DEV,
    FEWEST_LAYERS,
    TRAIN,
    format_conllu,
    format_tiny_settings,
    run_program,
)

pytestmark = pytest.mark.slow

# Kills itself just before a rename or deletion whose space-separated arguments match a regex.
KILL_SCRIPT = """
import os, re, signal, sys
pattern = re.compile(sys.argv.pop(1))
def kill_on_match(event, arguments):
    paths = " ".join(map(str, arguments[:2])) if event in ("os.rename", "shutil.rmtree") else ""
    if paths and pattern.search(paths):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(kill_on_match)
from tfparser.cli.main import main
main()
"""
# A limit on the file size simulates a full disk.
FULL_DISK_SCRIPT = """
import resource, sys
resource.setrlimit(resource.RLIMIT_FSIZE, [int(sys.argv.pop(1))] * 2)
from tfparser.cli.main import main
main()
"""
TRAIN_COMMAND = [
    "train",
    f"--train={TRAIN}",
    "--given_tags",
    f"--set={format_tiny_settings(epochs=2, **FEWEST_LAYERS)}",
]


def run_until_killed(pattern, *arguments):
    result = run_program("python", "-c", KILL_SCRIPT, pattern, *arguments)
    assert result.returncode == -signal.SIGKILL, result.stderr


def run_until_disk_full(max_file_size, *arguments):
    result = run_program("python", "-B", "-c", FULL_DISK_SCRIPT, max_file_size, *arguments)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert result.stderr.splitlines()[-1].startswith("tfparser: ")
    assert "File too large" in result.stderr.splitlines()[-1]


def read_files(directory):
    files = filter(Path.is_file, Path(directory).rglob("*"))
    return {path.relative_to(directory): path.read_bytes() for path in files}


def parse_dev_file(model):
    parsed = list(tfparser.load(model).pipe(tfparser.read_conllu(DEV)))
    return format_conllu(parsed), [
        word.confidence for sentence in parsed for word in sentence.words
    ]


def test_train_resumes_after_failure_at_each_stage(model, run_cli):
    shutil.copytree(model, "models/m")
    command = [*TRAIN_COMMAND, "--out=models/m"]
    run_until_disk_full(20_000, *command, "--overwrite")
    run_until_killed(r"parser\.npz$", *command, "--resume")
    run_until_killed(r"m \S*previous$", *command, "--resume")
    assert read_files("models/m") == read_files(model)

    run_until_killed(r"partial \S*/m$", *command, "--resume")
    (previous,) = Path("models").glob(".m.*.previous")
    assert read_files(previous) == read_files(model)

    run_cli(*command, "--resume")
    assert "Resuming the parser after epoch 2" in run_cli.stderr
    run_cli(*TRAIN_COMMAND, "--out=whole")
    assert parse_dev_file("models/m") == parse_dev_file("whole")
    assert [path.name for path in Path("models").iterdir()] == ["m"]


def test_failed_export_preserves_served_version(tagged_model, run_cli):
    command = ["export", f"--model={tagged_model}", "--out=exports/en"]
    run_cli(*command)
    before = read_files("exports/en/1"), Path("exports/models.config").read_text()
    run_until_disk_full(20_000, *command)
    run_until_killed(r"/en/2$", *command)
    assert [path.name for path in Path("exports/en").glob("[!.]*")] == ["1"]
    assert (read_files("exports/en/1"), Path("exports/models.config").read_text()) == before
    run_cli(*command)
    assert sorted(path.name for path in Path("exports/en").iterdir()) == ["1", "2"]


@pytest.mark.parametrize(
    ("run_and_fail", "trigger"), [(run_until_killed, r"a\.conllu$"), (run_until_disk_full, 1_000)]
)
def test_failed_parse_preserves_output_file(model, run_and_fail, trigger):
    shutil.copy(TRAIN, "a.conllu")
    run_and_fail(
        trigger, "parse", "a.conllu", f"--model={model}", "--output=a.conllu", "--overwrite"
    )
    assert Path("a.conllu").read_bytes() == TRAIN.read_bytes()
    assert [path.name for path in Path().glob("[!.]*")] == ["a.conllu"]


def test_train_reports_full_disk_while_building_treebank():
    Path("ud/UD_English-EWT").mkdir(parents=True)
    shutil.copy(TRAIN, "ud/UD_English-EWT/en_ewt-ud-train.conllu")
    run_until_disk_full(2_000, "train", "--lang=en", "--ud_dir=ud")


@pytest.mark.parametrize("name", ["parser.npz", "config.json"])
def test_parse_reports_truncated_model_in_one_line(model, name):
    damaged = Path(shutil.copytree(model, "copy"), name)
    damaged.write_bytes(damaged.read_bytes()[:-20])
    result = run_program("tfparser", "parse", "--model=copy", "--text=Hi")
    assert (result.returncode, result.stdout) == (1, "")
    assert name in result.stderr and len(result.stderr.splitlines()) == 1


@pytest.mark.parametrize("runner", [[], ["--", "--runner=FnApiRunner"]])
def test_interrupted_corpus_job_prints_one_line_and_releases_lock(model, run_cli, runner):
    script = """
import logging, signal
logging.disable(logging.WARNING)  # as the command does for this import
from tfparser.corpus import local, transforms
transforms.parse_documents = lambda *_, **__: signal.raise_signal(signal.SIGINT)
local.parse_documents = transforms.parse_documents
from tfparser.cli.main import main
main()
"""
    Path("a.txt").write_text("We left.")
    command = ["corpus", "a.txt", f"--model={model}", "--out=out", *runner]
    result = run_program("python", "-c", script, *command)
    assert (result.returncode, result.stderr) == (130, "tfparser: Interrupted.\n")
    assert "parsed into out: 1." in run_cli(*command)
