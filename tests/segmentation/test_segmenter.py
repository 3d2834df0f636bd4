import itertools
import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import example, given
from hypothesis import strategies as st

from tests.helpers import (
    assert_valid,
    format_block,
    format_conllu,
    parse_sentences,
    replace_pipeline,
)
from tfparser import TfparserError
from tfparser.preprocessing.batches import Boundaries
from tfparser.preprocessing.vocabulary import Vocabulary
from tfparser.segmentation import segmenter as module
from tfparser.segmentation.assembly import MAX_SENTENCE_WORDS
from tfparser.segmentation.characters import Characters
from tfparser.segmentation.conventions import Conventions
from tfparser.segmentation.features import SegmenterFeaturizer
from tfparser.segmentation.multiwords import Expander
from tfparser.segmentation.segmenter import Segmenter

FAMILY = "👨‍👩‍👧"
ALPHABET = [
    *"ab Z.,!3/@_#=|\n\r\t\u00a0\u2028\x85\x1f\x00語か。é\u0301\u200c\u0600",
    FAMILY,
    "🇿🇦",
    "\n\n",
]


def build_segmenter(predict, expander=None, spaces_in_words=False):
    """Returns a segmenter whose network is `predict`, a function of the batch."""

    def encode(batch):
        shape = (*batch.ids["cut"].shape, 4)
        logits = np.broadcast_to(np.asarray(predict(batch), float) - 0.5, shape)
        return Boundaries(logits[np.arange(shape[1]) < batch.lengths[:, None]])

    inputs = {name: Vocabulary([]) for name in ("character", "pair", "run")}
    conventions = Conventions(expander or Expander({"du": ["de", "le"]}), spaces_in_words)
    return Segmenter(SegmenterFeaturizer(inputs, {"xx": conventions}, "xx"), encode)


def predict_baseline(batch):
    baseline = batch.ids["cut"]
    return np.stack([baseline > 0, baseline > 1, baseline < 0, baseline < 0], axis=2)


BASELINE = build_segmenter(predict_baseline)
ALWAYS_SPLIT = build_segmenter(lambda _: [1, 1, 0, 0])
NEVER_SPLIT = build_segmenter(lambda _: [0, 0, 0, 0], spaces_in_words=True)


def get_forms(segmenter, text, **options):
    return [
        [word.form for word in sentence.words] for sentence in segmenter.segment([text], **options)
    ]


def get_tokens(segmenter, text):
    return [form for sentence in get_forms(segmenter, text) for form in sentence]


def remove_whitespace(text):
    return unicodedata.normalize("NFD", "".join(text.replace("\0", "").split()))


@pytest.mark.parametrize("text", ["", " \n\t\u00a0\r\n", "\ufeff", " " * 200_000])
def test_segment_yields_nothing_for_whitespace(text):
    assert get_forms(BASELINE, text) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_segment_forces_sentence_end_only_at_blank_line(newline):
    text = "\ufeffa title\n \nwrapped\nline\twith\u00a0gaps".replace("\n", newline)
    assert get_forms(BASELINE, text) == [["a", "title"], ["wrapped", "line", "with", "gaps"]]
    assert get_forms(NEVER_SPLIT, text) == [["a title"], ["wrapped line with gaps"]]


def test_segment_yields_one_sentence_per_line_with_lines():
    assert get_forms(BASELINE, "One. Two.\nthree\n\n語\n語", lines=True) == [
        ["One", ".", "Two", "."],
        ["three"],
        ["語"],
        ["語"],
    ]


def test_segment_ignores_newline_inside_chinese():
    text = "天文\n台 ok"
    (sentence,) = BASELINE.segment([text])
    assert sentence.comment("text") == "天文台 ok"
    assert (sentence.words[0].form, sentence.words[0].end) == ("天文台", 4)
    assert [sentence.comment("text") for sentence in BASELINE.segment(["to 北京\nand back"])] == [
        "to 北京 and back"
    ]


