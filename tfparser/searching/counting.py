"""Counts the matches of a query by their values, and by groups of sentences."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tfparser.errors import Parameter, ParameterError, create_unknown_name_error
from tfparser.searching.matching import Query
from tfparser.searching.metadata import get_metadata_value, parse_comments
from tfparser.searching.syntax import METADATA
from tfparser.text.sentence import Sentence
from tfparser.text.word import BLANK

_DOCUMENT, _FILE, _LANGUAGE = _BUILTIN_KEYS = ("document", "file", "language")
# `# newdoc genre = news` and `# meta::genre = news` apply to a whole document.
_DOCUMENT_COMMENT_PREFIXES = ("newdoc ", "meta::")
_MAX_SUGGESTED_KEY_COUNT = 30
_LINE_SUFFIX = re.compile(r", line \d+\Z")  # ends the `source` of a JSONL record

type Values = tuple[str, ...]


class CountTable(NamedTuple):
    """The result of counting. Each of `rows` has one cell for each name in `header`."""

    header: list[str]
    rows: list[tuple[str | int | float, ...]]


class MatchCounter:
    """Counts the matches of `query`.

    Args:
        query: The compiled request.
        count_keys: Terms such as `V.lemma`, whose values distinguish the matches.
        group_keys: `document`, `file`, `language` or metadata keys, whose values distinguish
            the sentences.

    Raises:
        InputError: If one of `count_keys` is malformed or refers to an undeclared name.
        ParameterError: If one of `group_keys` is empty.
    """

    def __init__(self, query: Query, count_keys: Sequence[str], group_keys: Sequence[str]) -> None:
        if not all(group_keys):
            raise ParameterError(
                t"{Parameter('group_by')} has an empty key. Received: {','.join(group_keys)!r}."
            )
        self._query, self._count_keys, self._group_keys = query, count_keys, group_keys
        self._key_getters = list(map(query.create_key_getter, count_keys))

    def count_matches(self, sentences: Iterable[Sentence]) -> CountTable:
        """Searches `sentences` and tabulates the matches.

        Returns:
            Without `group_keys`, the count and the values of `count_keys`, most frequent first.
            With them, such rows for each group in sorted order, with the group's word count and
            the rate per 1,000 words. A group without matches has one row, with the count 0.

        Raises:
            InputError: If the search fails. See `Query.search`.
            ParameterError: If no sentence has one of the metadata keys in `group_keys`.
        """
        word_counts = Counter[Values]()
        match_counts = defaultdict[Values, Counter[Values]](Counter)
        for group, sentence in _assign_groups(sentences, self._group_keys):
            word_counts[group] += len(sentence)
            for match in self._query.find_matches(sentence):
                match_counts[group][tuple([get_key(match) for get_key in self._key_getters])] += 1
        self._query.validate_values()
        if not self._group_keys:
            return CountTable(
                ["count", *self._count_keys],
                [(count, *values) for values, count in _sort_counts(match_counts[()])],
            )
        header = [*self._group_keys, *self._count_keys, "count", "words", "per_1000_words"]
        table = CountTable(header + ["percent"] * bool(self._count_keys), [])
        for group, word_count in sorted(word_counts.items()):
            counts = match_counts[group]
            total_count = counts.total()
            for values, count in _sort_counts(counts) or [(("",) * len(self._count_keys), 0)]:
                rate = 1000 * count / max(word_count, 1)
                percent = [100 * count / max(total_count, 1)] if self._count_keys else []
                table.rows.append((*group, *values, count, word_count, rate, *percent))
        return table


def _sort_counts(counts: Counter[Values]) -> list[tuple[Values, int]]:
    return sorted(counts.items(), key=lambda item: (-item[1], item[0]))


def _assign_groups(
    sentences: Iterable[Sentence], keys: Sequence[str]
) -> Iterator[tuple[Values, Sentence]]:
    """Yields each of `sentences` with its values of `keys`, which are `_` if undefined."""
    if not keys:
        yield from (((), sentence) for sentence in sentences)
        return
    unseen_keys = [key for key in keys if key not in _BUILTIN_KEYS]
    available_keys = dict.fromkeys(_BUILTIN_KEYS)
    source, language, document_values = None, None, dict[str, str]()
    for sentence in sentences:
        if sentence.source != source:
            source, language, document_values = sentence.source, None, {}
        if sentence.starts_document:
            document_values = _parse_document_comments(sentence)
        # `parse` writes `# language` only where the language changes.
        language = sentence.language or sentence.comment(_LANGUAGE) or language
        file_name = _LINE_SUFFIX.sub("", sentence.source)
        values = {_DOCUMENT: sentence.document_id, _FILE: file_name, _LANGUAGE: language}
        for key in keys:
            if key not in _BUILTIN_KEYS or not values[key]:
                name = key.removeprefix(f"{METADATA}.")
                values[key] = get_metadata_value(sentence, name) or document_values.get(name)
        unseen_keys = [key for key in unseen_keys if not values[key]]
        if unseen_keys and len(available_keys) < _MAX_SUGGESTED_KEY_COUNT:
            names = [*sentence.metadata, *document_values, *parse_comments(sentence)]
            available_keys |= dict.fromkeys(names[:_MAX_SUGGESTED_KEY_COUNT])
        yield tuple([values[key] or BLANK for key in keys]), sentence
    if unseen_keys and source is not None:
        available_keys.pop(unseen_keys[0], None)
        raise create_unknown_name_error(Parameter("group_by"), unseen_keys[0], available_keys)


def _parse_document_comments(sentence: Sentence) -> dict[str, str]:
    """Returns the comments of a document's first sentence that apply to all its sentences."""
    return {
        name: value
        for key, value in parse_comments(sentence).items()
        for prefix in _DOCUMENT_COMMENT_PREFIXES
        if key.startswith(prefix)
        for name in (key.removeprefix(prefix), key)
    }
