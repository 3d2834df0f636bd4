"""Tests `Parser` with a model that is trained on the sample."""

import dataclasses
import itertools
import operator
import unicodedata

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tfparser
from tests.helpers import (
    DEV,
    TRAIN,
    assert_parsed,
    assert_valid,
    format_block,
    format_conllu,
    parse_sentences,
    replace_pipeline,
)
from tfparser import Sentence, TfparserError, read_conllu
from tfparser.evaluation.models import compare_model

GOLD = [*read_conllu(TRAIN), *read_conllu(DEV)]
UNANNOTATED = [sentence.copy_without_annotation() for sentence in GOLD]


def get_arcs(sentence):
    return [(word.head, word.deprel) for word in sentence.words]


@pytest.mark.parametrize("raw", [False, True])
def test_loaded_model_fits_training_data(parser, raw):
    scores = compare_model(parser, list(read_conllu(TRAIN)), raw).compute_f1_scores()
    assert min(scores.values()) > 90, scores


def test_parser_sets_all_columns_and_offsets_for_text(parser):
    text = "The man hit the ball. We can't\nopen the door."
    first, second = parser(text)
    assert [dataclasses.astuple(word)[:10] for word in first.words] == [
        dataclasses.astuple(word)[:10] for word in GOLD[0].words
    ]
    assert second.comments == ["# sent_id = 2", "# text = We can't open the door."]
    assert [word.form for word in second.words[:3]] == ["We", "ca", "n't"]
    assert [text[word.start : word.end] for word in second.words[:4]] == [
        "We",
        "can't",
        "can't",
        "open",
    ]


@settings(max_examples=15)
@given(st.lists(st.sampled_from(UNANNOTATED), min_size=2, max_size=6))
def test_parse_does_not_depend_on_batch(parser, batch):
    assert list(parser.pipe(batch)) == [parser(sentence) for sentence in batch]


def test_pipe_yields_one_result_per_item_in_order(parser):
    items = [
        "She opened the window. Close the door!",
        "",
        UNANNOTATED[0],
        "\ufeffno full stop",
        Sentence([]),
    ]
    results = list(parser.pipe(items))
    assert results == [parser(item) for item in items]
    assert [len(result) for result in results] == [2, 0, 6, 1, 0]
    assert (results[3][0].words[0].start, results[3][0].words[0].form) == (1, "no")


def test_pipe_is_lazy_and_does_not_modify_input(parser):
    assert_parsed(next(parser.pipe(itertools.repeat(UNANNOTATED[0]))))
    assert UNANNOTATED[0].words[0].head is None


def test_pipe_rejects_single_text(parser):
    with pytest.raises(tfparser.ParameterError, match="call the parser"):
        parser.pipe("One text.")


def test_parser_ignores_existing_annotation_and_preserves_comments(parser):
    text = (
        "#odd comment\n"
        "1\tThe\tx\tVERB\tx\tA=B\t7\tbad\t2:mine\tNote\n"
        "1.1\t_\t_\t_\t_\t_\t_\t_\t2:gap\t_\n"
        "2\tman\tx\tVERB\tx\tA=B\t2\troot\t0:root\t_\n\n"
    )
    parsed, clean = parser(parse_sentences(text)[0]), parser(Sentence.from_forms(["The", "man"]))
    assert [word.to_line().split("\t")[:8] for word in parsed.words] == [
        word.to_line().split("\t")[:8] for word in clean.words
    ]
    assert parsed.comments == ["#odd comment"] and parsed.words[0].misc == "Note"


def test_annotate_parses_sentences_in_place(parser):
    segmented = [sentence.copy() for sentence in UNANNOTATED]
    assert all(map(operator.is_, parser.annotate(segmented), segmented, strict=True))
    assert segmented == list(parser.pipe(UNANNOTATED))


def test_parser_normalizes_nfd_and_curly_quotes(parser):
    clean = "We can't open the café."
    assert parser(unicodedata.normalize("NFD", clean)) == parser(clean)
    (curly,) = parser(clean.replace("'", "’"))
    assert get_arcs(curly) == get_arcs(parser(clean)[0])
    assert curly.words[2].form == "n’t"


