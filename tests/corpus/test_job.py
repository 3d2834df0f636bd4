import gzip
import json
import re
import shutil
from pathlib import Path

import apache_beam as beam
import pytest
from apache_beam.io.localfilesystem import LocalFileSystem
from apache_beam.testing.util import assert_that, equal_to

from tests.helpers import DEV, assert_valid, format_block, parse_sentences, run_program
from tfparser import TfparserError, api
from tfparser.corpus import local
from tfparser.corpus.patterns import find_matching_files
from tfparser.corpus.transforms import Document, ParseDocuments, ReadDocuments
from tfparser.formats import document_reader
from tfparser.formats.document_reader import DocumentReader
from tfparser.segmentation.segmenter import Segmenter

pytestmark = pytest.mark.slow

BOM = "\ufeff".encode()  # occurs between concatenated files
TEXTS = {
    "a b": "The farmer can't see a boat. We left.\n\nThe river is small.",
    "7": "We saw the river.",
    "ü": "A boat. " * 9000,
}


def encode_jsonl(*records):
    return "".join(f"{json.dumps(record)}\n" for record in records).encode()


def read_shards(directory="out"):
    return "".join(
        path.read_text("utf-8") for path in sorted(Path(directory).glob("part-*.conllu"))
    )


def read_parses_by_id():
    _, *parts = re.split(r"# newdoc id = (.*)\n", read_shards())
    assert len(set(parts[::2])) == len(parts[::2])
    return dict(zip(parts[::2], parts[1::2], strict=True))


def read_errors_by_id():
    records = map(json.loads, Path("out/rejected.jsonl").read_text().splitlines())
    return {record["id"]: record["error"] for record in records}


def remove_sentence_ids(conllu):
    return re.sub(r"# sent_id = .*\n", "", conllu)


@pytest.fixture(params=["one process", "two processes", "beam"])
def run_corpus(request, run_cli, monkeypatch):
    """Runs `tfparser corpus` in each of its execution modes."""
    if request.param == "two processes":
        monkeypatch.setattr("tfparser.corpus.local.BATCH_CHARACTER_COUNT", 1)
        monkeypatch.setattr("tfparser.corpus.local._MIN_BATCHES_PER_PROCESS", 1)
        monkeypatch.setattr("tfparser.corpus.local.get_core_count", lambda: 2)
    runner = ["--", "--runner=FnApiRunner"] * (request.param == "beam")
    return lambda *arguments: run_cli("corpus", *arguments, *runner)


def test_corpus_job_matches_parse_command_for_each_document(
    run_cli, run_corpus, model, monkeypatch
):
    records = [{"id": 7 if name == "7" else name, "text": text} for name, text in TEXTS.items()]
    Path("in.jsonl.gz").write_bytes(gzip.compress(encode_jsonl(*records, {"text": "No id."})))
    Path("in.txt").write_bytes(BOM + b"We left.\r\n\r\nThe boat is small.\r\n")
    Path("in.conllu.gz").write_bytes(gzip.compress(DEV.read_bytes()))
    flags = [f"--model={model}", "--confidence"]
    texts = TEXTS | {"in.jsonl.gz:4": "No id."}
    expected = {name: run_cli("parse", f"--text={text}", *flags) for name, text in texts.items()}
    expected |= {
        "in.txt": run_cli("parse", "in.txt", *flags),
        "in.conllu.gz": run_cli("parse", DEV, *flags),
    }

    loads = []
    load = api.models._load_model
    monkeypatch.setattr(api.models, "_load_model", lambda *args: loads.append(args) or load(*args))
    monkeypatch.setattr("tfparser.corpus.transforms.BATCH_CHARACTER_COUNT", 100)
    summary = run_corpus("in.*", "in.txt", "--out=out", "--shards=3", *flags)
    assert summary == "Documents parsed into out: 6.\n"
    assert len(loads) <= 2  # one for validation, and one for a worker
    assert len(list(Path("out").glob("part-*"))) == 3
    actual = read_parses_by_id()
    assert actual["in.conllu.gz"] == expected["in.conllu.gz"]
    assert {name: remove_sentence_ids(text) for name, text in actual.items()} == {
        name: remove_sentence_ids(text) for name, text in expected.items()
    }
    assert_valid(read_shards())
    assert not read_errors_by_id()


