"""Chooses the uint8 quantization of each kernel's input, from its values on a sample batch."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tfparser.backbones.backbone import BACKBONE
from tfparser.preprocessing.batches import Arrays

_UNITS_PER_OUTLIER = 24
# A row's scale is derived from the levels on either side of the zero point, so both need some.
_MIN_ZERO_POINT, _MAX_ZERO_POINT = 8, 247


class StaticQuantization(NamedTuple):
    """Quantizes all rows with one scale.

    Attributes:
        scale: The difference between two adjacent uint8 levels.
        zero_point: The level that represents exactly 0, so that padding has no effect.
    """

    scale: np.float32
    zero_point: np.uint8


class Smoothing(NamedTuple):
    """Shrinks the outlier units of an input, so that they fit in uint8 with the other units.

    The input becomes `(input - offsets) / divisors`, for which the bias and the kernel compensate.
    As in SmoothQuant (Xiao et al., 2023), the input and the kernel share the loss of precision.

    Attributes:
        offsets: The typical value of each outlier unit, and 0 for the others, `[units]`.
        divisors: An integer for each unit, which is 1 for most, `[units]`.
    """

    offsets: NDArray[np.float32]
    divisors: NDArray[np.int64]


class RowQuantization(NamedTuple):
    """Quantizes each row with a scale that is computed at run time.

    A pretrained transformer needs this, since a few of its units and rows are far larger than the
    rest.

    Attributes:
        outlier_units: The indices of the units that are far larger than the rest.
        zero_point: The level that represents exactly 0.
        smoothing: How the outlier units are quantized. If None, they stay in float32.
    """

    outlier_units: list[int]
    zero_point: np.uint8
    smoothing: Smoothing | None = None


type Quantization = StaticQuantization | RowQuantization
type Calibration = dict[str, Quantization]  # by the path of a kernel


def calibrate_kernels(kernel_inputs: Arrays, kernels: Arrays) -> Calibration:
    """Returns a quantization for each of `kernel_inputs`. Both arguments are keyed by path."""
    calibration: Calibration = {}
    for path, values in kernel_inputs.items():
        if path.startswith(f"{BACKBONE}/"):
            # A widening product reads a normalized input, whose outliers are few and stable, and
            # a second product in float32 would cost the most there.
            unit_count, column_count = kernels[path].shape
            calibration[path] = _calibrate_rows(values, smooths=column_count > unit_count)
        else:
            calibration[path] = _calibrate_static(values)
    return calibration


def _calibrate_static(values: NDArray[np.float32]) -> StaticQuantization:
    minimum = min(float(values.min()), 0)
    maximum = max(float(values.max()), 1e-6)
    scale = (maximum - minimum) / 255
    return StaticQuantization(np.float32(scale), np.uint8(round(-minimum / scale)))


def _calibrate_rows(rows: NDArray[np.float32], smooths: bool) -> RowQuantization:
    row_count, unit_count = rows.shape
    magnitudes = np.abs(rows)
    outlier_units = []
    # There are outliers if one unit has the largest magnitude in most rows.
    if 2 * np.bincount(magnitudes.argmax(axis=1)).max() > row_count:
        outlier_count = unit_count // _UNITS_PER_OUTLIER or 1
        outlier_units = sorted(np.argsort(-magnitudes.mean(axis=0))[:outlier_count].tolist())
    smoothing = _calibrate_smoothing(rows, outlier_units) if smooths and outlier_units else None
    if smoothing:
        quantized = (rows - smoothing.offsets) / smoothing.divisors
    else:
        quantized = np.delete(rows, outlier_units, axis=1)
    median_range = np.array([np.median(quantized.min(axis=1)), np.median(quantized.max(axis=1))])
    zero_point = np.clip(
        _calibrate_static(median_range).zero_point, _MIN_ZERO_POINT, _MAX_ZERO_POINT
    )
    return RowQuantization(outlier_units, zero_point, smoothing)


def _calibrate_smoothing(rows: NDArray[np.float32], outlier_units: list[int]) -> Smoothing:
    is_outlier = np.isin(np.arange(rows.shape[1]), outlier_units)
    offsets = np.median(rows, axis=0) * is_outlier
    deviations = np.abs(rows - offsets)
    ratios = deviations.max(axis=0) / np.median(deviations[:, ~is_outlier].max(axis=1))
    return Smoothing(offsets, np.maximum(np.rint(np.sqrt(ratios)) * is_outlier, 1).astype(np.int64))
