"""Sets each language's fraction of an epoch by its recent progress on held-out sentences."""

from collections.abc import Mapping, Sequence

import numpy as np

from tfparser import Sentence

_HELD_OUT_FRACTION, _MAX_HELD_OUT_WORDS = 0.04, 1_000
_MIN_TRAINING_WORDS = 5_000  # a smaller treebank holds nothing out, and keeps a weight of 1
_SMOOTHING = 0.01  # added to every gain, since a gain below it is within the noise
_MIN_WEIGHT, _MAX_WEIGHT = 0.6, 2.5
_MAIN_WEIGHT = 1.5  # the main treebank defines a language's conventions


def split_held_out(sentences: list[Sentence]) -> tuple[list[Sentence], list[Sentence]]:
    """Splits `sentences` into those to train on and a short held-out suffix."""
    lengths = [len(sentence) for sentence in sentences]
    if sum(lengths) < _MIN_TRAINING_WORDS:
        return sentences, []
    word_count = min(_HELD_OUT_FRACTION * sum(lengths), _MAX_HELD_OUT_WORDS)
    count = int(np.searchsorted(np.cumsum(lengths[::-1]), word_count)) + 1
    return sentences[:-count], sentences[-count:]


def compute_language_weights(history: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Weights each language by its gain in accuracy, relative to the mean gain.

    Args:
        history: Each language's held-out accuracy, from 0 to 1, before each epoch so far.

    Returns:
        A factor for each language. The gain is measured over the second half of `history`.
    """
    earlier, latest = history[(len(history) - 1) // 2], history[-1]
    gains = np.array([max(latest[language] - earlier[language], 0) for language in latest])
    weights = (gains + _SMOOTHING) / (gains.mean() + _SMOOTHING)
    return dict(zip(latest, np.clip(weights, _MIN_WEIGHT, _MAX_WEIGHT).tolist(), strict=True))


def compute_treebank_weights(
    languages: Mapping[str, Sequence[str]], history: Sequence[Mapping[str, float]]
) -> dict[str, float]:
    """Returns a factor for each treebank. `languages` lists them, the main one first."""
    weights = compute_language_weights(history)
    return {
        name: weights.get(language, 1.0) * (_MAIN_WEIGHT if name == names[0] else 1.0)
        for language, names in languages.items()
        for name in names
    }
