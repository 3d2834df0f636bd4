"""Splits data that is too small for a dev file into cross-validation folds."""

from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from tfparser.errors import Parameter, ParameterError
from tfparser.storage.provenance import hash_sentence
from tfparser.text.sentence import Sentence
from tfparser.training.data.corpora import TrainingData


class Fold(NamedTuple):
    """The data to train on, and the sentences to evaluate on."""

    data: TrainingData
    held_out: list[Sentence]


def split_folds(data: TrainingData, fold_count: int, source_hashes: frozenset[str]) -> list[Fold]:
    """Holds out each of `fold_count` contiguous slices of the first corpus in turn.

    Neighbouring sentences share names and topics, so slices leak less than random samples do.

    Args:
        data: The training data. A sentence that another corpus also has is never held out.
        fold_count: The number of folds.
        source_hashes: The hashes of the source model's training sentences, which are never held
            out either.

    Raises:
        ParameterError: If `fold_count` is below 2, or above the number of eligible sentences.
    """
    main_corpus, *other_corpora = data.corpora
    excluded_hashes = source_hashes | {
        hash_sentence(sentence) for corpus in other_corpora for sentence in corpus.train
    }
    hashed_sentences = [(hash_sentence(sentence), sentence) for sentence in main_corpus.train]
    tree_hashes = dict.fromkeys(key for key, sentence in hashed_sentences if sentence.has_all_heads)
    eligible_hashes = [key for key in tree_hashes if key not in excluded_hashes]
    if not 2 <= fold_count <= len(eligible_hashes):
        raise ParameterError(
            t"{Parameter('folds')} must be at least 2, and at most the {len(eligible_hashes):,} "
            t"distinct complete trees of {main_corpus.name} that are in no other source of the "
            t"model. Received: {fold_count}."
        )
    boundaries = (len(eligible_hashes) * index // fold_count for index in range(fold_count + 1))
    folds = []
    for start, end in pairwise(boundaries):
        held_out_hashes = set(eligible_hashes[start:end])
        train = [sentence for key, sentence in hashed_sentences if key not in held_out_hashes]
        held_out = [sentence for key, sentence in hashed_sentences if key in held_out_hashes]
        corpora = [replace(main_corpus, train=train, dev=[]), *other_corpora]
        folds.append(Fold(replace(data, corpora=corpora), held_out))
    return folds
