"""Tests parsers and documents with files, pandas, `conllu`, notebooks and other processes."""

import inspect
import multiprocessing
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import conllu
import pandas as pd
import pytest

import tfparser
from tests.helpers import DEV, assert_valid, format_block, format_conllu, parse_sentences
from tfparser import Document, TfparserError, read_conllu

TEXT = "The farmer can't see a boat. We left."


def test_pipe_returns_metadata_with_each_result(parser):
    pairs = [(TEXT, {"year": 1}), ("", None), (Document(text="We left."), ("a", "b"))]
    results = list(parser.pipe(pairs))
    assert [metadata for _, metadata in results] == [metadata for _, metadata in pairs]
    assert [document for document, _ in results] == [parser(text) for text, _ in pairs]
    assert results[0][0].metadata == {"year": 1}


def test_write_conllu_writes_document_ids(parser):
    documents = parser.pipe(Document(name, TEXT) for name in ("a b", "c/d"))
    tfparser.write_conllu(documents, Path("new/out.conllu"))
    assert_valid(Path("new/out.conllu").read_text())
    document_ids = [sentence.comment("newdoc id") for sentence in read_conllu("new/out.conllu")]
    assert document_ids == ["a b", None, "c/d", None]


def test_write_conllu_can_replace_its_input_file(parser):
    path = shutil.copy(DEV, "a.conllu")
    tfparser.write_conllu(parser.pipe(read_conllu(path)), path)
    assert Path(path).read_text("utf-8") == format_conllu(parser.pipe(read_conllu(DEV)))


def test_records_convert_to_data_frame(parser):
    document = parser(Document("a", TEXT, metadata={"year": 1, "form": "letter"}))
    table = pd.DataFrame(document.to_records())
    assert list(table.form) == [word.form for sentence in document for word in sentence]
    assert (set(table.document), set(table.year), table.end.max()) == ({"a"}, {1}, len(TEXT))


def test_reprs_are_short_and_html_is_escaped(parser):
    document = parser("The farmer sees a boat. " * 50 + "<b>" * 500)
    sentence, match = document[0], next(tfparser.search("pattern { V -> O }", document))
    values = [
        parser,
        parser.featurizer,
        parser.segmenter,
        parser.pipeline.decoder,
        document,
        document[-1],
    ]
    values += [document[-1][-1], sentence.noun_phrases()[0], sentence.triples()[0], match]
    assert max(len(repr(value)) for value in values) < 120
    assert sentence._repr_html_().count('class="word"') == len(sentence)
    assert document._repr_html_().count("<svg") == 10 and "<b>" not in document[-1]._repr_html_()


def test_pickled_parser_keeps_options_and_detects_changed_model(model, tagged_model, monkeypatch):
    parser = tfparser.load(shutil.copytree(model, "copy"), precision="float32")
    pickled = pickle.dumps(parser)
    assert len(pickled) < 1000
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        (actual,) = pool.map(parser, [TEXT])
    assert [word.confidence for word in actual[0]] == [word.confidence for word in parser(TEXT)[0]]
    assert pickle.loads(pickle.dumps(tfparser.load())).model.name == "auto"
    shutil.rmtree("copy")
    shutil.copytree(tagged_model, "copy")
    monkeypatch.chdir("/")
    with pytest.raises(TfparserError, match="has changed since"):
        pickle.loads(pickled)


def test_parser_accepts_token_list():
    parser, text = tfparser.load("de"), "# sent_id = a\n" + format_block("Wir gingen heim .")
    (token_list,) = conllu.parse(text)
    expected = parser(parse_sentences(text)[0])
    assert (expected.root.form, expected.comment("sent_id")) == ("gingen", "a")
    assert parser(token_list) == expected
    assert list(parser.pipe([token_list, (token_list, 7)])) == [expected, (expected, 7)]
    assert token_list.serialize() == text


def test_parser_rejects_item_of_unsupported_type():
    with pytest.raises(TypeError, match="Received: list"):
        tfparser.load("en")(["We", "left"])


@pytest.mark.slow
def test_import_of_package_does_not_import_conllu():
    script = "import sys, tfparser; print('conllu' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_signature_of_parser_can_be_inspected():
    assert list(inspect.signature(tfparser.load()).parameters) == ["item"]
