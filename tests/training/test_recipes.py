import re
from types import SimpleNamespace

from tests.helpers import ROOT
from tfparser.config.overrides import parse_settings
from tfparser.training.recipes import TINY_WORD_COUNT, get_recipe


def format_recipe(word_count, has_text):
    text = SimpleNamespace(sentences=has_text)
    data = SimpleNamespace(word_count=word_count, pseudo_labeled=text, backbone=None)
    return {key: str(value).lower() for key, value in get_recipe(data).items()}


def test_transfer_documentation_matches_tiny_data_recipe():
    guide = (ROOT / "docs/transfer.md").read_text("utf-8")
    documented = re.search(rf"Under {TINY_WORD_COUNT:,} words \| `(.*)`", guide)[1]
    assert parse_settings(documented) == format_recipe(1, False)


def test_distillation_documentation_matches_student_recipe():
    documented = re.search(r"(?m)^`(\w+=.*)`$", (ROOT / "docs/distillation.md").read_text("utf-8"))[
        1
    ]
    assert parse_settings(documented) | {"epochs": "12"} == format_recipe(TINY_WORD_COUNT, True)
