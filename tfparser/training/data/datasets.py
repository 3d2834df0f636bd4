"""Converts the datasets of Keras users to training data and to oracle examples."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tensorflow as tf

from tfparser.errors import InputError, Parameter, ParameterError
from tfparser.network.model import Network
from tfparser.storage.provenance import hash_sentence
from tfparser.text.sentence import Sentence
from tfparser.training.contact_details import redact_mail_addresses
from tfparser.training.data.cleaning import clean_sentences
from tfparser.training.data.corpora import Corpus, TrainingData, load_corpus_files
from tfparser.training.data.parser_examples import ParserExamples
from tfparser.training.transfer.strategies import TransferStrategy
from tfparser.treebanks.catalogue import find_treebank, get_treebank_language
from tfparser.utils.files import DEFAULT_ENCODING

type Sentences = tf.data.Dataset | str | os.PathLike[str] | Iterable[Sentence]

_UNNAMED_FILE = "sentences"
_NO_AUGMENTATION = {"augmentation": 0, "grafting": 0, "epoch_words": 0, "max_epoch_words": None}


@dataclass(frozen=True)
class NetworkOrigin:
    """The data and the source model from which a network's vocabularies were built."""

    data: TrainingData
    transfer: TransferStrategy


def read_corpus(dataset: Sentences, lang: str | None = None) -> Corpus:
    """Reads annotated sentences as the training split of a corpus.

    Args:
        dataset: Records of the TFDS builder, the path of a CoNLL-U file, or sentences.
        lang: Their language. The default is that of the treebank whose file they come from.

    Raises:
        TfparserError: If `dataset` is empty, is malformed, or has elements of another type.
    """
    if isinstance(dataset, str | os.PathLike):
        path = Path(dataset).expanduser()
        sentences = load_corpus_files([path], [], DEFAULT_ENCODING).train
    else:
        sentences = clean_sentences(_copy_sentences(dataset))
    if not sentences:
        raise InputError(t"{Parameter('dataset')} has no sentences.")
    file_names = dict.fromkeys(Path(sentence.source).name for sentence in sentences)
    sources = [_build_source(file_name or _UNNAMED_FILE) for file_name in file_names]
    if name := sources[0].get("treebank"):
        lang = lang or get_treebank_language(name)
    else:
        name = redact_mail_addresses(Path(sources[0]["file"]).stem)
    return Corpus(name, lang, sentences, [], sources)


def prepare_dataset(
    network: Network,
    dataset: Sentences,
    batch_words: int | None,
    shuffle: bool,
    augment: bool | None,
) -> tf.data.Dataset:
    """Implements `network.prepare_dataset`, which documents the arguments."""
    if (replica_count := network.distribute_strategy.num_replicas_in_sync) > 1:
        raise ParameterError(
            t"`fit` cannot split these batches among {replica_count} replicas. "
            t"Call `train` with {Parameter('mirrored', True)} and {Parameter('callbacks')}."
        )
    config, featurizer = network.config, network.featurizer
    corpus = read_corpus(dataset)
    corpus.validate_annotation(config.input_columns)
    if augment is None and isinstance(network.origin, NetworkOrigin):
        train_hashes = set(map(hash_sentence, network.origin.data.train))
        augment = train_hashes.issuperset(map(hash_sentence, corpus.train))
    if not (augment and shuffle):
        config = config.replace_values(_NO_AUGMENTATION)
    if batch_words is not None:
        config = replace(config, batch_words=batch_words)
    treebank = corpus.name if corpus.name in featurizer.treebanks else featurizer.treebank
    subword_encoder = network.encoder.pieces if featurizer.backbone else None
    examples = ParserExamples({treebank: corpus.train}, featurizer, config, subword_encoder)
    return examples.format_for_keras(examples.build_epoch_dataset(shuffle))


def _copy_sentences(dataset: tf.data.Dataset | Iterable[Sentence]) -> list[Sentence]:
    hint = "one unbatched split of `ud_treebanks`, the path of a CoNLL-U file, or sentences"
    if isinstance(dataset, tf.data.Dataset):
        from tfparser.treebanks.records import decode_record  # slow to import

        spec = dataset.element_spec
        if (
            isinstance(spec, dict)
            and {"words", "line"} <= set(spec)
            and not spec["line"].shape.rank
        ):
            return [decode_record(record, Path()) for record in dataset.as_numpy_iterator()]
        raise ParameterError(
            t"{Parameter('dataset')} must be {hint}. Received: a dataset of other elements."
        )
    sentences = list(dataset)
    for sentence in sentences:
        if not isinstance(sentence, Sentence):
            raise ParameterError(
                t"{Parameter('dataset')} must be {hint}. "
                t"Received: a {type(dataset).__name__} of {type(sentence).__name__}."
            )
    return [sentence.copy() for sentence in sentences]


def _build_source(file_name: str) -> dict[str, Any]:
    """Returns the credit for `file_name`, which is a treebank's if it is named like a UD file."""
    name, separator, _ = file_name.partition("-ud-")
    if separator and (entry := find_treebank(name)):
        licence = entry.licence or None
        return {"treebank": name, "release": None, "licence": licence, "contributors": []}
    return {"file": file_name, "licence": None}
