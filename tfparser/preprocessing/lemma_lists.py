"""The form-to-lemma lists of `simplemma`, memory-mapped from the user's cache.

Decoding a list takes seconds and hundreds of megabytes, so it is indexed once. The index is a
sorted array of 64-bit records, followed by the lemmas in UTF-8. A record holds a 40-bit hash of
its key and a 24-bit payload: the byte offset of a form's lemma, or 0 if the key is a lemma.
"""

import mmap
from array import array
from bisect import bisect_left
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from zlib import adler32, crc32

import numpy as np

from tfparser.utils.disk_cache import load_cached_file

COMPOUND_SEPARATOR = "_"  # between the parts of a lemma, as in Dutch `op_bellen`

_LIST_NAMES = {"no": "nb", "bs": "hbs", "hr": "hbs", "sr": "hbs"}  # where UD has another code
_INDEX_VERSION = 1
_PAYLOAD_BITS, _RECORD_BYTES = 24, 8
_HEADER_BYTES = 16  # the record count and the file size
_LEMMA_PREFIX = "\t"  # distinguishes the key of a lemma from that of a form
_ALTERNATIVE_SEPARATOR = "|"  # between the lemmas of an ambiguous form, which is left out


class LemmaList:
    """A read-only index of one language's forms and lemmas. It has no parts of speech."""

    def __init__(self, path: Path) -> None:
        """Maps the index at `path`, and raises `ValueError` if it is truncated."""
        with path.open("rb") as file:
            self._bytes = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        record_count, file_size = np.frombuffer(self._bytes[:_HEADER_BYTES], np.uint64).tolist()
        if file_size != len(self._bytes):
            raise ValueError(f"Expected {file_size} bytes in {path}. Found: {len(self._bytes)}.")
        self._text_start = _HEADER_BYTES + _RECORD_BYTES * record_count
        self._records = memoryview(self._bytes)[_HEADER_BYTES : self._text_start].cast("Q")

    def get_lemma(self, form: str) -> str | None:
        """Returns the one lemma that is listed for `form`, which is case-sensitive, or None."""
        if (offset := self._find_payload(form)) is None:
            return None
        start = self._text_start + offset
        return self._bytes[start : self._bytes.find(b"\n", start)].decode()

    def has_lemma(self, lemma: str) -> bool:
        """Returns whether `lemma` is listed as a lemma, ignoring case and separators."""
        return self._find_payload(_make_lemma_key(lemma)) is not None

    def _find_payload(self, key: str) -> int | None:
        lower_bound = _hash_key(key)
        index = bisect_left(self._records, lower_bound)
        if index == len(self._records):
            return None
        payload = self._records[index] - lower_bound
        return None if payload >> _PAYLOAD_BITS else payload


def get_list_name(language: str | None) -> str | None:
    """Returns `simplemma`'s code for the UD code `language`, or None if it has no such list."""
    from simplemma.strategies.dictionaries.dictionary_factory import SUPPORTED_LANGUAGES

    name = _LIST_NAMES.get(language or "", language)
    return name if name in SUPPORTED_LANGUAGES else None


@cache
def load_lemma_list(name: str) -> LemmaList:
    """Opens a list, and first writes its index to the user's cache if it is missing or truncated.

    Args:
        name: A result of `get_list_name`.

    Returns:
        The list, which is shared within the process.
    """
    from importlib.metadata import version

    def write(path: Path) -> None:
        from simplemma.strategies.dictionaries import DefaultDictionaryFactory

        write_index(DefaultDictionaryFactory(cache_max_size=0).get_dictionary(name), path)

    directory = f"simplemma-{version('simplemma')}-{_INDEX_VERSION}"
    return load_cached_file(Path(directory, f"{name}.index"), write, LemmaList)


def write_index(lemma_by_form: Mapping[str, str], path: Path) -> None:
    """Writes `lemma_by_form` to `path`, in the layout that `LemmaList` reads."""
    text, records = bytearray(), array("Q")
    offsets: dict[str, int] = {}
    for form in lemma_by_form:
        lemma = lemma_by_form[form]
        if (offset := offsets.get(lemma)) is None:
            offset = offsets[lemma] = len(text)
            text += f"{lemma}\n".encode()
        if _ALTERNATIVE_SEPARATOR not in lemma:
            records.append(_hash_key(form) | offset)
    if len(text) >> _PAYLOAD_BITS:
        raise ValueError(f"The lemmas must fit in 2**{_PAYLOAD_BITS} bytes. Found: {len(text)}.")
    lemmas = (part for lemma in offsets for part in lemma.split(_ALTERNATIVE_SEPARATOR))
    records.extend(map(_hash_key, set(map(_make_lemma_key, lemmas))))
    sorted_records = np.sort(np.frombuffer(records, np.uint64))
    file_size = _HEADER_BYTES + sorted_records.nbytes + len(text)
    header = np.array([len(records), file_size], np.uint64)
    with path.open("wb") as file:
        file.writelines([header.data, sorted_records.data, text])


def remove_separators(lemma: str) -> str:
    """Returns `lemma` without `COMPOUND_SEPARATOR`."""
    return lemma.replace(COMPOUND_SEPARATOR, "")


def _make_lemma_key(lemma: str) -> str:
    return _LEMMA_PREFIX + remove_separators(lemma).lower()


def _hash_key(key: str) -> int:
    """Returns 40 bits, shifted past the payload. A cryptographic hash takes four times as long."""
    encoded = key.encode("utf-8", "surrogatepass")
    return (crc32(encoded) << 8 | adler32(encoded) & 0xFF) << _PAYLOAD_BITS
