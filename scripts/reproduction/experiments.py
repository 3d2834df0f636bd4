"""The single-treebank experiments: each model's training data, config and evaluation sets."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from tfparser.config.keys import Config
from tfparser.config.overrides import ConfigOverrides

# The evaluation settings, named after the parser's input. Scores from different settings are not
# comparable. The values are stored in file names and results.
RAW_TEXT, GOLD_WORDS, GOLD_TAGS = "raw", "words", "tags"
# A pseudo-treebank of the available Persian files, since fa_seraji's training file is unavailable.
PERSIAN = "fa"


@dataclass(frozen=True)
class Experiment:
    """A model to train, and the data on which to evaluate it.

    A model that is evaluated on test data selects its epoch on dev data, as `train` does by
    default. One that is evaluated only on dev data uses its last epoch, to avoid a selection bias.

    Attributes:
        name: The name of the run directory.
        treebank: The code of the treebank.
        evaluations: Pairs of a setting and a split.
        preset: The config preset.
        overrides: Config overrides, in the syntax of `--set`.
        release: The UD release.
        subset_size: If set, trains on this many sentences, evenly spaced in the training file.
        is_timed: Whether the run executes alone on all cores, and records its resource usage.
        extra_treebanks: Further treebanks to train on.
        uses_english_lexicon: Whether to train with the lexicon of `scripts.english_lexicon`.
        source: The experiment whose model is the source of the transfer.
        transfer_method: How the source model is used. `"unchanged"` evaluates it without
            training, and the other values are flags of `train`.
    """

    name: str
    treebank: str
    evaluations: tuple[tuple[str, str], ...]
    preset: str = "default"
    overrides: str = ""
    release: str = "2.2"
    subset_size: int | None = None
    is_timed: bool = False
    extra_treebanks: tuple[str, ...] = ()
    uses_english_lexicon: bool = False
    source: Experiment | None = None
    transfer_method: Literal["init_from", "stack_on", "unchanged"] = "init_from"

    @property
    def given_tags(self) -> bool:
        """Whether the model reads gold tags."""
        return any(setting == GOLD_TAGS for setting, _ in self.evaluations)

    @property
    def is_dev_only(self) -> bool:
        """Whether the model is evaluated only on dev data."""
        return all(split == "dev" for _, split in self.evaluations)

    @property
    def config(self) -> Config:
        """The model's complete config."""
        overrides = ConfigOverrides.from_options(self.preset, None, self.overrides, self.given_tags)
        return overrides.build_config(self.source.config if self.source else None)


def build_grid_search(
    treebank: str, subset_size: int, grid: Mapping[str, Sequence[str]]
) -> list[Experiment]:
    """Builds the experiments of a grid search, which use gold tags and are evaluated on dev data.

    Args:
        treebank: The code of the treebank.
        subset_size: The number of training sentences.
        grid: The values to try for each config key.

    Returns:
        One experiment for each combination of values.
    """
    experiments = []
    for values in itertools.product(*grid.values()):
        assignments = [f"{key}={value}" for key, value in zip(grid, values, strict=True)]
        overrides = ",".join(assignments)
        name = f"grid-{treebank}-{subset_size}-{overrides}"
        experiments.append(
            Experiment(name, treebank, GOLD_TAGS_DEV, overrides=overrides, subset_size=subset_size)
        )
    return experiments


# Values for `Experiment.evaluations`.
GOLD_TAGS_DEV = ((GOLD_TAGS, "dev"),)
GOLD_TAGS_TEST = ((GOLD_TAGS, "test"),)
GOLD_WORDS_DEV = ((GOLD_WORDS, "dev"),)
RAW_TEXT_TEST = ((RAW_TEXT, "test"),)
_TEXT_AND_WORDS_TEST = ((RAW_TEXT, "test"), (GOLD_WORDS, "test"))

ENGLISH_GOLD_TAGS = Experiment("en-tags", "en_ewt", GOLD_TAGS_TEST, overrides="epochs=21")
AFRIKAANS_GOLD_TAGS = Experiment("af-tags", "af_afribooms", GOLD_TAGS_TEST)
TURKISH_GOLD_TAGS = Experiment("tr-tags", "tr_imst", GOLD_TAGS_TEST)
GOLD_TAG_EXPERIMENTS = [ENGLISH_GOLD_TAGS, AFRIKAANS_GOLD_TAGS, TURKISH_GOLD_TAGS]
JAF2019_EXPERIMENTS = [
    Experiment("af-jaf2019", "af_afribooms", GOLD_TAGS_TEST, "jaf2019", "epochs=15"),
    Experiment("tr-jaf2019", "tr_imst", GOLD_TAGS_TEST, "jaf2019", "epochs=15"),
]

ENGLISH = Experiment("en", "en_ewt", _TEXT_AND_WORDS_TEST + GOLD_WORDS_DEV, is_timed=True)
AFRIKAANS = Experiment("af", "af_afribooms", _TEXT_AND_WORDS_TEST, is_timed=True)
FRENCH = Experiment("fr", "fr_sequoia", _TEXT_AND_WORDS_TEST)
TURKISH = Experiment("tr", "tr_imst", _TEXT_AND_WORDS_TEST)
VIETNAMESE = Experiment("vi", "vi_vtb", _TEXT_AND_WORDS_TEST)
LATIN = Experiment("la", "la_perseus", _TEXT_AND_WORDS_TEST)
RAW_TEXT_EXPERIMENTS = [ENGLISH, AFRIKAANS, TURKISH, FRENCH, LATIN, VIETNAMESE]
DETAILED_EXPERIMENTS = [ENGLISH, AFRIKAANS, TURKISH, VIETNAMESE]  # reported with all metrics
ACCURATE_EXPERIMENTS = [
    Experiment(
        f"{baseline.name}-accurate",
        baseline.treebank,
        _TEXT_AND_WORDS_TEST,
        "accurate",
        is_timed=baseline.is_timed,
    )
    for baseline in RAW_TEXT_EXPERIMENTS
]
ENGLISH_ACCURATE = ACCURATE_EXPERIMENTS[0]
ENGLISH_WITH_LEXICON = Experiment(
    "en-bundled",
    "en_ewt",
    ((RAW_TEXT, "dev"), (RAW_TEXT, "test")),
    release="2.16",
    overrides="epochs=45",
    uses_english_lexicon=True,
)
BHAT2018_EXPERIMENTS = [
    Experiment(f"{treebank[:2]}-bhat2018", treebank, _TEXT_AND_WORDS_TEST, "bhat2018")
    for treebank in ("af_afribooms", "tr_imst", "vi_vtb")
]
