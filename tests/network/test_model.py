import io
import re
import zipfile

import h5py
import keras
import numpy as np
import pytest

from tests.network.variants import SENTENCES, VARIANTS, build_variant
from tfparser.config.overrides import ConfigOverrides
from tfparser.decoding.transitions.head_selection import MoveRescorer
from tfparser.inference.loading import build_decoder
from tfparser.network.model import Network
from tfparser.network.storage import extract_weights
from tfparser.preprocessing.batches import Example
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import RESERVED_ID_COUNT, ROOT_ID, UNKNOWN_ID

pytestmark = pytest.mark.slow

INSTANCE_COUNT = 3  # random steps and arcs for each sentence


@pytest.fixture(params=VARIANTS)
def network(request):
    return build_variant(request.param)


@pytest.fixture
def decoder(network):
    return build_decoder(extract_weights(network), network.config, network.featurizer)


def build_random_example(network, sentences):
    rng = np.random.default_rng(1)
    slot_count = network.config.stack_window + network.config.buffer_window
    shape = (len(sentences), INSTANCE_COUNT)
    slots = rng.integers(-1, 5, (*shape, slot_count), np.int32)
    arcs = rng.integers(-1, 5, (*shape, 2), np.int32)
    legal_mask = np.ones((*shape, 1), np.int32)
    return Example(network.featurizer.vectorize(sentences), {}, slots, legal_mask, arcs)


def test_encode_gives_same_vectors_alone_and_in_batch(network):
    vectorize = network.featurizer.vectorize
    expected = [network.encode(vectorize([sentence])).vectors for sentence in SENTENCES]
    actual = network.encode(vectorize(SENTENCES)).vectors
    np.testing.assert_allclose(actual, np.concatenate(expected), atol=1e-5)


def test_network_gives_every_weight_unique_explicit_path(network):
    paths = [weight.path for weight in network.weights]
    assert len(set(paths)) == len(paths)
    assert all(path.startswith("network/") for path in paths)
    assert not any(re.search(r"(dense|embedding|conv1d)(_\d+)?/", path) for path in paths)


def test_decoder_mlps_match_keras_logits(network, decoder):
    example = build_random_example(network, SENTENCES)
    batch, logits = example.batch, network(example)
    padded_vectors = network.encoder(batch).vectors.numpy()
    upos_ids = np.array(batch.ids.get("upos", np.full(padded_vectors.shape[:2], UNKNOWN_ID)))
    if "upos" in logits:
        upos_ids = logits["upos"].numpy().argmax(axis=2) + RESERVED_ID_COUNT
    upos_ids[:, 0] = ROOT_ID
    vectors = np.concatenate(padded_vectors)
    label_inputs = np.hstack([vectors, decoder.tag_vectors[upos_ids.ravel()]])
    row_offsets = np.repeat(np.arange(len(SENTENCES)) * batch.lengths.max(), INSTANCE_COUNT)
    for head_name, scorer, inputs, slots in [
        ("moves", decoder.arcs.transition_scorer, vectors, example.slots),
        ("labels", decoder.label_scorer, label_inputs, example.arcs),
    ]:
        slots = np.concatenate(slots).T
        actual = scorer.score(scorer.project(inputs), np.where(slots < 0, -1, slots + row_offsets))
        np.testing.assert_allclose(actual, np.concatenate(logits[head_name].numpy()), atol=1e-4)


def test_decoder_head_probabilities_match_keras_logits(network, decoder):
    example = build_random_example(network, SENTENCES[:1])
    projections = decoder.arcs.head_selector(network.encode(example.batch).vectors.numpy())
    rescorer = MoveRescorer(decoder.arcs.system, projections, example.batch.lengths, 4.0)
    logits = np.array(network(example)["head_selector"][0, 1])
    logits[1] = -1e9  # word 1 cannot be its own head
    actual = rescorer.arcs[0, 1, : len(logits)]
    np.testing.assert_allclose(actual, keras.ops.softmax(logits), atol=1e-5)


def test_decoder_recomputes_projections_that_export_omits(network, decoder):
    encoding = network.encode(network.featurizer.vectorize(SENTENCES))
    vectors = encoding.vectors.numpy()
    expected = [table for table in (encoding.moves, encoding.source_moves) if table is not None]
    np.testing.assert_allclose(decoder.arcs.transition_scorer.project(vectors), expected, atol=1e-4)
    np.testing.assert_allclose(
        decoder.arcs.head_selector(vectors), encoding.arc_projections, atol=1e-4
    )


def test_decoder_chooses_same_upos_as_keras(network, decoder):
    if not decoder.tags:
        pytest.skip("This variant predicts no tags.")
    example = build_random_example(network, SENTENCES[:1])
    columns = {name: SENTENCES[0].get_column(name) for name in ("form", "feats")}
    decoder.tags.predict_tags(
        columns, network.encode(example.batch).tagger_states.numpy()[1:], None
    )
    expected_ids = network(example)["upos"].numpy()[0, 1:].argmax(axis=1)
    assert columns["upos"] == network.featurizer.tags["upos"].get_entries(expected_ids)


def test_network_round_trips_through_keras_file(network):
    network.save("network.keras")
    restored = keras.models.load_model("network.keras")
    example = build_random_example(network, SENTENCES)
    assert restored.config == network.config
    keras.tree.map_structure(np.testing.assert_array_equal, restored(example), network(example))


def test_keras_file_keeps_released_attribute_and_class_names(network):
    """Keras addresses weights by these Python names, so a rename would break existing files."""
    released_names = """
        encoder source embedder embeddings embedding pretrained_embedding projection
        character_encoder filters shared_lstm parser_lstm tagger hidden lstm forwards backwards cell
        heads tag_head feature_head logits move_head label_head branches slot_layer later_layers
        dense tags head_selector roles
    """.split()
    network.save("network.keras")
    with zipfile.ZipFile("network.keras") as archive:
        weights_file = io.BytesIO(archive.read("model.weights.h5"))
    paths = []
    with h5py.File(weights_file) as file:
        file.visit(paths.append)
    layer_paths = [path.removesuffix("/vars/0") for path in paths if path.endswith("/vars/0")]
    names = {re.sub(r"_\d+$", "", name) for path in layer_paths for name in path.split("/")}
    assert "encoder" in names
    assert names <= set(released_names)


def test_jaf2019_preset_has_layer_sizes_of_table_5():
    config = ConfigOverrides.from_options("jaf2019").build_config()
    network = Network(config, Featurizer.fit({"en": SENTENCES}, config))
    encoder, moves, labels = map(network.get_layer, ("encoder", "moves", "labels"))
    kernel_shapes = [lstm.cell.kernel.shape for lstm in encoder.shared_lstm.forwards]
    assert kernel_shapes == [(350, 800), (400, 800)]
    assert moves.branches[0].kernel.shape == (400, 5 * 300)
    assert [layer.units for layer in moves.later_layers] == [300, 4]
    assert labels.branches[0].kernel.shape == (400 + 50, 2 * 300)
    assert [layer.units for layer in labels.later_layers[:-1]] == [400, 500]
    assert encoder.tagger is None
    assert config.input_columns == ("upos",)
