"""Applies the user's lexicon and abbreviations at parse time. They override network and rules."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from enum import IntEnum

import numpy as np
import regex

from tfparser.segmentation.actions import BoundaryAction, Rule
from tfparser.segmentation.characters import NO_GAP, Characters
from tfparser.segmentation.layout import match_list_items
from tfparser.segmentation.punctuation import match_end_marks
from tfparser.segmentation.wordlists import WordLists
from tfparser.text.lexicon import NEVER_FINAL, SPEECH_VERB, LexiconEntry
from tfparser.utils.arrays import Bools

_PREFIX_LENGTH = 2  # also the minimum length of a form that can be split
_PLAIN_WORD = regex.compile(r"\w+")
_NEXT_WORD = regex.compile(r"""[ \n]?["'“‘„«»‹(\[]?(\w{0,30})""")


class _FormType(IntEnum):
    """If a form has several types, the highest one applies."""

    PLAIN_WORD = 1
    PUNCTUATED_WORD = 2
    ABBREVIATION = 3
    NON_FINAL_ABBREVIATION = 4


class UserTokens:
    """The forms that the user has declared to be tokens.

    Args:
        entries: The user's lexicon.
        abbreviations: Forms with a final period that never end a sentence.
    """

    def __init__(self, entries: Sequence[LexiconEntry], abbreviations: Iterable[str]) -> None:
        self._speech_verbs = frozenset(
            entry.form.lower() for entry in entries if entry.has_feature(SPEECH_VERB)
        )
        typed_forms = [(_classify_entry(entry), entry.form) for entry in entries]
        typed_forms += [(_FormType.NON_FINAL_ABBREVIATION, form) for form in abbreviations]
        self._form_types = {
            spelling: form_type
            for form_type, form in sorted(typed_forms)
            for spelling in _list_spellings(form)
            if len(spelling) >= _PREFIX_LENGTH
        }
        lengths = defaultdict(set)
        for form in self._form_types:
            lengths[form[:_PREFIX_LENGTH]].add(len(form))
        self._lengths_by_prefix = {
            prefix: sorted(values, reverse=True) for prefix, values in lengths.items()
        }

    def __contains__(self, form: str) -> bool:
        return form in self._form_types

    def apply(
        self, characters: Characters, word_lists: WordLists, token_ends: Bools, sentence_ends: Bools
    ) -> None:
        """Makes each listed form one token, and corrects sentence ends at abbreviations and quotes.

        Args:
            characters: The text.
            word_lists: The model's lists, which identify the words that start a sentence.
            token_ends: Whether each character ends a token. It is changed in place.
            sentence_ends: Whether each character ends a sentence. It is changed in place.
        """
        text, offsets = characters.build_normalized_text()
        if self._speech_verbs:  # this applies even if the model has disabled the rule
            speech_lists = replace(word_lists, speech_verbs=self._speech_verbs)
            for rule, action, *span in match_end_marks(text, speech_lists):
                if rule is Rule.NAMED_SPEECH_TAG:
                    start, end = np.searchsorted(characters.starts, offsets[span])
                    action.apply(start, end, token_ends, sentence_ends)
        list_item_ends = {
            match.end
            for match in match_list_items(text, word_lists)
            if match.action is BoundaryAction.SENTENCE_END
        }
        # `offsets[0]` belongs to the form feed that starts `text`.
        starts = np.searchsorted(offsets[1:], characters.starts) + 1
        ends = np.searchsorted(offsets[1:], characters.ends) + 1
        last_index_by_end = dict(zip(ends.tolist(), range(len(ends)), strict=True))
        is_boundary = token_ends | (characters.gaps != NO_GAP)
        first_indices = np.flatnonzero(np.roll(is_boundary, 1))
        unwrapped_text, previous_end = text.replace("\n", " "), 0
        for first, start in zip(
            first_indices.tolist(), starts[first_indices].tolist(), strict=True
        ):
            if start < previous_end:
                continue
            for end, form_type in self._find_forms(unwrapped_text, start):
                if (last := last_index_by_end.get(end)) is None:
                    continue
                if not (is_boundary[last] or _can_end_token(text, end, form_type)):
                    continue
                ends_sentence = bool(sentence_ends[last])
                if form_type >= _FormType.ABBREVIATION and end not in list_item_ends:
                    ends_sentence = form_type is _FormType.ABBREVIATION and _is_final(
                        text, end, word_lists, ends_sentence
                    )
                BoundaryAction.TOKEN.apply(first, last + 1, token_ends, sentence_ends)
                sentence_ends[first:last], sentence_ends[last] = False, ends_sentence
                previous_end = end
                break

    def _find_forms(self, text: str, start: int) -> Iterator[tuple[int, _FormType]]:
        """Yields the end and type of each listed form at `start`, the longest first."""
        for length in self._lengths_by_prefix.get(text[start : start + _PREFIX_LENGTH], ()):
            if form_type := self._form_types.get(text[start : start + length]):
                yield start + length, form_type


def _classify_entry(entry: LexiconEntry) -> _FormType:
    if entry.form.endswith(".") and entry.form.strip("."):
        is_non_final = entry.has_feature(NEVER_FINAL)
        return _FormType.NON_FINAL_ABBREVIATION if is_non_final else _FormType.ABBREVIATION
    return _FormType.PLAIN_WORD if _PLAIN_WORD.fullmatch(entry.form) else _FormType.PUNCTUATED_WORD


def _list_spellings(form: str) -> set[str]:
    """Returns `form` also capitalized, with either apostrophe, and in decomposed Unicode."""
    spellings = {form, form[0].upper() + form[1:]}
    if "'" in form or "’" in form:
        spellings |= {text.replace(*pair) for text in spellings for pair in ("'’", "’'")}
    return spellings | {unicodedata.normalize("NFD", text) for text in spellings}


def _can_end_token(text: str, end: int, form_type: _FormType) -> bool:
    """Returns whether a form may end at `end`, although the model has no boundary there.

    `can` must not split `can't`, nor `IL-2` split `IL-23`, nor `U.` split `U.S.`.
    """
    next_character = text[end : end + 1]
    continues_number = next_character.isdigit() and text[end - 1].isalnum()
    return not (form_type is _FormType.PLAIN_WORD or next_character.isalpha() or continues_number)


def _is_final(text: str, end: int, word_lists: WordLists, is_predicted: bool) -> bool:
    """Returns whether a sentence ends at an abbreviation that may end one."""
    next_word = match[1] if (match := _NEXT_WORD.match(text, end)) else ""
    if next_word[:1].islower() or next_word[:1].isdigit():
        return False
    # Before a name, the prediction is unreliable, since the model may not know the abbreviation.
    is_name = next_word[:1].isupper() and not word_lists.is_common(next_word)
    return word_lists.opens_sentence(next_word) or (is_predicted and not is_name)
