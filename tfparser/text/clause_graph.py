"""Indexes a sentence's basic tree, enhanced graph and cue words for the analysis of its clauses."""

from collections import defaultdict
from collections.abc import Collection
from itertools import accumulate
from operator import attrgetter
from typing import TYPE_CHECKING

from tfparser.text.clause_cues import get_clause_cues
from tfparser.text.columns import WordStore
from tfparser.text.enhanced import compute_enhanced_edges
from tfparser.text.phrases import join_ampersand_names
from tfparser.text.word import Word, group_by_head

if TYPE_CHECKING:  # `Sentence` imports this module.
    from tfparser.text.sentence import Sentence

MAX_DEPTH = 50  # The longest chain of clauses that inherit a polarity or a modality.


def is_cue(word: Word, cues: Collection[str]) -> bool:
    """Returns whether the lowercase form or lemma of `word` is among `cues`.

    Of a Korean lemma, which joins the word's morphemes by `+`, the first one is compared.
    """
    return word.form.lower() in cues or word.lemma.lower().partition("+")[0] in cues


class ClauseGraph:
    """A normalized copy of a sentence's tree, and the enhanced graph of that copy.

    The graph always has UD's default conventions, so DEPS is ignored. A clause is given by its
    head word.

    Attributes:
        words: The copies of the words.
        cues: The cue words of the sentence's language.
        children: The basic dependents, by head id.
        idioms: The idiom that contains a word, by word id.
    """

    def __init__(self, sentence: Sentence) -> None:
        self.cues = get_clause_cues(sentence.language)
        self.words = [word.copy() for word in join_ampersand_names(sentence.words)]
        for word in self.words:
            if not 0 <= (word.head or 0) <= len(self.words):
                word.head = None
        if self.cues.coverbs:
            self._convert_coverbs()
        self.children = group_by_head(self.words)
        self._children_by_relation = defaultdict[int | None, dict[str, list[Word]]](dict)
        for word in self.words:
            self._children_by_relation[word.head].setdefault(word.relation, []).append(word)
        self.idioms = self._find_idioms()
        store = WordStore()
        store.words = self.words
        self._edges = compute_enhanced_edges(store)
        # Each entry is a relation, with the dependent and the full label.
        self._dependents = defaultdict[int, list[tuple[str, tuple[Word, str]]]](list)
        for word, edges in zip(self.words, self._edges, strict=True):
            for head_id, label in edges:
                self._dependents[head_id].append((label.partition(":")[0], (word, label)))

    def list_clause_candidates(self) -> list[Word]:
        """Returns the words that have enhanced dependents, or may share a first conjunct's."""
        return [
            word for word in self.words if word.id in self._dependents or word.relation == "conj"
        ]

    def get_parent(self, word: Word) -> Word | None:
        """Returns the basic head of `word`."""
        return self.words[word.head - 1] if word.head else None

    def get_children(self, head: Word, *relations: str) -> list[Word]:
        """Returns the basic dependents of `head` that have one of `relations`."""
        if not (groups := self._children_by_relation.get(head.id)):
            return []
        children = [word for name in relations if name in groups for word in groups[name]]
        return sorted(children, key=attrgetter("id")) if len(children) > 1 else children

    def get_dependents(self, head: Word, *relations: str) -> list[tuple[Word, str]]:
        """Returns the enhanced dependents of `head` that have one of `relations`, with labels."""
        return [
            edge for relation, edge in self._dependents.get(head.id, ()) if relation in relations
        ]

    def get_enhanced_head(self, word: Word, relation: str) -> Word | None:
        """Returns the first head to which the enhanced graph attaches `word` by `relation`."""
        for head_id, label in self._edges[word.id - 1]:
            if head_id and label.partition(":")[0] == relation:
                return self.words[head_id - 1]
        return None

    def get_first_conjunct(self, word: Word) -> Word | None:
        """Returns the first conjunct if `word` is a later one, and otherwise `None`."""
        is_later_conjunct = word.relation == "conj" and (word.head or 0) < word.id
        return self.get_parent(word) if is_later_conjunct else None

    def has_child_cue(self, head: Word, cues: Collection[str], *relations: str) -> bool:
        """Returns whether a basic dependent of `head` with one of `relations` is among `cues`."""
        children = self.get_children(head, *relations)
        return bool(children) and any(is_cue(word, cues) for word in children)

    def shares_auxiliaries(self, conjunct: Word) -> bool:
        """Returns whether the first conjunct's auxiliaries govern `conjunct`: "can buy or sell"."""
        first_conjunct = self.get_first_conjunct(conjunct)
        if not first_conjunct or self.get_children(conjunct, "nsubj", "csubj", "aux", "cop"):
            return False
        return "VerbForm=Fin" not in conjunct.feats and bool(
            self.get_children(first_conjunct, "aux", "cop")
        )

    def is_antecedent(self, word: Word, clause: Word) -> bool:
        """Returns whether `word` dominates `clause` in the basic tree."""
        ancestor: Word | None = clause
        for _ in range(MAX_DEPTH):
            if not ancestor or (ancestor := self.get_parent(ancestor)) is word:
                break
        return ancestor is word

    def format_markers(self, markers: list[Word]) -> str:
        """Returns the lowercase text of `markers` and their `fixed` parts: "because of"."""
        words = [
            word for marker in markers for word in (marker, *self.get_children(marker, "fixed"))
        ]
        text = ""
        for word, next_word in zip(words, [*words[1:], None], strict=False):
            is_joined = next_word and next_word.id == word.id + 1 and "SpaceAfter=No" in word.misc
            is_elided = not is_joined and word.form.endswith(("'", "’")) and word.lemma != "_"
            text += (word.lemma if is_elided else word.form) + ("" if is_joined else " ")
        return text.strip().lower()

    def _convert_coverbs(self) -> None:
        """Reattaches a coverb as the `case` of its object, which becomes an `obl`."""
        for word in self.words:
            coverb = self.get_parent(word)
            if word.relation != "obj" or not coverb or coverb.form not in self.cues.coverbs:
                continue
            if coverb.relation in ("advcl", "acl") and (coverb.head or 0) > word.id:
                word.head, word.deprel = coverb.head, "obl"
                coverb.head, coverb.deprel = word.id, "case"

    def _find_idioms(self) -> dict[int, str]:
        forms = [word.form.lower() for word in self.words]
        idioms: dict[int, str] = {}
        if not (matches := list(self.cues.idiom_pattern.finditer("".join(forms)))):
            return idioms
        offsets = accumulate(map(len, forms), initial=0)
        indices_by_offset = {offset: index for index, offset in enumerate(offsets)}
        for match in matches:
            start, end = map(indices_by_offset.get, match.span())
            if start is not None and end is not None:
                idioms |= dict.fromkeys(range(start + 1, end + 1), match[0])
        return idioms
