"""The systems that the benchmark compares: the bundled models, spaCy and UDPipe."""

from collections.abc import Mapping
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from scripts.benchmarking import adapters
from scripts.benchmarking.measurement import System
from scripts.benchmarking.texts import TextSource, take_words
from tfparser import Sentence, TfparserError, read_conllu
from tfparser.storage.bundled_models import ENGLISH

BASELINE_NAMES = ("spaCy, 1 process", "spaCy, 2 processes")
STUDENT_WORD_COUNTS = dict.fromkeys(["de", "fr", "ja"], 50_000)
ACCURATE_WORD_COUNTS = dict.fromkeys(["en-accurate", "de-accurate"], 5_000)

_ENGLISH_WORD_COUNT = 150_000
_SLOW_SYSTEM_WORD_COUNT = 20_000
_UDPIPE_TRAINING_WORD_COUNT = 30_000
_SPACY_MODEL = "en_core_web_sm"


def build_english_systems(
    source: TextSource, spacy_path: Path | None, work_directory: Path
) -> list[System]:
    """Builds the comparison of the small English models with spaCy and UDPipe.

    Args:
        source: Provides the text and the treebank.
        spacy_path: The directory of spaCy's model, or `None` if it is installed as a package.
        work_directory: The directory in which the UDPipe model is stored.

    Returns:
        The systems. The slow ones parse only the start of the text.

    Raises:
        TfparserError: If spaCy's model is missing, or there is no unseen English text.
    """
    spacy_options = {"model": spacy_path or _find_spacy_model()}
    sentences = source.load_unseen_sentences(ENGLISH, _ENGLISH_WORD_COUNT)
    sample = take_words(sentences, source.scale_count(_SLOW_SYSTEM_WORD_COUNT))
    test_path = source.get_english_path("test")
    default = _build_tfparser_system(ENGLISH, sentences, test_path)
    float32_options = {"model": ENGLISH, "precision": "float32"}
    udpipe_options = {"model": _prepare_udpipe_model(source, work_directory)}
    return [
        default,
        _build_tfparser_system("en-fast", sentences, test_path),
        replace(default, name=f"{default.name}, 1 thread", test_path=None, is_multithreaded=False),
        replace(
            default, name=f"{default.name}, float32", options=float32_options, sentences=sample
        ),
        *(
            System(name, adapters.SPACY, spacy_options | {"process_count": count}, sentences)
            for count, name in enumerate(BASELINE_NAMES, 1)
        ),
        System("spaCy with lemmas, 1 process", adapters.SPACY_WITH_LEMMAS, spacy_options, sample),
        System("UDPipe 1", adapters.UDPIPE, udpipe_options, sample),
    ]


def build_bundled_systems(word_counts: Mapping[str, int], source: TextSource) -> list[System]:
    """Builds a system for each model name in `word_counts`, with that many words from `source`."""
    return [
        _build_tfparser_system(name, source.load_unseen_sentences(name.split("-")[0], word_count))
        for name, word_count in word_counts.items()
    ]


def _build_tfparser_system(
    model_name: str, sentences: list[Sentence], test_path: Path | None = None
) -> System:
    name, options = f"tfparser {model_name}", {"model": model_name}
    return System(name, adapters.TFPARSER, options, sentences, test_path, is_multithreaded=True)


def _prepare_udpipe_model(source: TextSource, work_directory: Path) -> Path:
    """Returns the path of the UDPipe model, which is trained on first use."""
    from scripts.benchmarking.adapters.udpipe import train_model  # requires the extra `benchmark`

    model_path = work_directory / "english.udpipe"
    if not model_path.exists():
        sentences = read_conllu(source.get_english_path("train"))
        sample = take_words(sentences, _UDPIPE_TRAINING_WORD_COUNT)
        train_model("".join(map(Sentence.to_conllu, sample)), model_path)
    return model_path


def _find_spacy_model() -> Path:
    if (package := find_spec(_SPACY_MODEL)) and package.origin:
        return next(Path(package.origin).parent.glob(f"{_SPACY_MODEL}-*"))
    raise TfparserError(f"Run `python -m spacy download {_SPACY_MODEL}`, or set --spacy_model.")
