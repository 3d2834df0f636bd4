"""`Document`: a text and its sentences."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, TypeGuard

from tfparser.errors import UnsupportedLanguageError
from tfparser.text.drawing import render_notebook_html
from tfparser.text.sentence import Sentence, format_conllu_blocks
from tfparser.text.word_records import MODEL_COLUMNS, WORD_COLUMNS, create_word_records

if TYPE_CHECKING:
    from spacy.tokens import Doc
    from spacy.vocab import Vocab

MARKUP_FORMATS = ("markdown", "html")


class Document(list[Sentence]):
    """A text and its sentences. Calling a `Parser` on a string returns one.

    It is a `list` of `Sentence` objects, and compares as one. A document that is created from
    `text` is empty until it is parsed. In a notebook its first ten sentences are displayed as
    dependency trees. Each argument is also an attribute.

    Args:
        id: The name in `# newdoc id`, and the prefix of the sentence ids.
        text: The source text, to which `Word.start` and `Word.end` refer.
        input_format: The format of `text`: `"text"`, or `"markdown"` or `"html"`, of which only
            the prose is parsed.
        source: The name of the file that it was read from.
        line: The line of `source` on which it starts.
        metadata: Arbitrary values, which parsing preserves and `to_records` adds to each record.
        sentences: Its sentences, if it is already segmented.
        language: The language of the whole text, for the models `auto` and `multi`. By default,
            parsing sets it to the language of most of the text.

    Attributes:
        error: The `UnsupportedLanguageError` if `Parser.pipe` omitted sentences in an unsupported
            language, and otherwise `None`.

    Example:
        >>> document = tfparser.load("en")("Dogs bark. Cats sleep.")
        >>> [sentence.text for sentence in document]
        ['Dogs bark.', 'Cats sleep.']
    """

    def __init__(
        self,
        id: str = "",
        text: str | None = None,
        input_format: str = "text",
        source: str = "<input>",
        line: int = 1,
        *,
        metadata: dict[str, Any] | None = None,
        sentences: Iterable[Sentence] | None = None,
        language: str | None = None,
    ) -> None:
        super().__init__(() if sentences is None else sentences)
        self.id, self.text, self.input_format = id, text or "", input_format
        self.source, self.line, self.metadata = source, line, metadata or {}
        self.language = language
        self.error: UnsupportedLanguageError | None = None
        self._has_content = text is not None or sentences is not None

    @property
    def has_only_id(self) -> bool:
        """Whether it has an `id`, and was never given a text or sentences, not even empty ones."""
        return bool(self.id) and not (self._has_content or self.text or self)

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences. This is the document itself, not a copy."""
        return self

    def with_sentences(self, sentences: Iterable[Sentence]) -> Document:
        """Returns a shallow copy that contains `sentences`, and has no `error`."""
        document = Document(sentences=sentences)
        vars(document).update(vars(self), error=None)
        return document

    def to_conllu(self) -> str:
        """Returns all sentences as CoNLL-U."""
        return "".join(format_conllu_blocks(self))

    def to_records(self) -> list[dict[str, Any]]:
        """Converts the words to records, as for `pandas.DataFrame(document.to_records())`.

        Returns:
            One dictionary per word, with the columns of the CSV output format and the items of
            `metadata`. A metadata key can replace only the columns `language` and `model`.
        """
        reserved_names = set(WORD_COLUMNS).difference(MODEL_COLUMNS)
        records = []
        for sentence in self:
            items = {**sentence.metadata, **self.metadata}.items()
            metadata = {key: value for key, value in items if key not in reserved_names}
            document_id = self.id or sentence.document_id
            records += [record | metadata for record in create_word_records(sentence, document_id)]
        return records

    def to_spacy(self, vocab: Vocab | None = None) -> Doc:
        """Converts the document to a spaCy `Doc`. It requires the extra `spacy`.

        Args:
            vocab: The vocabulary of the result. The default is a shared multilingual one.

        Returns:
            A `Doc` with the same text, and with tags, lemmas, trees and noun chunks. For Markdown
            or HTML, its text is the prose.

        Raises:
            TfparserError: If spaCy is not installed.
        """
        from tfparser.text.spacy_docs import to_spacy  # spaCy is optional.

        return to_spacy(self, "" if self.input_format in MARKUP_FORMATS else self.text, vocab)

    def __repr__(self) -> str:
        name = f"id={self.id[:60]!r}, " * bool(self.id)
        text = self.text or (self[0].text if self else "")
        return f"Document({name}{text[:60]!r}, {len(self)} sentences)"

    def _repr_html_(self) -> str:
        return render_notebook_html(self)


def is_raw_document(item: Document | Sentence) -> TypeGuard[Document]:
    """Returns whether `item` is a document whose text has not been segmented."""
    return isinstance(item, Document) and bool(item.text) and not item


def flatten_sentences(items: Iterable[Document | Sentence]) -> list[Sentence]:
    """Returns the sentences among `items`, and those of its documents, in order."""
    return [
        sentence for item in items for sentence in (item if isinstance(item, Document) else [item])
    ]
