"""Inserts Latin words, decimals and quotation marks into Chinese and Japanese clauses."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from scripts.synthesis.phrases import Phrase
from scripts.synthesis.source import PhraseSource

_LATIN_WORDS = """Android Apache Bluetooth Chrome Debian Docker Excel Facebook Firefox GitHub Google
    Instagram Java Kindle Microsoft Netflix Oracle Photoshop Python Redis Safari Skype Spotify
    Twitter Ubuntu Wikipedia YouTube Zoom iPad iPhone macOS USB PDF GPU API app blog bug cookie
    email git podcast python server sqlite token vim wiki""".split()


def generate_substitutions(
    source: PhraseSource, quotation_marks: Sequence[str]
) -> Iterator[Phrase]:
    """Yields clauses of `source` in which nouns are quoted or replaced by Latin words.

    Args:
        source: The source of the clauses.
        quotation_marks: Strings of one opening and one closing mark.
    """
    rng = source.rng
    for clause in source.iterate_clauses():
        nouns = [node for node in clause if node.upos in ("NOUN", "PROPN") and len(node.form) > 1]
        if not nouns:
            continue
        for noun in rng.sample(nouns, min(len(nouns), rng.randint(1, 2))):
            if rng.random() < 0.6:
                noun.form = noun.lemma = rng.choice(_LATIN_WORDS)
                noun.upos = "NOUN" if noun.form.islower() else "PROPN"
                continue
            marks = [source.create_node(m, m, "PUNCT") for m in rng.choice(quotation_marks)]
            for mark in marks:
                mark.head, mark.deprel, mark.space_after = noun, "punct", False
            index = clause.index(noun)
            clause[index : index + 1] = [marks[0], noun, marks[1]]
        for node in clause:
            if node.form.isascii() and node.form.isdigit() and rng.random() < 0.3:
                node.form = node.lemma = f"{rng.randint(0, 40)}.{rng.randint(1, 99)}"
        for node, next_node in pairwise(clause):
            if (pair := node.form[-1] + next_node.form[0]).isascii() and pair.isalnum():
                node.space_after = True
        yield source.fill_template("{clause}/0/root 。/1", clause=clause)
