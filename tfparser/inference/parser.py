"""The public parser: a language router and the batch scheduler. It imports no TensorFlow."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, count, groupby
from typing import TYPE_CHECKING, Any, NamedTuple, cast, overload

from tfparser.config.keys import Config
from tfparser.errors import (
    InputError,
    ParameterError,
    UnsupportedLanguageError,
)
from tfparser.formats.jsonl import validate_document
from tfparser.formats.readers import Pause, TextStream
from tfparser.formats.sentence_ids import number_sentences
from tfparser.inference.language_router import ConstantRouter, LanguageRouter
from tfparser.inference.pipeline import Pipeline
from tfparser.inference.routing import (
    ErrorHandler,
    raise_error,
    route_sentences,
    segment_documents,
    segment_stream,
)
from tfparser.inference.scheduler import buffer_items, parse_groups
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.segmentation.segmenter import Segmenter
from tfparser.text.comments import sanitize_id, set_default_document_name
from tfparser.text.document import MARKUP_FORMATS, Document, is_raw_document
from tfparser.text.preserved_annotations import validate_keep
from tfparser.text.sentence import Sentence, link_sentences
from tfparser.utils.logging import get_logger

if TYPE_CHECKING:
    from conllu import TokenList
else:  # `inspect.signature(parser)` evaluates the annotations, and frameworks call it
    TokenList = list

_logger = get_logger(__name__)


class ModelReference(NamedTuple):
    """Identifies a parser's model, so that another process can load it."""

    name: str
    version: str  # an export's number, or the start of a model's fingerprint
    reload: Callable[[], Parser]  # can be pickled


