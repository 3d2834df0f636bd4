"""The output format `triples`: CSV with one row per triple."""

from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, TextIO

from tfparser.formats.csv_table import write_table_with_metadata
from tfparser.text.sentence import Sentence

TRIPLE_COLUMNS = """document sent_id subject predicate preposition object role negated modality
    passive subject_start subject_end object_start object_end language text""".split()


def write_triples(sentences: Iterable[Sentence], stream: TextIO) -> None:
    """Writes the triples of `sentences` to `stream` as CSV, followed by any metadata columns."""
    get_metadata = attrgetter("metadata")
    write_table_with_metadata(TRIPLE_COLUMNS, sentences, _create_rows, get_metadata, stream)


def _create_rows(sentence: Sentence) -> Iterator[tuple[Any, ...]]:
    sentence_id, text = sentence.comment("sent_id"), sentence.text
    for triple in sentence.triples():
        subject, object_phrase = triple.subject, triple.object
        yield (
            sentence.document_id, sentence_id, subject.text, triple.predicate_lemma,
            triple.preposition, object_phrase.text, triple.role, triple.negated, triple.modality,
            triple.passive, subject.start, subject.end, object_phrase.start, object_phrase.end,
            sentence.language, text,
        )  # fmt: skip
