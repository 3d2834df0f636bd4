"""Reads the metadata of a sentence: the fields of its JSONL record, and its CoNLL-U comments."""

import json

from tfparser.text.sentence import Sentence


def get_metadata_value(sentence: Sentence, key: str) -> str | None:
    """Returns the value of `key` in `sentence.metadata`, or else in a comment, or else `None`.

    A value that is not a string is formatted as JSON.
    """
    if (value := sentence.metadata.get(key)) is None:
        return sentence.comment(key)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def parse_comments(sentence: Sentence) -> dict[str, str]:
    """Returns the `# key = value` comments of `sentence`."""
    parts = (comment[1:].partition("=") for comment in sentence.comments)
    return {key.strip(): value.strip() for key, separator, value in parts if separator}
