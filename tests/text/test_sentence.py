import dataclasses
import pickle

import pytest
from hypothesis import given

from tests.helpers import DEV, format_block, generate_trees, parse_sentences
from tests.text.helpers import build_sentence
from tfparser import Sentence, TfparserError, Word, read_conllu


@given(generate_trees())
def test_tree_properties_are_mutually_consistent(heads):
    sentence = Sentence(
        [Word(word_id, "w", head=head) for word_id, head in enumerate(heads[1:], 1)]
    )
    assert sentence.root.subtree == list(sentence) and sentence.root.parent is None
    for word in sentence.words:
        assert [child.id for child in word.children] == [
            index for index, head in enumerate(heads) if head == word.id
        ]
        assert word.subtree == [
            other for other in sentence if other is word or word in other.ancestors
        ]
        assert [word, *word.ancestors][-1] is sentence.root
        assert word.ancestors[:1] == [other for other in sentence if other.id == word.head]


def test_parent_is_available_from_every_public_source_of_words(parser):
    text = "The farmer sees a boat."
    words = [
        parser(text)[0].words[0],
        parser(Sentence.from_forms(text.split())).words[0],
        next(parser.annotate(parser.segment([text]))).words[0],
        parser(text)[0].copy()[0],
        pickle.loads(pickle.dumps(parser(text)))[0].words[0],
    ]
    assert [word.parent.form for word in words] == ["farmer"] * len(words)
    assert next(read_conllu(DEV)).words[0].ancestors[-1].head == 0
    assert dataclasses.asdict(words[0])["head"] == 2


def test_tree_properties_follow_modified_heads_and_terminate_on_cycles():
    first, second, third = build_sentence("a/2/x b/0/root c/2/x")
    third.head = 1
    assert (third.parent, second.children) == (first, [first])
    first.head = 3
    assert first.subtree == [first, third] and first.ancestors == [third, first]
    first.head = 9
    with pytest.raises(TfparserError, match="out of range"):
        _ = first.parent
    assert Sentence.from_forms(["a"]).root is None


def test_features_and_text_are_derived_from_columns():
    assert Word(1, "a", feats="Case=Nom|Number[psor]=Sing").features == {
        "Case": "Nom",
        "Number[psor]": "Sing",
    }
    assert Word(1, "a").features == {}
    (sentence,) = parse_sentences(format_block("1-2:du de/3/case le/3/det/DET pain/0/root/NOUN"))
    assert (sentence.text, sentence.noun_phrases()[0].text) == ("du pain", "le pain")


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (
            "Ann/3/nmod:poss/PROPN 's/1/case dog/4/nsubj/NOUN sat/0/root/VERB on/10/case a/10/det "
            "very/8/advmod old/10/amod stone/10/compound/NOUN wall/4/obl/NOUN ./4/punct",
            ["Ann 's dog", "a very old stone wall"],
        ),
        (
            "cups/0/root/NOUN of/3/case tea/1/nmod/NOUN ,/6/punct and/6/cc cake/1/conj/NOUN "
            "she/8/nsubj/PRON made/6/acl:relcl/VERB",
            ["cups", "tea", "cake", "she"],
        ),
        ("Smith/4/nsubj/PROPN &/3/cc Sons/1/conj/NOUN won/0/root", ["Smith & Sons"]),
        ("salt/0/root/NOUN &/3/cc oil/1/conj/NOUN", ["salt", "oil"]),
        (
            "pay/0/root about/3/advmod $/1/obj/SYM 5/5/compound/NUM million/3/nummod/NUM "
            "for/8/case 45/8/nummod/NUM %/1/obl/SYM :-)/1/discourse/SYM",
            ["about $ 5 million", "45 %"],
        ),
        ("rose/0/root to/4/case 2/4/compound/NUM million/1/obl/NUM", ["2 million"]),
        ("magnam/3/amod vidi/0/root/VERB urbem/2/obj/NOUN", ["urbem"]),
    ],
)
def test_noun_phrases_contain_contiguous_modifiers_only(spec, expected):
    assert [phrase.text for phrase in build_sentence(spec).noun_phrases()] == expected
