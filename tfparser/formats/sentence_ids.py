"""Assigns sentence ids within a text, and sentence and document ids across several inputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import count, filterfalse

from tfparser.formats.inputs import Input
from tfparser.formats.readers import Pause
from tfparser.text.comments import (
    escape_unprintable,
    get_document_name,
    set_default_document_name,
    set_sentence_id,
)
from tfparser.text.sentence import Sentence
from tfparser.utils.files import STDIN


def assign_sentence_id(sentence: Sentence, sentence_id: str) -> None:
    """Inserts `# sent_id` above the `# text` of a sentence that was made from raw text."""
    sentence.comments.insert(-1, f"# sent_id = {sentence_id}")


def number_sentences(sentences: Iterable[Sentence], prefix: str = "") -> Iterator[Sentence]:
    """Assigns the ids `prefix` + 1, 2, ... to the `sentences` of one text, and yields them."""
    for number, sentence in enumerate(sentences, 1):
        assign_sentence_id(sentence, f"{prefix}{number}")
        yield sentence


def identify_inputs(
    inputs: Sequence[Input], read_sentences: Callable[[Input], Iterator[Sentence | Pause]]
) -> Iterator[Sentence | Pause]:
    """Numbers the sentences of raw text through all inputs, so that no id is used twice.

    Args:
        inputs: The files, in order.
        read_sentences: Yields the sentences of one file.

    Yields:
        The sentences, with their `# sent_id` and `document_id`, and the pauses.
    """
    used_ids: set[str] = set()
    free_ids = filterfalse(used_ids.__contains__, map(str, count(1)))
    may_collide = len(inputs) > 1 and any(file.input_format == "conllu" for file in inputs)
    for input_file in inputs:
        is_file = input_file.text is None and input_file.name != STDIN
        name = escape_unprintable(input_file.name) if is_file or input_file.is_one_of_many else ""
        document_id, needs_name = name, input_file.is_one_of_many
        for sentence in read_sentences(input_file):
            if isinstance(sentence, Sentence):
                if needs_name:
                    set_default_document_name(sentence, document_id)
                if input_file.input_format != "conllu":
                    assign_sentence_id(sentence, next(free_ids))
                elif may_collide and sentence.comment("sent_id") in used_ids:
                    set_sentence_id(sentence, next(free_ids))
                if may_collide and (sentence_id := sentence.comment("sent_id")):
                    used_ids.add(sentence_id)
                if sentence.starts_document:
                    document_id = get_document_name(sentence) or name
                sentence.document_id, needs_name = document_id, False
            yield sentence
