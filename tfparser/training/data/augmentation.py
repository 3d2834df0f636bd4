"""Creates variants of training sentences by respelling and by subtree grafting.

Grafting deletes a subtree, or replaces it with one that has the same relation and direction. The
result may be meaningless, but its tree is correct. On a tiny treebank, this prevents the network
from memorizing the sentences.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from tfparser.text.sentence import Sentence
from tfparser.text.word import Word

_OPTIONAL_RELATIONS = {"acl", "advcl", "advmod", "amod", "appos", "conj", "nmod", "nummod", "obl"}
_DELETION_PROBABILITY = 0.3  # for a subtree with an optional relation
_WORDS_PER_GRAFT = 6


class Subtree(NamedTuple):
    """A word and all of its descendants, which form a contiguous span."""

    root: Word
    words: list[Word]

    @property
    def attachment(self) -> tuple[str, bool]:
        """The root's relation, and whether the root precedes its head."""
        return self.root.deprel, self.root.id < (self.root.head or 0)


class Grafter:
    """Replaces subtrees of a sentence with subtrees of `sentences`."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self._subtrees = defaultdict(list)  # by attachment
        for sentence in sentences:
            for subtree in _find_subtrees(sentence):
                self._subtrees[subtree.attachment].append(subtree)

    def graft_sentence(self, sentence: Sentence, rng: np.random.Generator) -> Sentence:
        """Returns a variant of `sentence`, whose edits are sampled with `rng`."""
        for _ in range(1 + len(sentence) // _WORDS_PER_GRAFT):
            candidates = [
                subtree
                for subtree in _find_subtrees(sentence)
                if subtree.attachment in self._subtrees
            ]
            if not candidates:
                break
            target = candidates[rng.integers(len(candidates))]
            replacements = self._subtrees[target.attachment]
            is_optional = target.root.relation in _OPTIONAL_RELATIONS
            if is_optional and rng.random() < _DELETION_PROBABILITY:
                replacement = None
            else:
                replacement = replacements[rng.integers(len(replacements))]
            sentence = _replace_subtree(sentence, target, replacement)
        return sentence


def _find_subtrees(sentence: Sentence) -> Iterator[Subtree]:
    """Skips the whole tree, and punctuation, whose marks are not interchangeable."""
    if not sentence.has_all_heads:
        return
    subtree_ids: dict[int, list[int]] = {word.id: [] for word in sentence.words}
    for word in sentence.words:
        ancestor_id = word.id
        while ancestor_id:
            subtree_ids[ancestor_id].append(word.id)
            ancestor_id = sentence.words[ancestor_id - 1].head or 0
    for word in sentence.words:
        ids = subtree_ids[word.id]
        is_contiguous = ids[-1] - ids[0] < len(ids)
        if word.head and word.relation != "punct" and is_contiguous:
            yield Subtree(word, sentence.words[ids[0] - 1 : ids[-1]])


def _replace_subtree(sentence: Sentence, target: Subtree, replacement: Subtree | None) -> Sentence:
    first_id, last_id = target.words[0].id, target.words[-1].id
    length_change = len(replacement.words if replacement else []) - len(target.words)

    def shift_head(head: int | None) -> int | None:
        return head + length_change if head and head > last_id else head

    words = [replace(word, head=shift_head(word.head)) for word in sentence.words]
    inserted_words = []
    if replacement:
        offset = first_id - replacement.words[0].id
        for word in replacement.words:
            is_root = word is replacement.root
            head = shift_head(target.root.head) if is_root else (word.head or 0) + offset
            inserted_words.append(replace(word, head=head))
    words[first_id - 1 : last_id] = inserted_words
    for word_id, word in enumerate(words, 1):
        word.id = word_id
    return Sentence(words)


def respell_sentence(sentence: Sentence, rng: np.random.Generator) -> Sentence:
    """Returns `sentence` in upper or lower case or without final punctuation, as `rng` selects."""
    *words, last_word = sentence.words
    is_removable = (
        last_word.head
        and last_word.relation == "punct"
        and all(word.head != last_word.id for word in words)
    )
    if is_removable and rng.random() < 0.5:
        return Sentence(words)
    change_case = str.upper if rng.random() < 0.5 else str.lower
    return Sentence([replace(word, form=change_case(word.form)) for word in sentence.words])
