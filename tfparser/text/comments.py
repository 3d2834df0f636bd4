"""The CoNLL-U comments that identify a document, a sentence, a language and a model."""

import re

from tfparser.text.conllu_plus import COLUMNS_HEADER
from tfparser.text.sentence import Sentence
from tfparser.text.word_forms import normalize_unicode

NEWDOC_COMMENT = re.compile(r"#\s*newdoc(?:\s+id\s*=\s*(.*\S))?\s*")
SENT_ID_COMMENT = re.compile(r"#[ \t]*sent_id[ \t]*=[ \t]*(.*?)\s*$", re.MULTILINE)

_LANGUAGE_PREFIX, _MODEL_PREFIX = "# language = ", "# model = "
_FOLLOWING_PREFIXES = ("# sent_id", "# text")


def sanitize_id(name: str) -> str:
    """Replaces whitespace and slashes in `name`, which a `sent_id` may not contain, with `_`."""
    return re.sub(r"[\s/]+", "_", name.strip())


def escape_unprintable(text: str) -> str:
    """Returns `text`, such as a file name, in NFC and with unprintable characters escaped."""
    return "".join(
        char if char.isprintable() else ascii(char)[1:-1] for char in normalize_unicode(text)
    )


def get_document_name(first_sentence: Sentence) -> str | None:
    """Returns the `# newdoc id` of `first_sentence`, or `None`."""
    return next(
        (match[1] for match in map(NEWDOC_COMMENT.fullmatch, first_sentence.comments) if match),
        None,
    )


def set_default_document_name(first_sentence: Sentence, name: str) -> None:
    """Sets the `# newdoc id` of `first_sentence` to `name`, unless it already has one."""
    if not get_document_name(first_sentence):
        comments = [
            comment for comment in first_sentence.comments if not NEWDOC_COMMENT.fullmatch(comment)
        ]
        comments.insert(
            bool(comments and COLUMNS_HEADER.match(comments[0])), f"# newdoc id = {name}"
        )
        first_sentence.comments = comments


def set_sentence_id(sentence: Sentence, new_id: str) -> None:
    """Sets the `sent_id` of `sentence` to `new_id`. An existing one becomes `source_sent_id`."""
    comments = sentence.comments
    indices = [index for index, comment in enumerate(comments) if SENT_ID_COMMENT.match(comment)]
    for index in indices:
        comments[index] = comments[index].replace("sent_id", "source_sent_id", 1)
    comments.insert(indices[0] if indices else len(comments), f"# sent_id = {new_id}")


class ModelCommenter:
    """Comments on the first sentence of a sequence, and wherever the language or model changes."""

    def __init__(self) -> None:
        self._previous: tuple[str | None, str | None] = (None, None)

    def add_comments(self, sentence: Sentence) -> Sentence:
        """Inserts the comments above `# sent_id` if they are due, and returns `sentence`."""
        current = sentence.language, sentence.model_name
        if current != self._previous:
            self._previous, comments = current, sentence.comments
            is_following = [comment.startswith(_FOLLOWING_PREFIXES) for comment in comments]
            index = [*is_following, True].index(True)
            comments[index:index] = [
                prefix + escape_unprintable(value)
                for prefix, value in zip((_LANGUAGE_PREFIX, _MODEL_PREFIX), current, strict=True)
                if value
            ]
        return sentence

    def replace_comments(self, sentence: Sentence) -> Sentence:
        """Like `add_comments`, for a sentence that may have them from an earlier sequence.

        A sentence that was read from CoNLL-U is not changed, since its comments are the user's.
        """
        if not len(sentence) or sentence.get_column("start")[0] is None:
            return sentence
        prefixes = (_LANGUAGE_PREFIX, _MODEL_PREFIX)
        sentence.comments = [line for line in sentence.comments if not line.startswith(prefixes)]
        return self.add_comments(sentence)
