"""The transfer experiments, in which a model also learns from other treebanks."""

from dataclasses import replace

from scripts.reproduction.experiments import (
    AFRIKAANS_GOLD_TAGS,
    ENGLISH,
    ENGLISH_GOLD_TAGS,
    ENGLISH_WITH_LEXICON,
    FRENCH,
    GOLD_TAGS,
    GOLD_TAGS_DEV,
    GOLD_TAGS_TEST,
    GOLD_WORDS_DEV,
    PERSIAN,
    RAW_TEXT,
    RAW_TEXT_TEST,
    TURKISH_GOLD_TAGS,
    Experiment,
)

SEEDS = (1, 2, 3)
NO_SOURCE_NAME = "nothing"  # stored in run names, and shown in tables

_NO_SEGMENTER = "segmenter=none"

_PERSIAN_GOLD_TAGS = Experiment("fa-tags", PERSIAN, GOLD_TAGS_DEV, overrides="epochs=15")
_BACKOFF = Experiment(
    "backoff",
    PERSIAN,
    GOLD_WORDS_DEV,
    "backoff",
    "epochs=6,segmenter_epochs=2",
    extra_treebanks=("en_ewt", "tr_imst", "fr_sequoia", "af_afribooms", "la_perseus"),
)
_JOINT_ENGLISH = Experiment(
    "en_gum-joint",
    "en_gum",
    GOLD_WORDS_DEV,
    overrides=f"{_NO_SEGMENTER},epochs=8",
    extra_treebanks=("en_lines", "en_ewt"),
)
_JOINT_FRENCH = Experiment(
    "fr_spoken-joint",
    "fr_spoken",
    GOLD_WORDS_DEV,
    overrides=f"{_NO_SEGMENTER},epochs=20",
    extra_treebanks=("fr_sequoia",),
)


def _build_low_resource_experiments(
    treebank: str, setting: str, source: Experiment | None
) -> list[Experiment]:
    """Returns one experiment for each seed, since scores on a tiny treebank vary widely."""
    name = f"{treebank}-{setting}-from-{source.name if source else NO_SOURCE_NAME}"
    evaluations = ((setting, "test"),)
    return [
        Experiment(f"{name}-{seed}", treebank, evaluations, overrides=f"seed={seed}", source=source)
        for seed in SEEDS
    ]


def _build_domain_experiments(
    treebank: str, source: Experiment, joint: Experiment
) -> list[Experiment]:
    """Returns the baseline, the stacked, the fine-tuned and the jointly trained experiment."""
    baseline = Experiment(f"{treebank}-alone", treebank, GOLD_WORDS_DEV, overrides=_NO_SEGMENTER)
    stacked = replace(
        baseline, name=f"{treebank}-stacked", source=source, transfer_method="stack_on"
    )
    fine_tuned = replace(baseline, name=f"{treebank}-tuned", source=source)
    if joint.treebank != treebank:
        joint = replace(
            baseline, name=f"{treebank}-joint", source=joint, transfer_method="unchanged"
        )
    return [baseline, stacked, fine_tuned, joint]


GOLD_TAG_TRANSFER_EXPERIMENTS = [
    AFRIKAANS_GOLD_TAGS,
    Experiment("af-tags-from-en", "af_afribooms", GOLD_TAGS_TEST, source=ENGLISH_GOLD_TAGS),
    *(
        experiment
        for treebank, sources in (
            ("kk_ktb", (None, TURKISH_GOLD_TAGS, ENGLISH_GOLD_TAGS)),
            ("kmr_mg", (None, _PERSIAN_GOLD_TAGS)),
        )
        for source in sources
        for experiment in _build_low_resource_experiments(treebank, GOLD_TAGS, source)
    ),
]
RAW_TEXT_TRANSFER_EXPERIMENTS = [
    experiment
    for treebank in ("kk_ktb", "kmr_mg", "hsb_ufal")
    for source in (None, ENGLISH_WITH_LEXICON, _BACKOFF)
    for experiment in _build_low_resource_experiments(treebank, RAW_TEXT, source)
]
ZERO_SHOT_EXPERIMENTS = [
    Experiment(
        f"{treebank}-backoff", treebank, RAW_TEXT_TEST, source=_BACKOFF, transfer_method="unchanged"
    )
    for treebank in ("br_keb", "fo_oft")
]
DOMAIN_EXPERIMENTS = [
    *_build_domain_experiments("en_gum", ENGLISH, _JOINT_ENGLISH),
    *_build_domain_experiments("en_lines", ENGLISH, _JOINT_ENGLISH),
    *_build_domain_experiments("fr_spoken", FRENCH, _JOINT_FRENCH),
]
