"""Reads and writes CoNLL-U files, streaming and without loss."""

import os
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, TextIO

from tfparser.text.conllu_parser import parse_conllu
from tfparser.text.sentence import Sentence, format_conllu_blocks, link_sentences
from tfparser.text.token_list import convert_if_token_list
from tfparser.utils.files import DEFAULT_ENCODING, open_output, open_text, read_bounded_lines

if TYPE_CHECKING:
    from conllu import TokenList

MAX_LINE_SIZE = 10_000_000

type _SentenceOrList = Sentence | TokenList | list[Sentence] | list[TokenList]


def read_conllu(
    path: str | os.PathLike[str], encoding: str = DEFAULT_ENCODING
) -> Iterator[Sentence]:
    """Reads a CoNLL-U, CoNLL-U Plus or CoNLL-X file, one sentence at a time.

    Args:
        path: The file. It is decompressed if its name ends in `.gz`.
        encoding: Its encoding. The default is UTF-8, with or without a byte order mark.

    Yields:
        The sentences, with their comments, multiword tokens and empty nodes.

    Raises:
        InputError: If the file cannot be decoded, or a line is malformed.
        OSError: If the file cannot be opened.
    """
    with open_text(path, encoding) as stream:
        source = os.fspath(path)
        lines = read_bounded_lines(stream, source, MAX_LINE_SIZE)
        yield from link_sentences(parse_conllu(lines, source))


def write_conllu(
    sentences: Iterable[_SentenceOrList], stream: TextIO | str | os.PathLike[str]
) -> None:
    """Writes sentences as CoNLL-U.

    Args:
        sentences: `Sentence`, `Document` or `conllu.TokenList` objects, in any mixture.
        stream: An open text stream, or a path. A file is written atomically, replaces any
            existing one, and is compressed if its name ends in `.gz`.

    Raises:
        InputError: If a `TokenList` is not valid CoNLL-U.
    """
    blocks = format_conllu_blocks(_flatten_sentences(sentences))
    if isinstance(stream, str | os.PathLike):
        with open_output(os.fspath(stream), overwrite=True) as file:
            file.writelines(blocks)
    else:
        stream.writelines(blocks)


def _flatten_sentences(items: Iterable[Any]) -> Iterator[Sentence]:
    for item in items:
        if not isinstance(item, list):
            yield item
        elif isinstance(sentence := convert_if_token_list(item), Sentence):
            yield sentence
        else:
            yield from _flatten_sentences(item)
