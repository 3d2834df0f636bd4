import copy
import pickle
from dataclasses import asdict, replace

import pytest

import tfparser
from tests.helpers import DEV, format_row, parse_sentences
from tfparser import Sentence, Word
from tfparser.formats.writers import sentence_to_json


def load_sentence_pairs():
    """Returns pairs of equal sentences, one stored as columns and one as `Word` objects."""
    lazy, materialized = (list(tfparser.read_conllu(DEV)) for _ in range(2))
    return zip(
        lazy, (replace(sentence, words=sentence.words) for sentence in materialized), strict=True
    )


@pytest.mark.parametrize(
    "accessor",
    [
        len,
        asdict,
        sentence_to_json,
        Sentence.to_conllu,
        Sentence.get_head_ids,
        Sentence.get_token_forms,
        Sentence.get_rows,
        Sentence.copy,
        copy.deepcopy,
        lambda sentence: sentence.copy_without_annotation(keep=["upos"]).to_conllu(),
        lambda sentence: sentence.get_column("confidence"),
        lambda sentence: sentence.words[0].parent,
        lambda sentence: pickle.loads(pickle.dumps(sentence)).words[-1].ancestors,
    ],
)
def test_accessors_agree_between_columns_and_word_objects(accessor):
    for lazy, materialized in load_sentence_pairs():
        assert accessor(lazy) == accessor(materialized)


def test_to_conllu_reflects_modified_or_replaced_words():
    changed, replaced = parse_sentences(f"{format_row(1, 'a', 0, 'root')}\n" * 2)
    changed.words[0].form = "b"
    replaced.words = [Word(1, "c"), Word(2, "d")]
    assert changed.to_conllu().startswith("1\tb\t") and changed.get_column("form") == ["b"]
    assert len(replaced) == 2 and replaced.to_conllu().startswith("1\tc\t")


def test_parser_does_not_modify_input_columns(parser):
    sentence = Sentence.from_forms(["Dogs", "bark"])
    original_conllu = sentence.to_conllu()
    assert parser(sentence).to_conllu() != original_conllu == sentence.to_conllu()


def test_parsing_and_writing_create_no_word_objects(parser, monkeypatch):
    unannotated = parse_sentences(
        "".join(
            sentence.copy_without_annotation().to_conllu() for sentence in tfparser.read_conllu(DEV)
        )
    )
    monkeypatch.setattr("tfparser.text.columns.Word", None)
    for document in (list(parser.pipe(unannotated)), *parser.pipe(["Dogs bark.", "So do we."])):
        assert all("\troot\t" in sentence.to_conllu() for sentence in document)


@pytest.mark.parametrize("column_index", range(2, 9))
def test_to_conllu_preserves_single_annotated_cell(column_index):
    cells = ["2", *"_" * 9]
    cells[column_index] = "1"
    text = "1" + "\t_" * 9 + "\n" + "\t".join(cells) + "\n\n"
    assert parse_sentences(text)[0].to_conllu() == text


def test_to_conllu_preserves_order_of_empty_nodes_and_multiword_tokens():
    ids = ["0.1", "1-2", "1", "2", "2.1", "2.2", "3-4", "3", "3.1", "4", "4.1"]
    text = "".join(f"{row_id}\ta" + "\t_" * 8 + "\n" for row_id in ids) + "\n"
    assert parse_sentences(text)[0].to_conllu() == text


def test_to_conllu_numbers_words_of_long_sentence():
    text = "".join(format_row(word_id, "a", word_id - 1, "dep") for word_id in range(1, 701)) + "\n"
    assert parse_sentences(text)[0].to_conllu() == text
