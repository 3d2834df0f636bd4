"""The transfer tables of docs/results.md. Each generator yields a header, then the rows."""

import statistics
from collections.abc import Iterator, Sequence
from itertools import groupby

from scripts.markdown_tables import Rows
from scripts.reproduction import transfer_experiments as experiments
from scripts.reproduction.experiments import GOLD_TAGS, GOLD_WORDS, RAW_TEXT
from scripts.reproduction.runner import Run
from scripts.reproduction.tables import ResultTable
from scripts.reproduction.transfer_experiments import NO_SOURCE_NAME

# LAS in the CoNLL 2018 shared task: UDPipe 1.2, Bhat et al., and the best system.
LOW_RESOURCE_SHARED_TASK_LAS = {
    "kk_ktb": (24.21, 7.10, 31.93),
    "kmr_mg": (23.92, 9.39, 30.41),
    "hsb_ufal": (23.64, 46.42, 46.42),
    "br_keb": (10.25, 14.15, 38.64),
    "fo_oft": (25.19, 44.51, 49.43),
}
# UAS and LAS in Table 10 of Jaf and Calder (2019), by treebank and source.
_JAF2019_SCORES = {
    ("af_afribooms", NO_SOURCE_NAME): (66.59, 51.44),
    ("af_afribooms", "en"): (80.33, 56.27),
    ("kk_ktb", NO_SOURCE_NAME): (52.96, 29.84),
    ("kk_ktb", "tr"): (52.13, 32.26),
    ("kk_ktb", "en"): (60.96, 36.78),
    ("kmr_mg", NO_SOURCE_NAME): (53.68, 35.91),
    ("kmr_mg", "fa"): (60.24, 56.59),
}
# Dev LAS in Table 3 of Bhat et al. (2018), without and with stacking.
_BHAT2018_LAS = {"en_gum": (83.53, 85.47), "en_lines": (80.16, 81.70), "fr_spoken": (74.96, 79.82)}


def generate_gold_tags_rows(runs: Sequence[Run]) -> Rows:
    """Compares the mean scores of `runs` from gold tags with those of Jaf and Calder (2019)."""
    yield "Treebank", "Starts from", "UAS", "LAS", "UAS, paper", "LAS, paper"
    for (treebank, source_name), seed_runs in _group_by_treebank_and_source(runs):
        means = (_format_mean_score(seed_runs, GOLD_TAGS, metric) for metric in ("UAS", "LAS"))
        yield treebank, source_name, *means, *_JAF2019_SCORES[treebank, source_name]


def generate_raw_text_rows(runs: Sequence[Run]) -> Rows:
    """Compares the mean scores of `runs` from raw text with the CoNLL 2018 shared task."""
    metrics = "Words", "UPOS", "LAS"
    yield "Treebank", "Starts from", *metrics, "UDPipe 1.2", "Bhat et al.", "Best of 2018"
    for (treebank, source_name), seed_runs in _group_by_treebank_and_source(runs):
        means = (_format_mean_score(seed_runs, RAW_TEXT, metric) for metric in metrics)
        yield treebank, source_name, *means, *LOW_RESOURCE_SHARED_TASK_LAS[treebank]


def generate_domain_rows(runs: Sequence[Run]) -> Rows:
    """Compares the dev LAS of each transfer method in `runs` with Bhat et al. (2018)."""
    methods = "Alone", "`--stack_on`", "`--init_from`", "Joint"
    yield "Treebank", *methods, "Alone, paper", "Stacked, paper"
    for treebank, treebank_runs in groupby(runs, lambda run: run.experiment.treebank):
        scores = (run.get_scores(GOLD_WORDS, "dev")["LAS"] for run in treebank_runs)
        yield treebank, *scores, *_BHAT2018_LAS[treebank]


def _group_by_treebank_and_source(
    runs: Sequence[Run],
) -> Iterator[tuple[tuple[str, str], list[Run]]]:
    def get_key(run: Run) -> tuple[str, str]:
        source = run.experiment.source
        source_name = source.name.removesuffix("-tags") if source else NO_SOURCE_NAME
        return run.experiment.treebank, source_name

    return ((key, list(seed_runs)) for key, seed_runs in groupby(runs, get_key))


def _format_mean_score(runs: Sequence[Run], setting: str, metric: str) -> str:
    """Returns the mean over `runs`, and the standard deviation if there are several."""
    scores = [run.get_scores(setting)[metric] for run in runs]
    deviation = f" ± {statistics.stdev(scores):.2f}" if len(scores) > 1 else ""
    return f"{statistics.mean(scores):.2f}{deviation}"


# The keys are stored as table markers in docs/results.md.
TABLES = {
    "transfer-tags": ResultTable(
        generate_gold_tags_rows, experiments.GOLD_TAG_TRANSFER_EXPERIMENTS
    ),
    "transfer-raw": ResultTable(generate_raw_text_rows, experiments.RAW_TEXT_TRANSFER_EXPERIMENTS),
    "no-data": ResultTable(generate_raw_text_rows, experiments.ZERO_SHOT_EXPERIMENTS),
    "domains": ResultTable(generate_domain_rows, experiments.DOMAIN_EXPERIMENTS),
}
