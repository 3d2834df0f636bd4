"""Lists the models that ship with the package, and resolves a model's name to its directory."""

import json
import os
from pathlib import Path
from typing import Any, NamedTuple

from tfparser.errors import ModelError, Parameter
from tfparser.storage.exports import CLIENT_DIRECTORY, Export, is_version
from tfparser.storage.model_directory import MANIFEST_FILE, PARSER, PROVENANCE_KEY
from tfparser.storage.provenance import LANGUAGE_SCORES_KEY

AUTO, ENGLISH, MULTI = "auto", "en", "multi"
BUNDLED_DIRECTORY = Path(__file__).parent.parent / "bundled"

_LICENCE = "CC BY-SA 4.0"
_ACCURATE_SUFFIX = "-accurate"


class ModelLocation(NamedTuple):
    """The result of resolving a model's name or path.

    Attributes:
        name: The name under which the model is reported.
        path: The directory of the model or export.
        language: The language to which a multilingual model is set, if any.
    """

    name: str
    path: Path
    language: str | None = None

    @property
    def is_bundled(self) -> bool:
        """Whether the model ships with the package."""
        return self.path.parent == BUNDLED_DIRECTORY


def locate_model(model: str | os.PathLike[str] | None) -> ModelLocation:
    """Resolves a model's name or path.

    Args:
        model: A path, the name of a bundled model, or None for the English one. A model or export
            in the working directory takes precedence over a bundled model of the same name.

    Returns:
        The location. For a path, it is not checked that a model exists there.

    Raises:
        ModelError: If `model` resembles the name of a bundled model, but is none.
    """
    if model is None:
        return ModelLocation(ENGLISH, BUNDLED_DIRECTORY / ENGLISH)
    path = Path(model).expanduser()
    if isinstance(model, str) and model == path.name and not _contains_model(path):
        if model == AUTO:
            return locate_model(None)
        if model in list_bundled_names():
            return ModelLocation(model, BUNDLED_DIRECTORY / model)
        if not path.exists():
            if model.endswith(_ACCURATE_SUFFIX):
                return _locate_multilingual_model(model)
            if (suggestion := get_most_accurate_name(model)) != MULTI:
                raise ModelError(
                    t"There is no model at {model}. Did you mean {Parameter('model', suggestion)}?"
                )
    directory = path.resolve()
    if is_version(directory) and (directory / CLIENT_DIRECTORY).is_dir():
        directory = directory.parent  # a version is named after its export
    return ModelLocation(directory.name, path)


def list_bundled_names() -> list[str]:
    """Returns the sorted names of the bundled models' directories."""
    manifest_paths = BUNDLED_DIRECTORY.glob(f"[a-z]*/{MANIFEST_FILE}")
    return sorted(path.parent.name for path in manifest_paths)


def list_student_languages() -> list[str]:
    """Returns the languages with a bundled student model, which needs no backbone download."""
    return [name for name in list_bundled_names() if name != MULTI and "-" not in name]


def get_most_accurate_name(language: str | None) -> str:
    """Returns the name of the most accurate bundled model for `language`."""
    names = {row["lang"]: row["name"] for row in _read_language_scores(MULTI)}
    return names.get(language, MULTI)


def format_accurate_name(language: str) -> str:
    """Returns the name of the multilingual model when it is set to `language`."""
    return language + _ACCURATE_SUFFIX


def describe_bundled_models() -> list[dict[str, Any]]:
    """Returns a row for each model name and language that has a test score.

    In a row, `las` is measured from raw text, and `size_mb` excludes the backbone.
    """
    rows, names = [], list_bundled_names()
    for name in names:
        byte_count = sum(path.stat().st_size for path in (BUNDLED_DIRECTORY / name).iterdir())
        metadata = {"size_mb": round(byte_count / 1e6), "licence": _LICENCE}
        rows += [
            row | metadata
            for row in _read_language_scores(name)
            if row["name"] == name or row["name"] not in names
        ]
    return sorted(rows, key=lambda row: (row["lang"], row["name"]))


def _locate_multilingual_model(name: str) -> ModelLocation:
    language = name.removesuffix(_ACCURATE_SUFFIX)
    if get_most_accurate_name(language) != name:
        raise ModelError(
            t"There is no model {name}. `tfparser models` lists the bundled ones, "
            t"and {Parameter('model', MULTI)} accepts any language."
        )
    return ModelLocation(name, BUNDLED_DIRECTORY / MULTI, language)


def _contains_model(path: Path) -> bool:
    file_names = (MANIFEST_FILE, f"{PARSER}.npz")
    return any((path / name).exists() for name in file_names) or bool(Export.find(path))


def _read_language_scores(name: str) -> list[dict[str, Any]]:
    manifest = json.loads((BUNDLED_DIRECTORY / name / MANIFEST_FILE).read_bytes())
    return manifest[PROVENANCE_KEY][LANGUAGE_SCORES_KEY]
