"""Tests the options `lexicon` and `abbreviations` of `load`."""

import pickle
from dataclasses import replace
from pathlib import Path

import pytest

import tfparser
from tests.helpers import assert_valid, format_conllu, format_row, parse_sentences, replace_pipeline
from tfparser.errors import InputError
from tfparser.text.lexicon import read_abbreviations

LEXICON = """form\tlemma\tupos\tfeats
zorbae\tzorba\tNOUN\tNumber=Plur
glarfed\tglarve\tVERB\tTense=Past
blick\tblick\tNOUN\tStyle=Rare
IL-2/b\tinterleukin\tNOUN
ol'\told\tADJ
won't\twon't\tAUX
can\tcan\tAUX
apple\tpomum\tNOUN
walk\twalk-n\tNOUN
walk\twalk-v\tVERB
left\tleave\tVERB
Gebr.\tGebrüder\tNOUN
Bldg.\tbuilding\tNOUN\tFinal=No
quorked\tquork\tVERB\tSpeech=Yes
"""
ABBREVIATIONS = "# model-written\nplant.\nRoom\nad lib.\nréf.\n"


def write_files(directory):
    """Returns the arguments of `load` for `LEXICON` and `ABBREVIATIONS`."""
    paths = {"lexicon": directory / "lexicon.tsv", "abbreviations": directory / "short.txt"}
    paths["lexicon"].write_text(LEXICON, "utf-8")
    paths["abbreviations"].write_text(ABBREVIATIONS, "utf-8")
    return paths


@pytest.fixture(scope="module")
def custom_parser(tmp_path_factory):
    return tfparser.load("en", **write_files(tmp_path_factory.mktemp("words")))


def get_words(document):
    return [word for sentence in document for word in sentence.words]


def get_forms(document):
    return [" ".join(word.form for word in sentence.words) for sentence in document]


def test_lexicon_overrides_lemma_upos_and_features(custom_parser):
    _, noun, verb, _, rare_noun, _ = get_words(custom_parser("The zorbae glarfed a blick."))
    assert (noun.lemma, noun.upos, noun.feats) == ("zorba", "NOUN", "Number=Plur")
    assert (verb.lemma, verb.upos) == ("glarve", "VERB")
    assert {"Tense=Past", "VerbForm=Fin"} <= set(verb.feats.split("|"))
    assert rare_noun.feats == "Style=Rare"  # no value of the model has this feature


def test_lexicon_overrides_word_of_training_data(custom_parser):
    assert get_words(custom_parser("Use your left hand."))[2].upos == "VERB"


def test_lexicon_does_not_constrain_unlisted_lemma_of_entry(custom_parser):
    assert get_words(custom_parser("She is on sick leave."))[4].upos == "NOUN"


def test_context_selects_among_entries_of_form(custom_parser):
    words = get_words(custom_parser("We walk home after a long walk."))
    assert [word.lemma for word in words if word.form == "walk"] == ["walk-v", "walk-n"]


def test_lowercase_entry_applies_at_sentence_start_but_not_to_name(custom_parser):
    words = get_words(custom_parser("Apple trees grow here. She works for Apple."))
    assert [word.lemma for word in words if word.form == "Apple"] == ["pomum", "Apple"]


def test_preserved_annotations_override_lexicon(custom_parser):
    rows = format_row(1, "zorbae", lemma="mine") + format_row(2, "glarfed", upos="ADJ")
    (sentence,) = custom_parser.pipe(parse_sentences(rows + "\n"), keep="tags")
    first, second = sentence.words
    assert (first.lemma, first.upos, second.upos) == ("mine", "NOUN", "ADJ")
    assert second.lemma != "glarve"


