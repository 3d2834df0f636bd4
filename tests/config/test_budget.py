import pytest

from tfparser.config.budget import TrainingBudget, compute_batch_scale, compute_budget
from tfparser.config.keys import Config


@pytest.mark.parametrize(
    ("values", "word_count", "expected"),
    [
        ({}, 100, (200, 20, 25)),
        ({}, 1_000_000, (9, 6, 1000)),
        ({"encoder": "transformer"}, 100, (30, 20, 18)),
        ({"encoder": "transformer"}, 1_000_000, (3, 2, 600)),
        ({"encoder": "transformer", "segmenter_backbone_layers": 0}, 1_000_000, (3, 6, 600)),
        ({"epochs": 0, "segmenter_epochs": 0, "batch_words": 7}, 100, (0, 0, 7)),
    ],
)
def test_compute_budget_scales_with_data_unless_config_sets_values(values, word_count, expected):
    assert compute_budget(Config(**values), word_count) == TrainingBudget(*expected)


@pytest.mark.parametrize(
    ("epoch_size", "on_gpu", "expected"),
    [(900_000, False, 1), (900_000, True, 4), (100_000, True, 2), (3_000, True, 1)],
)
def test_compute_batch_scale_enlarges_gpu_batches_of_large_data(epoch_size, on_gpu, expected):
    assert compute_batch_scale(1_000, epoch_size, on_gpu) == expected
