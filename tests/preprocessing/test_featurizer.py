import unicodedata

import numpy as np
import pytest

from tests.helpers import TRAIN, create_tiny_config, format_row, parse_sentences
from tfparser import Sentence, read_conllu
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import PADDING_ID, RESERVED_ID_COUNT, ROOT_ID, UNKNOWN_ID


@pytest.fixture(scope="module")
def featurizer():
    return Featurizer.fit({"en": list(read_conllu(TRAIN))}, create_tiny_config())


def test_vectorize_orders_root_words_and_padding(featurizer):
    batch = featurizer.vectorize(
        [Sentence.from_forms(["The", "zebra"]), Sentence.from_forms(["The"])]
    )
    (the,) = featurizer.inputs["form"].get_ids(["the"])
    assert batch.lengths.tolist() == [3, 2]
    assert batch.ids["form"].tolist() == [[ROOT_ID, the, UNKNOWN_ID], [ROOT_ID, the, PADDING_ID]]
    assert batch.ids["characters"][0, 1] == batch.ids["characters"][1, 1]


@pytest.mark.parametrize(
    ("variant", "canonical"),
    [(unicodedata.normalize("NFD", "thé"), "thé"), ("n’t", "n't"), ("，", ","), ("。", ".")],
)
def test_vectorize_ignores_typographic_variants(featurizer, variant, canonical):
    actual, expected = (
        featurizer.vectorize([Sentence.from_forms([form])]) for form in (variant, canonical)
    )
    np.testing.assert_equal(actual, expected)


def test_fit_learns_blank_only_on_tagged_words_and_skips_blank_columns():
    text = (
        format_row(1, "a", 0, "root", upos="X", feats="A=B")
        + format_row(2, "b", 1, "dep", upos="X")
        + format_row(3, "c")
    )
    (sentence,) = parse_sentences(text)
    featurizer = Featurizer.fit({"xx": [sentence]}, create_tiny_config())
    assert {name: tags.entries for name, tags in featurizer.tags.items()} == {
        "upos": ["X"],
        "feats": ["A=B", "_"],
    }
    is_target = {
        name: (ids >= RESERVED_ID_COUNT).tolist()
        for name, ids in featurizer.get_gold_ids(sentence.words).items()
    }
    assert is_target == {
        "upos": [True, True, False],
        "feats": [True, True, False],
        "labels": [False, True, False],
    }


def test_pretrained_input_falls_back_to_lowercase(featurizer):
    extended = featurizer.add_pretrained_input(["paris", "Paris", "rome"], dim=2)
    ids = extended.vectorize([Sentence.from_forms(["Paris", "Rome", "Oslo"])]).ids["pretrained"]
    assert ids.tolist() == [[ROOT_ID, RESERVED_ID_COUNT + 1, RESERVED_ID_COUNT + 2, UNKNOWN_ID]]


def test_vectorize_replaces_rare_symbol_with_frequent_one_of_its_category():
    sentence = Sentence.from_forms(["$", "--", "-", "–"] * 20 + ["€"])
    featurizer = Featurizer.fit({"xx": [sentence]}, create_tiny_config())

    def get_form_ids(*forms):
        return featurizer.vectorize([Sentence.from_forms(forms)]).ids["form"].tolist()

    assert get_form_ids("€", "₹", "—", "−") == get_form_ids("$", "$", "--", "-")
    assert get_form_ids("–") != get_form_ids("-")


@pytest.mark.parametrize(
    ("original", "latin"), [("Бала", "Bala"), ("दुनिया", "duniya"), ("،", ","), ("ağaç-ь", "ağaç-'")]
)
def test_transliteration_maps_other_scripts_to_latin_ids(original, latin):
    config = create_tiny_config(transliteration="latin")
    featurizer = Featurizer.fit({"xx": [Sentence.from_forms([latin] * 3)]}, config)
    actual, expected = (
        featurizer.vectorize([Sentence.from_forms([form])]) for form in (original, latin)
    )
    np.testing.assert_equal(actual, expected)
    assert featurizer.inputs["form"].entries == [latin.lower()]
    assert actual.ids["form"][0, 1] != UNKNOWN_ID
