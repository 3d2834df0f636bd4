"""The model `auto` on whole documents. All sentences are model-written."""

import csv
import io
import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import tfparser
from tests.helpers import assert_valid, format_block, format_conllu, parse_sentences
from tfparser import Document, Sentence, TfparserError, UnsupportedLanguageError
from tfparser.cli.main import main
from tfparser.formats.readers import Pause, TextStream
from tfparser.inference.routing import segment_stream
from tfparser.storage.bundled_models import BUNDLED_DIRECTORY

ENGLISH = "We crossed the river before night fell on the small farm."
FRENCH = "Nous avons traversé la rivière avant la nuit."
GERMAN = "Wir haben den Fluss vor der Nacht überquert."
CHINESE = "我们在天黑以前过了河。"
FINNISH = "Ylitimme joen ennen kuin yö tuli, ja kaikki olivat hyvin väsyneitä."
MIXED = f"{ENGLISH}\n\n{GERMAN} {GERMAN}\n\n{CHINESE}\n\n{ENGLISH}\n"


@pytest.fixture(scope="module")
def auto():
    return tfparser.load()


def get_languages(parsed):
    return [sentence.language for sentence in parsed]


@pytest.mark.parametrize(("text", "language"), [(FRENCH, "fr"), (GERMAN, "de"), (CHINESE, "zh")])
def test_auto_matches_named_model(auto, text, language):
    assert auto(text) == tfparser.load(language)(text) != tfparser.load("en")(text)
    assert auto(text).language == auto(text)[0].language == language


def test_auto_routes_each_paragraph_and_keeps_offsets(auto, run_cli):
    document = auto(MIXED)
    assert get_languages(document) == ["en", "de", "de", "zh", "en"]
    assert [s.comment("model") for s in document] == ["en", "de", None, "zh", "en"]
    assert all(MIXED[word.start : word.end] == word.form for s in document for word in s)
    assert run_cli("parse", f"--text={MIXED}") == document.to_conllu()
    assert "en 2 (model en), de 2 (model de), zh 1 (model zh)" in run_cli.stderr
    assert_valid(document.to_conllu())


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_language_change_at_line_end_starts_no_paragraph(auto, line_end):
    document = auto(f"{ENGLISH}{line_end}{GERMAN}{line_end * 2}{FRENCH}")
    assert get_languages(document) == ["en", "de", "fr"]
    assert [sentence.comment("newpar") for sentence in document] == ["", None, ""]


@pytest.mark.parametrize("input_format", ["lines", "tokens"])
def test_parse_routes_each_line(run_cli, input_format):
    text = f"{FRENCH}\nWo ist der Bahnhof?\nHo perso il treno.\n{ENGLISH}"
    parsed = parse_sentences(run_cli("parse", f"--text={text}", f"--input_format={input_format}"))
    assert [sentence.comment("language") for sentence in parsed] == ["fr", "de", "it", "en"]


def test_auto_switches_after_long_header_in_another_language(auto):
    text = f"{ENGLISH}\n\n" * 120 + f"{GERMAN}\n\n" * 20
    assert get_languages(auto.segment([text])) == ["en"] * 120 + ["de"] * 20


def test_auto_switches_to_close_relative_despite_long_context(auto):
    text = "El gobierno no quiere hablar de la crisis.\n" * 300 + "Ela está em casa.\n" * 10
    assert get_languages(auto.segment([text], lines=True))[-8:] == ["pt"] * 8


def test_headings_and_short_quotations_follow_surrounding_text(auto):
    paragraphs = ["Anna Miller", "I", *[GERMAN] * 20, "OK", "„Bonjour, madame!“", "***", GERMAN]
    assert set(get_languages(auto("\n\n".join(paragraphs)))) == {"de"}


def test_routing_does_not_depend_on_chunks_or_pauses(auto):
    class ShortPause(Pause):
        def wait_for_input(self, timeout):
            return True

    def segment_chunks(chunks):
        items = segment_stream(TextStream("in", chunks), auto.router)
        parsed = [item for item in items if isinstance(item, Sentence)]
        return format_conllu(parsed), [sentence[0].start for sentence in parsed]

    text = f"Anna Miller\n\n{GERMAN}\n\nOK\n\n{MIXED}\n"
    paused = [item for part in text.split("\n\n") for item in (f"{part}\n\n", ShortPause())]
    assert segment_chunks([text]) == segment_chunks(list(text)) == segment_chunks(paused)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot poll a pipe")
@pytest.mark.slow
def test_parse_responds_to_ambiguous_first_paragraph_on_open_pipe():
    command = [sys.executable, "-m", "tfparser", "parse"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"Anna\n\n")
        process.stdin.flush()
        assert [process.stdout.readline() for _ in range(2)][1] == b"# language = en\n"
        process.communicate()


def test_auto_routes_each_segmented_sentence(auto):
    items = [Sentence.from_forms(text[:-1].split()) for text in (FRENCH, GERMAN, ENGLISH)]
    assert get_languages(auto.pipe(items)) == ["fr", "de", "en"]


def test_auto_replaces_language_and_comments_of_another_model(auto):
    assert auto(tfparser.load("en")(GERMAN))[0].comments == auto(GERMAN)[0].comments


def test_auto_obeys_language_of_document(auto):
    assert auto(Document(text=GERMAN, language="fr")) == tfparser.load("fr")(GERMAN)


