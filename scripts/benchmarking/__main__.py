"""Measures speed and memory, and rewrites the tables and the plot of docs/performance.md.

Run it on an idle machine.
"""

import argparse
import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scripts.benchmarking import systems
from scripts.benchmarking.interfaces import measure_interfaces
from scripts.benchmarking.machine import describe_machine
from scripts.benchmarking.measurement import Measurements, run_benchmark
from scripts.benchmarking.scale import measure_scale
from scripts.benchmarking.search import measure_search
from scripts.benchmarking.tables import ROW_GENERATORS
from scripts.benchmarking.texts import TextSource
from scripts.markdown_tables import update_table
from scripts.reproduction.runner import add_directory_flags
from tfparser.errors import TfparserError, create_unknown_name_error


def main() -> None:
    """Measures the selected tables, and stores each one and its results as it finishes."""
    options = _parse_arguments()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # start-up times assume cached bytecode
    work_directory = options.runs / "benchmark"
    work_directory.mkdir(parents=True, exist_ok=True)
    measure_functions = _build_measure_functions(options, work_directory)
    for name in options.tables:
        start_time = time.perf_counter()
        results = measure_functions[name]()
        (work_directory / f"{name}.json").write_text(json.dumps(results, indent=2))
        update_table(options.markdown_file, name, ROW_GENERATORS[name](results))
        print(f"Measured `{name}` in {time.perf_counter() - start_time:.0f} s.", file=sys.stderr)


def _build_measure_functions(
    options: argparse.Namespace, work_directory: Path
) -> dict[str, Callable[[], Any]]:
    """Returns, for each key of `ROW_GENERATORS`, the function that computes its results."""
    source = TextSource(options.releases, options.size_factor)

    def measure_english() -> list[Measurements]:
        from scripts.benchmarking.plot import plot_accuracy_and_speed  # requires matplotlib

        english_systems = systems.build_english_systems(source, options.spacy_model, work_directory)
        results = run_benchmark(english_systems, options.rounds, work_directory)
        plot_accuracy_and_speed(results, options.markdown_file.with_suffix(".png"))
        return results

    def measure_models(word_counts: dict[str, int]) -> list[Measurements]:
        bundled_systems = systems.build_bundled_systems(word_counts, source)
        return run_benchmark(bundled_systems, options.rounds, work_directory)

    return {
        "machine": describe_machine,
        "english": measure_english,
        "languages": lambda: measure_models(systems.STUDENT_WORD_COUNTS),
        "accurate": lambda: measure_models(systems.ACCURATE_WORD_COUNTS),
        "interfaces": lambda: measure_interfaces(source, work_directory),
        "search": lambda: measure_search(source, work_directory),
        "scale": lambda: measure_scale(source, work_directory),
    }


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/benchmark", description=__doc__)
    parser.add_argument(
        "tables", nargs="*", default=list(ROW_GENERATORS), help=", ".join(ROW_GENERATORS)
    )
    add_directory_flags(parser)
    parser.add_argument(
        "--markdown_file",
        type=Path,
        default=Path("docs/performance.md"),
        help="the file to rewrite",
    )
    parser.add_argument("--rounds", type=int, default=3, help="how often to time each parser")
    parser.add_argument(
        "--size_factor", type=float, default=1, help="multiplies the size of every long input"
    )
    parser.add_argument(
        "--spacy_model",
        type=Path,
        help="the directory of en_core_web_sm, if it is not installed as a package",
    )
    options = parser.parse_args()
    for name in options.tables:
        if name not in ROW_GENERATORS:
            raise create_unknown_name_error("table", name, ROW_GENERATORS)
    return options


if __name__ == "__main__":
    try:
        main()
    except (TfparserError, OSError) as error:
        sys.exit(f"benchmark: {error}")
