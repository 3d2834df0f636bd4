import json
import statistics

import pytest

import tfparser
from tests.helpers import (
    FEWEST_LAYERS,
    TINY,
    TRAIN,
    format_block,
    format_tiny_settings,
    parse_sentences,
)
from tfparser import TfparserError
from tfparser.api import open_model
from tfparser.storage.provenance import hash_sentence
from tfparser.training.data.corpora import Corpus, TrainingData
from tfparser.training.data.folds import split_folds


def build_corpus(name, forms):
    text = "".join(format_block(f"{form}/0/root" if form.islower() else form) for form in forms)
    return Corpus(name, None, parse_sentences(text), [], [])


def join_forms(split):
    return "".join(sentence.words[0].form for sentence in split)


def test_split_folds_holds_out_each_tree_with_its_copies_unless_trained_elsewhere():
    data = TrainingData([build_corpus("own", "abcXdaef"), build_corpus("other", "fg")])
    source_hashes = frozenset(map(hash_sentence, build_corpus("source", "c").train))
    actual = [
        (join_forms(fold_data.train), join_forms(held_out))
        for fold_data, held_out in split_folds(data, 2, source_hashes)
    ]
    assert actual == [("cXdeffg", "aba"), ("abcXaffg", "de")]
    for count in (1, 5):
        with pytest.raises(TfparserError, match="at least 2, and at most the 4 distinct"):
            split_folds(data, count, source_hashes)


@pytest.mark.slow
def test_train_scores_folds_on_unseen_sentences_and_saves_model_of_all(run_cli):
    settings = format_tiny_settings(learning_rate=0.015, segmenter="none", **FEWEST_LAYERS)
    output = run_cli("train", f"--train={TRAIN}", "--folds=2", "--epochs=40", f"--set={settings}")
    scores = [fold["LAS"] for fold in open_model("models/train").provenance.fold_scores]
    assert "2 folds, gold words: UPOS " in output
    assert f"LAS {statistics.mean(scores):.2f} ± {statistics.stdev(scores):.2f}" in output
    training_las = json.loads(run_cli("evaluate", TRAIN, "--model=models/train", "--json"))["LAS"]
    assert 0 < max(scores) < training_las - 10


@pytest.mark.slow
def test_train_rejects_folds_of_source_models_training_data(model):
    with pytest.raises(TfparserError, match="at most the 0 distinct"):
        tfparser.train(train=TRAIN, init_from=model, folds=3, set=TINY)
