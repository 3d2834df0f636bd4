"""Reads a backbone's weights by their paths in the Keras layer."""

import re
from pathlib import Path

import ml_dtypes  # noqa: F401 (registers bfloat16, the dtype of some checkpoints, with NumPy)
import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open

from tfparser.errors import ModelError

# Maps each Keras layer to its checkpoint layers, whose weights are concatenated.
_CHECKPOINT_LAYERS = {
    "pieces": ["embeddings.word_embeddings"],
    "positions": ["embeddings.position_embeddings"],
    "segments": ["embeddings.token_type_embeddings"],
    "norm": ["embeddings.LayerNorm"],
    "attention_input": [f"attention.self.{name}" for name in ("query", "key", "value")],
    "attention_output": ["attention.output.dense"],
    "attention_norm": ["attention.output.LayerNorm"],
    "feedforward_input": ["intermediate.dense"],
    "feedforward_output": ["output.dense"],
    "feedforward_norm": ["output.LayerNorm"],
}
_SUFFIXES = {"embeddings": "weight", "kernel": "weight", "gamma": "weight", "beta": "bias"}


def read_weight(checkpoint_path: Path, weight_path: str) -> NDArray[np.float32]:
    """Reads one weight from a checkpoint.

    Args:
        checkpoint_path: The backbone's `model.safetensors`.
        weight_path: A Keras path, such as `pieces/embeddings` or `layer_3/attention_norm/gamma`.

    Returns:
        The weight in the layout of Keras.

    Raises:
        ModelError: If the checkpoint is invalid, or lacks the weight.
    """
    *blocks, layer, variable = weight_path.split("/")
    prefix = "".join(f"encoder.{block.replace('_', '.')}." for block in blocks)
    suffix = _SUFFIXES.get(variable, variable)
    required_names = [f"{prefix}{name}.{suffix}" for name in _CHECKPOINT_LAYERS[layer]]
    try:
        with safe_open(checkpoint_path, "numpy") as checkpoint:
            tensor_names = checkpoint.keys()
            stored_names = {_normalize_name(name): name for name in tensor_names}
            if missing := [name for name in required_names if name not in stored_names]:
                raise ModelError(
                    f"{checkpoint_path} is not a BERT-type model: it has no {missing[0]!r}."
                )
            tensors = [checkpoint.get_tensor(stored_names[name]) for name in required_names]
    except SafetensorError as error:
        raise ModelError(f"safetensors cannot load {checkpoint_path}: {error}") from error
    values = np.concatenate(tensors) if len(tensors) > 1 else tensors[0]
    return np.ascontiguousarray(values.T if variable == "kernel" else values, np.float32)


def _normalize_name(tensor_name: str) -> str:
    """Removes the prefix of a model with a task head, and renames `gamma` and `beta`."""
    layer_name, _, suffix = re.sub(r"^(bert|roberta)\.", "", tensor_name).rpartition(".")
    return f"{layer_name}.{_SUFFIXES.get(suffix, suffix)}"
