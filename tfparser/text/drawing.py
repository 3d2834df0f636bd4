"""Computes the geometry of a dependency tree, and renders it as SVG."""

import unicodedata
from collections.abc import Callable, Container, Mapping, Sequence
from dataclasses import dataclass
from html import escape
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from markupsafe import Markup

from tfparser.text.word import BLANK, Word
from tfparser.utils.templates import load_template

if TYPE_CHECKING:  # `Sentence` imports this module.
    from tfparser.text.sentence import Sentence

_LETTER_WIDTH = 9
_COLUMN_PADDING = 22
_LEVEL_HEIGHT = 24
_TOP_MARGIN = 14
_LABEL_LETTER_WIDTH = 7
_MAX_NOTEBOOK_SENTENCES = 10
_MIN_CONFIDENCE = 0.7  # Arcs below this are highlighted.


class _ArcGeometry(NamedTuple):
    word: Word
    start: int  # The x coordinate at the head.
    end: int  # The x coordinate at the dependent.
    top: int


@dataclass(frozen=True)
class TreeLayout:
    """The geometry of one tree, in pixels from the top left corner.

    Attributes:
        centers: The x coordinate of each word.
        arcs: The arc of each word that has a valid head.
        width: The total width.
        baseline: The y coordinate from which the arcs rise.
        right_to_left: Whether the first word is on the right.
    """

    centers: list[int]
    arcs: list[_ArcGeometry]
    width: int
    baseline: int
    right_to_left: bool

    @classmethod
    def from_sentence(cls, sentence: Sentence, lower_edges: Sequence[Word] = ()) -> TreeLayout:
        """Computes the layout of `sentence`, with room for the labels of `lower_edges`."""
        words = sentence.words
        widths = [_estimate_column_width(word.form, word.deprel) for word in words]
        for edge in lower_edges:
            widths[edge.id - 1] = max(widths[edge.id - 1], _estimate_column_width("", edge.deprel))
        centres = [end - width // 2 for end, width in zip(accumulate(widths), widths, strict=True)]
        total_width = sum(widths)
        if right_to_left := _is_right_to_left(sentence):
            centres = [total_width - centre for centre in centres]
        levels = compute_arc_levels(words, len(words))
        baseline = _TOP_MARGIN + (max(levels, default=0) + 1) * _LEVEL_HEIGHT
        arcs = _create_arcs(words, levels, centres, baseline, -_LEVEL_HEIGHT)
        return cls(centres, arcs, total_width, baseline, right_to_left)

    def compute_lower_arcs(self, edges: Sequence[Word], baseline: int) -> list[_ArcGeometry]:
        """Returns arcs for `edges` that extend downwards from the y coordinate `baseline`."""
        levels = compute_arc_levels(edges, len(self.centers))
        return _create_arcs(edges, levels, self.centers, baseline, _LEVEL_HEIGHT)

    def render_svg(
        self,
        sentence: Sentence,
        highlighted_ids: Container[int] | None,
        node_names: Mapping[int, str],
    ) -> Markup:
        """Renders the content of an `<svg>` element, without a template.

        A template would take three times as long as parsing the sentence.

        Args:
            sentence: The sentence of this layout.
            highlighted_ids: The words whose arcs to highlight, or `None` for low-confidence arcs.
            node_names: The names that a search pattern has bound, by word id.

        Returns:
            The escaped markup.
        """

        def is_highlighted(word: Word) -> bool:
            if highlighted_ids is None:
                return word.confidence is not None and word.confidence < _MIN_CONFIDENCE
            return word.id in highlighted_ids

        baseline = self.baseline
        parts = [render_arcs(self.arcs, baseline, is_highlighted)]
        for word, centre in zip(sentence.words, self.centers, strict=True):
            is_named = word.id in node_names
            tag = f"{node_names[word.id]}: {word.upos}" if is_named else word.upos
            parts.append(
                f'<g class="word{" matched" * is_named}" '
                f'transform="translate({centre} {baseline})">\n'
                f"{_render_word(word, tag)}"
            )
            if word.confidence is not None:
                parts.append(f'<text class="confidence" y="53">{word.confidence:.2f}</text>\n')
            parts.append("</g>\n")
        return Markup("".join(parts))


def render_arcs(
    arcs: Sequence[_ArcGeometry], baseline: int, is_highlighted: Callable[[Word], bool]
) -> str:
    """Returns the SVG elements of `arcs`, whose arrows end at the y coordinate `baseline`."""
    parts = []
    for word, start, end, top in arcs:
        sign = 1 if top > baseline else -1
        line = f"M{start} {baseline}V{top}H{end}" if word.head else f"M{end} {top}"
        label, label_y = escape(word.deprel, quote=False), top + 13 if sign > 0 else top - 4
        parts.append(
            f'<g class="arc{" doubtful" * is_highlighted(word)}">\n'
            f'<path class="line" d="{line}V{baseline + 6 * sign}"/>\n'
            f'<path class="tip" d="M{end} {baseline}l-3.5 {7 * sign}h7z"/>\n'
            f'<text x="{(start + end) // 2}" y="{label_y}">{label}</text>\n'
            "</g>\n"
        )
    return "".join(parts)


def _render_word(word: Word, tag: str) -> str:
    title = "  ".join([value for value in (word.lemma, word.xpos, word.feats) if value != BLANK])
    return (
        f"<title>{escape(title, quote=False)}</title>\n"
        f'<text class="form" y="19">{escape(word.form, quote=False)}</text>\n'
        f'<text class="upos" y="37">{escape(tag, quote=False)}</text>\n'
    )


def render_notebook_html(sentences: Sequence[Sentence]) -> str:
    """Returns HTML that shows the trees of the first ten of `sentences`."""
    visible_sentences = [
        sentence for sentence in sentences[:_MAX_NOTEBOOK_SENTENCES] if sentence.words
    ]
    drawings = [(sentence, TreeLayout.from_sentence(sentence)) for sentence in visible_sentences]
    hidden_count = len(sentences) - _MAX_NOTEBOOK_SENTENCES
    return load_template("notebook.html").render(drawings=drawings, more=hidden_count)


def compute_arc_levels(edges: Sequence[Word], word_count: int) -> list[int]:
    """Computes the level of each arc: one above the highest shorter arc that it overlaps.

    Args:
        edges: Words, each of which represents the edge from its `head` to its `id`.
        word_count: The length of the sentence.

    Returns:
        A level for each of `edges`. It is 0 for the root, and for a missing or invalid head.
    """
    spans = [
        (abs(head - edge.id), index, min(head, edge.id))
        for index, edge in enumerate(edges)
        if 0 < (head := edge.head or 0) <= word_count and head != edge.id  # HEAD is unvalidated.
    ]
    heights, levels = [0] * (word_count + 1), [0] * len(edges)
    for length, index, left in sorted(spans):
        levels[index] = level = max(heights[left : left + length]) + 1
        heights[left : left + length] = [level] * length
    return levels


def _create_arcs(
    edges: Sequence[Word], levels: Sequence[int], centers: Sequence[int], baseline: int, step: int
) -> list[_ArcGeometry]:
    """Returns the arcs of `edges`. Each level adds `step` to the y coordinate `baseline`."""
    root_level, arcs = max(levels, default=0) + 1, []
    for edge, level in zip(edges, levels, strict=True):
        if edge.head == 0:
            end = centers[edge.id - 1]
            arcs.append(_ArcGeometry(edge, end, end, baseline + root_level * step))
        elif edge.head and level:
            # Longer arcs start closer to the head's center, so nested ones do not cross.
            start, end, shift = centers[edge.head - 1], centers[edge.id - 1], 4 + 12 // level
            start += shift if end > start else -shift
            arcs.append(_ArcGeometry(edge, start, end, baseline + level * step))
    return arcs


def _estimate_column_width(form: str, label: str) -> int:
    """Estimates the width of a word. It cannot be exact, because the browser chooses the font."""
    letter_count = len(form)
    if not form.isascii():
        letter_count += sum(unicodedata.east_asian_width(char) in "WF" for char in form)
    label_width = (len(label) + 2) * _LABEL_LETTER_WIDTH
    return max(letter_count * _LETTER_WIDTH, 4 * _LETTER_WIDTH, label_width) + _COLUMN_PADDING


def _is_right_to_left(sentence: Sentence) -> bool:
    text = "".join([word.form for word in sentence.words])
    directions = [] if text.isascii() else list(map(unicodedata.bidirectional, text))
    return directions.count("R") + directions.count("AL") > directions.count("L")
