from dataclasses import replace
from pathlib import Path

import pytest

import tfparser
from tests.helpers import (
    TINY,
    TRAIN,
    assert_valid,
    format_block,
    format_conllu,
    format_row,
    get_rows,
    parse_sentences,
)
from tests.training.languages import FOREIGN, write_text_file
from tfparser import Sentence, TfparserError
from tfparser.api import open_model

pytestmark = pytest.mark.slow

# The same words under two conventions: which one heads the name, its lemma, and whether to split.
LEFT = (
    format_row("1-2", "del")
    + "".join(
        [format_row(1, "de", 3, "case", "de", "ADP"), format_row(2, "el", 3, "det", "el", "DET")]
    )
    + format_row(3, "Ann", 0, "root", "Anna", "PROPN")
    + format_row(4, "Lee", 3, "flat", "Lee", "PROPN")
    + "\n"
)
RIGHT = (
    format_row(1, "del", 3, "case", "del", "ADP")
    + format_row(2, "Ann", 3, "compound", "Annie", "PROPN")
    + format_row(3, "Lee", 0, "root", "Lee", "PROPN")
    + "\n"
)


@pytest.fixture
def release():
    for name, text in (
        ("es_left", LEFT * 12),
        ("es_right", RIGHT * 3),
        ("en_ewt", TRAIN.read_text("utf-8")),
    ):
        Path("ud", name).mkdir(parents=True)
        write_text_file(f"ud/{name}/{name}-ud-train.conllu", text)
    return "ud"


def test_model_follows_conventions_of_selected_treebank(release, run_cli, run_failing_command):
    settings = TINY | {"batch_words": 10, "learning_rate": 0.015, "augmentation": 0}
    model = tfparser.train(treebank="es_left,es_right", ud_dir=release, epochs=30, set=settings)
    assert model == Path("models/es")

    def parse_sample(*flags):
        (sentence,) = parse_sentences(
            run_cli("parse", f"--model={model}", "--text=del Ann Lee", *flags)
        )
        return [(word.lemma, word.head) for word in sentence.words]

    assert parse_sample() == [("de", 3), ("el", 3), ("Anna", 0), ("Lee", 3)]
    assert parse_sample("--treebank=es_right") == [("del", 3), ("Annie", 3), ("Lee", 0)]
    assert len(parse_sample("--treebank=other")) == 3
    message = run_failing_command("parse", f"--model={model}", "--text=a", "--treebank=es_rigt")
    assert "Did you mean 'es_right'" in message

    train_file = write_text_file("ud/es_right/es_right-ud-train.conllu", RIGHT)
    options = {"init_from": model, "epochs": 0, "set": {"segmenter_epochs": 0}}
    fine_tuned = tfparser.train(treebank="es_right", ud_dir=release, out="one", **options)
    assert get_rows(tfparser.load(fine_tuned)("del Ann Lee")) == get_rows(
        tfparser.load(model, treebank="es_right")("del Ann Lee")
    )
    assert (
        open_model(tfparser.train(train=train_file, **options)).featurizer.treebank
        == Path(train_file).stem
    )


def test_users_file_is_default_treebank_when_combined_with_another(release, tagged_model):
    options = {"train": write_text_file("own.conllu", FOREIGN), "ud_dir": release, "epochs": 0}
    model = open_model(tfparser.train(treebank="en_ewt", init_from=tagged_model, **options))
    assert (model.path.name, model.featurizer.treebank) == ("own", "own")
    assert model.featurizer.inputs["treebank"].entries == ["own", "en_ewt"]
    with pytest.raises(TfparserError, match="en_ewt is named twice"):
        tfparser.train(treebank="en_ewt,en_ewt", out="twice", **options)


def test_backoff_model_stores_no_words_or_contractions(release):
    settings = TINY | {"segmenter_epochs": 3}
    model = tfparser.train(
        treebank="es_left,en_ewt", ud_dir=release, preset="backoff", epochs=3, set=settings
    )
    parser = tfparser.load(model)
    assert model.name == "es-en"
    assert set(parser.featurizer.inputs) == {"characters", "shape"}
    parsed = parser("del балалар барды.")
    assert [word.form for sentence in parsed for word in sentence.words] == [
        "del",
        "балалар",
        "барды",
        ".",
    ]
    assert {(word.lemma, word.xpos) for word in parsed[0].words} == {("_", "_")}
    assert_valid(format_conllu(parsed))

    tuning_settings = {"tags": ["upos", "lemma"], "epoch_words": 0, "segmenter_epochs": 0}
    tuned = tfparser.train(
        train=write_text_file("kk.conllu", FOREIGN), init_from=model, epochs=1, set=tuning_settings
    )
    assert "_" not in {word.lemma for word in tfparser.load(tuned)("балалар барды.")[0].words}


def test_delexicalised_model_ignores_forms():
    settings = TINY | {"tag_dim": 16, "learning_rate": 0.015}
    parser = tfparser.load(
        tfparser.train(train=TRAIN, preset="delexicalised", epochs=20, set=settings)
    )
    (tagged,) = parse_sentences(format_block("x/_/_/DET y/_/_/NOUN z/_/_/VERB ./_/_/PUNCT"))
    renamed = Sentence([replace(word, form="бала") for word in tagged.words])
    first, second = (
        [(word.head, word.confidence) for word in parser(sentence).words]
        for sentence in (tagged, renamed)
    )
    assert first == second
    assert [head for head, _ in first] == [2, 3, 0, 3]