def test_corpus_job_segments_short_texts_together_and_long_text_alone(run_cli, model, monkeypatch):
    texts = ["We left.", "The boat is small. " * 600, "It sank.", "We\0swam."]
    Path("in.jsonl").write_bytes(encode_jsonl(*({"text": text} for text in texts)))
    calls, segment = [], Segmenter.segment
    monkeypatch.setattr(Segmenter, "segment", lambda *args: calls.append(args[1]) or segment(*args))
    run_cli("corpus", "in.jsonl", "--out=out", f"--model={model}")
    assert len(list(filter(None, calls))) == 2 and len(read_parses_by_id()) == 3
    assert "NUL characters" in str(read_errors_by_id())


def test_corpus_job_keeps_sentence_ids_unless_they_collide(run_corpus, model):
    def create_document(name, *ids):
        lines = [
            f"# sent_id = {sent_id}\n" * bool(sent_id) + format_block("We left") for sent_id in ids
        ]
        return f"# newdoc id = {name}\n{''.join(lines)}"

    Path("a.conllu").write_text(
        create_document("own", "x1", "x2") + create_document("clashes", "1", "x3")
    )
    Path("b.conllu").write_text(
        create_document("too", "1")
        + create_document("twice", "y", "y")
        + create_document("gaps", "z", "")
    )
    Path("c.jsonl").write_bytes(encode_jsonl(*({"id": name, "text": "We left."} for name in "ab")))
    run_corpus("*.conllu", "c.jsonl", f"--model={model}", "--out=out")
    parsed = parse_sentences(read_shards())
    ids = [sentence.comment("sent_id") for sentence in parsed]
    assert len(set(ids)) == len(ids) == 11
    assert sorted(sent_id for sent_id in ids if len(sent_id) < 3) == ["x1", "x2", "z"]
    replaced = sorted(filter(None, (sentence.comment("source_sent_id") for sentence in parsed)))
    assert replaced == ["1", "1", "x3", "y", "y"]

    Path("d.conllu").write_text(read_shards().replace("newdoc id = ", "newdoc id = old-"))
    run_corpus("d.conllu", "c.jsonl", f"--model={model}", "--out=again")
    ids = [sentence.comment("sent_id") for sentence in parse_sentences(read_shards("again"))]
    assert len(set(ids)) == len(ids) == 13


def test_corpus_job_rejects_invalid_document_and_continues(run_corpus, model, monkeypatch):
    monkeypatch.setattr(document_reader, "MAX_TEXT_LENGTH", 100)
    valid_record = encode_jsonl({"id": "good", "text": "We left."})
    invalid_records = [
        {"id": "two\n# lines", "text": "We left."},
        {"id": "no text", "body": "We left."},
        {"id": "empty", "text": " "},
        {"id": "long", "text": "a" * 101},
        {"id": "half an emoji", "text": "\ud83d"},
        {"id": "columns", "text": format_block("We left")},
        [],
    ]
    Path("a.jsonl").write_bytes(
        b'{"id": "latin", "text": "\xe9"}\n{\n\n'
        + encode_jsonl(*invalid_records)
        + BOM
        + valid_record
    )
    Path("b.conllu").write_text(
        f"# newdoc id = broken\n{format_block('a b')}1\tc\n\n"
        f"\ufeff# newdoc id = fine\n{format_block('a')}"
    )
    Path("c.txt.gz").write_bytes(gzip.compress(b"We left.")[:-6])
    Path("d.txt").write_text("We left.", "utf-16")
    summary = run_corpus("?.*", f"--model={model}", "--out=out")
    assert "parsed into out: 2. Rejected: 12." in summary
    assert read_parses_by_id().keys() == {"good", "fine"}
    expected = {
        "two\n# lines": "one line",
        "no text": "--text_field",
        "empty": "empty",
        "long": "at most 100 characters",
        "half an emoji": "--encoding",
        "columns": "looks like CoNLL-U",
        "a.jsonl:10": "no string",
        "latin": "--encoding",
        "a.jsonl:2": "not JSON",
        "broken": "b.conllu, line 5: expected 10 columns",
        "c.txt.gz": "cannot be read",
        "d.txt": "--encoding",
    }
    errors = read_errors_by_id()
    assert {name: cause for name, cause in expected.items() if cause in errors[name]} == expected


