"""Runs experiments through the command line, and scores them with the official `udeval`."""

import argparse
import ast
import hashlib
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from scripts.english_lexicon import write_lexicon
from scripts.processes import SINGLE_THREAD_ENVIRONMENT, ResourceUsage, run_module
from scripts.reproduction.data import ExperimentData
from scripts.reproduction.experiments import RAW_TEXT, Experiment
from tfparser import TfparserError, read_conllu
from tfparser.evaluation.metrics import METRICS, Comparison
from tfparser.utils.atomic import create_file_atomically

_RESULT_FILE = "result.json"
# The scripts that affect a result. The whole package does too.
_DIGESTED_SCRIPTS = ("english_lexicon.py", "reproduction/data.py", "reproduction/runner.py")
_UDEVAL_F1_COLUMN = 3
_MAX_ERROR_LENGTH = 2_000


@dataclass(frozen=True)
class Run:
    """The directory of an experiment: its model, outputs and log, and finally `result.json`.

    Attributes:
        experiment: The experiment.
        releases_directory: The directory that holds the unpacked UD releases.
        runs_directory: The parent of all run directories.
    """

    experiment: Experiment
    releases_directory: Path
    runs_directory: Path

    @property
    def directory(self) -> Path:
        """The run directory."""
        return self.runs_directory / self.experiment.name

    @property
    def source_run(self) -> Run | None:
        """The run that trains the source model, if the experiment has one."""
        source = self.experiment.source
        return replace(self, experiment=source) if source else None

    @property
    def model_directory(self) -> Path:
        """The directory of the model that is evaluated."""
        if self.source_run and self.experiment.transfer_method == "unchanged":
            return self.source_run.model_directory
        return self.directory / "model"

    @property
    def data(self) -> ExperimentData:
        """The training and evaluation files."""
        return ExperimentData(self.experiment, self.releases_directory, self.directory)

    @property
    def result(self) -> dict[str, Any]:
        """The stored result, or `{}` if it is missing, or the experiment or code has changed."""
        path = self.directory / _RESULT_FILE
        result = json.loads(path.read_bytes()) if path.exists() else {}
        return result if result.get("definition") == self._build_definition() else {}

    def get_scores(self, setting: str, split: str = "test") -> dict[str, float]:
        """Returns the F1 score of each metric, for the evaluation in `setting` on `split`."""
        return self.result["scores"][f"{setting}-{split}"]

    def get_output_path(self, setting: str, split: str) -> Path:
        """Returns the path of the parser's output for the evaluation in `setting` on `split`."""
        return self.directory / f"{setting}-{split}.conllu"

    def compare_with_gold(self, setting: str, split: str) -> Comparison:
        """Aligns the parser's output for `setting` and `split` with the gold annotation."""
        gold = read_conllu(self.data.prepare_gold_file(split))
        return Comparison(gold, read_conllu(self.get_output_path(setting, split)))

    def execute(self) -> None:
        """Clears the run directory, trains and evaluates the model, and writes the result."""
        shutil.rmtree(self.directory, ignore_errors=True)
        self.directory.mkdir(parents=True)
        training_usage = self._train_model()
        result: dict[str, Any] = {"definition": self._build_definition()}
        result["scores"] = {
            f"{setting}-{split}": self._evaluate_model(setting, split)
            for setting, split in self.experiment.evaluations
        }
        if self.experiment.is_timed:
            result["training"] = training_usage.to_dict() if training_usage else None
        with create_file_atomically(self.directory / _RESULT_FILE) as temporary_path:
            temporary_path.write_text(json.dumps(result, indent=2))

    def _train_model(self) -> ResourceUsage | None:
        experiment = self.experiment
        if experiment.transfer_method == "unchanged":
            return None
        flags = [
            *self.data.prepare_training_flags(),
            f"--preset={experiment.preset}",
            f"--set={experiment.overrides}",
            f"--given_tags={experiment.given_tags}",
            f"--out={self.model_directory}",
        ]
        if self.source_run:
            flags.append(f"--{experiment.transfer_method}={self.source_run.model_directory}")
        if experiment.uses_english_lexicon:
            flags.append(f"--lexicon={write_lexicon(self.directory / 'english.tsv')}")
        return self._run_tfparser("train", *flags)

    def _evaluate_model(self, setting: str, split: str) -> dict[str, float]:
        experiment, output_path = self.experiment, self.get_output_path(setting, split)
        flags = [f"--model={self.model_directory}", f"--output={output_path}"]
        flags += ["--overwrite", "--confidence"]
        if experiment.source and experiment.treebank in experiment.source.extra_treebanks:
            flags.append(f"--treebank={experiment.treebank}")
        self._run_tfparser("parse", str(self.data.prepare_input_file(setting, split)), *flags)
        scores = run_udeval(self.data.prepare_gold_file(split), output_path)
        if setting == RAW_TEXT:
            _run_ud_tool("udvalidate", "--lang=ud", "--level=2", output_path)
        return scores

    def _build_definition(self) -> Any:
        """Returns all that the result depends on, in the form that it has after a JSON load."""
        parts = [asdict(self.experiment), asdict(self.experiment.config), compute_code_digest()]
        return json.loads(json.dumps(parts))

    def _run_tfparser(self, *arguments: str) -> ResourceUsage:
        environment = {"TFDS_DATA_DIR": str(self.runs_directory / "tfds")}
        if not self.experiment.is_timed:
            environment |= SINGLE_THREAD_ENVIRONMENT
        return run_module(["tfparser", *arguments], self.directory / "log.txt", environment)


