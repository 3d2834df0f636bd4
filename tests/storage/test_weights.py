from pathlib import Path

import numpy as np

from tfparser.storage.weights import Weights


def test_int8_weights_round_trip_within_half_of_column_scale():
    kernel = (np.random.default_rng(0).normal(size=(100, 64)) * np.arange(64)).astype(np.float32)
    path = Path("weights.npz")
    Weights({"kernel": kernel, "bias": kernel[0]}).to_int8().save(path)
    actual = Weights.load(path)
    assert actual.keys() == {"kernel", "bias"}
    assert path.stat().st_size < kernel.nbytes / 3
    assert (np.abs(actual["kernel"] - kernel) <= np.abs(kernel).max(axis=0) / 253).all()
