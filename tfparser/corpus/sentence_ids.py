"""Sentence ids that are unique in a whole corpus.

A document reserves the sentence ids of its input, and keeps them unless one is reserved twice.
Otherwise its sentence ids are derived from its key. The local job and Beam share these functions.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from tfparser.text.comments import SENT_ID_COMMENT
from tfparser.text.document import Document
from tfparser.text.word_forms import normalize_unicode

_GENERATED_ID = re.compile(r"([0-9a-f]{16})(?:\.[0-9]+)?-[0-9]+")


def compute_document_key(document: Document) -> str:
    """Returns a hash of `document`, which only its exact copies share."""
    digest = hashlib.sha256()
    for field in (
        document.id,
        document.text,
        document.input_format,
        document.source,
        document.line,
    ):
        digest.update(f"{field}\0".encode(errors="surrogatepass"))
    return digest.hexdigest()[:16]


def list_reserved_ids(key: str, document: Document) -> list[tuple[str, str]]:
    """Pairs each id that `document` reserves with its `key`.

    An id that an earlier job generated also reserves the key that it was derived from.
    """
    sentence_ids = (
        SENT_ID_COMMENT.findall(document.text) if document.input_format == "conllu" else []
    )
    source_keys = {match[1] for match in map(_GENERATED_ID.fullmatch, sentence_ids) if match}
    # Escaped, since Beam cannot encode a string with surrogates.
    return [(ascii(reserved_id), key) for reserved_id in (key, *source_keys, *sentence_ids)]


def find_colliding_keys(reserved_id: str, keys: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yields `(key, True)` for all `keys` that reserve one id, if there are two or more."""
    keys = iter(keys)
    if len(first_two := list(islice(keys, 2))) == 2:
        yield from ((key, True) for key in chain(first_two, keys))


def get_id_and_location(key: str, document: Document) -> tuple[str, tuple[str, int, str]]:
    """Returns the normalized id of `document`, and its file, line and `key`."""
    # Escaped, since Beam cannot encode a string with surrogates.
    return ascii(normalize_unicode(document.id.strip())), (
        ascii(document.source),
        document.line,
        key,
    )


def find_duplicate_keys(
    document_id: str, locations: Iterable[tuple[str, int, str]]
) -> Iterator[tuple[str, bool]]:
    """Yields `(key, True)` for all but the first of the `locations` of `document_id`."""
    (_, _, first_key), *later_locations = sorted(locations)
    return ((key, True) for _, _, key in later_locations if key != first_key)
