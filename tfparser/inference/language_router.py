"""Chooses the language, and so the pipeline, of each paragraph and sentence."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from tfparser.errors import (
    Parameter,
    UnsupportedLanguageError,
)
from tfparser.formats.inputs import TEXT_ARGUMENT_NAME
from tfparser.formats.readers import Pause
from tfparser.inference.identification import LanguageContext, LanguageIdentifier
from tfparser.inference.options import DEFAULT_OPTIONS, ParserOptions
from tfparser.inference.paragraphs import Paragraph, split_paragraphs, wrap_chunks
from tfparser.inference.pipeline import Pipeline
from tfparser.storage.bundled_models import get_most_accurate_name
from tfparser.treebanks.catalogue import get_language_names

# Ambiguous paragraphs at the start of a document, such as its title, wait for the text after them.
_MAX_PENDING_COUNT = 30
_PENDING_TIMEOUT = 2.0  # seconds, if standard input pauses

type Labeled[Item] = tuple[str | None, Item]  # a language code and an item


class LanguageRouter(ABC):
    """Maps text to languages, and languages to pipelines."""

    @property
    @abstractmethod
    def options(self) -> ParserOptions:
        """The options that all pipelines share."""

    @abstractmethod
    def select_pipeline(self, language: str | None) -> Pipeline:
        """Returns the pipeline of a supported `language`, or the default one for `None`."""

    @abstractmethod
    def supports_language(self, language: str | None) -> bool:
        """Returns whether `select_pipeline` accepts `language`."""

    @abstractmethod
    def label_items[Item](
        self, items: Iterable[Item | Pause], get_text: Callable[[Item], str | None]
    ) -> Iterator[Labeled[Item] | Pause]:
        """Identifies the language of each paragraph or sentence of one document.

        Args:
            items: The paragraphs or sentences, in order. Pauses are passed through.
            get_text: Returns an item's text, or `None` to give it the preceding item's language.

        Yields:
            Each item with its language, which may be unsupported.
        """

    @abstractmethod
    def label_text(
        self, chunks: Iterable[str | Pause], lines: bool
    ) -> Iterator[Labeled[Paragraph] | Pause]:
        """Splits one document's text into paragraphs, or into `lines`, and labels them."""


@dataclass(frozen=True)
class ConstantRouter(LanguageRouter):
    """The router of a named model, which parses any text."""

    pipeline: Pipeline

    @property
    def options(self) -> ParserOptions:
        return self.pipeline.options

    def select_pipeline(self, language: str | None) -> Pipeline:
        return self.pipeline

    def supports_language(self, language: str | None) -> bool:
        return True

    def label_items[Item](
        self, items: Iterable[Item | Pause], get_text: Callable[[Item], str | None]
    ) -> Iterator[Labeled[Item] | Pause]:
        language = self.pipeline.language
        return (item if isinstance(item, Pause) else (language, item) for item in items)

    def label_text(
        self, chunks: Iterable[str | Pause], lines: bool
    ) -> Iterator[Labeled[Paragraph] | Pause]:
        return self.label_items(wrap_chunks(chunks), _get_paragraph_text)


class IdentifyingRouter(LanguageRouter):
    """The router of `auto` and `multi`. It loads each pipeline when it is first needed.

    Args:
        languages: The codes of the languages that have a pipeline.
        load_pipeline: Returns the pipeline of a language.
        default_language: The language of the default pipeline.
        is_universal: Whether the default pipeline takes text in any other language.
        options: The options of the pipelines.
    """

    def __init__(
        self,
        languages: Collection[str],
        load_pipeline: Callable[[str], Pipeline],
        default_language: str,
        is_universal: bool = False,
        options: ParserOptions = DEFAULT_OPTIONS,
    ) -> None:
        self._languages = frozenset(languages)
        self._load_pipeline = cache(load_pipeline)
        self._default_language, self._is_universal = default_language, is_universal
        self._identifier = LanguageIdentifier(languages)
        self._options = options

    @property
    def options(self) -> ParserOptions:
        return self._options

    def select_pipeline(self, language: str | None) -> Pipeline:
        if language in self._languages:
            return self._load_pipeline(language)
        return self._load_pipeline(self._default_language)

    def supports_language(self, language: str | None) -> bool:
        return language is None or language in self._languages or self._is_universal

    def label_items[Item](
        self, items: Iterable[Item | Pause], get_text: Callable[[Item], str | None]
    ) -> Iterator[Labeled[Item] | Pause]:
        identify_language, context = self._identifier.identify_language, LanguageContext()
        pending: list[Item] = []

        def label_item(item: Item) -> Labeled[Item]:
            if (text := get_text(item)) is not None:
                context.add_paragraph(identify_language(text, context))
            return context.last_language, item

        for item in items:
            if isinstance(item, Pause):
                if not (pending and item.wait_for_input(_PENDING_TIMEOUT)):
                    yield from map(label_item, pending)
                    pending.clear()
                    yield item
            elif context.last_language:
                yield label_item(item)
            elif (text := get_text(item)) is None:
                if pending:
                    pending.append(item)
                else:
                    yield None, item
            elif (identification := identify_language(text, context, can_defer=True)).is_confident:
                context.add_paragraph(identification)
                yield from map(label_item, pending)
                pending.clear()
                context.last_language = identification.language
                yield identification.language, item
            else:
                pending.append(item)
            if len(pending) >= _MAX_PENDING_COUNT:
                yield from map(label_item, pending)
                pending.clear()
        yield from map(label_item, pending)

    def label_text(
        self, chunks: Iterable[str | Pause], lines: bool
    ) -> Iterator[Labeled[Paragraph] | Pause]:
        return self.label_items(split_paragraphs(chunks, lines), _get_paragraph_text)


def create_language_error(
    language: str, source: str, position: str = ""
) -> UnsupportedLanguageError:
    """Returns the error for text in a `language` that has no small model.

    Args:
        language: The language code.
        source: The name of the document.
        position: Where the text starts, unless that is the start of the document.
    """
    subject = "The text" if source in ("<input>", TEXT_ARGUMENT_NAME) else source
    name = get_language_names().get(language, f"in the language {language!r}")
    model_name = get_most_accurate_name(language)
    return UnsupportedLanguageError(
        t"{subject}{position and f', from {position},'} seems to be {name}. "
        t"Pass {Parameter('model', model_name)}, which downloads an encoder of 1.1 GB "
        t"once, or {Parameter('model', 'en')} to parse it as English.",
        language,
        source,
    )


def _get_paragraph_text(paragraph: Paragraph) -> str | None:
    return None if paragraph.is_continuation else paragraph.text.strip() or None
