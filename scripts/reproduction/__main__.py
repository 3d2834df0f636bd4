"""Runs the unfinished experiments, and rewrites each table whose results are complete.

Results are stored in runs/, and remain valid while the experiment and the code are unchanged.
"""

import argparse
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from scripts.markdown_tables import render_table, replace_table
from scripts.reproduction import tables, transfer_tables
from scripts.reproduction.experiments import Experiment, build_grid_search
from scripts.reproduction.runner import Run, add_directory_flags, execute_runs
from tfparser.errors import TfparserError, create_unknown_name_error

TABLES = tables.TABLES | transfer_tables.TABLES
EXPERIMENTS = {
    experiment.name: experiment for table in TABLES.values() for experiment in table.experiments
}


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command with `arguments`, which default to those of the process."""
    options = _parse_arguments(arguments)
    if options.grid:
        _run_grid_search(options)
        return
    experiments = [experiment for name in options.names for experiment in _get_experiments(name)]
    execute_runs(_create_runs(experiments, options), options.jobs)

    document = options.markdown_file.read_text("utf-8")
    for name, table in TABLES.items():
        runs = _create_runs(table.experiments, options)
        if all(run.result for run in runs):
            document = replace_table(document, name, render_table(table.generate_rows(runs)))
    options.markdown_file.write_text(document, "utf-8")


def _run_grid_search(options: argparse.Namespace) -> None:
    assignments = (argument.partition("=") for argument in options.grid)
    grid = {key: values.split("/") for key, _, values in assignments}
    runs = _create_runs(build_grid_search(options.treebank, options.subset, grid), options)
    execute_runs(runs, options.jobs)
    print(render_table(tables.generate_grid_rows(runs)), end="")


def _create_runs(experiments: Iterable[Experiment], options: argparse.Namespace) -> list[Run]:
    """Returns one run for each distinct experiment."""
    return [
        Run(experiment, options.releases, options.runs) for experiment in dict.fromkeys(experiments)
    ]


def _get_experiments(name: str) -> list[Experiment]:
    if name in TABLES:
        return TABLES[name].experiments
    if name in EXPERIMENTS:
        return [EXPERIMENTS[name]]
    raise create_unknown_name_error("table or experiment", name, [*TABLES, *EXPERIMENTS])


def _parse_arguments(arguments: Sequence[str] | None) -> argparse.Namespace:
    epilog = f"Tables: {', '.join(TABLES)}. Experiments: {', '.join(EXPERIMENTS)}."
    parser = argparse.ArgumentParser("scripts/reproduce", description=__doc__, epilog=epilog)
    parser.add_argument("names", nargs="*", default=list(TABLES), help="tables or experiments")
    add_directory_flags(parser)
    parser.add_argument(
        "--jobs", type=int, default=2, help="how many untimed runs execute in parallel"
    )
    parser.add_argument(
        "--markdown_file", type=Path, default=Path("docs/results.md"), help="the file to rewrite"
    )
    group = parser.add_argument_group("a custom grid search, which prints its table")
    group.add_argument("--grid", nargs="+", metavar="KEY=A/B", help="config keys and their values")
    group.add_argument("--treebank", default="en_ewt")
    group.add_argument("--subset", type=int, default=1200, help="the training sentence count")
    return parser.parse_args(arguments)


if __name__ == "__main__":
    try:
        main()
    except (TfparserError, OSError) as error:
        sys.exit(f"reproduce: {error}")
