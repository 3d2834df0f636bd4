"""The Python interface of `tfparser search`."""

import os
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from tfparser.api.models import PathLike, load
from tfparser.formats.inputs import find_inputs
from tfparser.formats.jsonl import DEFAULT_JSON_FIELDS
from tfparser.inference.trees import read_trees
from tfparser.searching.matching import Match, Query
from tfparser.text.document import Document, flatten_sentences, is_raw_document
from tfparser.text.sentence import Sentence, link_sentences
from tfparser.utils.files import DEFAULT_ENCODING


def search(
    pattern: str,
    source: PathLike | Document | Sentence | Iterable[PathLike | Document | Sentence],
    *,
    model: PathLike | None = None,
    encoding: str = DEFAULT_ENCODING,
) -> Iterator[Match]:
    """Searches dependency trees with a Grew request.

    Args:
        pattern: The request, such as `"pattern { V -[obj]-> O }"`.
        source: A document, a sentence, the path of a file or directory, or an iterable of these.
        model: The model that parses raw text. It is loaded only if `source` contains raw text,
            and also fills DEPS if `pattern` has enhanced edges, such as `E:nsubj`.
        encoding: The encoding of the files.

    Returns:
        A lazy iterator over the matches, in input order.

    Raises:
        InputError: If `pattern` is malformed or uses an unsupported construct. The iterator
            raises it at the end of the input if a tag or label is neither in UD nor in `source`.
    """
    query = Query(pattern)
    get_parser = cache(lambda: load(model, enhanced=query.uses_enhanced_edges))
    items = [source] if isinstance(source, str | os.PathLike | Document | Sentence) else source

    def read_sentences() -> Iterator[Sentence]:
        for item in items:
            if isinstance(item, Document | Sentence):
                yield from flatten_sentences(
                    [get_parser()(item) if is_raw_document(item) else item]
                )
            else:
                inputs = find_inputs([str(Path(item).expanduser())], None, None)
                yield from read_trees(inputs, get_parser, encoding, DEFAULT_JSON_FIELDS)

    return query.search(link_sentences(read_sentences()))
