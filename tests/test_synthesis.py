"""Tests the generated training examples. The source sentences are model-written."""

import pytest

from scripts.synthesis import generate_examples
from scripts.synthesis.spanish import join_enclitics
from tests.helpers import assert_tree, format_conllu, format_row, parse_sentences

_THIRD_PERSON = "Aspect=Imp|Mood=Ind|Number=Sing|Person=3|Tense=Pres|VerbForm=Fin"
# The subject, the verb, its lemma and the object of one sentence.
_CLAUSES = {
    "de": "Anna kauft kaufen Brot",
    "es": "Ana compra comprar pan",
    "fr": "Anne chante chanter Verdi",
    "it": "Anna compra comprare pane",
    "ja": "アンナ 買う 買う パン",
    "pl": "Anna czyta czytać list",
    "pt": "Ana compra comprar pão",
    "ru": "Иван читает читать письмо",
    "zh": "安娜 买 买 面包",
}


def build_treebank(language):
    subject, verb, lemma, noun = _CLAUSES[language].split()
    return parse_sentences(
        format_row(1, subject, 2, "nsubj", subject, "PROPN")
        + format_row(2, verb, 0, "root", lemma, "VERB", feats=_THIRD_PERSON)
        + format_row(3, noun, 2, "obj", noun, "NOUN")
        + format_row(4, ".", 2, "punct", ".", "PUNCT")
        + "\n"
    )


def generate_many(language):
    treebank = build_treebank(language)
    return [
        example for seed in range(60) for example in generate_examples(language, treebank, seed)
    ]


@pytest.mark.parametrize("language", _CLAUSES)
def test_generate_examples_returns_trees_that_match_their_text(language):
    examples = generate_many(language)
    assert examples
    assert parse_sentences(format_conllu(examples)) == examples
    for example in examples:
        assert_tree(example.get_column("head"))
        assert example.text == example.get_span_text(1, len(example))
        assert "_" not in {*example.get_column("upos"), *example.get_column("lemma")}


@pytest.mark.parametrize(
    ("language", "token", "words"),
    [
        ("de", "am", ["an", "dem"]),
        ("es", "comprándolo", ["comprando", "lo"]),
        ("fr", "-t-elle", ["-t-elle"]),
        ("it", "Comprami", ["Compra", "mi"]),
        ("ja", "」", ["」"]),
        ("pl", "czytaliśmy", ["czytali", "śmy"]),
        ("pt", "Compra-me", ["Compra", "me"]),
        ("ru", "Кто-то", ["Кто-то"]),
        ("zh", "《", ["《"]),
    ],
)
def test_generate_examples_contains_target_construction(language, token, words):
    actual = {
        surface.form: [word.form for word in parts]
        for example in generate_many(language)
        for surface, parts in example.tokens()
    }
    assert actual[token] == words


def test_generate_examples_is_deterministic_and_does_not_modify_input():
    treebank = build_treebank("es")
    assert generate_examples("es", treebank) == generate_examples("es", treebank)
    assert treebank == build_treebank("es")


def test_generate_examples_returns_nothing_for_other_language():
    assert generate_examples("fi", build_treebank("es")) == []


@pytest.mark.parametrize(
    ("verb", "clitics", "expected"),
    [
        ("dar", "le", "darle"),
        ("dar", "se lo", "dárselo"),
        ("di", "me", "dime"),
        ("cuida", "la", "cuídala"),
        ("limpia", "lo", "límpialo"),
        ("haciendo", "lo", "haciéndolo"),
        ("envía", "me la", "envíamela"),
    ],
)
def test_join_enclitics_adds_accent_to_antepenultimate_stress(verb, clitics, expected):
    assert join_enclitics(verb, clitics.split()) == expected
