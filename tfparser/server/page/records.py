"""The JSON form of a sentence in the page, which `static/sentence.js` declares too."""

from typing import Annotated, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, StringConstraints
from pydantic.alias_generators import to_camel

from tfparser.text.confidence import round_confidence
from tfparser.text.conllu_plus import COLUMNS_HEADER, STANDARD_COLUMNS
from tfparser.text.sentence import MAX_WORDS, EmptyNode, MultiwordToken, Sentence
from tfparser.text.word import Word

# Not `type` aliases, since `get_args` does not resolve one.
Column = Literal["lemma", "upos", "xpos", "feats", "head", "deprel"]
Cell = Annotated[str, StringConstraints(pattern=r"^[^\t\n]+$")]

PINNABLE_COLUMNS: tuple[Column, ...] = get_args(Column)
_WORD_FIELDS = ("form", *PINNABLE_COLUMNS, "deps", "misc")


class Record(BaseModel):
    """A JSON object whose keys are in camel case, as is usual in JavaScript."""

    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, serialize_by_alias=True
    )


class _RowRecord(Record):
    extra_cells: dict[str, str] = Field(default_factory=dict)  # of CoNLL-U Plus, by column name


class WordRecord(_RowRecord):
    """A word. `pinned` names the columns whose values are gold, and not predictions."""

    form: Cell
    lemma: Cell
    upos: Cell
    xpos: Cell
    feats: Cell
    head: int | None
    deprel: Cell
    deps: Cell
    misc: Cell
    confidence: Annotated[float, Field(ge=0, le=1)] | None = None
    pinned: list[Column] = Field(default_factory=list)


class TokenRecord(_RowRecord):
    """A `MultiwordToken`."""

    first: int = Field(ge=1, le=MAX_WORDS)
    last: int = Field(ge=1, le=MAX_WORDS)
    form: Cell
    misc: Cell
    annotation: tuple[str, ...]


class EmptyNodeRecord(_RowRecord):
    """An `EmptyNode`."""

    after: int
    line: str


class SentenceRecord(Record):
    """A sentence. If `is_checked`, all of its values are gold."""

    comments: list[str]
    words: list[WordRecord] = Field(min_length=1, max_length=MAX_WORDS, fail_fast=True)
    multiword_tokens: list[TokenRecord]
    empty_nodes: list[EmptyNodeRecord]
    language: str | None
    model: str | None
    is_checked: bool = False

    @classmethod
    def from_sentence(cls, sentence: Sentence) -> Self:
        """Converts `sentence` to a record without pinned values."""

        def get_extra_cells(row_id: object) -> dict[str, str]:
            if not (layout := sentence.layout):
                return {}
            cells = zip(layout.columns, layout.cells_by_id.get(str(row_id), ()), strict=False)
            return {name: cell for name, cell in cells if name not in STANDARD_COLUMNS}

        return cls(
            comments=[line for line in sentence.comments if not COLUMNS_HEADER.match(line)],
            words=[
                WordRecord(
                    **{name: getattr(word, name) for name in _WORD_FIELDS},
                    confidence=round_confidence(word.confidence),
                    extra_cells=get_extra_cells(word.id),
                )
                for word in sentence.words
            ],
            multiword_tokens=[
                TokenRecord(
                    first=token.first,
                    last=token.last,
                    form=token.form,
                    misc=token.misc,
                    annotation=token.annotation,
                    extra_cells=get_extra_cells(f"{token.first}-{token.last}"),
                )
                for token in sentence.multiword_tokens
            ],
            empty_nodes=[
                EmptyNodeRecord(
                    after=node.after,
                    line=node.line,
                    extra_cells=get_extra_cells(node.line.partition("\t")[0]),
                )
                for node in sentence.empty_nodes
            ],
            language=sentence.language,
            model=sentence.model_name,
        )

    def to_sentence(self) -> Sentence:
        """Returns a new sentence with the pinned and the predicted values."""
        return Sentence(
            [
                Word(
                    word_id,
                    **{name: getattr(word, name) for name in _WORD_FIELDS},
                    confidence=word.confidence,
                )
                for word_id, word in enumerate(self.words, 1)
            ],
            list(self.comments),
            [
                MultiwordToken(token.first, token.last, token.form, token.misc, token.annotation)
                for token in self.multiword_tokens
            ],
            [EmptyNode(node.after, node.line) for node in self.empty_nodes],
            language=self.language,
            model_name=self.model,
        )
