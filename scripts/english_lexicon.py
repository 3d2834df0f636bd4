"""Writes the lexicon of the bundled English model: python -m scripts.english_lexicon FILE

The inflections are those of LemmInflect, which derives them from the SPECIALIST Lexicon.
The lists of abbreviations and speech verbs are model-written.
"""

import gzip
import sys
from collections.abc import Iterator
from importlib import metadata
from itertools import zip_longest
from pathlib import Path

from tfparser.text.lexicon import NEVER_FINAL, SPEECH_VERB, LexiconEntry

CREDIT = {
    "lexicon": "of LemmInflect 0.2.3 (Copyright (C) 2019 Brad Jascob), which is derived from the "
    "SPECIALIST Lexicon of the U.S. National Library of Medicine, with model-written lists "
    "of abbreviations and speech verbs",
    "licence": "MIT",
}

_INFLECTION_TABLE = "lemminflect/resources/infl_lu.csv.gz"
_DEGREES = ("Degree=Pos", "Degree=Cmp", "Degree=Sup")
# For each category of the table: the UPOS, and the features of the lemma and of each later column.
_PARADIGMS = {
    "noun": ("NOUN", ("Number=Sing", "Number=Plur")),
    "adj": ("ADJ", _DEGREES),
    "adv": ("ADV", _DEGREES),
    "verb": (
        "VERB",
        (
            "VerbForm=Inf",
            "Tense=Past|VerbForm=Fin",
            "Tense=Past|VerbForm=Part",
            "VerbForm=Ger",
            "Person=3|Tense=Pres|VerbForm=Fin",
        ),
    ),
}

_TITLE_ABBREVIATIONS = """Adm Amb Asst Atty Brig Br Capt Cdr Cllr Cmdr Col Cpl Det Dr Drs Fr Ft
    Gen Gov Hon Insp Lieut Lt Maj Messrs Mlle Mme Mr Mrs Ms Msgr Mt Mts Mx Pfc Pres Prof Profs
    Pte Pvt Rep Reps Rev Revd Rt Sen Sens Sgt Spc St Ste Supt"""
_CONNECTIVE_ABBREVIATIONS = "approx ca cf Cf e.g E.g esp excl i.e I.e incl v viz vs"
_NAME_ABBREVIATIONS = """Apr Assn Assoc Aug Ave Blvd Bros Calif Co Colo Conn Corp Dec Dept Esq
    Feb Fla Fri Hwy Inc Inst Jan Jr Jul Jun Ln Ltd Mar Mass Mich Minn Mon Natl Nov Oct Okla Plc
    Proc Pty Rd Sat Sep Sept Soc Sq Sr Sun Tenn Tex Thu Thur Thurs Tue Tues Univ Wed Wis"""
_NOUN_ABBREVIATIONS = """al alg app apt art arts avg bk cap ch chap chs cit cl col cols cor def
    dept diam div doz ed edn eds eq eqn eqns eqs est etc ex ext ff fig figs fl fn fol ft gal
    govt hr hrs ibid illus intl lb lbs lem loc max mfg min mins misc mo mph no nos nr op orig oz
    p par para paras pl pop pp prop pt pts qt ref refs reg repr resp rev rm sched sec secs sect
    seq ser sq ss subsec supp suppl tab tbl tbsp tel thm trans tsp ver vol vols wk wt yd yds yr
    yrs"""
_SPEECH_VERBS = """add admit agree announce answer argue ask bark bawl beg begin bellow blurt
    boom breathe call challenge chant chirp chuckle command comment complain conclude confess
    continue counter croak cry declare demand drawl echo enquire exclaim explain falter gasp
    giggle groan growl grumble grunt hiss holler howl implore inquire insist interject interrupt
    jeer joke laugh moan mumble murmur muse mutter observe offer order pant persist plead press
    promise prompt protest query question quip rasp recall rejoin remark repeat reply respond
    retort roar say scoff scold scream screech shout shriek sigh snap snarl sneer snort sob
    splutter sputter squeak squeal stammer suggest tease tell think thunder urge venture wail
    warn whimper whine whisper wonder write yell yelp"""


def generate_entries() -> Iterator[LexiconEntry]:
    """Yields the entries of the lexicon: the inflected forms, then the abbreviations."""
    yield from _generate_inflections()
    yield from _generate_abbreviations()


def write_lexicon(path: Path) -> Path:
    """Writes the lexicon to `path` as tab-separated values, and returns `path`."""
    path.write_bytes("".join("\t".join(entry) + "\n" for entry in generate_entries()).encode())
    return path


def _generate_inflections() -> Iterator[LexiconEntry]:
    table_path = Path(str(metadata.distribution("lemminflect").locate_file(_INFLECTION_TABLE)))
    speech_verbs = set(_SPEECH_VERBS.split())
    for line in gzip.decompress(table_path.read_bytes()).decode().splitlines():
        lemma, category, *cells = line.split(",")
        if category not in _PARADIGMS or (category == "noun" and not lemma.islower()):
            continue
        upos, column_features = _PARADIGMS[category]
        if category == "verb":
            cells[1] = cells[1] or cells[0]  # the table omits a participle that equals the past
        for cell, feats in zip_longest([lemma, *cells], column_features):
            is_speech_verb = upos == "VERB" and lemma in speech_verbs and "Fin" in feats
            entry_feats = f"{feats}|{SPEECH_VERB}" if is_speech_verb else feats
            for form in filter(None, cell.split("/")):
                # The table lists a mass noun as its own plural.
                if form != lemma or feats != "Number=Plur":
                    yield LexiconEntry(form, lemma, upos, entry_feats)


def _generate_abbreviations() -> Iterator[LexiconEntry]:
    for stems, upos, feats in (
        (_TITLE_ABBREVIATIONS, "PROPN", f"Abbr=Yes|{NEVER_FINAL}"),
        (_CONNECTIVE_ABBREVIATIONS, "ADV", f"Abbr=Yes|{NEVER_FINAL}"),
        (_NAME_ABBREVIATIONS, "PROPN", "Abbr=Yes"),
        (_NOUN_ABBREVIATIONS, "NOUN", "Abbr=Yes"),
    ):
        yield from (LexiconEntry(f"{stem}.", f"{stem}.", upos, feats) for stem in stems.split())


if __name__ == "__main__":
    write_lexicon(Path(sys.argv[1]))
