"""Runs the SavedModel of an export in this process."""

from pathlib import Path

import tensorflow as tf

from tfparser.errors import ModelError, Parameter
from tfparser.inference.backends.signatures import PackedOutputs, Predict
from tfparser.preprocessing.batches import Arrays


def load_saved_model(directory: Path) -> Predict:
    """Loads the SavedModel in `directory`, and returns a function that runs its signatures.

    Raises:
        ModelError: If the SavedModel is damaged, or this version of TensorFlow cannot load it.
    """
    try:
        saved_model = tf.saved_model.load(str(directory))
    except (OSError, ValueError, IndexError, RuntimeError, tf.errors.OpError) as error:
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise ModelError(
            t"TensorFlow {tf.__version__} cannot load the SavedModel in {directory}: {cause}.\n"
            t"Copy the export again if it is incomplete, or set {Parameter('server')}."
        ) from error

    def predict(signature: str, inputs: Arrays) -> PackedOutputs:
        outputs = saved_model.signatures[signature](**inputs)
        return {name: rows.numpy().tolist() for name, rows in outputs.items()}

    return predict
