import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import assert_tree, format_block, format_conllu, generate_trees, parse_sentences
from tfparser.training.data.augmentation import Grafter, respell_sentence


def test_grafter_replaces_subtree_with_same_attachment_or_deletes_it():
    treebank = parse_sentences(
        format_block("dogs/2/nsubj bark/0/root now/2/advmod")
        + format_block("old/2/amod cats/3/nsubj purr/0/root ./3/punct")
    )
    grafter, rng = Grafter(treebank), np.random.default_rng(0)
    assert {format_conllu([grafter.graft_sentence(treebank[0], rng)]) for _ in range(60)} == {
        format_block("dogs/2/nsubj bark/0/root now/2/advmod"),
        format_block("dogs/2/nsubj bark/0/root"),
        format_block("old/2/amod cats/3/nsubj bark/0/root now/3/advmod"),
    }


@given(st.lists(generate_trees(), min_size=1, max_size=4), st.integers(0, 99))
def test_grafter_returns_valid_tree_without_modifying_treebank(all_heads, seed):
    text = "".join(
        format_block(" ".join(f"w/{head}/{'nmod' if head else 'root'}" for head in heads[1:]))
        for heads in all_heads
    )
    treebank = parse_sentences(text + format_block("no heads"))
    grafter, rng = Grafter(treebank), np.random.default_rng(seed)
    for sentence in treebank[:-1]:
        words = grafter.graft_sentence(sentence, rng).words
        assert_tree(word.head for word in words)
        assert [word.id for word in words] == list(range(1, len(words) + 1))
        assert all((word.deprel == "root") == (word.head == 0) for word in words)
    assert grafter.graft_sentence(treebank[-1], rng) == treebank[-1]
    assert format_conllu(treebank[:-1]) == text


def test_respell_sentence_preserves_tree():
    (sentence,) = parse_sentences(format_block("Dogs/2/nsubj bark/0/root ./2/punct"))
    rng = np.random.default_rng(0)
    variants = [respell_sentence(sentence, rng).words for _ in range(40)]
    assert {" ".join(word.form for word in variant) for variant in variants} == {
        "Dogs bark",
        "DOGS BARK .",
        "dogs bark .",
    }
    assert all([word.head for word in variant] == [2, 0, 2][: len(variant)] for variant in variants)
