from pathlib import Path

import pytest

import tfparser
from tests.helpers import TINY, TRAIN, format_conllu
from tfparser import read_conllu
from tfparser.evaluation.models import compare_model

pytestmark = pytest.mark.slow

GOLD = list(read_conllu(TRAIN))


def test_train_learns_transitions_if_all_trees_are_partial():
    """Each sentence occurs twice, with the heads of its odd or of its even words."""
    partial_trees = [sentence.copy() for sentence in GOLD * 2 if len(sentence) > 1]
    for index, sentence in enumerate(partial_trees):
        for word in sentence.words[2 * index // len(partial_trees) :: 2]:
            word.head, word.deprel = None, "_"
    Path("partial.conllu").write_text(format_conllu(partial_trees), "utf-8")
    # With no weight, the head selector cannot compensate for untrained transitions.
    settings = TINY | {"segmenter": "none", "dropout": 0, "learning_rate": 0.015, "augmentation": 0}
    settings |= {"head_selection_dim": 24, "head_selection_weight": 0}
    model = tfparser.train(train="partial.conllu", epochs=30, set=settings)
    assert compare_model(tfparser.load(model), GOLD).compute_f1_scores()["UAS"] > 80
