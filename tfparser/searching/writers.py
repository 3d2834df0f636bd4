"""The output formats of a search, by name."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from io import DEFAULT_BUFFER_SIZE
from itertools import groupby
from operator import attrgetter
from typing import Any, TextIO

from tfparser.formats.conllu import write_conllu
from tfparser.formats.csv_table import write_table, write_table_with_metadata
from tfparser.formats.escaping import escape_control_characters
from tfparser.formats.figures import Figure, open_body_buffer
from tfparser.formats.latex import write_latex_figures
from tfparser.formats.svg import write_svg_figures
from tfparser.searching.counting import CountTable
from tfparser.searching.matching import Match, Query
from tfparser.searching.structure import ANCHOR_FORM
from tfparser.text.drawing import TreeLayout
from tfparser.text.sentence import NO_SPACE_AFTER, MultiwordToken, Sentence
from tfparser.text.word import Word
from tfparser.utils.templates import load_inline_script, load_template

_CONTEXT = 8  # words on each side of a matched word
_NODE_COLUMNS = ("form", "lemma", "upos", "deprel", "id", "start", "end")


def get_matched_sentences(matches: Iterable[Match]) -> Iterator[Sentence]:
    """Returns the sentences of `matches`, without repeats."""
    return (next(group).sentence for _, group in groupby(matches, lambda match: id(match.sentence)))


def write_matches(
    query: Query, sentences: Iterable[Sentence], output_format: str, stream: TextIO
) -> None:
    """Searches `sentences`, and writes the matches.

    Args:
        query: The search.
        sentences: The parsed sentences.
        output_format: A key of `MATCH_WRITERS`.
        stream: The output.
    """
    matches = query.search(sentences)
    if output_format == "html":
        write_drawings(matches, query.nodes, stream, query.pattern_text)
    else:
        MATCH_WRITERS[output_format](matches, query.nodes, stream)


def write_in_context(matches: Iterable[Match], nodes: Sequence[str], stream: TextIO) -> None:
    for match in matches:
        line = (_format_location(match.sentence), _format_context(match))
        stream.write("\t".join(map(escape_control_characters, line)) + "\n")


def _format_context(match: Match) -> str:
    tokens: list[Word | MultiwordToken] = list(match.sentence.words)
    names = _get_node_names(match)
    anchor = f"[{names.pop(0)} {ANCHOR_FORM}] " if 0 in names else ""
    if not names:
        return anchor + match.sentence.text
    parts = [token.form if NO_SPACE_AFTER in token.misc else f"{token.form} " for token in tokens]
    for token in match.sentence.multiword_tokens:  # it stands in the place of its first word
        ids = range(token.first, token.last + 1)
        parts[token.first - 1 : token.last] = [""] * len(ids)
        parts[token.first - 1] = token.form + " " * (NO_SPACE_AFTER not in token.misc)
        tokens[token.first - 1] = token
        if group := [names.pop(id) for id in ids if id in names]:
            names[token.first] = ",".join(group)
    for id, name in names.items():
        form = tokens[id - 1].form
        parts[id - 1] = f"[{name} {form}]{parts[id - 1][len(form) :]}"
    shown, end = [], 0
    for id in sorted(names):
        start = max(id - 1 - _CONTEXT, end)
        shown += ["… "] * (start > end) + parts[start : (end := id + _CONTEXT)]
    return anchor + "".join(shown + ["…"] * (end < len(parts))).strip()


def write_sentences(matches: Iterable[Match], nodes: Sequence[str], stream: TextIO) -> None:
    write_conllu(get_matched_sentences(matches), stream)


def write_rows(matches: Iterable[Match], nodes: Sequence[str], stream: TextIO) -> None:
    def create_rows(match: Match) -> list[list[Any]]:
        cells = (getattr(match[node], name) for name in _NODE_COLUMNS for node in nodes)
        sentence = match.sentence
        return [[sentence.document_id, sentence.comment("sent_id"), *cells, sentence.text]]

    columns = (f"{node}.{name}" for name in _NODE_COLUMNS for node in nodes)
    header = ["document", "sent_id", *columns, "text"]
    write_table_with_metadata(header, matches, create_rows, attrgetter("sentence.metadata"), stream)


def write_drawings(
    matches: Iterable[Match], nodes: Sequence[str], stream: TextIO, pattern: str = ""
) -> None:
    """Writes an HTML page to `stream`, with `pattern`, the count and a tree for each match."""
    template = load_template("match.html")
    match_count, sentence_count, sentence = 0, 0, None
    with open_body_buffer() as body:
        for match in matches:
            match_count += 1
            sentence_count += match.sentence is not sentence
            sentence, names = match.sentence, _get_node_names(match)
            drawing = template.render(
                sentence=sentence,
                layout=TreeLayout.from_sentence(sentence),
                location=_format_location(sentence),
                matched_arc_ids=[word.id for word in match.values() if word.head in names],
                node_names=names,
            )
            body.write(drawing)
        body.seek(0)
        html = load_template("matches.html").generate(
            script=load_inline_script("scrolling.js"),
            pattern=pattern,
            match_count=match_count,
            sentence_count=sentence_count,
            drawing_chunks=iter(partial(body.read, DEFAULT_BUFFER_SIZE), ""),
        )
        stream.writelines(html)


def write_svg(matches: Iterable[Match], nodes: Sequence[str], stream: TextIO) -> None:
    """Writes one SVG image to `stream`, with a tree for each of `matches`."""
    write_svg_figures(map(_create_figure, matches), stream)


def write_latex(matches: Iterable[Match], nodes: Sequence[str], stream: TextIO) -> None:
    """Writes a LaTeX document to `stream`, with a tree for each of `matches`."""
    write_latex_figures(map(_create_figure, matches), stream)


def _create_figure(match: Match) -> Figure:
    return Figure.from_sentence(match.sentence, _get_node_names(match))


def write_counts(table: CountTable, as_csv: bool, has_header: bool, stream: TextIO) -> None:
    """Writes `table` to `stream` as CSV, or else with tabs and, if `has_header`, its header."""
    rows = [
        [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row]
        for row in table.rows
    ]
    if as_csv:
        write_table(table.header, rows, stream)
    else:
        for row in [table.header] * has_header + rows:
            stream.write("\t".join(map(escape_control_characters, row)) + "\n")


def _get_node_names(match: Match) -> dict[int, str]:
    names: dict[int, str] = {}
    for name, word in match.items():  # A node whose name ends in `$` may share its word.
        names[word.id] = f"{names[word.id]},{name}" if word.id in names else name
    return names


def _format_location(sentence: Sentence) -> str:
    number = sentence.comment("sent_id") or f"line {sentence.line}"
    return f"{sentence.document_id}:{number}".removeprefix(":")


MATCH_WRITERS: dict[str, Callable[[Iterable[Match], Sequence[str], TextIO], None]] = {
    "text": write_in_context,
    "conllu": write_sentences,
    "csv": write_rows,
    "html": write_drawings,
    "svg": write_svg,
    "latex": write_latex,
}
