import pytest

from tfparser.backbones.files import compute_checksum


@pytest.mark.parametrize(
    "corrupt",
    [lambda _: b"", lambda entry: entry[:10], lambda entry: bytes(len(entry))],
    ids=["empty", "truncated", "zeroed"],
)
def test_compute_checksum_replaces_corrupt_cache_entry(
    backbone_directory, tmp_path, monkeypatch, corrupt
):
    monkeypatch.setattr("tfparser.utils.disk_cache.user_cache_path", lambda _: tmp_path)
    expected = compute_checksum(backbone_directory)
    (entry_path,) = (tmp_path / "checksums").glob("*.sha256")
    valid_entry = entry_path.read_bytes()
    entry_path.write_bytes(corrupt(valid_entry))
    assert compute_checksum(backbone_directory) == expected
    assert entry_path.read_bytes() == valid_entry
