"""The response to `POST /parse`. The pydantic models only generate its OpenAPI schema."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple
from urllib.parse import quote

from pydantic import BaseModel, Field

from tfparser.formats.writers import WRITERS, sentence_to_json
from tfparser.inference.parser import Parser
from tfparser.searching.matching import Query
from tfparser.searching.writers import MATCH_WRITERS, get_matched_sentences, write_matches
from tfparser.server.errors import format_json_field
from tfparser.server.requests import ParseRequest
from tfparser.storage.bundled_models import AUTO
from tfparser.text.document import Document, flatten_sentences
from tfparser.text.enhanced import write_enhanced_dependencies
from tfparser.text.sentence import Sentence

MEDIA_TYPES = {
    "json": "application/json",
    "html": "text/html",
    "csv": "text/csv",
    "triples": "text/csv",
    "svg": "image/svg+xml",
}
MAX_MATCHED_WORD_COUNT = 500_000  # a drawing or a row repeats its sentence for each match
RESULT_HEADERS = ("X-Model", "X-Model-Version", "X-Language", "X-Unsupported-Texts")
_MAX_LISTED_ERROR_COUNT = 500  # keeps the header within the limits of proxies


class WordSchema(BaseModel):
    """A syntactic word, with its CoNLL-U columns and its offsets."""

    id: int
    form: str
    lemma: str
    upos: str
    xpos: str
    feats: str
    head: int | None
    deprel: str
    deps: str
    misc: str
    start: int | None = Field(description="In code points of the text.")
    end: int | None
    confidence: float | None


class MultiwordTokenSchema(BaseModel):
    """A token that spans the words from id `first` to id `last`."""

    first: int
    last: int
    form: str
    misc: str


class SentenceSchema(BaseModel):
    """A parsed sentence."""

    sent_id: str | None
    text: str | None
    language: str | None
    model: str | None
    words: list[WordSchema]
    multiword_tokens: list[MultiwordTokenSchema]
    matches: list[dict[str, int]] | None = Field(None, description="With `pattern`: word ids.")


class DocumentSchema(BaseModel):
    """The result for one of `texts`."""

    sentences: list[SentenceSchema]
    error: str | None = Field(None, description="Set if text in some language was skipped.")


class ParseResponse(BaseModel):
    """Has `documents` if the request has `texts`, and `sentences` otherwise."""

    model: str
    model_version: str
    sentences: list[SentenceSchema] | None = None
    documents: list[DocumentSchema] | None = Field(None, description="For `texts`, in their order.")


class ErrorResponse(BaseModel):
    """The body of every response with a status of 400 or more."""

    error: str


class ParseResult(NamedTuple):
    """The body and headers of a response, and its numbers of sentences by language and model."""

    body: bytes
    headers: dict[str, str]
    sentence_counts: Counter[tuple[str, str]]


def create_result(
    request: ParseRequest, documents: Sequence[Document], parser: Parser, model_name: str
) -> ParseResult:
    """Serializes parsed documents.

    Args:
        request: The request, which has the output format and the search pattern.
        documents: The results of `parser.pipe`.
        parser: The parser that was used.
        model_name: Its name on this server. For `auto`, the response names the selected models.

    Returns:
        The body in the requested format, the headers, and the counts for the metrics.

    Raises:
        UnsupportedLanguageError: If the only text, or every text, is in an unsupported language.
    """
    errors = {
        number: document.error for number, document in enumerate(documents, 1) if document.error
    }
    sentences = flatten_sentences(documents)
    if errors and (request.texts is None or not sentences):
        raise next(iter(errors.values()))
    sentence_counts = Counter(
        (sentence.language or "", sentence.model_name)
        for sentence in sentences
        if sentence.model_name
    )
    versions = {model_name: parser.model.version if parser.model else ""}
    if model_name == AUTO and sentence_counts:
        versions = {
            selected_name: parser.router.select_pipeline(language).model_version
            for language, selected_name in sentence_counts
        }
    model_fields = {"model": ",".join(versions), "model_version": ",".join(versions.values())}
    languages = ",".join(dict.fromkeys(language for language, _ in sentence_counts))
    error_numbers = ",".join(map(str, islice(errors, _MAX_LISTED_ERROR_COUNT)))
    header_values = [*model_fields.values(), languages, error_numbers]
    headers = {
        header: quote(value, safe=",")
        for header, value in zip(RESULT_HEADERS, header_values, strict=True)
        if value
    }
    query = Query(request.pattern, MAX_MATCHED_WORD_COUNT) if request.pattern else None
    if query and query.uses_enhanced_edges:
        add_enhanced_dependencies(sentences, parser)
    body = _serialize_body(request, documents, query, model_fields)
    return ParseResult(body, headers, sentence_counts)


def add_enhanced_dependencies(sentences: Sequence[Sentence], parser: Parser) -> None:
    """Fills DEPS of `sentences`, by the conventions of `parser` for the language of each."""
    for sentence in sentences:
        featurizer = parser.router.select_pipeline(sentence.language).featurizer
        write_enhanced_dependencies([sentence], featurizer.enhanced_conventions)


def _serialize_body(
    request: ParseRequest,
    documents: Sequence[Document],
    query: Query | None,
    model_fields: dict[str, str],
) -> bytes:
    if request.output_format == "json":
        records = [_convert_document_to_json(document, query) for document in documents]
        if query:
            query.validate_values()
        content = records[0] if request.texts is None else {"documents": records}
        return json.dumps(model_fields | content, ensure_ascii=False).encode()
    stream = io.StringIO()
    sentences = flatten_sentences(documents)
    if query is None:
        WRITERS[request.output_format](sentences, stream)
    elif request.output_format in MATCH_WRITERS:
        write_matches(query, sentences, request.output_format, stream)
    else:
        WRITERS[request.output_format](get_matched_sentences(query.search(sentences)), stream)
    return stream.getvalue().encode()


def _convert_document_to_json(document: Document, query: Query | None) -> dict[str, Any]:
    """Returns the fields of `DocumentSchema`. With `query`, only matching sentences are listed."""
    if query is None:
        sentences = list(map(sentence_to_json, document))
    else:
        sentences = []
        for sentence in document:
            if matches := query.find_matches(sentence):
                word_ids = [{node: word.id for node, word in match.items()} for match in matches]
                sentences.append(sentence_to_json(sentence) | {"matches": word_ids})
    if document.error:
        return {"sentences": sentences, "error": document.error.format_message(format_json_field)}
    return {"sentences": sentences}
