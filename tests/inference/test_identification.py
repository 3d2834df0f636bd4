"""Language identification of single paragraphs. All sentences are model-written."""

import subprocess
import sys

import pytest

from tfparser.inference.identification import LanguageContext, LanguageIdentifier
from tfparser.inference.ngram_model import load_ngram_model
from tfparser.inference.word_frequencies import TABLE_PATH, extract_words

SENTENCES = [
    ("da", "Vi nåede over floden, inden det blev mørkt."),
    ("de", "Der Mann schlug den Ball."),
    ("de", "Wo ist der Bahnhof?"),
    ("en", "The man hit the ball."),
    ("es", "No me gusta el café."),
    ("fa", "ما قبل از تاریک شدن هوا از رودخانه گذشتیم."),
    ("fr", "La police a arrêté un suspect."),
    ("id", "Kami sudah menyeberangi sungai karena hari mulai gelap."),
    ("it", "Ho perso il treno."),
    ("ja", "昨日iPhoneとMacBookを買った。"),
    ("ko", "우리는 어두워지기 전에 강을 건넜다."),
    ("nl", "Ik heb geen tijd."),
    ("no", "Vi kom oss over elva før det ble mørkt."),
    ("no", "Eg veit ikkje kva ho heiter."),
    ("pl", "To jest mój dom."),
    ("pt", "A Ana comprou um livro."),
    ("ro", "Am trecut râul înainte să se întunece."),
    ("ru", "Я купил iPhone и MacBook."),
    ("sv", "Vi kom över floden innan det blev mörkt."),
    ("tr", "Hava kararmadan önce nehri geçtik."),
    ("zh", "我们用Python和TensorFlow训练模型。"),
]
IDENTIFIER = LanguageIdentifier({language for language, _ in SENTENCES})


def identify_language(text):
    return IDENTIFIER.identify_language(text, LanguageContext()).language


@pytest.mark.parametrize(("expected", "text"), SENTENCES)
def test_identifier_recognizes_single_sentence_in_any_case(expected, text):
    assert identify_language(text) == identify_language(text.upper()) == expected


@pytest.mark.parametrize(
    ("expected", "text"),
    [
        ("af", "Ek het nie tyd vir hierdie ding nie."),
        ("ar", "ذهب الولد إلى المدرسة في الصباح."),
        ("az", "Mən bu gün məktəbə getmədim, çünki xəstə idim."),
        ("bg", "Ние живеем в малък град до морето."),
        ("ca", "Els nens juguen al parc amb els seus amics."),
        ("el", "Η γάτα κοιμάται στον καναπέ."),
        ("fi", "Ylitimme joen ennen kuin yö tuli."),
        ("gl", "Os nenos xogan no parque cos seus amigos."),
        ("ms", "Beliau berkata pihak polis sedang menyiasat kes itu."),
        ("sr", "Влада је данас усвојила нови закон о раду."),
        ("sw", "Watoto wanacheza mpira uwanjani."),
        ("uk", "Я не знаю, де він живе."),
        ("ur", "حکومت نے کہا ہے کہ اسکول کل بند رہیں گے۔"),
    ],
)
def test_identifier_does_not_take_unsupported_language_for_relative(expected, text):
    assert identify_language(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "OK",
        "Anna Meyer, Tom Ricci, Eva Novak, Ian Cole, Mia Lund, Ben Ortiz, Zoe Hart, Leo Park",
        "3.14 + π",
        "👍🏽 !!!",
        "lol omg brb ttyl",
        "A-I J-R S-a b-c d-e f-f g-h i-l m-m n-o p-q r-r s-s t-t u-w x-x y-z",
        "lol idk tbh imo u shud go",
        "Bon appétit, everyone!",
        "Los Angeles beat San Diego.",
        "ODILE J. WRZESIEN, ESQ. TAVISH G. KOLODNY, ESQ. MIREK B. ZANDSTRA, ESQ.",
        "Phosphorylated kinases deactivate cytosolic glycoproteins.",
        "She said “je ne sais quoi” and left the room.",
        "The city (Москва) lies on a river.",
        "See https://example.com/über/uns/und/die/anderen for more",
    ],
)
def test_identifier_prefers_english_without_clear_evidence(text):
    assert identify_language(text) == "en"


def test_extract_words_skips_addresses_and_splits_unspaced_scripts():
    text = "L’été, write to a.b@example.org: 猫がいる 42"
    assert extract_words(text) == ["L'", "été", "write", "to", "猫", "が", "い", "る"]


@pytest.mark.slow
def test_clear_text_does_not_load_ngram_model():
    script = (
        "import sys, tfparser; parser = tfparser.load(); parser('Hello, world');"
        "parser('Der Vorstand hat den Plan genehmigt.'); print('py3langid' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.slow
def test_cached_ngram_model_ranks_languages_as_py3langid_does():
    from py3langid import langid

    text = "Die Katzen schliefen gestern auf dem Dachboden."
    expected = langid.LanguageIdentifier.from_model_file(langid.MODEL_FILE).rank(text)
    assert load_ngram_model().rank(text) == expected


def test_word_frequency_table_fits_size_budget():
    assert TABLE_PATH.stat().st_size < 1_500_000


def test_identifier_needs_listed_words_for_language_without_ngrams():
    identifier = LanguageIdentifier(["en", "ab", "wo"])
    result = identifier.identify_language("Watoto wanacheza mpira uwanjani.", LanguageContext())
    assert result.language == "sw"
