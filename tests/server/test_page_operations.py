"""The page's operations, without a browser."""

import csv
import io
import json
import tomllib

import pytest
import urllib3

import tfparser
from tests.helpers import ROOT, format_block, format_conllu, format_row
from tests.server.helpers import post_parse, run_server
from tfparser.formats.writers import add_confidence
from tfparser.server.errors import HttpError
from tfparser.server.page.operations import ReadOperation, RefitOperation, SearchOperation


@pytest.fixture(scope="module")
def parser():
    return tfparser.load("en")


def read_records(parser, content, input_format="conllu"):
    operation = ReadOperation(name="a.conllu", content=content, input_format=input_format)
    return json.loads(operation.run(parser))["sentences"]


def refit_record(parser, record):
    return json.loads(RefitOperation(sentences=[record]).run(parser))["sentences"][0]


def test_read_pins_nothing_of_uncorrected_parse(parser):
    content = format_conllu(map(add_confidence, parser("We left.")))
    (record,) = read_records(parser, content)
    assert not record["isChecked"] and "checksum" not in str(record["comments"])
    for word in record["words"]:
        assert not word["pinned"] and word["confidence"] > 0 and "Confidence" not in word["misc"]
    (corrected_record,) = read_records(parser, content.replace("nsubj", "vocative"))
    assert corrected_record["isChecked"]


def test_read_distinguishes_empty_from_unannotated_features(parser):
    rows = [
        format_row(1, "Dogs", upos="NOUN", misc="Unannotated=Feats"),
        format_row(2, "chase"),
        format_row(3, "cats", upos="NOUN"),
    ]
    (record,) = read_records(parser, "".join(rows))
    assert [word["pinned"] for word in record["words"]] == [["upos"], [], ["upos", "feats"]]
    assert [word["feats"] for word in record["words"]][::2] == ["Number=Plur", "_"]
    assert record["words"][0]["misc"] == "_"


def test_refit_predicts_unpinned_tags_of_complete_tree(parser):
    (record,) = read_records(parser, format_block("Dogs/0/root bark/1/acl"))
    record["isChecked"] = False
    record["words"][1] |= {"lemma": "woof", "pinned": ["lemma", "head", "deprel"]}
    first, second = refit_record(parser, record)["words"]
    assert (first["upos"], first["lemma"].lower(), first["deprel"]) == ("NOUN", "dog", "root")
    assert (second["lemma"], second["deprel"], second["confidence"]) == ("woof", "acl", None)


def test_refit_keeps_tags_that_model_reads(tagged_model):
    tagged_parser = tfparser.load(tagged_model)
    (record,) = read_records(tagged_parser, format_block("Dogs/_/_/X bark/_/_/SYM"))
    record["words"][0]["pinned"] = []
    assert [word["upos"] for word in refit_record(tagged_parser, record)["words"]] == ["X", "SYM"]
    with pytest.raises(HttpError, match="cannot parse raw text"):
        read_records(tagged_parser, "Dogs bark.", "text")


def test_search_derives_enhanced_edges_and_warns_of_unknown_label(parser):
    records = read_records(parser, "She sang and danced.", "text")

    def search_records(pattern):
        return json.loads(SearchOperation(sentences=records, pattern=pattern).run(parser))

    result = search_records("pattern { V [lemma=dance]; V -[E:nsubj]-> S }")
    assert result == {"matches": [[{"V": 4, "S": 1}]], "warning": None}
    assert "nsubjj" in search_records("pattern { V -[nsubjj]-> S }")["warning"]


def test_server_rejects_invalid_operation_and_writes_triples(parser):
    with run_server({"en": parser}) as url:
        for body, status in [({"sentences": [{}]}, 400), ({"sentences": [], "model": "x"}, 404)]:
            response = urllib3.request("POST", f"{url}/page/refit", json=body)
            assert response.status == status and response.json()["error"]
        response = post_parse(url, text="Dogs chase cats.", output_format="triples")
    (row,) = csv.DictReader(io.StringIO(response.data.decode()))
    assert (row["subject"], row["predicate"], row["object"]) == ("Dogs", "chase", "cats")
    assert response.headers["Content-Type"].startswith("text/csv")


def test_package_data_includes_static_files():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    patterns = settings["tool"]["setuptools"]["package-data"]["tfparser"]
    packaged_paths = {path for pattern in patterns for path in (ROOT / "tfparser").glob(pattern)}
    assert set((ROOT / "tfparser/server/page/static").iterdir()) <= packaged_paths
