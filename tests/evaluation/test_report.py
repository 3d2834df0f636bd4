import json
import re
from pathlib import Path

import pytest

from tests.helpers import DEV, TRAIN, format_block, parse_sentences
from tfparser.evaluation.analysis import ExampleFinder
from tfparser.evaluation.example_layout import ExampleLayout
from tfparser.evaluation.metrics import Comparison

GOLD = (
    format_block("a/2/det b/0/root")
    + format_block("<script>/2/det d/0/root e/2/obj")
    + format_block("f/0/root")
)
SYSTEM = (
    format_block("a/2/amod b/0/root")
    + format_block("<script>/0/root")
    + format_block("d/0/root e/1/<b> f/1/dep")
)


def generate_report(run_cli, gold, system):
    Path("gold").write_text(gold)
    Path("<i>").write_text(system)
    scores = json.loads(run_cli("evaluate", "gold", "<i>", "--report=r.html", "--json"))
    return scores, Path("r.html").read_text("utf-8")


def test_report_shows_scores_and_sorts_worst_sentences(run_cli):
    scores, html = generate_report(run_cli, GOLD, SYSTEM)
    assert re.search(rf"<td>LAS</td>.*\n.*{scores['LAS']:.2f}</td>\s*<td>.*width: 33\.3%", html)
    _, *sections = html.split("<h3>")
    assert [re.sub("</?bdi>", "", section.partition("</h3>")[0]) for section in sections] == [
        "gold, line 4: 2 of 3 arcs wrong",
        "gold, line 8: 1 of 1 arcs wrong",
        "gold, line 1: 1 of 2 arcs wrong",
    ]
    figures = sections[0].split("<figcaption>")[1:]
    assert [(figure[:4], figure.count("arc doubtful")) for figure in figures] == [
        ("Gold", 2),
        ("Pars", 1),
        ("Pars", 2),
    ]
    assert "&lt;script&gt;" in html and not re.search("<(script|b|i)>", html)


def test_report_lists_no_sentence_for_perfect_parse(run_cli):
    assert "No arc is wrong." in generate_report(run_cli, GOLD, GOLD)[1]


@pytest.mark.slow
def test_report_names_setting_and_requires_overwrite(run_cli, run_failing_command, model):
    command = ("evaluate", TRAIN, f"--model={model}", "--raw")
    run_cli(*command, "--report=r.html")
    assert "Setting: raw text." in Path("r.html").read_text("utf-8")
    assert "inflates its scores" in Path("r.html").read_text("utf-8")
    assert "--overwrite" in run_failing_command(*command, "--report=r.html")
    Path("gold").write_text(GOLD)
    assert "being scored" in run_failing_command(
        "evaluate", "gold", DEV, "--report=./gold", "--overwrite"
    )


def test_example_layout_aligns_shared_words_when_segmentation_differs():
    gold = format_block("a/0/root bc/1/obj") + format_block("d/0/root e/1/obj")
    system = format_block("a/0/root b/1/obj c/1/obj d/1/parataxis e/4/dislocated")
    finder = ExampleFinder(Comparison(parse_sentences(gold), parse_sentences(system)))
    (example,) = finder.find_examples_by_type(5)["obj: labelled dislocated, right head"]
    layout = ExampleLayout.from_example(example)
    gold_centers, system_centers = (
        [tree.left + center for center in tree.layout.centers] for tree in layout.trees
    )
    assert gold_centers == system_centers[-2:] and layout.marker_x == gold_centers[1]
