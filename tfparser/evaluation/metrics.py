"""The metrics of the CoNLL 2018 shared task, and those for enhanced dependencies."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tfparser.errors import InputError
from tfparser.evaluation.alignment import ROOT_INDEX, WordTable, align_words, map_column
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, parse_enhanced_edges
from tfparser.utils.arrays import NO_INDEX, Bools, Ints

# The shared task's three lists. `punct` is in neither list of relations.
_FUNCTION_RELATIONS = frozenset("aux case cc clf cop det mark".split())
_CONTENT_RELATIONS = frozenset(
    """acl advcl advmod amod appos ccomp compound conj csubj dep discourse dislocated expl fixed
    flat goeswith iobj list nmod nsubj nummod obj obl orphan parataxis reparandum root vocative
    xcomp""".split()
)
_UNIVERSAL_FEATURES = frozenset(
    """Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood NumType Number Person
    Polarity Polite Poss PronType Reflex Tense VerbForm Voice""".split()
)

METRICS = (
    *("Tokens", "Sentences", "Words", "UPOS", "XPOS", "UFeats", "Lemmas"),
    *("UAS", "LAS", "CLAS", "MLAS", "BLEX"),
)
ENHANCED_METRICS = ("ELAS", "EULAS")  # of the IWPT 2020 shared task
VERB_LEMMAS = "VerbLemmas"  # not a metric of the shared task
_CONTENT_WORD_METRICS = ("CLAS", "MLAS", "BLEX")


@dataclass(frozen=True)
class Score:
    """The counts behind a metric. `precision`, `recall` and `f1` are in percent.

    Attributes:
        correct: The number of items on which both files agree.
        gold: The number of items in the gold file.
        system: The number of items in the system file.
    """

    correct: int
    gold: int
    system: int

    def __add__(self, other: Score) -> Score:
        return Score(
            self.correct + other.correct, self.gold + other.gold, self.system + other.system
        )

    @property
    def precision(self) -> float:
        return 100 * (self.correct / self.system) if self.system else 0.0

    @property
    def recall(self) -> float:
        return 100 * (self.correct / self.gold) if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 100 * (2 * self.correct / (self.gold + self.system)) if self.correct else 0.0


class Comparison:
    """A system's sentences, aligned with the gold ones.

    Unless stated otherwise, an array has an entry for each gold word. Gold words without a head
    or without tags are excluded from the scores that need them.

    Args:
        gold: The reference sentences.
        system: The predicted sentences, which may be segmented differently.

    Attributes:
        gold: The gold words.
        system: The system words.
        system_indices: The index of the aligned system word, or `NO_INDEX`.
        is_aligned: Whether the word is aligned.
        has_head: Whether the word has a gold head.
        has_upos: Whether the word has a gold UPOS.

    Raises:
        InputError: If the texts differ or are empty, or if a sentence has invalid heads.
    """

    def __init__(self, gold: Iterable[Sentence], system: Iterable[Sentence]) -> None:
        self.gold, self.system = WordTable(gold), WordTable(system)
        self.system_indices = align_words(self.gold, self.system)
        if not self.gold.sentences:
            raise InputError("The gold file has no sentences.")
        self.is_aligned = self.system_indices != NO_INDEX
        self.has_head = self.gold.head_indices != NO_INDEX
        self.has_upos = self.gold["upos"] != BLANK

    def compute_score(self, metric: str) -> Score:
        """Returns the counts for `metric`, from `METRICS`, `ENHANCED_METRICS` or `VERB_LEMMAS`."""
        if metric in ENHANCED_METRICS:
            return self._score_enhanced_edges(ignores_subtypes=metric == "EULAS")
        if metric == "Tokens":
            return _score_spans(self.gold.token_spans, self.system.token_spans)
        if metric == "Sentences":
            return _score_spans(self.gold.sentence_spans, self.system.sentence_spans)
        is_correct, gold_mask = self._word_metrics[metric]
        if metric == VERB_LEMMAS:  # an accuracy over gold verbs, so the system has no count
            verb_count = int(gold_mask.sum())
            return Score(int((is_correct & gold_mask).sum()), verb_count, verb_count)
        system_mask = self.find_scorable_words(gold_mask)
        if metric in _CONTENT_WORD_METRICS:
            gold_content, system_content = self._content_word_masks
            gold_mask, system_mask = gold_mask & gold_content, system_mask & system_content
        masks = (is_correct & gold_mask, gold_mask, system_mask)
        return Score(*(int(mask.sum()) for mask in masks))

    def compute_f1_scores(self, metrics: Iterable[str] | None = None) -> dict[str, float]:
        """Returns the F1 of each of `metrics`, by default of `METRICS`, to two decimals."""
        return {metric: round(self.compute_score(metric).f1, 2) for metric in metrics or METRICS}

    def find_scorable_words(self, is_annotated: Bools) -> Bools:
        """Returns a mask of the system words, less those whose gold word fails `is_annotated`."""
        return ~self.project_to_system(~is_annotated)

    def project_to_system(self, gold_mask: Bools) -> Bools:
        """Returns whether each system word is aligned with a gold word in `gold_mask`."""
        system_mask = np.zeros(len(self.system), bool)
        system_mask[self.system_indices[gold_mask & self.is_aligned]] = True
        return system_mask

    def compare_columns(self, gold_values: NDArray, system_values: NDArray) -> Bools:
        """Returns whether each of `gold_values` equals the aligned one of `system_values`."""
        return self.is_aligned & (gold_values == system_values[self.system_indices])

    @cached_property
    def has_correct_head(self) -> Bools:
        """Whether the system's head is aligned with the gold head."""
        heads = self.gold.head_indices
        expected = np.where(heads < 0, ROOT_INDEX, self.system_indices[heads.clip(0)])
        return self.compare_columns(expected, self.system.head_indices) & (expected != NO_INDEX)

    @cached_property
    def has_correct_arc(self) -> Bools:
        """Whether both the head and the relation, without its subtype, are correct."""
        has_correct_relation = self.compare_columns(self.gold.relations, self.system.relations)
        return self.has_correct_head & has_correct_relation

    @cached_property
    def _content_word_masks(self) -> list[Bools]:
        return [
            map_column(_CONTENT_RELATIONS.__contains__, table.relations, bool)
            for table in (self.gold, self.system)
        ]

    @cached_property
    def _word_metrics(self) -> dict[str, tuple[Bools, Bools]]:
        """For each metric, which words are correct and which have the gold annotation for it."""
        gold, system = self.gold, self.system
        upos_matches, xpos_matches, lemma_matches = (
            self.compare_columns(gold[name], system[name]) for name in ("upos", "xpos", "lemma")
        )
        lemma_matches |= self.is_aligned & (gold["lemma"] == BLANK)
        feats_matches = self.compare_columns(
            map_column(_select_universal_features, gold["feats"]),
            map_column(_select_universal_features, system["feats"]),
        )
        is_tagged = self.has_upos.copy()
        for index in np.flatnonzero(~self.has_upos):
            is_tagged[index] = gold.words[index].is_tagged
        mlas_matches = self._require_function_words(
            self.has_correct_arc & upos_matches & feats_matches
        )
        return {
            "Words": (self.is_aligned, np.ones_like(is_tagged)),
            "UPOS": (upos_matches, self.has_upos),
            "XPOS": (xpos_matches, is_tagged),
            "UFeats": (feats_matches, is_tagged),
            "Lemmas": (lemma_matches, is_tagged),
            VERB_LEMMAS: (lemma_matches, (gold["upos"] == "VERB") & (gold["lemma"] != BLANK)),
            "UAS": (self.has_correct_head, self.has_head),
            "LAS": (self.has_correct_arc, self.has_head),
            "CLAS": (self.has_correct_arc, self.has_head),
            "MLAS": (mlas_matches, self.has_head),
            "BLEX": (self.has_correct_arc & lemma_matches, self.has_head),
        }

    def _score_enhanced_edges(self, ignores_subtypes: bool) -> Score:
        """Counts pairs of equal edges. Sentences without gold DEPS are excluded."""
        has_deps = np.repeat(
            [any(map(BLANK.__ne__, gold.get_column("deps"))) for gold in self.gold.sentences],
            list(map(len, self.gold.sentences)),
        )
        if not has_deps.any():
            return Score(0, 0, 0)
        gold_edges = _count_edges(self.gold, has_deps, ignores_subtypes)
        system_mask = self.find_scorable_words(has_deps)
        system_edges = _count_edges(self.system, system_mask, ignores_subtypes)
        system_indices = dict(enumerate(self.system_indices.tolist())) | {ROOT_INDEX: ROOT_INDEX}
        correct = sum(
            count * system_edges[system_indices[dependent], system_indices[head], label]
            for (dependent, head, label), count in gold_edges.items()
        )
        return Score(correct, gold_edges.total(), system_edges.total())

    def _require_function_words(self, is_correct: Bools) -> Bools:
        """Keeps the correct words whose function words are all correct, with none added."""
        correct_counts = _count_function_words(self.gold, is_correct)
        is_complete = correct_counts == _count_function_words(self.gold)
        has_no_extra = self.compare_columns(correct_counts, _count_function_words(self.system))
        return is_correct & is_complete & has_no_extra