def test_segment_never_splits_grapheme_clusters():
    text = f"{FAMILY}🇿🇦e\u0301ی\u200cक्षि"
    assert get_tokens(ALWAYS_SPLIT, text) == [FAMILY, "🇿🇦", "é", "ی\u200c", "क्षि"]


@pytest.mark.parametrize(
    "token",
    [
        "https://example.com/a.b?c=D&e=1#f",
        "http://example.org/Wiki_(topic)",
        "www.example.co.za",
        "first.last+tag@mail.example.org",
        "example.com",
        "Example.com/Path",
        "3.14",
        "127.0.0.1",
    ],
)
def test_segment_keeps_address_or_decimal_as_one_token(token):
    assert get_tokens(ALWAYS_SPLIT, f"({token}).") == ["(", token, ")", "."]
    assert get_tokens(ALWAYS_SPLIT, f"見{token}。") == ["見", token, "。"]


def test_segment_separates_address_from_adjacent_text():
    assert get_tokens(NEVER_SPLIT, "see a@example.com, then") == ["see", "a@example.com", ", then"]


def test_segment_expands_multiword_token_unless_it_contains_space():
    def predict(batch):
        ends = batch.ids["shape"] == 7  # at a period
        return np.stack(
            [ends, ends & False, ends, batch.ids["shape"] == 3], axis=2
        )  # after a digit

    segmenter = build_segmenter(
        predict, spaces_in_words=True, expander=Expander({"du.": ["de", "le"]})
    )
    (sentence,) = segmenter.segment(["Du. a1b. c 2d."])
    assert [word.form for word in sentence.words] == ["De", "le", "a1", "b.", "c 2d."]
    assert [(t.first, t.last, t.form) for t in sentence.multiword_tokens] == [
        (1, 2, "Du."),
        (3, 4, "a1b."),
    ]
    assert [(word.start, word.end) for word in sentence.words[2:4]] == [(4, 8), (4, 8)]


def random_segmenter(seed):
    random = np.random.default_rng(seed)
    return build_segmenter(
        lambda batch: random.random((*batch.ids["cut"].shape, 4)), spaces_in_words=seed % 2 == 0
    )


@given(st.lists(st.sampled_from(ALPHABET)).map("".join), st.integers(0, 9))
def test_segment_preserves_characters_for_random_predictions(text, seed):
    actual, end = [], 0
    for sentence in random_segmenter(seed).segment([text]):
        for token, (word, *_) in sentence.tokens():
            assert not remove_whitespace(text[end : word.start])
            assert (
                remove_whitespace(text[word.start : word.end])
                == remove_whitespace(token.form)
                != ""
            )
            actual.append(token.form)
            end = word.end
    assert not remove_whitespace(text[end:])


def test_segment_yields_valid_conllu_for_random_predictions(parser):
    text = "".join(np.random.default_rng(0).choice(ALPHABET, 3000))
    for seed in (0, 1):
        assert_valid(
            format_conllu(replace_pipeline(parser, segmenter=random_segmenter(seed))(text))
        )


def test_segment_is_independent_of_block_and_window_size(parser, monkeypatch):
    text = ("We can't open the door. See www.example.com/a, then 3.14!\r\n" * 60 + "\r\n") * 2

    def run_segmenter(pieces):
        sentences = list(parser.segment(pieces))
        return format_conllu(sentences), [
            (w.start, w.end) for sentence in sentences for w in sentence.words
        ]

    monkeypatch.setattr(module, "_WINDOW", 10_000)
    expected = run_segmenter([text])
    monkeypatch.setattr(module, "_WINDOW", 100)
    monkeypatch.setattr(module, "BLOCK_SIZE", 333)
    assert run_segmenter(iter(text)) == expected


