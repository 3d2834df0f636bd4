import json
import re
from pathlib import Path

import pytest

import tfparser
from tests.helpers import (
    DEV,
    FEWEST_LAYERS,
    NO_EPOCHS,
    TINY,
    TRAIN,
    format_conllu,
    format_tiny_settings,
    read_stored_text,
)
from tests.training.languages import FOREIGN
from tfparser import Sentence, Word
from tfparser.api import open_model
from tfparser.config.keys import Config
from tfparser.evaluation.models import compare_model
from tfparser.inference.parser import Parser
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.training.distillation import annotation
from tfparser.training.distillation.pruning import CommonForms

pytestmark = pytest.mark.slow

GOLD = list(tfparser.read_conllu(TRAIN))
TEXT = " ".join(sentence.text for sentence in GOLD)
UNTRAINED = TINY | NO_EPOCHS


def test_student_learns_all_columns_from_text_alone(model, run_cli):
    Path("a.txt").write_text("\n\n".join([TEXT] * 30), "utf-8")
    settings = format_tiny_settings(
        batch_words=300, learning_rate=0.015, segmenter_learning_rate=0.015
    )
    run_cli("train", f"--teacher={model}", "--text=a.txt", "--epochs=6", f"--set={settings}")
    student = tfparser.load("models/a")
    assert student.config.sure_probability and student.segmenter.featurizer.splittable_runs
    teacher_parses = tfparser.load(model)(TEXT)
    scores = compare_model(student, teacher_parses, raw=True).compute_f1_scores()
    assert min(scores[name] for name in ("Words", "Sentences", "UFeats", "Lemmas", "LAS")) > 85
    card = Path("models/a/README.md").read_text("utf-8")
    assert "The text a.txt, model-labelled" in card and "through the model en" in card
    assert [path.name for path in Path("models").iterdir()] == ["a"]


def test_student_stores_no_names_numbers_or_addresses():
    note = (
        "Yesterday Zelda Quimby phoned us at 555-0142 from Oswego. Quimby's mail is zq@quimby.org."
    )
    Path("a.txt").write_text("\n\n".join(f"{note} {TEXT}" for _ in range(30)), "utf-8")
    student = tfparser.train(teacher="en", text="a.txt", set=UNTRAINED)
    stored = "".join([*read_stored_text(student), (student / "config.json").read_text("utf-8")])
    assert "phoned" in stored and not re.search("(?i)zelda|quimby|oswego|0142|zq@", stored)
    assert not (student / "sentence_hashes.txt").read_text()


def test_prune_parser_featurizer_drops_suffix_that_is_chinese_name():
    words = [Word(1, "王小明", upos="PROPN"), Word(2, "研究所", upos="NOUN", head=1, deprel="dep")]
    text = [Sentence([*words, Word(3, "Quimby", upos="PROPN")])] * 3
    featurizer = CommonForms.from_sentences(text, 10).prune_parser_featurizer(
        Featurizer.fit({"xx": text}, Config())
    )
    assert featurizer.inputs["suffix"].entries == ["研究所", "mby"]


def test_student_excludes_text_that_overlaps_dev_data(capsys):
    forms = "we all saw the old grey heron fly over the wet fields".split()
    dev = tfparser.load("en")(" ".join(forms) + ".")
    Path("dev.conllu").write_text(format_conllu(dev), "utf-8")
    Path("a.txt").write_text(f"{dev[0].text}\nThen {' '.join(forms[:9])} us.\nThe otter swam.\n")
    options = {"dev": "dev.conllu", "input_format": "lines", "set": UNTRAINED}
    words = open_model(tfparser.train(teacher="en", text="a.txt", **options)).featurizer.inputs
    assert "otter" in words["form"].entries and "heron" not in words["form"].entries
    assert "overlap the dev or training data: 2." in "".join(capsys.readouterr())


def test_annotation_resumes_and_reuses_cached_blocks(model, monkeypatch):
    monkeypatch.setattr(annotation, "_BLOCK_CHARACTERS", 10)
    Path("a.txt").write_text("We left.\n\nThey stayed.\n\nThe boat sank.\n")
    annotate, annotated_texts = Parser.annotate, []

    def annotate_and_interrupt(parser, sentences, *arguments, **options):
        sentences = list(sentences)
        annotated_texts.extend(sentence.text for sentence in sentences)
        if len(annotated_texts) == 2:
            raise KeyboardInterrupt
        return annotate(parser, sentences, *arguments, **options)

    monkeypatch.setattr(Parser, "annotate", annotate_and_interrupt)
    options = {"teacher": model, "text": "a.txt", "set": UNTRAINED, "annotations": "kept"}
    with pytest.raises(KeyboardInterrupt):
        tfparser.train(**options)
    tfparser.train(**options, resume=True)
    tfparser.train(**options, out="again")
    assert annotated_texts == ["We left.", "They stayed.", "They stayed.", "The boat sank."]


def test_self_training_trains_teacher_on_gold_data(run_cli):
    Path("books").mkdir()
    Path("books/a.txt").write_text("The otter swam.")
    Path("b.jsonl").write_text(json.dumps({"text": "A heron flew."}))
    settings = format_tiny_settings(segmenter_epochs=0, **FEWEST_LAYERS)
    run_cli("train", f"--train={TRAIN}", "--text=books,b.jsonl", "--epochs=1", f"--set={settings}")
    student = open_model("models/train")
    assert {"otter", "heron", "farmer"} <= set(student.featurizer.inputs["form"].entries)
    assert student.provenance.has_seen(GOLD[0])


def test_student_inherits_language_of_teacher(tiny_multi):
    Path("a.txt").write_text(" ".join(re.findall(r"(?m)^\d+\t(\S+)", FOREIGN)), "utf-8")
    student = open_model(tfparser.train(teacher="ru-accurate", text="a.txt", set=UNTRAINED))
    assert student.provenance.languages == ["ru"] and not student.featurizer.backbone


def test_student_predicts_no_features_if_teacher_has_none():
    teacher = tfparser.train(train=TRAIN, out="t", set=UNTRAINED | {"tags": ("upos",)})
    Path("a.txt").write_text("We left.")
    student = open_model(tfparser.train(teacher=teacher, text="a.txt", set=UNTRAINED))
    assert list(student.featurizer.tags) == ["upos"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--teacher=en"], "--teacher requires --text"),
        (["--text=a.txt"], "Say what to train on"),
        (["--teacher=en", f"--text={DEV}"], "as --train"),
        (["--teacher=en", "--text=missing.txt"], "missing.txt"),
        (["--teacher=en", "--text=empty.txt"], "contains no sentence"),
        (["--teacher=en", "--text=latin.txt"], "not UTF-8"),
        (["--teacher=en", "--text=bad.jsonl"], "bad.jsonl, line 2"),
        ([f"--train={TRAIN}", "--text=a.txt", "--folds=2"], "--folds cannot be combined"),
    ],
)
def test_train_rejects_invalid_text_options(run_failing_command, monkeypatch, flags, message):
    monkeypatch.setattr(annotation, "_BLOCK_CHARACTERS", 10)
    Path("a.txt").write_text("We left.")
    Path("empty.txt").write_text("\n")
    Path("latin.txt").write_bytes("Déjà vu.".encode("cp1252"))
    Path("bad.jsonl").write_text('{"text": "We left."}\n{"text": 1}\n')
    assert message in run_failing_command("train", *flags)