def test_corpus_job_rejects_later_documents_with_duplicate_id(run_corpus, model):
    texts = [("café", "We left."), ("cafe\u0301", "We came."), ("café", "We left."), ("b", "Hi.")]
    Path("a.jsonl").write_bytes(encode_jsonl(*({"id": name, "text": text} for name, text in texts)))
    assert "2. Rejected: 2." in run_corpus("a.jsonl", f"--model={model}", "--out=out")
    assert read_parses_by_id().keys() == {"café", "b"} and "We left." in read_parses_by_id()["café"]
    records = list(map(json.loads, Path("out/rejected.jsonl").read_text().splitlines()))
    assert sorted(record["line"] for record in records) == [2, 3]
    assert all("same id" in record["error"] for record in records)


def test_corpus_job_fails_while_another_job_locks_directory(run_cli, model, monkeypatch):
    Path("in.txt").write_text("We left.")
    command, concurrent_results = ["corpus", "in.txt", f"--model={model}", "--out=out"], []

    def parse_with_concurrent_job(*arguments, original=local._parse_corpus):
        concurrent_results.append(run_program("tfparser", *command))
        return original(*arguments)

    monkeypatch.setattr(local, "_parse_corpus", parse_with_concurrent_job)
    run_cli(*command)
    assert (
        concurrent_results[0].returncode == 1
        and "Another job is writing" in concurrent_results[0].stderr
    )
    assert read_parses_by_id().keys() == {"in.txt"}
    assert not list(Path("out").glob(".*"))


def test_corpus_job_handles_conllu_plus_unsupported_language_and_lost_annotation(run_cli):
    header = "# global.columns = ID FORM HEAD DEPREL DEPS NE\n"
    rows = "1\tAnna\t0\troot\t0:root\tPER\n2\tleft\t1\tdep\t1:dep\tO\n\n"
    Path("a.conllup").write_text(f"{header}# newdoc id = a\n{rows}# newdoc id = b\n{rows}")
    Path("b.txt").write_text("Kissa on nukkunut jo monta tuntia lämpimän uunin päällä.")
    Path("c.txt").write_text('{"text": "We left."}')
    run_cli("corpus", "?.*", "--out=out", "--shards=1")
    assert read_shards().count("1\tAnna\t2\tnsubj\t_\tPER\n") == 2 and read_shards().startswith(
        header
    )
    assert "went with their old tree: 2" in run_cli.stderr
    assert (
        "Finnish" in read_errors_by_id()["b.txt"]
        and "--input_format=jsonl" in read_errors_by_id()["c.txt"]
    )


@pytest.mark.parametrize("pattern", ["a/*.txt", "a/**", "a/**.txt", "a/**/2.txt", "?/b/[12].txt"])
def test_find_matching_files_agrees_with_beam(pattern):
    for name in ("a/1.txt", "a/.2.txt", "a/b/2.txt", "a/b/c/2.txt", "a/b/3.md"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).touch()
    assert find_matching_files([pattern]) == ReadDocuments([pattern]).paths


def test_corpus_job_passes_runner_options_to_beam(run_cli, model):
    Path("in.jsonl").write_bytes(
        encode_jsonl(*({"key": key, "body": f"We saw {key}."} for key in range(20)))
    )
    workers = ["--direct_num_workers=2", "--direct_running_mode=multi_threading"]
    fields = ["--id_field=key", "--text_field=body"]
    run_cli("corpus", "in.jsonl", f"--model={model}", "--out=out", *fields, "--", *workers)
    assert read_parses_by_id().keys() == set(map(str, range(20)))
    assert len(list(Path("out").glob("part-*"))) > 1


