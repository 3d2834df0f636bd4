"""The single-treebank tables of docs/results.md. Each generator yields a header, then the rows."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from scripts.markdown_tables import Rows
from scripts.reproduction import experiments
from scripts.reproduction.experiments import GOLD_TAGS, GOLD_WORDS, RAW_TEXT, Experiment
from scripts.reproduction.runner import Run
from tfparser import read_conllu
from tfparser.evaluation.analysis import score_by_distance
from tfparser.evaluation.metrics import Comparison

# UAS and LAS in Table 8 of Jaf and Calder (2019).
_JAF2019_SCORES = {
    "en_ewt": (80.70, 65.95),
    "af_afribooms": (66.95, 51.44),
    "tr_imst": (54.72, 38.05),
}
# LAS in the CoNLL 2018 shared task: UDPipe 1.2, Bhat et al., and the best system.
_SHARED_TASK_LAS = {
    "en_ewt": (77.56, 81.52, 84.57),
    "af_afribooms": (77.88, 83.07, 85.47),
    "tr_imst": (54.04, 62.64, 66.44),
    "fr_sequoia": (81.12, 88.11, 89.89),
    "la_perseus": (47.61, 60.28, 72.63),
    "vi_vtb": (39.63, 38.99, 55.22),
}
_STANFORD_OUTPUT_PATH = "conll18-outputs/Stanford-18/en_ewt.conllu"
_CONFIDENCE_THRESHOLDS = (0.5, 0.7, 0.9, 0.99)


class ResultTable(NamedTuple):
    """A table of docs/results.md.

    Attributes:
        generate_rows: Yields the header and the rows, given the finished runs of `experiments`.
        experiments: The experiments whose results the table shows.
    """

    generate_rows: Callable[[Sequence[Run]], Rows]
    experiments: list[Experiment]


def generate_raw_text_rows(runs: Sequence[Run]) -> Rows:
    """Compares the LAS of `runs` from raw text with the CoNLL 2018 shared task."""
    yield "Treebank", "Preset", "tfparser", "UDPipe 1.2", "Bhat et al.", "Best of 2018"
    for run in runs:
        treebank, las = run.experiment.treebank, run.get_scores(RAW_TEXT)["LAS"]
        yield treebank, run.experiment.preset, las, *_SHARED_TASK_LAS[treebank]


def generate_accurate_rows(runs: Sequence[Run]) -> Rows:
    """Lists the scores of `runs` from raw text, beside the best LAS of the shared task."""
    metrics = ["Sentences", "Words", "UPOS", "UFeats", "Lemmas", "UAS", "LAS"]
    yield "Treebank", *metrics, "LAS, best of 2018", "LAS from gold words"
    for run in runs:
        treebank, scores = run.experiment.treebank, run.get_scores(RAW_TEXT)
        reference_scores = _SHARED_TASK_LAS[treebank][-1], run.get_scores(GOLD_WORDS)["LAS"]
        yield treebank, *(scores[metric] for metric in metrics), *reference_scores


def generate_all_metrics_rows(runs: Sequence[Run]) -> Rows:
    """Lists the scores of `runs` from raw text, on the metrics other than LAS."""
    metrics = ["Sentences", "Words", "UPOS", "XPOS", "UFeats", "Lemmas", "UAS", "MLAS", "BLEX"]
    yield "Treebank", *metrics
    for run in runs:
        scores = run.get_scores(RAW_TEXT)
        yield run.experiment.treebank, *(scores[metric] for metric in metrics)


def generate_gold_words_rows(runs: Sequence[Run]) -> Rows:
    """Lists the scores of `runs` from gold words, and the LAS that segmentation errors cost."""
    yield "Treebank", "UPOS", "UAS", "LAS", "LAS lost from raw text"
    for run in runs:
        scores = run.get_scores(GOLD_WORDS)
        las_loss = scores["LAS"] - run.get_scores(RAW_TEXT)["LAS"]
        yield run.experiment.treebank, scores["UPOS"], scores["UAS"], scores["LAS"], las_loss


def generate_gold_tags_rows(runs: Sequence[Run]) -> Rows:
    """Compares the scores of `runs` from gold tags with those of Jaf and Calder (2019)."""
    yield "Treebank", "Preset", "UAS", "LAS", "UAS, paper", "LAS, paper"
    for run in sorted(runs, key=lambda run: run.experiment.treebank):
        treebank, scores = run.experiment.treebank, run.get_scores(GOLD_TAGS)
        published_scores = _JAF2019_SCORES[treebank]
        yield treebank, run.experiment.preset, scores["UAS"], scores["LAS"], *published_scores


def generate_distance_rows(runs: Sequence[Run]) -> Rows:
    """Compares the only one of `runs` with Stanford's shared task output, by arc length."""
    (run,) = runs
    gold = read_conllu(run.data.prepare_gold_file("test"))
    stanford_output = read_conllu(run.releases_directory / _STANFORD_OUTPUT_PATH)
    reference_scores = score_by_distance(Comparison(gold, stanford_output))
    yield "Distance", "Gold arcs", "P", "R", "F1", "P, Stanford", "R, Stanford", "F1, Stanford"
    for distance, actual in score_by_distance(run.compare_with_gold(RAW_TEXT, "test")).items():
        reference = reference_scores[distance]
        yield (
            distance,
            f"{actual.gold:,}",
            *(actual.precision, actual.recall, actual.f1),
            *(reference.precision, reference.recall, reference.f1),
        )


