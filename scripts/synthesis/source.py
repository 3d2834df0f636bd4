"""Extracts reusable phrases from gold sentences, and fills sentence templates with them."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from scripts.synthesis.phrases import (
    Node,
    Phrase,
    capitalize_phrase,
    convert_to_phrase,
    copy_phrase,
    decapitalize_phrase,
    get_root,
    get_subtree,
    has_complete_tokens,
)
from tfparser import Sentence
from tfparser.text.word import BLANK

_MAX_SOURCE_SENTENCES = 9000
_MAX_CLAUSE_WORDS = 11
_MAX_COMPLEMENT_WORDS = 4
_SAMPLING_ROUNDS = 4
_UNSPACED_LANGUAGES = ("ja", "zh")
_OPTIONAL_RELATIONS = ("acl", "advcl", "appos", "cc", "conj", "discourse", "parataxis", "punct")


@dataclass
class VerbUsage:
    """An occurrence of a verb, with its direct object and one oblique if they are short."""

    verb: Node
    dependents: Phrase
    direct_object: Phrase
    oblique: Phrase

    @property
    def is_transitive(self) -> bool:
        return any(node.deprel == "obj" for node in self.dependents)

    @property
    def is_reflexive(self) -> bool:
        return any(node.form.lower() in ("se", "si", "s'", "się") for node in self.dependents)


class PhraseSource:
    """Samples phrases from the gold sentences of one language."""

    def __init__(self, language: str, sentences: Sequence[Sentence], rng: random.Random) -> None:
        self.language, self.rng = language, rng
        self.trees = [
            convert_to_phrase(sentence)
            for sentence in sentences[:_MAX_SOURCE_SENTENCES]
            if sentence.has_all_heads and BLANK not in sentence.get_column("lemma")
        ]

    @cached_property
    def clauses(self) -> list[Phrase]:
        """Short main clauses without punctuation. Callers must copy them before editing."""
        return list(filter(None, map(self._extract_clause, self.trees)))

    @cached_property
    def _xpos_counts(self) -> dict[tuple[str, str], Counter[str]]:
        counts = defaultdict[tuple[str, str], Counter[str]](Counter)
        for tree in self.trees[:1000]:  # Later treebanks may have another tag set.
            for node in tree:
                counts[node.form.lower(), node.upos][node.xpos] += 1
        return dict(counts)

    def sample_clause(self) -> Phrase:
        """Returns a copy of a random clause."""
        return copy_phrase(self.rng.choice(self.clauses))

    def iterate_clauses(self) -> Iterator[Phrase]:
        """Yields copies of all clauses in random order, several times over."""
        for _ in range(_SAMPLING_ROUNDS):
            yield from map(copy_phrase, self.rng.sample(self.clauses, len(self.clauses)))

    def iterate_verbs(self) -> Iterator[VerbUsage]:
        """Yields one random usage of each verb lemma, several times over."""
        usages_by_lemma = defaultdict(list)
        for tree in self.trees if self.clauses else ():
            for node in tree:
                if node.upos == "VERB" and node.lemma.isalpha() and node.lemma.islower():
                    usages_by_lemma[node.lemma].append((tree, node))
        for _ in range(_SAMPLING_ROUNDS):
            for lemma in self.rng.sample(list(usages_by_lemma), len(usages_by_lemma)):
                yield _extract_usage(*self.rng.choice(usages_by_lemma[lemma]))

    def fill_template(self, template: str, **slots: Phrase) -> Phrase:
        """Builds a capitalized sentence from `template`.

        Args:
            template: Items separated by spaces. An item is `form/lemma/UPOS/FEATS/head/deprel`,
                `{slot}/head/deprel`, or `mark/head` for punctuation. `head` is the 1-based index
                of an item, or 0. A leading `~` removes the space before the item.
            **slots: The phrase for each slot. It is modified and becomes part of the result.

        Returns:
            The nodes of the sentence.
        """
        is_spaced = self.language not in _UNSPACED_LANGUAGES
        parts: list[Phrase] = []
        attachments = []
        for item in template.split():
            form, *fields = item.removeprefix("~").split("/")
            if len(fields) == 1:
                fields = [form, "PUNCT", BLANK, fields[0], "punct"]
            if form.startswith("{"):
                part = slots[form.strip("{}")]
            else:
                part = [self.create_node(form, *fields[:3])]
            if parts:
                parts[-1][-1].space_after = is_spaced and not item.startswith("~")
            parts.append(part)
            attachments.append((get_root(part), int(fields[-2]), fields[-1]))
        for root, head_index, deprel in attachments:
            root.head = attachments[head_index - 1][0] if head_index else None
            root.deprel = deprel
        phrase = [node for part in parts for node in part]
        return capitalize_phrase(phrase) if is_spaced else phrase

    def create_node(self, form: str, lemma: str, upos: str, feats: str = BLANK) -> Node:
        """Returns a node with the XPOS that the treebank uses most for `form` and `upos`."""
        counts = self._xpos_counts.get((form.lower(), upos))
        return Node(form, lemma, upos, feats, xpos=counts.most_common(1)[0][0] if counts else BLANK)

    def _extract_clause(self, tree: Phrase) -> Phrase | None:
        root = get_root(tree)
        # Japanese clauses depend on formal nouns, so removing one leaves an ungrammatical rest.
        removable = ("punct",) if self.language == "ja" else _OPTIONAL_RELATIONS
        if self.language == "ja" and any(node.upos == "PUNCT" for node in tree[:-1]):
            return None
        if tree[-1].form not in ".。" or any("-" in node.form[0] for node in tree):
            return None

        def is_retained(node: Node | None) -> bool:
            while node and node.relation not in removable:
                node = node.head
            return node is None

        nodes = list(filter(is_retained, tree))
        relations = {node.relation for node in nodes if node.head is root}
        is_predicate = root.upos in ("VERB", "ADJ") or "cop" in relations
        if not (is_predicate and 3 <= len(nodes) <= _MAX_CLAUSE_WORDS):
            return None
        if not has_complete_tokens(nodes) or (self.language != "ja" and "nsubj" not in relations):
            return None
        if relations & {"ccomp", "csubj"} or nodes[-1].upos in ("ADP", "DET"):
            return None
        clause = copy_phrase(nodes)
        next_nodes = dict(pairwise(tree))
        for copy, node, next_node in zip(clause, nodes, [*nodes[1:], None], strict=True):
            if next_nodes.get(node) is not next_node:
                copy.space_after = self.language not in _UNSPACED_LANGUAGES
        return clause if self.language in _UNSPACED_LANGUAGES else decapitalize_phrase(clause)


def _extract_usage(tree: Phrase, verb: Node) -> VerbUsage:
    complements: dict[str, Phrase] = {"obj": [], "obl": []}
    for node in tree[tree.index(verb) + 1 :]:
        if node.head is verb and node.relation in complements and node.upos in ("NOUN", "PROPN"):
            subtree = get_subtree(tree, node)
            if len(subtree) > _MAX_COMPLEMENT_WORDS:
                modifiers = ("case", "det", "amod", "nummod")
                subtree = [
                    member
                    for member in subtree[: subtree.index(node) + 1]
                    if member is node or (member.head is node and member.relation in modifiers)
                ]
            is_valid = has_complete_tokens(subtree) and node.deprel != "obl:agent"
            if is_valid and all(member.upos not in ("PUNCT", "SYM") for member in subtree):
                complement = copy_phrase(subtree)
                complement[-1].space_after = True
                complements[node.relation] = complements[node.relation] or complement
    dependents = [node for node in tree if node.head is verb]
    return VerbUsage(verb, dependents, complements["obj"], complements["obl"])
