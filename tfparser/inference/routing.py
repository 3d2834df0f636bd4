"""Applies a router to text and to sentences, so that each sentence has a language and a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import cast

from tfparser.errors import UnsupportedLanguageError
from tfparser.formats.mapped_text import MappedText
from tfparser.formats.markup import extract_prose
from tfparser.formats.readers import Pause, TextStream
from tfparser.inference.language_router import Labeled, LanguageRouter, create_language_error
from tfparser.inference.paragraphs import Paragraph
from tfparser.inference.pipeline import Pipeline, needs_parsing
from tfparser.text.comments import ModelCommenter
from tfparser.text.document import MARKUP_FORMATS, Document
from tfparser.text.sentence import Sentence

type ErrorHandler = Callable[[UnsupportedLanguageError], None]

_NEW_PARAGRAPH = "# newpar"
_ONE_WORD_BLOCK = re.compile(r"(?:\A|(?<=\n\n))[!-~]++(?=\n\n|\z)")


def raise_error(error: UnsupportedLanguageError) -> None:
    """Raises `error`. This is the default error handler."""
    raise error


def segment_stream(
    text: TextStream, router: LanguageRouter, on_error: ErrorHandler = raise_error
) -> Iterator[Sentence | Pause]:
    """Segments one text of any length, each paragraph with the pipeline of its language.

    Args:
        text: The document.
        router: Chooses the pipelines.
        on_error: Called for paragraphs in an unsupported language, which are then skipped.

    Yields:
        Unparsed sentences with offsets into the whole text, and the pauses of `text`.
    """
    commenter = ModelCommenter()
    if text.prose is None:
        paragraphs = router.label_text(text.chunks, text.lines)
    else:
        paragraphs = _label_prose(text.prose.text, router)
    for span in _group_spans(paragraphs):
        if isinstance(span, Pause):
            yield span
            continue
        language, first, chunks = span
        if not router.supports_language(language):
            on_error(_create_span_error(language, text.source, first, text.prose))
            continue
        pipeline = router.select_pipeline(language)
        sentences = pipeline.get_segmenter().segment(chunks, text.lines)
        for sentence in _label_span(sentences, pipeline, first, text.prose):
            sentence.source = text.source
            yield commenter.add_comments(sentence)


def segment_documents(documents: Sequence[Document], router: LanguageRouter) -> None:
    """Appends its unparsed sentences to each of `documents`, with shared batches.

    It also sets each document's `language`, and its `error` if it has paragraphs in an
    unsupported language. A `language` that is already set applies to the whole text.
    """
    spans: list[list[tuple[str | None, Paragraph, Document, MappedText | None]]] = []
    spans_by_language = defaultdict(list)
    for document in documents:
        spans.append([])
        sizes = Counter[str | None]()
        is_markup = document.input_format in MARKUP_FORMATS
        prose = extract_prose(document.text, document.input_format) if is_markup else None
        for language, first, text in _split_document(document, prose, router):
            if router.supports_language(language):
                spans[-1].append((language, first, span := Document(text=text), prose))
                spans_by_language[language].append(span)
                sizes[router.select_pipeline(language).language] += len(text)
            else:
                error = _create_span_error(language, document.source, first, prose)
                document.error = document.error or error
                sizes[language] += len(text)
        document.language = document.language or max(sizes, key=sizes.__getitem__, default=None)
    for language, language_spans in spans_by_language.items():
        router.select_pipeline(language).segment_documents(language_spans)
    for document, document_spans in zip(documents, spans, strict=True):
        commenter = ModelCommenter()
        for language, first, span, prose in document_spans:
            sentences = _label_span(span, router.select_pipeline(language), first, prose)
            document.extend(map(commenter.add_comments, sentences))
        for sentence in document:
            sentence.metadata = document.metadata


def route_sentences(
    sentences: Iterable[Sentence | Pause],
    router: LanguageRouter,
    keep: str | None = None,
    on_error: ErrorHandler = raise_error,
) -> Iterator[Sentence | Pause]:
    """Sets the language and model of sentences that are already segmented, and validates them.

    Args:
        sentences: The sentences of one document. A `language` that the caller has set is used.
        router: Chooses the pipelines.
        keep: As in `Parser.pipe`. Sentences that need no parsing pass in any language.
        on_error: Called for a sentence in an unsupported language, which is then skipped.

    Raises:
        InputError: If a sentence cannot be parsed by its model.
    """

    def has_language(sentence: Sentence) -> bool:
        """Returns whether the caller or this router's segmenter has set the language."""
        return bool(sentence.language) and (
            sentence.model_name is None
            or (
                not sentence.has_all_heads
                and sentence.model_name == router.select_pipeline(sentence.language).model_name
            )
        )

    def get_text(sentence: Sentence) -> str | None:
        if has_language(sentence) or not needs_parsing(sentence, keep):
            return None
        return " ".join(filter(None, sentence.get_token_forms()))

    commenter, is_first, has_stale_comments = ModelCommenter(), True, False
    for item in router.label_items(sentences, get_text):
        if isinstance(item, Pause):
            yield item
            continue
        language, sentence = item
        language = sentence.language if has_language(sentence) else language
        if not needs_parsing(sentence, keep):
            yield sentence
        elif router.supports_language(language):
            pipeline, previous_model = router.select_pipeline(language), sentence.model_name
            pipeline.validate_sentence(sentence)
            sentence.language, sentence.model_name = pipeline.language, pipeline.model_name
            has_stale_comments |= previous_model not in (None, pipeline.model_name)
            if has_stale_comments:
                commenter.replace_comments(sentence)
            yield sentence
        else:
            position = "" if is_first else f"line {sentence.line:,}"
            on_error(create_language_error(str(language), sentence.source, position))
        is_first = False


