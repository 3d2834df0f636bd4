"""Builds the multilingual model's tables in docs/results.md."""

import math
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import tfparser
from scripts.markdown_tables import Row, Rows
from scripts.multilingual.udpipe_scores import UDPIPE_LAS
from scripts.reproduction.transfer_tables import LOW_RESOURCE_SHARED_TASK_LAS
from tfparser.api import open_model
from tfparser.evaluation.metrics import Comparison
from tfparser.storage.bundled_models import MULTI
from tfparser.treebanks.catalogue import get_language_names
from tfparser.treebanks.sources import find_source

LANGUAGES_TABLE, MEANS_TABLE = "languages", "language-means"
UNSEEN_LANGUAGES_TABLE = "unseen-languages"

_HEADER = ("Language", "Words, 1000s", "LAS", "UDPipe 2")
_BLOCK_COUNT = 2  # the table is printed in this many blocks, side by side
_METRICS = ("Words", "UPOS", "LAS")
_MIN_TRAINING_WORDS = 10_000


class _LanguageScore(NamedTuple):
    language: str
    training_words: int
    las: float
    udpipe_las: float | None


def build_language_rows() -> Rows:
    """Yields each language's training words and test LAS, in descending order of LAS."""
    entries: list[Row] = [
        (score.language, f"{score.training_words / 1000:.0f}", score.las, score.udpipe_las or "")
        for score in _read_language_scores()
    ]
    row_count = math.ceil(len(entries) / _BLOCK_COUNT)
    yield _HEADER * _BLOCK_COUNT
    for index in range(row_count):
        cells = [cell for entry in entries[index::row_count] for cell in entry]
        yield cells + [""] * (len(_HEADER) * _BLOCK_COUNT - len(cells))


def build_mean_rows() -> Rows:
    """Yields the mean test LAS of three groups of languages."""
    scores = _read_language_scores()
    yield "Languages", "Count", "Mean LAS", "UDPipe 2", "Ahead of UDPipe 2"
    for name, min_words in (
        ("All training languages", 1),
        (f"With at least {_MIN_TRAINING_WORDS:,} training words", _MIN_TRAINING_WORDS),
    ):
        group = [score.las for score in scores if score.training_words >= min_words]
        yield name, str(len(group)), fmean(group), "", ""
    pairs = [(score.las, score.udpipe_las) for score in scores if score.udpipe_las]
    means = map(fmean, zip(*pairs, strict=True))
    lead_count = sum(las > udpipe_las for las, udpipe_las in pairs)
    yield "With a score of UDPipe 2", str(len(pairs)), *means, str(lead_count)


def _read_language_scores() -> list[_LanguageScore]:
    rows = sorted(open_model(MULTI).provenance.language_scores, key=lambda row: -row["las"])
    return [
        _LanguageScore(
            get_language_names()[row["lang"]],
            row["training_words"],
            row["las"],
            UDPIPE_LAS.get(row["test_file"].removesuffix("-ud-test.conllu")),
        )
        for row in rows
    ]


def build_unseen_language_rows(releases: Path, runs: Path) -> Rows:
    """Scores `multi` on the low-resource languages of UD 2.2, before and after fine-tuning.

    Args:
        releases: The directory that holds `ud-treebanks-v2.2`.
        runs: The directory for the fine-tuned models.
    """
    yield "Treebank", "Training sentences", *_METRICS, "LAS, best of 2018"
    release = releases / "ud-treebanks-v2.2"
    for name, (*_, best_las) in LOW_RESOURCE_SHARED_TASK_LAS.items():
        files = find_source(name, None, release, release).files
        (test_path,) = files["test"]
        models: dict[int, str | Path] = {0: MULTI}
        for train_path in files.get("train", ()):
            sentence_count = len(list(tfparser.read_conllu(train_path)))
            models[sentence_count] = tfparser.train(
                train=train_path, init_from=MULTI, out=runs / name, overwrite=True
            )
        for sentence_count, model in models.items():
            document = tfparser.load(model)(test_path.with_suffix(".txt").read_text("utf-8"))
            scores = Comparison(tfparser.read_conllu(test_path), document).compute_f1_scores(
                _METRICS
            )
            yield name, str(sentence_count), *scores.values(), best_las
