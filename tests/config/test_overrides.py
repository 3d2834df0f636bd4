from pathlib import Path

import pytest

from tests.helpers import ROOT
from tfparser import TfparserError
from tfparser.config.overrides import ConfigOverrides


def test_overrides_apply_preset_then_file_then_settings_then_flags():
    Path("c.toml").write_bytes(b"\xef\xbb\xbfseed = 2\r\nl2 = 0.5\r\narc_dims = [7, 8]\r\n")
    config = ConfigOverrides.from_options(
        "jaf2019", "c.toml", "seed=3,l2=0.25", seed=4, epochs=None
    ).build_config()
    assert (config.seed, config.l2, config.arc_dims, config.form_dim) == (4, 0.25, (7, 8), 300)


def test_settings_accept_lists_and_empty_lists():
    config = ConfigOverrides.from_options(
        settings="arc_dims=3,4,parser_lstm_dims=,inputs=form,xpos,epochs=auto"
    ).build_config()
    assert (config.arc_dims, config.parser_lstm_dims, config.epochs) == ((3, 4), (), None)
    assert config.input_columns == ("xpos",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"preset": "jaf2018"}, "Did you mean 'jaf2019'"),
        ({"settings": "sytem=swap"}, "Did you mean 'system'"),
        ({"settings": "system=eager"}, "Did you mean 'arc_eager'"),
        ({"settings": "dropout"}, "takes key=value"),
        ({"settings": "dropout=1"}, "at least 0 and below 1"),
        ({"settings": "dropout=nan"}, "at least 0 and below 1"),
        ({"settings": "form_dim=1.5"}, "must be an integer"),
        ({"settings": "inputs="}, "at least one value"),
        ({"settings": "backbone=owner/model"}, "requires `preset='accurate'`"),
        ({"file": ROOT / "setup.py"}, "not valid TOML"),
    ],
)
def test_overrides_reject_invalid_values(options, message):
    with pytest.raises(TfparserError, match=message):
        ConfigOverrides.from_options(**options).build_config()


def test_build_config_prefers_preset_and_settings_to_recipe():
    recipe = {"learning_rate": 0.5, "patience": 9}
    assert ConfigOverrides.from_options().build_config(recipe=recipe).learning_rate == 0.5
    assert (
        ConfigOverrides.from_options("bhat2018").build_config(recipe=recipe).learning_rate == 0.025
    )
    assert (
        ConfigOverrides.from_options(settings="patience=auto").build_config(recipe=recipe).patience
        is None
    )
