"""`fit_decoder_tables` and the lemmatizer, with a made-up language and lemma list."""

from itertools import product
from pathlib import Path

import numpy as np
import pytest

from tests.helpers import create_tiny_config
from tfparser import Sentence, Word
from tfparser.decoding.lemmatizer import Lemmatizer, join_particles
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.lemma_lists import LemmaList, write_index
from tfparser.preprocessing.lemmas import derive_edit_rule
from tfparser.storage.model_directory import ModelDirectory
from tfparser.storage.provenance import Provenance
from tfparser.text.enhanced import compute_enhanced_edges
from tfparser.text.word import MISSING
from tfparser.training.table_fitting import fit_decoder_tables
from tfparser.utils.arrays import NO_INDEX

STEMS = ["".join(letters) for letters in product("bcdf", "aeio", ["nt", "rm", "lp", "sc"])]
LISTED_FORMS = {stem + ending: f"{stem}ar" for stem in STEMS for ending in ("a", "an", "ar")} | {
    "puede": "podar",
    "van": "ir",
    "ir": "ir",
    "friega": "friega",
    "friegan": "fregar",
    "tapa": "tapa",
    "tapar": "tapar",
}
REGULAR_VERBS = " ".join(f"{stem}a/{stem}ar/VERB {stem}an/{stem}ar/VERB" for stem in STEMS)


@pytest.fixture(autouse=True)
def fake_lemma_list(isolate_environment, monkeypatch):
    write_index(LISTED_FORMS, Path("es.index"))
    lemma_list = LemmaList(Path("es.index"))
    monkeypatch.setattr("tfparser.preprocessing.lemma_tables.load_lemma_list", lambda _: lemma_list)


def build_sentences(spec):
    """Returns a list with one sentence of the `form/lemma/upos` items of `spec`."""
    return [Sentence([Word(i, *item.split("/")) for i, item in enumerate(spec.split(), 1)])]


def fit_featurizer(gold, teacher="", other="", language="es", source=None, **settings):
    config = create_tiny_config(**settings)
    sentences = build_sentences(gold) if isinstance(gold, str) else gold
    featurizer = Featurizer.fit({"main": sentences + build_sentences(teacher)}, config)
    model = ModelDirectory(Path(), config, featurizer, None, Provenance("0", [language], []))
    treebanks = {"main": sentences, "other": build_sentences(other)}
    return fit_decoder_tables(
        model, treebanks, dict.fromkeys(treebanks, language), source
    ).featurizer


def lemmatize(featurizer, form, upos="VERB", preferred=("a", "a")):
    """Uses a network that prefers the rule of the `(form, lemma)` pair `preferred`."""
    rules = featurizer.tags["lemma"].entries
    scores = np.array([[2.0 * (rule == derive_edit_rule(*preferred)) for rule in rules]])
    words = {"form": [form], "upos": [upos], "feats": ["_"]}
    return Lemmatizer(featurizer)(words, lambda _: scores)[0]


@pytest.mark.parametrize(
    ("form", "expected"),
    [("puede", "podar"), ("Puede", "podar"), ("tapa", "tapar"), ("friega", "fregar")],
)
def test_lemmatizer_finds_irregular_and_homographic_verbs_in_list(form, expected):
    assert lemmatize(fit_featurizer(REGULAR_VERBS), form) == expected


def test_lemmatizer_ignores_list_if_treebank_has_other_conventions():
    featurizer = fit_featurizer(" ".join(f"{stem}a/{stem}/VERB" for stem in STEMS))
    assert lemmatize(featurizer, "puede") == "puede"
    assert lemmatize(featurizer, "tapa", preferred=("banta", "bant")) == "tap"


def test_fit_stores_only_lemmas_that_list_does_not_give():
    featurizer = fit_featurizer(f"{REGULAR_VERBS} puede/poder/VERB")
    assert featurizer.lemma_table.dictionary == {"puede\tVERB": "poder"}
    assert [lemmatize(featurizer, form) for form in ("puede", "banta")] == ["poder", "bantar"]