def test_segment_streams_infinite_text_without_newline():
    requests = []

    def generate_chunks():
        while True:
            requests.append(1)
            yield "no end in sight " * 1000

    sentence = next(BASELINE.segment(generate_chunks()))
    assert len(sentence) == MAX_SENTENCE_WORDS
    assert len(requests) < 10


def test_segment_rejects_token_only_above_max_size(monkeypatch):
    huge = "x" * 100_000
    assert get_tokens(BASELINE, f"a {huge} b") == ["a", huge, "b"]
    monkeypatch.setattr(module, "MAX_TOKEN_SIZE", 50_000)
    with pytest.raises(TfparserError, match="at most 50,000 characters"):
        get_tokens(BASELINE, f"a {huge} b")
    assert get_tokens(BASELINE, huge[:50_000]) == [huge[:50_000]]
    for text in ([huge[:50_001]], itertools.repeat("\u0301" * 1000), itertools.repeat("7" * 1000)):
        with pytest.raises(TfparserError, match="at most 50,000 characters"):
            list(BASELINE.segment(text))


def test_segment_handles_long_runs_of_flags_and_combining_marks():
    assert get_tokens(ALWAYS_SPLIT, "🇿🇦" * 99 + "🇿") == ["🇿🇦"] * 99 + ["🇿"]
    marked = "a" + "\u0301\u0323\u0f73\u093e" * 20 + "\u0301\u0323" * 20
    assert get_tokens(ALWAYS_SPLIT, marked) == [unicodedata.normalize("NFC", marked)]


def test_segment_splits_full_width_punctuation_like_ascii_and_preserves_it(parser):
    wide, narrow = "好，天氣好。你好！好嗎？好", "好,天氣好.你好!好嗎?好"
    for segmenter in (BASELINE, parser.segmenter):
        sizes = [
            [list(map(len, forms)) for forms in get_forms(segmenter, text)]
            for text in (wide, narrow)
        ]
        assert sizes[0] == sizes[1]
        assert "".join(get_tokens(segmenter, wide)) == wide
    assert len(get_forms(BASELINE, wide)) == 4
    assert regex.findall(r"\p{P}", "".join(get_tokens(BASELINE, wide))) == list("，。！？")


def test_segment_expands_certain_token_without_prediction():
    expander = Expander.fit(parse_sentences(format_block("1-2:du de le 3-4:des de les des")))
    assert get_tokens(build_segmenter(predict_baseline, expander), "Du pain des") == [
        "De",
        "le",
        "pain",
        "des",
    ]


def test_segment_expands_nothing_if_treebank_has_no_multiword_tokens():
    always_multiword = build_segmenter(lambda _: [0, 0, 1, 1], Expander({}))
    assert get_tokens(always_multiword, "ab cd") == ["ab", "cd"]


def test_segment_encodes_paragraph_across_blocks_as_one_row(monkeypatch):
    monkeypatch.setattr(module, "BLOCK_SIZE", 500)
    by_length = build_segmenter(lambda batch: (batch.lengths == 300)[:, None, None] * [1, 0, 0, 0])
    assert get_tokens(by_length, ("x" * 300 + "\n\n") * 4) == ["x"] * 1200


@given(*[st.lists(st.sampled_from(ALPHABET), max_size=6).map("".join)] * 3)
@example("", "a.", "b")
def test_featurizer_columns_are_independent_of_adjacent_paragraphs(before, text, after):
    alone, embedded = (
        Characters.from_text(text),
        Characters.from_text(f"{before}\n\n{text}\n\n{after}"),
    )
    inputs = dict.fromkeys(["character", "pair", "run"], Vocabulary(["a", "b", "ab", ". ", "a."]))
    featurizer, first = SegmenterFeaturizer(inputs, {}, "xx"), embedded.count_before(len(before))
    for name, ids in featurizer.compute_input_ids(embedded).items():
        assert (
            ids[first : first + len(alone)].tolist()
            == featurizer.compute_input_ids(alone)[name].tolist()
        )
