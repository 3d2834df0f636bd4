"""Tests `search --group_by`, and the counting of word order."""

import csv
import io
import json
from pathlib import Path

import pytest

from tests.helpers import format_block

PATTERN = "pattern { V -[nsubj]-> S; V -[obj]-> O }"
SVO = format_block("Al/2/nsubj sees/0/root Bo/2/obj")
OVS = format_block("den/2/det Bo/3/obj sieht/0/root Al/3/nsubj")
INTRANSITIVE = format_block("Al/2/nsubj dort/0/root")


@pytest.fixture
def run_count(run_cli):
    Path("a.conllu").write_text(
        f"# newdoc id = x\n# meta::genre = news\n# language = en\n# speaker = Al\n{SVO}{SVO}"
        f"# newdoc id = y\n# newdoc genre = blog\n# language = de\n{OVS}{OVS}{SVO}"
    )
    Path("b.conllu").write_text(INTRANSITIVE)

    def run_search(*flags):
        output = run_cli("search", PATTERN, "a.conllu", "b.conllu", *flags)
        return [line.split("\t") for line in output.splitlines()]

    return run_search


@pytest.mark.parametrize(
    ("key", "expected"),
    [
        ("document", ["b.conllu 0 2 0.000", "x 2 6 333.333", "y 3 11 272.727"]),
        ("file", ["a.conllu 5 17 294.118", "b.conllu 0 2 0.000"]),
        ("language", ["_ 0 2 0.000", "de 3 11 272.727", "en 2 6 333.333"]),
        ("genre", ["_ 0 2 0.000", "blog 3 11 272.727", "news 2 6 333.333"]),
        ("speaker", ["Al 1 3 333.333", "_ 4 16 250.000"]),
        ("meta.speaker", ["Al 1 3 333.333", "_ 4 16 250.000"]),
    ],
)
def test_group_by_reports_rates_and_groups_without_matches(run_count, key, expected):
    header, *rows = run_count(f"--group_by={key}")
    assert header == [key, "count", "words", "per_1000_words"]
    assert rows == [row.split() for row in expected]


def test_count_reports_word_order(run_count):
    assert run_count("--count=S#V#O") == [["3", "S << V << O"], ["2", "O << V << S"]]


def test_group_by_with_count_writes_percentages_as_csv(run_count):
    run_count("--group_by=language,genre", "--count=V#O", "--output=out.csv")
    assert list(csv.reader(io.StringIO(Path("out.csv").read_text("utf-8-sig")))) == [
        ["language", "genre", "V#O", "count", "words", "per_1000_words", "percent"],
        ["_", "_", "", "0", "2", "0.000", "0.000"],
        ["de", "blog", "O << V", "2", "11", "181.818", "66.667"],
        ["de", "blog", "V << O", "1", "11", "90.909", "33.333"],
        ["en", "news", "V << O", "2", "6", "333.333", "100.000"],
    ]


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--group_by=genr"], "Did you mean 'genre'?"),
        (["--group_by=genre,"], "--group_by has an empty key"),
        (["--group_by=genre", "--output_format=html"], "--group_by requires"),
        (["--count=S#X"], "does not declare `X`"),
        (["--count=S#"], "expected a node name"),
    ],
)
def test_counting_rejects_invalid_flags(run_count, run_failing_command, flags, expected):
    assert expected in run_failing_command("search", PATTERN, "a.conllu", *flags)


def test_group_by_and_pattern_read_jsonl_fields(run_cli):
    records = [{"text": "The farmer sees a boat.", "year": year} for year in (2020, 2021, 2020)]
    Path("a.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in records))
    pattern = f"{PATTERN} global {{ year = 2020 }}"
    output = run_cli("search", pattern, "a.jsonl", "--model=en", "--group_by=file,year")
    assert output.splitlines()[1:] == [
        "a.jsonl\t2020\t2\t12\t166.667",
        "a.jsonl\t2021\t0\t6\t0.000",
    ]


@pytest.mark.parametrize("command", [["parse"], ["search", PATTERN]])
def test_csv_output_has_jsonl_fields_as_columns(run_cli, command):
    Path("a.jsonl").write_text(json.dumps({"text": "The farmer sees a boat.", "year": 2020}))
    output = run_cli(*command, "a.jsonl", "--model=en", "--output_format=csv")
    assert {row["year"] for row in csv.DictReader(io.StringIO(output))} == {"2020"}
