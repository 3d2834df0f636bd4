"""Generates the segmenter's examples by rendering the training sentences as text in each epoch."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from tfparser.config.budget import compute_first_gold_epoch
from tfparser.config.keys import Config
from tfparser.preprocessing.batches import Example
from tfparser.preprocessing.vocabulary import Ids, Treebanks
from tfparser.segmentation.characters import PARAGRAPH, Characters, get_shape_class, is_mark
from tfparser.segmentation.features import (
    BOUNDARY_TYPE_COUNT,
    MULTIWORD,
    SENTENCE_END,
    TOKEN_END,
    WORD_END,
    SegmenterFeaturizer,
)
from tfparser.segmentation.multiwords import find_word_boundaries
from tfparser.segmentation.spacing import (
    SurfaceToken,
    find_spaces_in_text,
    get_surface_tokens,
    has_spacing_annotations,
    starts_paragraph,
)
from tfparser.text.sentence import Sentence
from tfparser.text.word import UPOS_TAGS
from tfparser.training.data.batches import BatchStream, Mixture

_CHARACTERS_PER_BATCH = 2_500
_MIN_BATCH_COUNT = 4
_MEAN_PARAGRAPH_CHARACTERS = 400
_BASE_DIFFICULTY = 0.1  # for the sentence boundaries, which every treebank has
# The probabilities of deleting a guessed space before and after a punctuation mark.
_JOIN_BEFORE_PROBABILITY = 0.7
_JOIN_AFTER_PROBABILITY = 0.2
_IGNORED_TARGET = -1
_UPOS_CLASSES = {tag: index for index, tag in enumerate(UPOS_TAGS)}


class _SurfaceSentence(NamedTuple):
    """The tokens of a training sentence, with their spacing."""

    tokens: list[SurfaceToken]
    has_guessed_spacing: bool
    starts_paragraph: bool

    @property
    def character_count(self) -> int:
        return sum(len(token.form) for token in self.tokens)


class SegmenterExamples(BatchStream):
    """Streams batches of synthetic paragraphs, each of a few consecutive sentences.

    Args:
        treebanks: The training sentences of each treebank.
        featurizer: Converts characters to ids.
        config: Sets the augmentation, the epoch size and the seed.
        epoch_count: The number of epochs, from which the gold phase is computed.
    """

    def __init__(
        self,
        treebanks: Treebanks,
        featurizer: SegmenterFeaturizer,
        config: Config,
        epoch_count: int,
    ) -> None:
        self._featurizer = featurizer
        self._augmentation = config.augmentation
        self._treebanks = {
            name: _build_surface_sentences(sentences) for name, sentences in treebanks.items()
        }
        self._mixture = Mixture(
            treebanks,
            max_words=config.max_epoch_words,
            weights=list(map(_estimate_difficulty, self._treebanks.values())),
            first_gold_epoch=compute_first_gold_epoch(config, epoch_count),
        )
        epoch_size = sum(
            sentence.character_count
            for sentences in self._select_sentences(epoch=0).values()
            for sentence in sentences
        )
        default_batch_size = min(_CHARACTERS_PER_BATCH, epoch_size // _MIN_BATCH_COUNT + 1)
        super().__init__(
            sum(self._mixture.counts),
            epoch_size,
            config.segmenter_batch_characters or default_batch_size,
            config.seed,
            follows_device=config.segmenter_batch_characters is None,
        )

    def build_dataset(self, start_index: int, stride: int = 1) -> tf.data.Dataset:
        """Returns every `stride`-th batch of all epochs, from the batch at `start_index`."""
        name, sentences = next(iter(self._treebanks.items()))
        (sample_batch,) = self._build_batches({name: sentences[:1]}, np.random.default_rng(0))
        dataset = tf.data.Dataset.from_generator(
            lambda: self._iterate_batches(start_index, stride),
            output_signature=tf.nest.map_structure(_infer_spec, sample_batch),
        )
        # With an epoch in the buffer, the next one is rendered while this one trains.
        return dataset.prefetch(self.batch_count // stride + 1)

    def _select_sentences(self, epoch: int) -> dict[str, list[_SurfaceSentence]]:
        selections = zip(self._treebanks, self._mixture.select_sentences(epoch), strict=True)
        return {
            name: [self._treebanks[name][index] for index in indices]
            for name, indices in selections
            if len(indices)
        }

    def _sample_epoch(self, epoch: int, rng: np.random.Generator) -> list[Example]:
        treebanks = {
            name: list(self._augment_sentences(sentences, rng))
            for name, sentences in self._select_sentences(epoch).items()
        }
        return self._build_batches(treebanks, rng)

    def _augment_sentences(
        self, sentences: Sequence[_SurfaceSentence], rng: np.random.Generator
    ) -> Iterator[_SurfaceSentence]:
        """Inserts paragraph breaks, changes the case of some paragraphs, and varies spacing."""
        change_case: Callable[[str], str] | None = None
        for sentence in sentences:
            break_probability = min(sentence.character_count / _MEAN_PARAGRAPH_CHARACTERS, 0.5)
            if is_break := sentence.starts_paragraph or rng.random() < break_probability:
                is_recased = rng.random() < self._augmentation / 2
                change_case = (str.upper, str.lower)[rng.integers(2)] if is_recased else None
            tokens = sentence.tokens
            if sentence.has_guessed_spacing:
                tokens = _join_punctuation(tokens, rng)
            if change_case:
                tokens = [token._replace(form=change_case(token.form)) for token in tokens]
            yield sentence._replace(tokens=tokens, starts_paragraph=is_break)

    def _build_batches(
        self, treebanks: dict[str, list[_SurfaceSentence]], rng: np.random.Generator
    ) -> list[Example]:
        tables = []  # the input and target columns of each treebank
        for name, sentences in treebanks.items():
            characters, targets = _render_text(sentences, self._featurizer.symbol_replacements)
            featurizer = replace(self._featurizer, treebank=name or self._featurizer.treebank)
            read_indices, inputs = featurizer.read_columns(characters)
            tables.append(inputs | {key: column[read_indices] for key, column in targets.items()})
        columns = {key: np.concatenate([table[key] for table in tables]) for key in tables[0]}
        # [paragraphs]
        end_indices = np.flatnonzero(columns["gap"] == PARAGRAPH) + 1
        start_indices = np.append(0, end_indices[:-1])
        examples = []
        for rows in self._bucket_examples(end_indices - start_indices, rng):
            batch = self._featurizer.build_batch(columns, start_indices[rows], end_indices[rows])
            batch_targets = {key: batch.ids.pop(key) for key in targets}
            for values in batch_targets.values():
                values[np.arange(values.shape[1]) >= batch.lengths[:, None]] = _IGNORED_TARGET
            examples.append(Example(batch, batch_targets))
        return examples


def _infer_spec(ids: Ids | None) -> tf.TypeSpec:
    """Returns the spec of `ids`, with variable batch and sequence dimensions."""
    if ids is None:
        return tf.NoneTensorSpec()
    return tf.TensorSpec([None] * min(ids.ndim, 2) + list(ids.shape[2:]), tf.int32)


def _build_surface_sentences(sentences: Sequence[Sentence]) -> list[_SurfaceSentence]:
    has_spacing = has_spacing_annotations(sentences)
    return [
        _SurfaceSentence(
            tokens=list(_split_spaced_multiwords(get_surface_tokens(sentence, has_spacing))),
            has_guessed_spacing=not has_spacing and find_spaces_in_text(sentence) is None,
            starts_paragraph=starts_paragraph(sentence),
        )
        for sentence in sentences
    ]


def _estimate_difficulty(sentences: Sequence[_SurfaceSentence]) -> float:
    """Adds the fraction of tokens that spaces and punctuation do not delimit to a base value."""
    tokens = [token for sentence in sentences for token in sentence.tokens]
    difficult_count = sum(
        len(token.words) > 1
        or " " in token.form
        or not (token.space_after or "PUNCT" in (token.upos, next_token.upos))
        for token, next_token in pairwise(tokens)
    )
    return _BASE_DIFFICULTY + difficult_count / len(tokens)


def _render_text(
    sentences: Sequence[_SurfaceSentence], symbol_replacements: dict[str, str]
) -> tuple[Characters, dict[str, Ids]]:
    """Returns the text of `sentences`, and each character's boundary and UPOS targets."""
    chunks, length = [], 0
    end_offsets: list[list[int]] = [[] for _ in range(BOUNDARY_TYPE_COUNT)]  # by boundary type
    for sentence in sentences:
        if sentence.starts_paragraph:
            chunks.append("\n\n")
            length += 2
        for form, words, space_after, _ in sentence.tokens:
            if len(words) > 1:
                end_offsets[WORD_END] += [
                    length + offset for offset in find_word_boundaries(form, words)
                ]
                end_offsets[MULTIWORD].append(length + len(form))
            end_offsets[TOKEN_END].append(length + len(form))
            chunks.append(form + " " if space_after else form)
            length += len(form) + space_after
        end_offsets[SENTENCE_END].append(end_offsets[TOKEN_END][-1])

    characters = Characters.from_text("".join(chunks), symbol_replacements=symbol_replacements)
    last_indices = [np.searchsorted(characters.starts, offsets) - 1 for offsets in end_offsets]
    boundaries = np.zeros((len(characters), BOUNDARY_TYPE_COUNT), np.int32)
    for boundary_type, indices in enumerate(last_indices):
        boundaries[indices, boundary_type] = 1
    is_token_end = boundaries[:, TOKEN_END] == 1
    boundaries[is_token_end, WORD_END] = _IGNORED_TARGET
    boundaries[~is_token_end, SENTENCE_END] = _IGNORED_TARGET
    boundaries[~is_token_end, MULTIWORD] = _IGNORED_TARGET
    upos_classes = np.full(len(characters), _IGNORED_TARGET, np.int32)
    upos_classes[last_indices[TOKEN_END]] = [
        _UPOS_CLASSES.get(token.upos, _IGNORED_TARGET)
        for sentence in sentences
        for token in sentence.tokens
    ]
    return characters, {"answers": boundaries, "upos": upos_classes}


