import gzip
import struct
from pathlib import Path

import numpy as np
import pytest

import tfparser
from scripts.train_vectors import train_skip_gram
from tests.helpers import ROOT, TINY, TRAIN, run_program
from tfparser import Sentence, TfparserError
from tfparser.training.data import vectors as vectors_module
from tfparser.training.data.vectors import read_vectors

GLOVE = "the 1 1\ncafé 1 -1\nboat -1 1\n"
WORD2VEC = f"3 2\n{GLOVE}"
NGRAM_HASHES = [3020065143, 1382017737]  # of "<né" and "né>", from gensim 4.4


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", GLOVE.encode()),
        ("fasttext.vec", WORD2VEC.replace("\n", " \n").encode()),
        ("windows.txt", WORD2VEC.replace("\n", "\r\n").encode("utf-8-sig")),
        ("windows-glove.txt", GLOVE.replace("\n", "\r\n").encode("utf-8-sig")),
        ("blank-end.txt", f"{GLOVE}\n".encode()),
        ("packed.vec.gz", gzip.compress(WORD2VEC.encode(), mtime=0)),
    ],
)
def test_read_vectors_reads_text_formats(name, content):
    Path(name).write_bytes(content)
    vectors = read_vectors(Path(name))
    assert vectors.words == ["the", "café", "boat"]
    assert vectors.table.tolist() == [[1, 1], [1, -1], [-1, 1]]


def test_read_vectors_averages_fasttext_word_and_ngram_rows():
    # One word, 7 buckets, n-grams of 3 characters. Row i of the matrix is the i-th unit vector.
    header = struct.pack("<ii12id", 793712314, 12, 8, 5, 5, 1, 5, 1, 2, 2, 7, 3, 3, 100, 1e-4)
    dictionary = struct.pack("<iiiqq", 1, 1, 0, 9, -1) + "né\0".encode() + struct.pack("<qb", 9, 0)
    content = (
        header + dictionary + struct.pack("<?qq", False, 8, 8) + np.eye(8, dtype="<f4").tobytes()
    )
    Path("model.bin").write_bytes(content)
    vectors = read_vectors(Path("model.bin"))
    assert vectors.words == ["né"]
    expected = np.bincount([0, *(1 + value % 7 for value in NGRAM_HASHES)], minlength=8)
    np.testing.assert_allclose(vectors.table[0] / vectors.table[0, 0], expected)

    Path("model.bin").write_bytes(content[:-1])
    with pytest.raises(TfparserError, match="truncated"):
        read_vectors(Path("model.bin"))


@pytest.mark.slow
def test_train_skip_gram_groups_words_with_shared_contexts():
    sentence_ids = np.repeat(np.arange(2000, dtype=np.int32), 10)
    word_ids = np.random.default_rng(0).integers(50, size=20_000) + 50 * (sentence_ids % 2)
    vectors = train_skip_gram(word_ids, sentence_ids, dimension=8, epochs=5)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    similarities = vectors @ vectors.T
    assert similarities[:50, :50].min() > similarities[:50, 50:].max()


def test_read_vectors_reads_gzip_symlink_and_drops_truncated_word():
    vector = np.array([1, -1], np.float32).tobytes()
    words = [b"the", "naïveté".encode()[:-1], b"boat"]
    content = b"3 2\n" + b"".join(word + b" " + vector + b"\n" for word in words)
    Path("blob").write_bytes(content)
    Path("link.bin").symlink_to("blob")
    Path("packed.bin.gz").write_bytes(gzip.compress(content))
    for name in ("link.bin", "packed.bin.gz"):
        assert read_vectors(Path(name)).words == ["the", "boat"]


def test_read_vectors_rejects_other_encoding():
    Path("vectors").write_bytes("the 1 1\nnaïve 1 2\n".encode("cp1252"))
    with pytest.raises(TfparserError, match="not in UTF-8"):
        read_vectors(Path("vectors"))


def test_read_vectors_keeps_only_most_frequent_words(monkeypatch):
    monkeypatch.setattr(vectors_module, "MAX_WORDS", 2)
    for text in (GLOVE, WORD2VEC):
        Path("vectors").write_text(text, "utf-8")
        assert read_vectors(Path("vectors")).words == ["the", "café"]


@pytest.mark.parametrize("text", ["", "Just some prose.\n", "9 2\nthe 1 1\n", "a 1 nan\n"])
def test_read_vectors_rejects_other_files(text):
    Path("vectors").write_text(text)
    with pytest.raises(TfparserError, match=r"^vectors (is not a word2vec|has no usable)"):
        read_vectors(Path("vectors"))


@pytest.mark.slow
def test_train_embeds_pretrained_words_outside_treebank():
    Path("text").write_text("The yak saw a gnu, and the gnu saw an eel.\n" * 20)
    result = run_program(
        "python", ROOT / "scripts/train_vectors.py", "text", "--out=vectors", "--dim=8"
    )
    assert result.returncode == 0, result.stderr
    settings = TINY | {"inputs": "form", "segmenter": "none"}
    model_directory = tfparser.train(train=TRAIN, vectors="vectors", epochs=1, set=settings)
    Path("vectors").unlink()

    parser = tfparser.load(model_directory)
    batch = parser.featurizer.vectorize([Sentence.from_forms([w]) for w in "yak gnu qq zz".split()])
    yak, gnu, unknown, also_unknown = parser.pipeline.backend(batch).vectors.reshape(4, -1)
    np.testing.assert_allclose(unknown, also_unknown, atol=1e-6)
    assert min(np.abs(yak - gnu).max(), np.abs(yak - unknown).max()) > 1e-3
