"""The four steps of parsing, for one model and one language: segment, vectorize, encode, decode."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from tfparser.config.keys import Config
from tfparser.decoding.decoder import Decoder, DecoderInput
from tfparser.errors import InputError
from tfparser.inference.options import DEFAULT_OPTIONS, ParserOptions
from tfparser.preprocessing.batches import Backend, Batch, Encoding, batch_by_length
from tfparser.preprocessing.featurizer import Featurizer
from tfparser.segmentation.gaps import TEXT_BREAK
from tfparser.segmentation.segmenter import Segmenter
from tfparser.text.document import Document
from tfparser.text.preserved_annotations import (
    extract_preserved_annotations,
    is_fully_annotated,
    validate_partial_tree,
)
from tfparser.text.sentence import Sentence
from tfparser.text.validation import validate_required_columns

_BATCH_POSITIONS = 2_000
_BATCH_SUBWORDS = 400  # a transformer is fastest while its states fit in the processor's cache
_GPU_BATCH_POSITIONS = 10_000  # words, or subwords for a backbone


class EncodedBatch(NamedTuple):
    """Sentences with their integer ids and the encoder's output."""

    sentences: list[Sentence]
    batch: Batch
    encoding: Encoding


@dataclass(frozen=True, repr=False)
class Pipeline:
    """One model, set to one language. It reads no files and schedules no work.

    Attributes:
        config: The model's configuration.
        featurizer: Converts words to integer ids.
        backend: Runs the encoder network.
        decoder: Predicts tags, lemmas and trees from the encoder's output.
        segmenter: Splits raw text into sentences and words, if the model can.
        language: The language code, if the model has one.
        model_name: The name under which the model was loaded.
        model_version: An export's number, or the start of a model's fingerprint.
        options: The options with which the model was loaded.
    """

    config: Config
    featurizer: Featurizer
    backend: Backend[Encoding]
    decoder: Decoder
    segmenter: Segmenter | None = None
    language: str | None = None
    model_name: str | None = None
    model_version: str = ""
    options: ParserOptions = DEFAULT_OPTIONS

    def segment_documents(self, documents: Sequence[Document]) -> None:
        """Appends its unparsed sentences to each of `documents`, which share their batches."""
        texts = [document.text + TEXT_BREAK for document in documents]
        offsets = [0, *accumulate(map(len, texts))]
        for sentence in self.get_segmenter().segment(texts):
            index = bisect_right(offsets, sentence.get_column("start")[0]) - 1
            if index:
                sentence.shift_offsets(-offsets[index])
            documents[index].append(sentence)

    def vectorize_sentences(self, sentences: list[Sentence]) -> Batch:
        """Returns the integer ids of the words of `sentences`."""
        return self.featurizer.vectorize(sentences)

    def encode_batch(self, batch: Batch) -> Encoding:
        """Runs the encoder network on `batch`. Several threads may call this at once."""
        return self.backend(batch)

    def decode_batches(self, encoded_batches: Iterable[EncodedBatch], keep: str | None) -> None:
        """Writes tags, lemmas and trees into the sentences, preserving what `keep` names."""
        decoder_inputs = []
        for sentences, batch, encoding in encoded_batches:
            preserved = (
                [extract_preserved_annotations(sentence, keep) for sentence in sentences]
                if keep
                else None
            )
            lengths = batch.lengths.astype(int)
            decoder_inputs.append(DecoderInput(sentences, lengths, encoding, preserved))
        self.decoder.annotate_batches(decoder_inputs)

    def split_batches(self, sentences: list[Sentence]) -> Iterator[list[Sentence]]:
        """Groups `sentences` by length, which minimizes padding."""
        size = _BATCH_SUBWORDS if self.featurizer.backbone else _BATCH_POSITIONS
        size = _GPU_BATCH_POSITIONS if self.options.uses_gpu else size
        return iter(batch_by_length(sentences, size, self.featurizer.count_positions))

    def get_segmenter(self) -> Segmenter:
        """Returns the segmenter, or raises `InputError` if the model has none."""
        if self.segmenter is None:
            cause = "reads given tags" if self.config.input_columns else "has no segmenter"
            raise InputError(
                f"This model {cause}, so it cannot parse raw text. "
                "Pass sentences from a CoNLL-U file, or train another model."
            )
        return self.segmenter

    def validate_sentence(self, sentence: Sentence) -> None:
        """Raises `InputError` if `sentence` lacks a column that the model reads."""
        validate_required_columns(sentence, self.config.input_columns)


def needs_parsing(sentence: Sentence, keep: str | None) -> bool:
    """Returns whether `sentence` has anything to predict, given what `keep` preserves.

    Raises:
        InputError: If the preserved heads fit no tree.
    """
    if keep == "annotated":
        validate_partial_tree(sentence)
        return not is_fully_annotated(sentence)
    return True
