"""Runs one job with one parser: python -m scripts.benchmarking.worker ADAPTER JOB_FILE"""

import json
import pkgutil
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any


def run_job(adapter_name: str, job: dict[str, Any]) -> None:
    """Times a parser, and writes the seconds to the job's result file.

    Args:
        adapter_name: One of the constants of `scripts.benchmarking.adapters`.
        job: The job, as `scripts.benchmarking.measurement` builds it.
    """
    adapter_class = pkgutil.resolve_name(f"scripts.benchmarking.adapters.{adapter_name}")
    adapter = adapter_class(**job["options"])
    adapter.parse_text(job["first_text"])
    seconds = {"startup_seconds": time.time() - job["launch_time"]}
    seconds["file_seconds"] = _measure_seconds(adapter.parse_file, *map(Path, job["paths"]))
    if latencies := [_measure_seconds(adapter.parse_text, text) for text in job["latency_texts"]]:
        seconds["latency_seconds"] = statistics.median(latencies)
    Path(job["result_path"]).write_text(json.dumps(seconds))


def _measure_seconds(function: Callable[..., None], *arguments: Any) -> float:
    start_time = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start_time


if __name__ == "__main__":
    run_job(sys.argv[1], json.loads(Path(sys.argv[2]).read_bytes()))
