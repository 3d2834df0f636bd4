"""Tests the SVG and LaTeX writers."""

import io
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from tests.helpers import format_block, parse_sentences
from tfparser.formats.writers import WRITERS

SPECIAL_FORMS = r"""[a] & \& $x^2$ \input{x} %_# ~|<> "a" -- !` ^^M * <script> ]]> łő€""".split()
HEBREW = "החתול/2/nsubj/NOUN אכל/0/root/VERB ב-1990/2/obl/NUM"


def create_flat_spec(forms):
    return " ".join(
        f"{form}/1/a&b_%" if index else f"{form}/0/root" for index, form in enumerate(forms)
    )


def render_figures(output_format, *specs):
    stream = io.StringIO()
    WRITERS[output_format](parse_sentences("".join(map(format_block, specs))), stream)
    return stream.getvalue()


def find_by_class(svg, name):
    elements = ElementTree.fromstring(svg).iter()
    return [element for element in elements if name in element.get("class", "").split()]


def compile_latex(source, engine):
    """Compiles `source`, and returns the text of the PDF. Skips the test without the tools."""
    if not all(map(shutil.which, (engine, "kpsewhich", "pdftotext"))):
        pytest.skip(f"needs {engine} and pdftotext")
    for name in ("tikz-dependency.sty", "standalone.cls", "lmodern.sty"):
        if subprocess.run(["kpsewhich", name], capture_output=True, check=False).returncode:
            pytest.skip(f"needs {name}")
    for font in re.findall(r"\\newfontfamily\\\w+\{(.*?)\}", source):
        if not subprocess.check_output(["fc-list", font]):
            pytest.skip(f"needs the font {font}")
    assert source.startswith(f"% !TEX program = {engine}\n")
    Path("trees.tex").write_text(source, "utf-8")
    log = subprocess.check_output([engine, "-halt-on-error", "-interaction=nonstopmode", "trees"])
    assert b"Missing character" not in log
    return subprocess.check_output(["pdftotext", "-raw", "trees.pdf", "-"], encoding="utf-8")


def test_svg_preserves_special_characters_and_escapes_control_characters():
    svg = render_figures("svg", create_flat_spec([*SPECIAL_FORMS, "a\x01\uffff"]))
    actual = [element.text for element in find_by_class(svg, "form")]
    assert actual == [*SPECIAL_FORMS, r"a\x01\uffff"]


def test_svg_stacks_sentences_and_mirrors_right_to_left_script():
    svg = render_figures("svg", "a/0/root b/1/dep", HEBREW)
    positions = [
        int(re.findall(r"\d+", word.get("transform"))[0]) for word in find_by_class(svg, "word")
    ]
    assert positions[0] < positions[1] and positions[2] > positions[3] > positions[4]
    root = ElementTree.fromstring(svg)
    tops = [int(re.findall(r"\d+", tree.get("transform"))[1]) for tree in root.findall("{*}g")]
    assert tops[0] + 100 < tops[1] < int(root.get("height")) - 100


def test_svg_without_sentences_is_well_formed():
    assert not find_by_class(render_figures("svg"), "word")


def test_latex_mirrors_right_to_left_script():
    source = render_figures("latex", HEBREW)
    assert r"1990-{\treeHebrew{}ב} \& {\treeHebrew{}אכל}" in source
    assert "{2}{3}{nsubj}" in source and "{2}{1}{obl}" in source


def test_latex_omits_tree_that_exceeds_limits_of_tex():
    source = render_figures("latex", create_flat_spec(["w"] * 151), "a/0/root")
    assert source.count(r"\begin{dependency}") == source.count("This tree is omitted") == 1


@pytest.mark.slow
@pytest.mark.parametrize(
    ("engine", "other_forms"),
    [("pdflatex", []), ("xelatex", ["кошка", "γάτα", "thợ"]), ("xelatex", ["猫が", "고양이"])],
)
def test_latex_compiles_and_prints_forms_literally(engine, other_forms):
    forms = SPECIAL_FORMS + other_forms
    text = compile_latex(render_figures("latex", create_flat_spec(forms)), engine)
    assert [form for form in forms if form not in text] == []


def test_search_selects_figure_by_extension_and_draws_enhanced_edges(run_cli):
    (sentence,) = parse_sentences(format_block("Al/2/nsubj sang/0/root danced/2/conj"))
    for word, deps in zip(sentence, ["2:nsubj|3:nsubj", "0:root", "2:conj"], strict=True):
        word.deps = deps
    Path("in.conllu").write_text(sentence.to_conllu())
    pattern = "pattern { V [form=danced]; V -[E:nsubj]-> S }"
    for name in ("out.svg", "out.tex"):
        run_cli("search", pattern, "in.conllu", f"--output={name}")
    svg = Path("out.svg").read_text("utf-8")
    (enhanced_group,) = find_by_class(svg, "enhanced")
    assert [arc.get("class") for arc in enhanced_group] == ["arc doubtful"]
    assert len(find_by_class(svg, "matched")) == 2
    (edge,) = re.findall(r"edge below.*", Path("out.tex").read_text("utf-8"))
    assert edge.endswith("thick}]{3}{1}{nsubj}")
