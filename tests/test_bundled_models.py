"""Tests the size, privacy, output and accuracy of the bundled models."""

import json
import re
import shutil
import zlib
from pathlib import Path

import pytest

import tfparser
from tests.accurate.backbones import load_real_backbone
from tests.helpers import (
    ROOT,
    TRAIN,
    assert_valid,
    format_conllu,
    get_real_data_path,
    get_rows,
    run_program,
)
from tfparser.api import open_model
from tfparser.evaluation.models import compare_model
from tfparser.storage.bundled_models import BUNDLED_DIRECTORY, locate_model
from tfparser.training.contact_details import find_contact_details

pytestmark = pytest.mark.slow

DEFAULT_MODEL_DIRECTORY = locate_model(None).path
MODEL_NAMES = sorted(path.parent.name for path in BUNDLED_DIRECTORY.glob("*/config.json"))
TEXT = "The man hit the ball."
ENGLISH_TEST_FILE = "ud-treebanks-v2.16/UD_English-EWT/en_ewt-ud-test.conllu"

# For each small model: a sentence, the lemma of its root, and the lowest acceptable test LAS.
SMALL_MODELS = {
    "en": ("The children walked to the station.", "walk", 87.7),
    "en-fast": ("The children walked to the station.", "walk", 85.5),
    "de": ("Die Kinder aßen im Garten.", "essen", 78.5),
    "es": ("Los niños caminaron al parque.", "caminar", 82.6),
    "fr": ("Les enfants marchaient vers la gare.", "marcher", 83.8),
    "it": ("I bambini camminavano verso la stazione.", "camminare", 81.3),
    "ja": ("子供たちは駅まで歩きました。", "歩く", 85.6),
    "nl": ("De kinderen liepen naar het station.", "lopen", 78.5),
    "pl": ("Dzieci poszły na dworzec.", "pójść", 85.6),
    "pt": ("As crianças caminharam para a estação.", "caminhar", 85.2),
    "ru": ("Дети читали в саду.", "читать", 82.9),
    "zh": ("孩子們走到了車站。", "走到", 66.4),
    "da": ("Børnene gik til stationen.", "gå", 78.7),
    "fa": ("بچه‌ها به ایستگاه رفتند.", "رفت", 79.3),
    "id": ("Anak-anak berjalan ke stasiun.", "jalan", 78.1),
    "ko": ("아이들이 역까지 걸었다.", "걷+었+다", 80.1),
    "no": ("Barna gikk til stasjonen.", "gå", 85.6),
    "ro": ("Copiii au mers la gară.", "merge", 83.2),
    "sv": ("Barnen gick till stationen.", "gå", 82.1),
    "tr": ("Çocuklar istasyona yürüdü.", "yürü", 62.3),
}
# Korean has thousands of characters, XPOS tags and lemma rules.
MAX_SIZES = {"en": 10_000_000, "en-fast": 10_000_000, "ko": 6_000_000}


def read_test_sentences(listing):
    """Reads the test sentences that a row of `tfparser models` names."""
    filename, count = re.fullmatch(
        r"(\S+)(?:, last (\d+) sentences)?", listing["test_file"]
    ).groups()
    release = "ud-treebanks-v2.16" if listing["lang"] == "en" else "ud-free"
    (path,) = get_real_data_path(release).glob(f"*/{filename}")
    return list(tfparser.read_conllu(path))[-int(count or 0) :]


def compute_raw_las(name, gold):
    return compare_model(tfparser.load(name), gold, raw=True).compute_f1_scores()["LAS"]


def test_every_bundled_model_has_an_accuracy_test():
    assert set(MODEL_NAMES) == {*SMALL_MODELS, "en-accurate", "multi"}


@pytest.mark.parametrize("name", SMALL_MODELS)
def test_small_model_reaches_its_listed_las(name):
    (listing,) = open_model(name).provenance.language_scores
    actual = compute_raw_las(name, read_test_sentences(listing))
    assert actual >= SMALL_MODELS[name][2]
    assert actual == pytest.approx(listing["las"], abs=0.2)  # processors round differently
    assert f"LAS {listing['las']:.2f}" in (locate_model(name).path / "README.md").read_text("utf-8")


