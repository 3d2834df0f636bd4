import pytest

from tests.helpers import TRAIN, format_block, format_conllu, format_row, parse_sentences
from tfparser import TfparserError
from tfparser.training.data.cleaning import clean_sentences, validate_label_spelling

SAMPLE = TRAIN.read_text("utf-8")


def clean_and_validate(text):
    validate_label_spelling(actual := clean_sentences(parse_sentences(text)))
    return actual


def test_clean_sentences_strips_spaces_and_sorts_features():
    raw_row = format_row(1, "Yaks", 0, "root ", " yak", "NOUN ", " NNS", "Number= Plur | Case =Nom")
    expected = format_row(1, "Yaks", 0, "root", "yak", "NOUN", "NNS", "Case=Nom|Number=Plur")
    assert format_conllu(clean_and_validate(raw_row)) == expected + "\n"


@pytest.mark.parametrize(
    ("correct", "typo"),
    [
        ("NOUN", "NOUM"),
        ("VERB", "Verb"),
        ("nsubj", "nsbuj"),
        ("punct", "punc"),
        ("Number", "Numbr"),
    ],
)
def test_validate_label_spelling_rejects_rare_typo_with_line_number(correct, typo):
    line = SAMPLE[: SAMPLE.index(f"\t{correct}")].count("\n") + 1
    with pytest.raises(TfparserError, match=rf"line {line}: .* '{typo}' .* typo for '{correct}'"):
        clean_and_validate(SAMPLE.replace(f"\t{correct}", f"\t{typo}", 1))


def test_validate_label_spelling_rejects_misspelled_subtype():
    with pytest.raises(TfparserError, match="'pas' seems to be a typo for 'pass'"):
        clean_and_validate(
            format_block("a/0/root b/1/nsubj:pass") * 2 + format_block("a/0/root b/1/nsubj:pas")
        )


@pytest.mark.parametrize(
    "text",
    [
        SAMPLE.replace("\tNOUN", "\tNOUNS"),
        SAMPLE.replace("\tobj", "\tdobj", 1),
        SAMPLE.replace("\tobj", "\tpatient", 1),
        format_block("a/0/top/N b/1/subj/ADJE c/1/mod/V"),
    ],
    ids=["used throughout", "of UD 1", "unlike any", "another tag set"],
)
def test_validate_label_spelling_accepts_custom_names(text):
    assert clean_and_validate(text)


def test_clean_sentences_rejects_truncated_text_comment():
    with pytest.raises(TfparserError, match=r"line 1: `# text` is truncated before 'left'"):
        clean_and_validate("# text = We\n" + format_block("We/2 left/0"))
    assert clean_and_validate("# text = WE LEFT\n" + format_block("We/2 left/0"))


@pytest.mark.parametrize(
    ("sentence_tags", "expected"),
    [
        ([["_", "Neg", "_"], ["_", "_", "_"]], {"_"}),
        ([["N", "Neg", "V"], ["_", "_", "_"], ["_", "_", "_"]], {"N", "Neg", "V", "_"}),
    ],
)
def test_clean_sentences_removes_xpos_only_if_sparse_within_sentences(sentence_tags, expected):
    text = "\n".join(
        "".join(
            format_row(index + 1, "a", index, "dep" if index else "root", upos="X", xpos=xpos)
            for index, xpos in enumerate(tags)
        )
        for tags in sentence_tags
    )
    sentences = clean_sentences(parse_sentences(text))
    assert {word.xpos for sentence in sentences for word in sentence.words} == expected


def test_clean_sentences_marks_features_missing_if_misc_says_so():
    rows = [
        format_row(1, "Yaks", 2, "nsubj", upos="NOUN", misc="SpaceAfter=No|Unannotated=Feats"),
        format_row(2, "ran", 0, "root", upos="VERB", feats="Tense=Past"),
        format_row(3, "far", 2, "advmod", upos="ADV"),
    ]
    (sentence,) = clean_sentences(parse_sentences("".join(rows)))
    assert [word.is_annotated("feats") for word in sentence.words] == [False, True, True]


def test_clean_sentences_marks_features_missing_only_for_tags_that_have_some():
    annotated = (
        format_row(1, "yaks", upos="NOUN", feats="Number=Plur")
        + format_row(2, "too", upos="ADV")
        + "\n"
    )
    actual = clean_and_validate(
        annotated + format_block("so/_/_/ADV") + format_block("gnus/_/_/NOUN too/_/_/ADV")
    )
    assert [[word.is_annotated("feats") for word in sentence.words] for sentence in actual] == [
        [True] * 2,
        [True],
        [False] * 2,
    ]
