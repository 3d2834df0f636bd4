from pathlib import Path

import pytest

import tfparser
from tests.helpers import (
    NO_EPOCHS,
    TINY,
    TRAIN,
    assert_parsed,
    assert_valid,
    format_block,
    format_conllu,
    format_row,
    parse_sentences,
)
from tfparser import TfparserError, read_conllu
from tfparser.config.presets import PRESETS
from tfparser.evaluation.models import compare_model
from tfparser.text.word import UPOS_TAGS

pytestmark = pytest.mark.slow

TREE = format_block("Dogs/2/nsubj/NOUN bark/0/root/VERB")


def train_on_text(text, dev=None, **options):
    Path("train.conllu").write_text(text, "utf-8")
    if dev is not None:
        Path("dev.conllu").write_text(dev, "utf-8")
        options["dev"] = "dev.conllu"
    return tfparser.load(tfparser.train(train="train.conllu", **{"set": TINY} | options))


def test_train_learns_single_nonprojective_sentence_with_rare_labels(capsys):
    tree = format_block(
        "A/2/det hearing/4/nsubj is/4/aux set/0/root on/6/case it/2/nmod:odd now/4/obl"
    )
    parser = train_on_text(tree, epochs=150, set=TINY | {"segmenter_epochs": 0})
    assert format_conllu(parser.pipe([parse_sentences(tree)[0].copy_without_annotation()])) == tree
    assert "No dev data" in capsys.readouterr().err
    assert_valid(
        format_conllu(train_on_text(TREE, epochs=1, overwrite=True)("Cats purr. Dogs do not."))
    )


def test_train_counts_missing_values_and_never_predicts_them(capsys):
    incomplete = format_block("Cats/2/nsubj purr/0/root/VERB") + format_block(
        "Cows/_/_/NOUN moo/0/root/VERB"
    )
    dev = format_block("Hens/2/fine_tuned/NOUN cluck/0/root/VERB now/_/_/ADV")
    settings = TINY | {"epochs": 2, "segmenter_epochs": 1}
    parser = train_on_text(TREE + incomplete + format_block("so it goes"), dev, set=settings)
    report = capsys.readouterr().err
    for count in ("without UPOS: 4", "without HEAD: 4", "annotated arcs: 2", "without HEAD: 1"):
        assert count in report
    (parsed,) = parser("so it goes")
    assert_parsed(parsed)
    assert {word.upos for word in parsed.words} <= {"NOUN", "VERB"}
    assert {(word.lemma, word.xpos, word.feats) for word in parsed.words} == {("_", "_", "_")}


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (TREE + format_block("a/2 b/1"), {}, r"train\.conllu, line 4: the heads form a cycle"),
        (TREE, {"dev": format_block("a/0 b/5")}, r"dev\.conllu, line 2: HEAD 5 is out of range"),
        (TREE, {"dev": format_block("a b")}, "dev data has no HEADs"),
        (format_block("a b"), {}, "No training word has a HEAD"),
        ("\n", {}, "has no sentences"),
        (format_block("a/0/root"), {"given_tags": True}, "model reads UPOS"),
        (TREE, {"given_tags": True, "dev": format_block("a/0/root")}, r"dev\.conllu.*has no UPOS"),
    ],
)
def test_train_rejects_invalid_data_before_writing_files(text, options, message):
    with pytest.raises(TfparserError, match=message):
        train_on_text(text, **options)
    assert not Path("models").exists()


@pytest.mark.parametrize("preset", ["jaf2019", "bhat2018"])
def test_train_learns_with_presets_of_papers(preset):
    small_dims = {key: value for key, value in TINY.items() if key.endswith("_dim") and value > 8}
    settings = {"batch_words": 30, "segmenter_epochs": 0} | small_dims
    if preset == "bhat2018":  # its own rate is for batches of one sentence
        settings["learning_rate"] = 0.1
    parser = train_on_text(TRAIN.read_text("utf-8"), preset=preset, epochs=25, set=settings)
    assert parser.config.system == PRESETS[preset]["system"]
    assert compare_model(parser, list(read_conllu(TRAIN))).compute_score("UAS").f1 > 60


def test_train_ignores_missing_lemmas_and_features(capsys):
    def build_tree(noun, verb, is_annotated):
        lemma, feats = (noun, "Number=Plur") if is_annotated else ("_", "_")
        return (
            format_row(
                1, f"{noun}s", 2, "nsubj", lemma, "NOUN", "NNS" if is_annotated else "_", feats
            )
            + format_row(
                2,
                f"{verb}ed",
                0,
                "root",
                verb if is_annotated else "_",
                "VERB",
                "VBD" if is_annotated else "_",
            )
            + "\n"
        )

    annotated = [build_tree("cook", "walk", True), build_tree("poet", "talk", True)]
    unannotated = [build_tree(noun, "jump", False) for noun in ("goat", "hen", "cow", "fox", "owl")]
    parser = train_on_text(
        "".join(annotated + unannotated), epochs=40, set=TINY | {"segmenter": "none"}
    )
    report = capsys.readouterr().err
    for count in ("LEMMA: 10", "XPOS: 10", "FEATS: 10"):
        assert f"Words without {count}" in report
    goats, jumped = parser(tfparser.Sentence.from_forms(["goats", "jumped"])).words
    assert (goats.lemma, goats.xpos, goats.feats) == ("goat", "NNS", "Number=Plur")
    assert (jumped.lemma, jumped.feats) == ("jump", "_")


def test_train_excludes_dev_sentences_that_occur_in_training_data(capsys):
    train_on_text(TREE, TREE.replace("Dogs", "Cats") + TREE * 2, set=TINY | NO_EPOCHS)
    report = capsys.readouterr().err
    assert "Dev data: 1 sentences" in report and "also in training: 2." in report
    train_on_text(TREE, TREE, set=TINY | NO_EPOCHS, overwrite=True)
    assert "No dev data" in capsys.readouterr().err


def test_train_stores_and_credits_lexicon_and_inherits_it_within_language():
    Path("words.tsv").write_text("".join(f"geese\tgoose\t{tag}\n" for tag in UPOS_TAGS))
    settings = {"set": TINY | NO_EPOCHS}
    source = tfparser.train("en", train=TRAIN, lexicon="words.tsv", **settings)
    Path("words.tsv").unlink()
    for lang, lemma in (("en", "goose"), ("af", "geese")):
        fine_tuned = tfparser.train(
            lang, train=TRAIN, init_from=source, out=f"new-{lang}", **settings
        )
        actual = tfparser.load(fine_tuned)(tfparser.Sentence.from_forms(["geese"])).words[0].lemma
        assert (actual == "goose") == (lemma == "goose")
        assert ("The lexicon words.tsv" in (fine_tuned / "README.md").read_text()) == (lang == "en")
