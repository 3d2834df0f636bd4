import numpy as np
import pytest

from tests.network.variants import SENTENCES, build_variant
from tfparser import Sentence
from tfparser.exporting.onnx.models import compile_network
from tfparser.inference.backends.graph_arrays import load_graph_arrays
from tfparser.inference.backends.onnx_runtime import create_onnx_backend
from tfparser.network.storage import extract_weights
from tfparser.preprocessing.batches import Encoding

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("weight_factor", [0.01, 30])
def test_int8_lstm_keeps_rows_independent_outside_calibrated_range(weight_factor):
    """The large factor also saturates the gates."""
    network = build_variant("default")
    vectorize = network.featurizer.vectorize
    graph = compile_network(network, vectorize([Sentence.from_forms(["a"])]))["int8"]
    weights = extract_weights(network)
    weights.update({path: values * weight_factor for path, values in weights.items()})
    backend = create_onnx_backend(graph, load_graph_arrays(graph, weights, None), Encoding)

    sentences = [*SENTENCES, Sentence.from_forms(["a"] * 60)]
    expected = np.concatenate([backend(vectorize([sentence])).vectors for sentence in sentences])
    assert expected.std() > 0
    assert backend(vectorize(sentences)).vectors.tobytes() == expected.tobytes()
