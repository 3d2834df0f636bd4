"""The part of a model that runs after the encoder: it predicts heads, then tags, then labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tfparser.config.keys import TAG_COLUMNS
from tfparser.decoding.arc_decoders import ArcDecoder
from tfparser.decoding.label_decoder import LabelDecoder
from tfparser.decoding.lemmatizer import join_particles
from tfparser.decoding.refitting import decode_and_refit
from tfparser.decoding.tag_decoder import TagDecoder
from tfparser.decoding.transitions.fixed_heads import complete_tree
from tfparser.decoding.transitions.greedy_decoder import compute_class_probabilities
from tfparser.decoding.transitions.slot_scorer import SlotScorer
from tfparser.decoding.user_lexicon import ENTRY_COLUMNS, UserLexicon
from tfparser.preprocessing.batches import Encoding
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.vocabulary import ROOT_ID
from tfparser.text.columns import BatchColumns, concatenate_column, split_columns
from tfparser.text.preserved_annotations import remove_outdated_annotations
from tfparser.text.sentence import Sentence
from tfparser.text.word import MISSING
from tfparser.utils.arrays import NO_INDEX, Floats, Ints

_FIXED_LABEL_BONUS = 100.0  # added to the score of a preserved label
_INPUT_COLUMNS = ("form", "lemma", "upos", "feats")
_PRESERVED_COLUMNS = (*TAG_COLUMNS, "head", "deprel")


class DecoderInput(NamedTuple):
    """One batch for a `Decoder`.

    Attributes:
        sentences: The sentences to annotate.
        lengths: The number of words of each, plus 1 for the root.
        encoding: The encoder's outputs, with a row for each word and each root.
        preserved: For each sentence, a copy with only the annotations that must be preserved.
    """

    sentences: Sequence[Sentence]
    lengths: Ints
    encoding: Encoding
    preserved: Sequence[Sentence] | None


@dataclass(frozen=True, repr=False)
class Decoder:
    """Annotates sentences from an encoder's outputs.

    Attributes:
        featurizer: The model's vocabularies.
        tags: Predicts the tag columns. It is None if the model reads them from the input.
        arcs: Predicts the heads.
        label_scorer: The MLP that scores labels.
        tag_vectors: The UPOS embeddings, `[UPOS ids, tag_dim]`, which the label MLP reads.
        labels: Selects labels from those scores.
        user_lexicon: Overrides the tags of the words that it lists.
    """

    featurizer: Featurizer
    tags: TagDecoder | None
    arcs: ArcDecoder
    label_scorer: SlotScorer
    tag_vectors: Floats
    labels: LabelDecoder
    user_lexicon: UserLexicon | None = None

    def annotate_batches(self, batches: Sequence[DecoderInput]) -> None:
        """Writes the predicted columns into the sentences of `batches`."""
        arc_inputs = [
            self.arcs.prepare_inputs(batch.encoding, batch.lengths, _collect_fixed_heads(batch))
            for batch in batches
        ]
        if any(batch.preserved for batch in batches):
            predictions = decode_and_refit(self.arcs, arc_inputs)
        else:
            predictions = self.arcs.decode_batches(arc_inputs)
        for batch, inputs, (heads, confidence) in zip(
            batches, arc_inputs, predictions, strict=True
        ):
            if batch.preserved:
                _enforce_fixed_heads(batch.preserved, batch.lengths, inputs.fixed_heads, heads)
            columns = self._predict_columns(batch, heads, confidence)
            remove_outdated_annotations(
                batch.sentences, zip(columns["head"], columns["deprel"], strict=True)
            )
            split_columns(columns, batch.sentences, np.cumsum(batch.lengths - 1).tolist())

    def _predict_columns(
        self, batch: DecoderInput, heads: Ints, confidence: Floats
    ) -> BatchColumns:
        """Returns all predicted columns, given the `heads` and `confidence` of each row."""
        sentences, lengths, encoding, preserved_sentences = batch
        tag_columns = self.tags.columns if self.tags else []
        words = {
            name: concatenate_column(sentences, name)
            for name in _INPUT_COLUMNS
            if name not in tag_columns
        }
        preserved = None
        if preserved_sentences:
            preserved = {
                name: concatenate_column(preserved_sentences, name) for name in _PRESERVED_COLUMNS
            }

        # From here on, arrays have shape [words]. A row refers to the encoding, which has the
        # roots too, and an index refers to the words alone.
        root_rows = np.repeat(np.cumsum(lengths) - lengths, lengths - 1)
        word_indices = np.arange(len(root_rows))
        word_rows = word_indices + np.repeat(np.arange(len(lengths)) + 1, lengths - 1)
        heads, confidence = heads[word_rows], confidence[word_rows]
        head_rows = root_rows + heads
        head_indices = np.where(heads, word_indices + head_rows - word_rows, NO_INDEX)
        tagger_states, fixed_tags = np.empty(0, np.float32), preserved
        if self.tags:
            tagger_states = encoding.tagger_states.take(word_rows, axis=0)
            self.tags.predict_tags(words, tagger_states, preserved)
        if self.user_lexicon:
            sentence_starts = [0, *np.cumsum(lengths - 1).tolist()]
            fixed_tags = self.user_lexicon.override_tags(
                words, sentence_starts, self.tags, tagger_states, preserved
            )
            tag_columns = [*tag_columns, *ENTRY_COLUMNS]

        scores = self._score_labels(encoding, words["upos"], head_rows, word_rows)
        fixed_labels = preserved["deprel"] if preserved else None
        if fixed_labels is not None:
            fixed_classes = self.featurizer.labels.get_classes(fixed_labels)
            scores[fixed_classes >= 0, fixed_classes[fixed_classes >= 0]] += _FIXED_LABEL_BONUS

        # If a word's tag and best label are incompatible, the less confident one is changed.
        word_classes = self.labels.get_word_classes(words)
        conflict_indices, upos_bonus = self.labels.find_tag_conflicts(
            scores, word_classes, head_indices
        )
        if self.tags and len(conflict_indices):
            retagged_words = self.tags.retag_words(
                conflict_indices.tolist(), words, tagger_states, fixed_tags, upos_bonus
            )
            word_classes[conflict_indices] = self.labels.get_word_classes(retagged_words)
        labels = self.labels.select_labels(
            scores, words["lemma"], word_classes, head_indices, fixed_labels
        )
        confidence *= np.where(heads, compute_class_probabilities(scores, labels), 1)

        label_names = self.featurizer.labels.get_entries(labels)
        for index in np.flatnonzero(heads == 0).tolist():
            label_names[index] = "root"
        self.labels.mark_outer_subjects(label_names, labels, head_indices, fixed_labels)
        arcs = {"head": heads.tolist(), "deprel": label_names, "confidence": confidence.tolist()}
        if preserved:
            _restore_fixed_labels(preserved, arcs)
        if self.tags and (separator := self.tags.particle_separator) is not None:
            join_particles(words, arcs["deprel"], head_indices, separator, fixed_tags)
        return {name: words[name] for name in tag_columns} | arcs

    def _score_labels(
        self, encoding: Encoding, tags: Sequence[str], head_rows: Ints, word_rows: Ints
    ) -> Floats:
        """Returns the scores of each word's arc, `[words, labels]`."""
        arc_rows = np.array([head_rows, word_rows])
        upos_ids = np.full(len(encoding.vectors), ROOT_ID)
        upos_ids[word_rows] = self.featurizer.upos.get_ids(tags)
        if encoding.labels is None:
            inputs = np.concatenate([encoding.vectors, self.tag_vectors[upos_ids]], axis=1)
            return self.label_scorer.score(self.label_scorer.project(inputs), arc_rows)
        projections = self._tag_projections.take(upos_ids, axis=0)
        projections += encoding.labels
        return self.label_scorer.score([projections], arc_rows)

    @cached_property
    def _tag_projections(self) -> Floats:
        """The term that each UPOS adds to `Encoding.labels`."""
        tag_dim = self.tag_vectors.shape[1]
        return self.tag_vectors @ self.label_scorer.branches[0].kernel[-tag_dim:]


