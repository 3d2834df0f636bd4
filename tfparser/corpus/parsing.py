"""Parses a batch of documents, for the local job and for Beam. It does not import Beam."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from tfparser.errors import InputError, TfparserError
from tfparser.formats.document_reader import RejectedDocument
from tfparser.formats.inputs import Input
from tfparser.formats.jsonl import validate_document
from tfparser.formats.readers import validate_raw_text
from tfparser.formats.sentence_ids import assign_sentence_id
from tfparser.formats.writers import add_confidence
from tfparser.inference.inputs import segment_input
from tfparser.inference.parser import Parser
from tfparser.inference.routing import route_sentences
from tfparser.inference.scheduler import buffer_items, parse_groups
from tfparser.text.comments import set_default_document_name, set_sentence_id
from tfparser.text.document import Document
from tfparser.text.sentence import Sentence
from tfparser.utils.files import DEFAULT_ENCODING

BATCH_CHARACTER_COUNT = 500_000
_MAX_SHORT_TEXT_LENGTH = 10_000


class KeyedDocument(NamedTuple):
    """An unparsed document, with the result of comparing its ids with the rest of the corpus.

    Attributes:
        document: The document.
        key: Its hash, which prefixes the generated sentence ids.
        keeps_ids: Whether its sentence ids are unique in the corpus, and so are preserved.
        is_duplicate: Whether an earlier document has the same id.
    """

    document: Document
    key: str
    keeps_ids: bool
    is_duplicate: bool

    @property
    def size(self) -> int:
        """The document's weight in a batch, which is positive even for an empty text."""
        return len(self.document.text) + 1


class ParsedDocument(NamedTuple):
    """The id of a document, and its parse as CoNLL-U."""

    id: str
    conllu: str


# An integer is the number of a document's sentences that lost annotation, such as DEPS.
type ParseOutput = ParsedDocument | RejectedDocument | int


def parse_documents(
    batch: Sequence[KeyedDocument],
    parser: Parser,
    keep: str | None = None,
    confidence: bool = False,
) -> Iterator[ParseOutput]:
    """Parses documents together. An error in one document rejects only that document.

    Args:
        batch: The documents.
        parser: The parser.
        keep: The input annotation to preserve, as in `Parser.pipe`.
        confidence: Whether to write each arc's confidence to MISC.

    Yields:
        A `ParsedDocument` or `RejectedDocument` for each document, in order. If sentences lost
        annotation when their tree was replaced, their count follows the `ParsedDocument`.
    """
    conllu_blocks: list[list[str]] = [[] for _ in batch]
    loss_counts = [0] * len(batch)
    rejections: dict[int, RejectedDocument] = {}
    document_indices = deque[int]()  # of the sentences that are read and not yet parsed

    def read_sentences() -> Iterator[Sentence]:
        is_short = [_is_short_text(keyed) and parser.segmenter is not None for keyed in batch]
        copies = (keyed.document.with_sentences([]) for keyed in compress(batch, is_short))
        short_documents = parser.segment_documents(copies)
        for index, keyed in enumerate(batch):
            segmented = next(short_documents) if is_short[index] else None
            try:
                sentences = _read_document(keyed, segmented, parser)
                # Routing validates each sentence, while its document is known.
                for sentence in route_sentences(sentences, parser.router, keep):
                    assert isinstance(sentence, Sentence)
                    document_indices.append(index)
                    yield sentence
            except TfparserError as error:
                rejections[index] = RejectedDocument.from_document(keyed.document, error)

    for sentence in parse_groups(buffer_items(read_sentences()), parser.router, keep):
        index = document_indices.popleft()
        output_sentence = add_confidence(sentence) if confidence else sentence
        conllu_blocks[index].append(output_sentence.to_conllu())
        loss_counts[index] += sentence.lost_annotation
    for index, keyed in enumerate(batch):
        if index in rejections:
            yield rejections[index]
        elif not conllu_blocks[index]:
            yield RejectedDocument.from_document(keyed.document, "The document is empty.")
        else:
            yield ParsedDocument(keyed.document.id, "".join(conllu_blocks[index]))
            if loss_counts[index]:
                yield loss_counts[index]


def _is_short_text(keyed: KeyedDocument) -> bool:
    """Returns whether the text is too short to raise an error in a shared segmenter batch."""
    return keyed.document.input_format == "text" and keyed.size < _MAX_SHORT_TEXT_LENGTH


def _read_document(
    keyed: KeyedDocument, segmented: Document | None, parser: Parser
) -> Iterator[Sentence]:
    """Yields the unparsed sentences with their ids. `segmented` has those of a short text."""
    document = keyed.document
    validate_document(document)
    if keyed.is_duplicate:
        raise InputError("An earlier document has the same id.")
    input_file = Input(
        document.source, document.input_format, document.text, first_line=document.line
    )
    sentences: Iterable[Sentence]
    if segmented is None:
        items = segment_input(input_file, lambda: parser, DEFAULT_ENCODING)
        sentences = (item for item in items if isinstance(item, Sentence))
    else:
        validate_raw_text(document.text, input_file)
        if segmented.error:
            raise segmented.error
        sentences = segmented
    for number, sentence in enumerate(sentences, 1):
        sentence_id = f"{keyed.key}-{number}"
        if document.input_format != "conllu":
            assign_sentence_id(sentence, sentence_id)
        elif not (keyed.keeps_ids and sentence.comment("sent_id")):
            set_sentence_id(sentence, sentence_id)
        sentence.source = document.source
        if number == 1:
            set_default_document_name(sentence, document.id.strip())
        yield sentence
