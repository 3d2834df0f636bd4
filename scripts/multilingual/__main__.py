"""Trains the multilingual model, scores it, writes it into the package, and updates its tables.

An interrupted run resumes, and a finished one is only scored and written again.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from scripts.markdown_tables import update_table
from scripts.multilingual import tables
from scripts.multilingual.packing import (
    TreebanksByLanguage,
    fit_language_tables,
    rewrite_model,
    score_language,
    write_bundled_model,
)
from scripts.multilingual.pooling import pool_by_language
from scripts.multilingual.training import train_multilingual
from scripts.multilingual.treebanks import UNSEEN_LANGUAGES, load_treebanks
from scripts.reproduction.runner import add_directory_flags
from tfparser.config.overrides import parse_settings
from tfparser.storage.bundled_models import BUNDLED_DIRECTORY, MULTI
from tfparser.storage.model_directory import ModelDirectory


def main() -> None:
    """Runs the script with the arguments of the command line."""
    flags = argparse.ArgumentParser("python -m scripts.multilingual", description=__doc__)
    add_directory_flags(flags)
    flags.add_argument("--tables", action="store_true", help="only update the tables")
    flags.add_argument("--languages", nargs="+", help="train on these languages only")
    flags.add_argument("--set", default="", help="config values, as `train` takes them")
    flags.add_argument(
        "--start", type=Path, default=BUNDLED_DIRECTORY / MULTI, help="the initial weights"
    )
    flags.add_argument("--out", type=Path, help="write the model here, and update no table")
    flags.add_argument("--markdown_file", type=Path, default=Path("docs/results.md"))
    options = flags.parse_args()
    if not options.tables:
        data = load_treebanks(options.releases, options.languages)
        trained_directory = options.runs / MULTI
        if not trained_directory.exists():
            start_model, overrides = ModelDirectory.open(options.start), parse_settings(options.set)
            train_multilingual(_drop_unseen(data), start_model, trained_directory, overrides)
        pack_model(
            ModelDirectory.open(trained_directory), data, options.out or BUNDLED_DIRECTORY / MULTI
        )
    if not options.out:
        update_table(options.markdown_file, tables.LANGUAGES_TABLE, tables.build_language_rows())
        update_table(options.markdown_file, tables.MEANS_TABLE, tables.build_mean_rows())
        rows = tables.build_unseen_language_rows(options.releases, options.runs)
        update_table(options.markdown_file, tables.UNSEEN_LANGUAGES_TABLE, rows)


def pack_model(trained: ModelDirectory, data: TreebanksByLanguage, directory: Path) -> None:
    """Writes `trained` to `directory`, with tables and a test score for each language of `data`."""
    training_data = _drop_unseen(data)
    sentences = {
        language: {treebank.name: treebank.train for treebank in treebanks if treebank.train}
        for language, treebanks in training_data.items()
    }
    model = fit_language_tables(pool_by_language(trained, sentences), training_data)
    weights = {name: trained.load_weights(name) for name in trained.networks}
    model = write_bundled_model(model, weights, training_data, directory)
    scores = [score_language(model, treebanks) for treebanks in data.values()]
    model = replace(model, provenance=replace(model.provenance, language_scores=scores))
    rewrite_model(model)


def _drop_unseen(data: TreebanksByLanguage) -> TreebanksByLanguage:
    return {language: data[language] for language in data if language not in UNSEEN_LANGUAGES}


if __name__ == "__main__":
    main()
