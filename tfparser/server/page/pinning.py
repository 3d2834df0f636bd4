"""Decides which values of a file are pinned, and predicts the others around them."""

from collections.abc import Sequence
from contextlib import suppress

from tfparser.config.keys import TAG_COLUMNS
from tfparser.errors import InputError
from tfparser.inference.parser import Parser
from tfparser.server.page.records import PINNABLE_COLUMNS, SentenceRecord, WordRecord
from tfparser.text.confidence import (
    CHECKSUM_KEY,
    is_uncorrected,
    round_confidence,
    split_misc_without_confidence,
)
from tfparser.text.preserved_annotations import is_fully_annotated, validate_partial_tree
from tfparser.text.sentence import Sentence
from tfparser.text.validation import validate_training_sentence
from tfparser.text.word import BLANK, MISSING, UNANNOTATED_FEATURES, Word, parse_key_values


def pin_annotation(sentence: Sentence) -> SentenceRecord:
    """Converts a `sentence` of a CoNLL-U file to a record in which its gold values are pinned.

    A complete tree is checked. Like `train`, this takes no value of an uncorrected parse as gold.
    """
    record = SentenceRecord.from_sentence(sentence)
    if is_uncorrected(sentence):
        _convert_to_predictions(record)
        return record
    for word, word_record in zip(sentence.words, record.words, strict=True):
        misc_items = word.misc.split("|")
        word_record.misc = "|".join(item for item in misc_items if item != UNANNOTATED_FEATURES)
        word_record.misc = word_record.misc or BLANK
        word_record.pinned = [
            column
            for column in PINNABLE_COLUMNS
            if getattr(word, column) not in (BLANK, None)
            or (column == "feats" and word.is_tagged and UNANNOTATED_FEATURES not in misc_items)
        ]
    has_unannotated_features = any(UNANNOTATED_FEATURES in word.misc for word in sentence.words)
    record.is_checked = (
        is_fully_annotated(sentence) and not has_unannotated_features and _fits_tree(sentence)
    )
    return record


def refit_records(records: Sequence[SentenceRecord], parser: Parser, source: str) -> None:
    """Predicts the unpinned values of `records` in place, around the pinned ones.

    A record is left unchanged if it is checked, or if its pinned values fit no tree.

    Args:
        records: The sentences. Those with a `language` are parsed in that language.
        parser: The parser.
        source: The name of the sentences in error messages.

    Raises:
        TfparserError: If `parser` cannot parse a sentence.
    """
    pairs = [
        (record, sentence)
        for record in records
        if not record.is_checked and _fits_tree(sentence := _extract_pins(record, parser, source))
    ]
    parsed_sentences = parser.annotate([sentence for _, sentence in pairs], "annotated")
    for (record, _), sentence in zip(pairs, parsed_sentences, strict=True):
        record.language, record.model = sentence.language, sentence.model_name
        for word_record, word in zip(record.words, sentence.words, strict=True):
            _copy_predictions(word, word_record)


def _convert_to_predictions(record: SentenceRecord) -> None:
    """Moves `Confidence` out of MISC, and removes the other marks of an uncorrected parse."""
    record.comments = [line for line in record.comments if CHECKSUM_KEY not in line.split("=")[0]]
    for word in record.words:
        with suppress(KeyError, ValueError):
            if 0 <= (confidence := float(parse_key_values(word.misc)["Confidence"])) <= 1:
                word.confidence = confidence
        word.misc = "|".join(split_misc_without_confidence(word.misc)) or BLANK
        word.deps = BLANK


def _extract_pins(record: SentenceRecord, parser: Parser, source: str) -> Sentence:
    """Returns the sentence of `record` without the values that `parser` is to predict."""
    sentence = record.to_sentence()
    sentence.source, sentence.model_name, sentence.comments = source, None, []
    for word, word_record in zip(sentence.words, record.words, strict=True):
        for column in TAG_COLUMNS:
            # Not `BLANK`, which `keep` would preserve on a word that has other tags.
            if column not in word_record.pinned and column in parser.featurizer.tags:
                setattr(word, column, MISSING)
        if "head" not in word_record.pinned:
            word.head = None
        # `keep` skips a complete tree, whose tags may be unpinned. The root's label is constant.
        if "deprel" not in word_record.pinned or word.head == 0:
            word.deprel = BLANK
    return sentence


def _copy_predictions(word: Word, record: WordRecord) -> None:
    for column in PINNABLE_COLUMNS:
        if column not in record.pinned:
            value = getattr(word, column)
            setattr(record, column, BLANK if value == MISSING else value)
    is_arc_pinned = "head" in record.pinned and "deprel" in record.pinned
    record.confidence = None if is_arc_pinned else round_confidence(word.confidence)


def _fits_tree(sentence: Sentence) -> bool:
    try:
        validate_partial_tree(sentence)
        validate_training_sentence(sentence)
    except InputError:
        return False
    return True
