"""The spaCy component `nlp.add_pipe("tfparser")`, which is registered through an entry point."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import batched

from spacy.language import Language
from spacy.tokens import Doc, Span

from tfparser import api
from tfparser.errors import ParameterError
from tfparser.inference.parser import Parser
from tfparser.storage.bundled_models import AUTO, get_most_accurate_name, list_student_languages
from tfparser.text.document import Document
from tfparser.text.spacy_docs import iterate_noun_chunks

type ErrorHandler = Callable[[str, Callable[[Doc], Doc], list[Doc], Exception], object]

_MULTILINGUAL_CODES = ("xx", "mul")
_UD_LANGUAGE_CODES = {"nb": "no", "nn": "no"}  # Where spaCy's code differs from UD's.


class ParserComponent:
    """Segments, tags and parses the text of a `Doc`, and returns a new `Doc` with its own tokens.

    Args:
        parser: The parser to run.
        name: The name of the component in the pipeline.
        error_handler: Called as spaCy's `Language.set_error_handler` describes.
    """

    def __init__(self, parser: Parser, name: str, error_handler: ErrorHandler) -> None:
        self.parser, self.name, self._error_handler = parser, name, error_handler

    def __call__(self, doc: Doc) -> Doc:
        """Returns the parsed `doc`. `Language.__call__` passes an error to the error handler."""
        return self._parse_docs([doc])[0]

    def pipe(self, docs: Iterable[Doc], batch_size: int = 1000) -> Iterator[Doc]:
        """Parses a stream of documents.

        Args:
            docs: The documents to parse.
            batch_size: The number of documents that are parsed together.

        Yields:
            The parsed documents, in order. One that fails goes to the error handler instead.
        """
        for batch in batched(docs, batch_size, strict=False):
            try:
                parsed_docs: Iterable[Doc] = self._parse_docs(batch)
            except Exception:
                parsed_docs = self._parse_separately(batch)
            yield from parsed_docs

    def get_error_handler(self) -> ErrorHandler:
        """Returns the current error handler."""
        return self._error_handler

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        """Sets `error_handler` as the function that receives each failed document."""
        self._error_handler = error_handler

    def _parse_docs(self, docs: Sequence[Doc]) -> list[Doc]:
        documents = self.parser.pipe(doc.text for doc in docs)
        return list(map(_convert_document, documents, docs, strict=True))

    def _parse_separately(self, docs: Sequence[Doc]) -> Iterator[Doc]:
        """Isolates the documents that made a batch fail."""
        for doc in docs:
            try:
                parsed_doc = self(doc)
            except Exception as error:
                self._error_handler(self.name, self, [doc], error)
            else:
                yield parsed_doc


def _convert_document(document: Document, source_doc: Doc) -> Doc:
    """Converts `document`, and copies the annotations that earlier components set."""
    if document.error:
        raise document.error
    doc = document.to_spacy(source_doc.vocab)
    doc.cats = source_doc.cats
    doc._context = source_doc._context  # The context of `nlp.pipe(as_tuples=True)`.
    doc.user_data.update(source_doc.user_data)
    if source_doc.has_annotation("ENT_IOB"):
        doc.set_ents(_project_spans(source_doc.ents, doc))
    for name, group in source_doc.spans.items():
        doc.spans[name] = _project_spans(group, doc)
        doc.spans[name].attrs.update(group.attrs)
    return doc


def _project_spans(spans: Iterable[Span], doc: Doc) -> list[Span]:
    """Returns copies in `doc` of those `spans` that start and end at its token boundaries."""
    projected_spans = (
        doc.char_span(
            span.start_char, span.end_char, span.label_, kb_id=span.kb_id_, span_id=span.id_
        )
        for span in spans
    )
    return [span for span in projected_spans if span is not None]


def _select_model(spacy_language: str | None) -> str:
    """Returns the name of the bundled model for a pipeline whose `nlp.lang` is `spacy_language`."""
    if not spacy_language or spacy_language in _MULTILINGUAL_CODES:
        return AUTO
    language = _UD_LANGUAGE_CODES.get(spacy_language, spacy_language)
    if language not in list_student_languages():
        raise ParameterError(
            f"No small model is bundled for nlp.lang={spacy_language!r}. Set `model`, as in "
            f'nlp.add_pipe("tfparser", config={{"model": "{get_most_accurate_name(language)}"}}).'
        )
    return language


@Language.factory(
    "tfparser",
    default_config={"model": None, "precision": None},
    assigns=[f"token.{name}" for name in ("head", "dep", "pos", "tag", "morph", "lemma")],
    retokenizes=True,
)
def make(nlp: Language, name: str, model: str | None, precision: str | None) -> ParserComponent:
    """Creates the component.

    Args:
        nlp: The pipeline.
        name: The name of the component in `nlp`.
        model: A model name or path for `tfparser.load`. Defaults to the model for `nlp.lang`.
        precision: `"int8"` or `"float32"`, as in `tfparser.load`.

    Returns:
        The component.

    Raises:
        TfparserError: If `model` cannot be loaded, or is `None` and `nlp.lang` has no small model.
    """
    parser = api.load(model or _select_model(nlp.lang), precision=precision)
    # A `Doc` that is copied, deserialized or returned by a worker takes its iterator from here.
    nlp.vocab.get_noun_chunks = iterate_noun_chunks  # type: ignore[assignment]
    return ParserComponent(parser, name, nlp.default_error_handler)
