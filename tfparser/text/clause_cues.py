"""The function words that determine a clause's polarity and modality.

They supplement `Polarity`, `PronType` and `Mood`, which many treebanks and models omit.
"""

import re
from dataclasses import dataclass, fields
from functools import cache, cached_property

from tfparser.text.clause_cue_lists import AMBIGUOUS_WORDS, CUES_BY_LANGUAGE

type Words = frozenset[str]


@dataclass(frozen=True)
class ClauseCues:
    """The cue words of one language.

    Attributes:
        negators: Negative adverbs, particles, auxiliaries and subordinators: "not", "never".
        negative_quantifiers: Negative pronouns and determiners: "nobody", "no".
        negative_conjunctions: "neither", "nor".
        negative_prefixes: Negators that are attached to a verb's form, and not to its lemma.
        positive_idioms: Expressions whose negator negates no clause: "not only".
        restrictors: Words that turn a negator into "only": French "que", Japanese "しか".
        adversatives: Conjunctions that end the scope of a negation: "but".
        disjunctions: Conjunctions that extend it: "or".
        negating_verbs: Verbs that negate their open complement: "fail", "refuse".
        implicative_verbs: Verbs that determine the truth of their open complement: "manage".
        modals: Modal and future auxiliaries, and epistemic adverbs.
        modal_idioms: Modal expressions of several words.
        negative_idioms: Those of `modal_idioms` that also negate their clause.
        conditionals: Conditional subordinators and auxiliaries: "if", "would".
        evidentials: Adverbs and adpositions that attribute a clause to a source: "allegedly".
        speech_verbs: Verbs that report a clause to which they are attached by `parataxis`.
        agent_markers: The adpositions of a passive's agent, where it may lack `obl:agent`.
        passive_auxiliaries: Auxiliaries of the passive that lack `aux:pass`.
        topic_markers: Particles that are attached as `case`, and are not adpositions.
        coverbs: Adpositions that are often parsed as verbs.
    """

    negators: Words = frozenset()
    negative_quantifiers: Words = frozenset()
    negative_conjunctions: Words = frozenset()
    negative_prefixes: Words = frozenset()
    positive_idioms: Words = frozenset()
    restrictors: Words = frozenset()
    adversatives: Words = frozenset()
    disjunctions: Words = frozenset()
    negating_verbs: Words = frozenset()
    implicative_verbs: Words = frozenset()
    modals: Words = frozenset()
    modal_idioms: Words = frozenset()
    negative_idioms: Words = frozenset()
    conditionals: Words = frozenset()
    evidentials: Words = frozenset()
    speech_verbs: Words = frozenset()
    agent_markers: Words = frozenset()
    passive_auxiliaries: Words = frozenset()
    topic_markers: Words = frozenset()
    coverbs: Words = frozenset()

    @cached_property
    def idiom_pattern(self) -> re.Pattern[str]:
        """Matches the longest idiom in lowercase text without spaces."""
        idioms = sorted(self.positive_idioms | self.modal_idioms, key=len, reverse=True)
        return re.compile("|".join(map(re.escape, idioms)) or "(?!)")


@cache
def get_clause_cues(language: str | None) -> ClauseCues:
    """Returns the cues of `language`, which are empty for a language that has no list.

    For `None`, as in a CoNLL-U file, it returns the unambiguous cues of all languages.
    """
    tables = [table for code, table in CUES_BY_LANGUAGE.items() if language in (code, None)]
    excluded_words = AMBIGUOUS_WORDS if language is None else frozenset()
    words_by_field = {
        field.name: frozenset(" ".join(table.get(field.name, "") for table in tables).split())
        for field in fields(ClauseCues)
    }
    return ClauseCues(**{name: words - excluded_words for name, words in words_by_field.items()})
