"""The page's requests. Each has all of its input, and runs in a thread or in the worker process."""

import io
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Literal, override

from pydantic import Field

from tfparser.errors import InputError, Parameter, TfparserError, UnsupportedLanguageError
from tfparser.formats.inputs import Input
from tfparser.formats.writers import WRITERS
from tfparser.inference.inputs import read_inputs
from tfparser.inference.parser import Parser
from tfparser.searching.matching import Query
from tfparser.server.errors import HttpError
from tfparser.server.page.pinning import pin_annotation, refit_records
from tfparser.server.page.records import Record, SentenceRecord
from tfparser.server.requests import Text, is_small_input
from tfparser.server.responses import MAX_MATCHED_WORD_COUNT, add_enhanced_dependencies
from tfparser.storage.bundled_models import get_most_accurate_name
from tfparser.text.conllu_parser import parse_conllu
from tfparser.text.word import BLANK
from tfparser.treebanks.catalogue import get_language_names
from tfparser.utils.files import DEFAULT_ENCODING

_MAX_SMALL_WORD_COUNT = 200
_MODEL_COMMENT_PREFIXES = ("# language = ", "# model = ")


class Operation(Record, ABC):
    """A request of the page. `model` names the parser, or is `None` for the default one."""

    model: Text | None = None

    def run(self, parser: Parser) -> bytes:
        """Returns the JSON body of the response.

        Args:
            parser: The parser that `model` names.

        Raises:
            HttpError: If the operation fails. Its message names the page's controls.
        """
        try:
            return json.dumps(self._compute_result(parser), ensure_ascii=False).encode()
        except UnsupportedLanguageError as error:
            language_name = get_language_names().get(error.language, repr(error.language))
            raise HttpError(
                400,
                f"Some of the text seems to be {language_name}, which has no small model. Choose "
                f"the model {get_most_accurate_name(error.language)}, which downloads 1.1 GB once, "
                "or the model of a related language.",
            ) from None
        except Exception as error:
            raise HttpError.from_exception(error, _format_page_control) from None

    @abstractmethod
    def is_small(self, parser: Parser) -> bool:
        """Returns whether `parser` can run it in the main process without delaying others."""

    @abstractmethod
    def _compute_result(self, parser: Parser) -> dict[str, Any]: ...


class ReadOperation(Operation):
    """Parses `content`, a part of the file `name` that starts at the line `first_line`."""

    name: Text
    content: Text
    input_format: Literal["text", "lines", "markdown", "html", "conllu"]
    first_line: int = 1

    @override
    def is_small(self, parser: Parser) -> bool:
        return is_small_input(len(self.content.encode()), parser)

    @override
    def _compute_result(self, parser: Parser) -> dict[str, Any]:
        if self.input_format == "conllu":
            lines = io.StringIO(self.content, newline=None)
            records = list(map(pin_annotation, parse_conllu(lines, self.name, self.first_line)))
            # The trees of an uncorrected parse are shown as they are.
            incomplete_records = [record for record in records if not _has_predictions(record)]
            refit_records(incomplete_records, parser, self.name)
            return _serialize_records(records, parser)
        if parser.segmenter is None:
            raise InputError("This model cannot parse raw text. Open CoNLL-U, or choose another.")
        input_file = Input(self.name, self.input_format, self.content)
        sentences = parser.annotate(read_inputs([input_file], parser, DEFAULT_ENCODING))
        records = list(map(SentenceRecord.from_sentence, sentences))
        for record in records:  # in corrected trees, these would misstate the origin
            record.comments = [
                line for line in record.comments if not line.startswith(_MODEL_COMMENT_PREFIXES)
            ]
            for word in record.words:
                word.deps = BLANK
        return _serialize_records(records, parser)


class _SentenceOperation(Operation):
    sentences: list[SentenceRecord] = Field(fail_fast=True)

    @override
    def is_small(self, parser: Parser) -> bool:
        return sum(len(record.words) for record in self.sentences) <= _MAX_SMALL_WORD_COUNT


class RefitOperation(_SentenceOperation):
    """Parses `sentences` again around their pinned values."""

    @override
    def _compute_result(self, parser: Parser) -> dict[str, Any]:
        refit_records(self.sentences, parser, "The sentence")
        return _serialize_records(self.sentences, parser)


class SearchOperation(_SentenceOperation):
    """Returns the matches of `pattern` in each of `sentences`, as word ids by node name."""

    pattern: Text

    @override
    def is_small(self, parser: Parser) -> bool:
        return False  # the time of a search is not bounded by the size of its input

    @override
    def _compute_result(self, parser: Parser) -> dict[str, Any]:
        query = Query(self.pattern, MAX_MATCHED_WORD_COUNT)
        sentences = [record.to_sentence() for record in self.sentences]
        if query.uses_enhanced_edges:
            basic_sentences = [
                sentence
                for sentence in sentences
                if sentence.has_all_heads and set(sentence.get_column("deps")) == {BLANK}
            ]
            add_enhanced_dependencies(basic_sentences, parser)
        matches = [
            [{node: word.id for node, word in match.items()} for match in sentence_matches]
            for sentence_matches in map(query.find_matches, sentences)
        ]
        # Not an error, since another part of the document may have the unknown value.
        try:
            query.validate_values()
        except TfparserError as error:
            return {"matches": matches, "warning": error.format_message(_format_page_control)}
        return {"matches": matches, "warning": None}


class ExportOperation(_SentenceOperation):
    """Writes `sentences`, which belong to the document `name`, in `output_format`."""

    name: Text
    output_format: Literal["csv", "svg", "latex", "triples"]

    @override
    def _compute_result(self, parser: Parser) -> dict[str, Any]:
        sentences = [record.to_sentence() for record in self.sentences]
        for sentence in sentences:
            sentence.document_id = self.name
        stream = io.StringIO()
        WRITERS[self.output_format](sentences, stream)
        return {"content": stream.getvalue()}


def _has_predictions(record: SentenceRecord) -> bool:
    return any(word.confidence is not None for word in record.words)


def _serialize_records(records: Sequence[SentenceRecord], parser: Parser) -> dict[str, Any]:
    """Returns `records`, and the labels of the models that parsed them."""
    languages = {record.language for record in records if record.model}
    pipelines = map(parser.router.select_pipeline, languages)
    labels = {label for pipeline in pipelines for label in pipeline.featurizer.labels.entries}
    return {"sentences": [record.model_dump() for record in records], "labels": sorted(labels)}


def _format_page_control(parameter: Parameter) -> str:
    name = parameter.name.replace("_", " ")
    return name if parameter.value is ... else f"the {name} {parameter.value}"
