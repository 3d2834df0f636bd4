"""Tests triples on model-labelled trees, so that the results do not depend on a model."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.text.helpers import build_sentence
from tfparser import Sentence, Word
from tfparser.formats.writers import WRITERS

NOT = "advmod/PART/Polarity=Neg"
RELATIVE = "PRON/PronType=Rel"


def extract_triples(spec, language="en"):
    sentence = build_sentence(spec)
    sentence.language = language
    return sentence.triples()


def format_triples(spec, language="en"):
    """Returns each triple as `[not ]subject|predicate[ preposition]|object`."""
    return [
        "not " * triple.negated
        + f"{triple.subject}|{triple.predicate_lemma} {triple.preposition or ''}".rstrip()
        + f"|{triple.object}"
        for triple in extract_triples(spec, language)
    ]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("Al/2/nsubj saw/0/root the/4/det top/2/obj of/6/case it/4/nmod", ["Al|saw|the top of it"]),
        ("Al/2/nsubj left/0/root today/2/obl", []),
        ("Al/4/nsubj and/3/cc Bo/1/conj row/0/root it/4/obj", ["Al|row|it", "Bo|row|it"]),
        (
            "Al/2/nsubj cut/0/root/VERB and/4/cc ate/2/conj/VERB it/2/obj",
            ["Al|cut|it", "Al|ate|it"],
        ),
        ("Al/2/nsubj cut/0/root it/2/obj and/5/cc left/2/conj", ["Al|cut|it"]),
        ("it/3/nsubj:pass was/3/aux:pass cut/0/root by/5/case Al/3/obl:agent", ["Al|cut|it"]),
        ("Al/3/nsubj:pass was/3/aux:pass given/0/root tea/3/obj", []),
        (
            "Al/4/nsubj is/4/cop in/4/case bed/0/root and/6/cc ill/4/conj",
            ["Al|is|in bed", "Al|is|ill"],
        ),
        ("Al/3/nsubj is/3/cop proud/0/root/ADJ of/5/case it/3/obl", ["Al|is|proud of it"]),
        ("Al/2/nsubj became/0/root mayor/2/xcomp/NOUN", ["Al|became|mayor"]),
        (f"men/0/root who/3/nsubj/{RELATIVE} row/1/acl:relcl boats/3/obj", ["men|row|boats"]),
        (f"tea/0/root that/4/obj/{RELATIVE} Al/4/nsubj made/1/acl:relcl", ["Al|made|tea"]),
        ("tea/0/root Al/3/nsubj made/1/acl:relcl/VERB", ["Al|made|tea"]),
        (
            f"inn/0/root in/3/case which/5/obl/{RELATIVE} Al/5/nsubj slept/1/acl:relcl/VERB",
            ["Al|slept in|inn"],
        ),
        ("inn/0/root Al/3/nsubj slept/1/acl:relcl/VERB in/3/obl/ADP", ["Al|slept in|inn"]),
        ("inn/0/root where/4/advmod/ADV/PronType=Rel Al/4/nsubj slept/1/acl:relcl/VERB", []),
        ("tea/0/root made/1/acl by/4/case Al/2/obl:agent", ["Al|made|tea"]),
        ("not/2/advmod eating/4/csubj it/2/obj hurts/0/root Al/4/obj", ["not eating it|hurts|Al"]),
        ("plan/0/root row/1/acl/VERB/VerbForm=Inf it/2/obj", []),
        ("plan/0/root to/3/mark row/1/acl it/3/obj", []),
        ("Al/2/nsubj tried/0/root to/4/mark row/2/xcomp it/4/obj", ["Al|row|it"]),
        (
            "Al/2/nsubj told/0/root Bo/2/iobj to/5/mark row/2/xcomp it/5/obj",
            ["Al|told|Bo", "Bo|row|it"],
        ),
        (
            "Al/2/nsubj works/0/root for/4/case Bo/2/obl and/6/cc Cy/4/conj",
            ["Al|works for|Bo", "Al|works for|Cy"],
        ),
        (
            "Al/2/nsubj left/0/root because/5/case of/3/fixed Bo/2/obl",
            ["Al|left because of|Bo"],
        ),
        ("Al/2/nsubj gave/0/root up/2/compound:prt tea/2/obj", ["Al|gave up|tea"]),
        (
            "Al/4/nsubj &/3/cc Sons/1/conj sued/0/root Bo/4/obj &/7/cc Co/5/conj",
            ["Al & Sons|sued|Bo & Co"],
        ),
        (
            "Al/5/nsubj Bo/1/conj &/4/cc Sons/1/conj won/0/root it/5/obj",
            ["Al|won|it", "Bo & Sons|won|it"],
        ),
        ("Al/2/nsubj ate/0/root ham/2/obj &/5/cc eggs/3/conj", ["Al|ate|ham", "Al|ate|eggs"]),
    ],
)
def test_triples_resolve_clause_constructions(spec, expected):
    assert format_triples(spec) == expected


@pytest.mark.parametrize(
    ("language", "spec", "expected"),
    [
        ("de", "Al/2/nsubj rufen/0/root ihn/2/obj an/2/compound:prt", "Al|anrufen|ihn"),
        ("nl", "Al/2/nsubj op_bellen/0/root Bo/2/obj op/2/compound:prt", "Al|opbellen|Bo"),
        ("it", "Bo/3/nsubj:pass fu/3/aux:pass visto/0/root da/5/case Al/3/obl", "Al|visto|Bo"),
        ("ja", "彼/6/nsubj は/1/case 町/6/obl に/3/case は/3/case 住む/0/root", "彼|住む に|町"),
        ("zh", "他/4/nsubj 在/4/advcl/VERB 家/2/obj 工作/0/root", "他|工作 在|家"),
        ("zh", "他/4/nsubj 把/3/case 车/4/obl:patient 卖/0/root", "他|卖|车"),
    ],
)
def test_triples_follow_language_specific_annotation(language, spec, expected):
    assert format_triples(spec, language) == [expected]


def test_roles_distinguish_recipients_and_passive_subjects():
    def get_roles(spec):
        triples = extract_triples(spec)
        return [(triple.object.text, triple.role, triple.passive) for triple in triples]

    expected = [("Bo", "recipient", False), ("tea", "object", False)]
    assert get_roles("Al/2/nsubj gave/0/root Bo/2/iobj tea/2/obj") == expected
    assert get_roles("Al/2/nsubj gab/0/root Bo/2/obl:arg/PROPN/Case=Dat tea/2/obj") == expected
    passive = "Bo/3/nsubj:pass was/3/aux:pass given/0/root tea/3/obj by/6/case Al/3/obl:agent"
    assert get_roles(passive) == expected
    agentless = "Bo/3/nsubj:pass was/3/aux:pass born/0/root in/5/case Ulm/3/obl"
    assert get_roles(agentless) == [("Ulm", "oblique", True)]


@pytest.mark.parametrize(
    ("language", "marker", "expected"),
    [
        *[
            (language, f"{form}/3/advmod", True)
            for language, form in {
                "de": "nie", "en": "never", "es": "nunca", "fr": "jamais", "it": "non",
                "nl": "niet", "pl": "nie", "pt": "não", "ru": "не", "zh": "没",
            }.items()
        ],
        ("ja", "ない/3/aux", True),
        ("tr", "x/3/advmod/PART/Polarity=Neg", True),
        (None, "niet/3/advmod", True),
        ("nl", "pas/3/advmod", False),
        (None, "pas/3/advmod", False),
    ],
)  # fmt: skip
def test_negator_is_detected_by_form_or_features(language, marker, expected):
    (triple,) = extract_triples(f"Al/3/nsubj {marker} v/0/root it/3/obj", language)
    assert triple.negated == expected


@pytest.mark.parametrize(
    ("language", "form", "lemma", "expected"),
    [
        ("fa", "نخرید", "خرید", True),
        ("fa", "نوشت", "نوشت", False),
        ("fa", "ننوشت", "نوشت", True),
        (None, "نكتب", "كتب", False),  # Arabic "we write"
    ],
)
def test_negative_prefix_counts_only_if_lemma_lacks_it(language, form, lemma, expected):
    sentence = build_sentence(f"Al/2/nsubj {form}/0/root it/2/obj")
    sentence.language, sentence.root.lemma, sentence.root.upos = language, lemma, "VERB"
    assert [triple.negated for triple in sentence.triples()] == [expected]


@pytest.mark.parametrize(
    ("language", "spec", "expected"),
    [
        ("en", "Neither/2/cc:preconj A/5/nsubj nor/4/cc B/2/conj v/0/root it/5/obj", [True, True]),
        ("de", "weder/2/cc A/5/nsubj noch/4/cc B/2/conj v/0/root es/5/obj", [True, True]),
        ("de", "A/2/nsubj hat/0/root noch/2/advmod Zeit/2/obj", [False]),
        ("en", "A/2/nsubj v/0/root B/2/obj not/5/advmod C/3/conj", [False, True]),
        ("de", "A/2/nsubj v/0/root nicht/2/advmod B/2/obj sondern/6/cc C/4/conj", [True, False]),
        ("en", "A/2/nsubj has/0/root no/4/det cats/2/obj or/6/cc dogs/4/conj", [True, True]),
        ("en", "A/2/nsubj saw/0/root nothing/2/obj in/5/case it/2/obl", [True, True]),
        ("en", "A/4/nsubj no/3/advmod longer/4/advmod owns/0/root B/4/obj", [True]),
        ("en", f"A/4/nsubj not/4/{NOT} only/4/advmod owns/0/root B/4/obj", [False]),
        ("en", "A/4/nsubj did/4/aux not/4/advmod try/0/root rowing/4/xcomp it/5/obj", [True]),
        ("en", "A/2/nsubj fail/0/root to/4/mark pay/2/xcomp it/4/obj", [True]),
        ("en", "Nobody/2/nsubj fail/0/root to/4/mark pay/2/xcomp it/4/obj", [False]),
        ("en", "No/2/det man/0/root who/4/nsubj/PRON ate/2/acl:relcl it/4/obj", [False]),
        (
            "en",
            "A/4/nsubj did/4/aux not/4/advmod cut/0/root it/4/obj or/7/cc eat/4/conj it/7/obj",
            [True, True],
        ),
        (
            "en",
            "A/4/nsubj did/4/aux not/4/advmod cut/0/root it/4/obj but/7/cc ate/4/conj it/7/obj",
            [True, False],
        ),
        ("pl", "Nikt/3/nsubj nie/3/advmod chce/0/root kupić/3/xcomp niczego/4/obj", [True]),
        ("fr", f"A/3/nsubj ne/3/{NOT} boit/0/root que/5/advmod/ADV cela/3/obj", [False]),
        ("fr", "A/3/nsubj ne/3/advmod boit/0/root plus/3/advmod cela/3/obj", [True]),
        ("ja", "彼/4/nsubj 水/4/obj しか/2/case 飲ま/0/root ない/4/aux", [False]),
        ("tr", "o/3/nsubj onu/3/obj görmedi/0/root/VERB/Polarity=Neg", [True]),
        ("cs", "on/3/nsubj je/3/cop nešťastný/0/root/ADJ/Polarity=Neg", [False]),
        (
            "ja",
            "彼/3/nsubj 税/3/obj 払わ/0/root なけれ/3/aux ば/4/fixed なら/4/fixed ない/4/fixed",
            [False],
        ),
    ],
)  # fmt: skip
def test_negation_has_correct_scope(language, spec, expected):
    assert [triple.negated for triple in extract_triples(spec, language)] == expected


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("A/3/nsubj has/3/aux cut/0/root it/3/obj", [None]),
        ("A/3/nsubj may/3/aux cut/0/root it/3/obj or/6/cc eat/3/conj it/6/obj", ["modal", "modal"]),
        (
            "A/3/nsubj may/3/aux cut/0/root it/3/obj and/7/cc B/7/nsubj ate/3/conj it/7/obj",
            ["modal", None],
        ),
        ("A/2/nsubj v/0/root/VERB/Tense=Fut it/2/obj", ["modal"]),
        ("A/2/nsubj want/0/root to/4/mark cut/2/xcomp it/4/obj", ["modal"]),
        ("A/2/nsubj manage/0/root to/4/mark cut/2/xcomp it/4/obj", [None]),
        ("A/3/nsubj would/3/aux cut/0/root it/3/obj", ["conditional"]),
        (
            "If/3/mark A/3/nsubj cuts/6/advcl it/3/obj B/6/nsubj eats/0/root it/6/obj",
            ["conditional", "conditional"],
        ),
        ("When/3/mark A/3/nsubj cut/6/advcl it/3/obj B/6/nsubj left/0/root", [None]),
        ("B/2/nsubj said/0/root A/5/nsubj may/5/aux cut/2/ccomp it/5/obj", ["reported"]),
        ("B/2/nsubj asked/0/root if/5/mark A/5/nsubj cut/2/ccomp it/5/obj", ["reported"]),
        ("A/2/nsubj cut/0/root it/2/obj they/5/nsubj say/2/parataxis", ["reported"]),
        ("According/3/case to/1/fixed B/5/obl A/5/nsubj cut/0/root it/5/obj", ["reported"]),
        ("claim/0/root that/4/mark A/4/nsubj cut/1/acl it/4/obj", ["reported"]),
        ("Did/3/aux A/3/nsubj cut/0/root it/3/obj ?/3/punct", ["question"]),
        ("men/5/nsubj who/3/nsubj/PRON cut/1/acl:relcl it/3/obj go/0/root ?/5/punct", [None]),
    ],
)
def test_modality_marks_clauses_that_are_not_asserted(spec, expected):
    assert [triple.modality for triple in extract_triples(spec)] == expected


LABELS = (
    "nsubj obj obl iobj conj xcomp ccomp acl:relcl acl advcl cop case cc compound punct".split()
)
ROWS = st.tuples(
    st.sampled_from(["A", "&", "not", "who", "在"]),
    st.sampled_from(["VERB", "PRON", "NUM"]),
    st.integers(0, 8) | st.none(),
    st.sampled_from(LABELS),
)


@given(st.lists(ROWS, min_size=8, max_size=8))
def test_extraction_terminates_and_preserves_words_with_arbitrary_heads(rows):
    words = [
        Word(word_id, form, upos=upos, head=head, deprel=label)
        for word_id, (form, upos, head, label) in enumerate(rows, 1)
    ]
    sentence = Sentence(words)
    expected = sentence.to_conllu()
    phrases = [
        phrase for triple in sentence.triples() for phrase in (triple.subject, triple.object)
    ]
    for phrase in (*phrases, *sentence.noun_phrases()):
        assert phrase.root is words[phrase.root.id - 1] and phrase.root in phrase.words
    assert sentence.to_conllu() == expected


def test_triples_writer_escapes_formulas_and_appends_metadata():
    sentence = build_sentence("=A1/3/nsubj never/3/advmod works/0/root for/5/case Bo/3/obl")
    sentence.metadata = {"year": 2020}
    WRITERS["triples"](
        [sentence, build_sentence("Al/2/nsubj left/0/root")], stream := io.StringIO()
    )
    (row,) = csv.DictReader(io.StringIO(stream.getvalue().removeprefix("\ufeff")))
    expected = {"subject": "'=A1", "predicate": "works", "preposition": "for", "object": "Bo"}
    expected |= {"role": "oblique", "negated": "True", "modality": "", "year": "2020"}
    assert expected.items() <= row.items()
