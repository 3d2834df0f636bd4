import shutil
from dataclasses import replace
from pathlib import Path

import pytest

import tfparser
from tests.helpers import DEV, TINY, TRAIN, format_conllu
from tests.training.languages import FOREIGN, write_text_file
from tfparser import TfparserError, read_conllu
from tfparser.api import open_model
from tfparser.errors import ModelError, ParameterError
from tfparser.exporting.destination import (
    format_models_config,
    update_models_config,
    validate_export_directory,
)
from tfparser.storage.weights import Weights

pytestmark = pytest.mark.slow

TEXT = "The farmer can't see a boat. Балалар барды!"


@pytest.fixture
def exports(export):
    return Path(shutil.copytree(export.parent.parent, "exports"))


def test_export_increments_highest_version_and_lists_all_models(exports, model, run_cli):
    (exports / "en/1").rename(exports / "en/9")
    shutil.copytree(exports / "en", exports / "en-news")
    (exports / "notes/2024").mkdir(parents=True)
    assert "exports/en/10" in run_cli("export", f"--model={model}")
    assert sorted(path.name for path in (exports / "en").iterdir()) == ["10", "9"]
    assert (exports / "models.config").read_text() == format_models_config(["en", "en-news"])
    expected = format_conllu(tfparser.load(model, precision="float32")(TEXT))
    assert run_cli("parse", "--model=exports/en", f"--text={TEXT}") == expected


def test_update_models_config_preserves_file_without_header(exports):
    (exports / "models.config").write_text("custom")
    assert not update_models_config(exports)
    assert (exports / "models.config").read_text() == "custom"


def test_export_discards_version_that_parses_differently(exports, model, monkeypatch):
    def corrupt_head_weights(all_weights, get_head_weights=Weights.exclude_encoder):
        weights = get_head_weights(all_weights)
        if not any((exports / "en").glob(".*")):  # the reference parser is being loaded
            return weights
        assert [path.name for path in (exports / "en").glob("[0-9]*")] == ["1"]
        weights["labels/tags/embeddings"] = weights["labels/tags/embeddings"][::-1] * 9
        return weights

    monkeypatch.setattr(Weights, "exclude_encoder", corrupt_head_weights)
    with pytest.raises(ModelError, match="does not parse as"):
        tfparser.export(model)
    assert [path.name for path in (exports / "en").iterdir()] == ["1"]


def test_export_rejects_invalid_destination(exports, model):
    settings = TINY | {"segmenter": "none"}
    foreign_model = tfparser.train(
        train=write_text_file("xx.conllu", FOREIGN), epochs=0, set=settings
    )
    for model_path, output_directory, message in [
        (foreign_model, "exports/en", "serve another language"),
        (model, foreign_model, "not a tfparser export"),
        (model, "exports", "not a tfparser export"),
        (model, "exports/en/2", "without a version number"),
        (model, 'exports/a"b', "name of ASCII"),
        ("exports/en", "again", "is an export"),
    ]:
        with pytest.raises(TfparserError, match=message):
            tfparser.export(model_path, output_directory)


def test_validate_export_directory_prefers_language_codes_to_words(exports, model):
    def open_with_language(language):
        trained = open_model(model)
        return replace(trained, provenance=replace(trained.provenance, languages=[language]))

    with replace(open_with_language("en"), path=exports / "en/2/assets.extra/tfparser").create():
        pass
    validate_export_directory(exports / "en", open_with_language("en"))
    with pytest.raises(ParameterError, match="another language"):
        validate_export_directory(exports / "en", open_with_language("af"))


@pytest.mark.parametrize("preset", ["backoff", "delexicalised"])
def test_validate_export_directory_detects_language_without_form_input(preset):
    def train_model(path, output_directory):
        options = {"preset": preset, "epochs": 0, "set": TINY | {"segmenter_epochs": 0}}
        return open_model(tfparser.train(train=path, out=output_directory, **options))

    english = train_model(TRAIN, "english")
    foreign = train_model(write_text_file("xx.conllu", FOREIGN), "foreign")
    with replace(english, path=Path("exports/en/1/assets.extra/tfparser")).create():
        pass
    validate_export_directory(Path("exports/en"), english)
    with pytest.raises(ParameterError, match="another language"):
        validate_export_directory(Path("exports/en"), foreign)


def test_load_reports_truncated_export(exports):
    for name in ("variables/variables.data-00000-of-00001", "saved_model.pb"):
        (exports / "en/1" / name).write_bytes((exports / "en/1" / name).read_bytes()[:500])
        with pytest.raises(ModelError, match="cannot load the SavedModel"):
            tfparser.load("exports/en")


def test_export_supports_stacked_half_precision_model_of_two_treebanks(model):
    Path("ud/en").mkdir(parents=True)
    shutil.copy(TRAIN, "ud/en/en_ewt-ud-train.conllu")
    settings = {"precision": "mixed_float16", "segmenter_epochs": 0, "epoch_words": 0}
    user_file = write_text_file("user.conllu", FOREIGN)
    stacked = tfparser.train(
        train=user_file, treebank="en_ewt", ud_dir="ud", stack_on=model, epochs=1, set=settings
    )
    version = tfparser.export(stacked)
    actual, expected = (
        tfparser.load(path, treebank="en_ewt", precision="float32")(TEXT)
        for path in (version, stacked)
    )
    assert format_conllu(actual) == format_conllu(expected)


def test_export_supports_input_tags_and_character_lstm():
    settings = TINY | {"character_encoder": "lstm", "head_selection_dim": 0, "arc_dims": (8, 8)}
    trained = tfparser.train(train=TRAIN, given_tags=True, epochs=1, set=settings)
    actual, expected = (
        format_conllu(tfparser.load(path, precision="float32").pipe(read_conllu(DEV)))
        for path in (tfparser.export(trained), trained)
    )
    assert actual == expected