def test_fit_prefers_gold_lemmas_and_drops_teachers_non_words():
    featurizer = fit_featurizer(
        f"{REGULAR_VERBS} es/ser/VERB",
        teacher="es/ir/VERB es/ir/VERB fue/tapar/VERB supo/supoar/VERB era/ir/VERB",
        other="era/estar/VERB",
    )
    expected = {"es\tVERB": "ser", "fue\tVERB": "tapar", "era\tVERB": "estar"}
    assert featurizer.lemma_table.dictionary == expected


def test_fit_ignores_other_treebank_with_conflicting_conventions():
    featurizer = fit_featurizer(REGULAR_VERBS, other="banta/bant/VERB era/er/VERB")
    assert not featurizer.lemma_table.dictionary


def test_fit_adds_no_rare_words_to_student():
    featurizer = fit_featurizer(REGULAR_VERBS, other="Zelda/Zeld/PROPN", common_forms=100)
    assert not featurizer.lemma_table.dictionary


def test_fit_inherits_statistics_and_lemmas_of_source():
    source = fit_featurizer(f"{REGULAR_VERBS} es/ser/VERB")
    featurizer = fit_featurizer("tapan/tapar/VERB", source=source)
    assert [lemmatize(featurizer, form) for form in ("es", "puede")] == ["ser", "podar"]


def test_lemmatizer_gives_name_no_lemma_of_common_word():
    featurizer = fit_featurizer(f"{REGULAR_VERBS} Van/ir/PROPN Ana/Ana/PROPN")
    assert lemmatize(featurizer, "Van", "PROPN") == "Van"


def test_lemmatizer_drops_placeholders_and_stress_marks():
    featurizer = fit_featurizer(",/[PUNCT]/PUNCT кни́гу/кни́га/NOUN", language=None)
    assert lemmatize(featurizer, ",", "PUNCT") == ","
    actual = [lemmatize(featurizer, form, "NOUN") for form in ("книгу", "кни́гу", "до́м", "café")]
    assert actual == ["книга", "книга", "дом", "café"]


@pytest.mark.parametrize(
    ("lemma", "separator"), [("op_bellen", "_"), ("opbellen", ""), ("bellen", None)]
)
def test_fit_learns_whether_lemma_includes_detached_particle(lemma, separator):
    verb = Word(1, "belt", lemma, "VERB", head=0, deprel="root")
    particle = Word(2, "op", "op", "ADP", head=1, deprel="compound:prt")
    featurizer = fit_featurizer([Sentence([verb, particle])] * 3, language=None)
    assert Lemmatizer(featurizer).particle_separator == separator
    assert lemmatize(featurizer, "belt") == "bellen"
    assert verb.lemma == lemma


@pytest.mark.parametrize(
    ("last_head", "preserved_lemma", "expected"),
    [(0, MISSING, "op_bellen"), (1, MISSING, "bellen"), (0, "bellen", "bellen")],
)
def test_join_particles_skips_idioms_and_preserved_lemmas(last_head, preserved_lemma, expected):
    words = {"form": ["belt", "Op", "tijd"], "upos": ["VERB", "ADP", "NOUN"]}
    words["lemma"] = ["bellen", "op", "tijd"]
    labels, heads = ["root", "compound:prt", "fixed"], np.array([NO_INDEX, 0, last_head])
    join_particles(words, labels, heads, "_", {"lemma": [preserved_lemma, MISSING, MISSING]})
    assert words["lemma"] == [expected, "op", "tijd"]


def test_enhanced_conventions_are_fitted_stored_and_inherited():
    gold = [
        Sentence(
            [
                Word(1, "Ana", "Ana", "PROPN", head=2, deprel="nsubj", deps="2:nsubj|3:nsubj"),
                Word(2, "quiere", "querer", "VERB", head=0, deprel="root", deps="0:root"),
                Word(3, "cantar", "cantar", "VERB", head=2, deprel="xcomp", deps="2:xcomp"),
            ]
        )
    ] * 3
    featurizer = fit_featurizer(gold)
    conventions = Featurizer.from_json(featurizer.to_json()).enhanced_conventions
    assert compute_enhanced_edges(gold[0], conventions)[0] == [(2, "nsubj"), (3, "nsubj")]
    assert fit_featurizer(REGULAR_VERBS).enhanced_conventions is None
    assert fit_featurizer(REGULAR_VERBS, source=featurizer).enhanced_conventions == conventions
