"""Writes a trained model as a bundled one: with final tables, int8 weights and test scores."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scripts.multilingual.treebanks import UNSEEN_LANGUAGES, Treebank, generate_sentences
from tfparser import Sentence, load
from tfparser.evaluation.models import compare_model
from tfparser.segmentation.conventions import refit_conventions
from tfparser.storage.bundled_models import ENGLISH, MULTI, format_accurate_name
from tfparser.storage.model_directory import ModelDirectory
from tfparser.storage.weights import Weights
from tfparser.training.contact_details import remove_contact_details
from tfparser.training.data.cleaning import clean_sentences
from tfparser.training.table_fitting import fit_decoder_tables
from tfparser.utils.runtime import prepare_tensorflow

type TreebanksByLanguage = Mapping[str, Sequence[Treebank]]


def fit_language_tables(model: ModelDirectory, data: TreebanksByLanguage) -> ModelDirectory:
    """Fits the lemma tables and segmentation rules of `model` to each language of `data`."""
    segmenter = model.segmenter_featurizer
    assert segmenter
    gold: dict[str, list[Sentence]] = {}
    languages: dict[str, str | None] = {}
    conventions = dict(segmenter.conventions)
    for language, treebanks in data.items():
        sentences = {
            treebank.name: clean_sentences(list(filter(model.provenance.has_seen, treebank.train)))
            for treebank in treebanks
        }
        gold |= sentences
        # A lexicon gives better lemmas than a lemma list, which would only slow the start.
        languages |= dict.fromkeys(sentences, None if model.featurizer.tables.lexicon else language)
        main = treebanks[0].name
        if language != ENGLISH:  # its abbreviations are learnt from the lexicon
            conventions[main] = refit_conventions(
                conventions[main], language, list(sentences.values()), generate_sentences(treebanks)
            )
    model = replace(model, segmenter_featurizer=replace(segmenter, conventions=conventions))
    return fit_decoder_tables(model, gold, languages)


def write_bundled_model(
    model: ModelDirectory,
    weights: Mapping[str, Weights],
    data: TreebanksByLanguage,
    directory: Path,
) -> ModelDirectory:
    """Removes contact details from `model`, rounds its `weights`, and writes it to `directory`.

    Returns:
        The model as it was written.
    """
    prepare_tensorflow(model.config.has_backbone)
    from tfparser.exporting.onnx.models import save_model

    # A student's vocabularies are pruned to common words already.
    sentences = [
        sentence
        for treebanks in ([] if model.config.common_forms else data.values())
        for treebank in treebanks
        for sentence in treebank.train
    ]
    model, weights = remove_contact_details(model.replace_path(directory), weights, sentences)
    rounded = {name: network_weights.to_int8() for name, network_weights in weights.items()}
    save_model(model, rounded, overwrite=True)
    return model


def rewrite_model(model: ModelDirectory) -> None:
    """Writes `model` over its own directory, with the same weights and compiled graphs."""
    with model.create(overwrite=True) as temporary_directory:
        for path in model.path.glob("*.npz"):
            shutil.copy(path, temporary_directory)


def build_score_row(
    name: str, treebanks: Sequence[Treebank], model: ModelDirectory, las: float
) -> dict[str, Any]:
    """Returns what `tfparser models` lists for `model`, under `name`, in one language."""
    main = treebanks[0]
    sentences = (sentence for treebank in treebanks for sentence in treebank.train)
    return {
        "name": name,
        "lang": main.language,
        "training_words": sum(map(len, filter(model.provenance.has_seen, sentences))),
        "test_file": main.test_file,
        "test_words": sum(map(len, main.test)),
        "las": las,
    }


def score_language(model: ModelDirectory, treebanks: Sequence[Treebank]) -> dict[str, Any]:
    """Scores the saved multilingual `model` on the raw text of one language's test file."""
    main = treebanks[0]
    is_trained = main.language not in UNSEEN_LANGUAGES
    parser = load(model.path, treebank=main.name if is_trained else None)
    las = compare_model(parser, main.test, raw=True).compute_f1_scores(["LAS"])["LAS"]
    row = build_score_row(
        format_accurate_name(main.language) if is_trained else MULTI, treebanks, model, las
    )
    print(*row.values(), flush=True)
    return row