def _count_edges(
    table: WordTable, mask: Bools, ignores_subtypes: bool
) -> Counter[tuple[int, int, str]]:
    """Counts the enhanced edges of the words in `mask`, by dependent index, head index and label.

    Raises:
        InputError: If a head in DEPS is out of range.
    """
    edge_counts = Counter[tuple[int, int, str]]()
    is_scored = mask.tolist()
    for first_index, sentence in zip(
        table.first_word_indices.tolist(), table.sentences, strict=True
    ):
        for index, cell in enumerate(sentence.get_column("deps"), first_index):
            for head, label in parse_enhanced_edges(cell) if is_scored[index] else ():
                if head > len(sentence):
                    location = sentence.format_location(sentence[index - first_index])
                    raise InputError(f"{location}: DEPS has a head that is out of range: {cell!r}.")
                if ignores_subtypes:  # `>` joins the labels of a path through an empty node.
                    label = ">".join(step.partition(":")[0] for step in label.split(">"))
                edge_counts[index, first_index + head - 1 if head else ROOT_INDEX, label] += 1
    return edge_counts


def _count_function_words(table: WordTable, mask: Bools | bool = True) -> Ints:
    """Returns how many function words in `mask` depend on each word."""
    is_function_word = map_column(_FUNCTION_RELATIONS.__contains__, table.relations, bool)
    heads = table.head_indices[is_function_word & mask & (table.head_indices >= 0)]
    return np.bincount(heads, minlength=len(table))


def _score_spans(gold_spans: Ints, system_spans: Ints) -> Score:
    # Each span is encoded as one integer, `start * base + end`.
    base = max(gold_spans.max(initial=0), system_spans.max(initial=0)) + 1
    matches = np.intersect1d(gold_spans @ [base, 1], system_spans @ [base, 1])
    return Score(len(matches), len(gold_spans), len(system_spans))


def _select_universal_features(feats: str) -> str:
    pairs = (pair for pair in feats.split("|") if pair.partition("=")[0] in _UNIVERSAL_FEATURES)
    return "|".join(sorted(pairs))