def test_lexicon_fills_blank_columns_if_model_predicts_no_tags(custom_parser):
    decoder = replace(custom_parser.pipeline.decoder, tags=None)
    rows = format_row(1, "zorbae", upos="NOUN") + format_row(2, "walk", upos="VERB", lemma="mine")
    sentence = replace_pipeline(custom_parser, decoder=decoder)(parse_sentences(rows + "\n")[0])
    actual = [(word.lemma, word.feats) for word in sentence.words]
    assert actual == [("zorba", "Number=Plur"), ("mine", "_")]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("We like (IL-2/b), too", ["We like ( IL-2/b ) , too"]),
        ("Good ol’ dogs won't go", ["Good ol’ dogs won't go"]),
        ("I can't go", ["I ca n't go"]),
        ("We saw the plant. The end came", ["We saw the plant. The end came"]),
        ("Plant. The end came", ["Plant. The end came"]),
        ("Go to Room.\nThe end came", ["Go to Room. The end came"]),
        ("Eat ad lib. The end came", ["Eat ad lib. The end came"]),
        ("See re\u0301f. The end came", ["See réf. The end came"]),
        ("We saw the Bldg. The end came", ["We saw the Bldg. The end came"]),
        ("We saw the Gebr. The end came", ["We saw the Gebr.", "The end came"]),
        ("We saw the Gebr. and left", ["We saw the Gebr. and left"]),
        ("We saw the eggplant. The end came", ["We saw the eggplant .", "The end came"]),
        ("We saw the plant.\n\nThe end came", ["We saw the plant.", "The end came"]),
        ("- One plant.\n- Two trees", ["- One plant.", "- Two trees"]),
        ('"Is it far?" Martha quorked', ['" Is it far ? " Martha quorked']),
    ],
)
def test_listed_forms_determine_tokens_and_sentences(custom_parser, text, expected):
    assert get_forms(custom_parser(text)) == expected


def test_output_with_user_words_is_valid(custom_parser):
    assert_valid(format_conllu(custom_parser("Zorbae won't eat IL-2/b ad lib. in the Bldg.")))


def test_pickled_parser_needs_no_files(tmp_path):
    paths = write_files(tmp_path)
    pickled = pickle.dumps(tfparser.load(**paths))
    for path in paths.values():
        path.unlink()
    (sentence,) = pickle.loads(pickled)("Wir haben die Gebr. Grimm ad lib. Gelesen.")
    assert (sentence.language, sentence.words[3].lemma) == ("de", "Gebrüder")


def test_commands_apply_user_words(run_cli, tmp_path):
    flags = ["--model=en", *(f"--{name}={path}" for name, path in write_files(tmp_path).items())]
    Path("in.txt").write_text("The zorbae ate the plant. The end came.")
    parsed = run_cli("parse", "in.txt", *flags)
    run_cli("corpus", "in.txt", "--out=out", *flags)
    for output in (parsed, next(Path("out").glob("*.conllu")).read_text()):
        (sentence,) = parse_sentences(output)
        assert sentence.words[1].lemma == "zorba"
    Path("gold.conllu").write_text(parsed)
    scores = run_cli("evaluate", "gold.conllu", "--raw", "--json", *flags)
    assert '"Lemmas": 100.0' in scores


def test_read_abbreviations_accepts_spreadsheet_export():
    Path("short.txt").write_bytes('\ufeffAbs.\t\r\n\r\n"z.\u00a0B."\r\n ca \r\n'.encode())
    assert read_abbreviations("short.txt") == ["Abs.", "z. B.", "ca."]


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("abbreviations", b"Abs.\nca., usw.\n", "line 2: expected one abbreviation"),
        ("abbreviations", b"Abs.\tAbsatz\n", "line 1: expected one abbreviation"),
        ("abbreviations", b"# none\n", "has no entries"),
        ("abbreviations", "réf.".encode("cp1252"), "Save it as UTF-8"),
        ("lexicon", b"geese\tgoose\tNNS\n", "line 1: the third column is 'NNS'"),
        ("lexicon", b"geese\tgoose\tNOUN\tplural\n", "line 1: expected FEATS"),
    ],
)
def test_load_rejects_malformed_file(option, content, message):
    Path("words.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        tfparser.load("en", **{option: "words.txt"})
