"""Trains a bundled model, scores it, writes it into the package, and updates its table.

An interrupted run resumes, and a finished one is only scored and written again.
"""

import argparse
from pathlib import Path

from scripts.distillation.packing import pack_model
from scripts.distillation.recipes import ENGLISH_TEACHER, STUDENTS
from scripts.distillation.tables import SMALL_MODELS_TABLE, build_small_model_rows
from scripts.distillation.training import train_english_teacher, train_student
from scripts.markdown_tables import update_table
from scripts.multilingual.treebanks import load_treebanks
from scripts.reproduction.runner import add_directory_flags
from tfparser.config.overrides import parse_settings
from tfparser.storage.bundled_models import BUNDLED_DIRECTORY
from tfparser.storage.model_directory import ModelDirectory


def main() -> None:
    """Runs the script with the arguments of the command line."""
    flags = argparse.ArgumentParser("python -m scripts.distillation", description=__doc__)
    flags.add_argument("name", choices=[ENGLISH_TEACHER, *STUDENTS])
    add_directory_flags(flags)
    flags.add_argument("--set", default="", help="config values, as `train` takes them")
    flags.add_argument("--out", type=Path, help="write the model here, and update no table")
    flags.add_argument("--markdown_file", type=Path, default=Path("docs/results.md"))
    options = flags.parse_args()
    language, overrides = options.name.partition("-")[0], parse_settings(options.set)
    treebanks = load_treebanks(options.releases, [language])[language]
    trained_directory = options.runs / options.name
    if not trained_directory.exists():
        options.runs.mkdir(parents=True, exist_ok=True)
        if options.name == ENGLISH_TEACHER:
            train_english_teacher(options.releases, trained_directory, overrides)
        else:
            recipe = STUDENTS[options.name]
            train_student(recipe, treebanks, options.releases, trained_directory, overrides)
    directory = options.out or BUNDLED_DIRECTORY / options.name
    model = pack_model(ModelDirectory.open(trained_directory), treebanks, directory)
    print(options.name, model.provenance.test_scores)
    if not options.out:
        update_table(options.markdown_file, SMALL_MODELS_TABLE, build_small_model_rows())


if __name__ == "__main__":
    main()
