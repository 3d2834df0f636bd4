"""Measures several parsers on raw text, in interleaved rounds."""

import json
import statistics
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scripts.processes import SINGLE_THREAD_ENVIRONMENT, ResourceUsage, run_module
from scripts.reproduction.runner import run_udeval
from tfparser import Sentence, read_conllu
from tfparser.segmentation.spacing import generate_raw_text

_LATENCY_SENTENCE_LENGTHS = range(18, 23)
_LATENCY_SENTENCE_COUNT = 15
_OUTPUT_FILENAME = "output.conllu"

type Measurements = dict[str, Any]


@dataclass(frozen=True)
class System:
    """A parser with a model, and the conditions under which it is measured.

    Attributes:
        name: The label in tables.
        adapter: One of the constants of `scripts.benchmarking.adapters`.
        options: The keyword arguments of the adapter.
        sentences: The sentences whose raw text is timed.
        test_path: The gold file to score against. That is fair only if the model was trained on
            its annotation conventions.
        is_multithreaded: Whether each process may use several threads.
    """

    name: str
    adapter: str
    options: Mapping[str, Any]
    sentences: Sequence[Sentence] = field(repr=False)
    test_path: Path | None = None
    is_multithreaded: bool = False


def run_benchmark(
    systems: Sequence[System], round_count: int, work_directory: Path
) -> list[Measurements]:
    """Times each system once per round, so that a change in machine load affects all alike.

    Args:
        systems: The systems to measure.
        round_count: The number of rounds.
        work_directory: The directory for temporary files.

    Returns:
        For each system: its name, the median of each measurement, and its LAS or `None`.
    """
    rounds_by_system: list[list[Measurements]] = [[] for _ in systems]
    for round_number in range(1, round_count + 1):
        print(f"Round {round_number} of {round_count}.", file=sys.stderr)
        for system, rounds in zip(systems, rounds_by_system, strict=True):
            rounds.append(_parse_sentences(system, system.sentences, work_directory))
    return [
        {"name": system.name, "las": _compute_las(system, work_directory)}
        | _aggregate_rounds(rounds)
        for system, rounds in zip(systems, rounds_by_system, strict=True)
    ]


def _aggregate_rounds(rounds: Sequence[Measurements]) -> Measurements:
    values = {key: [measurements[key] for measurements in rounds] for key in rounds[0]}
    medians = {key: statistics.median(key_values) for key, key_values in values.items()}
    return medians | {"speed_range": [min(values["speed"]), max(values["speed"])]}


def _compute_las(system: System, work_directory: Path) -> float | None:
    if system.test_path is None:
        return None
    _parse_sentences(system, list(read_conllu(system.test_path)), work_directory)
    return run_udeval(system.test_path, work_directory / _OUTPUT_FILENAME)["LAS"]


def _parse_sentences(
    system: System, sentences: Sequence[Sentence], work_directory: Path
) -> Measurements:
    """Parses the raw text of `sentences` in a new process, which has no cached word forms."""
    input_path, result_path = work_directory / "input.txt", work_directory / "times.json"
    input_path.write_text("".join(generate_raw_text(sentences)), "utf-8")
    latency_texts = [
        sentence.text for sentence in sentences if len(sentence) in _LATENCY_SENTENCE_LENGTHS
    ]
    job = {
        "options": system.options,
        "first_text": sentences[0].text,
        "paths": [input_path, work_directory / _OUTPUT_FILENAME],
        "latency_texts": latency_texts[:_LATENCY_SENTENCE_COUNT],
        "result_path": result_path,
        "launch_time": time.time(),
    }
    usage = _run_worker(system, job, work_directory)
    seconds = json.loads(result_path.read_bytes())
    word_count = sum(map(len, sentences))
    return seconds | {
        "word_count": word_count,
        "speed": word_count / seconds["file_seconds"],
        "peak_bytes": usage.peak_bytes,
    }


def _run_worker(system: System, job: dict[str, Any], work_directory: Path) -> ResourceUsage:
    job_path = work_directory / "job.json"
    job_path.write_text(json.dumps(job, default=str))
    environment = {} if system.is_multithreaded else SINGLE_THREAD_ENVIRONMENT
    arguments = ["scripts.benchmarking.worker", system.adapter, job_path]
    return run_module(arguments, work_directory / "log.txt", environment)
