"""A model's reference to its backbone. The files are located on first use."""

import os
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tfparser.backbones import files
from tfparser.backbones.settings import Settings
from tfparser.backbones.tokenizer import Tokenizer
from tfparser.errors import ModelError

GELU_OP_NAME = "gelu"  # marks the last op of a GELU in the trace, for the compiler

BACKBONE = "backbone"  # the prefix of its weight paths
DIRECTORY_VARIABLE = "TFPARSER_BACKBONE"

_LICENCES = {"FacebookAI/xlm-roberta-base": "MIT"}
_MAX_WINDOW = 256  # the cost of attention is quadratic, and few dependencies are longer


@lru_cache(4)
def _load_tokenizer(path: Path, checksum: str) -> Tokenizer:
    """Shares a tokenizer between models. `checksum` only serves as part of the cache key."""
    return Tokenizer(path)


@dataclass(frozen=True)
class Backbone:
    """A pretrained transformer.

    Attributes:
        name: `OWNER/MODEL@COMMIT`, or the absolute path of a directory.
        checksum: The checksum of the tokenizer and weights that the model was trained with.
        window: The maximum number of subwords in one forward pass.
        tokenizer_file: An export's copy of the tokenizer. Its client needs no other file.
    """

    name: str
    checksum: str
    window: int
    tokenizer_file: Path | None = None

    @classmethod
    def from_name(cls, name: str) -> Backbone:
        """Resolves a backbone, and downloads its files if necessary.

        Args:
            name: A directory, or `OWNER/MODEL` on the hub with an optional `@REVISION`.

        Returns:
            The backbone, pinned to its current files.

        Raises:
            ModelError: If the files are unavailable, or the architecture is unsupported.
        """
        pinned_name, directory = files.resolve_backbone(name)
        position_count = Settings.from_file(directory / files.SETTINGS).position_count
        return cls(pinned_name, files.compute_checksum(directory), min(position_count, _MAX_WINDOW))

    @classmethod
    def from_json(cls, stored: dict[str, Any] | None) -> Backbone | None:
        """Restores a backbone from `stored`, the result of `to_json`. Returns None for None."""
        return cls(stored["name"], stored["checksum"], stored["window"]) if stored else None

    def to_json(self) -> dict[str, Any]:
        """Returns the fields that a model stores."""
        return {"name": self.name, "checksum": self.checksum, "window": self.window}

    def get_attribution(self) -> dict[str, Any]:
        """Returns the name and licence for a model card. A local path is cut to its last part."""
        name = Path(self.name).name if Path(self.name).is_absolute() else self.name
        return {"backbone": name, "licence": _LICENCES.get(self.name.partition("@")[0])}

    @cached_property
    def directory(self) -> Path:
        """The directory of the backbone's files. `$TFPARSER_BACKBONE` overrides `name`.

        Raises:
            ModelError: If the files are unavailable, or do not match `checksum`.
        """
        override = os.environ.get(DIRECTORY_VARIABLE)
        name = str(Path(override).expanduser().absolute()) if override else self.name
        hint = f"Set {DIRECTORY_VARIABLE} to a directory that contains a copy of the backbone."
        if Path(name).is_absolute() and not Path(name).exists():
            raise ModelError(f"This model needs a backbone, and there is no {name}. {hint}")
        _, directory = files.resolve_backbone(name)
        if files.compute_checksum(directory) != self.checksum:
            if not Path(name).is_absolute():
                hint = f"Delete {directory.parent.parent} to download the backbone again."
            raise ModelError(
                f"{files.TOKENIZER} and {files.WEIGHTS} in {directory} do not match the checksum "
                f"of {self.name} that this model was trained with. {hint}"
            )
        return directory

    @cached_property
    def settings(self) -> Settings:
        """The hyperparameters from `config.json`."""
        return Settings.from_file(self.directory / files.SETTINGS)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        """The subword tokenizer."""
        return _load_tokenizer(
            self.tokenizer_file or self.directory / files.TOKENIZER, self.checksum
        )

    def load_weight(self, path: str) -> NDArray[np.float32]:
        """Reads the weight whose Keras path is `path`, such as `layer_3/attention_norm/gamma`."""
        from tfparser.backbones.weights import read_weight

        return read_weight(self.directory / files.WEIGHTS, path)
