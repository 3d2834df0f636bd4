"""French inverted subject pronouns, as in UD French GSD."""

import re
from collections.abc import Iterator

from scripts.synthesis.clitics import build_verb_phrase
from scripts.synthesis.phrases import Node, Phrase
from scripts.synthesis.source import PhraseSource

# The lemma, number, person and gender of each pronoun.
_PRONOUNS = {
    "il": ("lui", "Sing", 3, "Gender=Masc|"),
    "elle": ("lui", "Sing", 3, "Gender=Fem|"),
    "on": ("on", "Sing", 3, "Gender=Masc|"),
    "ils": ("eux", "Plur", 3, "Gender=Masc|"),
    "elles": ("eux", "Plur", 3, "Gender=Fem|"),
    "tu": ("toi", "Sing", 2, ""),
    "nous": ("nous", "Plur", 1, ""),
    "vous": ("vous", "Plur", 2, ""),
}
_FUTURE_ENDINGS = {("Sing", 2): "as", ("Sing", 3): "a", ("Plur", 1): "ons", ("Plur", 2): "ez"}
_MODALS = {
    ("Sing", 2): ("peux pouvoir", "veux vouloir", "dois devoir", "vas aller"),
    ("Sing", 3): ("peut pouvoir", "veut vouloir", "doit devoir", "va aller"),
    ("Plur", 1): ("pouvons pouvoir", "devons devoir", "allons aller"),
    ("Plur", 2): ("pouvez pouvoir", "voulez vouloir", "savez savoir", "allez aller"),
    ("Plur", 3): ("peuvent pouvoir", "veulent vouloir", "doivent devoir", "vont aller"),
}
_PERFECT_AUXILIARIES = dict(zip(_MODALS, ("as", "a", "avons", "avez", "ont"), strict=True))
_TEMPLATES = [
    "{verb}/0/root ?/1",
    "{verb}/0/root ?/1",
    "pourquoi/pourquoi/ADV/PronType=Int/2/advmod {verb}/0/root ?/2",
    "quand/quand/ADV/PronType=Int/2/advmod {verb}/0/root ?/2",
    "{clause}/0/root ~,/4 mais/mais/CCONJ/_/4/cc {verb}/1/conj ?/1",
]


def generate_inversions(source: PhraseSource) -> Iterator[Phrase]:
    """Yields questions in which a subject pronoun follows the finite verb."""
    rng = source.rng
    for usage in source.iterate_verbs():
        if usage.is_reflexive or not (usage.direct_object or usage.oblique):
            continue
        pronoun = rng.choices(list(_PRONOUNS), weights=(4, 4, 2, 1, 1, 2, 1, 4))[0]
        pronoun_lemma, number, person, gender = _PRONOUNS[pronoun]
        agreement, lemma = (number, person), usage.verb.lemma
        present = f"Mood=Ind|Number={number}|Person={person}|Tense=Pres|VerbForm=Fin"
        is_regular = re.search("[^y]er$", lemma) and not re.search("e[^aeiou]er$|^aller", lemma)
        features = usage.verb.features
        if features.get("Mood") == "Ind" and f"Number={number}|Person={person}" in usage.verb.feats:
            verb = finite_verb = Node(usage.verb.form.lower(), lemma, "VERB", usage.verb.feats)
        elif is_regular and rng.random() < 0.65:
            form, feats = lemma + _FUTURE_ENDINGS.get(agreement, "ont"), present
            if pronoun == "vous":
                form = lemma[:-1] + "z"
            else:
                feats = present.replace("Pres", "Fut")
            verb = finite_verb = Node(form, lemma, "VERB", feats)
        elif is_regular and usage.is_transitive:
            feats = "Gender=Masc|Number=Sing|Tense=Past|VerbForm=Part"
            verb = Node(lemma[:-2] + "é", lemma, "VERB", feats)
            form = _PERFECT_AUXILIARIES[agreement]
            finite_verb = Node(form, "avoir", "AUX", present, "aux:tense", verb)
        else:
            form, modal_lemma = rng.choice(_MODALS[agreement]).split()
            finite_verb = Node(form, modal_lemma, "VERB", present)
            verb = Node(lemma, lemma, "VERB", "VerbForm=Inf", "xcomp", finite_verb)
        prefix = "-t-" if person == 3 and finite_verb.form[-1] in "aec" else "-"
        pronoun_type = "Ind" if pronoun == "on" else "Prs"
        feats = f"Emph=No|{gender}Number={number}|Person={person}|PronType={pronoun_type}"
        subject = Node(prefix + pronoun, pronoun_lemma, "PRON", feats, "nsubj")
        subject.head, finite_verb.space_after = finite_verb.head or finite_verb, False
        predicate = build_verb_phrase(usage, verb, [])
        phrase = [finite_verb, subject, *(node for node in predicate if node is not finite_verb)]
        yield source.fill_template(
            rng.choice(_TEMPLATES), verb=phrase, clause=source.sample_clause()
        )
