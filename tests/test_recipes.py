"""Runs docs/recipes.md with the bundled model, and checks its output."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT

pytestmark = pytest.mark.slow

PAGE = (ROOT / "docs/recipes.md").read_text("utf-8")
RECIPES = re.findall(r"(?ms)^```(?:sh|python)\n(.*?)^```", PAGE)


@pytest.fixture(autouse=True)
def write_input_files():
    Path("reports").mkdir()
    Path("reports/a.txt").write_text("The council approved the plan. It was praised by the mayor.")
    Path("reports/b.txt").write_text(
        "The bridge was praised by critics. We did not see the bridge."
    )
    Path("letters.csv").write_text("text,year\nWe left.,1\n,2\nThey came.,3\n")


def find_recipe(keyword):
    """Returns the only recipe that contains `keyword`."""
    (recipe,) = [recipe for recipe in RECIPES if keyword in recipe]
    return recipe


def get_documented_output(recipe):
    """Returns the text block that follows `recipe` on the page."""
    return re.search(rf"(?s){re.escape(recipe)}```\n\n```text\n(.*?)```", PAGE)[1]


def run_recipe(recipe, appended_code=""):
    """Runs the command or Python script `recipe`, and returns its standard output."""
    command = recipe
    if not recipe.startswith("tfparser"):
        Path("recipe.py").write_text(recipe + appended_code)
        command = "python recipe.py"
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(command, shell=True, env=os.environ | path, text=True)


def check_csv_export(recipe):
    run_recipe(recipe)
    with Path("who.csv").open(encoding="utf-8-sig") as stream:
        actual = [
            (row["document"], row["S.form"], row["V.lemma"]) for row in csv.DictReader(stream)
        ]
    assert actual == [("reports/a.txt", "council", "approve"), ("reports/b.txt", "We", "see")]


def check_triples(recipe):
    lines = {" ".join(line.split()) for line in run_recipe(recipe).splitlines()}
    assert {"b.txt critics praise The bridge False", "b.txt We see the bridge True"} < lines


def check_web_page_triples(recipe):
    Path("pages").mkdir()
    Path("pages/a.html").write_text(
        "<style>p { color: red }</style><p>Marie Curie was born in <b>Warsaw</b>.</p>"
        "<p>Acme may not buy Smith &amp; Sons.</p>"
    )
    Path("pages/b.html").write_text("<p>Die Firma lehnte das Angebot ab.</p>")
    assert run_recipe(recipe) == get_documented_output(recipe)


def check_passive_rates(recipe):
    Path("mixed").mkdir()
    texts = {
        "a.txt": "The bridge was praised by critics. We did not see the bridge.",
        "b.md": "# Bericht\n\nDie Brücke wurde im Jahr 1900 gebaut. Sie wird jetzt renoviert.\n\n"
        "```\nx = 1\n```\n",
        "c.html": "<p>Le pont a été construit par la ville. Nous aimons beaucoup ce pont.</p>",
    }
    for name, text in texts.items():
        Path("mixed", name).write_text(text, "utf-8")
    assert run_recipe(recipe) == get_documented_output(recipe)


def check_passive_counts(recipe):
    assert run_recipe(recipe) == "2\tpraise\n"


def check_process_pool(recipe):
    code = "    print([sentence.root.lemma for parse in table['parse'] for sentence in parse])"
    assert run_recipe(recipe, code) == "['leave', 'come']\n"


def check_notebook_cell(recipe):
    *statements, last_expression = recipe.splitlines()
    exec("\n".join(statements), namespace := {})
    assert ">nsubj</text>" in eval(last_expression, namespace)._repr_html_()


def check_dependency_matcher(recipe):
    assert run_recipe(recipe) == "[hit, ball]\n"


# Each keyword occurs in exactly one recipe.
CHECKS_BY_KEYWORD = {
    "who.csv": check_csv_export,
    "*.txt": check_triples,
    "*.html": check_web_page_triples,
    "--group_by": check_passive_rates,
    "--count": check_passive_counts,
    "Pool": check_process_pool,
    "[0]\n": check_notebook_cell,
    "DependencyMatcher": check_dependency_matcher,
}


def test_every_recipe_has_exactly_one_check():
    assert sorted(map(find_recipe, CHECKS_BY_KEYWORD)) == sorted(RECIPES)


def test_recipes_have_at_most_five_lines_besides_imports():
    for recipe in RECIPES:
        assert len(re.findall(r"(?m)^(?!import |from ).+", recipe)) <= 5, recipe


@pytest.mark.parametrize("keyword", CHECKS_BY_KEYWORD)
def test_recipe_produces_expected_output(keyword):
    CHECKS_BY_KEYWORD[keyword](find_recipe(keyword))