@dataclass(frozen=True, repr=False)
class Parser:
    """Segments, tags and parses text. Create one with `tfparser.load`.

    Several threads may use one parser at once.

    Attributes:
        router: Chooses the pipeline of each paragraph.
        model: The model's name and version.
        probe: Raises `ServerError` unless the server that runs the encoder responds.
    """

    router: LanguageRouter
    model: ModelReference | None = None
    probe: Callable[[], object] | None = None

    @classmethod
    def from_pipeline(cls, pipeline: Pipeline) -> Parser:
        """Returns a parser that uses `pipeline` for all text, whatever its language."""
        return cls(ConstantRouter(pipeline))

    @property
    def pipeline(self) -> Pipeline:
        """The pipeline of a named model, or the default one of `auto` and `multi`."""
        return self.router.select_pipeline(None)

    @property
    def config(self) -> Config:
        """The configuration of `pipeline`."""
        return self.pipeline.config

    @property
    def featurizer(self) -> Featurizer:
        """The featurizer of `pipeline`."""
        return self.pipeline.featurizer

    @property
    def segmenter(self) -> Segmenter | None:
        """The segmenter of `pipeline`, if it has one."""
        return self.pipeline.segmenter

    def __repr__(self) -> str:
        return f"Parser({self.model.name!r})" if self.model else "Parser()"

    def __reduce__(self) -> tuple[Callable[[], Parser], tuple[()]]:
        """Pickles only the model's name. Each process then loads the model once."""
        if self.model is None:
            raise TypeError("Only a parser from tfparser.load can be pickled.")
        return self.model.reload, ()

    @overload
    def __call__(self, item: str | Document) -> Document: ...
    @overload
    def __call__(self, item: Sentence | TokenList) -> Sentence: ...
    def __call__(self, item: str | Document | Sentence | TokenList) -> Document | Sentence:
        """Parses one text, document or sentence.

        Args:
            item: A text, a `Sentence`, a `conllu.TokenList` or a `Document`. The text of a
                document is used if it has no sentences.

        Returns:
            A parsed `Document` for a text or a document, and otherwise a parsed `Sentence`.
            `item` is not modified.

        Raises:
            UnsupportedLanguageError: If the model is `auto`, and has no model for the language.
            InputError: If the model cannot parse `item`.
        """
        result = next(self._parse_items([_copy_item(item)], None))
        if isinstance(result, Document) and result.error:
            raise result.error
        return result

    @overload
    def pipe(
        self, items: Iterable[Sentence | TokenList], keep: str | None = None
    ) -> Iterator[Sentence]: ...
    @overload
    def pipe(
        self, items: Iterable[str | Document], keep: str | None = None
    ) -> Iterator[Document]: ...
    @overload
    def pipe(
        self, items: Iterable[str | Document | Sentence | TokenList], keep: str | None = None
    ) -> Iterator[Document | Sentence]: ...
    @overload
    def pipe[Metadata](
        self, items: Iterable[tuple[str | Document, Metadata]], keep: str | None = None
    ) -> Iterator[tuple[Document, Metadata]]: ...
    def pipe(self, items: Iterable[Any], keep: str | None = None) -> Iterator[Any]:
        """Parses many items lazily, in batches and in order.

        A text or document in an unsupported language does not stop the others. Its result lacks
        the sentences in that language and has its `error` set, and a warning is logged.

        Args:
            items: Texts, documents, sentences or `conllu.TokenList`s, or pairs of one and any
                metadata.
            keep: `"tags"` preserves the tags that sentences have. `"annotated"` also preserves
                their heads and labels, and completes the trees around them.

        Returns:
            An iterator of what calling the parser returns for each item. For a pair, it yields
            the result and the metadata.

        Raises:
            UnsupportedLanguageError: If a `Sentence` item is in an unsupported language.
            ParameterError: If `keep` is invalid, or `items` is a single text or sentence.
            InputError: If the model cannot parse an item.
        """
        if isinstance(items, str | Sentence):
            raise ParameterError(
                "`items` must be an iterable of texts or sentences. To parse one, call the parser. "
                f"Received: {type(items).__name__}."
            )
        validate_keep(keep)
        pending_metadata: deque[tuple[Any, ...]] = deque()

        def copy_items() -> Iterator[Document | Sentence]:
            for item in items:
                content, *metadata = item if isinstance(item, tuple) and len(item) == 2 else [item]
                pending_metadata.append(tuple(metadata))
                yield _copy_item(content, *metadata)

        def attach_metadata(index: int, result: Document | Sentence) -> Any:
            if isinstance(result, Document) and result.error:
                _logger.warning("Item %d was not fully parsed. %s", index, result.error)
            return (result, *metadata) if (metadata := pending_metadata.popleft()) else result

        return map(attach_metadata, count(), self._parse_items(copy_items(), keep))

    def annotate(
        self, sentences: Iterable[Sentence], keep: str | None = None, *, links: bool = True
    ) -> Iterator[Sentence]:
        """Parses sentences in place, which is a little faster than `pipe`.

        Args:
            sentences: The sentences to parse.
            keep: As in `pipe`.
            links: Whether words get their `parent` and `children`. Output needs neither.

        Returns:
            An iterator of the same sentences, each once it is parsed.

        Raises:
            UnsupportedLanguageError: If the model is `auto`, and has no model for a language.
            ParameterError: If `keep` is invalid.
            InputError: If the model cannot parse a sentence.
        """
        parsed = cast(Iterator[Sentence], self.annotate_stream(sentences, keep))
        return link_sentences(parsed) if links else parsed

    def annotate_stream(
        self,
        items: Iterable[Sentence | Pause],
        keep: str | None = None,
        on_error: ErrorHandler = raise_error,
    ) -> Iterator[Sentence | Pause]:
        """Parses sentences in place like `annotate` without links, for input that may pause.

        Args:
            items: The sentences. All that precede a pause are parsed before the next is read.
            keep: As in `pipe`.
            on_error: Called for each sentence in an unsupported language, which is then skipped.

        Returns:
            An iterator of the parsed sentences and the pauses.
        """
        validate_keep(keep)
        routed = chain.from_iterable(
            route_sentences(document, self.router, keep, on_error)
            for _, document in groupby(items, _DocumentCounter())
        )
        return map_between_pauses(
            lambda sentences: parse_groups(buffer_items(sentences), self.router, keep), routed
        )

    def segment(self, pieces: Iterable[str], lines: bool = False) -> Iterator[Sentence]:
        """Splits one text of any length into unparsed sentences.

        Args:
            pieces: Consecutive parts of the text, such as the lines of an open file.
            lines: Whether each line is one sentence.

        Returns:
            An iterator of sentences, whose words have offsets into the whole text.

        Raises:
            UnsupportedLanguageError: If the model is `auto`, and has no model for a paragraph.
            InputError: If the model has no segmenter.
        """
        sentences = segment_stream(TextStream("<input>", pieces, lines), self.router)
        return cast(Iterator[Sentence], sentences)

    def segment_documents(self, documents: Iterable[Document]) -> Iterator[Document]:
        """Splits the text of each document into unparsed sentences, in place.

        Args:
            documents: Documents with a `text`. Short documents share their batches.

        Yields:
            The same documents. One with text in an unsupported language has its `error` set.

        Raises:
            InputError: If the model has no segmenter.
        """
        for group in buffer_items(documents):
            segment_documents(group, self.router)
            yield from group

    def route_document(self, document: Document, keep: str | None = None) -> Document:
        """Validates the sentences of `document` and sets their language, in place.

        Sentences in an unsupported language are removed, and `document.error` is set.

        Args:
            document: A document with sentences.
            keep: As in `pipe`.

        Returns:
            The same document.

        Raises:
            InputError: If the model cannot parse a sentence.
        """
        errors: list[UnsupportedLanguageError] = []
        routed = route_sentences(document, self.router, keep, errors.append)
        document[:] = cast(list[Sentence], list(routed))
        document.error = errors[0] if errors else document.error
        return document

    def _parse_items(
        self, items: Iterable[Document | Sentence], keep: str | None
    ) -> Iterator[Document | Sentence]:
        """Parses `items` in place."""
        groups = map(self._segment_group, buffer_items(self._route_items(items, keep)))
        return parse_groups(groups, self.router, keep)

    def _route_items(
        self, items: Iterable[Document | Sentence], keep: str | None
    ) -> Iterator[Document | Sentence]:
        for _, group in groupby(items, _DocumentCounter()):
            first = next(group)
            if isinstance(first, Document):
                yield self.route_document(first, keep) if first else first
            else:
                sentences = cast(Iterator[Sentence], chain([first], group))  # noqa: B031
                yield from cast(Iterator[Sentence], route_sentences(sentences, self.router, keep))

    def _segment_group(self, group: list[Document | Sentence]) -> list[Document | Sentence]:
        documents = [item for item in group if is_raw_document(item) and not item.error]
        segment_documents(documents, self.router)
        for document in documents:
            prefix = f"{sanitize_id(document.id)}-" if document.id else ""
            document[:] = link_sentences(number_sentences(document, prefix=prefix))
            if document and document.id:
                validate_document(document)
                set_default_document_name(document[0], document.id.strip())
            for sentence in document:
                sentence.document_id = document.id
        return group


