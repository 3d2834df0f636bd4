"""Splits the plain text and the free treebanks into training, tuning and test sentences."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

TRAIN, TUNE, TEST = "train", "tune", "test"
NORWEGIAN, NYNORSK = "no", "nn"

type Splits = dict[str, list[str]]

_MAX_FILE_CHARACTERS = 700_000
_SENTENCE_BREAK = re.compile(r"(?<=[^\W\d_]{3}[.!?])\s+(?=\W?[^\Wa-z\d])|(?<=[。！？])")
_TEXT_COMMENT = re.compile(r"^# text = (.*)", re.MULTILINE)
_EXCLUDED_TEXT = "masc-"  # its licence is unconfirmed
_PARTLY_TRANSLATED_TEXT = "opensource-guide.txt"  # its last chapters are English in every language


def read_plain_text(data_directory: Path) -> dict[str, list[Splits]]:
    """Returns the splits of each file in `data_directory / "text"`, by language."""
    files = defaultdict(list)
    for path in sorted(data_directory.glob("text/*/*.txt")):
        if not path.name.startswith(_EXCLUDED_TEXT):
            files[path.parent.name].append(_split_text_file(path))
    return files


def read_treebanks(data_directory: Path) -> dict[str, list[Splits]]:
    """Returns the splits of each treebank in `data_directory / "ud-free"`, by language.

    A test file is used for training only if its language has no other text. Its last fifth is
    then the test split, as it is for the multilingual model.
    """
    paths = sorted(data_directory.glob("ud-free/*/*.conllu"))
    languages_with_training_data = {
        *(_get_language(path) for path in paths if not path.stem.endswith("-test")),
        *(path.name for path in data_directory.glob("text/*")),
    }
    treebanks = defaultdict(list)
    for path in paths:
        language, sentences = _get_language(path), _TEXT_COMMENT.findall(path.read_text("utf-8"))
        if not path.stem.endswith("-test"):
            splits = _split_sentences(sentences, 0.9, 1)
        elif language in languages_with_training_data:
            splits = _split_sentences(sentences, 0, 0)
        else:
            splits = _split_sentences(sentences, 0.7, 0.8)
        treebanks[language].append(splits)
    return treebanks


def _get_language(path: Path) -> str:
    return NYNORSK if path.name.startswith("no_nynorsk") else path.name.partition("_")[0]


def _split_text_file(path: Path) -> Splits:
    text = path.read_text("utf-8")
    if path.name == _PARTLY_TRANSLATED_TEXT:
        return {TRAIN: list(_iterate_sentences(text[: len(text) // 2])), TUNE: [], TEST: []}
    if not path.name.endswith(".lines.txt"):
        return _split_sentences(list(_iterate_sentences(text[:_MAX_FILE_CHARACTERS])), 0.8, 0.9)
    lines = text.splitlines()
    if path.name.startswith("commonvoice"):  # may be sorted alphabetically
        lines = [line for start in range(10) for line in lines[start::10]]
    return _split_sentences(lines, 0.8, 0.9)


def _iterate_sentences(text: str) -> Iterator[str]:
    for paragraph in text.split("\n\n"):
        yield from filter(None, _SENTENCE_BREAK.split(" ".join(paragraph.split())))


def _split_sentences(sentences: list[str], tune_start: float, test_start: float) -> Splits:
    """Splits `sentences` at the fractions `tune_start` and `test_start` of their number."""
    tune_index = round(tune_start * len(sentences))
    test_index = round(test_start * len(sentences))
    return {
        TRAIN: sentences[:tune_index],
        TUNE: sentences[tune_index:test_index],
        TEST: sentences[test_index:],
    }
