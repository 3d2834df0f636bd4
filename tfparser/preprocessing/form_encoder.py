"""Computes the input ids that depend only on a word's form."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import count

import numpy as np

from tfparser.preprocessing.batches import CHARACTERS_INPUT
from tfparser.preprocessing.vocabulary import (
    PADDING_ID,
    RESERVED_ID_COUNT,
    ROOT_ID,
    UNKNOWN_ID,
    Ids,
    Vocabulary,
)
from tfparser.text.word_forms import (
    SPELLING_WIDTH,
    compute_shape,
    fold_lowercase,
    fold_typography,
    get_suffix,
    romanize_text,
    truncate_spelling,
)
from tfparser.utils.memory_cache import BulkCache

PRETRAINED_INPUT = "pretrained"
FORM_FEATURES: dict[str, Callable[[str], str]] = {
    "form": str.lower,
    "suffix": get_suffix,
    "shape": compute_shape,
}

# The rows of the character table for the reserved ids.
_RESERVED_ROWS = np.array(
    [[ROOT_ID] + [PADDING_ID] * (SPELLING_WIDTH - 1)] * RESERVED_ID_COUNT, np.int32
)


def normalize_form(form: str, transliterates: bool, symbol_replacements: Mapping[str, str]) -> str:
    """Returns `form` as the network reads it, without typographic variants.

    Args:
        form: A word's form.
        transliterates: Whether to convert it to Latin script.
        symbol_replacements: Replacements for symbols that the training data lacks.
    """
    if form.isascii():
        return form
    form = "".join(map(symbol_replacements.get, form, form, strict=True))
    return romanize_text(fold_typography(form)) if transliterates else fold_typography(form)


class FormEncoder:
    """Converts forms to ids, and caches the result for each distinct form.

    Args:
        inputs: The model's input vocabularies. Those that do not depend on the form are ignored.
        transliterates: See `normalize_form`.
        symbol_replacements: See `normalize_form`.
    """

    def __init__(
        self,
        inputs: Mapping[str, Vocabulary],
        transliterates: bool,
        symbol_replacements: Mapping[str, str],
    ) -> None:
        names = [name for name in (*FORM_FEATURES, PRETRAINED_INPUT) if name in inputs]
        self._vocabularies = {name: inputs[name] for name in names}
        self._characters = inputs.get(CHARACTERS_INPUT)
        self._transliterates = transliterates
        self._symbol_replacements = symbol_replacements
        self._row_cache = BulkCache(self._compute_rows)

    def encode_forms(self, forms: Sequence[str]) -> tuple[dict[str, Ids], Ids | None]:
        """Converts `forms` to the inputs of a `Batch`, without padding.

        Returns:
            An array of shape `[forms]` for each input name, and the character table of the
            distinct forms, or None if the model reads no characters.
        """
        form_indices = defaultdict[str, int](count().__next__)
        rows = np.fromiter(map(form_indices.__getitem__, forms), np.int32, len(forms))
        table_bytes = b"".join(self._row_cache.get_many(form_indices))
        table = np.frombuffer(table_bytes, np.int32).reshape(len(form_indices), -1)
        ids = {name: table[:, column].take(rows) for column, name in enumerate(self._vocabularies)}
        if not self._characters:
            return ids, None
        character_table = np.concatenate([_RESERVED_ROWS, table[:, -SPELLING_WIDTH:]])
        return ids | {CHARACTERS_INPUT: rows + RESERVED_ID_COUNT}, character_table

    def _compute_rows(self, forms: list[str]) -> list[bytes]:
        """Returns a row for each form: an id from each vocabulary, and then the character ids."""
        normalized_forms = [
            normalize_form(form, self._transliterates, self._symbol_replacements) for form in forms
        ]
        row_width = len(self._vocabularies) + SPELLING_WIDTH
        table = np.full((len(forms), row_width), PADDING_ID, np.int32)
        for column, (name, vocabulary) in enumerate(self._vocabularies.items()):
            if name in FORM_FEATURES:
                table[:, column] = vocabulary.get_ids(map(FORM_FEATURES[name], normalized_forms))
            else:
                table[:, column] = [_get_pretrained_id(vocabulary, form) for form in forms]
        if self._characters:
            texts = list(map(truncate_spelling, normalized_forms))
            is_character = np.arange(SPELLING_WIDTH) < np.fromiter(map(len, texts), int)[:, None]
            table[:, -SPELLING_WIDTH:][is_character] = self._characters.get_ids("".join(texts))
        return table.view(f"V{table[0].nbytes}").ravel().tolist()


def _get_pretrained_id(vocabulary: Vocabulary, form: str) -> int:
    cased_id = vocabulary.get_id(fold_typography(form))
    return vocabulary.get_id(fold_lowercase(form)) if cased_id == UNKNOWN_ID else cased_id
