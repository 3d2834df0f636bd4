"""Writes dependency trees as a LaTeX document that uses the package tikz-dependency."""

import shutil
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from tfparser.formats.figures import Figure, open_body_buffer
from tfparser.formats.latex_text import LatexEscaper
from tfparser.text.drawing import TreeLayout, compute_arc_levels
from tfparser.text.word import BLANK, Word
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

# TeX's largest dimension is 16,383 pt, and a letter may be wider than its estimate in pixels.
_MAX_WIDTH = 12_000
_MAX_WORD_COUNT = 150  # TeX's memory limits the number of arcs.
_MAX_COMMENT_LENGTH = 500
_LEVEL_HEIGHT = 3  # in ex
_HIGHLIGHT_COLOR, _ENHANCED_COLOR = "red!70!black", "blue!60!black"
_HEADER = r"""% !TEX program = {engine}
\documentclass[multi=dependency, border=4pt]{{standalone}}
\usepackage{{tikz-dependency}}
{font_setup}
\begin{{document}}
"""


def write_latex_figures(figures: Iterable[Figure], stream: TextIO) -> None:
    """Writes `figures` to `stream` as a document with one cropped page for each.

    A figure that exceeds the limits of TeX is omitted, with a warning.
    """
    escaper, omitted_count = LatexEscaper(), 0
    with open_body_buffer() as body:
        for figure in figures:
            body.write(f"\n% text = {figure.text[:_MAX_COMMENT_LENGTH]}\n")
            layout = TreeLayout.from_sentence(figure.sentence, figure.enhanced_edges)
            if layout.width > _MAX_WIDTH or len(figure.sentence) > _MAX_WORD_COUNT:
                body.write("% This tree is omitted, because it is too large for TeX.\n")
                omitted_count += 1
            else:
                lines = _format_figure(figure, layout.right_to_left, escaper)
                body.write("\n".join([*lines, ""]))
        stream.write(_HEADER.format(engine=escaper.engine, font_setup=escaper.format_font_setup()))
        body.seek(0)
        shutil.copyfileobj(body, stream)
    stream.write("\n\\end{document}\n")
    if omitted_count:
        _logger.warning(f"Sentences that are too large for TeX, omitted: {omitted_count:,}.")


def _format_figure(figure: Figure, right_to_left: bool, escaper: LatexEscaper) -> Iterator[str]:
    words, names = figure.sentence.words, figure.node_names
    ordered_words = words[::-1] if right_to_left else words
    columns = {word.id: column for column, word in enumerate(ordered_words, 1)}
    escaper.select_han_font(figure.text)

    def format_form(word: Word) -> str:
        form = escaper.escape_text(word.form)
        return rf"\textcolor{{{_HIGHLIGHT_COLOR}}}{{{form}}}" if word.id in names else form

    def format_tag(word: Word) -> str:
        tag = f"{names[word.id]}: {word.upos}" if word.id in names else word.upos
        return rf"{{\scriptsize {escaper.escape_text('' if tag == BLANK else tag)}}}"

    def format_edges(edges: Sequence[Word], is_enhanced: bool) -> Iterator[str]:
        levels = compute_arc_levels(edges, len(words))
        root_level = max(levels, default=0) + 1
        for edge, level in zip(edges, levels, strict=True):
            if edge.head != 0 and not level:
                continue
            options = ["edge below"] * is_enhanced
            options.append(f"edge height={(level or root_level) * _LEVEL_HEIGHT}ex")
            if figure.is_highlighted(edge):
                options.append(f"edge style={{{_HIGHLIGHT_COLOR}, thick}}")
            elif is_enhanced:
                options.append(f"edge style={{{_ENHANCED_COLOR}}}")
            command, head = (
                ("depedge", f"{{{columns[edge.head]}}}") if edge.head else ("deproot", "")
            )
            label = escaper.escape_text(edge.deprel)
            yield rf"  \{command}[{', '.join(options)}]{head}{{{columns[edge.id]}}}{{{label}}}"

    yield r"\begin{dependency}"
    yield r"  \begin{deptext}[column sep=1.8em]"
    for format_cell in (format_form, format_tag):
        yield "    " + r" \& ".join(map(format_cell, ordered_words)) + r" \\"
    yield r"  \end{deptext}"
    yield from format_edges(words, is_enhanced=False)
    yield from format_edges(figure.enhanced_edges, is_enhanced=True)
    yield r"\end{dependency}"
