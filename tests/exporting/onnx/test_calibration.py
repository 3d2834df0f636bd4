import numpy as np
import pytest

from tfparser.exporting.onnx.calibration import calibrate_kernels
from tfparser.inference.backends.graph_arrays import (
    INT8_SUFFIX,
    SCALES_SUFFIX,
    format_row_factors,
    load_graph_arrays,
)
from tfparser.storage.weights import CompiledGraph

PATH, UNIT_COUNT, OUTLIER = "backbone/kernel", 24, 5


def calibrate_with_outlier(column_count):
    rows = np.random.default_rng(0).uniform(-1, 1, (200, UNIT_COUNT)).astype(np.float32)
    rows[:, OUTLIER] = 40 + 16 * rows[:, OUTLIER]
    return calibrate_kernels({PATH: rows}, {PATH: np.zeros((UNIT_COUNT, column_count))})[PATH]


def test_calibration_smooths_only_outlier_unit_of_widening_product():
    offsets, divisors = calibrate_with_outlier(2 * UNIT_COUNT).smoothing
    assert np.flatnonzero(offsets).tolist() == np.flatnonzero(divisors != 1).tolist() == [OUTLIER]
    assert offsets[OUTLIER] == pytest.approx(40, abs=3)
    assert divisors[OUTLIER] == 4


def test_calibration_keeps_outlier_unit_of_other_product_in_float32():
    quantization = calibrate_with_outlier(UNIT_COUNT)
    assert (quantization.outlier_units, quantization.smoothing) == ([OUTLIER], None)


@pytest.mark.parametrize("factors", [[1, 1, 1], [1, 4, 2]])
def test_load_graph_arrays_multiplies_rows_before_quantizing(factors):
    kernel, factors = np.array([[1, -2], [0.5, 1], [-1, 0.25]], np.float32), np.array(factors)
    names = [
        f"kernel{format_row_factors(factors)}{suffix}" for suffix in (INT8_SUFFIX, SCALES_SUFFIX)
    ]
    arrays = load_graph_arrays(CompiledGraph(b"", names), {"kernel": kernel}, None)
    np.testing.assert_allclose(arrays[names[0]] * arrays[names[1]], kernel * factors[:, None])
