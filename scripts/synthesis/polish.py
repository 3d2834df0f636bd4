"""Polish person endings on past and conditional verbs, as in UD Polish PUD."""

from collections.abc import Iterator

from scripts.synthesis.clitics import build_verb_phrase
from scripts.synthesis.phrases import Node, Phrase, format_features
from scripts.synthesis.source import PhraseSource, VerbUsage

# The participle's suffix, gender and number, and the endings of the first and second person.
_PARADIGM = [
    ("ł", "Masc", "Sing", ("em", "eś")),
    ("ła", "Fem", "Sing", ("m", "ś")),
    ("li", "Masc", "Plur", ("śmy", "ście")),
    ("ły", "Fem", "Plur", ("śmy", "ście")),
]
_TEMPLATES = [
    "{verb}/0/root ~./1",
    "{verb}/0/root ~./1",
    "czy/czy/PART/PartType=Int/2/advmod {verb}/0/root ~?/2",
    "wczoraj/wczoraj/ADV/_/2/advmod {verb}/0/root ~./2",
    "nigdy/nigdy/ADV/PronType=Neg/3/advmod nie/nie/PART/Polarity=Neg/3/advmod:neg"
    " {verb}/0/root ~./3",
    "{verb}/0/root ~,/4 ale/ale/CCONJ/_/4/cc {clause}/1/conj ~./1",
    "{clause}/0/root ~,/4 więc/więc/CCONJ/_/4/cc {verb}/1/conj ~./1",
]


def generate_person_endings(source: PhraseSource) -> Iterator[Phrase]:
    """Yields sentences in which a verb of `source` is in the first or second person."""
    rng = source.rng
    for usage in source.iterate_verbs():
        suffix, gender, number, endings = rng.choices(_PARADIGM, weights=(4, 3, 3, 1))[0]
        form, aspect = _inflect_verb(usage, suffix), usage.verb.features.get("Aspect")
        if not form or aspect not in ("Imp", "Perf"):
            continue
        features = {"Aspect": aspect, "Gender": gender, "Number": number}
        if gender == "Masc":
            features["Animacy"] = "Hum"
        feats = format_features(**features, Mood="Ind", Tense="Past", VerbForm="Fin", Voice="Act")
        number_tag = "sg" if number == "Sing" else "pl"
        aspect_tag = "perf" if aspect == "Perf" else "imperf"
        xpos = f"praet:{number_tag}:{'m1' if gender == 'Masc' else 'f'}:{aspect_tag}"
        person = rng.choices((1, 2), weights=(3, 2))[0]
        ending, clitics = endings[person - 1], []
        if rng.random() < 0.18:
            ending = ending.removeprefix("e")
            clitics.append(Node("by", "by", "AUX", deprel="aux:cnd", xpos="part"))
        variant, variant_tag = ("Long", "wok") if ending[0] == "e" else ("Short", "nwok")
        clitic = Node(ending, "być", "AUX", deprel="aux:clitic")
        clitic.feats = f"Aspect=Imp|Number={number}|Person={person}|Variant={variant}"
        clitic.xpos = f"aglt:{number_tag}:{('pri', 'sec')[person - 1]}:imperf:{variant_tag}"
        clitics.append(clitic)
        verb = Node(form, usage.verb.lemma, "VERB", feats, xpos=xpos)
        phrase = build_verb_phrase(usage, verb, clitics, form + "".join(n.form for n in clitics))
        if usage.is_reflexive:
            reflexive = Node("się", "się", "PRON", "PronType=Prs|Reflex=Yes", "expl:pv", verb)
            phrase.insert(len(clitics) + 1, reflexive)
        yield source.fill_template(
            rng.choice(_TEMPLATES), verb=phrase, clause=source.sample_clause()
        )


def _inflect_verb(usage: VerbUsage, suffix: str) -> str | None:
    """Returns the past participle that ends in `suffix`, or None if it may be irregular."""
    lemma, form = usage.verb.lemma, usage.verb.form.lower()
    if lemma.endswith(("ać", "ić", "yć", "uć")):
        return lemma[:-1] + suffix
    if lemma.endswith("ąć") and not lemma.endswith("nąć"):
        return lemma[:-2] + ("ą" if suffix == "ł" else "ę") + suffix
    if lemma.endswith("eć") and not lemma.endswith(("rzeć", "leć")):
        return lemma[:-2] + ("e" if suffix == "li" else "a") + suffix
    return form if form.endswith(suffix) and "ó" not in form[-4:] else None