def _group_spans(
    paragraphs: Iterable[Labeled[Paragraph] | Pause],
) -> Iterator[tuple[str | None, Paragraph, Iterator[str]] | Pause]:
    """Yields each run of one language, with its first paragraph and its lazily read text."""
    for key, group in groupby(
        paragraphs, lambda item: item if isinstance(item, Pause) else item[0]
    ):
        if isinstance(key, Pause):
            yield key
            continue
        run = cast(Iterator[Labeled[Paragraph]], group)
        language, first = next(run)
        yield language, first, chain([first.text], (paragraph.text for _, paragraph in run))


def _label_prose(text: str, router: LanguageRouter) -> Iterator[Labeled[Paragraph] | Pause]:
    """Labels the prose of markup, in which a cell such as `de` is no evidence of a language."""
    masked_text = _ONE_WORD_BLOCK.sub(lambda match: "0" * len(match[0]), text)
    for item in router.label_text([masked_text], lines=False):
        assert not isinstance(item, Pause)
        language, paragraph = item
        end = paragraph.offset + len(paragraph.text)
        yield language, paragraph._replace(text=text[paragraph.offset : end])


def _split_document(
    document: Document, prose: MappedText | None, router: LanguageRouter
) -> Iterator[tuple[str | None, Paragraph, str]]:
    text = document.text if prose is None else prose.text
    if document.language:
        yield document.language, Paragraph(text, 0), text
        return
    paragraphs = router.label_text([text], False) if prose is None else _label_prose(text, router)
    for span in _group_spans(paragraphs):
        assert not isinstance(span, Pause)
        language, first_paragraph, chunks = span
        yield language, first_paragraph, "".join(chunks)


def _label_span(
    sentences: Iterable[Sentence], pipeline: Pipeline, first: Paragraph, prose: MappedText | None
) -> Iterator[Sentence]:
    """Sets the model of the sentences of a span, and their position in its document."""
    for index, sentence in enumerate(sentences):
        if first.offset:
            sentence.shift_offsets(first.offset)
        if prose is not None:
            prose.map_word_offsets(sentence)
        if index == 0 and not first.follows_blank_line and _NEW_PARAGRAPH in sentence.comments:
            sentence.comments.remove(_NEW_PARAGRAPH)
        sentence.language, sentence.model_name = pipeline.language, pipeline.model_name
        yield sentence


def _create_span_error(
    language: str | None, source: str, first: Paragraph, prose: MappedText | None
) -> UnsupportedLanguageError:
    offset = first.offset if prose is None else prose.map_offsets([first.offset])[0]
    position = f"character {offset:,}" if first.offset else ""
    return create_language_error(str(language), source, position)
