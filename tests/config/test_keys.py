import re
from dataclasses import dataclass, fields

import pytest

from tests.helpers import ROOT
from tfparser import TfparserError
from tfparser.config.keys import ACTIVATION_NAMES, CONFIG_KEYS, SYSTEM_NAMES, Config
from tfparser.config.overrides import ConfigOverrides
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS
from tfparser.utils.arrays import ACTIVATIONS


def test_config_documentation_lists_every_key_with_default():
    documentation = (ROOT / "docs/training.md").read_text("utf-8")
    documented_defaults = dict(
        re.findall(r"^\| `(\w+)` \| `?([\w.,/@-]*)`? \|", documentation, re.MULTILINE)
    )
    assert set(documented_defaults) == {key.name for key in fields(Config)}
    assert Config().replace_values(documented_defaults) == Config()


def test_config_converts_boolean_and_string_values():
    @dataclass(frozen=True)
    class ExtendedConfig(Config):
        is_on: bool = True
        name: str = ""

    config = ExtendedConfig().replace_values({"is_on": "False", "name": "org/model"})
    assert (config.is_on, config.name) == (False, "org/model")
    assert config.replace_values({"is_on": True}).is_on is True
    with pytest.raises(TfparserError, match="is_on must be true or false"):
        config.replace_values({"is_on": "perhaps"})


def test_config_json_stores_every_field_under_its_key():
    assert [config_field.name for config_field in fields(Config)] == CONFIG_KEYS
    config = ConfigOverrides.from_options("jaf2019").build_config()
    assert Config().replace_values(config.to_json()) == config


def test_config_choices_match_implemented_systems_and_activations():
    assert tuple(TRANSITION_SYSTEMS) == SYSTEM_NAMES
    assert tuple(ACTIVATIONS) == ACTIVATION_NAMES
