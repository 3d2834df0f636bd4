from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from tests.accurate.backbones import (
    LAYERS,
    create_backbone_config,
    load_real_backbone,
    write_backbone,
)
from tests.helpers import DEV, create_tiny_config
from tests.network.variants import SENTENCES, TREEBANKS
from tfparser import Sentence, read_conllu
from tfparser.backbones.backbone import Backbone
from tfparser.exporting.onnx.models import compile_network
from tfparser.inference.backends.graph_arrays import load_graph_arrays
from tfparser.inference.backends.onnx_runtime import create_onnx_backend
from tfparser.network.model import Network
from tfparser.network.precision import use_precision
from tfparser.network.storage import extract_weights, get_stored_variables
from tfparser.network.subword_encoder import SubwordEncoder
from tfparser.preprocessing.batches import (
    SUBWORD_SIZE_INPUT,
    SUBWORD_START_INPUT,
    Batch,
    Encoding,
    to_named_outputs,
)
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.subwords import add_subwords, build_sentence_row
from tfparser.storage.weights import CompiledGraph
from tfparser.training.data.parser_examples import ParserExamples

pytestmark = pytest.mark.slow

LONG_SENTENCE = Sentence.from_forms([word.form for sentence in SENTENCES for word in sentence])
MIXED_SENTENCES = [*SENTENCES[:3], LONG_SENTENCE, Sentence.from_forms(["a"])]


def build_network(backbone_directory, **overrides):
    config = create_tiny_config(**create_backbone_config(backbone_directory, **overrides))
    backbone = Backbone.from_name(str(backbone_directory))
    network = Network(config, replace(Featurizer.fit(TREEBANKS, config), backbone=backbone))
    rng = np.random.default_rng(0)
    for variable in get_stored_variables(network):
        variable.assign(rng.normal(0, 0.2, variable.shape))
    return network


@pytest.fixture(scope="module")
def network(backbone_directory):
    return build_network(backbone_directory)


@pytest.fixture(scope="module")
def backends(network):
    """Returns the compiled `network`, by precision."""
    graphs = compile_network(network, network.featurizer.vectorize(MIXED_SENTENCES))
    assert any(":rows:" in name for name in graphs["int8"].weights)  # it has outlier units
    weights, backbone = extract_weights(network), network.featurizer.backbone
    return {
        precision: create_onnx_backend(graph, load_graph_arrays(graph, weights, backbone), Encoding)
        for precision, graph in graphs.items()
    }


@pytest.mark.parametrize(
    "name", ["xlm-roberta", "bert", create_tiny_config().backbone, "google-bert/bert-base-cased"]
)
def test_transformer_matches_reference_implementation(name, tmp_path):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    if "/" in name:
        backbone = load_real_backbone(name)
    else:
        backbone = Backbone.from_name(str(write_backbone(tmp_path / "backbone", name)))
    rows = [build_sentence_row(backbone, sentence) for sentence in read_conllu(DEV)]
    rows = [row for row in rows if len(row.ids) <= backbone.window][:6]
    subwords = add_subwords(Batch(None, {}), rows).subwords
    padding_mask = np.arange(subwords.ids.shape[1]) < subwords.counts[:, None]
    assert not padding_mask.all()

    config = create_tiny_config(adapted_layers=0)
    encoder = SubwordEncoder(backbone, config, backbone.settings.layer_count, output_dim=4)
    actual = encoder.compute_frozen_states(subwords).numpy()
    reference = transformers.AutoModel.from_pretrained(backbone.directory, add_pooling_layer=False)
    with torch.no_grad():
        outputs = reference(torch.tensor(subwords.ids).long(), torch.tensor(padding_mask))
    expected = outputs.last_hidden_state.numpy()
    assert np.abs(actual - expected)[padding_mask].max() < 1e-4


def test_network_trains_and_stores_adapters_but_not_backbone(network):
    stored_paths = {variable.path for variable in get_stored_variables(network)}
    frozen_paths = {variable.path for variable in network.weights} - stored_paths
    assert len(frozen_paths) == 5 + 12 * LAYERS
    assert not frozen_paths.intersection(variable.path for variable in network.trainable_weights)
    adapter_names = {path.split("/")[2] for path in extract_weights(network) if "adapter" in path}
    sublayers = ("attention", "feedforward")
    assert adapter_names == {f"{name}_adapter_{index}" for name in sublayers for index in (1, 2)}


def test_networks_share_backbone_variables(network, backbone_directory):
    other_network = build_network(backbone_directory, backbone_layers=1)
    expected = network.encoder.pieces.transformer.subword_embeddings
    assert other_network.encoder.pieces.transformer.subword_embeddings is expected