def test_auto_ignores_local_directory_named_like_language():
    shutil.copytree(BUNDLED_DIRECTORY / "fr", "de")
    assert tfparser.load()(GERMAN)[0].root.lemma == "überqueren"


def test_pickled_auto_still_routes(auto):
    assert pickle.loads(pickle.dumps(auto))(MIXED) == auto(MIXED)


@pytest.mark.parametrize("output_format", ["json", "jsonl", "csv", "html", "tree"])
def test_every_output_format_names_language_and_model(run_cli, output_format):
    output = run_cli("parse", f"--text={ENGLISH}\n\n{GERMAN}", f"--output_format={output_format}")
    for code in ("en", "de"):
        expected = {
            "json": f'"language": "{code}", "model": "{code}"',
            "csv": f",{code},{code}\r\n",
        }.get(output_format.removesuffix("l"), f"language = {code}, model = {code}")
        assert expected in output


def test_least_confident_output_names_model_at_each_change(run_cli):
    text = f"{GERMAN} Der Hund jagt die Katze. Wo ist der Bahnhof?"
    parsed = parse_sentences(run_cli("parse", f"--text={text}", "--least_confident=2"))
    assert [sentence.comment("model") for sentence in parsed] == ["de", None]


def test_call_raises_for_unsupported_language(auto):
    with pytest.raises(UnsupportedLanguageError, match=r"Finnish.*`model='fi-accurate'`") as info:
        auto(FINNISH)
    assert pickle.loads(pickle.dumps(info.value)).language == "fi"
    assert tfparser.load("en")(FINNISH)


def test_pipe_continues_after_unsupported_document(auto, capsys):
    finnish_words = Document(sentences=parse_sentences(format_block(FINNISH)))
    documents = list(auto.pipe([FRENCH, FINNISH, finnish_words, f"{GERMAN}\n\n{FINNISH}"]))
    assert list(map(get_languages, documents)) == [["fr"], [], [], ["de"]]
    assert [bool(document.error) for document in documents] == [False, True, True, True]
    assert "Item 1 was not fully parsed. The text seems to be Finnish" in capsys.readouterr().err


def test_parse_writes_other_documents_and_fails_for_unsupported_ones(capsys):
    records = [json.dumps({"text": text}) for text in (FRENCH, FINNISH, GERMAN)]
    Path("a.jsonl").write_text("\n".join(records))
    Path("b.txt").write_text(f"{FINNISH}\n\n{FINNISH}\n\n{ENGLISH}", "utf-8")
    Path("c.conllu").write_text(f"{format_block(FINNISH)}# newdoc\n{format_block(GERMAN)}", "utf-8")
    with pytest.raises(SystemExit) as info:
        main(["parse", "a.jsonl", "b.txt", "c.conllu", "--output=out.conllu"])
    messages = capsys.readouterr().err + info.value.code
    for source in ("a.jsonl, line 2", "b.txt", "c.conllu"):
        assert messages.count(f"{source} seems to be Finnish") == 1
    assert messages.count("Pass --model=fi-accurate") == 3
    parsed = tfparser.read_conllu("out.conllu")
    assert [sentence[0].form for sentence in parsed] == ["Nous", "Wir", "We", "Wir"]


def test_parse_writes_no_file_if_all_text_is_unsupported(run_failing_command):
    assert "fi-accurate" in run_failing_command("parse", f"--text={FINNISH}", "--output=out.json")
    assert not Path("out.json").exists()


def test_finished_trees_pass_through_in_unsupported_language(auto):
    trees = parse_sentences(format_block("Ylitimme/0/root joen/1/obj ennen/4/case yötä/1/obl"))
    assert list(auto.pipe(trees, keep="annotated")) == trees


def test_parser_rejects_document_with_text_in_place_of_id(auto):
    with pytest.raises(TfparserError, match=r"Document\(text=...\).*id='some text'"):
        auto(Document("some text"))
    assert auto(Document("empty", "")) == []


def test_parse_counts_empty_jsonl_records(run_cli):
    Path("a.jsonl").write_text('{"text": ""}\n{"text": "We left."}\n{"text": " \\n"}\n')
    assert len(parse_sentences(run_cli("parse", "a.jsonl"))) == 1
    assert "Empty records in a.jsonl, left out: 2." in run_cli.stderr


@pytest.mark.parametrize(
    "arguments",
    [
        ["--output=t.xlsx"],
        ["--output=t.PDF"],
        ["--output=t.xml"],
        ["--output=t.xlsx", "--output_format=csv"],
    ],
)
def test_parse_rejects_extension_of_unsupported_format(run_failing_command, arguments):
    assert "Cannot write the format" in run_failing_command("parse", "--text=We left.", *arguments)
    assert not list(Path().glob("t.*"))


@pytest.mark.parametrize("separator", [";", "\t", ","])
def test_csv_has_no_formula_with_any_separator(run_cli, separator):
    document_id = 'a;=1+1; @b;"=2;-1'
    Path("a.jsonl").write_text(json.dumps({"id": document_id, "text": "We left."}))
    output = run_cli("parse", "a.jsonl", "--output_format=csv")
    rows = csv.reader(io.StringIO(output), delimiter=separator, quoting=csv.QUOTE_NONE)
    cells = [cell.lstrip(' "') for row in rows for cell in row]
    assert "=1+1" in output and not any(cell.startswith(("=", "@", "-")) for cell in cells)
