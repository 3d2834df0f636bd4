import keras
import pytest

from tests.helpers import create_tiny_config
from tfparser.network.precision import use_precision

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("gpus", "expected"), [([], "float32"), (["a GPU"], "mixed_float16")])
def test_use_precision_defaults_to_mixed_only_on_gpu(monkeypatch, gpus, expected):
    monkeypatch.setattr("tensorflow.config.get_visible_devices", lambda device_type: gpus)
    with use_precision(create_tiny_config().precision):
        assert keras.config.dtype_policy().name == expected
    assert keras.config.dtype_policy().name == "float32"
