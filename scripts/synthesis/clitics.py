"""Builds verb phrases with clitic pronouns."""

from scripts.synthesis.phrases import (
    Node,
    Phrase,
    attach_phrase,
    merge_into_token,
)
from scripts.synthesis.source import VerbUsage


def build_verb_phrase(
    usage: VerbUsage, verb: Node, clitics: Phrase, token_form: str | None = None
) -> Phrase:
    """Joins `verb`, `clitics` and the complements of `usage`.

    Args:
        usage: The source of the complements. Its object is omitted if a clitic is the object.
        verb: The inflected verb.
        clitics: The words that follow `verb` and depend on it.
        token_form: The multiword token for `verb` and `clitics`, or None for separate tokens.

    Returns:
        The verb phrase.
    """
    for clitic in clitics:
        clitic.head = verb
    phrase = [verb, *clitics]
    if token_form:
        merge_into_token(phrase, token_form)
    if all(clitic.deprel != "obj" for clitic in clitics):
        phrase += attach_phrase(usage.direct_object, verb)
    return phrase + attach_phrase(usage.oblique, verb)