@pytest.mark.parametrize("transform_text", [str.upper, str.lower, lambda text: text.rstrip(".?!")])
def test_parser_tolerates_changed_case_and_missing_punctuation(parser, transform_text):
    is_correct = []
    for gold in read_conllu(TRAIN):
        (parsed,) = parser.pipe(parser.segment([transform_text(gold.comment("text"))], lines=True))
        is_correct += [
            actual == expected
            for actual, expected in zip(get_arcs(parsed), get_arcs(gold), strict=False)
        ]
    assert np.mean(is_correct) > 0.85


def test_parser_yields_valid_trees_for_unseen_scripts_and_markup(parser):
    parsed = parser("ᏣᎳᎩ ᎦᏬᏂᎯᏍᏗ᙮ مرحبا بالعالم؟ <script>&amp; _ # 👍🏽\n\n# text = x")
    assert_valid(format_conllu(parsed))
    for sentence in parsed:
        assert_parsed(sentence)


def test_scheduler_puts_5000_word_sentence_in_separate_batch(tagged_model):
    untrained, shapes = tfparser.load(tagged_model), []

    def record_shape(batch):
        shapes.append(batch.ids["form"].shape)
        return untrained.pipeline.backend(batch)

    long_sentences = parse_sentences(format_block("the/_/_/DET cat/_/_/NOUN " * 2500))
    parsed = list(
        replace_pipeline(untrained, backend=record_shape).pipe(
            [*GOLD[:3], *long_sentences, *GOLD[3:]]
        )
    )
    assert [len(sentence) for sentence in parsed[2:5]] == [len(GOLD[2]), 5000, len(GOLD[3])]
    assert (1, 5001) in shapes and len(shapes) == 2
    for sentence in parsed:
        assert_parsed(sentence)


def test_model_with_given_tags_preserves_and_requires_tags(tagged_model):
    parser = tfparser.load(tagged_model)
    keep = ("lemma", "upos", "xpos", "feats")
    assert parser(GOLD[0]).copy_without_annotation(keep) == GOLD[0].copy_without_annotation(keep)
    with pytest.raises(TfparserError, match=r"train\.conllu, line 3: 'The' has no UPOS"):
        parser(UNANNOTATED[0])
    with pytest.raises(tfparser.InputError, match="cannot parse raw text"):
        parser("Some text.")


def test_confidence_is_lower_for_reversed_sentences(parser):
    def compute_mean_confidence(batch):
        return np.mean(
            [word.confidence for sentence in parser.pipe(batch) for word in sentence.words]
        )

    reversed_sentences = [
        Sentence.from_forms(word.form for word in sentence.words[::-1]) for sentence in GOLD
    ]
    assert (
        0 < compute_mean_confidence(reversed_sentences) < compute_mean_confidence(UNANNOTATED) - 0.1
    )


def test_parser_returns_document_for_text(parser):
    text = "The farmer sees a boat. It sinks."
    document = parser(text)
    assert isinstance(document, tfparser.Document) and document.text == text
    assert document == [document[0], document[1]] == document.sentences
    assert document.to_conllu() == format_conllu(document)


def test_pipe_preserves_id_and_metadata_of_documents(parser):
    raw = tfparser.Document("a", "The boat sank.", metadata={"year": 1912})
    segmented = tfparser.Document("b", sentences=[Sentence.from_forms(["It", "sank"])])
    first, empty, second = parser.pipe([raw, "", segmented])
    assert (first.id, first.metadata, first[0].comment("newdoc id")) == ("a", {"year": 1912}, "a")
    assert [sentence.words for sentence in first] == [
        sentence.words for sentence in parser(raw.text)
    ]
    assert (second.id, second, empty) == ("b", [parser(segmented[0])], [])
    assert raw == [] and segmented[0].words[0].head is None
    with pytest.raises(tfparser.InputError, match="Received: 'conllu'"):
        parser(tfparser.Document("c", "1\tA", "conllu"))


def test_load_rejects_unknown_precision():
    with pytest.raises(tfparser.ParameterError, match=r"`precision`.*int8"):
        tfparser.load("en", precision="int4")
