"""Spanish enclitics on infinitives, gerunds and imperatives, as in UD Spanish GSD."""

import random
import re
from collections.abc import Iterator

from scripts.synthesis.clitics import build_verb_phrase
from scripts.synthesis.phrases import Node, Phrase, format_features
from scripts.synthesis.source import PhraseSource, VerbUsage

_PRESENT = "Mood=Ind|Number={}|Person={}|Tense=Pres|VerbForm=Fin"
_FIRST, _THIRD = _PRESENT.format("Sing", 1), _PRESENT.format("Sing", 3)
_IMPERATIVE = "Mood=Imp|Number=Sing|Person=2|VerbForm=Fin"
_FORMAL_IMPERATIVE = "Mood=Imp|Number=Sing|Person=3|VerbForm=Fin"
_INFINITIVE, _GERUND = "VerbForm=Inf", "VerbForm=Ger"
_COMMANDS = [
    "{verb}/0/root ~./1",
    "¡/2 ~{verb}/0/root ~!/2",
    "{verb}/0/root ~,/4 por/por/ADP/_/4/case favor/favor/NOUN/Gender=Masc|Number=Sing/1/obl ~./1",
    "ahora/ahora/ADV/_/2/advmod {verb}/0/root ~./2",
]
_TEMPLATES = {
    _INFINITIVE: [
        f"quiero/querer/VERB/{_FIRST}/0/root {{verb}}/1/xcomp ~./1",
        f"voy/ir/VERB/{_FIRST}/0/root a/a/ADP/_/3/mark {{verb}}/1/xcomp ~./1",
        f"¿/3 ~puede/poder/AUX/{_THIRD}/3/aux {{verb}}/0/root ~?/3",
        f"tiene/tener/VERB/{_THIRD}/0/root que/que/SCONJ/_/3/mark {{verb}}/1/xcomp ~./1",
        f"{{verb}}/3/csubj es/ser/AUX/{_THIRD}/3/cop difícil/difícil/ADJ/Number=Sing/0/root ~./3",
        f"{{verb}}/2/csubj lleva/llevar/VERB/{_THIRD}/0/root"
        " tiempo/tiempo/NOUN/Gender=Masc|Number=Sing/2/obj ~./2",
        "{clause}/0/root para/para/ADP/_/3/mark {verb}/1/advcl ~./1",
        "sin/sin/ADP/_/2/mark {verb}/4/advcl ~,/2 {clause}/0/root ~./4",
    ],
    _GERUND: [
        f"está/estar/AUX/{_THIRD}/2/aux {{verb}}/0/root ~./2",
        f"sigo/seguir/VERB/{_FIRST}/0/root {{verb}}/1/xcomp ~./1",
        "{clause}/0/root ~,/3 {verb}/1/advcl ~./1",
        "{verb}/3/advcl ~,/1 {clause}/0/root ~./3",
    ],
    _IMPERATIVE: _COMMANDS,
    _FORMAL_IMPERATIVE: _COMMANDS,
}
_IRREGULAR_IMPERATIVES = {
    "decir": "di",
    "hacer": "haz",
    "poner": "pon",
    "tener": "ten",
    "dar": "da",
}
_ACCUSATIVES = {
    "lo": ("Masc", "Sing"), "la": ("Fem", "Sing"), "los": ("Masc", "Plur"), "las": ("Fem", "Plur"),
}  # fmt: skip
_DATIVES = {
    "me": ("yo", "Sing", "1"), "te": ("tú", "Sing", "2"), "nos": ("yo", "Plur", "1"),
    "os": ("tú", "Plur", "2"), "le": ("él", "Sing", "3"), "les": ("él", "Plur", "3"),
}  # fmt: skip
_SYLLABLE_NUCLEUS = re.compile("[iu]?[aeoáéó][iu]?|[iu]{1,2}|[íú]")
_ADD_ACCENT = str.maketrans("aeiou", "áéíóú")
_REMOVE_ACCENT = str.maketrans("áéíóú", "aeiou")


