"""Writes dependency trees as one self-contained SVG image."""

import shutil
from collections.abc import Iterable
from html import escape
from typing import TextIO

from tfparser.formats.figures import Figure, open_body_buffer
from tfparser.text.drawing import TreeLayout, render_arcs

_MARGIN = 10
_WORD_HEIGHT = 45  # of the rows of forms and tags
# Vector editors and converters support only simple selectors, and no CSS variables.
_HEADER = """\
<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" \
viewBox="0 0 {width} {height}" font-family="Helvetica, Arial, sans-serif" font-size="15" \
text-anchor="middle">
<style>
.arc {{ font-size: 12px; }}
.line {{ fill: none; stroke: #000; stroke-linejoin: round; }}
.form {{ unicode-bidi: plaintext; }}
.upos {{ font-size: 12px; fill: #555; }}
.enhanced {{ fill: #2563a8; }}
.enhanced .line {{ stroke: #2563a8; }}
.doubtful, .matched {{ fill: #b8480f; font-weight: bold; }}
.doubtful .line {{ stroke: #b8480f; stroke-width: 2; }}
</style>
<rect width="{width}" height="{height}" fill="#fff"/>
"""


def write_svg_figures(figures: Iterable[Figure], stream: TextIO) -> None:
    """Writes `figures` to `stream` as one image, from top to bottom."""
    width, top = 0, _MARGIN
    with open_body_buffer() as body:
        for figure in figures:
            sentence = figure.sentence
            layout = TreeLayout.from_sentence(sentence, figure.enhanced_edges)
            highlighted_ids = {word.id for word in sentence.words if figure.is_highlighted(word)}
            lower_baseline = layout.baseline + _WORD_HEIGHT
            lower_arcs = layout.compute_lower_arcs(figure.enhanced_edges, lower_baseline)
            body.write(
                f'<g transform="translate({_MARGIN} {top})">\n'
                f"<title>{escape(figure.text, quote=False)}</title>\n"
                f"{layout.render_svg(sentence, highlighted_ids, figure.node_names)}"
                f'<g class="enhanced">\n'
                f"{render_arcs(lower_arcs, lower_baseline, figure.is_highlighted)}</g>\n</g>\n"
            )
            width = max(width, layout.width)
            top += max([lower_baseline, *(arc.top + _MARGIN for arc in lower_arcs)]) + _MARGIN
        stream.write(_HEADER.format(width=width + 2 * _MARGIN, height=top))
        body.seek(0)
        shutil.copyfileobj(body, stream)
    stream.write("</svg>\n")
