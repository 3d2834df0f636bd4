import csv
import io
import json
from pathlib import Path

import pytest

import tfparser
from tfparser import Document, Sentence
from tfparser.formats.csv_table import write_table_with_metadata
from tfparser.formats.jsonl import JsonFields


def write_metadata_table(*metadata):
    stream = io.StringIO()
    write_table_with_metadata(["form"], metadata, lambda _: [["Hund"]], lambda item: item, stream)
    return list(csv.reader(io.StringIO(stream.getvalue().removeprefix("\ufeff"))))


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ('"year": 2020, "text": [1]', {"year": 2020, "text": [1]}),
        ('"score": NaN', {"score": None}),
        (r'"title": ["\ud83d \ud83d\ude00"]', {"title": ["\ufffd 😀"]}),
    ],
)
def test_record_metadata_has_fields_other_than_text_and_id(fields, expected):
    line = f'{{"body": "Hallo", "url": "a", {fields}}}'
    assert JsonFields("body", "url").parse_record(line, "a.jsonl", 1).metadata == expected


@pytest.mark.parametrize(
    "content", [{"text": "Dogs bark. Cats sleep."}, {"sentences": [Sentence.from_forms(["Hi"])]}]
)
def test_parsed_sentences_have_document_metadata(content):
    document = tfparser.load("en")(Document(metadata={"year": 2020}, **content))
    assert {sentence.copy().metadata["year"] for sentence in document} == {2020}
    assert Document(sentences=document).to_records()[0]["year"] == 2020


def test_table_has_columns_of_first_item_and_preserves_later_keys():
    assert write_metadata_table({"form": "=1+1", "tags": ["ä"]}, {"tags": [], "year": 2020}) == [
        ["form", "metadata.form", "tags", "other_metadata"],
        ["Hund", "'=1+1", '["ä"]', ""],
        ["Hund", "", "[]", '{"year": 2020}'],
    ]


def test_table_has_no_metadata_columns_if_first_item_has_no_metadata():
    assert write_metadata_table({}, {"year": 2020}) == [["form"], ["Hund"], ["Hund"]]
    assert write_metadata_table() == [["form"]]


def test_jsonl_fields_reach_csv_and_jsonl_output(run_cli):
    Path("a.jsonl").write_text('{"id": "a", "text": "We left.", "year": 2020}\n')
    header, row, *_ = run_cli("parse", "a.jsonl", "--output_format=csv").splitlines()
    assert header.endswith(",model,year,other_metadata") and row.endswith(",en,2020,")
    record = json.loads(run_cli("parse", "a.jsonl", "--output_format=jsonl"))
    assert record["metadata"] == {"year": 2020}
