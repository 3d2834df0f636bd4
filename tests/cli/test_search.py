import csv
import io
from pathlib import Path

import pytest

import tfparser
from tests.helpers import format_block, parse_sentences
from tfparser import api

PATTERN = "pattern { e: V -[obj|iobj]-> O }"
TREES = [
    "# sent_id = a\n" + format_block("Al/2/nsubj gave/0/root Bo/2/iobj =1+1/2/obj"),
    "# sent_id = b\n" + format_block("Al/2/nsubj left/0/root"),
    format_block("Bo/2/nsubj <b>ate/0/root it/2/obj"),
]


@pytest.fixture
def run_search(run_cli, monkeypatch):
    monkeypatch.setattr(api, "load", None)  # Searching CoNLL-U must not load a model.
    Path("in.conllu").write_text("".join(TREES))
    return lambda *flags: run_cli("search", PATTERN, "in.conllu", *flags)


def test_search_writes_each_output_format(run_search):
    assert run_search().splitlines() == [
        "in.conllu:a\tAl [V gave] [O Bo] =1+1",
        "in.conllu:a\tAl [V gave] Bo [O =1+1]",
        "in.conllu:line 11\tBo [V <b>ate] [O it]",
    ]
    assert run_search("--output_format=conllu") == TREES[0] + TREES[2]
    run_search("--output=out.csv")
    rows = list(csv.DictReader(io.StringIO(Path("out.csv").read_text("utf-8-sig"))))
    assert [(row["document"], row["O.form"]) for row in rows[:2]] == [
        ("in.conllu", "Bo"),
        ("in.conllu", "'=1+1"),
    ]
    html = run_search("--output_format=html")
    assert html.count("<figure") == 3 and html.count('"word matched"') == 6 and "<b>" not in html


def test_count_groups_matches_by_key(run_search, run_failing_command):
    assert run_search("--count=V.form") == "2\tgave\n1\t<b>ate\n"
    assert run_search("--count=e.label,O.Case") == "2\tobj\t_\n1\tiobj\t_\n"
    assert run_search("--count=length(V,O),meta.sent_id") == "1\t1\t_\n1\t1\ta\n1\t2\ta\n"
    errors = {"X.form": "Choose from: V, O", "V": "V.lemma", "V.pos": "Use `upos`"}
    for key, message in errors.items():
        assert message in run_failing_command("search", PATTERN, "in.conllu", f"--count={key}")


def test_search_parses_raw_text_first(run_cli, model):
    Path("texts").mkdir()
    Path("texts/a.txt").write_text("The farmer sees a boat.")
    Path("texts/b.conllu").write_text(TREES[2] + format_block("no tree"))
    output = run_cli("search", PATTERN, "texts", f"--model={model}", "--output_format=conllu")
    assert [sentence.words[1].form for sentence in parse_sentences(output)] == ["farmer", "<b>ate"]
    assert "without a tree: 1" in run_cli.stderr
    matches = tfparser.search(PATTERN, "texts", model=model)
    assert [(match.sentence.document_id, match["O"].form) for match in matches] == [
        ("texts/a.txt", "boat"),
        ("texts/b.conllu", "it"),
    ]


def test_text_output_truncates_context_and_preserves_contractions(run_cli):
    tree = format_block("x " * 10 + "11-12:du de/12/case le/0/root" + " y" * 30 + " z/12/dep")
    pattern = "pattern { B -[case]-> A; B -[dep]-> C }"
    output = run_cli("search", pattern, f"--text={tree}", "--input_format=conllu")
    assert output == f"line 1\t… {'x ' * 8}[A,B du] {'y ' * 7}… {'y ' * 8}[C z]\n"


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("pattern { H -[root]-> V }", "[H __0__] Al [V left]"),
        ("pattern { H [!upos, form=__0__] }", "[H __0__] Al left"),
        ("pattern { A [form=Al]; B$ [form=Al] }", "[A,B$ Al] left"),
        ("global { is_tree }", "Al left"),
    ],
)
def test_output_shows_anchor_shared_word_and_match_without_nodes(run_cli, pattern, expected):
    Path("in.conllu").write_text(TREES[1])
    assert run_cli("search", pattern, "in.conllu") == f"in.conllu:b\t{expected}\n"
    assert run_cli("search", pattern, "in.conllu", "--output_format=html").count("<figure") == 1
    assert len(run_cli("search", pattern, "in.conllu", "--output_format=csv").splitlines()) == 2


def test_search_fails_without_output_file_for_unknown_label(run_failing_command):
    Path("in.conllu").write_text("".join(TREES))
    message = run_failing_command(
        "search", "pattern { V -[dobj]-> O }", "in.conllu", "--output=out.csv"
    )
    assert "`dobj`" in message and "Use `obj`" in message
    assert not Path("out.csv").exists()


def test_search_html_counts_matches_and_sentences(run_search, run_cli):
    assert "<h1>3 matches in 2 sentences</h1>" in run_search("--output_format=html")
    html = run_cli("search", "pattern { X [form=none] }", "in.conllu", "--output_format=html")
    assert "No match." in html and "pattern { X [form=none] }" in html
