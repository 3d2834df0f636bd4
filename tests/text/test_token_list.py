import conllu
import pytest

from tests.helpers import TRAIN, format_row, parse_sentences, run_program
from tfparser import read_conllu
from tfparser.text.token_list import convert_if_token_list, from_token_list, to_token_list


def test_conversions_match_conllu_library():
    parsed_sentences, reference = list(read_conllu(TRAIN)), conllu.parse(TRAIN.read_text("utf-8"))
    assert [to_token_list(sentence) for sentence in parsed_sentences] == reference
    assert [from_token_list(tokens) for tokens in reference] == parsed_sentences


def test_round_trip_preserves_unusual_forms_bare_comments_and_empty_nodes():
    text = (
        "# bare\n"
        + format_row(1, "a  b", 0, "root")
        + "1.1\t_\t_\t_\t_\t_\t_\t_\t1:dep\t_\n"
        + format_row(2, "_")
    )
    (sentence,) = parse_sentences(text)
    tokens = to_token_list(sentence)
    assert tokens[1]["deps"] == [("dep", 1)]
    assert from_token_list(tokens) == sentence


def test_from_token_list_fills_missing_fields_with_blank():
    tokens = conllu.TokenList([conllu.Token(id=1, form="Hi", head=0)])
    assert from_token_list(tokens).to_conllu() == format_row(1, "Hi", 0) + "\n"


def test_convert_if_token_list_converts_only_token_lists():
    (sentence,) = items = parse_sentences(format_row(1, "Hoi", 0))
    assert convert_if_token_list(to_token_list(sentence)) == sentence
    assert convert_if_token_list(items) is items


@pytest.mark.slow
def test_importing_tfparser_does_not_import_conllu():
    script = "import sys, tfparser; print('conllu' in sys.modules)"
    assert run_program("python", "-c", script).stdout == "False\n"
