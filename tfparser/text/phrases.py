"""Extracts noun phrases, using only UD relations and part-of-speech tags."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tfparser.text.word import ChildrenByHead, Word, collect_subtree, group_by_head

if TYPE_CHECKING:  # `Sentence` imports this module.
    from tfparser.text.sentence import Sentence

_NOMINAL_TAGS = ("NOUN", "PROPN", "PRON")
_AMOUNT_TAGS = ("NUM", "SYM")  # The head of "$5" and "45%" is the symbol.
_NOMINAL_RELATIONS = ("nsubj", "obj", "iobj", "obl", "nmod", "appos", "conj", "xcomp", "root")
_NAME_RELATIONS = ("compound", "flat", "amod")
_MAX_NAME_DEPTH = 50
_CLAUSE_RELATIONS = ("acl", "advcl", "parataxis")
# The labels of the dependents that belong to a base noun phrase.
NOUN_PHRASE_LABELS = tuple("det amod nummod clf compound flat fixed goeswith nmod:poss".split())


@dataclass(frozen=True, repr=False)
class Phrase:
    """A contiguous sequence of words with one head.

    Attributes:
        sentence: The sentence that contains the phrase.
        words: The words, in sentence order.
        root: The word that dominates the others.
    """

    sentence: Sentence
    words: list[Word]
    root: Word

    @classmethod
    def from_root(
        cls, root: Word, sentence: Sentence, children: ChildrenByHead, labels: Collection[str]
    ) -> Phrase:
        """Builds the longest contiguous phrase that `root` heads.

        Args:
            root: The head of the phrase.
            sentence: The sentence that contains `root`.
            children: The dependents of each word of `sentence`, by head id.
            labels: The labels or relations of the dependents of `root` to include.

        Returns:
            The phrase, without subordinate clauses or punctuation at its boundaries.
        """
        is_amount = root.upos in _AMOUNT_TAGS
        if is_amount and all(word.relation != "cop" for word in children[root.id]):
            labels = (*labels, "advmod")  # as in "about $5"

        def is_included(word: Word) -> bool:
            if word.head == root.id:
                if word.relation == "advmod" and "Polarity=Neg" in word.feats:
                    return False
                return word.relation in labels or word.deprel in labels or word.relation == "punct"
            return word.relation not in _CLAUSE_RELATIONS

        included = {word.id: word for word in collect_subtree(root, children, is_included)}
        first_id = last_id = root.id
        while first_id - 1 in included:
            first_id -= 1
        while last_id + 1 in included:
            last_id += 1
        content_ids = [
            word_id
            for word_id in range(first_id, last_id + 1)
            if included[word_id].relation != "punct" or word_id == root.id
        ]
        return cls(sentence, sentence.words[content_ids[0] - 1 : content_ids[-1]], root)

    @property
    def text(self) -> str:
        """The text of the phrase, with its original spacing."""
        return self.sentence.get_span_text(self.words[0].id, self.words[-1].id)

    @property
    def start(self) -> int | None:
        """The start offset in the raw text, or `None` for input that was already tokenized."""
        return self.words[0].start

    @property
    def end(self) -> int | None:
        """The end offset in the raw text, or `None` for input that was already tokenized."""
        return self.words[-1].end

    def __iter__(self) -> Iterator[Word]:
        return iter(self.words)

    def __len__(self) -> int:
        return len(self.words)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"Phrase({self.text[:60]!r})"


def extract_noun_phrases(sentence: Sentence) -> list[Phrase]:
    """Returns the base noun phrases of `sentence`, in order. They do not overlap."""
    children, phrases = group_by_head(join_ampersand_names(sentence.words)), []
    covered_ids: set[int] = set()
    queue = [*children[0], *children[None]]
    for word in queue:  # Breadth-first, so that a phrase precedes those nested in it.
        queue += children[word.id]
        if word.id not in covered_ids and _is_nominal(word, children):
            root = sentence.words[word.id - 1]
            phrases.append(Phrase.from_root(root, sentence, children, NOUN_PHRASE_LABELS))
            covered_ids.update(member.id for member in phrases[-1].words)
    return sorted(phrases, key=lambda phrase: phrase.root.id)


def _is_nominal(word: Word, children: ChildrenByHead) -> bool:
    """Returns whether `word` is a noun, a pronoun, or the head of an amount."""
    if word.upos not in _AMOUNT_TAGS:
        return word.upos in _NOMINAL_TAGS
    has_number = any(member.upos == "NUM" for member in (word, *children[word.id]))
    return has_number and word.relation in _NOMINAL_RELATIONS


def join_ampersand_names(words: list[Word]) -> list[Word]:
    """Reattaches the parts of each name such as "Smith & Sons", which UD annotates as conjuncts.

    Args:
        words: The words of a sentence. They are not modified.

    Returns:
        Copies in which each `&` between capitalized words, and the name after it, are `flat`
        dependents. Without such a name, it returns `words` itself.
    """
    ampersand_ids = [
        word.id
        for left, word, right in zip(words, words[1:], words[2:], strict=False)
        if word.form in ("&", "＆") and left.form[:1].isupper() and right.form[:1].isupper()
    ]
    if ampersand_ids:
        words = [word.copy() for word in words]
    for ampersand_id in ampersand_ids:
        left_word, ampersand, right_word = words[ampersand_id - 2 : ampersand_id + 1]
        left_head = _find_name_head(left_word, words, range(1, ampersand_id))
        right_head = _find_name_head(right_word, words, range(ampersand_id + 1, len(words) + 1))
        left_ancestors = _list_ancestor_ids(left_head, words)
        if ampersand_id in left_ancestors:
            continue
        head, dependent = left_head, right_head
        if right_head.id in left_ancestors:
            head, dependent = right_head, left_head
        for word in (ampersand, dependent):
            word.head, word.deprel = head.id, "flat"
    return words


def _find_name_head(word: Word, words: list[Word], allowed_ids: range) -> Word:
    """Returns the highest capitalized word among `allowed_ids` of the name that contains `word`."""
    for head_id in _list_ancestor_ids(word, words):
        head = words[head_id - 1]
        is_name_part = word.relation in _NAME_RELATIONS and head.form[:1].isupper()
        if not is_name_part or head_id not in allowed_ids:
            break
        word = head
    return word


def _list_ancestor_ids(word: Word, words: list[Word]) -> list[int]:
    ancestor_ids: list[int] = []
    while word.head and 0 < word.head <= len(words) and len(ancestor_ids) < _MAX_NAME_DEPTH:
        ancestor_ids.append(word.head)
        word = words[word.head - 1]
    return ancestor_ids
