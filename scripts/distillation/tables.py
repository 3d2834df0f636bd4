"""Builds the table of the small models in docs/results.md."""

from scripts.distillation.recipes import STUDENTS
from scripts.markdown_tables import Rows
from tfparser.api import open_model
from tfparser.evaluation.metrics import VERB_LEMMAS
from tfparser.evaluation.models import RAW_TEXT, get_evaluation_setting
from tfparser.storage.bundled_models import describe_bundled_models, format_accurate_name

SMALL_MODELS_TABLE = "small-models"
_METRICS = ("Sentences", "Words", "UPOS", "Lemmas")


def build_small_model_rows() -> Rows:
    """Yields each bundled student's test scores, its teacher's LAS, and its size."""
    listings = {listing["name"]: listing for listing in describe_bundled_models()}
    yield "Model", "Gold words, 1000s", *_METRICS, "Verb lemmas", "LAS", "LAS, teacher", "MB"
    for name in STUDENTS:
        if name not in listings:
            continue
        model, listing = open_model(name), listings[name]
        scores = model.provenance.test_scores
        size = sum(path.stat().st_size for path in model.path.iterdir())
        yield (
            f"`{name}`",
            f"{listing['training_words'] / 1000:.0f}",
            *(scores[RAW_TEXT].get(metric, "") for metric in _METRICS),
            scores[get_evaluation_setting(model.config)].get(VERB_LEMMAS, ""),
            listing["las"],
            listings[format_accurate_name(listing["lang"])]["las"],
            f"{size / 1e6:.1f}",
        )
