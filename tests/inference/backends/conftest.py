import shutil

import pytest

from tests.inference.backends.model_servers import RealServer


@pytest.fixture(scope="session")
def parser(float32_parser):
    """Overrides the int8 parser, since an export has float32 weights."""
    return float32_parser


@pytest.fixture(params=["fake", "tensorflow_model_server"])
def server(request, export):
    """Serves a copy of `export` from the fake server, and from TF Serving if it is installed."""
    if request.param == "fake":
        yield request.getfixturevalue("fake_server")
    elif shutil.which(request.param):
        with RealServer(shutil.copytree(export.parent.parent, "exports")) as server:
            yield server
    else:
        pytest.skip("needs tensorflow_model_server on the PATH")
