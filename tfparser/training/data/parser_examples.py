"""Precomputes the parser's examples: input ids, gold tags and oracle transitions."""

from collections.abc import Callable, Iterable, Sequence
from itertools import count, groupby, islice

import numpy as np
import tensorflow as tf

from tfparser.config.budget import compute_budget, compute_first_gold_epoch
from tfparser.config.keys import Config
from tfparser.decoding.transitions.oracles import Derivation, derive_trees
from tfparser.decoding.transitions.systems import TRANSITION_SYSTEMS
from tfparser.network.subword_encoder import SubwordEncoder
from tfparser.preprocessing.batches import (
    SUBWORD_SIZE_INPUT,
    SUBWORD_START_INPUT,
    Batch,
    Example,
    Subwords,
    batch_by_length,
)
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.preprocessing.subwords import SubwordRow, build_sentence_row
from tfparser.preprocessing.vocabulary import (
    PADDING_ID,
    RESERVED_ID_COUNT,
    ROOT_ID,
    TREEBANK_INPUT,
    Ids,
    Treebanks,
)
from tfparser.text.sentence import Sentence
from tfparser.training.data.augmentation import Grafter, respell_sentence
from tfparser.training.data.batches import BatchStream, Mixture
from tfparser.training.data.frozen_states import FrozenStateCache
from tfparser.utils.arrays import NO_INDEX

_ORACLE_BATCH_POSITIONS = 20_000
_TARGET_GRAFTED_WORDS = 20_000  # in all grafted variants together
_MAX_GRAFTED_VARIANTS = 60

# Receives a treebank's name and partial trees of it, and returns the heads of complete trees.
type TreeCompleter = Callable[[str, list[Sentence]], list[list[int]]]


