"""Decodes the file formats of word2vec, GloVe and fastText."""

import struct
from codecs import BOM_UTF8
from collections.abc import Iterator
from io import SEEK_CUR, BufferedIOBase
from itertools import chain, islice, takewhile

import numpy as np
from numpy.typing import NDArray

type Entry = tuple[bytes, NDArray[np.float32]]

_FASTTEXT_MAGIC = struct.pack("<i", 793712314)
_FASTTEXT_HEADER = struct.Struct("<ii12id")  # magic number, version, training arguments
_FASTTEXT_DICTIONARY = struct.Struct("<iiiqq")  # entries, words, labels, tokens, pruned n-grams
_FASTTEXT_MATRIX = struct.Struct("<?qq")  # is quantized, rows, columns
_FASTTEXT_ENTRY_SUFFIX_SIZE = 9  # a count and a type follow each word
_MAX_HEADER_SIZE = 2**16
_MAX_WORD_SIZE = 2**16


def read_entries(stream: BufferedIOBase, is_binary: bool, max_count: int) -> list[Entry]:
    """Reads the first words of a vector file.

    Args:
        stream: The file, which must be seekable.
        is_binary: Whether a word2vec file has the binary format. Other formats are detected.
        max_count: The maximum number of words to read.

    Returns:
        Each word, undecoded, with its vector.

    Raises:
        ValueError: If the file has none of the formats, or is truncated.
    """
    first_line = stream.readline(_MAX_HEADER_SIZE).removeprefix(BOM_UTF8)
    if first_line.startswith(_FASTTEXT_MAGIC):
        stream.seek(0)
        return _read_fasttext(stream, max_count)
    if len(first_line.split()) != 2:  # GloVe has no header
        dimension = first_line.strip().count(b" ")
        return list(islice(_read_text(chain([first_line], stream), dimension), max_count))
    word_count, dimension = map(int, first_line.split())
    expected_count = min(word_count, max_count)
    reader = _read_binary(stream, dimension) if is_binary else _read_text(stream, dimension)
    entries = list(islice(reader, expected_count))
    if len(entries) < expected_count:
        raise ValueError(f"the header has {word_count} words, and the file has {len(entries)}")
    return entries


def _read_text(lines: Iterator[bytes], dimension: int) -> Iterator[Entry]:
    for line in takewhile(bytes.strip, lines):
        word, *values = line.rstrip().rsplit(b" ", dimension)  # some GloVe words contain spaces
        if len(values) != dimension:
            raise ValueError(f"expected {dimension} values in a line, received {len(values)}")
        yield word, np.array(list(map(float, values)), np.float32)


def _read_binary(stream: BufferedIOBase, dimension: int) -> Iterator[Entry]:
    while True:
        yield _read_word(stream, b" ").lstrip(b"\n"), _read_floats(stream, dimension)


def _read_fasttext(stream: BufferedIOBase, max_count: int) -> list[Entry]:
    """Computes each word's vector as the mean of its own row and the rows of its n-grams."""
    *_, bucket_count, min_length, max_length, _, _ = _unpack(stream, _FASTTEXT_HEADER)
    entry_count, word_count, _, _, pruned_count = _unpack(stream, _FASTTEXT_DICTIONARY)
    words = []
    for _ in range(entry_count):
        words.append(_read_word(stream, b"\0"))
        stream.read(_FASTTEXT_ENTRY_SUFFIX_SIZE)
    stream.seek(8 * max(pruned_count, 0), SEEK_CUR)
    is_quantized, row_count, dimension = _unpack(stream, _FASTTEXT_MATRIX)
    if is_quantized or row_count != word_count + bucket_count:
        raise ValueError("quantized and pruned fastText models are not supported")
    matrix = _read_floats(stream, row_count * dimension).reshape(row_count, dimension)
    ngram_lengths = range(max(min_length, 1), max_length + 1) if bucket_count else range(0)
    entries = []
    for index, word in enumerate(words[: min(word_count, max_count)]):
        hashes = _hash_ngrams(word, ngram_lengths) if word != b"</s>" else ()
        rows = [index, *(word_count + value % bucket_count for value in hashes)]
        entries.append((word, matrix[rows].mean(axis=0)))
    return entries


def _hash_ngrams(word: bytes, lengths: range) -> Iterator[int]:
    """Yields fastText's hash of each character n-gram: FNV-1a over sign-extended bytes."""
    characters = f"<{word.decode(errors='surrogateescape')}>"
    for start in range(len(characters)):
        value = 2166136261
        for length, character in enumerate(characters[start:][: max(lengths, default=0)], 1):
            for byte in character.encode(errors="surrogateescape"):
                value = (value ^ (byte if byte < 128 else byte - 256)) * 16777619 % 2**32
            if length in lengths and (length > 1 or 0 < start < len(characters) - 1):
                yield value


def _read_word(stream: BufferedIOBase, terminator: bytes) -> bytes:
    word = bytearray()
    while (byte := _read_exactly(stream, 1)) != terminator:
        word += byte
        if len(word) > _MAX_WORD_SIZE:
            raise ValueError(f"a word is longer than {_MAX_WORD_SIZE} bytes")
    return bytes(word)


def _read_floats(stream: BufferedIOBase, count: int) -> NDArray[np.float32]:
    return np.frombuffer(_read_exactly(stream, 4 * count), "<f4")


def _unpack(stream: BufferedIOBase, layout: struct.Struct) -> tuple[int, ...]:
    return layout.unpack(_read_exactly(stream, layout.size))


def _read_exactly(stream: BufferedIOBase, size: int) -> bytes:
    content = stream.read(size)
    if len(content) != size:
        raise ValueError("the file is truncated")
    return content
