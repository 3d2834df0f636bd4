"""Tests `tfparser parse`."""

import json
from pathlib import Path

import pytest

import tfparser
from tests.helpers import (
    DEV,
    assert_parsed,
    assert_valid,
    format_block,
    format_row,
    parse_sentences,
    run_program,
)
from tfparser import api

TEXT = "The café opened.\nWe can't see the\nriver.\n\nGood night\n"


@pytest.fixture
def parse(run_cli, parser, monkeypatch):
    monkeypatch.setattr(api, "load", lambda *_, **options: parser)
    return lambda *arguments: run_cli("parse", "--model=loaded", *arguments)


@pytest.fixture
def run_failing_parse(parse, run_failing_command):
    return lambda *arguments: run_failing_command("parse", "--model=loaded", *arguments)


def get_sentence_texts(output):
    return [sentence.comment("text") for sentence in parse_sentences(output)]


@pytest.mark.parametrize("text", ["Hello, world", "2.10", "None", "a#b", "[1]", "--x", "'a' \\n"])
def test_parse_does_not_evaluate_text_as_python_literal(parse, text):
    assert " ".join(get_sentence_texts(parse(f"--text={text}"))) == text


@pytest.mark.parametrize("text", ["", " \n\t"])
def test_parse_writes_no_sentences_for_empty_text(parse, text):
    assert parse(f"--text={text}") == ""
    assert json.loads(parse(f"--text={text}", "--output_format=json")) == {"sentences": []}


def test_parse_from_standard_input_writes_valid_output_and_only_counts_to_stderr(model, parse):
    result = run_program("tfparser", "parse", f"--model={model}", input=TEXT)
    assert result.stdout == parse(f"--text={TEXT}")
    assert result.stderr == "Sentences by language: unknown 3 (model en).\n"
    assert_valid(result.stdout)


def test_parse_numbers_sentences_across_files(parse):
    Path("a.txt").write_text(TEXT, "utf-8")
    output = parse("--confidence", "a.txt", "a.txt")
    assert_valid(output)
    assert [int(sentence.comment("sent_id")) for sentence in parse_sentences(output)] == [
        1,
        2,
        3,
        4,
        5,
        6,
    ]


def test_parse_preserves_boundaries_of_lines_and_tokens(parse):
    text = "--text=We left. They came\n\ncan't  stop. now"
    assert get_sentence_texts(parse(text, "--input_format=lines")) == [
        "We left. They came",
        "can't stop. now",
    ]
    output = parse(text, "--input_format=tokens")
    assert [word.form for word in parse_sentences(output)[1].words] == ["can't", "stop.", "now"]
    assert_valid(output)


@pytest.mark.parametrize("input_format", ["text", "lines", "tokens"])
def test_parse_handles_bom_and_crlf_with_correct_offsets(parse, input_format):
    windows_text, flag = TEXT.replace("\n", "\r\n"), f"--input_format={input_format}"
    Path("a.txt").write_bytes(windows_text.encode("utf-8-sig"))
    assert parse("a.txt", flag) == parse(f"--text={TEXT}", flag)
    last_word = json.loads(parse("a.txt", flag, "--output_format=json"))["sentences"][-1]["words"][
        -1
    ]
    assert windows_text[last_word["start"] : last_word["end"]] == last_word["form"] == "night"


def test_parse_requires_encoding_for_file_that_is_not_utf8(parse, run_failing_parse):
    Path("a.txt").write_text(TEXT, "cp1252")
    assert "a.txt is not UTF-8" in run_failing_parse("a.txt")
    assert parse("a.txt", "--encoding=cp1252") == parse(f"--text={TEXT}")


def test_parse_rejects_utf16_without_byte_order_mark(run_failing_parse):
    Path("a.txt").write_text("We left.", "utf-16-le")
    assert "--encoding" in run_failing_parse("a.txt")


@pytest.mark.parametrize("flags", [[], ["--input_format=lines"], ["--input_format=tokens"]])
def test_parse_rejects_conllu_read_as_raw_text(run_failing_parse, flags):
    Path("dev.txt").write_bytes(DEV.read_bytes())
    assert "--input_format=conllu" in run_failing_parse("dev.txt", *flags)


def test_parse_reads_conll_x(parse):
    Path("old.conll").write_text(
        "1\tDogs\t_\tN\tNNS\t_\t2\tSBJ\t2\tSBJ\n" + format_row(2, "bark", 0, "ROOT")
    )
    assert_parsed(parse_sentences(parse("old.conll"))[0])


def test_parse_replaces_existing_confidence_in_misc(parse):
    Path("a.conllu").write_text(format_row(1, "Hi", misc="Gloss=hi|Confidence=7"))
    gloss, confidence = (
        parse_sentences(parse("--confidence", "a.conllu"))[0].words[0].misc.split("|")
    )
    assert gloss == "Gloss=hi"
    assert 0 < float(confidence.removeprefix("Confidence=")) <= 1


def test_parse_writes_same_trees_to_json_and_conllu(parse):
    conllu_sentences = parse_sentences(parse(f"--text={TEXT}"))
    json_sentences = json.loads(parse(f"--text={TEXT}", "--output_format=json"))["sentences"]
    assert [
        [(word["id"], word["form"], word["head"]) for word in sentence["words"]]
        for sentence in json_sentences
    ] == [
        [(word.id, word.form, word.head) for word in sentence.words]
        for sentence in conllu_sentences
    ]
    assert json_sentences[1]["multiword_tokens"][0]["form"] == "can't"


def test_parse_replaces_output_only_with_overwrite_and_on_success(parse, run_failing_parse):
    path, original = Path("a.conllu"), format_block("Dogs bark")
    path.write_text(original)
    Path("bad.conllu").write_text("1 a b\n")
    assert "--overwrite" in run_failing_parse(path, f"--output={path}")
    assert "bad.conllu, line 1" in run_failing_parse(
        path, "bad.conllu", f"--output={path}", "--overwrite"
    )
    assert path.read_text() == original
    assert parse(path, f"--output={path}", "--overwrite") == ""
    assert_parsed(parse_sentences(path.read_text())[0])
    assert sorted(entry.name for entry in Path().iterdir()) == ["a.conllu", "bad.conllu"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_parse_fails_when_disk_is_full(run_failing_parse):
    assert "No space left" in run_failing_parse("--text=Hi", "--output=/dev/full")


def test_parse_rejects_untagged_input_for_model_that_reads_tags(run_failing_command, tagged_model):
    assert "cannot parse raw text" in run_failing_command(
        "parse", f"--model={tagged_model}", "--text=Hi"
    )
    flags = ["--text=Hi", "--input_format=tokens"]
    assert "has no UPOS" in run_failing_command("parse", f"--model={tagged_model}", *flags)


@pytest.mark.parametrize("precision", ["int8", "float32"])
def test_parse_uses_requested_precision(run_cli, precision):
    text = "Whether the old map, which nobody trusted, showed the way remains unclear to us."
    flags = (f"--text={text}", f"--precision={precision}", "--output_format=json")
    (sentence,) = json.loads(run_cli("parse", *flags))["sentences"]
    actual = [word["confidence"] for word in sentence["words"]]
    confidences_by_precision = {
        name: [round(word.confidence, 3) for word in tfparser.load(precision=name)(text)[0].words]
        for name in ("int8", "float32")
    }
    assert confidences_by_precision["int8"] != confidences_by_precision["float32"]
    assert actual == confidences_by_precision[precision]
