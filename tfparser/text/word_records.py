"""Converts words to the rows of a table, for CSV output and `Document.to_records`."""

from typing import Any

from tfparser.text.confidence import round_confidence
from tfparser.text.sentence import Sentence

MODEL_COLUMNS = ["language", "model"]
WORD_COLUMNS = [
    *"document sent_id id form lemma upos xpos feats head deprel misc start end confidence".split(),
    *MODEL_COLUMNS,
]


def create_word_rows(sentence: Sentence, document_id: str) -> list[tuple[Any, ...]]:
    """Returns the values of `WORD_COLUMNS` for each word of `sentence` in `document_id`."""
    sentence_id = sentence.comment("sent_id")
    return [
        (
            document_id, sentence_id, word.id, word.form, word.lemma, word.upos, word.xpos,
            word.feats, word.head, word.deprel, word.misc, word.start, word.end,
            round_confidence(word.confidence), sentence.language, sentence.model_name,
        )
        for word in sentence.words
    ]  # fmt: skip


def create_word_records(sentence: Sentence, document_id: str) -> list[dict[str, Any]]:
    """Returns `create_word_rows(sentence, document_id)` as dictionaries."""
    rows = create_word_rows(sentence, document_id)
    return [dict(zip(WORD_COLUMNS, row, strict=True)) for row in rows]
