"""The output formats, by name. Each writes a stream of sentences in constant memory."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import Any, TextIO

from tfparser.errors import Parameter, ParameterError, create_unknown_name_error
from tfparser.formats.conllu import write_conllu
from tfparser.formats.csv_table import write_table_with_metadata
from tfparser.formats.escaping import escape_control_characters
from tfparser.formats.figures import create_figures
from tfparser.formats.latex import write_latex_figures
from tfparser.formats.svg import write_svg_figures
from tfparser.formats.triples_table import write_triples
from tfparser.text.confidence import (
    CONFIDENCE_PREFIX,
    mark_uncorrected,
    round_confidence,
    split_misc_without_confidence,
)
from tfparser.text.drawing import TreeLayout
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK
from tfparser.text.word_records import WORD_COLUMNS, create_word_rows
from tfparser.utils.files import get_extension, prefetch_first_item
from tfparser.utils.templates import load_template

_MAX_INDENT = 300
_EXTENSIONS = {"htm": "html", "ndjson": "jsonl", "tex": "latex"}
# No option makes text output valid under one of these extensions.
_BINARY_EXTENSIONS = frozenset(
    """7z arrow avro bz2 db doc docx epub feather gif h5 hdf5 jpeg jpg npy npz odp ods odt orc
    parquet pdf pickle pkl png ppt pptx rar rtf spacy sqlite tar tgz webp xls xlsb xlsm xlsx xz zip
    zst""".split()
)
_TEXT_EXTENSIONS = frozenset(
    "csv dot htm html json jsonl md ndjson svg tei tex toml tsv xhtml xml yaml yml".split()
)


def sentence_to_json(sentence: Sentence) -> dict[str, Any]:
    """Returns `sentence` as a JSON object, with its columns formatted as in CoNLL-U."""
    words = [
        {
            "id": word.id, "form": word.form, "lemma": word.lemma, "upos": word.upos,
            "xpos": word.xpos, "feats": word.feats, "head": word.head, "deprel": word.deprel,
            "deps": word.deps, "misc": word.misc, "start": word.start, "end": word.end,
            "confidence": round_confidence(word.confidence),
        }
        for word in sentence.words
    ]  # fmt: skip
    return {
        "sent_id": sentence.comment("sent_id"),
        "text": sentence.comment("text"),
        "language": sentence.language,
        "model": sentence.model_name,
        "words": words,
        "multiword_tokens": [
            {"first": token.first, "last": token.last, "form": token.form, "misc": token.misc}
            for token in sentence.multiword_tokens
        ],
    }


def write_json(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes `sentences` to `stream` as one JSON document, with one sentence per line."""
    lines = (json.dumps(sentence_to_json(sentence), ensure_ascii=False) for sentence in sentences)
    first = next(lines, "")  # so that rejected input leaves no output
    stream.write(f'{{"sentences": [\n{first}')
    stream.writelines(f",\n{line}" for line in lines)
    stream.write("\n]}\n")


def write_jsonl(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes `sentences` to `stream` as JSON lines, with the document's id and metadata."""
    for sentence in sentences:
        record = {"document": sentence.document_id} | sentence_to_json(sentence)
        if sentence.metadata:
            record["metadata"] = dict(sentence.metadata)
        stream.write(json.dumps(record, ensure_ascii=False) + "\n")


def write_csv(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes `sentences` to `stream` as CSV, with one row per word."""

    def create_rows(sentence: Sentence) -> Iterable[Sequence[Any]]:
        return create_word_rows(sentence, sentence.document_id)

    write_table_with_metadata(WORD_COLUMNS, sentences, create_rows, attrgetter("metadata"), stream)


def write_html(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes a self-contained page with drawings of `sentences` to `stream`."""
    drawings = (
        (sentence, TreeLayout.from_sentence(sentence)) for sentence in sentences if sentence.words
    )
    stream.writelines(load_template("parses.html").generate(drawings=prefetch_first_item(drawings)))


def write_svg(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes the trees of `sentences` to `stream` as one SVG image."""
    write_svg_figures(create_figures(sentences), stream)


def write_latex(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes the trees of `sentences` to `stream` as a LaTeX document."""
    write_latex_figures(create_figures(sentences), stream)


def select_output_format(
    output: str | None, output_format: str | None, formats: Collection[str]
) -> str:
    """Chooses the output format.

    Args:
        output: The path of the output file, if there is one.
        output_format: The format that the user has named, if any.
        formats: The formats that the command writes, with its default first.

    Returns:
        `output_format`, or else the format of the extension of `output`, or else the default.

    Raises:
        ParameterError: If `output_format` or the extension names another format.
    """
    if output_format is not None and output_format not in formats:
        raise create_unknown_name_error(Parameter("output_format"), output_format, formats)
    suffix = get_extension(output or "")[1:]
    if (extension_format := _EXTENSIONS.get(suffix, suffix)) in formats:
        return output_format or extension_format
    if suffix in _BINARY_EXTENSIONS or (suffix in _TEXT_EXTENSIONS and not output_format):
        raise ParameterError(
            f"Cannot write the format .{suffix}. Choose from: {', '.join(formats)}. "
            f"Received: {output!r}."
        )
    return output_format or next(iter(formats))


def add_confidence(sentence: Sentence) -> Sentence:
    """Sets `Confidence` in MISC for each predicted arc, and returns `sentence`."""
    for word in sentence.words:
        if word.confidence is not None:
            misc_item = f"{CONFIDENCE_PREFIX}{word.confidence:.3f}"
            word.misc = "|".join([*split_misc_without_confidence(word.misc), misc_item])
    mark_uncorrected(sentence)
    return sentence


def write_trees(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes `sentences` as indented trees, with a comment where the language or model changes."""
    previous_label = ""
    for sentence in sentences:
        if (label := sentence.describe_model()) and label != previous_label:
            stream.write(f"# {escape_control_characters(previous_label := label)}\n")
        stream.write("\n".join([*map(escape_control_characters, _format_tree(sentence)), "\n"]))


def _format_tree(sentence: Sentence) -> Iterator[str]:
    yield sentence.comment("text") or " ".join(word.form for word in sentence.words)
    dependents = defaultdict(list)
    for word in sentence.words:
        dependents[word.head or 0].append(word)
    stack = [(root, "", "") for root in reversed(dependents[0])]
    while stack:
        word, branch, indent = stack.pop()
        tags = [tag for tag in (word.deprel, word.upos) if tag != BLANK]
        yield f"{branch}{word.form}  {' '.join(tags)}"
        indent = indent[-_MAX_INDENT:]
        for index, dependent in enumerate(reversed(dependents[word.id])):
            fork, stem = ("├─ ", "│  ") if index else ("└─ ", "   ")
            stack.append((dependent, indent + fork, indent + stem))


WRITERS: dict[str, Callable[[Iterable[Sentence], TextIO], None]] = {
    "conllu": write_conllu,
    "json": write_json,
    "jsonl": write_jsonl,
    "csv": write_csv,
    "html": write_html,
    "svg": write_svg,
    "latex": write_latex,
    "tree": write_trees,
    "triples": write_triples,
}
