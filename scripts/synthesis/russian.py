"""Russian hyphenated pronouns and adverbs, which are single words in UD Russian GSD."""

from collections.abc import Iterator

from scripts.synthesis.phrases import Node, Phrase, get_root, get_subtree
from scripts.synthesis.source import PhraseSource

_PARTICLE_PATTERNS = ("{}-то", "{}-нибудь", "{}-либо", "кое-{}")
_ADVERBS = [
    *(pattern.format(base) for base in ("где", "когда", "как") for pattern in _PARTICLE_PATTERNS),
    *"""почему-то зачем-то откуда-то куда-то всё-таки все-таки опять-таки по-прежнему по-своему
    по-новому по-старому по-разному по-настоящему по-хорошему по-другому по-русски по-немецки
    по-дружески по-человечески по-детски по-особому чуть-чуть едва-едва давным-давно
    мало-помалу""".split(),
]
_CAUSES = {
    "дождя": ("дождь", "Masc"), "ветра": ("ветер", "Masc"), "ошибки": ("ошибка", "Fem"),
    "болезни": ("болезнь", "Fem"), "погоды": ("погода", "Fem"), "ремонта": ("ремонт", "Masc"),
}  # fmt: skip


def generate_hyphenated_words(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` with a hyphenated subject, adverb or preposition."""
    rng = source.rng
    for clause in source.iterate_clauses():
        root = get_root(clause)
        if root.upos != "VERB":
            continue
        subject = next(node for node in clause if node.head is root and node.relation == "nsubj")
        gender = root.features.get("Gender", "Masc")
        is_third_singular = "Number=Sing" in root.feats and root.features.get("Person", "3") == "3"
        if is_third_singular and gender != "Fem" and not subject.token and rng.random() < 0.6:
            base, animacy = ("кто", "Anim") if gender == "Masc" else ("что", "Inan")
            removed = set(get_subtree(clause, subject)) - {subject}
            clause = [node for node in clause if node not in removed]
            subject.form = subject.lemma = rng.choice(_PARTICLE_PATTERNS).format(base)
            subject.upos, subject.xpos, subject.space_after = "PRON", "PRP", True
            subject.feats = f"Animacy={animacy}|Case=Nom|Gender={gender}|Number=Sing"
        elif rng.random() < 0.15:
            form, (lemma, gender) = rng.choice(list(_CAUSES.items()))
            feats = f"Animacy=Inan|Case=Gen|Gender={gender}|Number=Sing"
            cause = Node(form, lemma, "NOUN", feats, "obl", root, "NN")
            clause[:0] = [Node("из-за", "из-за", "ADP", "_", "case", cause, "IN"), cause]
        else:
            form = rng.choice(_ADVERBS)
            index = clause.index(root)
            index = rng.choice((0, index - (clause[index - 1].form == "не" and index > 0)))
            clause.insert(index, Node(form, form, "ADV", "Degree=Pos", "advmod", root, "RB"))
        yield source.fill_template("{clause}/0/root ~./1", clause=clause)
