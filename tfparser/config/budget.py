"""Epoch counts and the batch size: those of the config, or else derived from the data size."""

import math
from dataclasses import dataclass

from tfparser.config.keys import Config

# Limits on the number of words in all epochs together.
_MAX_TOTAL_WORDS = 9_000_000
_MAX_BACKBONE_TOTAL_WORDS = 3_000_000
# A step of an LSTM takes about as long on a GPU for a large batch as for a small one.
_MAX_GPU_BATCH_SCALE = 4.0
_MIN_GPU_BATCH_COUNT = 50  # in an epoch, since small data needs its steps


@dataclass(frozen=True)
class TrainingBudget:
    """The length of the training of a model's two networks."""

    parser_epochs: int
    segmenter_epochs: int
    batch_words: int  # of the parser; small data gets small batches, for more steps


def compute_budget(config: Config, word_count: int) -> TrainingBudget:
    """Returns the values that `config` sets, and defaults for `word_count` words for the others."""
    if config.has_backbone:
        default = _compute_backbone_budget(word_count, bool(config.segmenter_backbone_layers))
    else:
        default = _compute_default_budget(word_count)
    return TrainingBudget(
        default.parser_epochs if config.epochs is None else config.epochs,
        default.segmenter_epochs if config.segmenter_epochs is None else config.segmenter_epochs,
        config.batch_words or default.batch_words,
    )


def compute_batch_scale(batch_size: int, epoch_size: int, on_gpu: bool) -> float:
    """Returns the factor by which the device enlarges the default `batch_size`.

    Args:
        batch_size: The default size of a batch on a CPU.
        epoch_size: The size of an epoch, in the same unit.
        on_gpu: Whether training runs on a GPU.
    """
    scale = epoch_size / batch_size / _MIN_GPU_BATCH_COUNT
    return min(max(scale, 1.0), _MAX_GPU_BATCH_SCALE) if on_gpu else 1.0


def compute_first_gold_epoch(config: Config, epoch_count: int) -> int:
    """Returns the 0-based index of the first of `epoch_count` epochs without pseudo-labels."""
    return epoch_count - round(config.gold_phase * epoch_count)


def _compute_default_budget(word_count: int) -> TrainingBudget:
    parser_epochs = _clamp(round(1250 / math.cbrt(word_count)), 34, 200)
    return TrainingBudget(
        parser_epochs=min(parser_epochs, max(_MAX_TOTAL_WORDS // word_count, 5)),
        segmenter_epochs=_clamp(round(6000 / math.sqrt(word_count)), 3, 20),
        batch_words=min(round(2.5 * math.sqrt(word_count)), 1000),
    )


def _compute_backbone_budget(word_count: int, segmenter_has_backbone: bool) -> TrainingBudget:
    """A network with a backbone converges sooner, and is slower per word."""
    parser_epochs = min(round(480 / math.cbrt(word_count)), _MAX_BACKBONE_TOTAL_WORDS // word_count)
    if segmenter_has_backbone:
        segmenter_epochs = _clamp(round(1200 / math.sqrt(word_count)), 2, 20)
    else:
        segmenter_epochs = _compute_default_budget(word_count).segmenter_epochs
    return TrainingBudget(
        parser_epochs=_clamp(parser_epochs, 2, 30),
        segmenter_epochs=segmenter_epochs,
        batch_words=min(round(1.8 * math.sqrt(word_count)), 600),
    )


def _clamp(value: int, minimum: int, maximum: int) -> int:
    return min(max(value, minimum), maximum)
