"""The body of `POST /parse`, and its conversion to documents."""

from collections.abc import Iterable
from typing import Annotated, Literal, cast

from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from tfparser.errors import InputError, Parameter, ParameterError
from tfparser.formats.inputs import Input
from tfparser.formats.readers import detect_conllu, read_input
from tfparser.formats.sentence_ids import number_sentences
from tfparser.inference.parser import Parser
from tfparser.server import admission
from tfparser.text.document import Document
from tfparser.text.sentence import MAX_WORDS, Sentence
from tfparser.utils.files import DEFAULT_ENCODING

MAX_TEXT_COUNT = 10_000
_BACKBONE_COST_FACTOR = 10  # time per byte of a model with a backbone, relative to a small model
_INPUT_FIELDS = ("text", "texts", "tokens", "conllu")

# Not `type` aliases, which pydantic would publish as separate OpenAPI schemas.
Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$")]
Form = Annotated[str, StringConstraints(pattern=r"^[^\s\x00]+( [^\s\x00]+)*$")]
Forms = Annotated[list[Form], Field(min_length=1, max_length=MAX_WORDS, fail_fast=True)]


class ParseRequest(BaseModel):
    """Requires exactly one of `text`, `texts`, `tokens` and `conllu`."""

    model_config = ConfigDict(extra="forbid")

    text: Text | None = Field(None, description="Raw text.")
    texts: Annotated[list[Text], Field(max_length=MAX_TEXT_COUNT, fail_fast=True)] | None = Field(
        None, description="Several texts, each a document."
    )
    tokens: Annotated[list[Forms], Field(fail_fast=True)] | None = Field(
        None, description="Sentences, each a list of words."
    )
    conllu: Text | None = Field(None, description="CoNLL-U, with UPOS if the model reads it.")
    input_format: Literal["text", "markdown", "html"] = Field(
        "text", description="The format of `text` or `texts`. Of markup, only the prose is parsed."
    )
    model: Text | None = Field(None, description="Defaults to the first that /health lists.")
    keep: Literal["tags", "annotated"] | None = Field(
        None, description="The annotation of `conllu` to preserve."
    )
    pattern: Text | None = Field(None, description="Returns only the sentences that match.")
    output_format: Literal["json", "conllu", "csv", "html", "svg", "latex", "tree", "triples"] = (
        "json"
    )

    def read_documents(self, parser: Parser) -> list[Document]:
        """Returns the unparsed documents of the request.

        Args:
            parser: The parser that the documents are validated for.

        Raises:
            TfparserError: For any input that `parser.pipe` would reject. Requests share their
                batches, so a later error would also fail other requests.
        """
        input_names = [name for name in _INPUT_FIELDS if getattr(self, name) is not None]
        if len(input_names) != 1:
            raise ParameterError(
                "A request requires exactly one of `text`, `texts`, `tokens` and `conllu`. "
                f"Received: {', '.join(input_names) or 'none'}."
            )
        if self.text is not None:
            return [
                _validate_text(Document("", self.text, self.input_format, "The `text`"), parser)
            ]
        if self.texts is not None:
            return [
                _validate_text(
                    Document(str(number), text, self.input_format, f"Text {number}"), parser
                )
                for number, text in enumerate(self.texts, 1)
            ]
        if self.input_format != "text":
            raise ParameterError(
                f"`input_format` requires `text` or `texts`. Received: {input_names[0]}."
            )
        if self.conllu is not None:
            input_file = Input("conllu", "conllu", self.conllu.removeprefix("\ufeff"))
            sentences = cast(Iterable[Sentence], read_input(input_file, DEFAULT_ENCODING))
        else:
            sentences = number_sentences(map(Sentence.from_tokens, self.tokens or []))
        document = parser.route_document(Document(sentences=sentences), self.keep)
        if document.error:
            raise document.error
        return [document]


def is_small_input(byte_count: int, parser: Parser) -> bool:
    """Returns whether `parser` can parse `byte_count` bytes without delaying other requests."""
    cost = byte_count * (_BACKBONE_COST_FACTOR if parser.featurizer.backbone else 1)
    return cost <= admission.MAX_SMALL_REQUEST_BYTES


def _validate_text(document: Document, parser: Parser) -> Document:
    """Returns `document` if `parser` can segment its text, and raises otherwise."""
    text_field, conllu_field = Parameter("text"), Parameter("conllu")
    if parser.segmenter is None:
        raise ParameterError(t"This model cannot parse {text_field}. Send {conllu_field}.")
    if document.input_format == "text" and (description := detect_conllu(document.text)):
        raise InputError(t"{document.source} looks like {description}. Send it as {conllu_field}.")
    return document
