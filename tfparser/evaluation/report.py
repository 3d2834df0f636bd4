"""The HTML report of `tfparser evaluate`."""

from typing import TextIO

from tfparser.evaluation.example_layout import ExampleLayout
from tfparser.evaluation.totals import Totals
from tfparser.utils.templates import load_inline_script, load_template


def write_report(totals: Totals, notes: list[str], stream: TextIO) -> None:
    """Writes `totals` to `stream` as self-contained HTML. `notes` describe what was compared."""
    html = load_template("report.html").generate(
        notes=notes,
        metrics=totals.metrics,
        distances=totals.distances,
        relations=totals.relations,
        nonprojective=totals.nonprojective,
        errors=totals.most_frequent_errors,
        worst=totals.worst_sentences,
        error_examples=totals.error_examples,
        layout_example=ExampleLayout.from_example,
        script=load_inline_script("scrolling.js"),
    )
    stream.writelines(html)
