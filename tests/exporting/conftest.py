import pytest


@pytest.fixture(scope="session")
def parser(float32_parser):
    """Overrides the int8 parser, since an export has float32 weights."""
    return float32_parser
