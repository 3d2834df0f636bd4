import pytest

from tests.accurate.backbones import write_backbone


@pytest.fixture(scope="session")
def backbone_directory(tmp_path_factory):
    return write_backbone(tmp_path_factory.mktemp("backbones") / "tiny")
