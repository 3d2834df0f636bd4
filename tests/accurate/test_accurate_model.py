"""Tests that a model with a backbone supports every feature that other models do."""

import json
import os
import shutil
from pathlib import Path

import keras
import numpy as np
import pytest
import urllib3

import tfparser
from tests.accurate.backbones import create_backbone_config, write_backbone
from tests.exporting.test_saved_model import TF_2_14_OPS, load_with_cpp, read_op_types
from tests.helpers import (
    DEV,
    FEWEST_LAYERS,
    TRAIN,
    assert_parsed,
    assert_valid,
    format_conllu,
    format_tiny_settings,
    run_program,
)
from tests.inference.backends.model_servers import FakeServer
from tests.server.helpers import run_server
from tests.training.test_distribution import start_workers, wait_for_exit  # noqa: F401
from tfparser import Sentence, TfparserError, read_conllu
from tfparser.evaluation.models import compare_model
from tfparser.segmentation.spacing import generate_raw_text
from tfparser.storage.model_directory import ModelDirectory
from tfparser.training.monitor import Monitor

pytestmark = pytest.mark.slow

GOLD = list(read_conllu(TRAIN))
TEXT = "".join(generate_raw_text(GOLD))
# TensorFlow 2.14 has these ops too.
TRANSFORMER_OPS = ["BatchMatMulV2", "Erf", "Mean", "RealDiv", "Softmax", "SplitV", "Sqrt", "Square"]


def test_accurate_model_learns_to_segment_and_parse(accurate_model):
    parser = tfparser.load(accurate_model)
    scores = compare_model(parser, GOLD, raw=True).compute_f1_scores(["Words", "LAS"])
    assert scores["Words"] > 97
    assert scores["LAS"] > 80
    assert parser.segmenter.featurizer.backbone == parser.featurizer.backbone


def test_model_directory_names_backbone_without_its_weights(accurate_model, backbone_directory):
    model = ModelDirectory.open(accurate_model)
    assert not any("layer_" in path for name in model.networks for path in model.load_weights(name))
    assert model.featurizer.backbone.name == str(backbone_directory)
    assert "The pretrained encoder tiny," in (accurate_model / "README.md").read_text()


def test_accurate_model_parses_unusual_and_long_input(accurate_model):
    parser = tfparser.load(accurate_model)
    for forms in (["\u200b", "<s>", "x" * 100_000, "\u02dc"], ["the", "farmer", "sees"] * 1700):
        parsed = parser(Sentence.from_forms(forms))
        assert [word.form for word in parsed.words] == forms
        assert_parsed(parsed)
    assert_valid(
        format_conllu(parser("A <mask> sees…\x07 the\u200b boat 🇳🇿 字字.\n\n" + "so on " * 900))
    )


def test_accurate_model_parses_same_alone_and_in_batch(accurate_model):
    parser, texts = tfparser.load(accurate_model), ["\u06d6 a boat.", TEXT, "We", "\u02dc left."]
    assert list(map(format_conllu, parser.pipe(texts))) == [
        format_conllu(parser(text)) for text in texts
    ]


def test_load_caches_quantized_backbone_without_tensorflow(accurate_model):
    script = f"""
import sys, tfparser
print(len(tfparser.load({str(accurate_model)!r})("We left.")), "tensorflow" in sys.modules,
      "safetensors" in sys.modules)"""
    environment = os.environ | {"XDG_CACHE_HOME": str(Path("cache").resolve())}
    outputs = [run_program("python", "-c", script, env=environment).stdout for _ in range(2)]
    assert outputs == ["1 False True\n", "1 False False\n"]
    next(Path("cache").rglob("*.npy")).write_bytes(b"damaged")
    assert run_program("python", "-c", script, env=environment).stdout == outputs[0]


def test_corpus_and_evaluate_accept_accurate_model(accurate_model, run_cli):
    Path("in.jsonl").write_text(json.dumps({"id": "a", "text": "The farmer sees a boat."}))
    run_cli("corpus", "in.jsonl", f"--model={accurate_model}", "--out=out")
    assert "\troot\t" in "".join(file.read_text() for file in Path("out").rglob("*.conllu"))
    assert "LAS" in run_cli("evaluate", DEV, f"--model={accurate_model}", "--raw")


def test_load_reports_moved_or_changed_backbone(
    accurate_model, backbone_directory, monkeypatch, run_failing_command
):
    parse_command = ["parse", f"--model={accurate_model}", "--text=We left."]
    expected = format_conllu(tfparser.load(accurate_model)(TEXT))
    shutil.move(backbone_directory, "elsewhere")
    try:
        assert f"there is no {backbone_directory}" in run_failing_command(*parse_command)
        monkeypatch.setenv("TFPARSER_BACKBONE", "elsewhere")
        assert format_conllu(tfparser.load(accurate_model)(TEXT)) == expected
    finally:
        shutil.move("elsewhere", backbone_directory)
    monkeypatch.setenv("TFPARSER_BACKBONE", str(write_backbone(Path("other"), seed=1)))
    with pytest.raises(TfparserError, match="do not match the checksum"):
        tfparser.load(accurate_model)


