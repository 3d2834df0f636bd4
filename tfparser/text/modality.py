"""Determines whether a sentence asserts a clause as a fact."""

from collections.abc import Iterator
from typing import Literal, get_args

from tfparser.text.clause_graph import MAX_DEPTH, ClauseGraph, is_cue
from tfparser.text.word import Word

Modality = Literal["question", "conditional", "reported", "modal"]  # in order of precedence

_MODALITIES = get_args(Modality)
_QUESTION_MARKS = frozenset("?？¿؟")


def get_modality(graph: ClauseGraph, clause: Word) -> Modality | None:
    """Returns the modality of `clause` in `graph`, or `None` if it is asserted as a fact."""
    modalities = set(_iterate_modalities(graph, clause))
    return next((modality for modality in _MODALITIES if modality in modalities), None)


def _iterate_modalities(graph: ClauseGraph, clause: Word) -> Iterator[Modality]:
    """Yields the modalities of `clause`, and of the clauses that have scope over it."""
    cues, shares_verb = graph.cues, True
    for _ in range(MAX_DEPTH):
        if shares_verb:
            yield from _iterate_verbal_modalities(graph, clause)
        yield from _iterate_clausal_modalities(graph, clause)
        if not (parent := graph.get_parent(clause)):
            return
        match clause.relation:
            case "conj":
                shares_verb = shares_verb and graph.shares_auxiliaries(clause)
            case "xcomp":
                shares_verb = True
                if not is_cue(parent, cues.implicative_verbs):
                    yield "modal"
            case "ccomp":
                yield "modal" if is_cue(parent, cues.modals) else "reported"
            case "csubj":  # as in "It is possible that"
                yield "reported" if is_cue(parent, cues.speech_verbs) else "modal"
            case "parataxis" if is_cue(parent, cues.speech_verbs):
                yield "reported"
            case "advcl" | "parataxis":
                shares_verb = False
            case "acl" if _is_content_clause(graph, clause):
                yield "reported"
                return
            case _:  # A relative clause is presupposed.
                return
        clause = parent


def _is_content_clause(graph: ClauseGraph, clause: Word) -> bool:
    """Returns whether the `acl` `clause` is like that in "the claim that Al ate it"."""
    markers = [word for word in graph.get_children(clause, "mark") if word.id < clause.id]
    return clause.deprel == "acl" and bool(markers and graph.get_children(clause, "nsubj"))


def _iterate_verbal_modalities(graph: ClauseGraph, clause: Word) -> Iterator[Modality]:
    """Yields the modalities of the verb of `clause`, its auxiliaries and its adverbs."""
    cues = graph.cues
    auxiliaries = graph.get_children(clause, "aux", "cop")
    for word in (clause, *auxiliaries):
        if "Mood=Cnd" in word.feats:
            yield "conditional"
        if "Tense=Fut" in word.feats or "Mood=Imp" in word.feats or "Mood=Pot" in word.feats:
            yield "modal"
    for word in graph.get_children(clause, "aux", "advmod", "mark"):
        is_passive_auxiliary = word.deprel == "aux:pass" or (
            word.lemma == "werden" and "VerbForm=Part" in clause.feats
        )
        if idiom := graph.idioms.get(word.id):
            if idiom in cues.modal_idioms:
                yield "modal"
        elif word.relation == "aux" and is_cue(word, cues.conditionals):
            yield "conditional"
        elif is_cue(word, cues.modals) and not is_passive_auxiliary:
            yield "modal"


def _iterate_clausal_modalities(graph: ClauseGraph, clause: Word) -> Iterator[Modality]:
    """Yields the modalities that also have scope over the conjuncts of `clause`."""
    cues = graph.cues
    if any(_QUESTION_MARKS.intersection(word.form) for word in graph.get_children(clause, "punct")):
        yield "question"
    conditions = graph.get_children(clause, "advcl")
    if clause.relation != "ccomp":  # "asked if" is not a condition.
        conditions.append(clause)
    for condition in conditions:
        markers = graph.get_children(condition, "mark")
        markers += [word for word in graph.get_children(condition, "aux") if word.id > condition.id]
        if any(is_cue(word, cues.conditionals) and word.id not in graph.idioms for word in markers):
            yield "conditional"
    if graph.has_child_cue(clause, cues.evidentials, "advmod", "aux"):
        yield "reported"
    if any(is_source(graph, word) for word in graph.get_children(clause, "obl", "parataxis")):
        yield "reported"
    for word in graph.get_children(clause, "parataxis"):
        if is_cue(word, cues.speech_verbs) and not graph.get_children(word, "obj", "ccomp"):
            yield "reported"


def is_source(graph: ClauseGraph, word: Word) -> bool:
    """Returns whether `word` is the source of its clause, as in "according to Reuters"."""
    return any(
        is_cue(marker, graph.cues.evidentials)
        or graph.format_markers([marker]) in graph.cues.evidentials
        for marker in graph.get_children(word, "case")
    )
