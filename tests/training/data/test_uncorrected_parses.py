import re
from pathlib import Path

import pytest

from tests.helpers import TRAIN, format_conllu, parse_sentences
from tfparser.training.data.corpora import TrainingData, load_corpus_files

pytestmark = pytest.mark.slow

TEXT = "Der Mann schlug den Ball. Wir sahen den Fluss. Das Boot ist klein."


@pytest.fixture
def parses(run_cli):
    return run_cli("parse", "--model=de", f"--text={TEXT}", "--confidence")


def load_training_data(text):
    (path := Path("mine.conllu")).write_text(text, "utf-8")
    return TrainingData([load_corpus_files([path], [], "utf-8")])


@pytest.mark.parametrize(
    "flags", [["--train=mine.conllu"], [f"--train={TRAIN}", "--dev=mine.conllu"]]
)
def test_train_refuses_file_of_uncorrected_parses(parses, run_failing_command, flags):
    Path("mine.conllu").write_text(parses, "utf-8")
    assert "mine.conllu has only uncorrected parses" in run_failing_command(
        "train", "--epochs=0", *flags
    )


@pytest.mark.parametrize("column", ["lemma", "upos", "feats", "deprel"])
def test_load_corpus_files_keeps_corrected_sentence_and_counts_the_others(parses, column):
    edited = parse_sentences(parses)
    setattr(edited[1].words[0], column, "corrected")
    data = load_training_data(format_conllu(edited))

    assert [sentence.comment("text") for sentence in data.train] == ["Wir sahen den Fluss."]
    description = "\n".join(data.generate_summary())
    assert "uncorrected parses, with `Confidence` in MISC: 2." in description
    assert "used as corrected parses: 1." in description


@pytest.mark.parametrize(
    ("pattern", "replacement"), [(r"# parse_checksum.*\n", ""), (r"Confidence=[\d.]+", "Seen=Yes")]
)
def test_load_corpus_files_keeps_parses_whose_marks_are_deleted(parses, pattern, replacement):
    assert len(load_training_data(re.sub(pattern, replacement, parses)).train) == 3


def test_parse_replaces_checksum_of_earlier_parse(parses, run_cli, run_failing_command):
    Path("first.conllu").write_text(parses, "utf-8")
    run_cli("parse", "--model=nl", "first.conllu", "--confidence", "--output=second.conllu")
    assert Path("second.conllu").read_text("utf-8").count("# parse_checksum") == 3
    assert "uncorrected" in run_failing_command("train", "--epochs=0", "--train=second.conllu")
