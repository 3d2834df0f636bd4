"""Tests the input formats and the output files of `tfparser parse`."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import (
    DEV,
    assert_valid,
    format_block,
    format_conllu,
    format_row,
    parse_sentences,
)
from tfparser import InputError, Sentence, TfparserError, read_conllu, write_conllu
from tfparser.formats import readers
from tfparser.formats.inputs import Input
from tfparser.text.sentence import MAX_TOKEN_SIZE
from tfparser.utils.files import open_output


@pytest.fixture
def parse(run_cli, model):
    def parse_file(name, text, *flags):
        Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return run_cli("parse", name, f"--model={model}", *flags)

    return parse_file


def format_conllu_plus(columns, *rows):
    return (
        f"# global.columns = {columns}\n"
        + "".join("\t".join(row.split()) + "\n" for row in rows)
        + "\n"
    )


def test_conllu_plus_is_read_by_column_name_and_keeps_its_columns(parse):
    columns = "ID FORM NE UPOS HEAD DEPREL"
    text = format_conllu_plus(columns, "1 We B _ _ _", "2 left O _ _ _")
    assert format_conllu(parse_sentences(text)) == text
    assert parse("a.conllup", text) == format_conllu_plus(
        columns, "1 We B PRON 2 nsubj", "2 left O VERB 0 root"
    )


def test_conllu_plus_gains_missing_tree_columns(parse):
    (parsed,) = parse_sentences(
        output := parse("a.conllup", format_conllu_plus("FORM NE", "We B", "left O"))
    )
    assert output.startswith("# global.columns = FORM NE ID LEMMA") and "\nWe\tB\t1\twe\t" in output
    assert [word.head for word in parsed.words] == [2, 0]


def test_write_conllu_declares_columns_where_they_change():
    text = format_conllu_plus("ID FORM NE", "1 a B") + "1\tb\tO\n\n"
    mixed = [parse_sentences(text)[1], *parse_sentences(format_block("c"))]
    with Path("out").open("w") as stream:
        write_conllu(mixed, stream)
    assert [sentence.words for sentence in read_conllu("out")] == [
        sentence.words for sentence in mixed
    ]


def test_reader_ignores_multiword_token_of_one_word(parse):
    without_range = format_row(1, "We", misc="SpaceAfter=No") + format_row(2, "left")
    with_range = (
        format_row("1-1", "We", misc="SpaceAfter=No") + format_row(1, "We") + format_row(2, "left")
    )
    assert parse("a.conllu", with_range) == parse("a.conllu", without_range)


def test_reader_infers_gzip_and_jsonl_from_extension(parse):
    assert parse("a.conllu.gz", gzip.compress(DEV.read_bytes())) == parse(
        "a.conllu", DEV.read_bytes()
    )
    records = [{"key": "é", "body": "We left. We\ncame."}, {"body": ""}, {"body": "Hi"}]
    lines = "\ufeff" + "\r\n\r\n".join(map(json.dumps, records))
    output = parse(
        "a.jsonl.gz", gzip.compress(lines.encode()), "--id_field=key", "--text_field=body"
    )
    assert [
        sentence.comment("newdoc id")
        for sentence in parse_sentences(output)
        if sentence.starts_document
    ] == [
        "é",
        "a.jsonl.gz:5",
    ]
    assert "# text = We left." in output
    assert_valid(output)
    parse("a.txt", "We left.", "--output=out.conllu.gz")
    assert len(list(read_conllu("out.conllu.gz"))) == 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.conllu", format_row(1) + " \n" + format_row(2), "line 3: .*Blank lines end a sentence"),
        ("a.conllu", "# text = We\nleft.\n" + format_row(1), "line 2: .*line break in `# text`"),
        ("a.conllu", "1\tWe\tPRON\n", "line 1: .*CoNLL-U Plus needs"),
        (
            "a.conllup",
            format_conllu_plus("ID WORD", "1 a"),
            "line 1: CoNLL-U Plus must name a FORM",
        ),
        (
            "a.txt",
            format_block("We/2 left/0").replace("\t", "  "),
            "spaces where tabs.*--input_format",
        ),
        ("a.txt", format_conllu_plus("FORM NE", "We B"), "looks like CoNLL-U.*--input_format"),
        ("a.txt", '{"text": "We left."}\n', "looks like JSON.*--input_format=jsonl"),
        ("a.jsonl", '{"text": "a"}\n{"body": "b"}\n', "line 2: .*--text_field"),
        ("a.jsonl", '{"id": "a\\n# b", "text": "a"}', "line 1: .*one line"),
        ("a.txt", gzip.compress(b"We left.", mtime=0), "is gzipped"),
        ("a.txt.gz", gzip.compress(b"We left.", mtime=0)[:-5], "not a whole gzip file"),
    ],
)
def test_reader_reports_cause_of_malformed_input(parse, name, content, message):
    with pytest.raises(SystemExit, match=message):
        parse(name, content)


def test_reader_accepts_json_as_text_on_request_and_line_of_numbers(parse):
    assert parse("a.txt", '{"a": 1}', "--input_format=text")
    assert parse("a.txt", "1 2 3 4 5 6 7 8 9 10\n")


@pytest.mark.parametrize("input_format", ["tokens", "conllu"])
def test_reader_rejects_oversized_token_or_line(parse, monkeypatch, input_format):
    token, flag = "x" * (MAX_TOKEN_SIZE + 1), f"--input_format={input_format}"
    with pytest.raises(SystemExit, match=r"line 1: . token may have at most 1,000,000"):
        parse("a", format_row(1, token) if input_format == "conllu" else token, flag)
    monkeypatch.setattr(readers, "MAX_LINE_SIZE", 50)
    with pytest.raises(SystemExit, match="line 2: a line may have at most 50"):
        parse("a", "\n" + "a " * 30, flag)


@pytest.mark.parametrize("forms", [["a\tb"], ["a", ""], ["a\nb"], [" "], "a text"])
def test_from_forms_rejects_forms_that_conllu_cannot_store(forms):
    with pytest.raises(TfparserError):
        Sentence.from_forms(forms)


def test_open_output_keeps_both_files_if_destination_appears():
    with (
        pytest.raises(TfparserError, match="appeared") as error,
        open_output("o.txt", False) as stream,
    ):
        stream.write("new output")
        Path("o.txt").write_text("concurrent output")
    assert Path("o.txt").read_text() == "concurrent output"
    assert Path(str(error.value).rpartition(" ")[2][:-1]).read_text() == "new output"


def test_parse_appends_to_dev_stdout_redirected_to_file(model):
    Path("log").write_text("before\n")
    command = [sys.executable, "-m", "tfparser", "parse", "--text=Hi", f"--model={model}"]
    with Path("log").open("a") as log:
        subprocess.run([*command, "--output=/dev/stdout"], stdout=log, check=True)
    assert Path("log").read_text().startswith("before\n# newpar\n")


def test_format_error_names_python_parameters():
    input_file = Input("a.txt", "text", '{"text": "We left."}', is_format_inferred=True)
    (text,) = readers.read_input(input_file, "utf-8")
    with pytest.raises(InputError, match="`input_format='jsonl'` or `input_format='text'`"):
        list(text.chunks)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('[\n  {"text": "We left."}\n]\n', "line 1: .*JSON array"),
        ('[{"text": "We left."}]', "line 1: .*JSON array"),
        ('{\n  "text": "We left."\n}\n', "line 1: .*indented object"),
        ('{"text": "We\\u0000"}', "line 1: The text contains a NUL character .* Remove it"),
    ],
)
def test_jsonl_reader_names_cause_for_json_document_or_nul(content, message):
    with pytest.raises(InputError, match=message):
        list(readers.read_input(Input("a.json", "jsonl", content), "utf-8"))
