import re
from pathlib import Path

import keras
import numpy as np
import pytest

import tfparser
from tests.helpers import ROOT, TINY, TRAIN, get_rows
from tfparser.api import open_model
from tfparser.errors import ParameterError

pytestmark = pytest.mark.slow

TEXT = "The farmer sees a small boat. It sinks."


def test_load_network_returns_keras_model_with_documented_layers(model):
    network = tfparser.load_network(model)
    assert isinstance(network, keras.Model)
    expected = ["encoder", "upos", "xpos", "feats", "lemma", "moves", "labels", "head_selector"]
    assert [layer.name for layer in network.layers] == expected
    summary_lines = []
    network.summary(print_fn=lambda text, **_: summary_lines.append(text))
    assert f"{network.count_params():,}" in "".join(summary_lines)


def test_save_network_reproduces_model_from_keras_file(model, parser):
    tfparser.load_network(model).save("network.keras")
    tfparser.save_network(keras.models.load_model("network.keras"), like=model, out="copy")
    assert get_rows(tfparser.load("copy")(TEXT)) == get_rows(parser(TEXT))
    with pytest.raises(tfparser.TfparserError, match="already"):
        tfparser.save_network(tfparser.load_network(model), like=model, out="copy")


def test_save_network_changes_parse_when_weights_change(model, parser):
    network = tfparser.load_network(model)
    encoder = network.get_layer("encoder")
    encoder.set_weights([-weight for weight in encoder.get_weights()])
    tfparser.save_network(network, like=model, out="changed")
    assert get_rows(tfparser.load("changed")(TEXT)) != get_rows(parser(TEXT))


def test_save_network_rejects_network_of_another_model(model, tagged_model):
    with pytest.raises(ParameterError, match="other layers or vocabularies than `like`"):
        tfparser.save_network(tfparser.load_network(tagged_model), like=model, out="mixed")
    assert not Path("mixed").exists()


def test_documented_weight_transfer_copies_only_lstms(model):
    Path("models").mkdir()
    Path("models/nl").symlink_to(model)
    tfparser.train(train=TRAIN, out="models/af", epochs=0, seed=7, set=TINY | {"segmenter": "none"})
    examples = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"))
    exec(next(example for example in examples if "set_weights" in example), {})

    source, target, mixed = (
        open_model(f"models/{name}").load_weights("parser") for name in ("nl", "af", "af-from-nl")
    )
    lstm_path = "encoder/shared_lstm/forward_0/lstm_cell/kernel"
    embedding_path = "encoder/embedder/form/embeddings"
    assert np.array_equal(mixed[lstm_path], source[lstm_path])
    assert not np.array_equal(mixed[lstm_path], target[lstm_path])
    assert np.array_equal(mixed[embedding_path], target[embedding_path])
