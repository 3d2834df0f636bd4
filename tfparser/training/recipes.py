"""Default config values for each type of run: tiny data, transfer learning and distillation."""

from typing import Any

from tfparser.config.budget import compute_budget
from tfparser.config.keys import Config
from tfparser.training.data.corpora import TrainingData
from tfparser.training.transfer.strategies import FromScratch, TransferStrategy

type Recipe = dict[str, Any]

TINY_WORD_COUNT = 5_000  # training data with fewer words gets a recipe for tiny data

_TINY_RECIPE: Recipe = {
    "epochs": 30,
    "epoch_words": 3_000,
    "batch_words": 150,
    "grafting": 0.95,
    "augmentation": 0.03,
}
# In a model of the same language, forgetting costs more than a few sentences can gain.
_TINY_DOMAIN_RECIPE = _TINY_RECIPE | {
    "epochs": 8,
    "grafting": 0.5,
    "learning_rate": 0.001,
    "segmenter_learning_rate": 0.001,
}
# A transformer backbone is slower per word and converges sooner, so `epochs` and `epoch_words` are
# lower.
_TINY_BACKBONE_RECIPE = _TINY_RECIPE | {
    "epochs": 6,
    "epoch_words": 2_000,
    "grafting": 0.7,
    "learning_rate": 0.002,
    "segmenter_epochs": 4,
    "segmenter_learning_rate": 0.0005,
}
# With much text a network underfits, so it needs little dropout.
_STUDENT_RECIPE: Recipe = {
    "common_forms": 20_000,
    "augmentation": 0.05,
    "dropout": 0.15,
    "arc_dropout": 0.1,
    "label_dropout": 0.1,
    "word_dropout": 0.08,
    "rare_word_dropout": 0.3,
    "segmenter_dropout": 0.08,
    "gold_phase": 0.1,
    "max_epoch_words": 250_000,
    "segmenter_epochs": 10,
}
# A student with a source model inherits these values instead.
_NEW_STUDENT_RECIPE: Recipe = {"sure_probability": 0.3, "segmenter_skips": True}
_STUDENT_PASS_COUNT = 12
_MAX_STUDENT_EPOCHS = 100


def get_recipe(data: TrainingData, transfer: TransferStrategy | None = None) -> Recipe:
    """Returns config values that override the defaults, but not a preset or a user's values.

    Args:
        data: The training data, whose size and pseudo-labels select the recipe.
        transfer: The initialization of the model. The default is `FromScratch`.
    """
    transfer = transfer or FromScratch()
    word_count, has_pseudo_labels = data.word_count, bool(data.pseudo_labeled.sentences)
    if has_pseudo_labels and data.backbone:  # its six epochs make one pass over the text
        epoch_size = {"epoch_words": 0, "max_epoch_words": max(word_count // 6, 2_000)}
        return _TINY_BACKBONE_RECIPE | epoch_size
    if has_pseudo_labels and word_count >= TINY_WORD_COUNT:
        return _get_student_recipe(word_count, transfer)
    if transfer.source and transfer.source.config.has_backbone:
        return _TINY_BACKBONE_RECIPE if word_count < TINY_WORD_COUNT else {}
    if word_count < TINY_WORD_COUNT:
        return _TINY_DOMAIN_RECIPE if transfer.is_domain_adaptation else _TINY_RECIPE
    if transfer.source:
        default_epochs = compute_budget(Config(), word_count).parser_epochs
        return {"learning_rate": 0.003, "epochs": (default_epochs + 1) // 2}
    return {}


def _get_student_recipe(word_count: int, transfer: TransferStrategy) -> Recipe:
    epochs = _STUDENT_PASS_COUNT * word_count // _STUDENT_RECIPE["max_epoch_words"]
    epochs = min(max(epochs, _STUDENT_PASS_COUNT), _MAX_STUDENT_EPOCHS)
    return _STUDENT_RECIPE | ({} if transfer.source else _NEW_STUDENT_RECIPE) | {"epochs": epochs}