def test_subword_encoder_averages_subwords_of_each_word(network):
    batch = network.featurizer.vectorize([LONG_SENTENCE])
    starts, sizes = batch.ids[SUBWORD_START_INPUT][0], batch.ids[SUBWORD_SIZE_INPUT][0]
    assert sizes.max() > 1
    indices = np.arange(batch.subwords.counts[0], dtype=np.int32)[None]
    one_per_subword = {SUBWORD_START_INPUT: indices, SUBWORD_SIZE_INPUT: np.ones_like(indices)}
    subword_vectors = network.encoder.pieces(batch._replace(ids=one_per_subword)).numpy()[0]
    expected = [
        subword_vectors[start : start + size].mean(axis=0)
        for start, size in zip(starts, sizes, strict=True)
    ]
    np.testing.assert_allclose(network.encoder.pieces(batch).numpy()[0], expected, atol=1e-3)


def test_float32_graph_matches_keras_when_batch_has_long_sentence(network, backends):
    vectorize = network.featurizer.vectorize
    expected = np.concatenate(
        [network.encode(vectorize([sentence])).vectors for sentence in MIXED_SENTENCES]
    )
    batch = vectorize(MIXED_SENTENCES)
    np.testing.assert_allclose(network.encode(batch).vectors, expected, atol=1e-3)
    np.testing.assert_allclose(backends["float32"](batch).vectors, expected, atol=1e-3)


def test_backend_joins_all_outputs_when_it_splits_padded_batch(network, backends):
    batch = network.featurizer.vectorize(MIXED_SENTENCES)
    expected = to_named_outputs(network.encode(batch))
    actual = to_named_outputs(backends["float32"](batch))
    assert len(actual["moves"]) == batch.lengths.sum() + 1
    for name, values in expected.items():
        np.testing.assert_allclose(actual[name], values, atol=1e-2)


def test_int8_graph_approximates_float32_identically_in_any_batch(network, backends):
    vectorize = network.featurizer.vectorize
    expected = backends["float32"](vectorize(MIXED_SENTENCES)).vectors
    actual = backends["int8"](vectorize(MIXED_SENTENCES)).vectors
    assert 0 < np.abs(actual - expected).mean() < 0.05 * expected.std()
    unbatched = [backends["int8"](vectorize([sentence])).vectors for sentence in MIXED_SENTENCES]
    assert actual.tobytes() == np.concatenate(unbatched).tobytes()


@pytest.mark.parametrize(
    ("precision", "expected_dtype"),
    [
        ("float32", "float32"),
        ("mixed_bfloat16", "bfloat16"),
        ("mixed_float16", "float16"),
        ("auto", "bfloat16"),
    ],
)
def test_cached_frozen_states_match_recomputed_states(
    backbone_directory, precision, expected_dtype, monkeypatch
):
    monkeypatch.setattr("tfparser.network.precision.has_bfloat16", lambda: True)
    with use_precision(precision):
        network = build_network(backbone_directory, epochs=9)
    encoder, treebanks = network.encoder.pieces, {"one": [*SENTENCES, LONG_SENTENCE]}
    examples = ParserExamples(treebanks, network.featurizer, network.config, encoder)
    for example in examples.build_dataset(0).take(examples.batch_count):
        batch = example.batch
        assert batch.subwords.states.dtype == expected_dtype
        assert np.isfinite(network(example, training=True)["labels"]).all()
        uncached_batch = batch._replace(subwords=batch.subwords._replace(states=None))
        actual = encoder(batch).numpy().astype(float)
        expected = encoder(uncached_batch).numpy().astype(float)
        assert np.abs(actual - expected).mean() < 0.02 * expected.std()


def test_frozen_states_are_not_cached_when_disk_is_full(network, monkeypatch):
    config = replace(network.config, epochs=9)

    def get_cached_states():
        examples = ParserExamples(TREEBANKS, network.featurizer, config, network.encoder.pieces)
        return next(iter(examples.build_dataset(0))).batch.subwords.states

    assert get_cached_states() is not None
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=1000))
    assert get_cached_states() is None


def test_load_graph_arrays_accepts_row_list_longer_than_file_name(network):
    backbone = network.featurizer.backbone
    path, row_indices = "layer_0/attention_input/kernel", [9, 20] * 99
    name = f"backbone/{path}:rows:{','.join(map(str, row_indices))}"
    arrays = load_graph_arrays(CompiledGraph(b"", [name]), {}, backbone)
    np.testing.assert_array_equal(arrays[name], backbone.load_weight(path)[row_indices])
