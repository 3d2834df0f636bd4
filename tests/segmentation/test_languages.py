"""Tests the built-in rules of each language with fake networks that predict wrong boundaries."""

from functools import cache

import pytest

from tests.helpers import format_block, parse_sentences
from tests.segmentation.test_rule_set import build_with_rules, get_texts, predict_ends_at_marks
from tests.segmentation.test_segmenter import get_tokens, predict_baseline
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.rule_set import RuleSet
from tfparser.text.lexicon import EMPTY_LEXICON


@cache
def fit_rules(language):
    training = parse_sentences(format_block("Der/_/_/DET Hund sieht der/_/_/DET Frau zu"))
    return Conventions.fit(training, EMPTY_LEXICON, language).rule_set


def predict_ends_at_end_marks(batch):
    predictions = predict_baseline(batch)
    predictions[:, :, 1] = batch.ids["shape"] == 7
    return predictions


def predict_no_sentence_end(batch):
    return predict_baseline(batch) * [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("da", "Han bor hos hr. Jensen fra den 3. maj"),
        ("de", "Es gibt ggf. Kuchen, z. B. Torte"),
        ("de", "Es kostet 4 Mio. Euro"),
        ("de", "Er kam im 2. Anlauf bis 9. Juni"),
        ("de", "Stand vom 1. 5. 2020"),
        ("de", "Wer da?“, rief er"),
        ("es", "Vino la Sra. De Luna, p. ej. ayer"),
        ("fa", "نوشته م. امید"),
        ("fr", "Voir M. Petit et Mgr. Dupont"),
        ("id", "Rumah di Jl. Merdeka"),
        ("it", "Scrivo all'avv. Neri e al dott. Bassi"),
        ("ja", "兄は「行こう！早く！」と言った"),
        ("ja", "映画『走れ！メロス』を見た"),
        ("ko", '그는 간다." 라고 말했다'),
        ("nl", "Met dhr. De Vries"),
        ("no", "Hun kom 17. mai med bl.a. Kari"),
        ("pl", "Mieszka przy ul. Krótkiej im. Prusa"),
        ("pt", "Fica a aprox. 20 metros da Av. Central"),
        ("ro", "Locuiește pe str. Teilor nr. 4"),
        ("ru", "Живёт в г. Омске на ул. Мира"),
        ("sv", "Hon såg t.ex. Lund"),
        ("tr", "Doç. Dr. Kaya 2. Dünya Savaşı"),
        ("zh", "他在看《再见！夏天》这本书"),
        ("zh", "“走吧！”他说。"),
    ],
)
def test_language_rules_remove_wrong_sentence_end(language, text):
    segmenter = build_with_rules(predict_ends_at_end_marks, fit_rules(language))
    assert get_texts(segmenter, text) == [text]
    without_language = build_with_rules(predict_ends_at_end_marks, RuleSet(agreement_counts={}))
    assert len(get_texts(without_language, text)) > 1


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("de", "Es kostet 4 Mio. ¦Der Rest fehlt"),
        ("de", "Er sagte: »Es ist offen.« ¦Niemand kam"),
        ("ru", "Это кв. 5. ¦Вход слева"),
        ("ja", "「もう帰ります。」¦彼女は席を立った"),
        ("ja", "「行きます。」¦ところが雨だった"),
        ("ja", "本当ですか？¦すごい！¦見たい"),
        ("zh", "他说：“我不去。”¦大家都笑了"),
    ],
)
def test_language_rules_insert_missing_sentence_end(language, text):
    segmenter = build_with_rules(predict_no_sentence_end, fit_rules(language))
    assert get_texts(segmenter, text.replace("¦", "")) == list(map(str.strip, text.split("¦")))


def test_sentence_ends_after_closing_quote_and_not_before_it():
    segmenter = build_with_rules(predict_ends_at_marks, fit_rules("ja"))
    assert get_texts(segmenter, "帰ります。」彼は立った") == ["帰ります。」", "彼は立った"]


@pytest.mark.parametrize(
    ("language", "text"), [("de", "Er zählte die 3. Der Rest"), ("ru", "В 1990 г. Умер он")]
)
def test_language_rules_leave_ambiguous_period_to_network(language, text):
    segmenter = build_with_rules(predict_ends_at_end_marks, fit_rules(language))
    assert len(get_texts(segmenter, text)) == 2


@pytest.mark.parametrize(
    ("language", "prediction", "expected"),
    [
        ("fr", [0, 0, 0, 0], ["Ira", "-t-on"]),
        ("fr", [0, 0, 0, 0], ["rendez-vous"]),
        ("pt", [1, 0, 0, 0], ["dar-lhe-ei"]),
        ("ru", [1, 0, 0, 0], ["Где-либо"]),
        ("ru", [1, 0, 0, 0], ["по-новому"]),
        ("zh", [0, 0, 0, 0], ["用", "Vim", "写", '"', "字", '"']),
    ],
)
def test_language_rules_set_token_boundaries(language, prediction, expected):
    segmenter = build_with_rules(lambda _: prediction, fit_rules(language))
    assert get_tokens(segmenter, "".join(expected)) == expected


def test_built_in_abbreviation_follows_treebank_that_splits_off_periods():
    training = parse_sentences(("# text = na str. 5\n" + format_block("na str . 5")) * 5)
    rules = Conventions.fit(training, EMPTY_LEXICON, "pl").rule_set
    segmenter = build_with_rules(predict_ends_at_end_marks, rules)
    assert get_tokens(segmenter, "ul. Krótka") == ["ul", ".", "Krótka"]
    assert get_texts(segmenter, "ul. Krótka") == ["ul. Krótka"]
