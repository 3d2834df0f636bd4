"""The `tfparser parse` command."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from tfparser import api
from tfparser.cli.language_errors import LanguageErrorReporter
from tfparser.errors import (
    ParameterError,
)
from tfparser.formats.inputs import find_inputs
from tfparser.formats.jsonl import JsonFields
from tfparser.formats.readers import Pause
from tfparser.formats.writers import WRITERS, add_confidence, select_output_format
from tfparser.inference.inputs import stream_inputs
from tfparser.inference.language_router import IdentifyingRouter
from tfparser.inference.selection import select_least_confident
from tfparser.text.comments import ModelCommenter
from tfparser.text.preserved_annotations import describe_lost_annotations, validate_keep
from tfparser.text.sentence import Sentence
from tfparser.utils.files import DEFAULT_ENCODING, open_output
from tfparser.utils.runtime import tune_interpreter


def parse(
    *files: str,
    text: str | None = None,
    model: str | None = None,
    treebank: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    enhanced: bool = False,
    lexicon: str | None = None,
    abbreviations: str | None = None,
    server: str | None = None,
    name: str | None = None,
    input_format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    text_field: str = "text",
    id_field: str = "id",
    output: str | None = None,
    output_format: str | None = None,
    overwrite: bool = False,
    keep: str | None = None,
    confidence: bool = False,
    least_confident: int | None = None,
) -> None:
    """Segment, tag and parse files, directories, a text, or standard input.

    Examples:
      tfparser parse --text="The man hit the ball." --output_format=tree
      tfparser parse --model=models/en book.txt --output=book.conllu
      tfparser parse --model=models/en tagged.conllu --keep=tags --confidence

      --model=NAME           a bundled model, such as en, de-accurate or multi (see `tfparser
                             models`), or a directory that `train` or `export` wrote (default:
                             `auto`, the small bundled model of each paragraph's language)
      --precision=NAME       int8 (default), or float32 for the Keras model's own results
      --device=NAME          cpu (default), or gpu to run the Keras networks in TensorFlow
      --enhanced             fill DEPS with enhanced dependencies; with --keep=annotated, from
                             the input's own trees
      --lexicon=FILE         your words, which override the model: on each line a form, its
                             lemma, its UPOS and optional FEATS, separated by tabs
      --abbreviations=FILE   your abbreviations, one on each line; they end no sentence
      --server=URL           run the export's encoder on TF Serving (http:// or grpc://)
      --name=NAME            the model's name on the server (default: the export's directory)
      --treebank=NAME        for a model of several treebanks, the one whose conventions to
                             follow (default: the first); `other` for text unlike any of them
      --text=TEXT            parse this instead of files
      --input_format=NAME    text; lines (one sentence per line); tokens (the same, with
                             spaces between all words); markdown or html (only the prose is
                             parsed); conllu; jsonl (default: inferred from the file's
                             extension, which .gz may follow)
      --text_field=KEY       of a JSONL record (default: text)
      --id_field=KEY         of a JSONL record (default: id)
      --encoding=NAME        of the input (default: UTF-8); the output is always UTF-8
      --output=FILE          default: standard output
      --output_format=NAME   conllu, json, jsonl, csv, triples (a CSV table), html or svg
                             (drawings), latex (tikz-dependency) or tree (for a terminal)
                             (default: the output's extension, or else conllu)
      --overwrite            replace the output file if it exists
      --keep=tags            keep the lemmas, tags and features that the input has
      --keep=annotated       also keep its heads and labels, and complete the trees around them
      --confidence           write each arc's confidence in MISC
      --least_confident=N    write only the N sentences with the lowest mean confidence
    """
    write = WRITERS[select_output_format(output, output_format, WRITERS)]
    validate_keep(keep)
    if least_confident is not None and least_confident < 1:
        raise ParameterError(f"--least_confident must be at least 1. Received: {least_confident}.")
    inputs = find_inputs(files, text, input_format, output)
    fields, error_reporter = JsonFields(text_field, id_field), LanguageErrorReporter()
    with error_reporter, open_output(output, overwrite) as stream, tune_interpreter():
        parser = api.load(
            model,
            treebank=treebank,
            precision=precision,
            server=server,
            name=name,
            device=device,
            enhanced=enhanced,
            lexicon=lexicon,
            abbreviations=abbreviations,
        )
        statistics = _Statistics()

        def parse_inputs() -> Iterator[Sentence]:
            items = stream_inputs(inputs, lambda: parser, encoding, fields, error_reporter)
            for item in parser.annotate_stream(items, keep, error_reporter):
                if isinstance(item, Pause):
                    stream.flush()
                else:
                    yield statistics.add_sentence(item)
            if not statistics.sentence_counts:
                error_reporter.raise_last_error()  # so that no empty output is written

        parsed: Iterable[Sentence] = parse_inputs()
        if least_confident:
            parsed = map(
                ModelCommenter().replace_comments, select_least_confident(parsed, least_confident)
            )
        write(map(add_confidence, parsed) if confidence else parsed, stream)
        stream.flush()
        has_raw_text = any(input_file.input_format != "conllu" for input_file in inputs)
        statistics.print_summary(has_raw_text or isinstance(parser.router, IdentifyingRouter))


@dataclass
class _Statistics:
    """Counts the parsed sentences for the summary on standard error."""

    sentence_counts: Counter[tuple[str | None, str | None]] = field(default_factory=Counter)
    lost_annotation_count: int = 0

    def add_sentence(self, sentence: Sentence) -> Sentence:
        """Counts `sentence` and returns it."""
        self.sentence_counts[sentence.language, sentence.model_name] += 1
        self.lost_annotation_count += sentence.lost_annotation
        return sentence

    def print_summary(self, includes_languages: bool) -> None:
        """Prints any loss of annotation and, if `includes_languages`, the sentence counts."""
        counts = [
            f"{language or 'unknown'} {count:,} (model {model_name})"
            for (language, model_name), count in self.sentence_counts.most_common()
            if model_name
        ]
        if counts and includes_languages:
            print(f"Sentences by language: {', '.join(counts)}.", file=sys.stderr)
        if self.lost_annotation_count:
            print(describe_lost_annotations(self.lost_annotation_count), file=sys.stderr)
