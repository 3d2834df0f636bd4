"""`Sentence`, and the rows of CoNLL-U that are not words."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from operator import itemgetter, methodcaller
from typing import Any, overload

import regex

from tfparser.errors import InputError, ParameterError
from tfparser.text.columns import WordStore
from tfparser.text.conllu_plus import (
    COLUMNS_HEADER,
    STANDARD_COLUMNS,
    ColumnLayout,
    format_columns_header,
)
from tfparser.text.drawing import render_notebook_html
from tfparser.text.phrases import Phrase, extract_noun_phrases
from tfparser.text.triples import Triple, extract_triples
from tfparser.text.word import BLANK, Word
from tfparser.text.word_forms import normalize_unicode

NO_SPACE_AFTER = "SpaceAfter=No"
MAX_WORDS = 20_000
MAX_TOKEN_SIZE = 1_000_000

_CELL_DELIMITER = regex.compile(r"[\t\n\r]")
_format_row = methodcaller("to_line")


@dataclass(frozen=True, slots=True)
class MultiwordToken:
    """A surface token that consists of several words, such as French "du" for "de le".

    Attributes:
        first: The `id` of its first word.
        last: The `id` of its last word.
        form: The token as written.
        misc: Its MISC column.
        annotation: Its columns LEMMA to DEPS. In valid CoNLL-U they are `_`, except `Typo=Yes`.
    """

    first: int
    last: int
    form: str
    misc: str = BLANK
    annotation: tuple[str, ...] = (BLANK,) * 7

    def to_line(self) -> str:
        """Returns its CoNLL-U row, without a line break."""
        return "\t".join((f"{self.first}-{self.last}", self.form, *self.annotation, self.misc))


@dataclass(frozen=True, slots=True)
class EmptyNode:
    """An empty node of the enhanced graph. It is preserved from the input, never predicted.

    Attributes:
        after: The `id` of the preceding word, or 0 at the start of the sentence.
        line: Its CoNLL-U row.
    """

    after: int
    line: str

    def to_line(self) -> str:
        """Returns its CoNLL-U row, without a line break."""
        return self.line


@dataclass(repr=False)
class Sentence(WordStore):
    """A sequence of words with their annotation: one block of CoNLL-U.

    It supports `len`, iteration, indexing and slicing over `words`. Indices start at 0 and word
    ids at 1, so `sentence[0].id == 1`. In a notebook it is displayed as a dependency tree.
    Equality compares only what `to_conllu` writes.

    Attributes:
        words: The syntactic words, in order.
        comments: The comment lines, each including its `#`.
        multiword_tokens: The tokens that consist of several words, in order.
        empty_nodes: The empty nodes of the enhanced graph, in order.
        source: The name of the file that it was read from.
        line: The line of `source` on which it starts.
        layout: Its columns if it was read from CoNLL-U Plus, and otherwise `None`.
        lost_annotation: Whether parsing replaced an existing tree, and therefore removed DEPS,
            empty nodes or `Confidence` values.
        language: The code of the language in which it was parsed, or `None`.
        document_id: The id of its document, if it was read from an input file.
        model_name: The name of the model that parsed it, or `None`.
        metadata: The `metadata` of its document, such as the other fields of a JSONL record.
            The sentences of a document share one mapping.

    Example:
        >>> sentence = tfparser.load("en")("Dogs chase cats.")[0]
        >>> sentence.root.form
        'chase'
        >>> [phrase.text for phrase in sentence.noun_phrases()]
        ['Dogs', 'cats']
    """

    words: list[Word] = field()  # Without `field()`, the inherited property would be the default.
    comments: list[str] = field(default_factory=list)
    multiword_tokens: list[MultiwordToken] = field(default_factory=list)
    empty_nodes: list[EmptyNode] = field(default_factory=list)
    source: str = field(default="<input>", compare=False)
    line: int = field(default=1, compare=False)
    layout: ColumnLayout | None = None
    lost_annotation: bool = field(default=False, compare=False)
    language: str | None = field(default=None, compare=False)
    document_id: str = field(default="", compare=False)
    model_name: str | None = field(default=None, compare=False)
    metadata: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def __post_init__(self) -> None:
        if self._words:
            self.link_words()

    @classmethod
    def from_forms(cls, forms: Iterable[str]) -> Sentence:
        """Creates an unannotated sentence from text that is already split into words.

        Args:
            forms: One string for each word. They are used unchanged.

        Returns:
            A sentence that can be passed to a `Parser`.

        Raises:
            ParameterError: If `forms` is a single string.
            InputError: If a form is empty or contains a tab or a line break, which CoNLL-U
                cannot represent, or if there are more than 20,000 words, or if a form has more
                than 1,000,000 characters.
        """
        if isinstance(forms, str):
            raise ParameterError("from_forms() takes a list of words. For a text, call the parser.")
        if len(forms := list(forms)) > MAX_WORDS:
            raise InputError(f"A sentence may have at most {MAX_WORDS:,} words.")
        for word_id, form in enumerate(forms, 1):
            if len(form) > MAX_TOKEN_SIZE:
                raise InputError(f"A token may have at most {MAX_TOKEN_SIZE:,} characters.")
            if not form.strip(" ") or _CELL_DELIMITER.search(form):
                raise InputError(
                    f"Word {word_id} is {form[:40]!r}, but a form may not be empty, "
                    "or hold a tab or a line break."
                )
        sentence = cls([])
        sentence.set_columns({"form": forms})
        sentence.link_words()
        return sentence

    @classmethod
    def from_tokens(cls, tokens: Iterable[str]) -> Sentence:
        """Calls `from_forms` on `tokens` in NFC, and adds the `# text` that CoNLL-U requires."""
        sentence = cls.from_forms(map(normalize_unicode, tokens))
        sentence.comments = [f"# text = {' '.join(sentence.get_column('form'))}"]
        return sentence

    def __iter__(self) -> Iterator[Word]:
        self.link_words()
        return iter(self.words)

    @overload
    def __getitem__(self, index: int) -> Word: ...
    @overload
    def __getitem__(self, index: slice) -> list[Word]: ...
    def __getitem__(self, index: int | slice) -> Word | list[Word]:
        return self.words[index]

    def __repr__(self) -> str:
        return f"Sentence({self.text[:60]!r}, {len(self)} words)"

    def _repr_html_(self) -> str:
        return render_notebook_html([self])

    @property
    def text(self) -> str:
        """The `# text` comment or, without one, the tokens joined according to `SpaceAfter`."""
        return self.comment("text") or self.get_span_text(1, len(self))

    @property
    def root(self) -> Word | None:
        """The word whose `head` is 0, or `None` if the sentence has not been parsed."""
        return next((word for word in self if word.head == 0), None)

    @property
    def has_all_heads(self) -> bool:
        """Whether every word has a `head`."""
        return None not in self.get_column("head")

    @property
    def starts_document(self) -> bool:
        """Whether it has a `# newdoc` comment."""
        for comment in self.comments:
            if "newdoc" in comment and comment[1:].lstrip().startswith("newdoc"):
                return True
        return False

    def noun_phrases(self) -> list[Phrase]:
        """Extracts the base noun phrases from the dependency tree.

        Returns:
            Each noun or pronoun with its determiners, adjectives, numerals, compound parts and
            possessors, in sentence order. The phrases do not overlap.
        """
        return extract_noun_phrases(self)

    def triples(self) -> list[Triple]:
        """Extracts subject-predicate-object triples from the enhanced dependency graph.

        Returns:
            A triple for each subject of a clause and each of its objects, recipients and
            prepositional objects, in sentence order. A passive with an agent yields the active
            triple. Check `negated` and `modality` before treating a triple as a fact.
        """
        return list(extract_triples(self))

    def comment(self, key: str) -> str | None:
        """Looks up a comment of the form `# key = value`.

        Args:
            key: The text before `=`, such as `"sent_id"`.

        Returns:
            The value of the first such comment, `""` for a bare `# key`, or `None` if absent.
        """
        for comment in self.comments:
            name, _, value = comment[1:].partition("=")
            if name.strip() == key:
                return value.strip()
        return None

    def tokens(self) -> Iterator[tuple[Word | MultiwordToken, list[Word]]]:
        """Iterates over the surface tokens.

        Yields:
            A multiword token and its words, or `(word, [word])` for any other word.
        """
        return self._iterate_tokens(1, len(self))

    def copy(self) -> Sentence:
        """Returns a copy whose words and comments can be changed independently."""
        sentence = self._copy_without_words()
        sentence._copy_words_from(self)
        sentence.link_words()
        return sentence

    def copy_without_annotation(self, keep: Collection[str] = ()) -> Sentence:
        """Returns a copy whose words have only `form`, `misc` and the fields named in `keep`."""
        sentence = self._copy_without_words()
        sentence.set_columns({name: self.get_column(name) for name in ("form", "misc", *keep)})
        sentence.link_words()
        return sentence

    def to_conllu(self) -> str:
        """Returns the sentence as CoNLL-U, including its comments and the final blank line."""
        comments = self.comments
        lines = self._insert_non_word_rows(self._format_word_lines(), _format_row)
        if self.layout and (columns := self._get_output_columns()):
            lines = [self.layout.from_standard(line, columns) for line in lines]
            if columns != self.layout.columns:
                header = format_columns_header(columns)
                comments = [header if COLUMNS_HEADER.match(line) else line for line in comments]
        return "\n".join([*comments, *lines, "\n"])

    def get_span_text(self, first_id: int, last_id: int) -> str:
        """Returns the surface text of the words `first_id` to `last_id`, inclusive."""
        parts = []
        for token, words in self._iterate_tokens(first_id, last_id):
            if forms := [word.form for word in words if first_id <= word.id <= last_id]:
                parts.append(token.form if len(forms) == len(words) else " ".join(forms))
                parts.append("" if NO_SPACE_AFTER in token.misc.split("|") else " ")
        return "".join(parts[:-1])

    def get_head_ids(self) -> list[int]:
        """Returns the heads, indexed by word id. Index 0 and missing heads hold -1."""
        return [-1, *(-1 if head is None else head for head in self.get_column("head"))]

    def get_token_forms(self) -> list[str]:
        """Returns one string per word: its token's form if it starts the token, else `""`."""
        forms = list(self.get_column("form"))
        for token in self.multiword_tokens:
            forms[token.first - 1 : token.last] = [token.form, *[""] * (token.last - token.first)]
        return forms

    def get_rows(self) -> list[Word | MultiwordToken | EmptyNode]:
        """Returns the words, multiword tokens and empty nodes, in the order of CoNLL-U."""
        return self._insert_non_word_rows(list(self.words), lambda row: row)

    def describe_model(self) -> str:
        """Returns a label such as `language = de, model = de`, or `""` before parsing."""
        values = {"language": self.language, "model": self.model_name}
        return ", ".join(f"{key} = {value}" for key, value in values.items() if value)

    def format_location(self, row: Word | MultiwordToken | None = None) -> str:
        """Returns the file and line of `row`, or of the sentence, for an error message."""
        line_offset = 0 if row is None else len(self.comments) + self.get_rows().index(row)
        return f"{self.source}, line {self.line + line_offset}"

    def _iterate_tokens(
        self, first_id: int, last_id: int
    ) -> Iterator[tuple[Word | MultiwordToken, list[Word]]]:
        """Yields the `tokens` that contain one of the words `first_id` to `last_id`."""
        tokens_by_id = {
            max(token.first, first_id): token
            for token in self.multiword_tokens
            if token.last >= first_id
        }
        last_covered_id = 0
        for word in self.words[first_id - 1 : last_id]:
            if token := tokens_by_id.get(word.id):
                last_covered_id = token.last
                yield token, self.words[token.first - 1 : token.last]
            elif word.id > last_covered_id:
                yield word, [word]

    def _get_output_columns(self) -> tuple[str, ...] | None:
        """Returns the columns that `to_conllu` writes for CoNLL-U Plus, and otherwise `None`."""
        if self.layout is None:
            return None
        has_tree = any(head is not None for head in self.get_column("head"))
        return self.layout.get_output_columns(has_tree)

    def _insert_non_word_rows(self, rows: list[Any], convert: Callable[[Any], Any]) -> list[Any]:
        """Inserts `convert(row)` for each multiword token and empty node into the word `rows`."""
        if self.multiword_tokens or self.empty_nodes:
            insertions: list[tuple[int, Any]] = [(node.after, node) for node in self.empty_nodes]
            insertions += [(token.first - 1, token) for token in self.multiword_tokens]
            for index, row in sorted(insertions, key=itemgetter(0))[::-1]:
                rows.insert(index, convert(row))
        return rows

    def _copy_without_words(self) -> Sentence:
        return Sentence(
            [],
            list(self.comments),
            list(self.multiword_tokens),
            list(self.empty_nodes),
            self.source,
            self.line,
            self.layout,
            language=self.language,
            document_id=self.document_id,
            model_name=self.model_name,
            metadata=self.metadata,
        )


def link_sentences(sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    """Yields each of `sentences`, after enabling tree traversal from its words."""
    for sentence in sentences:
        sentence.link_words()
        yield sentence


def format_conllu_blocks(sentences: Iterable[Sentence]) -> Iterator[str]:
    """Yields each of `sentences` as CoNLL-U, with a header wherever the columns change."""
    columns = STANDARD_COLUMNS
    for sentence in sentences:
        previous_columns, columns = columns, sentence._get_output_columns() or STANDARD_COLUMNS
        if columns == previous_columns or any(map(COLUMNS_HEADER.match, sentence.comments)):
            yield sentence.to_conllu()
        else:
            yield f"{format_columns_header(columns)}\n{sentence.to_conllu()}"
