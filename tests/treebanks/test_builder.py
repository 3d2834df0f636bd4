import os

import pytest
import tensorflow_datasets as tfds

import tfparser
from tests.helpers import (
    DEV,
    ROOT,
    TINY,
    TRAIN,
    format_block,
    format_conllu,
    format_row,
    run_program,
)
from tfparser.storage.model_directory import ModelDirectory
from tfparser.treebanks.builder import UdTreebanks, load_treebank

pytestmark = pytest.mark.slow

TRAIN_SENTENCE_COUNT = 30
FRENCH_CONLLU = (
    "# bare\n# text = Vu du ciel\n"
    + format_row(1, "Vu", 0, "root", upos="VERB", misc="odd")
    + format_row("2-3", "du")
    + format_row(2, "de", 4, "case", upos="ADP")
    + format_row("2.1", "là")
    + format_row(3, "le", upos="DET")
    + format_row(4, "ciel", 1, "obl")
    + "\n"
)


def load_training_sentences(ud_dir):
    _, train, _ = load_treebank("en_ewt", None, ud_dir)
    return train


def count_training_records(tmp_path, name):
    builder = tfds.builder_from_directory(tmp_path / "tfds/ud_treebanks" / name / "1.0.0")
    return builder.info.splits["train"].num_examples


def test_records_round_trip_and_have_typed_word_features(ud_dir):
    (ud_dir / "UD_English-EWT/en_ewt-ud-dev.conllu").write_text(FRENCH_CONLLU, "utf-8")
    _, train, dev = load_treebank("en_ewt", None, ud_dir)
    assert format_conllu(train) == TRAIN.read_text("utf-8")
    assert format_conllu(dev) == FRENCH_CONLLU

    builder = UdTreebanks(config="en_ewt", data_dir=os.environ["TFDS_DATA_DIR"])
    (record,) = builder.as_dataset(split="dev").as_numpy_iterator()
    words = record["words"]
    assert words["form"].tolist() == [b"Vu", b"de", b"le", b"ciel"]
    assert words["head"].tolist() == [0, 4, -1, 1]
    assert builder.info.features["words"]["upos"].int2str(words["upos"][1]) == "ADP"
    assert record["multiword_tokens"]["form"].tolist() == [b"du"]


def test_load_treebank_rebuilds_records_only_if_files_change(ud_dir, tmp_path):
    def get_modification_times():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.tfrecord*")}

    load_training_sentences(ud_dir)
    expected_times = get_modification_times()
    assert expected_times
    assert len(load_training_sentences(ud_dir)) == TRAIN_SENTENCE_COUNT
    assert get_modification_times() == expected_times

    (ud_dir / "UD_English-EWT/en_ewt-ud-train.conllu").write_text(format_block("edited/0/root"))
    assert format_conllu(load_training_sentences(ud_dir)) == format_block("edited/0/root")


@pytest.mark.parametrize(
    ("repository", "name"), [("UD_English-EWT", "en_ewt"), ("UD_Welsh-CCG", "cy_ccg")]
)
def test_tfds_load_rebuilds_records_if_files_change(
    ud_dir, rename_treebank, monkeypatch, tmp_path, repository, name
):
    def count_records(**options):
        splits = tfds.load(f"ud_treebanks/{name}", **options)
        return {split: len(list(records)) for split, records in splits.items()}

    directory = rename_treebank(repository, name)
    monkeypatch.setenv("UD_DIR", str(ud_dir))
    dev_path = directory / f"{name}-ud-dev.conllu"
    dev_path.unlink()
    assert count_records() == {"train": TRAIN_SENTENCE_COUNT}

    dev_path.write_text(FRENCH_CONLLU, "utf-8")
    (directory / f"{name}-ud-train.conllu").write_text(format_block("edited/0/root"))
    assert count_records(download=False) == {"train": TRAIN_SENTENCE_COUNT}
    assert count_records() == {"train": 1, "dev": 1}
    assert count_training_records(tmp_path, name) == 1  # in this test's $TFDS_DATA_DIR

    monkeypatch.delenv("UD_DIR")
    assert count_records() == {"train": 1, "dev": 1}


def test_load_treebank_rebuilds_records_if_release_changes(mirror):
    for release in ("2.16", "2.10"):
        files = {"en_ewt-ud-train.conllu": format_block(f"v{release}/0")}
        mirror.add_release("UD_English-EWT", release, files)
    for release, expected in [(None, "2.16"), ("2.10", "2.10"), (None, "2.16")]:
        source, train, dev = load_treebank("en_ewt", release, None)
        assert (source.release, format_conllu(train), dev) == (
            expected,
            format_block(f"v{expected}/0"),
            [],
        )


def test_load_treebank_rebuilds_records_after_truncated_build(ud_dir):
    builder = UdTreebanks(config="en_ewt", data_dir=os.environ["TFDS_DATA_DIR"])
    download_config = tfds.download.DownloadConfig(manual_dir=ud_dir, max_examples_per_split=2)
    builder.download_and_prepare(download_config=download_config)
    assert len(builder.read_sentences("train")) == 2
    assert len(load_training_sentences(ud_dir)) == TRAIN_SENTENCE_COUNT


def test_train_downloads_treebank_and_records_provenance_for_language(mirror):
    readme = "License: see below\n\nLicense: CC BY 4.0\r\nContributors: A, B; C, D; A, B\r\n"
    files = {"af-ud-train.conllu": DEV.read_text("utf-8"), "README.txt": readme}
    mirror.add_release("UD_Afrikaans-AfriBooms", "2.16", files)
    model_directory = tfparser.train("af", epochs=0, given_tags=True, set=TINY)
    assert model_directory.as_posix() == "models/af"
    assert ModelDirectory.open(model_directory).provenance.sources == [
        {
            "treebank": "af_afribooms",
            "release": "2.16",
            "licence": "CC BY 4.0",
            "contributors": ["A, B", "C, D"],
        }
    ]


def test_train_reports_file_and_line_of_invalid_tree_in_treebank(ud_dir):
    (ud_dir / "UD_English-EWT/en_ewt-ud-train.conllu").write_text(
        format_block("a/0") + format_block("a/0 b/0")
    )
    with pytest.raises(tfparser.TfparserError, match=r"ud-train\.conllu, line 4: a second root"):
        tfparser.train("en", ud_dir=ud_dir)


def test_tfds_command_builds_english_by_default_in_repository_root(mirror, tmp_path):
    files = {"en_ewt-ud-train.conllu": TRAIN.read_text("utf-8")}
    mirror.add_release("UD_English-EWT", "2.16", files)
    result = run_program("tfds", "build", "ud_treebanks", cwd=ROOT)
    assert result.returncode == 0, result.stderr
    assert len(mirror.requested_paths) == 1
    assert count_training_records(tmp_path, "en_ewt") == TRAIN_SENTENCE_COUNT


def test_tfds_command_builds_unlisted_treebank_outside_repository(ud_dir, tmp_path):
    (ud_dir / "UD_English-EWT").rename(ud_dir / "UD_Welsh-CCG")
    flags = ["--imports=tfparser.treebanks.builder", f"--manual_dir={ud_dir}"]
    result = run_program("tfds", "build", "ud_treebanks/cy_ccg", *flags)
    assert result.returncode == 0, result.stderr
    assert count_training_records(tmp_path, "cy_ccg") == TRAIN_SENTENCE_COUNT
