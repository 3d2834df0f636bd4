"""Reads pretrained word vectors."""

import bz2
import gzip
import hashlib
import lzma
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from io import BufferedIOBase
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tfparser.errors import InputError
from tfparser.text.word_forms import fold_typography
from tfparser.training.data.vector_formats import read_entries

MAX_WORDS = 100_000

_INVALID_BYTES = re.compile("[\udc80-\udcff]+")
_OPENERS: dict[str, Callable[..., BufferedIOBase]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


@dataclass(frozen=True)
class Vectors:
    """Pretrained word vectors."""

    name: str  # of their file
    words: list[str]
    table: NDArray[np.float32]  # [words, dim], scaled to a mean square of 1

    def compute_fingerprint(self) -> str:
        """Returns a hash of the words and their vectors."""
        return hashlib.sha256("\n".join(self.words).encode() + self.table.tobytes()).hexdigest()


def read_vectors(path: Path) -> Vectors:
    """Reads the first `MAX_WORDS` vectors of a file, which are those of the most frequent words.

    Args:
        path: A word2vec, fastText or GloVe file, optionally compressed with gzip, bzip2 or xz.

    Returns:
        The normalized words and their scaled vectors.

    Raises:
        InputError: If the file has another format or encoding, or no usable vectors.
    """
    try:
        with _OPENERS.get(path.suffix, open)(path, "rb") as stream:
            entries = read_entries(stream, ".bin" in path.suffixes, MAX_WORDS)
    except (ValueError, EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path} is not a word2vec, fastText or GloVe file in UTF-8 ({str(error)[:100]})."
        ) from error
    vectors: dict[str, NDArray[np.float32]] = {}
    for encoded_word, vector in entries:
        word = encoded_word.decode(errors="surrogateescape")
        # word2vec truncates long words at any byte, so invalid final bytes only drop that word.
        if not (invalid_bytes := _INVALID_BYTES.search(word)):
            vectors.setdefault(fold_typography(word), vector)
        elif invalid_bytes.end() < len(word):
            raise InputError(f"{path} is not in UTF-8: see the word {word[:40]!a}. Convert it.")
    table = np.array(list(vectors.values()), np.float32)
    if not table.any() or not np.isfinite(table).all():
        raise InputError(f"{path} has no usable vectors.")
    return Vectors(path.name, list(vectors), table / np.sqrt(np.mean(table**2)))
