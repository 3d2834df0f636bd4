"""Validates the destination of an export, and maintains TF Serving's list of the exports there."""

from collections.abc import Iterable
from pathlib import Path

from tfparser.errors import Parameter, ParameterError
from tfparser.storage.exports import (
    CLIENT_DIRECTORY,
    MODEL_NAME_PATTERN,
    Export,
    is_version,
    list_versions,
)
from tfparser.storage.model_directory import ModelDirectory
from tfparser.storage.provenance import is_same_language
from tfparser.utils.atomic import create_file_atomically

MODELS_CONFIG = "models.config"

# This line identifies a generated file, including those of earlier releases, so it cannot change.
_HEADER = "# `tfparser export` rewrites this file. Delete this line to keep your own changes.\n"
# Two versions stay loaded, so that clients of the older one keep working during a rollout.
_ENTRY_TEMPLATE = """  config {{
    name: "{name}"
    base_path: "/models/{name}"
    model_platform: "tensorflow"
    model_version_policy {{ latest {{ num_versions: 2 }} }}
  }}
"""


def validate_export_directory(directory: Path, model: ModelDirectory) -> None:
    """Checks that a directory can receive a new version.

    Args:
        directory: The parent of the version directories. It need not exist.
        model: The model to export.

    Raises:
        ParameterError: If the name of `directory` is not a valid model name, if it contains
            anything but exported versions, or if its latest version is for another language.
    """
    out = Parameter("out")
    if not MODEL_NAME_PATTERN.fullmatch(directory.name) or directory.name.isdigit():
        raise ParameterError(
            t"{out} names the model on TF Serving, so it must end in a name of ASCII letters, "
            t"digits, `-`, `_` and `.`, without a version number. Received: {directory.name!r}."
        )
    entries = [path for path in directory.glob("*") if not path.name.startswith(".")]
    version_paths = list_versions(directory)
    latest_export = Export.find(version_paths[-1]) if version_paths else None
    contains_only_versions = latest_export and all(map(is_version, entries))
    if directory.is_file() or (entries and not contains_only_versions):
        raise ParameterError(
            t"{directory} exists and is not a tfparser export. Set a different {out}."
        )
    if latest_export and not is_same_language(latest_export.model.provenance, model.provenance):
        raise ParameterError(
            t"{directory} appears to serve another language than {model.path}. "
            t"Set a different {out}, or train both models with the same {Parameter('lang')}."
        )


def format_models_config(model_names: Iterable[str]) -> str:
    """Returns the text of a TF Serving config file that lists `model_names`."""
    entries = "".join(_ENTRY_TEMPLATE.format(name=name) for name in sorted(model_names))
    return f"{_HEADER}model_config_list {{\n{entries}}}\n"


def update_models_config(root: Path) -> bool:
    """Rewrites the config file in `root`, so that it lists every export in that directory.

    Returns:
        Whether the file was written. An existing file without the generated header is preserved.
    """
    path = root / MODELS_CONFIG
    if path.exists() and not path.read_bytes().startswith(_HEADER.strip().encode()):
        return False
    model_names = [
        directory.name
        for directory in root.iterdir()
        if MODEL_NAME_PATTERN.fullmatch(directory.name)
        if any(
            (version_path / CLIENT_DIRECTORY).is_dir() for version_path in list_versions(directory)
        )
    ]
    with create_file_atomically(path) as temporary_path:
        temporary_path.write_text(format_models_config(model_names))
    return True
