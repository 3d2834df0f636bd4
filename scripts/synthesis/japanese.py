"""Japanese quotations, full-width end marks and Latin words, as in UD Japanese GSD."""

from collections.abc import Iterator

from scripts.synthesis.foreign_words import generate_substitutions
from scripts.synthesis.phrases import Node, Phrase, get_root
from scripts.synthesis.source import PhraseSource

_SPEAKERS = "先生 友人 店員 社長 医師 監督 父 姉 息子 記者 住民 担当".split()
_SPEECH_VERBS = (
    "言っ/言う 話し/話す 答え/答える 語っ/語る 述べ/述べる 尋ね/尋ねる 書い/書く".split()
)
_TEMPLATES = [
    "{clause}/0/root END/1",
    "{clause}/0/root END/1",
    "「/2 {clause}/0/root END/2 」/2",
    "「/2 {clause}/0/root 。/2 」/2",
    "「/2 {clause}/0/root 」/2",
    "{speaker}/7/nsubj 「/3 {clause}/7/ccomp END/3 」/3 と/と/ADP/_/3/case {verb}/0/root 。/7",
    "「/2 {clause}/7/ccomp END/2 」/2 と/と/ADP/_/2/case {speaker}/7/nsubj {verb}/0/root 。/7",
    "「/2 {clause}/5/ccomp 」/2 と/と/ADP/_/2/case {verb}/0/root 。/5",
    "{speaker}/9/nsubj 『/3 {clause}/7/nmod END/3 』/3 の/の/ADP/_/3/case 話/話/NOUN/_/9/obj"
    " を/を/ADP/_/7/case {verb}/0/root 。/9",
]


def generate_quotations(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` as quotations, questions and exclamations."""
    rng = source.rng

    def append_word(phrase: Phrase, form: str, upos: str, deprel: str) -> Phrase:
        node = source.create_node(form, form, upos)
        node.head, node.deprel, phrase[-1].space_after = get_root(phrase), deprel, False
        return [*phrase, node]

    for clause in source.iterate_clauses():
        end_mark = rng.choice("？？！！。")
        if clause[-1].form in ("ます", "です", "た") and rng.random() < 0.7:
            particle = "か" if end_mark == "？" else rng.choice("よね")
            clause = append_word(clause, particle, "PART", "mark")
        name, (form, lemma) = rng.choice(_SPEAKERS), rng.choice(_SPEECH_VERBS).split("/")
        speaker = [Node(name, name, "NOUN", xpos="名詞-普通名詞-一般")]
        yield source.fill_template(
            rng.choice(_TEMPLATES).replace("END", end_mark),
            clause=clause,
            speaker=append_word(speaker, rng.choice("はが"), "ADP", "case"),
            verb=append_word([source.create_node(form, lemma, "VERB")], "た", "AUX", "aux"),
        )


def generate_foreign_words(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` with Latin words and quoted nouns."""
    return generate_substitutions(source, ('""', "“”"))
