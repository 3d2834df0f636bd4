import socket

import pytest

from tests.helpers import format_block
from tfparser.errors import ParameterError, TfparserError
from tfparser.treebanks import download
from tfparser.treebanks.download import download_treebank

REPOSITORY = "UD_Welsh-CCG"
TRAIN_FILE = "cy_ccg-ud-train.conllu"


def test_download_extracts_only_treebank_files(mirror, tmp_path):
    other_names = ["README.md", "stats.xml", "not-to-release/old.conllu", "../../outside.conllu"]
    mirror.add_release(REPOSITORY, "2.10", dict.fromkeys([TRAIN_FILE, *other_names], "text"))
    directory = download_treebank(REPOSITORY, "2.10", tmp_path / "cache")
    actual = {path for path in tmp_path.rglob("*") if path.is_file()}
    assert actual == {directory / TRAIN_FILE, directory / "README.md"}


def test_download_sends_no_request_for_cached_release(mirror, tmp_path):
    mirror.add_release(REPOSITORY, "2.10", {TRAIN_FILE: format_block("a/0/root")})
    expected = download_treebank(REPOSITORY, "2.10", tmp_path)
    assert download_treebank(REPOSITORY, "2.10", tmp_path) == expected
    assert mirror.requested_paths == ["/UD_Welsh-CCG/archive/refs/tags/r2.10.zip"]


@pytest.mark.parametrize(
    ("release", "message"),
    [("1.0", r"UD_Welsh-CCG has no release 1\.0"), ("../2.16", "`release` must be a version")],
)
def test_download_rejects_missing_or_malformed_release(mirror, tmp_path, release, message):
    with pytest.raises(ParameterError, match=message):
        download_treebank(REPOSITORY, release, tmp_path)


def test_download_succeeds_after_truncated_archive(mirror, tmp_path):
    files = {TRAIN_FILE: format_block("a/0/root")}
    mirror.add_release(REPOSITORY, "2.16", files)
    mirror.archives = {path: body[:-30] for path, body in mirror.archives.items()}
    with pytest.raises(TfparserError, match="Could not download"):
        download_treebank(REPOSITORY, "2.16", tmp_path)
    mirror.add_release(REPOSITORY, "2.16", files)
    directory = download_treebank(REPOSITORY, "2.16", tmp_path)
    assert [path.name for path in directory.iterdir()] == [TRAIN_FILE]


@pytest.mark.parametrize("is_listening", [False, True], ids=["connection refused", "timeout"])
def test_download_error_names_ud_dir_if_server_is_unreachable(monkeypatch, tmp_path, is_listening):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.2)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.socket() as server_socket:
        server_socket.bind(("127.0.0.1", 0))
        if is_listening:
            server_socket.listen()
        monkeypatch.setenv("UD_MIRROR", f"http://127.0.0.1:{server_socket.getsockname()[1]}")
        with pytest.raises(TfparserError, match=r"Could not download.*\n.*`ud_dir`"):
            download_treebank(REPOSITORY, "2.16", tmp_path)
