"""Tests the segmentation rules with fake networks that predict wrong boundaries."""

import unicodedata
from dataclasses import replace

import pytest

from tests.helpers import TRAIN, format_block, parse_sentences
from tests.segmentation.test_segmenter import (
    BASELINE,
    build_segmenter,
    get_tokens,
    predict_baseline,
)
from tfparser import read_conllu
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.rule_set import RuleSet
from tfparser.text.lexicon import EMPTY_LEXICON, Lexicon, LexiconEntry

LISTED = "Hr. Final=No", "Abb. _", "usw. _", "fig. _", "fig _", "fragte Speech=Yes"
LEXICON = Lexicon.from_entries(
    LexiconEntry(form, form, "X", feats) for form, feats in map(str.split, LISTED)
)
RULES = Conventions.fit(list(read_conllu(TRAIN)), LEXICON).rule_set


def build_with_rules(predict, rules=RULES):
    base = build_segmenter(predict)
    conventions = {"xx": replace(base.featurizer.current_conventions, rule_set=rules)}
    return replace(base, featurizer=replace(base.featurizer, conventions=conventions))


def predict_ends_at_marks(batch):
    predictions = predict_baseline(batch)
    predictions[:, :, 1] = batch.ids["shape"] >= 7
    return predictions


def get_texts(segmenter, text):
    return [sentence.comment("text") for sentence in segmenter.segment([text])]


@pytest.mark.parametrize(
    "text",
    [
        "Wir sahen Hr. Özil dort",
        "Siehe Abb. 4 und Abb. S2",
        "Äpfel usw. lagen dort",
        "Mit Kern und É. Zola",
        "Na ja… vielleicht",
        "1. Teil eins",
        "• Teil eins",
    ],
)
def test_rules_remove_wrong_sentence_end(text):
    for variant in (text, unicodedata.normalize("NFD", text), text.replace(" ", "\u00a0")):
        assert get_texts(build_with_rules(predict_ends_at_marks), variant) == [text]
    assert len(get_texts(build_segmenter(predict_ends_at_marks), text)) > 1


@pytest.mark.parametrize(
    "text",
    [
        "Wer da?“ fragte sie",
        "Wer da?“ Hr. Kern fragte",
        "Qui va là ? » dit elle",
        "Кто там? — спросил он",
    ],
)
def test_rules_attach_speech_tag_to_quotation(text):
    assert get_texts(build_with_rules(predict_ends_at_marks), text) == [text]


@pytest.mark.parametrize(
    "text",
    [
        "Äpfel usw. ¦The boat sank",
        "We ate a fig. ¦Kern left",
        "Go!” ¦The boat sank",
        "Take these:\n¦- a boat\n¦- a ball",
        "◦ a boat\n¦◦ a ball",
        "Steps\n¦1) Row\n¦2) Swim",
        "River Life\n¦The boat sank",
        "River life\n¦Kern rowed the small boat across the river",
        "We met on the river at five and spoke to\nKern about the boat on page\n12. then we left",
        "2.1 Northern River Boats\n¦Kern rowed",
        "We saw\nKern",
    ],
)
def test_rules_insert_missing_sentence_end(text):
    no_sentence_ends = build_with_rules(lambda batch: predict_baseline(batch) * [1, 0, 0, 0])
    assert get_texts(no_sentence_ends, text.replace("¦", "")) == [
        " ".join(s.split()) for s in text.split("¦")
    ]


@pytest.mark.parametrize(
    "token",
    [
        "main.rs",
        "src/a-b.tar.gz",
        "C:\\x\\Y.TXT",
        "@ida_9",
        "#rivers",
        ".profile",
        "/usr/bin",
        "H2O",
    ],
)
def test_rules_keep_shaped_token_whole(token):
    assert get_tokens(build_with_rules(lambda _: [1, 0, 0, 0]), f"({token}),") == [
        "(",
        token,
        ")",
        ",",
    ]


@pytest.mark.parametrize("spaced", ["3 – 4", "₹ 50", "50 €", "so — so", "so … so"])
def test_rules_split_off_sign(spaced):
    assert (
        get_tokens(build_with_rules(lambda _: [0, 0, 0, 0]), spaced.replace(" ", ""))
        == spaced.split()
    )


def test_rule_is_disabled_if_treebank_contradicts_it():
    ranges = Conventions.fit(parse_sentences(format_block("3–4 boats") * 5), EMPTY_LEXICON).rule_set
    assert get_tokens(build_with_rules(lambda _: [0, 0, 0, 0], ranges), "7–8 €9") == [
        "7–8",
        "€",
        "9",
    ]


def test_word_lists_learn_abbreviations_with_attached_or_separate_period():
    text = "# text = viz obr. 3 a tzv. věc\n" + format_block("viz obr . 3 a tzv. věc")
    assert Conventions.fit(
        parse_sentences(text * 2), EMPTY_LEXICON
    ).rule_set.words.abbreviations == {
        "obr",
        "tzv",
    }


def test_rules_do_not_match_across_paragraphs():
    segmenter = build_with_rules(predict_baseline)
    assert [get_tokens(segmenter, f"see Abb.{gap}4")[1] for gap in ("\n", "\n\n")] == [
        "Abb.",
        "Abb",
    ]


@pytest.mark.parametrize(
    ("text", "miscs"),
    [
        (
            "a\u00a0b\tc  d e",
            [r"SpacesAfter=\u00A0", r"SpacesAfter=\t", r"SpacesAfter=\s\s", "_", "_"],
        ),
        ("a \r\n  b\n\n\tc  ", ["_", "_", "_"]),
        (
            "a\x07b \x1b c\u200bd",
            [r"SpacesAfter=\u0007", r"SpacesAfter=\s\u001B\s", r"SpacesAfter=\u200B", "_"],
        ),
        (
            "\ufeff\x02a, \u200e b\x1a",
            [
                r"SpaceAfter=No|SpacesBefore=\u0002",
                r"SpacesAfter=\s\u200E\s",
                r"SpacesAfter=\u001A",
            ],
        ),
        ("co\u00adop", ["_"]),
    ],
)
def test_segment_records_unusual_whitespace_in_misc(text, miscs):
    assert [word.misc for sentence in BASELINE.segment([text]) for word in sentence.words] == miscs


def test_pipe_keeps_whitespace_within_its_document(parser):
    documents = ["We left.\n\x07", "\x08We left.", "\x01", " We left.\u00a0"]
    assert list(parser.pipe(documents)) == list(map(parser, documents))


def test_stored_keys_disable_rules_of_earlier_models():
    stored = {"words": {"also_words": ["fig"]}, "tallies": {"range_dash: is a token": [0, 5]}}
    rules = RuleSet.from_json(stored)
    assert rules.words.homographs == {"fig"}
    assert not rules.groups
    assert get_tokens(build_with_rules(lambda _: [0, 0, 0, 0], rules), "7–8") == ["7–8"]
