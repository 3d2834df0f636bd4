"""Portuguese enclisis and mesoclisis, as in UD Portuguese Bosque."""

import random
import re
from collections.abc import Iterator

from scripts.synthesis.clitics import build_verb_phrase
from scripts.synthesis.phrases import Node, Phrase
from scripts.synthesis.source import PhraseSource, VerbUsage

_INDICATIVE = "Mood=Ind|Number={}|Person={}|Tense={}|VerbForm=Fin"
_MESOCLITIC_ENDINGS = {
    "á": _INDICATIVE.format("Sing", 3, "Fut"),
    "ão": _INDICATIVE.format("Plur", 3, "Fut"),
    "ei": _INDICATIVE.format("Sing", 1, "Fut"),
    "emos": _INDICATIVE.format("Plur", 1, "Fut"),
    "ia": "Mood=Cnd|Number=Sing|Person=3|VerbForm=Fin",
    "iam": "Mood=Cnd|Number=Plur|Person=3|VerbForm=Fin",
}
_FINITE_TEMPLATES = [
    "{verb}/0/root ~./1",
    "depois/depois/ADV/_/2/advmod {verb}/0/root ~./2",
    "{clause}/0/root e/e/CCONJ/_/3/cc {verb}/1/conj ~./1",
]
_INFINITIVE_TEMPLATES = [
    f"decidiu/decidir/VERB/{_INDICATIVE.format('Sing', 3, 'Past')}/0/root {{verb}}/1/xcomp ~./1",
    f"quero/querer/VERB/{_INDICATIVE.format('Sing', 1, 'Pres')}/0/root {{verb}}/1/xcomp ~./1",
    "{clause}/0/root para/para/SCONJ/_/3/mark {verb}/1/advcl ~./1",
]
_ACCUSATIVES = {
    "o": ("ele", "Masc", "Sing"), "a": ("ela", "Fem", "Sing"),
    "os": ("eles", "Masc", "Plur"), "as": ("elas", "Fem", "Plur"),
}  # fmt: skip
_DATIVES = {
    "me": ("eu", "Number=Sing|Person=1"), "te": ("tu", "Number=Sing|Person=2"),
    "nos": ("nós", "Number=Plur|Person=1"), "lhe": ("ele", "Gender=Masc|Number=Sing|Person=3"),
    "lhes": ("eles", "Gender=Masc|Number=Plur|Person=3"),
}  # fmt: skip


def generate_clitics(source: PhraseSource) -> Iterator[Phrase]:
    """Yields sentences in which a verb of `source` has a hyphenated clitic."""
    rng = source.rng
    for usage in source.iterate_verbs():
        lemma, features = usage.verb.lemma, usage.verb.features
        clitic = _choose_clitic(usage, rng)
        if not clitic or not re.fullmatch(r"\w+[aei]r", lemma):
            continue
        is_accusative, templates = clitic.deprel == "obj", _FINITE_TEMPLATES
        if features.get("Mood") == "Ind" and features.get("Tense") != "Fut":
            form, feats = usage.verb.form.lower(), usage.verb.feats
            if form[-1] in "szr" or usage.verb.token:
                continue
            if is_accusative and form.endswith(("m", "ão", "õe")):
                clitic.form = "n" + clitic.form
            token_form = f"{form}-{clitic.form}"
        else:
            form, feats, ending = lemma, "VerbForm=Inf", ""
            if rng.random() < 0.45 and not lemma.endswith("zer"):
                endings = ("á", "ão", "ia", "iam") if clitic.form == "se" else _MESOCLITIC_ENDINGS
                ending = rng.choice(list(endings))
                feats = _MESOCLITIC_ENDINGS[ending]
            else:
                templates = _INFINITIVE_TEMPLATES
            if is_accusative:
                form, clitic.form = _shorten_infinitive(lemma), "l" + clitic.form
            token_form = "-".join(filter(None, (form, clitic.form, ending)))
            form = lemma + ending if ending else form
        verb = Node(form, lemma, "VERB", feats)
        yield source.fill_template(
            rng.choice(templates),
            verb=build_verb_phrase(usage, verb, [clitic], token_form),
            clause=source.sample_clause(),
        )


def _shorten_infinitive(infinitive: str) -> str:
    """Returns the form of `infinitive` before `-lo`."""
    if re.search("([aeo]|[^gq]u)ir$", infinitive):
        return infinitive[:-2] + "í"
    return infinitive[:-2] + {"a": "á", "e": "ê", "i": "i"}[infinitive[-2]]


def _choose_clitic(usage: VerbUsage, rng: random.Random) -> Node | None:
    if usage.is_reflexive or (usage.is_transitive and rng.random() < 0.15):
        return Node("se", "se", "PRON", "Case=Acc|PronType=Prs", "expl")
    if not usage.is_transitive:
        return None
    if rng.random() < 0.5:
        form, (lemma, feats) = rng.choice(list(_DATIVES.items()))
        return Node(form, lemma, "PRON", f"Case=Dat|{feats}|PronType=Prs", "iobj")
    form, (lemma, gender, number) = rng.choice(list(_ACCUSATIVES.items()))
    feats = f"Case=Acc|Gender={gender}|Number={number}|Person=3|PronType=Prs"
    return Node(form, lemma, "PRON", feats, "obj")
