import json
from pathlib import Path

import pytest

import tfparser
from tests.helpers import (
    DEV,
    NO_EPOCHS,
    ROOT,
    TINY,
    TRAIN,
    format_block,
    format_conllu,
    parse_sentences,
)
from tests.training.languages import FOREIGN, write_text_file
from tfparser import read_conllu
from tfparser.api import open_model
from tfparser.storage.provenance import (
    Provenance,
    hash_sentence,
    is_same_language,
    join_common_words,
)

ENGLISH, ENGLISH_SAMPLE = [*read_conllu(TRAIN), *read_conllu(DEV)], list(read_conllu(DEV))[:3]


def test_hash_sentence_ignores_tokenization():
    specs = ("I ca n't go", "I 2-3:can’t can not go", "I can't go", "I can go")
    *same, other = (hash_sentence(parse_sentences(format_block(spec))[0]) for spec in specs)
    assert len(set(same)) == 1 and other not in same


@pytest.mark.slow
def test_provenance_is_inherited_over_two_generations(run_cli):
    Path("ud/UD_English-EWT").mkdir(parents=True)
    write_text_file("ud/UD_English-EWT/en_ewt-ud-train.conllu", TRAIN.read_text("utf-8"))
    tfparser.train("en", ud_dir="ud", epochs=0, given_tags=True, set=TINY)
    tfparser.train(train=write_text_file("a.conllu", FOREIGN), stack_on="models/en", set=NO_EPOCHS)
    tfparser.train(
        train=write_text_file("b.conllu", format_block("x/0/root/X")),
        init_from="models/a",
        set=NO_EPOCHS,
    )
    assert open_model("models/b").provenance.sources == [
        {"file": "b.conllu", "licence": None},
        {"file": "a.conllu", "licence": None, "via": "a"},
        {"treebank": "en_ewt", "release": None, "licence": "CC BY-SA 4.0", "via": "a"}
        | {"contributors": []},
    ]

    unseen = list(read_conllu(DEV))[:3]
    write_text_file(
        "gold.conllu",
        format_conllu([next(read_conllu(TRAIN)), parse_sentences(FOREIGN)[0], *unseen]),
    )
    run_cli("evaluate", "gold.conllu", "--model=models/b", "--json")
    assert "2 of 5 gold sentences" in run_cli.stderr
    run_cli("evaluate", write_text_file("gold.conllu", format_conllu(unseen)), "--model=models/b")
    assert "training data" not in run_cli.stderr


def test_provenance_json_matches_stored_manifest():
    manifest = ROOT / "tfparser/bundled/de/config.json"
    stored = json.loads(manifest.read_bytes())["provenance"]
    assert Provenance.from_json(stored, frozenset()).to_json() == stored


def build_provenance(trees, *languages):
    common_words = join_common_words(word.form for tree in trees for word in tree.words)
    return Provenance("0", list(languages), [], common_words=common_words)


@pytest.mark.parametrize(
    ("english_names", "other_trees", "other_name", "expected"),
    [
        (["en"], ENGLISH_SAMPLE, None, True),
        (["en"], ENGLISH_SAMPLE, "legal", True),
        (["en"], ENGLISH_SAMPLE, "dsb", False),
        (["en"], parse_sentences(FOREIGN), None, False),
        (["custom"], parse_sentences(FOREIGN), "custom", True),
        (["en", "af"], ENGLISH_SAMPLE, "en", False),
    ],
)
def test_is_same_language_compares_codes_before_words(
    english_names, other_trees, other_name, expected
):
    first = build_provenance(ENGLISH, *english_names)
    second = build_provenance(other_trees, other_name)
    assert is_same_language(first, second) == is_same_language(second, first) == expected
