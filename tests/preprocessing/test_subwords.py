import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.accurate.backbones import load_real_backbone, write_backbone
from tfparser import Sentence
from tfparser.backbones.backbone import Backbone
from tfparser.preprocessing.batches import Batch, Subwords
from tfparser.preprocessing.subwords import (
    build_character_row,
    build_sentence_row,
    split_padded_batch,
)

FORMS = ["the", "a", "boat", "farmers", "\u200b", "<s>", "Z" * 300, "."]


@pytest.fixture(
    scope="module", params=["xlm-roberta", "bert", pytest.param("real", marks=pytest.mark.slow)]
)
def backbone(request, tmp_path_factory):
    if request.param == "real":
        return load_real_backbone()
    directory = tmp_path_factory.mktemp("backbones") / "tiny"
    return Backbone.from_name(str(write_backbone(directory, request.param)))


@pytest.mark.parametrize("form", ["<s>", "</s>", "a<mask>", "<pad>"])
def test_tokenizer_treats_special_token_in_word_as_text(backbone, form):
    ids = backbone.tokenizer.word(form)
    assert len(ids) > 1
    assert not {0, 1, 2, *backbone.tokenizer._control_ids}.intersection(ids)


def test_tokenizer_normalizes_decomposed_letters_and_curly_quotes(backbone):
    assert backbone.tokenizer.word("cafe\u0301’s") == backbone.tokenizer.word("café's")


@pytest.mark.parametrize(
    "form",
    ["\u200b", "\u02dc", "\u06d6", "\ud800", "\xa0", pytest.param("x" * 100_000, id="long")],
)
def test_sentence_row_gives_every_word_1_to_16_subwords(backbone, form):
    assert 1 <= build_sentence_row(backbone, Sentence.from_forms([form])).sizes[1] <= 16


@pytest.mark.slow
@given(st.lists(st.sampled_from(FORMS), min_size=1, max_size=60), st.sampled_from([1, 9]))
def test_sentence_row_keeps_each_word_in_one_window_with_context(backbone, forms, repeat_count):
    tokenizer, window_size = backbone.tokenizer, backbone.window
    sentence = Sentence.from_forms(forms * repeat_count)
    row = build_sentence_row(backbone, sentence)
    assert (row.ids[::window_size] == tokenizer.start).all()
    assert (row.ids[window_size - 1 :: window_size] == tokenizer.end).all()
    assert row.ids[-1] == tokenizer.end
    assert (row.starts[0], row.sizes[0]) == (0, 1)
    for word, start, size in zip(sentence.words, row.starts[1:], row.sizes[1:], strict=True):
        expected, actual = tokenizer.word(word.form), row.ids[start : start + size].tolist()
        if size < len(expected):  # the middle was dropped
            assert (actual[0], actual[-1]) == (expected[0], expected[-1])
        else:
            assert actual == expected
        assert start // window_size == (start + size) // window_size
        assert start < window_size or start % window_size > window_size // 8


def test_sentence_row_limits_subwords_of_long_sentence(backbone):
    row = build_sentence_row(backbone, Sentence.from_forms(["<>" * 9] * 10_000))
    assert row.sizes.sum() == 20_001


def test_character_row_aligns_each_character_with_its_subword(backbone):
    words = ["the", "\u200b", "boat", "…", "a"]
    clusters = [character.replace("…", "...") for word in words for character in word]
    is_word_end = np.array([index == len(word) - 1 for word in words for index in range(len(word))])
    subword_ids, is_subword_end = backbone.tokenizer.characters(clusters, is_word_end)
    row = build_character_row(backbone, subword_ids, is_subword_end.astype(int))
    assert row.ids[row.starts].tolist() == subword_ids.tolist()
    assert subword_ids[3] == backbone.tokenizer.unknown
    for word, span in (("the", slice(0, 3)), ("boat", slice(4, 8)), ("a", slice(9, 10))):
        assert subword_ids[span][is_subword_end[span]].tolist() == backbone.tokenizer.word(word)


@pytest.mark.parametrize(
    ("max_padding", "expected_counts"),
    [(0, [[3], [4, 4], [9]]), (1, [[3, 4, 4], [9]]), (16, [[3, 4, 4, 9]])],
)
def test_split_padded_batch_limits_padding_and_trims_rows(max_padding, expected_counts):
    counts = np.array([3, 4, 4, 9])
    subwords = Subwords(np.zeros((4, 9), np.int32), counts)
    batch = Batch(counts - 1, {"shape": np.arange(32).reshape(4, 8)}, subwords=subwords)
    parts = list(split_padded_batch(batch, max_padding))
    assert [part.subwords.counts.tolist() for part in parts] == expected_counts
    assert [row[0] for part in parts for row in part.ids["shape"]] == [0, 8, 16, 24]
    for part, part_counts in zip(parts, expected_counts, strict=True):
        assert part.subwords.ids.shape == (len(part_counts), max(part_counts))
        assert part.ids["shape"].shape == (len(part_counts), max(part_counts) - 1)
