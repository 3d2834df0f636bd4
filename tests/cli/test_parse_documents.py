"""Tests that `tfparser parse` preserves the order and ids of documents."""

import csv
import gzip
import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import assert_valid, format_block, parse_sentences
from tfparser import api


@pytest.fixture
def parse(run_cli, parser, monkeypatch):
    monkeypatch.setattr(api, "load", lambda *_, **options: parser)
    return lambda *arguments: run_cli("parse", *arguments)


def read_csv_rows(path):
    with Path(path).open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_parse_reads_directory_in_order_and_names_each_document(parse, run_cli):
    Path("in/deep").mkdir(parents=True)
    Path("in/b\nc.txt").write_text("We left.\n\nGood night")
    Path("in/deep/a.txt.gz").write_bytes(gzip.compress(b"The farmer sees a boat."))
    Path("in/e.jsonl").write_text('{"id": "one", "text": "We left."}\n{"text": "We left."}\n')
    for name in ("in/.DS_Store", "in/scan.pdf", "in/out.conllu"):
        Path(name).write_bytes(b"\xff\0")
    parse("in", "--output=in/out.conllu", "--overwrite")
    assert "left out: 1 (.pdf)" in run_cli.stderr
    assert_valid(output := Path("in/out.conllu").read_text())
    assert [sentence.comment("newdoc id") for sentence in parse_sentences(output)] == [
        *("in/b\\nc.txt", None, "in/deep/a.txt.gz", "one", "in/e.jsonl:2")
    ]


def test_parse_rejects_empty_directory(run_failing_command):
    Path("in").mkdir()
    assert "contains no file named" in run_failing_command("parse", "in")


def test_parse_keeps_sentence_ids_unique_across_files(parse):
    Path("a.conllu").write_text("# sent_id = 1\n" + format_block("We left"))
    Path("b.txt").write_text("We left.")
    parsed = parse_sentences(parse("a.conllu", "b.txt", "a.conllu"))
    assert [sentence.comment("sent_id") for sentence in parsed] == ["1", "2", "3"]
    assert [sentence.comment("source_sent_id") for sentence in parsed] == [None, None, "1"]
    assert parse_sentences(parse("a.conllu"))[0].comments == ["# sent_id = 1"]


@pytest.mark.parametrize(
    ("name", "expected_prefix"),
    [
        ("o.JSON", '{"sentences"'),
        ("o.jsonl", '{"document"'),
        ("o.htm", "<!doc"),
        ("o.txt", "# new"),
    ],
)
def test_parse_infers_output_format_from_extension(parse, name, expected_prefix):
    parse("--text=We left.", f"--output={name}")
    assert Path(name).read_text().startswith(expected_prefix)
    parse("--text=We left.", f"--output={name}", "--overwrite", "--output_format=conllu")
    assert Path(name).read_text().startswith("# new")


def test_parse_writes_csv_with_one_word_per_row_and_escapes_formulas(parse):
    safe = ['é,"x"', "-", "-5", "+3.5", "=", "'s"]
    formulas = ["=SUM(A1)", "@a", "+A1", "-1+1", "＝1"]
    Path("=a.txt").write_text(text := " ".join(safe + formulas), "utf-8")
    parse("=a.txt", "--input_format=tokens", "--output=o.csv")
    assert Path("o.csv").read_bytes().startswith(b"\xef\xbb\xbfdocument,")
    rows = read_csv_rows("o.csv")
    assert [row["form"] for row in rows] == safe + [f"'{formula}" for formula in formulas]
    assert [text[int(row["start"]) : int(row["end"])] for row in rows] == safe + formulas
    assert {row["document"] for row in rows} == {"'=a.txt"}


@pytest.mark.skipif(os.name != "posix", reason="polls a pipe")
@pytest.mark.parametrize(
    ("input_format", "parts"),
    [
        ("text", ["\ufeffWe left\r\n\r\n", "Good\nnight\n\n"]),
        ("lines", ["We left\n", "Good night\n"]),
        ("jsonl", ['{"text": "We left"}\n', '{"text": "Good night"}\n']),
        ("conllu", ["# global.columns = FORM\nWe\nleft\n\n\n", "Good\nnight\n\n"]),
    ],
)
def test_parse_responds_before_standard_input_ends(model, input_format, parts):
    flags = [f"--model={model}", f"--input_format={input_format}", "--output_format=jsonl"]
    command = [sys.executable, "-m", "tfparser", "parse", *flags]
    actual = []
    with subprocess.Popen(
        ["timeout", "200", *command], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as process:
        for part in parts:
            process.stdin.write(part.encode())
            process.stdin.flush()
            actual.append(json.loads(process.stdout.readline()))
    batch_output = subprocess.check_output(command, input="".join(parts).encode())
    assert actual == list(map(json.loads, io.BytesIO(batch_output)))
