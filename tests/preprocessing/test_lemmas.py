from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import create_tiny_config, format_row, parse_sentences
from tfparser import Sentence, TfparserError, Word
from tfparser.decoding.lemmatizer import Lemmatizer
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.lemmas import apply_rule, derive_edit_rule
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon, LexiconEntry, read_lexicon
from tfparser.text.word import UPOS_TAGS


def build_sentence(spec):
    """Builds a sentence from `form/lemma/upos/feats` items."""
    items = ([*item.split("/"), "_"][:4] for item in spec.split())
    return Sentence(
        [
            Word(word_id, form, lemma, upos, feats=feats)
            for word_id, (form, lemma, upos, feats) in enumerate(items, 1)
        ]
    )


def fit_lemmatizer(*trees, lexicon=EMPTY_LEXICON):
    """Returns a function that lemmatizes with scores that rank the rules of its `examples`."""
    featurizer = Featurizer.fit({"xx": list(trees)}, create_tiny_config(), lexicon)
    lemmatizer, rules = Lemmatizer(featurizer), featurizer.tags["lemma"].entries

    def lemmatize(form, upos, *examples, feats="_"):
        preferred_rules = [derive_edit_rule(*example.split(">")) for example in examples]
        scores = np.array(
            [
                20.0 - preferred_rules.index(rule) if rule in preferred_rules else 0.0
                for rule in rules
            ]
        )
        return lemmatizer(
            {"form": [form], "upos": [upos], "feats": [feats]}, lambda _: scores[None]
        )[0]

    return lemmatize


@pytest.mark.parametrize(
    ("form", "lemma", "other", "expected"),
    [
        ("Stories", "story", "ponies", "pony"),
        ("gewerk", "werk", "gespeel", "speel"),
        ("LONDON", "London", "OSLO", "Oslo"),
        ("NATO", "NATO", "iPhone", "iPhone"),
    ],
)
def test_edit_rule_generalizes_to_other_words(form, lemma, other, expected):
    assert apply_rule(derive_edit_rule(form, lemma), other).lemma == expected


def test_apply_rule_returns_none_if_no_stem_remains():
    assert apply_rule(derive_edit_rule("walking", "walk"), "in") is None


@given(st.text("abİßA", min_size=1), st.text("abİßA"), st.text("abİßA"))
def test_edit_rule_reproduces_its_lemma(stem, ending, lemma_ending):
    form, lemma = stem + ending, stem + lemma_ending
    assert apply_rule(derive_edit_rule(form, lemma), form).lemma == lemma


def test_lemmatizer_ignores_lemma_of_split_word():
    split = "".join(
        format_row(1, name, 0, "root", f"{name}Roe@mail", "PROPN")
        + format_row(2, "Roe@mail", 1, "goeswith", upos="X")
        + "\n"
        for name in ("Ida", "Max")
    )
    lemmatize = fit_lemmatizer(*parse_sentences(split))
    assert [lemmatize(name, "PROPN", "Ida>IdaRoe@mail") for name in ("Ida", "Eva")] == [
        "Ida",
        "Eva",
    ]


def test_lemmatizer_does_not_generalize_irregular_words():
    lemmatize = fit_lemmatizer(
        build_sentence("Mon./Monday/PROPN Fri./Friday/PROPN Went/go/VERB went/go/VERB"),
        build_sentence("teh/tea/NOUN/Typo=Yes seh/sea/NOUN/Typo=Yes"),
    )
    assert [lemmatize("Mon.", "PROPN"), lemmatize("WENT", "VERB"), lemmatize("teh", "NOUN")] == [
        "Monday",
        "go",
        "tea",
    ]
    assert lemmatize("Tab.", "PROPN", "Mon.>Monday") == "Tab."
    assert lemmatize("lament", "VERB", "went>go") == "lament"
    assert lemmatize("path", "NOUN", "teh>tea") == "path"


def test_lemmatizer_removes_only_affixes_observed_with_upos():
    lemmatize = fit_lemmatizer(build_sentence("cats/cat/NOUN dogs/dog/NOUN"))
    actual = [
        lemmatize(form, upos, "cats>cat")
        for form, upos in [("yaks", "NOUN"), ("km", "NOUN"), ("thus", "ADV")]
    ]
    assert actual == ["yak", "km", "thus"]


