"""Tests that the predicted columns are mutually consistent for any network output."""

from collections import Counter

import numpy as np
import pytest

import tfparser
from tests.helpers import TRAIN, create_tiny_config, format_block, parse_sentences, replace_pipeline
from tfparser import Sentence, read_conllu
from tfparser.decoding.label_decoder import LabelDecoder
from tfparser.preprocessing.batches import Encoding
from tfparser.preprocessing.constraints import get_relation_group
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.text.word import MISSING
from tfparser.utils.arrays import NO_INDEX

GOLD = list(read_conllu(TRAIN))


@pytest.fixture(scope="module")
def random_parses():
    """Returns sentences that the bundled model's decoder annotated from random encoder outputs."""
    parser, random = tfparser.load("en"), np.random.default_rng(0)

    def encode_randomly(batch):
        shapes = (output.shape for output in parser.pipeline.backend(batch)[:2])
        return Encoding(*(random.normal(0, 1, shape).astype(np.float32) for shape in shapes))

    return list(
        replace_pipeline(parser, backend=encode_randomly).pipe(
            sentence.copy_without_annotation() for sentence in GOLD * 10
        )
    )


def test_decoder_selects_features_compatible_with_upos(random_parses):
    words = [word for sentence in random_parses for word in sentence.words]
    assert len({word.upos for word in words}) > 10
    assert {word.upos for word in words if "Tense=" in word.feats} <= {"VERB", "AUX"}
    assert {word.upos for word in words if word.xpos == "NNS"} <= {
        "NOUN",
        "PROPN",
        "SYM",
        "X",
        "NUM",
    }


@pytest.mark.parametrize(
    ("limits_core_arguments", "fixed_labels", "expected"),
    [
        (False, None, ["nsubj", "nsubj", "root"]),
        (True, None, ["nsubj:outer", "nsubj", "root"]),
        (True, ["nsubj", MISSING, MISSING], ["nsubj", "nsubj:outer", "root"]),
        (True, ["nsubj", "nsubj", MISSING], ["nsubj", "nsubj", "root"]),
    ],
)
def test_label_decoder_marks_outer_subject_if_treebank_repeats_subjects(
    limits_core_arguments, fixed_labels, expected
):
    treebank = parse_sentences(format_block("象/3/nsubj/NOUN 鼻/3/nsubj/NOUN 長い/0/root/ADJ"))
    featurizer = Featurizer.fit({"ja": treebank}, create_tiny_config())
    decoder = LabelDecoder(featurizer.replace_tables(limits_core_arguments=limits_core_arguments))
    names, heads = ["nsubj", "nsubj", "root"], np.array([2, 2, NO_INDEX])
    decoder.mark_outer_subjects(names, featurizer.labels.get_classes(names), heads, fixed_labels)
    assert names == expected


def test_decoder_gives_head_at_most_one_subject_and_object(random_parses):
    for sentence in random_parses:
        counts = Counter((word.head, get_relation_group(word.deprel)) for word in sentence.words)
        assert all(count == 1 for (_, name), count in counts.items() if name in ("nsubj", "obj"))
    assert sum(word.deprel == "nsubj" for sentence in random_parses for word in sentence.words) > 20


def test_decoder_restricts_auxiliary_lemmas_and_conjunct_direction(random_parses):
    words = [word for sentence in random_parses for word in sentence.words]
    auxiliaries = {word.lemma for word in words if word.upos == "AUX" or word.relation == "aux"}
    assert auxiliaries <= set(
        "be have do get can could will would shall should may might must".split()
    )
    assert {word.lemma for word in words if word.deprel == "cop"} <= {"be"}
    assert {word.id > word.head for word in words if word.deprel == "conj"} == {True}


def test_lemma_and_features_follow_preserved_upos():
    parser = tfparser.load("en")

    def tag_second_word(forms, upos):
        sentence = Sentence.from_forms(forms.split())
        sentence.words[1].upos = upos
        word = next(parser.pipe([sentence], keep="tags")).words[1]
        return word.lemma, word.upos, word.feats

    assert tag_second_word("She leaves early", "NOUN") == ("leaf", "NOUN", "Number=Plur")
    lemma, upos, feats = tag_second_word("The building fell", "VERB")
    assert (lemma, upos) == ("build", "VERB") and "VerbForm" in feats


def test_upos_follows_preserved_label():
    parser = tfparser.load("en")
    tags = [
        next(
            parser.pipe(
                parse_sentences(format_block(f"We know that/{arc} fish swim")), keep="annotated"
            )
        )
        .words[2]
        .upos
        for arc in ("4/det", "5/mark")
    ]
    assert tags == ["DET", "SCONJ"]


def test_sparse_tag_scoring_matches_dense_scoring(monkeypatch):
    parser, parses = tfparser.load("en"), []
    for min_size in (0, 10**9):
        monkeypatch.setattr("tfparser.decoding.tag_decoder._MIN_SIZE_FOR_SPARSE_SCORING", min_size)
        parses.append(list(parser.pipe(sentence.copy_without_annotation() for sentence in GOLD)))
    assert parses[0] == parses[1]
