"""Reads trees to search in: those of CoNLL-U files, and a parser's for raw text."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from tfparser.formats.inputs import Input
from tfparser.formats.jsonl import JsonFields
from tfparser.inference.inputs import stream_inputs
from tfparser.inference.parser import Parser, map_between_pauses
from tfparser.inference.routing import ErrorHandler, raise_error
from tfparser.text.sentence import Sentence
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)


def read_trees(
    inputs: Sequence[Input],
    get_parser: Callable[[], Parser],
    encoding: str,
    fields: JsonFields,
    on_error: ErrorHandler = raise_error,
) -> Iterator[Sentence]:
    """Yields the sentences of `inputs`, and parses raw text. See `stream_inputs`."""
    conllu_names = {file.name for file in inputs if file.input_format == "conllu"}

    def parse_raw_text(sentences: Iterator[Sentence]) -> Iterator[Sentence]:
        for is_conllu, run in groupby(sentences, lambda sentence: sentence.source in conllu_names):
            yield from run if is_conllu else get_parser().annotate(run, links=False)  # noqa: B031

    treeless_count = 0
    items = stream_inputs(inputs, get_parser, encoding, fields, on_error)
    for sentence in map_between_pauses(parse_raw_text, items):
        if isinstance(sentence, Sentence):
            words = sentence.words
            treeless_count += words[0].head is None and all(word.head is None for word in words)
            yield sentence
    if treeless_count:
        _logger.warning(f"Sentences without a tree: {treeless_count:,}. Parse them first.")