def _collect_fixed_heads(batch: DecoderInput) -> Ints:
    if batch.preserved:
        return np.concatenate([sentence.get_head_ids() for sentence in batch.preserved])
    return np.full(batch.lengths.sum(), NO_INDEX)


def _enforce_fixed_heads(
    preserved: Sequence[Sentence], lengths: Ints, fixed_heads: Ints, heads: Ints
) -> None:
    """Changes `heads` in place to include `fixed_heads`, with no fixed label on a root."""
    end_rows = np.cumsum(lengths)[:-1]
    for sentence, required_heads, tree in zip(
        preserved, np.split(fixed_heads, end_rows), np.split(heads, end_rows), strict=True
    ):
        may_be_root = [False, *(label == MISSING for label in sentence.get_column("deprel"))]
        if required_heads.max() != NO_INDEX or not all(may_be_root[1:]):
            predicted_heads = [NO_INDEX, *tree[1:].tolist()]
            tree[1:] = complete_tree(required_heads.tolist(), predicted_heads, may_be_root)[1:]


def _restore_fixed_labels(preserved: BatchColumns, arcs: BatchColumns) -> None:
    """Copies the preserved labels to `arcs`. An arc with a fixed head too gets no confidence."""
    for index, (head, label) in enumerate(zip(preserved["head"], preserved["deprel"], strict=True)):
        if label != MISSING:
            arcs["deprel"][index] = label
            if head is not None:
                arcs["confidence"][index] = None
