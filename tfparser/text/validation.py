"""Validates annotation before it is used as input, as training data or as a gold standard."""

from collections.abc import Collection

from tfparser.errors import InputError, Message, Parameter
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK, Word


def validate_tree(sentence: Sentence) -> None:
    """Raises an `InputError` if the heads of `sentence` fit no tree. Heads may be missing."""
    root_id, heads = None, [0, *sentence.get_column("head")]
    for word_id, head in enumerate(heads[1:], 1):
        if head is not None and not 0 <= head < len(heads):
            cause = f"HEAD {head} is out of range: the sentence has {len(sentence)} words"
            raise _create_error(sentence, sentence[word_id - 1], cause)
        if head == 0:
            if root_id is not None:
                cause = f"a second root: word {root_id} has HEAD 0 too"
                raise _create_error(sentence, sentence[word_id - 1], cause)
            root_id = word_id

    # Follows the heads from each word. Reaching a word twice in one search indicates a cycle.
    search_start_ids = [0] * len(heads)
    for word_id in range(1, len(heads)):
        current_id = word_id
        while current_id and not search_start_ids[current_id]:
            search_start_ids[current_id] = word_id
            current_id = heads[current_id]
        if current_id and search_start_ids[current_id] == word_id:
            cause = f"the heads form a cycle through word {current_id}"
            raise _create_error(sentence, sentence[current_id - 1], cause)


def validate_training_sentence(sentence: Sentence) -> None:
    """Raises an `InputError` if `sentence` fails `validate_tree` or misuses the label `root`."""
    validate_tree(sentence)
    for word in sentence.words:
        if word.head and word.relation.lower() == "root":
            raise _create_error(
                sentence, word, f"only the word with HEAD 0 may be labelled {word.deprel}"
            )


def validate_required_columns(sentence: Sentence, columns: Collection[str]) -> None:
    """Raises an `InputError` if `sentence` lacks one of `columns`, which the model reads."""
    for name in columns:
        blank_words = [word for word in sentence.words if getattr(word, name) == BLANK]
        # Every word has a UPOS, whereas an individual lemma or XPOS may be `_`.
        if blank_words and (name == "upos" or len(blank_words) == len(sentence) > 1):
            cause = (
                t"{blank_words[0].form[:40]!r} has no {name.upper()}, which this model reads "
                t"({Parameter('given_tags')}). Tag the input, or use a model that needs only "
                t"the words"
            )
            raise _create_error(sentence, blank_words[0], cause)


def _create_error(sentence: Sentence, word: Word, cause: Message) -> InputError:
    return InputError(t"{sentence.format_location(word)}: {cause}.")
