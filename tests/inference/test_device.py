"""Tests `device="gpu"`. TensorFlow runs the same code on the CPU if the GPU check is patched."""

import json
import pickle
import threading

import pytest

import tfparser
from tests.helpers import DEV, ROOT, get_rows, replace_pipeline
from tfparser.errors import ParameterError
from tfparser.formats.conllu import read_conllu
from tfparser.inference.options import ParserOptions

TEXT = "Der Vorstand hat den Plan zum Glück genehmigt. Niemand hat es bemerkt."


def set_gpu_visibility(monkeypatch, is_visible):
    monkeypatch.setattr("tfparser.network.precision.has_gpu", lambda: is_visible)


@pytest.mark.slow
def test_auto_on_gpu_matches_float32_on_cpu(monkeypatch):
    expected = tfparser.load(precision="float32")(TEXT)
    set_gpu_visibility(monkeypatch, True)
    monkeypatch.delattr("tfparser.inference.loading.create_onnx_backend")
    parser = pickle.loads(pickle.dumps(tfparser.load(device="gpu")))
    actual = parser(TEXT)
    assert [sentence.language for sentence in actual] == ["de", "de"]
    assert get_rows(actual) == get_rows(expected)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["format-2/accurate", "format-3/export"])
def test_stored_model_on_gpu_matches_stored_parse(monkeypatch, name):
    model = ROOT / "tests/stored" / name
    monkeypatch.setenv("TFPARSER_BACKBONE", str(model.parent / "backbone"))
    set_gpu_visibility(monkeypatch, True)
    document = tfparser.load(model, device="gpu")((model.parent / "input.txt").read_text("utf-8"))
    stored_path = model.with_name(f"{model.name.replace('export', 'plain')}.json")
    expected = [
        (word["form"], word["upos"], word["head"], word["deprel"])
        for sentence in json.loads(stored_path.read_bytes())["sentences"]
        for word in sentence["words"]
    ]
    words = (word for sentence in document for word in sentence.words)
    assert [(word.form, word.upos, word.head, word.deprel) for word in words] == expected


@pytest.mark.slow
def test_gpu_option_fails_without_gpu(monkeypatch, run_failing_command):
    set_gpu_visibility(monkeypatch, False)
    assert "--device=gpu needs a GPU" in run_failing_command("parse", "--text=Hi", "--device=gpu")


def test_gpu_scheduler_encodes_next_batch_during_decoding(monkeypatch):
    parser, sentences = tfparser.load("en"), list(read_conllu(DEV))
    expected = get_rows(parser.pipe(sentences))
    monkeypatch.setattr("tfparser.inference.pipeline._GPU_BATCH_POSITIONS", 50)
    pipeline, batches = parser.pipeline, []
    is_decoding, has_overlapped = threading.Event(), threading.Event()

    def encode_batch(batch):
        batches.append(batch)
        if len(batches) == 2 and is_decoding.wait(60):
            has_overlapped.set()
        return pipeline.backend(batch)

    def score_labels(*arguments):
        is_decoding.set()
        assert has_overlapped.wait(60)
        return original_score_labels(*arguments)

    original_score_labels = type(pipeline.decoder)._score_labels
    monkeypatch.setattr(type(pipeline.decoder), "_score_labels", score_labels)
    options = ParserOptions(device="gpu")
    gpu_parser = replace_pipeline(parser, backend=encode_batch, options=options)
    assert get_rows(gpu_parser.pipe(sentences)) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"device": "cuda"}, "Unknown `device` 'cuda'"),
        ({"device": "gpu", "precision": "int8"}, "cannot be combined with `precision='int8'`"),
        ({"device": "gpu", "server": "http://localhost"}, "cannot be combined with `server`"),
    ],
)
def test_load_rejects_invalid_device_arguments(arguments, message):
    with pytest.raises(ParameterError, match=message):
        tfparser.load(**arguments)
