"""The `tfparser evaluate` command."""

import sys
from collections.abc import Mapping
from contextlib import nullcontext
from itertools import tee
from json import dumps
from pathlib import Path
from typing import Any

from tfparser import api
from tfparser.cli.tables import print_table
from tfparser.errors import ParameterError
from tfparser.evaluation.metrics import Score
from tfparser.evaluation.models import RAW_TEXT, get_evaluation_setting, parse_without_gold
from tfparser.evaluation.report import write_report
from tfparser.evaluation.totals import Totals, compare_in_chunks
from tfparser.formats.conllu import read_conllu
from tfparser.formats.writers import select_output_format
from tfparser.storage.provenance import OverlapCounter
from tfparser.utils.files import DEFAULT_ENCODING, open_output
from tfparser.utils.runtime import tune_interpreter


def evaluate(
    gold: str,
    system: str | None = None,
    *,
    model: str | None = None,
    treebank: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    enhanced: bool = True,
    lexicon: str | None = None,
    abbreviations: str | None = None,
    raw: bool = False,
    json: bool = False,
    report: str | None = None,
    overwrite: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """Score a parse, or a model, against a gold file with the CoNLL 2018 metrics.

    Examples:
      tfparser evaluate gold.conllu parsed.conllu
      tfparser evaluate gold.conllu --model=models/en --raw --json
      tfparser evaluate gold.conllu --model=en --report=report.html

      --model=DIR       parse the gold file's words, with all columns removed that are not
                        inputs of the model; `en` is the bundled English model
      --treebank=NAME   for a model of several treebanks, the one whose conventions to follow
      --precision=NAME  int8 (default) or float32
      --raw             with --model, start from the gold file's text instead
      --json            print only each metric's F1, in percent
      --report=FILE     also write an HTML page, with charts and the worst sentences
      --overwrite       replace the report if it exists
      --encoding=NAME   of the files (default: UTF-8)
      --enhanced        with --model, predict DEPS (default: true); ELAS and EULAS are added if
                        the gold file and the parse both have DEPS
      --device, --lexicon, --abbreviations     as in `tfparser parse`
    """
    load_options: dict[str, Any] = {
        "treebank": treebank,
        "precision": precision,
        "device": device,
        "lexicon": lexicon,
        "abbreviations": abbreviations,
    }
    for flag, value in {"raw": raw, **load_options}.items():
        if value and model is None:
            raise ParameterError(f"--{flag} requires --model.")
    if (system is None) == (model is None):
        raise ParameterError("Pass either a second file or --model, but not both.")
    select_output_format(report, None, ["html"])  # rejects an extension such as .pdf
    input_paths = {Path(file).resolve() for file in (gold, system) if file}
    if report and Path(report).expanduser().resolve() in input_paths:
        raise ParameterError(f"--report names a file that is being scored. Received: {report!r}.")
    report_context = open_output(report, overwrite) if report else nullcontext()
    with report_context as report_stream, tune_interpreter():
        gold_sentences, overlap, notes = read_conllu(gold, encoding), None, []
        if system is None:
            parser = api.load(model, enhanced=enhanced, **load_options)
            overlap = OverlapCounter(api.open_model(model).provenance)
            gold_sentences, parser_inputs = tee(overlap.count_sentences(gold_sentences))
            predictions = parse_without_gold(parser, parser_inputs, raw)
            notes.append(f"Setting: {RAW_TEXT if raw else get_evaluation_setting(parser.config)}.")
        else:
            predictions = read_conllu(system, encoding)
        totals = Totals.from_comparisons(
            compare_in_chunks(gold_sentences, predictions),
            include_analysis=bool(report) or not json,
        )
        notes += filter(None, [overlap.format_warning("gold")] if overlap else [])
        notes += [
            f"Gold words without {column}: {count:,}. No score that needs it counts them."
            for column, count in (+totals.missing_value_counts).items()
        ]
        sys.stderr.writelines(f"{note}\n" for note in notes)
        if report_stream:
            write_report(totals, [f"{system or model}, against {gold}.", *notes], report_stream)
    if json:
        print(dumps({metric: round(score.f1, 2) for metric, score in totals.metrics.items()}))
    else:
        _print_report(totals)


def _print_report(totals: Totals) -> None:
    _print_scores("Metric", totals.metrics)
    _print_scores("Distance to head", totals.distances)
    _print_scores("Relation", totals.relations)
    print(
        "Non-projective gold arcs with the right head: {:,} of {:,}\n".format(*totals.nonprojective)
    )
    print_table(("Commonest errors", "Words"), totals.most_frequent_errors)


def _print_scores(title: str, scores: Mapping[str, Score]) -> None:
    rows = [
        (name, score.precision, score.recall, score.f1, score.gold)
        for name, score in scores.items()
    ]
    print_table((title, "Precision", "Recall", "F1", "Gold"), rows)
    print()
