from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

from tests.helpers import create_tiny_config
from tests.network.variants import SENTENCES, TREEBANKS, VARIANTS, build_variant, randomize_weights
from tfparser import Sentence
from tfparser.exporting.onnx.models import compile_network
from tfparser.inference.backends.graph_arrays import load_graph_arrays
from tfparser.inference.backends.onnx_runtime import create_onnx_backend
from tfparser.network.segmenter import SegmenterNetwork
from tfparser.network.storage import AnyNetwork, extract_weights
from tfparser.preprocessing.batches import Batch, Boundaries, Encoding
from tfparser.segmentation.features import SegmenterFeaturizer

pytestmark = pytest.mark.slow

UNUSUAL_FORMS = ["a", "Antidisestablishmentarianism", "twelvelettrs", "字", "a"]


class CompiledVariant(NamedTuple):
    network: AnyNetwork
    backends: dict  # by precision
    rows: list  # sentences for the parser, and lengths for the segmenter
    build_batch: Callable[[list], Batch]


def compile_variant(network, output_type, rows, build_batch):
    weights = extract_weights(network)
    backends = {
        precision: create_onnx_backend(graph, load_graph_arrays(graph, weights, None), output_type)
        for precision, graph in compile_network(network, build_batch(rows)).items()
    }
    return CompiledVariant(network, backends, rows, build_batch)


def compile_segmenter(architecture):
    config = create_tiny_config(segmenter=architecture)
    network = SegmenterNetwork(config, SegmenterFeaturizer.fit(TREEBANKS, config))
    randomize_weights(network, stddev=0.1)
    rng = np.random.default_rng(0)
    # A row of length n is row n of these tables, so it is the same in every batch.
    id_tables = {
        name: rng.integers(0, 3, (71, 70), np.int32) for name in network.build_sample_batch().ids
    }

    def build_batch(lengths):
        ids = {name: table[lengths, : max(lengths)] for name, table in id_tables.items()}
        return Batch(np.array(lengths, np.int32), ids)

    return compile_variant(network, Boundaries, [9, 70, 2, 17, 1], build_batch)


@pytest.fixture(scope="module", params=[*VARIANTS, "segmenter convolution", "segmenter lstm"])
def variant(request):
    if request.param not in VARIANTS:
        return compile_segmenter(request.param.removeprefix("segmenter "))
    network = build_variant(request.param)
    sentences = [*SENTENCES, Sentence.from_forms(UNUSUAL_FORMS), Sentence.from_forms(["a"])]
    return compile_variant(network, Encoding, sentences, network.featurizer.vectorize)


def test_float32_graph_matches_keras(variant):
    for rows in (variant.rows, variant.rows[-1:], variant.rows[2:4]):
        batch = variant.build_batch(rows)
        outputs = variant.backends["float32"](batch)
        for actual, expected in zip(outputs, variant.network.encode(batch), strict=True):
            assert (actual is None) == (expected is None)
            if actual is not None:
                np.testing.assert_allclose(actual, expected, rtol=1e-3, atol=1e-4)


def test_int8_graph_approximates_float32_graph(variant):
    batch = variant.build_batch(variant.rows)
    expected, actual = variant.backends["float32"](batch)[0], variant.backends["int8"](batch)[0]
    assert 0 < np.abs(actual - expected).mean() < 0.05 * expected.std()


def test_int8_graph_gives_identical_bits_in_any_batch(variant):
    backend = variant.backends["int8"]
    expected = [backend(variant.build_batch([row]))[0] for row in variant.rows]
    for step in (1, -1):
        actual = backend(variant.build_batch(variant.rows[::step]))[0]
        assert actual.tobytes() == np.concatenate(expected[::step]).tobytes()
