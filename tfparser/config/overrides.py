"""Merges a user's config values with a preset, a recipe and a source model's config."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tfparser.config.keys import ARCHITECTURE_KEYS, Config
from tfparser.config.presets import PRESETS
from tfparser.errors import Parameter, ParameterError, create_unknown_name_error
from tfparser.utils.files import open_text


@dataclass(frozen=True)
class ConfigOverrides:
    """The config values that a user has set through a preset, a file, settings or flags."""

    values: Mapping[str, Any]
    given_tags: bool = False

    @classmethod
    def from_options(
        cls,
        preset: str = "default",
        file: str | os.PathLike[str] | None = None,
        settings: str | Mapping[str, Any] = "",
        given_tags: bool = False,
        **flags: Any,
    ) -> ConfigOverrides:
        """Collects a user's config values. Each source overrides the previous ones.

        Args:
            preset: The name of a preset.
            file: A TOML file.
            settings: A mapping, or text for `parse_settings`.
            given_tags: Whether to add UPOS to the model's inputs.
            **flags: Single values. None is ignored.

        Raises:
            ParameterError: If `preset` is unknown, or `file` or `settings` is malformed.
        """
        if preset not in PRESETS:
            raise create_unknown_name_error("preset", preset, PRESETS)
        values = {
            **PRESETS[preset],
            **(_read_toml(file) if file else {}),
            **(parse_settings(settings) if isinstance(settings, str) else settings),
            **{key: value for key, value in flags.items() if value is not None},
        }
        return cls(values, given_tags)

    def build_config(
        self, source: Config | None = None, recipe: Mapping[str, Any] | None = None
    ) -> Config:
        """Builds the config, in which the user's values override `recipe`.

        Args:
            source: The config of the model to start from, whose architecture is inherited.
            recipe: Default values for the size and type of the training data.

        Raises:
            ParameterError: If a value is invalid, or changes the architecture of `source`.
        """
        inherited_values = _get_inherited_values(source) if source else {}
        config = Config().replace_values({**inherited_values, **(recipe or {}), **self.values})
        if self.given_tags and "upos" not in config.inputs:
            config = config.replace_values({"inputs": (*config.inputs, "upos")})
        if source:
            _validate_architecture(config, source)
        return config


def _get_inherited_values(source: Config) -> dict[str, Any]:
    keys = (*ARCHITECTURE_KEYS, "transliteration", "sure_probability")
    preset = PRESETS["accurate" if source.has_backbone else "default"]
    return preset | {key: getattr(source, key) for key in keys}


def _validate_architecture(config: Config, source: Config) -> None:
    for key in ARCHITECTURE_KEYS:
        actual, expected = getattr(config, key), getattr(source, key)
        if key == "inputs" and set(actual) in (set(expected), {*expected, "upos"}):
            continue
        if key == "tags" and expected and set(actual) >= set(expected):
            continue
        if key.startswith("segmenter") and not (config.has_segmenter and source.has_segmenter):
            continue
        if actual != expected:
            raise ParameterError(
                f"{key} is set to {_format_value(actual)}, but the model to start from has "
                f"{_format_value(expected)}. The architecture comes from that model, so omit "
                "this setting, or the preset that contains it."
            )


def _format_value(value: Any) -> str:
    return (",".join(map(str, value)) or "nothing") if isinstance(value, tuple) else str(value)


def parse_settings(text: str) -> dict[str, str]:
    """Parses `text` as `key=value,key=value`. A value may be a list: `arc_dims=300,300,l2=0`."""
    settings = {}
    for setting in filter(None, re.split(r",(?=[^,]*=)", text)):
        key, equals, value = setting.partition("=")
        if not equals:
            raise ParameterError(t"{Parameter('set')} takes key=value. Received: {setting!r}.")
        settings[key.strip()] = value.strip()
    return settings


def _read_toml(path: str | os.PathLike[str]) -> dict[str, Any]:
    with open_text(path) as stream:
        try:
            return tomllib.loads(stream.read())
        except tomllib.TOMLDecodeError as error:
            raise ParameterError(f"{path} is not valid TOML: {error}.") from None