def map_between_pauses[Item, Result](
    transform: Callable[[Iterator[Item]], Iterable[Result]], items: Iterable[Item | Pause]
) -> Iterator[Result | Pause]:
    """Applies `transform` to each run of `items` between pauses, so that it reads past none."""
    for key, run in groupby(items, lambda item: item if isinstance(item, Pause) else None):
        if isinstance(key, Pause):
            yield key
        else:
            yield from transform(cast(Iterator[Item], run))


class _DocumentCounter:
    """A `groupby` key. Sentences start a document with `# newdoc`, or with another source."""

    def __init__(self) -> None:
        self._index = 0
        self._source: str | None = None

    def __call__(self, item: Document | Sentence | Pause) -> int:
        if isinstance(item, Sentence):
            self._index += item.source != self._source or item.starts_document
            self._source = item.source
        elif isinstance(item, Document):
            self._index, self._source = self._index + 1, None
        return self._index


def _copy_item(
    item: str | Document | Sentence | TokenList, metadata: Any = None
) -> Document | Sentence:
    """Converts `item` to a new document or sentence, which can be parsed in place."""
    if isinstance(item, str):
        return Document(text=item, metadata=metadata if isinstance(metadata, dict) else None)
    if isinstance(item, Sentence):
        return item.copy()
    if not isinstance(item, Document):
        return _convert_token_list(item)
    if item.has_only_id:
        raise InputError(
            "The document has an `id` but no `text` or `sentences`. Use Document(text=...), since "
            f"the first argument is the id. Received: id={item.id[:60]!r}."
        )
    if is_raw_document(item) and item.input_format not in ("text", *MARKUP_FORMATS):
        raise InputError(
            "A parser reads a document's `text` only as raw text, Markdown or HTML. "
            f"`input_format` must be text, markdown or html. Received: {item.input_format!r}."
        )
    document = item.with_sentences(map(Sentence.copy, item))
    for sentence in document:
        sentence.metadata = document.metadata or sentence.metadata
    return document


def _convert_token_list(item: object) -> Sentence:
    # Imported late, so that `import tfparser` does not load `conllu`.
    import conllu

    from tfparser.text.token_list import from_token_list

    if not isinstance(item, conllu.TokenList):
        raise TypeError(
            "Expected a text, a Document, a Sentence or a conllu.TokenList. "
            f"Received: {type(item).__name__}."
        )
    return from_token_list(item)
