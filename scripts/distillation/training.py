"""Trains the English teacher and the students. An interrupted run resumes."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import tfparser
from scripts.distillation.recipes import TEACHER_SETTINGS, StudentRecipe
from scripts.distillation.text import write_training_text
from scripts.english_lexicon import write_lexicon
from scripts.multilingual.training import train_or_resume
from scripts.multilingual.treebanks import Treebank, build_corpora
from tfparser.api import open_model
from tfparser.config.overrides import ConfigOverrides
from tfparser.storage.bundled_models import ENGLISH, MULTI, format_accurate_name
from tfparser.training.checkpoints import get_checkpoint_directory
from tfparser.training.data.corpora import TrainingData, load_treebanks
from tfparser.training.distillation.annotation import annotate_text
from tfparser.training.distillation.pseudo_labels import add_pseudo_labels, list_teacher_sources
from tfparser.training.recipes import get_recipe
from tfparser.utils.files import DEFAULT_ENCODING
from tfparser.utils.runtime import prepare_tensorflow

_ENGLISH_RELEASE = "ud-treebanks-v2.16"


def train_english_teacher(
    releases: Path, output_directory: Path, overrides: Mapping[str, Any]
) -> None:
    """Fine-tunes `multi` on en_ewt from `releases`, with `overrides` on top of the recipe."""
    tfparser.train(
        ENGLISH,
        treebank="en_ewt",
        ud_dir=releases / _ENGLISH_RELEASE,
        init_from=MULTI,
        set={**TEACHER_SETTINGS, **overrides},
        out=output_directory,
        resume=get_checkpoint_directory(output_directory).exists(),
    )


def train_student(
    student: StudentRecipe,
    treebanks: Sequence[Treebank],
    releases: Path,
    output_directory: Path,
    overrides: Mapping[str, Any],
) -> None:
    """Trains a student on gold sentences and on text that its teacher annotates.

    Args:
        student: The recipe.
        treebanks: The treebanks of its language, with the main one first.
        releases: The directory that holds the treebanks and `text/`.
        output_directory: Where to write the model. The annotations are cached beside it.
        overrides: Config values that replace those of the recipe.
    """
    prepare_tensorflow()  # reading a treebank imports TensorFlow
    data = _load_student_data(student, treebanks, releases, output_directory.parent)
    settings = ConfigOverrides.from_options(settings={**student.settings, **overrides})
    train_or_resume(data, settings.build_config(recipe=get_recipe(data, None)), output_directory)


def _load_student_data(
    student: StudentRecipe, treebanks: Sequence[Treebank], releases: Path, runs: Path
) -> TrainingData:
    """Only English has dev data. The other students train on all of their teacher's treebanks."""
    if student.language == ENGLISH:
        data = TrainingData(load_treebanks(["en_ewt"], None, None, releases / _ENGLISH_RELEASE))
        lexicon_path = write_lexicon(runs / "lexicon.tsv")
        data = data.remove_dev_leaks().load_lexicon(lexicon_path, DEFAULT_ENCODING)
    else:
        data = TrainingData(build_corpora(treebanks))
    teacher_name = format_accurate_name(student.language)
    inputs, sources = write_training_text(student.language, student.shard_counts, releases, runs)
    parses = annotate_text(
        tfparser.load(teacher_name), inputs, DEFAULT_ENCODING, runs / "annotations"
    )
    teacher = open_model(teacher_name)
    return add_pseudo_labels(
        data, parses, teacher, sources + list_teacher_sources(teacher, teacher_name)
    )