def generate_enclitics(source: PhraseSource) -> Iterator[Phrase]:
    """Yields sentences in which a verb of `source` has one or two enclitics."""
    for usage in source.iterate_verbs():
        feats = source.rng.choices(list(_TEMPLATES), weights=(4, 2, 4, 1))[0]
        form, clitics = _inflect_verb(usage.verb, feats), _choose_clitics(usage, feats, source.rng)
        if form and clitics:
            token_form = join_enclitics(form, [clitic.form for clitic in clitics])
            verb = Node(form, usage.verb.lemma, "VERB", feats)
            yield source.fill_template(
                source.rng.choice(_TEMPLATES[feats]),
                verb=build_verb_phrase(usage, verb, clitics, token_form),
                clause=source.sample_clause(),
            )


def join_enclitics(verb: str, clitics: list[str]) -> str:
    """Appends `clitics` to `verb`, with an accent if the stress is three syllables from the end."""
    nuclei = list(_SYLLABLE_NUCLEUS.finditer(verb))
    syllables_after_stress = int(len(nuclei) > 1 and verb[-1] in "aeiouns")
    if verb == verb.translate(_REMOVE_ACCENT) and syllables_after_stress + len(clitics) >= 2:
        nucleus = nuclei[-1 - syllables_after_stress]
        strong_vowel = re.search("[aeo]", nucleus[0])
        index = nucleus.start() + strong_vowel.start() if strong_vowel else nucleus.end() - 1
        verb = verb[:index] + verb[index].translate(_ADD_ACCENT) + verb[index + 1 :]
    return verb + "".join(clitics)


def _inflect_verb(verb: Node, feats: str) -> str | None:
    """Returns the form for `feats`, or None if it may be irregular."""
    lemma = verb.lemma
    if not re.fullmatch(r"\w*[aeiou]\w*[aei]r|dar|ver", lemma):
        return None
    stem, is_first_conjugation = lemma[:-2], lemma.endswith("ar")
    if feats == _INFINITIVE:
        return lemma
    if feats == _GERUND:
        if is_first_conjugation:
            return stem + "ando"
        if re.search("[eo][^aeiou]+u?ir$|[ñ]ir$|poder", lemma):
            return None
        return stem + ("yendo" if re.search("[aeo]$|[^gq]u$", stem) else "iendo")
    has_regular_stem = re.search("[aiu][^aeiou]+$", stem) and lemma != "jugar"
    if feats == _FORMAL_IMPERATIVE:
        stem = re.sub("[cgz]$", lambda match: {"c": "qu", "g": "gu", "z": "c"}[match[0]], stem)
        return stem + "e" if is_first_conjugation and has_regular_stem else None
    if lemma.endswith(("decir", "hacer", "poner", "tener", "venir", "salir")) or lemma == "dar":
        return _IRREGULAR_IMPERATIVES.get(lemma)
    if verb.feats == _THIRD and verb.form[-1] == ("a" if is_first_conjugation else "e"):
        return verb.form.lower()
    return stem + ("a" if is_first_conjugation else "e") if has_regular_stem else None


def _choose_clitics(usage: VerbUsage, verb_feats: str, rng: random.Random) -> Phrase:
    reflexive_feats = "Case=Acc,Dat|Person=3|PrepCase=Npr|PronType=Prs|Reflex=Yes"
    reflexive = Node("se", "él", "PRON", reflexive_feats, "expl:pv")
    if not usage.is_transitive:
        if verb_feats == _IMPERATIVE:
            reflexive.form, reflexive.lemma = "te", "tú"
            reflexive.feats = reflexive_feats.replace("Person=3", "Number=Sing|Person=2")
        return [reflexive] if usage.is_reflexive else []
    form, (gender, number) = rng.choice(list(_ACCUSATIVES.items()))
    feats = f"Case=Acc|Gender={gender}|Number={number}|Person=3|PrepCase=Npr|PronType=Prs"
    accusative = Node(form, "él", "PRON", feats, "obj")
    form, (lemma, number, person) = rng.choice(list(_DATIVES.items()))
    features = {"Case": "Dat", "Number": number, "Person": person, "PronType": "Prs"}
    if person != "3":
        features["PrepCase"] = "Npr"
    dative = Node(form, lemma, "PRON", format_features(**features), "obl:arg")
    options = [[accusative], [dative], [reflexive if person == "3" else dative, accusative]]
    clitics = rng.choice(options)
    reflexive.deprel = "obl:arg"
    return clitics