@cache
def compute_code_digest() -> str:
    """Returns a digest of all code that affects a result, ignoring comments and formatting."""
    root = Path(__file__).parents[2]
    script_paths = [root / "scripts" / name for name in _DIGESTED_SCRIPTS]
    digest = hashlib.sha256()
    for path in [*sorted((root / "tfparser").rglob("*.py")), *script_paths]:
        digest.update(ast.dump(ast.parse(path.read_bytes())).encode())
    return digest.hexdigest()


def add_directory_flags(parser: argparse.ArgumentParser) -> None:
    """Adds the flags `--releases` and `--runs` to `parser`."""
    parser.add_argument(
        "--releases",
        type=Path,
        default=Path(os.environ["UD_DIR"]).parent if "UD_DIR" in os.environ else None,
        required="UD_DIR" not in os.environ,
        help="the directory that holds releases such as ud-treebanks-v2.2 "
        "(default: the parent of $UD_DIR)",
    )
    parser.add_argument(
        "--runs", type=Path, default=Path("runs"), help="the directory for models and results"
    )


def execute_runs(runs: Sequence[Run], job_count: int) -> None:
    """Executes the runs that have no valid result, after the runs of their source models.

    Args:
        runs: The runs. The timed ones execute first, one at a time.
        job_count: How many untimed runs execute in parallel.
    """
    pending = [run for run in runs if not run.result]
    if source_runs := [run.source_run for run in pending if run.source_run]:
        execute_runs(list(dict.fromkeys(source_runs)), job_count)
        pending = [run for run in pending if not run.result]
    for is_timed, worker_count in ((True, 1), (False, job_count)):
        selected_runs = [run for run in pending if run.experiment.is_timed == is_timed]
        with ThreadPoolExecutor(worker_count) as pool:
            list(pool.map(_log_and_execute, selected_runs))


def run_udeval(gold_path: Path, system_path: Path) -> dict[str, float]:
    """Returns the F1 score that `udeval` gives `system_path` against `gold_path`, by metric."""
    scores = {}
    for line in _run_ud_tool("udeval", "-v", gold_path, system_path).splitlines():
        cells = [cell.strip() for cell in line.split("|")]
        if cells[0] in METRICS:
            scores[cells[0]] = float(cells[_UDEVAL_F1_COLUMN])
    return scores


def _log_and_execute(run: Run) -> None:
    print(f"Running {run.experiment.name}; its log is in {run.directory}.", file=sys.stderr)
    run.execute()


def _run_ud_tool(program: str, *arguments: str | Path) -> str:
    """Runs `program` of the package `udtools`, and returns its standard output."""
    command = [Path(sys.executable).parent / program, *arguments]
    result = subprocess.run(command, capture_output=True, encoding="utf-8")
    if result.returncode:
        details = result.stderr[-_MAX_ERROR_LENGTH:]
        raise TfparserError(f"{program} rejected {arguments[-1]}:\n{details}")
    return result.stdout
