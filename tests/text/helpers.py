"""Builds annotated sentences for the tests of trees, phrases and triples."""

from tests.helpers import format_row, parse_sentences


def build_sentence(spec):
    """Builds a sentence from `spec`, whose items are `form/head/deprel[/upos[/feats]]`."""
    items = [[*item.split("/"), "_", "_"] for item in spec.split()]
    rows = (
        format_row(index, *item[:3], upos=item[3], feats=item[4])
        for index, item in enumerate(items, 1)
    )
    return parse_sentences("".join(rows))[0]
