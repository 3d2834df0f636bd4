"""The rules for enhanced dependencies and their fitting, on model-labelled sentences."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.helpers import assert_valid, format_conllu, generate_trees
from tfparser.errors import InputError
from tfparser.text.enhanced import compute_enhanced_edges, write_enhanced_dependencies
from tfparser.text.enhanced_fitting import fit_enhanced_conventions
from tfparser.text.sentence import EmptyNode, Sentence
from tfparser.text.word import Word


def build_sentence(spec):
    """Returns a sentence of `form/head/deprel/upos/feats` items, whose last two are optional."""
    words = []
    for word_id, item in enumerate(spec.split(), 1):
        form, head, deprel, upos, feats = [*item.split("/"), "", ""][:5]
        head = None if head == "_" else int(head)
        words.append(Word(word_id, form, "_", upos or "X", "_", feats or "_", head, deprel))
    return Sentence(words)


def list_enhancements(spec, conventions=None):
    """Returns `form=DEPS` for each word whose DEPS differs from its basic edge."""
    sentence = build_sentence(spec)
    write_enhanced_dependencies([sentence], conventions)
    words = (word for word in sentence if word.deps != f"{word.head}:{word.deprel}")
    return " ".join(f"{word.form}={word.deps}" for word in words)


def build_gold_sentence(spec, **deps_by_form):
    sentence = build_sentence(spec)
    for word in sentence:
        word.deps = deps_by_form.get(word.form, f"{word.head}:{word.deprel}")
    return sentence


CASES = {
    "adposition": ("sat/0/root In/3/case Rome/1/obl", "Rome=1:obl:in"),
    "fixed adposition": (
        "left/0/root because/4/case of/2/fixed rain/1/obl",
        "rain=1:obl:because_of",
    ),
    "two adpositions": ("東京/4/obl に/1/case は/1/case 行く/0/root", "東京=4:obl:に_は"),
    "symbol as adposition": ("meet/0/root @/3/case 5/1/obl", ""),
    "possessive": ("Ann/3/nmod:poss 's/1/case dog/0/root", ""),
    "subordinator": ("go/0/root if/3/mark ready/1/advcl", "ready=1:advcl:if"),
    "shared head": (
        "saw/0/root Ann/1/obj Bob/2/conj and/5/cc Eve/2/conj",
        "Bob=1:obj|2:conj:and Eve=1:obj|2:conj:and",
    ),
    "conjunct with own adposition": (
        "sat/0/root in/3/case bed/1/obl or/6/cc at/6/case home/3/conj",
        "bed=1:obl:in home=1:obl:at|3:conj:or",
    ),
    "shared subject and object": (
        "Ann/2/nsubj buys/0/root/VERB and/4/cc sells/2/conj/VERB cars/2/obj",
        "Ann=2:nsubj|4:nsubj sells=2:conj:and cars=2:obj|4:obj",
    ),
    "unshared object": (
        "Ann/2/nsubj ate/0/root/VERB fish/2/obj left/2/conj/VERB",
        "Ann=2:nsubj|4:nsubj",
    ),
    "conjunct with own subject": ("Ann/2/nsubj sang/0/root Bob/4/nsubj left/2/conj/VERB", ""),
    "conjunct in another person": (
        "Ana/2/nsubj/PROPN llegó/0/root salimos/2/conj/VERB/Person=1",
        "",
    ),
    "passive conjunct": (
        "Ann/2/nsubj ran/0/root/VERB was/4/aux:pass seen/2/conj/VERB",
        "Ann=2:nsubj|4:nsubj:pass",
    ),
    "subject control": (
        "Ann/2/nsubj wants/0/root try/2/xcomp go/3/xcomp",
        "Ann=2:nsubj|3:nsubj:xsubj|4:nsubj:xsubj",
    ),
    "head-final control": (
        "sie/4/nsubj gehen/3/xcomp dürfen/4/xcomp will/0/root",
        "sie=2:nsubj:xsubj|3:nsubj:xsubj|4:nsubj",
    ),
    "object control": (
        "Ann/2/nsubj asked/0/root/VERB Bob/2/obj go/2/xcomp",
        "Bob=2:obj|4:nsubj:xsubj",
    ),
    "subject control with an object": (
        "I/2/nsubj promise/0/root/VERB Bob/2/iobj go/2/xcomp",
        "I=2:nsubj|4:nsubj:xsubj",
    ),
    "relative pronoun": (
        "man/0/root who/3/nsubj/PRON/PronType=Rel sang/1/acl:relcl/VERB left/3/conj/VERB",
        "man=0:root|3:nsubj|4:nsubj who=1:ref left=1:acl:relcl|3:conj",
    ),
    "relative pronoun without features": (
        "Haus/0/root in/3/case welcher/5/obl/PRON er/5/nsubj wohnt/1/acl:relcl",
        "Haus=0:root|5:obl:in welcher=1:ref",
    ),
    "relative pronoun in a complement": (
        "book/0/root which/5/obj/PRON/PronType=Rel I/4/nsubj want/1/acl:relcl read/4/xcomp",
        "book=0:root|5:obj which=1:ref I=4:nsubj|5:nsubj:xsubj",
    ),
    "relative adverb": (
        "town/0/root where/4/advmod/ADV/PronType=Rel I/4/nsubj live/1/acl:relcl",
        "town=0:root|4:obl where=1:ref",
    ),
    "object gap": ("book/0/root I/3/nsubj read/1/acl:relcl/VERB", "book=0:root|3:obj"),
    "subject gap": ("来/3/acl:relcl/VERB 的/1/mark 人/0/root", "人=0:root|1:nsubj"),
    "stranded adposition": (
        "firm/0/root I/3/nsubj work/1/acl:relcl/VERB for/3/obl/ADP",
        "firm=0:root|3:obl:for",
    ),
    "participle": ("man/0/root singing/1/acl/VERB", ""),
}


@pytest.mark.parametrize(("spec", "expected"), CASES.values(), ids=CASES)
def test_default_rules_add_expected_edges(spec, expected):
    assert list_enhancements(spec) == expected


def test_compute_enhanced_edges_accepts_partial_tree_and_leaves_deps():
    sentence = build_sentence("Ann/2/nsubj wants/_/_ go/2/xcomp")
    expected = [[(2, "nsubj"), (3, "nsubj:xsubj")], [], [(2, "xcomp")]]
    assert compute_enhanced_edges(sentence) == expected
    assert sentence.get_column("deps") == ["_"] * 3


def test_compute_enhanced_edges_raises_if_head_is_out_of_range():
    with pytest.raises(InputError, match="out of range: 7"):
        compute_enhanced_edges(build_sentence("in/7/case Rome/0/root"))


def test_write_enhanced_dependencies_skips_partial_trees_and_existing_deps():
    partial = build_sentence("Ann/2/nsubj left/_/_")
    annotated = build_gold_sentence("sat/0/root in/3/case Rome/1/obl")
    expected = format_conllu([partial, annotated])
    write_enhanced_dependencies([partial, annotated], None)
    assert format_conllu([partial, annotated]) == expected


def test_edge_count_is_linear_in_number_of_conjuncts():
    def count_edges(size):
        spec = f"ran/0/root/VERB {'a/1/nsubj ' * size} {'b/1/conj/VERB ' * size}"
        return sum(map(len, compute_enhanced_edges(build_sentence(spec))))

    assert count_edges(400) <= 2 * count_edges(200)


def test_enhanced_heads_returns_words_and_omits_empty_nodes():
    sentence = build_gold_sentence("Ann/2/nsubj left/0/root", Ann="2:nsubj|2.1:nsubj")
    assert [word.enhanced_heads for word in sentence] == [
        [(sentence[1], "nsubj")],
        [(None, "root")],
    ]
    assert Word(1, "a").enhanced_heads == []
    sentence[0].deps = "3:nsubj"
    with pytest.raises(InputError, match="out of range"):
        _ = sentence[0].enhanced_heads


@pytest.mark.slow
def test_graphs_of_arbitrary_trees_pass_validator():
    labels = "nsubj obj obl conj conj cc case mark fixed xcomp acl:relcl advcl aux:pass".split()
    word_items = st.tuples(
        st.sampled_from(["in", "İ", "&", "A_", "'s", "1", "に", "ǅ"]),
        st.sampled_from(labels),
        st.sampled_from(["VERB/_", "PRON/PronType=Rel", "NOUN/Case=Gen", "ADP/_"]),
    )
    sentences = []

    @given(generate_trees(), st.lists(word_items, min_size=12, max_size=12))
    def collect_sentence(heads, items):
        specs = (
            f"{form}/{head}/{label if head else 'root'}/{tags}"
            for head, (form, label, tags) in zip(heads[1:], items, strict=False)
        )
        sentence = build_sentence(" ".join(specs))
        sentence.comments = [f"# sent_id = {len(sentences)}", f"# text = {sentence.text}"]
        sentences.append(sentence)

    collect_sentence()
    write_enhanced_dependencies(sentences, None)
    assert any("|" in word.deps for sentence in sentences for word in sentence)
    assert_valid(format_conllu(sentences))


def test_fitting_learns_case_suffixes_and_applies_them_to_unseen_markers():
    template = "x/0/root {}/3/case y/1/obl/NOUN/Case={} z/3/nmod/NOUN/Case={}"
    gold = [
        build_gold_sentence(
            template.format(marker, case, case),
            y=f"1:obl:{marker}:{case.lower()}",
            z=f"3:nmod:{case.lower()}",
        )
        for marker, case in [("v", "Loc"), ("do", "Gen"), ("k", "Dat")]
    ]
    actual = list_enhancements(template.format("s", "Ins", "Acc"), fit_enhanced_conventions(gold))
    assert actual == "y=1:obl:s:ins z=3:nmod:acc"


def test_fitting_learns_to_omit_markers_and_to_change_edges():
    spec = "Ann/2/nsubj wants/0/root/VERB go/2/xcomp to/5/case Rome/3/obl leaves/2/conj/VERB"
    gold = build_gold_sentence(spec, Ann="2:nsubj|3:nsubj", leaves="0:root|2:conj")
    conventions = fit_enhanced_conventions([gold] * 3)
    assert list_enhancements(spec, conventions) == "Ann=2:nsubj|3:nsubj leaves=0:root|2:conj"


def test_fitting_stores_frequent_markers_only():
    def build_examples(marker, label, count):
        spec = f"x/0/root {marker}/3/case y/1/obl"
        return [build_gold_sentence(spec, y=f"1:{label}")] * count

    gold = build_examples("in", "obl:in", 9) + build_examples("@", "obl:at", 3)
    conventions = fit_enhanced_conventions(gold + build_examples("thru", "obl:through", 2))
    assert list_enhancements("x/0/root @/3/case y/1/obl", conventions) == "y=1:obl:at"
    assert "thr" not in str(conventions.outcomes)


def test_fitting_returns_none_without_enhanced_graphs():
    spec = "sat/0/root in/3/case Rome/1/obl"
    elliptical = build_gold_sentence(spec, Rome="1.1:obl:in")
    elliptical.empty_nodes = [EmptyNode(1, "1.1\tsat\t_\t_\t_\t_\t_\t_\t1:conj\t_")]
    gold = [build_sentence(spec), build_gold_sentence(spec), elliptical]
    assert fit_enhanced_conventions(gold * 3) is None
