import itertools
from dataclasses import replace

import numpy as np
import pytest

import tfparser
from tests.helpers import DEV, TRAIN, assert_tree, replace_pipeline
from tfparser.decoding.arc_decoders import HeadSelectionArcDecoder
from tfparser.decoding.transitions import confident_trees
from tfparser.decoding.transitions.confident_trees import find_confident_trees
from tfparser.decoding.transitions.projectivity import find_nonprojective_words

PROJECTION_DIM = 6


def build_arc_projections(heads, score=100.0):
    """Returns projections that give each word's arc in `heads` `score`, and other arcs 0."""
    one_hot = np.eye(PROJECTION_DIM, dtype=np.float32)
    return np.hstack([one_hot[[0, *heads]] * score, one_hot[: len(heads) + 1]])


def is_tree(heads):
    try:
        assert_tree(heads)
    except AssertionError:
        return False
    return True


def is_projective_tree(heads):
    return is_tree(heads) and not find_nonprojective_words([-1, *heads])


def decode_random_projections(scale):
    """Returns the heads of those of 300 random sentences that are reported as confident."""
    lengths = np.random.default_rng(0).integers(2, 9, 300)
    projections = np.random.default_rng(1).normal(size=(lengths.sum(), 8)).astype(np.float32)
    heads, _, is_confident = find_confident_trees(projections * scale, lengths, 0)
    trees = [tree[1:].tolist() for tree in np.split(heads, np.cumsum(lengths)[:-1])]
    return list(itertools.compress(trees, is_confident))


def test_only_projective_trees_are_confident_if_alternatives_are_improbable():
    head_assignments = [
        heads
        for word_count in range(1, PROJECTION_DIM)
        for heads in itertools.product(range(word_count + 1), repeat=word_count)
        if all(head != word for word, head in enumerate(heads, 1))
    ]
    lengths = np.array([len(heads) + 1 for heads in head_assignments])
    projections = np.vstack(list(map(build_arc_projections, head_assignments)))
    actual, _, is_confident = find_confident_trees(projections, lengths, 0.5)
    assert is_confident.tolist() == list(map(is_projective_tree, head_assignments))
    expected_trees = filter(is_projective_tree, head_assignments)
    expected = [head for heads in expected_trees for head in (-1, *heads)]
    assert actual[np.repeat(is_confident, lengths)].tolist() == expected


@pytest.mark.parametrize("scale", [1, 8])
def test_repair_yields_trees_even_if_word_exhausts_its_heads(scale):
    trees = decode_random_projections(scale)
    assert len(trees) > 100
    assert all(map(is_tree, trees))


def test_repair_removes_more_crossing_arcs_with_higher_limit(monkeypatch):
    nonprojective_counts = []
    for limit in (0, 6, 17):
        monkeypatch.setattr(confident_trees, "_MAX_CROSSING_REPAIRS", limit)
        trees = decode_random_projections(1)
        nonprojective_counts.append(sum(not is_projective_tree(heads) for heads in trees))
    assert nonprojective_counts[0] > nonprojective_counts[1] > nonprojective_counts[2] == 0


def test_repair_reattaches_word_with_smallest_probability_loss():
    scores = np.log([[1, 1, 1], [0.4, 1, 0.6], [0.1, 0.9, 1]]) * 3**0.5
    heads, confidence, _ = find_confident_trees(np.hstack([scores, np.eye(3)]), np.array([3]), 0.3)
    assert heads.tolist() == [-1, 0, 1]
    assert confidence == pytest.approx([1, 0.4, 0.9])


@pytest.mark.parametrize(("min_probability", "expected"), [(0.7, True), (0.8, False)])
def test_tree_is_confident_only_above_min_probability(min_probability, expected):
    projections = build_arc_projections([2, 0], score=np.log(3) * PROJECTION_DIM**0.5)
    _, confidence, is_confident = find_confident_trees(projections, np.array([3]), min_probability)
    assert confidence == pytest.approx([1, 0.75, 0.75])
    assert is_confident.tolist() == [expected]


@pytest.mark.slow
def test_merged_batches_decode_like_single_sentences_and_keep_fixed_heads(parser, monkeypatch):
    arcs = HeadSelectionArcDecoder(parser.pipeline.decoder.arcs, min_probability=0.6)
    student = replace_pipeline(parser, decoder=replace(parser.pipeline.decoder, arcs=arcs))
    gold = [*tfparser.read_conllu(TRAIN), *tfparser.read_conllu(DEV)]
    inputs = [sentence.copy_without_annotation() for sentence in gold]
    for sentence in inputs[::3]:
        sentence.words[0].head = len(sentence)
    monkeypatch.setattr("tfparser.inference.pipeline._BATCH_POSITIONS", 30)
    actual = list(student.pipe(inputs, "annotated"))
    assert actual == [next(student.pipe([sentence], "annotated")) for sentence in inputs]
    assert all(sentence.words[0].head == len(sentence) for sentence in actual[::3])
    for sentence in actual:
        assert_tree(word.head for word in sentence)

    # A sentence has the confidence of the transition decoder only if that decoder parsed it.
    used_moves = [
        sentence[1].confidence == reference[1].confidence
        for sentence, reference in zip(actual, parser.pipe(inputs, "annotated"), strict=True)
    ]
    assert any(used_moves)
    assert not all(used_moves)
