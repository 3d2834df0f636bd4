"""Scores a model on gold sentences, from which the annotations to predict are removed."""

from collections.abc import Iterable, Iterator, Sequence

from tfparser.config.keys import Config
from tfparser.evaluation.metrics import Comparison
from tfparser.inference.parser import Parser
from tfparser.segmentation.spacing import generate_raw_text
from tfparser.text.sentence import Sentence

# The names of the evaluation settings, which are stored keys of a model's scores.
RAW_TEXT, GOLD_WORDS, GOLD_TAGS = "raw text", "gold words", "gold tags"


def get_evaluation_setting(config: Config) -> str:
    """Returns the setting in which a model with `config` parses gold words.

    Scores from different settings are not comparable.
    """
    return GOLD_TAGS if config.input_columns else GOLD_WORDS


def parse_without_gold(parser: Parser, gold: Iterable[Sentence], raw: bool) -> Iterator[Sentence]:
    """Parses gold sentences from only the input that the model needs.

    Args:
        parser: The model to evaluate.
        gold: The annotated sentences, which are not changed.
        raw: Whether to segment their text again, and not to use the gold words.

    Returns:
        The predicted sentences.
    """
    if raw:
        return parser.annotate(parser.segment(generate_raw_text(gold)), links=False)
    columns = parser.config.input_columns
    return parser.annotate(
        (sentence.copy_without_annotation(keep=columns) for sentence in gold), links=False
    )


def compare_model(parser: Parser, gold: Sequence[Sentence], raw: bool = False) -> Comparison:
    """Aligns `gold` with the result of `parse_without_gold` for `parser` and `raw`."""
    return Comparison(gold, parse_without_gold(parser, gold, raw))
