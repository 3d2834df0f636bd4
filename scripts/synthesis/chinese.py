"""Chinese quotations, titles, full-width end marks and Latin words, as in UD Chinese GSD."""

from collections.abc import Iterator

from scripts.synthesis.foreign_words import generate_substitutions
from scripts.synthesis.phrases import Phrase, get_root
from scripts.synthesis.source import PhraseSource

_SPEAKERS = "記者 醫生 經理 父親 朋友 學生 司機 鄰居 教練".split()
_SPEECH_VERBS = "說 說 問 表示 回答 強調".split()
_READING_VERBS = "喜歡 推薦 介紹 出版".split()
_TO_SIMPLIFIED = str.maketrans(
    "記醫經親學機鄰練說問強調歡薦紹嗎書這", "记医经亲学机邻练说问强调欢荐绍吗书这"
)
_QUOTATION_MARKS = ("“”", "“”", "「」", '""')
_TEMPLATES = [
    "{clause}/0/root END/1",
    "{clause}/0/root END/1",
    "{speaker}/2/nsubj {verb}/0/root ：/5 OPEN/5 {clause}/2/ccomp END/5 CLOSE/5",
    "{speaker}/2/nsubj {verb}/0/root ：/5 OPEN/5 {clause}/2/ccomp 。/5 CLOSE/5",
    "OPEN/2 {clause}/0/root END/2 CLOSE/2",
    "{speaker}/2/nsubj {reading}/0/root 《/4 {clause}/2/obj END/4 》/4 。/2",
    "《/2 {clause}/6/nsubj END/2 》/2 很/很/ADV/_/6/advmod 有名/有名/ADJ/_/0/root 。/6",
]


def generate_quotations(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` as quotations, titles, questions and exclamations."""
    rng = source.rng
    for clause in source.iterate_clauses():
        text = "".join(node.form for node in clause)
        is_simplified = text.encode("gb2312", "ignore").decode("gb2312") == text
        words = {
            "speaker": (rng.choice(_SPEAKERS), "NOUN"),
            "verb": (rng.choice(_SPEECH_VERBS), "VERB"),
            "reading": (rng.choice(_READING_VERBS), "VERB"),
            "particle": ("嗎", "PART"),
        }
        slots = {}
        for name, (form, upos) in words.items():
            form = form.translate(_TO_SIMPLIFIED) if is_simplified else form
            slots[name] = [source.create_node(form, form, upos)]
        end_mark, quotes = rng.choice("？！"), rng.choice(_QUOTATION_MARKS)
        if end_mark == "？":
            (particle,) = slots["particle"]
            particle.head, particle.deprel = get_root(clause), "discourse:sp"
            clause.append(particle)
        template = rng.choice(_TEMPLATES).replace("END", end_mark)
        template = template.replace("OPEN", quotes[0]).replace("CLOSE", quotes[1])
        yield source.fill_template(template, clause=clause, **slots)


def generate_foreign_words(source: PhraseSource) -> Iterator[Phrase]:
    """Yields clauses of `source` with Latin words, decimals and quoted nouns."""
    return generate_substitutions(source, ('""', '""', "“”"))
