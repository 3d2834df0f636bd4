"""Tests the bundled multilingual model."""

import json
import zlib

import pytest

import tfparser
from scripts.multilingual.treebanks import UNSEEN_LANGUAGES, load_treebanks
from tests.accurate.backbones import load_real_backbone
from tests.helpers import assert_valid, get_real_data_path
from tfparser import read_conllu
from tfparser.api import open_model
from tfparser.evaluation.models import compare_model
from tfparser.storage.bundled_models import locate_model

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def multi_model():
    return open_model("multi")


def test_multi_adds_at_most_35_mb_to_wheel():
    files = locate_model("multi").path.iterdir()
    assert sum(len(zlib.compress(path.read_bytes())) for path in files) <= 35_000_000


def test_multi_lists_each_language_and_credits_each_source(run_cli, multi_model):
    rows = [
        row for row in json.loads(run_cli("models", "--json")) if row["name"].endswith("accurate")
    ]
    assert {row["lang"] for row in rows} == multi_model.featurizer.languages.keys()
    assert len(rows) >= 50 and min(row["las"] for row in rows) > 0
    assert not {"kk", "kmr", "hsb", "fo", "br", *UNSEEN_LANGUAGES} & set(
        multi_model.provenance.languages
    )
    card = (multi_model.path / "README.md").read_text("utf-8")
    for source in multi_model.provenance.sources[:-1]:
        assert source["contributors"] and f"The treebank {source['treebank']} " in card
    assert "CC BY-SA 4.0, as its data" in card


def test_multi_was_not_trained_on_test_sentences_or_their_translations(multi_model, monkeypatch):
    # Only test files supply test sentences, and they are the only files of a parallel treebank.
    monkeypatch.setattr(
        "scripts.multilingual.treebanks.read_conllu",
        lambda path: read_conllu(path) if path.stem.endswith("-test") else [],
    )
    data = load_treebanks(get_real_data_path("ud-free").parent)
    treebanks = [
        treebank for language_treebanks in data.values() for treebank in language_treebanks
    ]
    assert not any(
        multi_model.provenance.has_seen(sentence)
        for treebank in treebanks
        for sentence in treebank.test
    )
    parallel = [treebank for treebank in treebanks if treebank.name.endswith("_pud")]
    test_sentence_ids = {
        sentence.comment("sent_id") for treebank in parallel for sentence in treebank.test
    }
    assert len(test_sentence_ids) == 200
    assert not any(
        sentence.comment("sent_id") in test_sentence_ids
        for treebank in parallel
        for sentence in treebank.train
    )


def test_multi_reproduces_listed_score(multi_model):
    load_real_backbone()
    gold = list(read_conllu(get_real_data_path("ud-free/UD_Polish-PUD/pl_pud-ud-test.conllu")))[
        -200:
    ]
    (expected,) = [
        row["las"] for row in multi_model.provenance.language_scores if row["lang"] == "pl"
    ]
    actual = compare_model(tfparser.load("pl-accurate"), gold, raw=True).compute_f1_scores()["LAS"]
    assert actual == pytest.approx(expected, abs=0.3)  # processors round differently


def test_multi_identifies_languages_and_writes_valid_trees():
    load_real_backbone()
    texts = {
        "de": ("Die Kinder gingen zum Bahnhof.", "gehen", "dem"),
        "fr": ("Les enfants du village ont mangé une orange.", "manger", "le"),
        "ja": ("私たちは夜になる前に川を渡りました。", "渡る", "川"),
    }
    parser = tfparser.load("multi")
    for language, (text, root, expected_form) in texts.items():
        (sentence,) = parser(text)
        assert (sentence.language, sentence.root.lemma) == (language, root)
        assert expected_form in [word.form for word in sentence]
        assert_valid(sentence.to_conllu())


@pytest.mark.parametrize(
    ("language", "text", "expected_forms"),
    [
        ("es", "Mañana por la tarde iremos todos juntos al mercado de flores.", ["a", "el"]),
        ("vi", "Sinh viên của trường đại học đang nghiên cứu lịch sử.", ["nghiên cứu", "lịch sử"]),
    ],
)
def test_multi_finds_word_boundaries_that_need_backbone(language, text, expected_forms):
    load_real_backbone()
    (sentence,) = tfparser.load(f"{language}-accurate")(text)
    assert set(expected_forms) <= {word.form for word in sentence}
