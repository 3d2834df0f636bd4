"""Writes a trained model of one language as a bundled one, with its test scores."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scripts.english_lexicon import CREDIT, generate_entries
from scripts.multilingual.packing import (
    build_score_row,
    fit_language_tables,
    rewrite_model,
    write_bundled_model,
)
from scripts.multilingual.treebanks import Treebank
from tfparser import Sentence, load
from tfparser.evaluation.metrics import METRICS, VERB_LEMMAS
from tfparser.evaluation.models import RAW_TEXT, compare_model, get_evaluation_setting
from tfparser.preprocessing.constraints import Constraints
from tfparser.storage.bundled_models import ENGLISH
from tfparser.storage.model_directory import PARSER, ModelDirectory
from tfparser.storage.provenance import Scores
from tfparser.storage.weights import Weights
from tfparser.text.lexicon import Lexicon
from tfparser.training.data.cleaning import clean_sentences

# The column that a model must predict for each metric to be reported.
_METRIC_COLUMNS = {
    "XPOS": "xpos",
    "UFeats": "feats",
    "MLAS": "feats",
    "Lemmas": "lemma",
    VERB_LEMMAS: "lemma",
}


def pack_model(
    trained: ModelDirectory, treebanks: Sequence[Treebank], directory: Path
) -> ModelDirectory:
    """Writes `trained` to `directory`, with the tables of its main treebank and its test scores.

    Args:
        trained: The model as training wrote it.
        treebanks: The treebanks of its language, with the main one first.
        directory: Where to write it. The last component is the model's name.

    Returns:
        The model as it was written.
    """
    model, main = _restrict_to_main_treebank(trained), treebanks[0]
    if main.language == ENGLISH:
        model = _add_english_lexicon(model)
        if not model.config.has_backbone:
            model = _fit_constraints(model, list(filter(model.provenance.has_seen, main.train)))
    data = {main.language: treebanks}
    weights = {name: trained.load_weights(name) for name in trained.networks}
    if "xpos" not in model.featurizer.tags:
        paths = (path for path in weights[PARSER] if not path.startswith("xpos/"))
        weights[PARSER] = Weights({path: weights[PARSER][path] for path in paths})
    model = write_bundled_model(fit_language_tables(model, data), weights, data, directory)

    scores = _compute_test_scores(model, main.test)
    row = build_score_row(directory.name, treebanks, model, scores[RAW_TEXT]["LAS"])
    # The English dev file is among the training data of `multi`, which inflates the dev scores.
    provenance = replace(model.provenance, dev_scores={}, test_scores=scores, language_scores=[row])
    model = replace(model, provenance=provenance)
    rewrite_model(model)
    return model


def _compute_test_scores(model: ModelDirectory, gold: Sequence[Sentence]) -> dict[str, Scores]:
    """Scores the saved model, so that the scores are those of the rounded weights."""
    parser = load(model.path)

    def compute_scores(metrics: Sequence[str], raw: bool) -> Scores:
        columns = model.featurizer.tags
        reported = [name for name in metrics if _METRIC_COLUMNS.get(name, "upos") in columns]
        return compare_model(parser, gold, raw=raw).compute_f1_scores(reported)

    return {
        RAW_TEXT: compute_scores(list(METRICS), raw=True),
        get_evaluation_setting(model.config): compute_scores(
            ["UPOS", VERB_LEMMAS, "UAS", "LAS"], raw=False
        ),
    }


def _add_english_lexicon(model: ModelDirectory) -> ModelDirectory:
    """Adds the lexicon for lemmas only, since the networks predict tags better than it does."""
    featurizer = model.featurizer.replace_tables(
        lexicon=Lexicon.from_entries(generate_entries()), lexicon_miss_rates={}
    )
    sources = [source for source in model.provenance.sources if "lexicon" not in source]
    provenance = replace(model.provenance, sources=[*sources, CREDIT])
    return replace(model, featurizer=featurizer, provenance=provenance)


def _fit_constraints(model: ModelDirectory, gold: list[Sentence]) -> ModelDirectory:
    """Fits the constraints on `gold` alone, since a teacher's errors would only loosen them."""
    featurizer = model.featurizer
    constraints = {
        featurizer.treebank: Constraints.fit(clean_sentences(gold), "feats" in featurizer.tags)
    }
    return replace(model, featurizer=featurizer.replace_tables(constraints=constraints))


def _restrict_to_main_treebank(model: ModelDirectory) -> ModelDirectory:
    """Drops the other treebanks' tables, and XPOS if only they have it."""
    parser, segmenter = model.featurizer, model.segmenter_featurizer
    assert segmenter
    main = parser.treebank
    constraints = parser.tables.constraints[main]
    parser = replace(
        parser.replace_tables(lemmas={main: parser.lemma_table}, constraints={main: constraints}),
        treebanks=[main],
        tags={
            name: vocabulary
            for name, vocabulary in parser.tags.items()
            if name != "xpos" or constraints.get_columns(name)
        },
    )
    segmenter = replace(segmenter, conventions={main: segmenter.conventions[main]})
    return replace(model, featurizer=parser, segmenter_featurizer=segmenter)
