"""Tests the writers that draw trees."""

import io
from itertools import combinations

from hypothesis import given

from tests.helpers import format_block, generate_trees, parse_sentences
from tfparser.formats.writers import WRITERS
from tfparser.text.drawing import TreeLayout


def render_sentence(output_format, spec):
    stream = io.StringIO()
    WRITERS[output_format](parse_sentences(format_block(spec)), stream)
    return stream.getvalue()


def test_tree_writer_indents_dependents():
    assert render_sentence(
        "tree", "Old/2/amod/ADJ dogs/3/nsubj/NOUN bark/0/root/VERB ./3/punct"
    ) == (
        "Old dogs bark .\n"
        "bark  root VERB\n"
        "├─ dogs  nsubj NOUN\n"
        "│  └─ Old  amod ADJ\n"
        "└─ .  punct\n\n"
    )


def test_tree_writer_escapes_control_characters():
    assert (
        render_sentence("tree", "\x1b[2J\u202e/0/root")
        == "\\x1b[2J\\u202e\n\\x1b[2J\\u202e  root\n\n"
    )


def test_writers_draw_chain_of_5000_words():
    chain = " ".join(f"w/{head}/dep" for head in range(5000))
    assert render_sentence("tree", chain).count("w  dep") == 5000
    assert render_sentence("html", chain).count('class="word"') == 5000


@given(generate_trees())
def test_layout_gives_overlapping_arcs_different_heights(heads):
    (sentence,) = parse_sentences(format_block(" ".join(f"w/{head}/dep" for head in heads[1:])))
    layout = TreeLayout.from_sentence(sentence)
    assert [arc.end for arc in layout.arcs] == layout.centers
    assert all(0 < arc.top < layout.baseline for arc in layout.arcs)
    for first_arc, second_arc in combinations([arc for arc in layout.arcs if arc.word.head], 2):
        spans = [
            set(range(*sorted((arc.word.id, arc.word.head)))) for arc in (first_arc, second_arc)
        ]
        assert first_arc.top != second_arc.top or not spans[0] & spans[1]
