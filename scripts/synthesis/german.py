"""German ordinals, whose period belongs to the token, as in UD German GSD."""

from collections.abc import Iterator
from itertools import pairwise

from scripts.synthesis.phrases import Node, Phrase, get_root, merge_into_token
from scripts.synthesis.source import PhraseSource

_MONTHS = """Januar Februar März April Mai Juni Juli August September Oktober November
    Dezember""".split()
_STATEMENT = "{clause}/0/root ~./1"


def generate_dates(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` with a date after the finite verb."""
    for clause in source.iterate_clauses():
        for index, (node, next_node) in enumerate(pairwise(clause), 1):
            if node.features.get("VerbForm") == "Fin" and next_node.upos != "PRON":
                clause[index:index] = _build_date(source, get_root(clause))
                yield source.fill_template(_STATEMENT, clause=clause)
                break


def generate_ordinals(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` with an ordinal between a definite article and its noun."""
    for clause in source.iterate_clauses():
        for index, (article, noun) in enumerate(pairwise(clause), 1):
            is_definite = article.features.get("Definite") == "Def" and article.head is noun
            if is_definite and noun.upos == "NOUN" and noun.features.get("Number") == "Sing":
                number = source.rng.randint(1, source.rng.choice((9, 20, 125)))
                clause.insert(index, _build_ordinal(number, noun))
                yield source.fill_template(_STATEMENT, clause=clause)
                break


def _build_ordinal(number: int, noun: Node) -> Node:
    case = f"Case={noun.features['Case']}|" if "Case" in noun.features else ""
    feats = f"{case}Degree=Pos|NumType=Ord"
    return Node(f"{number}.", f"{number}.", "ADJ", feats, "amod", noun, "ADJA")


def _build_date(source: PhraseSource, head: Node) -> Phrase:
    name = source.rng.choice(_MONTHS)
    month = Node(name, name, "PROPN", "Case=Dat|Gender=Masc|Number=Sing", "obl", head, "NN")
    form, lemma = source.rng.choice((("am", "an"), ("am", "an"), ("vom", "von"), ("zum", "zu")))
    feats = "Case=Dat|Definite=Def|Gender=Masc|Number=Sing|PronType=Art"
    contraction = [
        Node(lemma, lemma, "ADP", deprel="case", head=month, xpos="APPR"),
        Node("dem", "der", "DET", feats, "det", month, "ART"),
    ]
    merge_into_token(contraction, form)
    return [*contraction, _build_ordinal(source.rng.randint(1, 28), month), month]
