"""Italian enclitics on infinitives, gerunds and imperatives, as in UD Italian MarkIT."""

import random
import re
from collections.abc import Iterator

from scripts.synthesis.clitics import build_verb_phrase
from scripts.synthesis.phrases import Node, Phrase
from scripts.synthesis.source import PhraseSource, VerbUsage

_PRESENT = "Mood=Ind|Number=Sing|Person={}|Tense=Pres|VerbForm=Fin"
_FIRST, _SECOND, _THIRD = map(_PRESENT.format, (1, 2, 3))
_IMPERATIVE = "Mood=Imp|Number=Sing|Person=2|Tense=Pres|VerbForm=Fin"
_PLURAL_IMPERATIVE = _IMPERATIVE.replace("Sing", "Plur")
_INFINITIVE, _GERUND = "VerbForm=Inf", "VerbForm=Ger"
_COMMANDS = [
    "{verb}/0/root ~./1",
    "{verb}/0/root ~!/1",
    "{verb}/0/root ~,/4 per/per/ADP/_/4/case"
    " piacere/piacere/NOUN/Gender=Masc|Number=Sing/1/obl ~./1",
    "adesso/adesso/ADV/_/2/advmod {verb}/0/root ~./2",
]
_TEMPLATES = {
    _INFINITIVE: [
        f"voglio/volere/AUX/{_FIRST}/2/aux {{verb}}/0/root ~./2",
        f"puoi/potere/AUX/{_SECOND}/2/aux {{verb}}/0/root ~?/2",
        f"cerca/cercare/VERB/{_THIRD}/0/root di/di/ADP/_/3/mark {{verb}}/1/xcomp ~./1",
        f"{{verb}}/3/csubj è/essere/AUX/{_THIRD}/3/cop facile/facile/ADJ/Number=Sing/0/root ~./3",
        "{clause}/0/root per/per/ADP/_/3/mark {verb}/1/advcl ~./1",
    ],
    _GERUND: [
        f"sta/stare/AUX/{_THIRD}/2/aux {{verb}}/0/root ~./2",
        "{clause}/0/root ~,/3 {verb}/1/advcl ~./1",
        "{verb}/3/advcl ~,/1 {clause}/0/root ~./3",
    ],
    _IMPERATIVE: _COMMANDS,
    _PLURAL_IMPERATIVE: _COMMANDS,
}
_MONOSYLLABIC_IMPERATIVES = {"dare": "da", "dire": "di", "fare": "fa"}
_IRREGULAR_LEMMA = re.compile(
    "(essere|avere|sapere|volere|potere|dovere|andare|^stare|^dare|fare|dire|bere|rre)$"
)
_ACCUSATIVES = {
    "lo": ("Masc", "Sing"), "la": ("Fem", "Sing"), "li": ("Masc", "Plur"), "le": ("Fem", "Plur"),
}  # fmt: skip
_DATIVES = {
    "mi": "Number=Sing|Person=1", "ti": "Number=Sing|Person=2", "ci": "Number=Plur|Person=1",
    "vi": "Number=Plur|Person=2", "gli": "Gender=Masc|Number=Sing|Person=3",
}  # fmt: skip


def generate_enclitics(source: PhraseSource) -> Iterator[Phrase]:
    """Yields sentences in which a verb of `source` has one or two enclitics."""
    for usage in source.iterate_verbs():
        feats = source.rng.choices(list(_TEMPLATES), weights=(4, 2, 5, 2))[0]
        form = _inflect_verb(usage.verb, feats)
        clitics = _choose_clitics(usage, feats, source.rng)
        if form and clitics:
            suffix = "".join(clitic.form for clitic in clitics)
            if form in _MONOSYLLABIC_IMPERATIVES.values() and not suffix.startswith("gli"):
                suffix = suffix[0] + suffix
            verb = Node(form, usage.verb.lemma, "VERB", feats, xpos="V")
            yield source.fill_template(
                source.rng.choice(_TEMPLATES[feats]),
                verb=build_verb_phrase(usage, verb, clitics, form + suffix),
                clause=source.sample_clause(),
            )


def _inflect_verb(verb: Node, feats: str) -> str | None:
    """Returns the form for `feats` before a clitic, or None if it may be irregular."""
    lemma = verb.lemma
    if not re.fullmatch(r"\w+[aeir]re", lemma):
        return None
    if feats == _INFINITIVE:
        return lemma[:-2] if lemma.endswith("rre") else lemma[:-1]
    if _IRREGULAR_LEMMA.search(lemma):
        return _MONOSYLLABIC_IMPERATIVES.get(lemma) if feats == _IMPERATIVE else None
    stem, vowel = lemma[:-3], lemma[-3]
    if feats == _GERUND:
        return stem + ("ando" if vowel == "a" else "endo")
    if feats == _PLURAL_IMPERATIVE:
        return stem + vowel + "te"
    if vowel == "a":
        return stem + "a"
    if verb.feats == _THIRD and verb.form.endswith("e"):
        return verb.form[:-1].lower().removesuffix("i") + "i"
    return stem + "i" if vowel == "e" and not stem.endswith(("ten", "sed", "i")) else None


def _choose_clitics(usage: VerbUsage, verb_feats: str, rng: random.Random) -> Phrase:
    def create_clitic(form: str, lemma: str, feats: str, deprel: str) -> Node:
        return Node(form, lemma, "PRON", f"Clitic=Yes|{feats}|PronType=Prs", deprel, xpos="PC")

    if usage.is_reflexive:
        form = {_IMPERATIVE: "ti", _PLURAL_IMPERATIVE: "vi"}.get(verb_feats, "si")
        return [create_clitic(form, form, _DATIVES.get(form, "Person=3"), "expl")]
    if not usage.is_transitive:
        return []
    form, (gender, number) = rng.choice(list(_ACCUSATIVES.items()))
    accusative = create_clitic(form, "lo", f"Gender={gender}|Number={number}|Person=3", "obj")
    partitive = create_clitic("ne", "ne", "Person=3", "iobj")
    form, feats = rng.choice(list(_DATIVES.items()))
    dative = create_clitic(form, form, feats, "iobj")
    first_form = "glie" if form == "gli" else form[0] + "e"
    first = create_clitic(first_form, "gli" if form == "gli" else first_form, feats, "iobj")
    options = [[accusative], [dative], [partitive], [first, accusative], [first, partitive]]
    return rng.choices(options, weights=(6, 8, 1, 4, 1))[0]
