from pathlib import Path

import pytest
from filelock import FileLock, Timeout

from tfparser.corpus import beam_job

pytestmark = pytest.mark.slow

COMMAND = ("corpus", "in.txt", "--model=en-fast", "--out=out")


@pytest.fixture(autouse=True)
def write_input_file():
    Path("in.txt").write_text("The boat sank.")


def list_output_directory():
    return sorted(path.name for path in Path("out").iterdir())


def test_corpus_removes_lock_file_where_open_files_cannot_be_unlinked(run_cli, monkeypatch):
    unlink = Path.unlink

    def unlink_as_on_windows(path, missing_ok=False):
        if path.name == ".running":
            try:
                FileLock(path).acquire(blocking=False).lock.release()
            except Timeout:
                raise PermissionError(13, "The file is in use", str(path)) from None
        unlink(path, missing_ok)

    monkeypatch.setattr(Path, "unlink", unlink_as_on_windows)
    run_cli(*COMMAND)
    assert list_output_directory() == ["counts.txt", "part-00000-of-00001.conllu", "rejected.jsonl"]


@pytest.mark.parametrize("runner_options", [(), ("--", "--runner=FnApiRunner")])
def test_corpus_deletes_only_temporary_files_of_killed_job(run_cli, runner_options):
    Path(f"out/beam-temp-part-{'0f' * 16}").mkdir(parents=True)
    for name in (
        ".running",
        ".part-00002-of-00003.conllu.0123abcd.partial",
        ".counts.txt.0123abcd.partial",
        ".rejected.jsonl.0123abcd.partial",
        f"beam-temp-part-{'0f' * 16}/shard",
        ".notes.partial",
    ):
        Path("out", name).write_text("incomplete")
    run_cli(*COMMAND, *runner_options)
    expected = [".notes.partial", "counts.txt", "part-00000-of-00001.conllu", "rejected.jsonl"]
    assert list_output_directory() == expected


def test_mark_remote_directory_deletes_temporary_files_of_killed_job():
    """Uses Beam's local file system as a fake remote one."""
    (shard := Path(f"out/beam-temp-part-{'0f' * 16}/shard")).parent.mkdir(parents=True)
    shard.write_text("incomplete")
    with beam_job._mark_remote_directory("out"):
        assert not shard.exists()
        assert Path("out/.running").exists()
