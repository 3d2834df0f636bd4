import pytest

from tests.helpers import format_block, format_row, parse_sentences
from tfparser.errors import InputError
from tfparser.text.validation import validate_required_columns, validate_training_sentence


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("a/0 b/3", "line 3: HEAD 3 is out of range"),
        ("a/0 b/-1", "line 3: HEAD -1 is out of range"),
        ("a/0 2-3:bc b/1 c/0", "line 5: a second root"),
        ("a/0 b/3 c/2", "line 3: the heads form a cycle"),
        ("a/1", "line 2: the heads form a cycle"),
        ("a/0/root b/1/root", "line 3: only the word with HEAD 0"),
    ],
)
def test_validate_training_sentence_reports_line_of_invalid_tree(spec, message):
    with pytest.raises(InputError, match=f"in.conllu, {message}"):
        validate_training_sentence(parse_sentences("# one comment\n" + format_block(spec))[0])


def test_validate_training_sentence_finds_cycle_when_heads_are_missing():
    validate_training_sentence(parse_sentences(format_block("a/_ b/1 c/_"))[0])
    with pytest.raises(InputError, match="cycle"):
        validate_training_sentence(parse_sentences(format_block("a/_ b/3 c/2"))[0])


def test_validate_required_columns_rejects_unannotated_column():
    (sentence,) = parse_sentences(
        format_row(1, "a", upos="X", xpos="x") + format_row(2, "b", upos="X") + format_row(3, "c")
    )
    with pytest.raises(InputError, match=r"line 3: 'c' has no UPOS.*`given_tags`"):
        validate_required_columns(sentence, ["upos"])
    sentence.words.pop()
    validate_required_columns(sentence, ["upos", "xpos"])
    with pytest.raises(InputError, match="line 1: 'a' has no LEMMA"):
        validate_required_columns(sentence, ["lemma"])
