from dataclasses import replace

import numpy as np
import pytest

from tests.helpers import create_tiny_config, format_row, parse_sentences
from tfparser.decoding.tag_decoder import TagDecoder
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.text.lexicon import Lexicon, LexiconEntry

TRAINING = [
    ("cat", "NOUN", "Number=Sing"),
    ("cats", "NOUN", "Number=Plur"),
    ("ran", "VERB", "Mood=Ind|Tense=Past"),
    ("runs", "VERB", "Mood=Ind|Tense=Pres"),
    *((form, "ADP", "_") for form in ("up", "down", "round", "past", "near")),
]


def predict_tags(form, entries, upos_scores, feats="Number=Sing"):
    """Returns the UPOS and FEATS of `form`, given `upos_scores` and the preferred `feats`."""
    text = "".join(
        format_row(1, word, 0, "root", word, upos, feats=value) + "\n"
        for word, upos, value in TRAINING
    )
    lexicon = Lexicon.from_entries(LexiconEntry(form, form, *rest) for form, *rest in entries)
    config = create_tiny_config(tags=("upos", "feats", "lemma"))
    featurizer = Featurizer.fit({"xx": parse_sentences(text)}, config, lexicon)
    featurizer = replace(
        featurizer, tags={name: featurizer.tags[name] for name in ("upos", "feats")}
    )
    scores = {"upos": upos_scores, "feats": {feats: 5}}
    classifiers = {
        name: lambda _, name=name: np.array(
            [[scores[name].get(tag, 0) for tag in featurizer.tags[name].entries]], "f4"
        )
        for name in scores
    }
    TagDecoder(featurizer, classifiers).predict_tags(
        words := {"form": [form]}, np.zeros((1, 1)), None
    )
    return *words["upos"], *words["feats"]


@pytest.mark.parametrize("form", ["swam", "Swam"])
def test_guide_selects_listed_tag_and_features(form):
    entries = [("swam", "VERB", "Tense=Past|Speech=Yes")]
    assert predict_tags(form, entries, {"NOUN": 4}, "Mood=Ind|Tense=Pres") == (
        "VERB",
        "Mood=Ind|Tense=Past",
    )


def test_guide_defers_to_network_among_listed_tags_and_for_unlisted_words():
    entries = [("swim", "VERB"), ("swim", "NOUN")]
    assert predict_tags("swim", entries, {"ADP": 3, "NOUN": 2})[0] == "NOUN"
    assert predict_tags("under", entries, {"ADP": 3, "NOUN": 2})[0] == "ADP"


def test_guide_copies_features_absent_from_training_data():
    entries = [("oxen", "NOUN", "Number=Dual|Case=Acc")]
    assert predict_tags("oxen", entries, {"NOUN": 1}) == ("NOUN", "Case=Acc|Number=Dual")


def test_guide_allows_tag_with_high_miss_rate():
    entries = [(form, "NOUN") for form in ("up", "down", "round", "past", "near", "inside")]
    assert predict_tags("inside", entries, {"ADP": 1})[0] == "ADP"
    assert predict_tags("inside", entries[-1:], {"ADP": 1})[0] == "NOUN"


def test_guide_ignores_features_with_other_conventions():
    entries = [(form, "NOUN", "Num=Many") for form in ("cat", "cats", "dogs")]
    assert predict_tags("dogs", entries, {"NOUN": 1}, "Number=Plur")[1] == "Number=Plur"


def test_guide_does_not_penalize_tags_from_training_data():
    assert predict_tags("cat", [("cat", "VERB"), ("cats", "NOUN")], {"NOUN": 0.1})[0] == "NOUN"