def test_accurate_english_model_keeps_its_las_on_300_sentences():
    load_real_backbone()
    gold = list(tfparser.read_conllu(get_real_data_path(ENGLISH_TEST_FILE)))[:300]
    assert compute_raw_las("en-accurate", gold) >= 91.7


def test_package_compresses_to_less_than_90_mb():
    paths = (path for path in (ROOT / "tfparser").rglob("*") if path.is_file())
    sizes = (len(zlib.compress(path.read_bytes(), 1)) for path in paths if path.suffix != ".pyc")
    assert sum(sizes) < 90_000_000


@pytest.mark.parametrize("name", SMALL_MODELS)
def test_small_model_parses_its_language_without_backbone(name, monkeypatch):
    monkeypatch.setenv("TFPARSER_BACKBONE", "nowhere")
    size = sum(path.stat().st_size for path in locate_model(name).path.iterdir())
    assert size <= MAX_SIZES.get(name, 4_000_000)
    text, root_lemma, _ = SMALL_MODELS[name]
    (sentence,) = tfparser.load(name)(text)
    assert (sentence.root.upos, sentence.root.lemma) == ("VERB", root_lemma)
    assert "nsubj" in [word.deprel for word in sentence.root.children]
    assert_valid(sentence.to_conllu())


@pytest.mark.parametrize("name", SMALL_MODELS)
def test_small_model_card_credits_its_text(name):
    card = (locate_model(name).path / "README.md").read_text("utf-8")
    assert "model-labelled" in card and "CC BY-SA 4.0, as its data" in card


@pytest.mark.parametrize("name", MODEL_NAMES)
def test_bundled_model_stores_no_contact_details(name):
    assert find_contact_details(open_model(name)) == []


@pytest.mark.parametrize("name", ["en", "en-fast"])
def test_english_student_stores_no_names_of_its_training_mail(name):
    model = open_model(name)
    stored = json.dumps([model.featurizer.to_json(), model.segmenter_featurizer.to_json()])
    assert "the" in stored and not re.search(r"(?i)enron|kaminski", stored)


def test_parse_uses_english_model_by_default(run_cli):
    (sentence,) = tfparser.load("en")(TEXT)
    assert [(word.lemma, word.upos, word.head, word.deprel) for word in sentence.words] == [
        ("the", "DET", 2, "det"),
        ("man", "NOUN", 3, "nsubj"),
        ("hit", "VERB", 0, "root"),
        ("the", "DET", 5, "det"),
        ("ball", "NOUN", 3, "obj"),
        (".", "PUNCT", 3, "punct"),
    ]
    assert run_cli("parse", f"--text={TEXT}") == format_conllu([sentence])
    assert run_cli("parse", f"--text={TEXT}", "--model=en") == format_conllu([sentence])
    assert_valid(run_cli("parse", "--text=I don’t know, it's John's. See https://example.com!"))


def test_local_model_overrides_bundled_model_only_when_named(model):
    Path("en").mkdir()
    shutil.copy(TRAIN, "en")
    assert open_model("en").path == DEFAULT_MODEL_DIRECTORY
    with pytest.raises(tfparser.ModelError, match="not a tfparser model"):
        open_model("./en")
    shutil.copytree(model, "en", dirs_exist_ok=True)
    assert (open_model("en").path, open_model(None).path) == (Path("en"), DEFAULT_MODEL_DIRECTORY)


def test_fine_tuning_without_steps_keeps_parse_and_credits_of_bundled_model():
    settings = {"epochs": 0, "segmenter_epochs": 0, "grafting": 0}
    trained = tfparser.train("en", train=TRAIN, init_from="en", set=settings)
    assert get_rows(tfparser.load(trained)(TEXT)) == get_rows(tfparser.load()(TEXT))
    for directory in (DEFAULT_MODEL_DIRECTORY, trained):
        card = (directory / "README.md").read_text("utf-8")
        assert "CC BY-SA 4.0. Annotated by Silveira, Natalia;" in card
        assert "The lexicon of LemmInflect" in card