class ParserExamples(BatchStream):
    """Streams batches in which each sentence is original, grafted or respelled.

    The examples are stored as rows: all original sentences, then all of them again for each grafted
    variant, then all respelled sentences.

    Args:
        treebanks: The training sentences of each treebank.
        featurizer: Converts words and tags to ids.
        config: Sets the transition system, the augmentation and the size of epochs and batches.
        encoder: The network's subword encoder, if `featurizer` has a backbone. The output of its
            frozen layers is cached.

    Attributes:
        mixture: Selects the sentences of each epoch.
        partial_trees: The treebank name and the sentence of each row that has only some heads.
    """

    def __init__(
        self,
        treebanks: Treebanks,
        featurizer: Featurizer,
        config: Config,
        encoder: SubwordEncoder | None = None,
    ) -> None:
        word_count = sum(sum(map(len, sentences)) for sentences in treebanks.values())
        budget = compute_budget(config, word_count)
        self.mixture = Mixture(
            treebanks,
            min_words=config.epoch_words,
            max_words=config.max_epoch_words,
            first_gold_epoch=compute_first_gold_epoch(config, budget.parser_epochs),
        )
        example_count = sum(self.mixture.counts)
        super().__init__(
            example_count,
            self.mixture.word_count,
            budget.batch_words,
            config.seed,
            follows_device=config.batch_words is None,
        )
        self._config = config
        self._graft_count = 0
        if config.grafting:
            self._graft_count = min(_TARGET_GRAFTED_WORDS // word_count + 1, _MAX_GRAFTED_VARIANTS)
        sentences = _generate_variants(treebanks, config, self._graft_count)
        # [rows], including the root
        self._lengths = np.array([len(sentence) + 1 for sentence in sentences], np.int32)
        self._bucket_lengths = self._lengths  # in subwords if there is a backbone

        self._inputs = self._build_inputs(sentences, list(treebanks), featurizer)
        self._state_cache = None
        if featurizer.backbone:
            subword_rows = [
                build_sentence_row(featurizer.backbone, sentence) for sentence in sentences
            ]
            self._add_subword_inputs(subword_rows)
            if encoder:
                self._state_cache = FrozenStateCache.create_if_useful(
                    encoder, subword_rows, read_count=example_count * budget.parser_epochs
                )

        trees = [sentence.get_head_ids() for sentence in sentences]
        gold_ids = featurizer.get_gold_ids(
            [word for sentence in sentences for word in sentence.words]
        )
        self._targets = {
            name: self._split_rows(ids - RESERVED_ID_COUNT, NO_INDEX)
            for name, ids in gold_ids.items()
        }
        self._targets["head_selector"] = _to_ragged(trees)
        self._derivations = _derive_transitions(trees, config)
        self._set_transitions(self._derivations)
        treebank_names = self._repeat_for_rows(list(treebanks))
        self.partial_trees = {
            row: (str(treebank_names[row]), sentence)
            for row, sentence in enumerate(sentences)
            if NO_INDEX in trees[row][1:] and max(trees[row]) != NO_INDEX
        }

    def build_dataset(self, start_index: int, stride: int = 1) -> tf.data.Dataset:
        """Returns every `stride`-th batch of all epochs, from the batch at `start_index`."""
        return self._assemble_batches(lambda: self._iterate_batches(start_index, stride))

    def build_epoch_dataset(self, shuffle: bool) -> tf.data.Dataset:
        """Returns a finite dataset of `batch_count` batches.

        Args:
            shuffle: Whether each pass over it is the next epoch. Otherwise every pass has the
                original sentences in order.
        """
        start_indices = count(0, self.batch_count)

        def generate_rows() -> Iterable[np.ndarray]:
            if not shuffle:
                return np.array_split(np.arange(sum(self.mixture.sizes)), self.batch_count)
            return islice(self._iterate_batches(next(start_indices), 1), self.batch_count)

        dataset = self._assemble_batches(generate_rows)
        return dataset.apply(tf.data.experimental.assert_cardinality(self.batch_count))

    def complete_partial_trees(
        self, start_index: int, batch_count: int, complete_trees: TreeCompleter
    ) -> None:
        """Gives partial trees the transitions of complete trees, in the next `build_dataset`.

        All other targets still come from the annotated heads only.

        Args:
            start_index: The index of the first batch whose partial trees are completed.
            batch_count: The number of such batches.
            complete_trees: Predicts the missing heads.
        """
        batches = list(islice(self._iterate_batches(start_index, 1), batch_count))
        rows = self.partial_trees.keys() & np.unique(np.concatenate(batches)).tolist()
        treebank_rows = sorted((self.partial_trees[row][0], row) for row in rows)
        derivations = list(self._derivations)
        for treebank, group in groupby(treebank_rows, lambda pair: pair[0]):
            group_rows = [row for _, row in group]
            trees = complete_trees(treebank, [self.partial_trees[row][1] for row in group_rows])
            completions = _derive_transitions(trees, self._config)
            for row, derivation in zip(group_rows, completions, strict=True):
                derivations[row] = derivation
        self._set_transitions(derivations)

    def _build_inputs(
        self, sentences: list[Sentence], treebank_names: list[str], featurizer: Featurizer
    ) -> Batch:
        """Returns the input ids of all rows, as ragged tensors."""
        inputs = featurizer.vectorize_words(sentences)
        if TREEBANK_INPUT in inputs.ids:
            # Pseudo-labeled text has no name, and uses the id of the default treebank.
            names = (name or featurizer.treebank for name in treebank_names)
            row_ids = self._repeat_for_rows(featurizer.inputs[TREEBANK_INPUT].get_ids(names))
            inputs.ids[TREEBANK_INPUT] = np.repeat(row_ids, self._lengths - 1).astype(np.int32)

        def split_inputs(flat_inputs: Batch) -> Batch:
            ids = {name: self._split_rows(ids, ROOT_ID) for name, ids in flat_inputs.ids.items()}
            return flat_inputs._replace(ids=ids)

        return inputs.map_parts(split_inputs)

    def _add_subword_inputs(self, subword_rows: list[SubwordRow]) -> None:
        ids, start_indices, sizes = map(_to_ragged, zip(*subword_rows, strict=True))
        self._bucket_lengths = np.array([len(row.ids) for row in subword_rows], np.int32)
        self._inputs.ids.update({SUBWORD_START_INPUT: start_indices, SUBWORD_SIZE_INPUT: sizes})
        self._inputs = self._inputs._replace(subwords=Subwords(ids, self._bucket_lengths))

    def _split_rows(self, word_values: Ids, root_value: int) -> tf.RaggedTensor:
        """Converts `[words]` to `[rows, 1 + words]`, with `root_value` at the start of each row."""
        word_counts = self._lengths - 1
        values = np.insert(word_values, np.cumsum(word_counts) - word_counts, root_value)
        return tf.RaggedTensor.from_row_lengths(values, self._lengths)

    def _repeat_for_rows(self, treebank_values: Sequence[str] | Ids) -> np.ndarray:
        """Converts `[treebanks]` to `[rows]`."""
        return np.resize(np.repeat(treebank_values, self.mixture.sizes), len(self._lengths))

    def _set_transitions(self, derivations: Sequence[Derivation]) -> None:
        slots, legal_masks, transitions, trees = zip(*derivations, strict=True)
        # [1 + words, 2] for each row: the head and the dependent
        arcs = [np.stack([heads, np.arange(len(heads))], axis=1) for heads in trees]
        self._transition_inputs = [_to_ragged(rows) for rows in (slots, legal_masks, arcs)]
        self._targets["moves"] = _to_ragged(transitions)

    def _sample_epoch(self, epoch: int, rng: np.random.Generator) -> list[np.ndarray]:
        *treebank_starts, original_count = np.cumsum([0, *self.mixture.sizes])
        selections = zip(treebank_starts, self.mixture.select_sentences(epoch), strict=True)
        rows = np.concatenate([start + indices for start, indices in selections])
        is_respelled = rng.random(len(rows)) < self._config.augmentation
        variant_indices = np.zeros_like(rows)
        if self._graft_count:
            is_grafted = rng.random(len(rows)) < self._config.grafting
            variant_indices = is_grafted * rng.integers(1, self._graft_count + 1, len(rows))
        rows += original_count * np.where(is_respelled, self._graft_count + 1, variant_indices)
        return [rows[batch] for batch in self._bucket_examples(self._bucket_lengths[rows], rng)]

    def _assemble_batches(self, generate_rows: Callable[[], Iterable[Ids]]) -> tf.data.Dataset:
        signature = tf.TensorSpec([None], tf.int32)
        row_batches = tf.data.Dataset.from_generator(generate_rows, output_signature=signature)
        return row_batches.map(tf.autograph.experimental.do_not_convert(self._assemble_batch))

    def _assemble_batch(self, rows: tf.Tensor) -> Example:
        def gather_padded(column: tf.RaggedTensor, padding: int = PADDING_ID) -> tf.Tensor:
            return tf.gather(column, rows).to_tensor(padding)

        def gather_inputs(inputs: Batch) -> Batch:
            ids = {name: gather_padded(column) for name, column in inputs.ids.items()}
            character_ids = None
            if (
                inputs.character_table is not None
            ):  # keep only the forms of this batch, and reindex them
                form_indices, batch_indices = tf.unique(tf.reshape(ids["characters"], [-1]))
                character_ids = tf.gather(inputs.character_table, form_indices)
                ids["characters"] = tf.reshape(batch_indices, tf.shape(ids["characters"]))
            subwords = inputs.subwords and Subwords(
                gather_padded(inputs.subwords.ids),
                tf.gather(inputs.subwords.counts, rows),
                self._state_cache and self._state_cache.gather_states(rows),
            )
            return Batch(tf.gather(self._lengths, rows), ids, character_ids, subwords=subwords)

        targets = {name: gather_padded(column, NO_INDEX) for name, column in self._targets.items()}
        batch = self._inputs.map_parts(gather_inputs)
        return Example(batch, targets, *map(gather_padded, self._transition_inputs))


def _generate_variants(treebanks: Treebanks, config: Config, graft_count: int) -> list[Sentence]:
    """Returns the sentences of all rows, in the order that `ParserExamples` describes."""
    rng = np.random.default_rng(config.seed)
    originals = [sentence for sentences in treebanks.values() for sentence in sentences]
    variants = list(originals)
    grafters = [Grafter(sentences if graft_count else []) for sentences in treebanks.values()]
    for _ in range(graft_count):
        for grafter, sentences in zip(grafters, treebanks.values(), strict=True):
            variants += [grafter.graft_sentence(sentence, rng) for sentence in sentences]
    if config.augmentation:
        variants += [respell_sentence(sentence, rng) for sentence in originals]
    return variants


def _derive_transitions(trees: Sequence[list[int]], config: Config) -> list[Derivation]:
    """Runs the oracle. A tree with a missing head gets one dummy step, which the loss ignores."""
    system = TRANSITION_SYSTEMS[config.system]
    windows = (config.stack_window, config.buffer_window)
    complete_indices = [index for index, heads in enumerate(trees) if NO_INDEX not in heads[1:]]
    derivations: dict[int, Derivation] = {}
    for indices in batch_by_length(
        complete_indices, _ORACLE_BATCH_POSITIONS, lambda index: len(trees[index])
    ):
        batch_derivations = derive_trees(system, [trees[index] for index in indices], *windows)
        derivations.update(zip(indices, batch_derivations, strict=True))
    dummy_step = (
        np.zeros((1, sum(windows)), int),
        np.ones((1, len(system.moves)), bool),
        np.array([NO_INDEX]),
    )
    return [
        derivations.get(index) or Derivation(*dummy_step, np.array(heads))
        for index, heads in enumerate(trees)
    ]


def _to_ragged(rows: Sequence[np.ndarray | list[int]]) -> tf.RaggedTensor:
    values = np.concatenate(rows, dtype=np.int32)
    return tf.RaggedTensor.from_row_lengths(values, np.array([len(row) for row in rows]))