def generate_confidence_rows(runs: Sequence[Run]) -> Rows:
    """Shows how well a low confidence predicts a wrong arc, for the only one of `runs`."""
    (run,) = runs
    comparison = run.compare_with_gold(GOLD_WORDS, "dev")
    misc_values = comparison.system["misc"][comparison.system_indices[comparison.is_aligned]]
    confidence = np.array([float(misc.rpartition("=")[2]) for misc in misc_values])
    is_wrong = ~comparison.has_correct_arc[comparison.is_aligned]
    yield "Confidence below", "% of all words", "% of them wrong", "% of all errors"
    for threshold in _CONFIDENCE_THRESHOLDS:
        is_flagged = confidence < threshold
        fractions = is_flagged.mean(), is_wrong[is_flagged].mean(), is_flagged[is_wrong].mean()
        yield str(threshold), *(f"{100 * fraction:.0f}" for fraction in fractions)


def generate_grid_rows(runs: Sequence[Run]) -> Rows:
    """Lists the overrides of `runs`, by decreasing dev LAS."""
    yield "Settings", "UAS", "LAS"
    for run in sorted(runs, key=lambda run: -run.get_scores(GOLD_TAGS, "dev")["LAS"]):
        scores = run.get_scores(GOLD_TAGS, "dev")
        yield f"`{run.experiment.overrides}`", scores["UAS"], scores["LAS"]


# The keys are stored as table markers in docs/results.md.
TABLES = {
    "raw-text": ResultTable(
        generate_raw_text_rows, experiments.RAW_TEXT_EXPERIMENTS + experiments.BHAT2018_EXPERIMENTS
    ),
    "accurate": ResultTable(generate_accurate_rows, experiments.ACCURATE_EXPERIMENTS),
    "all-metrics": ResultTable(generate_all_metrics_rows, experiments.DETAILED_EXPERIMENTS),
    "gold-words": ResultTable(generate_gold_words_rows, experiments.DETAILED_EXPERIMENTS),
    "gold-tags": ResultTable(
        generate_gold_tags_rows, experiments.GOLD_TAG_EXPERIMENTS + experiments.JAF2019_EXPERIMENTS
    ),
    "distance": ResultTable(generate_distance_rows, [experiments.ENGLISH]),
    "confidence": ResultTable(generate_confidence_rows, [experiments.ENGLISH]),
}