@pytest.mark.parametrize(
    ("file_name", "content", "message"),
    [
        ("model.safetensors", None, "has no model.safetensors"),
        ("model.safetensors", b"truncated", "safetensors cannot load"),
        ("tokenizer.json", b"{}", "cannot load"),
        ("config.json", b"[", "is not a transformer's configuration"),
        ("config.json", b'{"model_type": "gpt2"}', "has model_type 'gpt2'"),
    ],
)
def test_train_rejects_damaged_backbone(
    backbone_directory, run_failing_command, file_name, content, message
):
    path = Path(shutil.copytree(backbone_directory, "bad"), file_name)
    if content:
        path.write_bytes(content)
    else:
        path.unlink()
    flags = [
        f"--train={TRAIN}",
        "--preset=accurate",
        f"--set={format_tiny_settings(**create_backbone_config('bad'))}",
    ]
    assert message in run_failing_command("train", *flags)


def test_train_rejects_unsupported_backbone_settings(
    accurate_model, backbone_directory, run_failing_command
):
    train_command = ["train", f"--train={TRAIN}"]
    assert "has only 3 layers" in run_failing_command(
        *train_command, "--preset=accurate", f"--set=backbone={backbone_directory}"
    )
    assert "must be a directory or a hub name" in run_failing_command(
        *train_command, "--preset=accurate", "--set=backbone=./none"
    )
    assert "Use --init_from" in run_failing_command(*train_command, f"--stack_on={accurate_model}")


def test_export_client_parses_without_backbone(accurate_model, monkeypatch):
    expected = format_conllu(tfparser.load(accurate_model, precision="float32")(TEXT))
    export = tfparser.export(accurate_model, "exports/en")
    assert read_op_types(export) <= {*TF_2_14_OPS, *TRANSFORMER_OPS}

    monkeypatch.setenv("TFPARSER_BACKBONE", "/nowhere")
    with load_with_cpp(export) as parser:
        assert format_conllu(parser(TEXT)) == expected
    with FakeServer("exports") as server:
        for url in server.urls.values():
            assert format_conllu(tfparser.load(export, server=url)(TEXT)) == expected


def test_accurate_network_round_trips_through_keras_file(accurate_model):
    network = tfparser.load_network(accurate_model)
    network.save("network.keras")
    restored, batch = keras.saving.load_model("network.keras"), network.featurizer.vectorize(GOLD)
    np.testing.assert_array_equal(restored.encode(batch).vectors, network.encode(batch).vectors)
    copy = tfparser.save_network(restored, like=accurate_model, out="copy/en")
    assert format_conllu(tfparser.load(copy)(TEXT)) == format_conllu(
        tfparser.load(accurate_model)(TEXT)
    )


def test_init_from_copies_adapters_and_applies_preset(accurate_model):
    overrides = {"segmenter_epochs": 0, "grafting": 0}
    options = {"train": DEV, "init_from": accurate_model, "epochs": 0, "set": overrides}
    model = ModelDirectory.open(tfparser.train(out="new", folds=2, **options))
    expected = ModelDirectory.open(accurate_model).load_weights("parser") / "encoder/pieces"
    actual = model.load_weights("parser") / "encoder/pieces"
    assert expected
    assert all((actual[path] == expected[path]).all() for path in expected)
    assert len(model.provenance.fold_scores) == 2
    assert model.config.segmenter_learning_rate <= 0.003
    assert sum("backbone" in source for source in model.provenance.sources) == 1


def test_resumed_training_matches_uninterrupted_training(backbone_directory, monkeypatch):
    overrides = create_backbone_config(
        backbone_directory, segmenter="none", epochs=3, precision="mixed_bfloat16", **FEWEST_LAYERS
    )
    options = {"train": TRAIN, "preset": "accurate", "set": overrides}
    expected = ModelDirectory.open(tfparser.train(out="complete", **options)).load_weights("parser")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Monitor, "log_epoch", interrupt)
        tfparser.train(out="interrupted", **options)
    with monkeypatch.context() as patch, pytest.raises(TfparserError, match="backbone's files"):
        patch.setattr("tfparser.backbones.files.compute_checksum", lambda _: "changed")
        tfparser.train(out="interrupted", resume=True, **options)
    resumed_model = tfparser.train(out="interrupted", resume=True, **options)
    actual = ModelDirectory.open(resumed_model).load_weights("parser")
    assert all((actual[path] == expected[path]).all() for path in expected)
    assert expected["encoder/pieces/attention_adapter_1/up/kernel"].any()


def test_two_workers_train_accurate_model(backbone_directory, start_workers):  # noqa: F811
    overrides = format_tiny_settings(
        **create_backbone_config(backbone_directory, segmenter_epochs=1, epochs=3)
    )
    flags = [f"--train={TRAIN}", "--preset=accurate", f"--set={overrides}", "--out=model"]
    for log, status in map(wait_for_exit, start_workers(flags, flags)):
        assert status == 0, log
        assert "All 2 processes ended with the same weights." in log
    assert_parsed(tfparser.load("0/model")("We left.")[0])


def test_http_server_serves_accurate_model(accurate_model):
    parser, text = tfparser.load(accurate_model), "A <s> sees a boat."
    with run_server({"en": parser}) as url:
        request = {"text": text, "output_format": "conllu"}
        response = urllib3.request("POST", f"{url}/parse", json=request)
    assert response.data.decode() == format_conllu(parser(text))
