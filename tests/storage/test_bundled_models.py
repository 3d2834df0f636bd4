from pathlib import Path

import pytest

from tfparser.errors import ModelError
from tfparser.storage.bundled_models import locate_model
from tfparser.storage.exports import CLIENT_DIRECTORY


@pytest.mark.parametrize(
    ("saved_model_path", "model_path"),
    [
        ("exports/legal", "exports/legal"),
        ("exports/legal/3", "exports/legal/3"),
        ("exports/legal/3", "exports/legal"),
    ],
    ids=["unversioned", "version", "versioned"],
)
def test_locate_model_names_export_after_its_directory(saved_model_path, model_path):
    Path(saved_model_path, CLIENT_DIRECTORY).mkdir(parents=True)
    assert locate_model(model_path).name == "legal"


@pytest.mark.parametrize(
    ("name", "expected"), [("fi", "`model='fi-accurate'`"), ("xx-accurate", "`model='multi'`")]
)
def test_locate_model_suggests_bundled_name_for_unknown_name(name, expected):
    with pytest.raises(ModelError, match=expected):
        locate_model(name)
