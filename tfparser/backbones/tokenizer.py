"""Splits words and running text into a backbone's subwords."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tfparser.backbones.alignment import BYTE_LEVEL_SPACE, SENTENCEPIECE_SPACE, SubwordAligner
from tfparser.backbones.tokenizers_adapter import TokenizersAdapter
from tfparser.errors import ModelError
from tfparser.text.word_forms import fold_typography

_MAX_CACHED_FORMS = 2**16
_MAX_FORM_LENGTH = 100  # characters


class Tokenizer:
    """The subword tokenizer of a backbone.

    Args:
        path: The backbone's `tokenizer.json`.

    Attributes:
        start: The id that starts a sequence.
        end: The id that ends a sequence.
        unknown: The id of text that is not in the vocabulary.

    Raises:
        ModelError: If `path` is invalid, or does not describe a BERT-type tokenizer.
    """

    def __init__(self, path: Path) -> None:
        self._adapter = adapter = TokenizersAdapter(path)
        boundary_ids = adapter.encode_text("", add_special_tokens=True)
        if len(boundary_ids) != 2:
            raise ModelError(
                f"{path} is not a BERT-type tokenizer: it must add one start token and one end "
                f"token to a text. Received: {len(boundary_ids)} added tokens."
            )
        self.start, self.end = boundary_ids
        special_tokens = adapter.special_tokens
        self.unknown = next(
            (token_id for token_id, token in special_tokens.items() if "unk" in token.lower()),
            self.end,
        )
        self._control_ids = frozenset(special_tokens) - {self.unknown}
        self._space_ids = set(map(adapter.get_subword_id, (SENTENCEPIECE_SPACE, BYTE_LEVEL_SPACE)))
        self._aligner = SubwordAligner(adapter, self.unknown)
        self._encode_cached_form = lru_cache(_MAX_CACHED_FORMS)(self._encode_form)

    def word(self, form: str) -> Sequence[int]:
        """Encodes one word.

        Args:
            form: The word. Of one over 100 characters, only the first and last 50 are encoded.

        Returns:
            At least one subword id.
        """
        if len(form) > _MAX_FORM_LENGTH:
            form, half_length = fold_typography(form), _MAX_FORM_LENGTH // 2
            form = form[:half_length] + form[half_length:][-half_length:]
        return self._encode_cached_form(form)

    def characters(
        self, clusters: Sequence[str], has_whitespace: NDArray[np.bool_]
    ) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
        """Encodes running text, and returns the result for each character.

        Args:
            clusters: The text's grapheme clusters, without the whitespace between them.
            has_whitespace: Whether whitespace follows each cluster.

        Returns:
            The id of the subword that contains each cluster, and whether the cluster is the
            last one of that subword.
        """
        subword_ids, indices = self._aligner.align_clusters(clusters, has_whitespace)
        subword_ids[np.isin(subword_ids, list(self._control_ids))] = self.unknown
        is_last = has_whitespace | (indices != np.roll(indices, -1))
        return subword_ids[indices].astype(np.int32), is_last

    def _encode_form(self, form: str) -> Sequence[int]:
        text = fold_typography(form)
        subword_ids = self._adapter.encode_text(f" {text}")
        if not self._control_ids.isdisjoint(subword_ids):  # a literal `<s>` is ordinary text
            subword_ids = self._adapter.encode_text(f" {' '.join(text)}")
        content_ids = [token_id for token_id in subword_ids if token_id not in self._space_ids]
        return content_ids or [self.unknown]