def test_corpus_job_rejects_invalid_arguments_and_preserves_existing_files(
    run_failing_command, model, tagged_model
):
    Path("in.txt").write_text("We left.")
    Path("untagged.conllu").write_text(format_block("We left"))
    Path("old[1]").mkdir()
    Path("old[1]/part-00000-of-00009.conllu").write_text("old")
    command = ("corpus", "in.txt", f"--model={model}")
    assert "--out must be a new or empty directory" in run_failing_command(*command, "--out=old[1]")
    assert "--out must be a new or empty directory" in run_failing_command(*command, "--out=in.txt")
    assert "No file matches *.jsonl" in run_failing_command(*command, "*.jsonl", "--out=out")
    assert "Flnk" in run_failing_command(*command, "--out=out", "--", "--runner=FlnkRunner")
    tagged = (f"--model={tagged_model}", "--out=out")
    assert "cannot parse raw text" in run_failing_command("corpus", "in.txt", *tagged)
    assert not Path("out").exists() and read_shards("old[1]") == "old"
    assert "No document could be parsed" in run_failing_command(
        "corpus", "untagged.conllu", *tagged
    )
    assert "has no UPOS" in read_errors_by_id()["untagged.conllu"]


def test_parse_documents_runs_in_user_pipeline(model):
    with beam.Pipeline("FnApiRunner") as pipeline:
        documents = [Document("a", "We left."), Document("c", "We left."), Document("b", "")]
        results = pipeline | beam.Create(documents) | ParseDocuments(model)
        ids = results.parsed | beam.Map(
            lambda parsed: parse_sentences(parsed.conllu)[0].comment("sent_id")
        )
        assert_that(ids | beam.Distinct() | beam.combiners.Count.Globally(), equal_to([2]))
        names = results.rejected | "Names" >> beam.Map(lambda document: document.id)
        assert_that(names, equal_to(["b"]), label="Rejected")


def test_local_job_rejections_name_parameters_when_called_from_python(parser):
    Path("a.jsonl").write_bytes(
        encode_jsonl({"id": "no text"}, {"id": "surrogate", "text": "\ud83d"})
    )
    Path("b.txt").write_text('{"text": "We left."}')
    counts = local.run_local_job(["?.*"], DocumentReader(), parser, "out", 1, None, False)
    errors = read_errors_by_id()
    assert counts.rejected == 3
    assert "`input_format='jsonl'`" in errors["b.txt"]
    assert "`text_field" in errors["no text"] and "`encoding" in errors["surrogate"]
    assert "--" not in str(errors)


def test_read_documents_rejections_name_parameters():
    Path("a.txt").write_text('{"text": "We left."}')
    expected = "The text looks like JSON. Pass `input_format='jsonl'` or `input_format='text'`."
    with beam.Pipeline("FnApiRunner") as pipeline:
        results = pipeline | ReadDocuments(["a.txt"])
        errors = results.rejected | beam.Map(lambda document: document.error)
        assert_that(errors, equal_to([expected]))


class FakeRemoteFileSystem(LocalFileSystem):
    """Maps `bucket://NAME` to the local path NAME."""

    @classmethod
    def scheme(cls):
        return "bucket"

    def match(self, patterns, limits=None):
        local_patterns = [pattern.removeprefix("bucket://") for pattern in patterns]
        return LocalFileSystem(None).match(local_patterns, limits)


def test_parse_documents_loads_model_from_remote_file_system(model, parser):
    shutil.copytree(model, "models/en")
    assert ParseDocuments("bucket://models/en/").load_parser()("We left.") == parser("We left.")
    with pytest.raises(TfparserError, match="No file matches"):
        ParseDocuments("bucket://missing").load_parser()
