import pytest

from tfparser.errors import ParameterError
from tfparser.treebanks.sources import find_source, resolve_ud_directory


@pytest.mark.parametrize(
    ("name", "release", "expected_repository", "expected_release"),
    [
        ("cs_pdt", None, "UD_Czech-PDTC", "2.16"),
        ("cs_pdtc", "2.9", "UD_Czech-PDT", "2.9"),
        ("kmr_kurmanji", None, "UD_Kurmanji-MG", "2.16"),
        ("kmr_mg", "2.17", "UD_Northern_Kurdish-Kurmanji", "2.17"),
        ("th_tud", None, "UD_Thai-TUD", "2.17"),
    ],
)
def test_find_source_downloads_repository_under_its_name_in_release(
    mirror, tmp_path, name, release, expected_repository, expected_release
):
    mirror.add_release(expected_repository, expected_release, {"x-ud-train.conllu": ""})
    source = find_source(name, release, None, tmp_path)
    assert (source.directory.name, source.release) == (expected_repository, expected_release)


def test_find_source_finds_local_treebank_under_old_name(ud_dir, rename_treebank):
    expected = rename_treebank("UD_Czech-PDT", "cs_pdt")
    assert find_source("cs_pdtc", None, ud_dir, ud_dir).directory == expected


def test_find_source_uses_partial_files_only_without_complete_file(ud_dir, tmp_path):
    complete_path = ud_dir / "UD_English-EWT/en_ewt-ud-train.conllu"
    partial_paths = [complete_path.with_stem(f"{complete_path.stem}-{suffix}") for suffix in "ab"]
    for path in partial_paths:
        path.write_bytes(complete_path.read_bytes())
    assert find_source("en_ewt", None, ud_dir, tmp_path).files["train"] == [complete_path]
    complete_path.unlink()
    assert find_source("en_ewt", None, ud_dir, tmp_path).files["train"] == partial_paths


def test_find_source_rejects_release_that_differs_from_ud_dir(ud_dir, tmp_path):
    with pytest.raises(ParameterError, match=r"`release` is 2\.16, but .* holds release 2\.3"):
        find_source("en_ewt", "2.16", ud_dir, tmp_path)


def test_resolve_ud_directory_rejects_single_treebank_directory(ud_dir, monkeypatch):
    monkeypatch.setenv("UD_DIR", str(ud_dir / "UD_English-EWT"))
    with pytest.raises(ParameterError, match="not an unpacked UD release"):
        resolve_ud_directory(None)


def test_resolve_ud_directory_prefers_argument_to_environment(ud_dir, monkeypatch):
    monkeypatch.setenv("UD_DIR", "missing")
    assert resolve_ud_directory(ud_dir) == ud_dir
