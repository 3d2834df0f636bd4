"""Converts what the readers of `formats` yield into one stream of unparsed sentences."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import cast

from tfparser.formats.inputs import Input
from tfparser.formats.jsonl import DEFAULT_JSON_FIELDS, JsonFields
from tfparser.formats.readers import Pause, TextStream, read_input
from tfparser.formats.sentence_ids import identify_inputs
from tfparser.inference.parser import Parser, map_between_pauses
from tfparser.inference.routing import ErrorHandler, raise_error, route_sentences, segment_stream
from tfparser.text.comments import ModelCommenter, set_default_document_name
from tfparser.text.document import Document
from tfparser.text.sentence import Sentence
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)


def read_inputs(
    inputs: Sequence[Input], parser: Parser, encoding: str, fields: JsonFields = DEFAULT_JSON_FIELDS
) -> Iterator[Sentence]:
    """Reads `inputs` like `stream_inputs`, without pauses. An unsupported language raises."""
    items = stream_inputs(inputs, lambda: parser, encoding, fields)
    return (item for item in items if isinstance(item, Sentence))


def stream_inputs(
    inputs: Sequence[Input],
    get_parser: Callable[[], Parser],
    encoding: str,
    fields: JsonFields = DEFAULT_JSON_FIELDS,
    on_error: ErrorHandler = raise_error,
) -> Iterator[Sentence | Pause]:
    """Reads and segments files, and assigns their sentence and document ids.

    Args:
        inputs: The files to read.
        get_parser: Returns the parser. It is not called for CoNLL-U.
        encoding: The encoding of the files.
        fields: The keys of a JSONL record.
        on_error: Called for raw text in an unsupported language, which is then skipped.

    Returns:
        An iterator of the sentences, and of the pauses of standard input.
    """

    def read_sentences(input_file: Input) -> Iterator[Sentence | Pause]:
        return segment_input(input_file, get_parser, encoding, fields, on_error)

    return identify_inputs(inputs, read_sentences)


def segment_input(
    input_file: Input,
    get_parser: Callable[[], Parser],
    encoding: str,
    fields: JsonFields = DEFAULT_JSON_FIELDS,
    on_error: ErrorHandler = raise_error,
) -> Iterator[Sentence | Pause]:
    """Reads and segments `input_file` like `stream_inputs`, but assigns no sentence ids."""
    items = read_input(input_file, encoding, fields)
    if input_file.input_format == "conllu":
        yield from cast(Iterator[Sentence | Pause], items)
    elif input_file.input_format == "jsonl":
        records = cast(Iterator[Document | Pause], items)
        yield from _segment_records(records, get_parser(), input_file.name, on_error)
    elif input_file.input_format == "tokens":
        commenter, sentences = ModelCommenter(), cast(Iterator[Sentence | Pause], items)
        for item in route_sentences(sentences, get_parser().router, on_error=on_error):
            yield item if isinstance(item, Pause) else commenter.add_comments(item)
    else:
        for text in cast(Iterator[TextStream], items):
            yield from segment_stream(text, get_parser().router, on_error)


def _segment_records(
    records: Iterable[Document | Pause], parser: Parser, name: str, on_error: ErrorHandler
) -> Iterator[Sentence | Pause]:
    empty_count = 0
    for item in map_between_pauses(parser.segment_documents, records):
        if isinstance(item, Pause):
            yield item
            continue
        if item.error:
            on_error(item.error)
        if item:
            set_default_document_name(item[0], item.id.strip())
        empty_count += not item and not item.error
        for sentence in item:
            sentence.source = item.source
            yield sentence
    if empty_count:
        _logger.warning(f"Empty records in {name}, left out: {empty_count:,}.")