def _split_spaced_multiwords(tokens: list[SurfaceToken]) -> Iterator[SurfaceToken]:
    """A multiword token with a space is not valid CoNLL-U, so its parts become tokens."""
    for token in tokens:
        if len(token.words) > 1 and len(parts := token.form.split()) > 1:
            yield from (SurfaceToken(part, [part], True) for part in parts[:-1])
            yield SurfaceToken(parts[-1], parts[-1:], token.space_after)
        else:
            yield token


def _join_punctuation(tokens: list[SurfaceToken], rng: np.random.Generator) -> list[SurfaceToken]:
    """Deletes some guessed spaces beside punctuation, so that the network cannot rely on them."""
    starts_with_mark = is_mark(np.array([get_shape_class(token.form[0]) for token in tokens]))
    ends_with_mark = is_mark(np.array([get_shape_class(token.form[-1]) for token in tokens]))
    precedes_mark = np.append(starts_with_mark[1:], False)
    samples = rng.random(len(tokens))
    join_mask = precedes_mark & (samples < _JOIN_BEFORE_PROBABILITY)
    join_mask |= ends_with_mark & (samples < _JOIN_AFTER_PROBABILITY)
    return [
        token._replace(space_after=False) if is_joined else token
        for token, is_joined in zip(tokens, join_mask, strict=True)
    ]