def is_parsed_as_expected(parser, category, text, expected=""):
    """Checks a lemma, a run of tokens, or the sentence boundaries that `¦` marks in `text`."""
    text = text.replace("\\n", "\n")
    document = parser(text.replace("¦", ""))
    words = [word for sentence in document for word in sentence.words]
    if category == "lemma":
        return expected in [f"{word.form}={word.lemma}" for word in words]
    if category == "tokens":
        return f" {expected} " in f" {' '.join(word.form for word in words)} "
    expected_texts = [" ".join(part.split()) for part in re.split("¦|\n\n", text) if part]
    return [sentence.comment("text") for sentence in document] == expected_texts


def test_default_parser_passes_nine_in_ten_english_cases():
    lines = (ROOT / "tests/sample/prose.tsv").read_text("utf-8").splitlines()
    parser = tfparser.load()
    failures = [line for line in lines if not is_parsed_as_expected(parser, *line.split("\t"))]
    assert len(lines) >= 100 and len(failures) <= len(lines) // 10, failures


@pytest.mark.parametrize(
    "case",
    [
        "en|lemma|Give Steven and Mark the keys.|Steven=Steven",
        "en|lemma|A bee stung the dog.|stung=sting",
        "en|lemma|He strummed the guitar.|strummed=strum",
        "en|lemma|Several walruses slept.|walruses=walrus",
        "en|lemma|It was the foggiest day.|foggiest=foggy",
        "en|sentences|We wrote to Cpl. Reyes about vol. 3 of it.",
        "en|sentences|“Mind the step!” warned the guide.",
        "en|sentences|“Is it you?” Hanna asked.",
        "en|sentences|• The tea is ready.\n¦• The cups are clean.",
        "en|sentences|It is made in the U.S. ¦They ship it weekly.",
        "en|sentences|That seems… unwise.",
        "en|tokens|Wait 20–30 seconds.|20 – 30",
        "en|tokens|Edit deploy.yaml first.|deploy.yaml",
        "en|tokens|It lacks vitamin K2 entirely.|K2",
        "de|lemma|Der Koch schneidet das Brot.|schneidet=schneiden",
        "de|sentences|Wir reisen am 3. Juni ab. ¦Das Hotel ist gebucht.",
        "es|lemma|Hablé con Ana y con Van Morrison.|Van=van",
        "es|tokens|Quiero enviárselo esta tarde.|enviar se lo",
        "ja|sentences|「もう寝ます。」¦彼は部屋を出た。",
        "ru|lemma|Она купила кни́гу.|кни́гу=книга",
    ],
)
def test_small_model_finds_lemmas_tokens_and_sentence_ends(case):
    name, *arguments = case.split("|")
    assert is_parsed_as_expected(tfparser.load(name), *arguments)


def test_english_parses_of_news_pass_level_5_of_validator():
    path = get_real_data_path("ud-treebanks-v2.2/UD_English-PUD/en_pud-ud-test.conllu")
    text = "\n\n".join(sentence.comment("text") for sentence in tfparser.read_conllu(path))
    document = tfparser.load("en")(text)
    report = run_program(
        "udvalidate", "--lang=en", "--level=5", "--max-err=0", "-", input=format_conllu(document)
    )
    invalid_ids = set(re.findall(r"Sent (\d+)\]: \[L\d (?!WARNING)", report.stderr))
    assert "***" in report.stderr and len(invalid_ids) <= 0.02 * len(document)


def test_parse_writes_no_telemetry_into_home_directory(tmp_path):
    """ONNX Runtime's telemetry starts by storing a device id there."""
    (home := tmp_path / "home").mkdir()
    result = run_program(
        "python", "-m", "tfparser", "parse", f"--text={TEXT}", env={"HOME": str(home)}
    )
    assert "root" in result.stdout and not list(home.iterdir())
