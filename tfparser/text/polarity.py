"""Determines whether a clause is negated, from UD's features and the language's cue words."""

from tfparser.text.clause_graph import MAX_DEPTH, ClauseGraph, is_cue
from tfparser.text.word import BLANK, Word

_MARKER_RELATIONS = ("advmod", "aux", "cop", "mark", "neg", "cc", "dep")
_MAX_CORRELATIVE_DISTANCE = 10
_FRENCH_CLITICS = ("ne", "n'", "n’")


def is_negated(graph: ClauseGraph, clause: Word, arguments: list[Word]) -> bool:
    """Returns whether the sentence denies that `clause` holds between `arguments`.

    Several negative words count as one, as negative concord requires. Only a verb such as "fail"
    inverts the result.

    Args:
        graph: The graph of the sentence.
        clause: The head of the clause.
        arguments: The arguments whose own negation applies. An antecedent or a clausal subject
            is ignored, since its negation belongs to another clause.
    """
    arguments = [
        word for word in arguments if word is not clause and not graph.is_antecedent(word, clause)
    ]
    arguments = [word for word in arguments if word.relation != "csubj"]
    if any(graph.has_child_cue(word, graph.cues.restrictors, "case") for word in arguments):
        return False
    has_negation = any(_is_negative_argument(graph, word) for word in arguments)
    if any(_is_contrasted(graph, word) for word in arguments):  # as in "not Beta but Gamma"
        return has_negation
    is_inverted = False
    for _ in range(MAX_DEPTH):
        has_negation = has_negation or _has_negator(graph, clause)
        if _is_in_scope_of_first_conjunct(graph, clause):
            clause = graph.get_first_conjunct(clause) or clause
        elif not _is_contrasted(graph, clause) and (
            matrix := graph.get_enhanced_head(clause, "xcomp")
        ):
            clause = matrix
            is_inverted ^= is_cue(matrix, graph.cues.negating_verbs)
            subjects = graph.get_children(matrix, "nsubj")
            has_negation |= any(_is_quantified_negatively(graph, word) for word in subjects)
        else:
            break
    return has_negation != is_inverted


def _is_contrasted(graph: ClauseGraph, word: Word) -> bool:
    return word.relation == "conj" and graph.has_child_cue(word, graph.cues.adversatives, "cc")


def _is_in_scope_of_first_conjunct(graph: ClauseGraph, clause: Word) -> bool:
    """Returns whether `clause` is like "sell" in "did not buy or sell"."""
    if not graph.get_first_conjunct(clause) or _is_contrasted(graph, clause):
        return False
    is_disjunct = graph.has_child_cue(clause, graph.cues.disjunctions, "cc")
    return graph.shares_auxiliaries(clause) or (
        is_disjunct and not graph.get_children(clause, "nsubj", "csubj", "aux", "cop")
    )


def _has_negator(graph: ClauseGraph, head: Word) -> bool:
    """Returns whether `head` or one of its function words is negative."""
    markers = graph.get_children(head, *_MARKER_RELATIONS)
    # A negator can be nested, as in "no longer".
    nested = [word for marker in markers for word in graph.get_children(marker, "advmod", "fixed")]
    negators = [word for word in (*markers, *nested) if _is_negator(graph, word)]
    if head.upos in ("VERB", "AUX") and _is_negator(graph, head):
        return True
    if any(word.form.lower() not in _FRENCH_CLITICS for word in negators):
        return not _is_followed_by_restrictor(graph, negators[-1])
    return bool(negators) and not _has_restrictor(graph, head)


def _is_followed_by_restrictor(graph: ClauseGraph, negator: Word) -> bool:
    """French "pas que" and "pas seulement" mean "not only"."""
    next_words = graph.words[negator.id : negator.id + 1]
    return any(word.upos == "ADV" and is_cue(word, graph.cues.restrictors) for word in next_words)


def _has_restrictor(graph: ClauseGraph, clause: Word) -> bool:
    """French "ne ... que" means "only"."""
    heads = [clause, *graph.get_children(clause, "obj", "obl")]
    return any(graph.has_child_cue(head, graph.cues.restrictors, "advmod") for head in heads)


def _is_negator(graph: ClauseGraph, word: Word) -> bool:
    cues = graph.cues
    if idiom := graph.idioms.get(word.id):
        return idiom in cues.negative_idioms
    if word.relation == "neg" or word.deprel.endswith(":neg") or _has_negative_feature(word):
        return True
    if word.lemma != BLANK and any(
        word.form.startswith(prefix) and not word.lemma.startswith(prefix)
        for prefix in cues.negative_prefixes
    ):
        return True
    if word.form == "ん" and word.lemma == "の":  # the nominalizer, a homograph of the negator
        return False
    if is_cue(word, cues.disjunctions):  # German "noch" is negative only after "weder".
        preceding_words = graph.words[max(word.id - _MAX_CORRELATIVE_DISTANCE, 0) : word.id]
        return any(is_cue(other, cues.negative_conjunctions) for other in preceding_words)
    return is_cue(word, cues.negators) or is_cue(word, cues.negative_conjunctions)


def _has_negative_feature(word: Word) -> bool:
    """On a noun, adjective or derived adverb, Polarity=Neg is a prefix such as "un-"."""
    is_lexical = word.upos in ("NOUN", "ADJ") or (word.upos == "ADV" and "Degree=" in word.feats)
    return "PronType=Neg" in word.feats or ("Polarity=Neg" in word.feats and not is_lexical)


def _is_quantified_negatively(graph: ClauseGraph, argument: Word) -> bool:
    """Returns whether `argument` is like "nobody" or "no ship"."""
    return any(
        word.id not in graph.idioms
        and (_has_negative_feature(word) or is_cue(word, graph.cues.negative_quantifiers))
        for word in (argument, *graph.get_children(argument, "det"))
    )


def _is_negative_argument(graph: ClauseGraph, argument: Word) -> bool:
    if _is_quantified_negatively(graph, argument) or _has_negator(graph, argument):
        return True
    first_conjunct = graph.get_first_conjunct(argument)
    if not first_conjunct or _is_contrasted(graph, argument):
        return False
    if graph.has_child_cue(first_conjunct, graph.cues.negative_conjunctions, *_MARKER_RELATIONS):
        return True
    shares_determiner = not graph.get_children(argument, "det", "nummod")  # "no cats or dogs"
    return shares_determiner and _is_quantified_negatively(graph, first_conjunct)
