"""Initializes a network from a trained one that may be narrower or have fewer layers."""

import numpy as np

from tfparser.network.storage import AnyNetwork, get_stored_variables

_NEW_LAYER_LOGIT = 0.4  # subtracted from the lowest logit of the layer mix


def copy_weights(source: AnyNetwork, target: AnyNetwork) -> None:
    """Copies each weight of `source` into the leading block of the same weight of `target`.

    Vocabulary rows, classes and input units are matched by name. Added units keep their initial
    values. They change no prediction, since the rows that read them start at zero.
    """
    source_weights = {weight.path: weight.numpy() for weight in get_stored_variables(source)}
    source_axes, target_axes = source.get_axes(), target.get_axes()
    for weight in get_stored_variables(target):
        if (values := source_weights.get(weight.path)) is None:
            continue
        if weight.path in target_axes:
            values = target_axes[weight.path].align_values(values, source_axes[weight.path])
        if weight.name == "mix":  # newly adapted layers are the lowest ones
            padding = (weight.shape[0] - len(values), 0)
            values = np.pad(values, padding, constant_values=values.min() - _NEW_LAYER_LOGIT)
        initial_values = weight.numpy().copy()
        initial_values[tuple(map(slice, values.shape))] = values
        weight.assign(initial_values)
