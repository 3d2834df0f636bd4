"""Direct speech with dashes or quotation marks, followed by a speech tag."""

from collections.abc import Iterator

from scripts.synthesis.phrases import Node, Phrase
from scripts.synthesis.source import PhraseSource

_PAST = "Mood=Ind|Number=Sing|Person=3|Tense=Past|VerbForm=Fin"
_SLAVIC_PAST = "Aspect=Perf|Gender=Masc|Mood=Ind|Number=Sing|Tense=Past|VerbForm=Fin|Voice=Act"
_SPEECH_VERBS = {
    "de": "sagte/sagen fragte/fragen rief/rufen meinte/meinen antwortete/antworten",
    "es": "dijo/decir preguntó/preguntar gritó/gritar respondió/responder añadió/añadir",
    "fr": "demanda/demander cria/crier répondit/répondre ajouta/ajouter murmura/murmurer",
    "it": "disse/dire chiese/chiedere gridò/gridare rispose/rispondere aggiunse/aggiungere",
    "pl": "powiedział/powiedzieć zapytał/zapytać krzyknął/krzyknąć dodał/dodać odparł/odeprzeć",
    "pt": "disse/dizer perguntou/perguntar gritou/gritar respondeu/responder",
    "ru": "сказал/сказать спросил/спросить крикнул/крикнуть ответил/ответить добавил/добавить",
}
_SPEAKERS = {
    "de": "Jonas Lukas Felix Paul Weber",
    "es": "Mateo Andrés Julián Pablo Ramiro",
    "fr": "Lucien Marcel Hugo Étienne Paul",
    "it": "Marco Luca Paolo Enrico Sandro",
    "pl": "Marek Piotr Tomasz Janek Adam",
    "pt": "Tiago Rui Afonso Pedro Duarte",
    "ru": "Иван Павел Андрей Олег Борис",
}
_DASH_TEMPLATES = [
    "—/2 {clause}/0/root ~?/2 —/5 {tag}/2/parataxis ~./2",
    "—/2 {clause}/0/root ~!/2 —/5 {tag}/2/parataxis ~./2",
    "—/2 {clause}/0/root —/4 {tag}/2/parataxis ~./2",
    "—/2 {clause}/0/root ~./2",
    "—/2 {clause}/0/root ~?/2",
]
_TEMPLATES = {
    "de": [
        "„/2 ~{clause}/6/ccomp ~?/2 ~“/2 ~,/2 {tag}/0/root ~./6",
        "»/2 ~{clause}/6/ccomp ~!/2 ~«/2 ~,/2 {tag}/0/root ~./6",
        "„/2 ~{clause}/5/ccomp ~“/2 ~,/2 {tag}/0/root ~./5",
        "„/2 ~{clause}/0/root ~./2 ~“/2",
        "»/2 ~{clause}/0/root ~./2 ~«/2",
    ],
    "es": [
        "—/2 ~{clause}/0/root —/4 ~{tag}/2/parataxis ~./2",
        "—/2 ~{clause}/0/root —/4 ~{tag}/2/parataxis ~—/4 ~./2",
        "—/3 ~¿/3 ~{clause}/0/root ~?/3 —/6 ~{tag}/3/parataxis ~./3",
        "—/3 ~¡/3 ~{clause}/0/root ~!/3 —/6 ~{tag}/3/parataxis ~—/6 ~./3",
        "—/2 ~{clause}/0/root ~./2",
        "¿/2 ~{clause}/0/root ~?/2",
    ],
    "fr": [
        "«/2 {clause}/0/root ?/2 »/2 {tag}/2/parataxis:insert ~./2",
        "«/2 {clause}/0/root !/2 »/2 {tag}/2/parataxis:insert ~./2",
        "—/2 {clause}/0/root ?/2 {tag}/2/parataxis:insert ~./2",
        "—/2 {clause}/0/root ~,/4 {tag}/2/parataxis:insert ~./2",
        "«/2 {clause}/0/root ~./2 »/2",
    ],
    "it": [*_DASH_TEMPLATES, "«/2 ~{clause}/0/root ~?/2 ~»/2 {tag}/2/parataxis ~./2"],
    "pl": [template.replace("parataxis", "parataxis:insert") for template in _DASH_TEMPLATES],
    "pt": _DASH_TEMPLATES,
    "ru": [*_DASH_TEMPLATES[:2], "—/2 {clause}/0/root ~,/5 —/5 {tag}/2/parataxis ~./2"],
}


def generate_dialogue(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` as direct speech."""
    language, rng = source.language, source.rng
    verb_feats, speaker_feats = _PAST, "_"
    if language in ("pl", "ru"):
        animacy = "Animacy=Hum|" if language == "pl" else "Animacy=Anim|"
        verb_feats = animacy + _SLAVIC_PAST if language == "pl" else _SLAVIC_PAST
        speaker_feats = animacy + "Case=Nom|Gender=Masc|Number=Sing"
    elif language in ("de", "pt"):
        speaker_feats = "Case=Nom|" * (language == "de") + "Gender=Masc|Number=Sing"
    for clause in source.iterate_clauses():
        form, lemma = rng.choice(_SPEECH_VERBS[language].split()).split("/")
        verb = source.create_node(form, lemma, "VERB", verb_feats)
        name = rng.choice(_SPEAKERS[language].split())
        tag = [verb, Node(name, name, "PROPN", speaker_feats, "nsubj", verb)]
        yield source.fill_template(rng.choice(_TEMPLATES[language]), clause=clause, tag=tag)
