"""The layout of an export: numbered versions, each a SavedModel with the files of its decoder."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from tfparser.storage.model_directory import ModelDirectory

# TF Serving ignores the content of `assets.extra`, except for the warm-up requests.
CLIENT_DIRECTORY = Path("assets.extra", "tfparser")
WARMUP_FILE = Path("assets.extra", "tf_serving_warmup_requests")
DECODER = "decoder"  # stored as `decoder.npz`, like the weights of a network
FINGERPRINT_FILE = "fingerprint.txt"

MODEL_NAME_PATTERN = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]*")


def is_version(path: Path) -> bool:
    """Returns whether `path` is a directory whose name is a version number."""
    return path.name.isascii() and path.name.isdigit() and path.is_dir()


def list_versions(directory: Path) -> list[Path]:
    """Returns the version directories in `directory`, oldest first."""
    return sorted(filter(is_version, directory.glob("*")), key=lambda path: int(path.name))


@dataclass(frozen=True)
class Export:
    """One version of an export.

    Attributes:
        path: The directory of the SavedModel.
        model: The files that a client needs: a model directory without the encoders' weights.
    """

    path: Path
    model: ModelDirectory

    @classmethod
    def find(cls, path: Path) -> Self | None:
        """Opens the version at `path`, or else the newest version in it.

        Returns:
            The export, or None if `path` is not an export.

        Raises:
            ModelError: If the client's files are damaged.
        """
        for directory in [path, *list_versions(path)[-1:]]:
            if (directory / CLIENT_DIRECTORY).is_dir():
                return cls(directory.resolve(), ModelDirectory.open(directory / CLIENT_DIRECTORY))
        return None
