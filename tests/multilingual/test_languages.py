"""Tests a multilingual model that has a tiny backbone."""

import json
from pathlib import Path

import numpy as np
import pytest

import tfparser
from tests.helpers import TRAIN, assert_valid, format_conllu, get_rows, parse_sentences
from tests.training.languages import FOREIGN, write_text_file
from tfparser import Sentence, TfparserError, read_conllu
from tfparser.api import open_model
from tfparser.evaluation.models import compare_model

pytestmark = pytest.mark.usefixtures("tiny_multi")

ENGLISH = "The farmer can't see the boat on the river."
RUSSIAN = "Мы перешли реку до наступления ночи."
FINNISH = "Ylitimme joen ennen kuin yö tuli."


def get_words(document):
    return [word for sentence in document for word in sentence.words]


def test_separate_features_are_learned_and_recombined():
    for name, gold in {"en": list(read_conllu(TRAIN)), "ru": parse_sentences(FOREIGN)}.items():
        scores = compare_model(tfparser.load(f"{name}-accurate"), gold).compute_f1_scores()
        assert scores["UFeats"] > 90 and scores["LAS"] > 80


def test_language_uses_only_its_features_labels_and_contractions():
    foreign = Sentence.from_forms(["балалар", "барды", "."])
    russian, english = (tfparser.load(name)(foreign) for name in ("ru-accurate", "en-accurate"))
    assert (russian.words[0].deprel, russian.words[0].lemma) == ("nsubj:own", "бала")
    assert "nsubj:own" not in english.to_conllu()
    as_russian = tfparser.load("ru-accurate")(ENGLISH)
    assert {word.feats for word in get_words(as_russian)} <= {"_", "Case=Nom"}
    assert "n't" not in [word.form for word in get_words(as_russian)]
    assert "n't" in [word.form for word in get_words(tfparser.load("en-accurate")(ENGLISH))]


def test_multi_matches_named_model_for_each_language(tiny_multi, run_cli):
    named_parsers = [tfparser.load(name) for name in ("en-accurate", "ru-accurate")]
    parsers = [*named_parsers, tfparser.load("multi", treebank="other")]
    texts = [ENGLISH, RUSSIAN, FINNISH]
    documents = list(tiny_multi.pipe(texts))
    assert [document[0].language for document in documents] == ["en", "ru", "other"]
    for parser, text, document in zip(parsers, texts, documents, strict=True):
        assert get_rows(document) == get_rows(parser(text))
        assert format_conllu(document) == run_cli("parse", "--model=multi", f"--text={text}")
        words = Sentence.from_forms(text[:-1].split())
        assert tiny_multi(words) == parser(words)
    assert_valid(format_conllu(documents[2]))


def test_accurate_models_share_one_backend(tiny_multi):
    parsers = [tiny_multi, *map(tfparser.load, ["en-accurate", "ru-accurate"])]
    assert len({id(parser.pipeline.backend) for parser in parsers}) == 1
    assert len({id(parser.segmenter.backend) for parser in parsers}) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [("xx-accurate", "`model='multi'`"), ("tt-accurate", "`model='multi'`"), ("ru", "ru-accurate")],
)
def test_load_suggests_valid_model_for_unknown_name(name, message):
    with pytest.raises(TfparserError, match=message):
        tfparser.load(name)


def test_auto_suggests_model_without_opening_backbone(monkeypatch):
    monkeypatch.setenv("TFPARSER_BACKBONE", "nowhere")
    for text, name in {RUSSIAN: "ru-accurate", FINNISH: "multi"}.items():
        with pytest.raises(TfparserError, match=f"`model='{name}'`, which downloads"):
            tfparser.load()(text)


def test_models_lists_scores_and_notes_little_training_data(run_cli):
    rows = {row["name"]: row for row in json.loads(run_cli("models", "--json"))}
    notes = {name: row["note"] for name, row in rows.items()}
    assert notes == {
        "en": "",
        "de": "",
        "de-accurate": "",
        "en-accurate": "",
        "ru-accurate": "little training data",
        "multi": "no training data",
    }
    assert rows["en"]["las"] == open_model("en").provenance.test_scores["raw text"]["LAS"]
    output = run_cli("models", "--lang=Russian")
    assert "ru-accurate" in output and "en-accurate" not in output
    assert "trained on Kazakh" in run_cli("models", "--lang=kk")


@pytest.mark.parametrize(("lang", "source_treebank"), [("ru", "ru_own"), ("kk", "other")])
def test_fine_tuning_starts_from_embedding_of_language_or_other(lang, source_treebank):
    options = {
        "epochs": 0,
        "set": "segmenter_epochs=0",
        "train": write_text_file("mine.conllu", FOREIGN),
    }
    model, source = (
        open_model(tfparser.train(lang, init_from="multi", **options)),
        open_model("multi"),
    )
    path = "encoder/embedder/treebank/embeddings"
    expected = source.load_weights("parser")[path][
        source.featurizer.inputs["treebank"].get_id(source_treebank)
    ]
    assert np.allclose(model.load_weights("parser")[path][-1], expected, atol=0.01)
    assert model.provenance.languages == [lang] and not model.featurizer.languages
    assert "nmod:poss" in source.featurizer.labels.entries
    assert "nmod:poss" not in model.featurizer.labels.entries


def test_fine_tuning_inherits_language_of_source_model():
    options = {
        "epochs": 0,
        "set": "segmenter=none",
        "train": write_text_file("mine.conllu", FOREIGN),
    }
    model = open_model(tfparser.train(init_from="en-accurate", **options))
    assert (model.path.name, model.provenance.languages) == ("mine", ["en"])
    assert model.featurizer.tables.lemmas["mine"].statistics


def test_export_preserves_language_or_routing():
    for name in ("ru-accurate", "multi"):
        assert tfparser.export(name) == Path("exports", name, "1").resolve()
        exported, original = (
            tfparser.load(f"exports/{name}"),
            tfparser.load(name, precision="float32"),
        )
        assert format_conllu(exported(ENGLISH)) == format_conllu(original(ENGLISH))
