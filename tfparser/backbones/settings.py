"""Reads the hyperparameters of a BERT-type transformer from its `config.json`."""

import json
from dataclasses import dataclass
from pathlib import Path

from tfparser.errors import ModelError
from tfparser.utils.files import open_text

_SUPPORTED_VALUES: dict[str, list[str | None]] = {
    "model_type": ["bert", "camembert", "roberta", "xlm-roberta"],
    "hidden_act": ["gelu"],
    "position_embedding_type": [None, "absolute"],
}


@dataclass(frozen=True)
class Settings:
    """The hyperparameters that the shapes of the weights do not determine.

    Attributes:
        layer_count: The number of transformer layers.
        head_count: The number of attention heads.
        epsilon: The epsilon of layer normalization.
        first_position: The index of the first subword's position embedding.
        position_count: The maximum sequence length.
    """

    layer_count: int
    head_count: int
    epsilon: float
    first_position: int
    position_count: int

    @classmethod
    def from_file(cls, path: Path) -> Settings:
        """Reads and validates a configuration.

        Args:
            path: The backbone's `config.json`.

        Returns:
            The hyperparameters.

        Raises:
            ModelError: If `path` is invalid, or describes an unsupported architecture.
        """
        try:
            with open_text(path) as stream:
                config = json.load(stream)
            for key, supported_values in _SUPPORTED_VALUES.items():
                if config.get(key) not in supported_values:
                    raise ModelError(
                        f"{path} has {key} {config.get(key)!r}, "
                        f"and a backbone needs {' or '.join(filter(None, supported_values))}."
                    )
            # RoBERTa's position ids start after its padding id.
            is_bert = config["model_type"] == "bert"
            first_position = 0 if is_bert else int(config.get("pad_token_id", 1)) + 1
            return cls(
                layer_count=int(config["num_hidden_layers"]),
                head_count=int(config["num_attention_heads"]),
                epsilon=float(config.get("layer_norm_eps", 1e-12)),
                first_position=first_position,
                position_count=int(config["max_position_embeddings"]) - first_position,
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else error
            raise ModelError(f"{path} is not a transformer's configuration: {cause}.") from error