def test_lemmatizer_prefers_attested_lemma():
    lemmatize = fit_lemmatizer(
        build_sentence("cats/cat/NOUN dogs/dog/NOUN boxes/box/NOUN foxes/fox/NOUN"),
        build_sentence("lens/lens/NOUN"),
    )
    assert lemmatize("lenses", "NOUN", "cats>cat", "boxes>box") == "lens"
    assert lemmatize("tenses", "NOUN", "cats>cat", "boxes>box") == "tense"


def test_lemmatizer_uses_features_and_prefers_treebank_except_for_typos():
    listed = ["lay lie VERB Tense=Past", "lay lay VERB Tense=Pres"]
    listed += ["data datum NOUN", "loose loose VERB"]
    lemmatize = fit_lemmatizer(
        build_sentence("her/she/PRON her/she/PRON her/her/PRON/Poss=Yes"),
        build_sentence("data/data/NOUN loose/lose/VERB/Typo=Yes"),
        lexicon=Lexicon.from_entries(LexiconEntry(*line.split()) for line in listed),
    )
    assert [lemmatize("her", "PRON"), lemmatize("Her", "PRON", feats="Poss=Yes")] == ["she", "her"]
    assert [
        lemmatize("lay", "VERB", feats=f"Mood=Ind|Tense={tense}") for tense in ("Past", "Pres")
    ] == [
        "lie",
        "lay",
    ]
    assert [lemmatize("data", "NOUN"), lemmatize("loose", "VERB")] == ["data", "loose"]


@pytest.mark.parametrize(
    "text",
    [
        "geese\tgoose\tNOUN\tNumber=Plur\nsang\tsing\tVERB\n",
        "\ufeffform\tlemma\tUPOS\r\n# mine\r\n\r\n"
        "sang \tsing\tVERB\t\r\ngeese\tgoose\tNOUN\tNumber= Plur",
        '"geese"\t"goose"\t"NOUN"\t"Number=Plur"\n"sang"\t"sing"\t"VERB"\t_\n\t\t\t\n',
    ],
)
def test_read_lexicon_accepts_spreadsheet_variants(text):
    Path("a.tsv").write_bytes(text.encode())
    lexicon = Lexicon.from_bytes(read_lexicon("a.tsv", UPOS_TAGS).to_bytes())
    assert list(lexicon) == [
        LexiconEntry("geese", "goose", "NOUN", "Number=Plur"),
        LexiconEntry("goose", "goose", "NOUN"),
        LexiconEntry("sang", "sing", "VERB"),
        LexiconEntry("sing", "sing", "VERB"),
    ]
    assert lexicon["sang"] == [LexiconEntry("sang", "sing", "VERB")] and lexicon["san"] == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\ta\tDET\ngeese,goose,NOUN\n", "line 2: expected form, lemma, UPOS"),
        ("goose\tgeese\tN;PL\n", "line 1: the third column is 'N;PL'"),
        ("geese\t_\tNOUN\n", "line 1: 'geese' has no lemma"),
        ("\n", "has no entries"),
    ],
)
def test_read_lexicon_reports_line_of_invalid_entry(text, message):
    Path("a.tsv").write_text(text)
    with pytest.raises(TfparserError, match=message):
        read_lexicon("a.tsv", UPOS_TAGS)


@pytest.mark.parametrize(
    ("training_word", "expected"), [("Boat/boat", "house"), ("Boat/Boat", "House")]
)
def test_lemmatizer_keeps_capital_if_treebank_lemmas_do(training_word, expected):
    lemmatize = fit_lemmatizer(build_sentence(f"{training_word}/NOUN house/house/NOUN"))
    assert lemmatize("House", "NOUN", "A>A") == expected


def test_lemmatizer_adds_no_digit_to_form():
    lemmatize = fit_lemmatizer(build_sentence("2/2/NUM 's/be/AUX"))
    assert [lemmatize("²", "NUM"), lemmatize("’s", "AUX")] == ["²", "be"]


def test_apply_rule_returns_nfc_after_adding_accent():
    assert apply_rule(derive_edit_rule("tqs", "tq\u0301"), "tas").lemma == "t\u00e1"
