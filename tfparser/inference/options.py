"""The options of `load` that apply to every pipeline of a parser."""

import os
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from tfparser.decoding.user_lexicon import UserLexicon
from tfparser.errors import InputError, Parameter, create_unknown_name_error
from tfparser.segmentation.user_tokens import UserTokens
from tfparser.text.lexicon import LexiconEntry, read_abbreviations, read_lexicon_entries

CPU, GPU = DEVICES = ("cpu", "gpu")


@dataclass(frozen=True, repr=False)
class ParserOptions:
    """Holds the contents of the user's files, so that another process does not need the files.

    Attributes:
        device: Where the networks run, one of `DEVICES`.
        enhanced: Whether to fill DEPS.
        lexicon: The user's entries, as tab-separated lines. One string is fast to pickle and hash.
        abbreviations: The user's abbreviations, each with its final period.
    """

    device: str = CPU
    enhanced: bool = False
    lexicon: str = ""
    abbreviations: tuple[str, ...] = ()

    @classmethod
    def from_arguments(
        cls,
        device: str | None,
        enhanced: bool,
        lexicon_path: str | os.PathLike[str] | None,
        abbreviations_path: str | os.PathLike[str] | None,
        valid_tags: Iterable[str],
    ) -> ParserOptions:
        """Validates the arguments of `load`, and reads the files that they name.

        Args:
            device: One of `DEVICES`, or None for the CPU.
            enhanced: Whether to fill DEPS.
            lexicon_path: The lexicon file, if any.
            abbreviations_path: The abbreviation file, if any.
            valid_tags: The UPOS tags that the lexicon may use.

        Raises:
            ParameterError: If `device` is unknown.
            InputError: If a file is malformed.
        """
        if device not in (None, *DEVICES):
            raise create_unknown_name_error(Parameter("device"), str(device), DEVICES)
        entries, abbreviations = [], []
        try:
            if (path := lexicon_path) is not None:
                entries = read_lexicon_entries(Path(path).expanduser(), valid_tags)
            if (path := abbreviations_path) is not None:
                abbreviations = read_abbreviations(Path(path).expanduser())
        except InputError as error:
            if "encoding" in error.parameters:  # that parameter applies only to the input
                raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
            raise
        return cls(
            device or CPU, enhanced, "\n".join(map("\t".join, entries)), tuple(abbreviations)
        )

    def __reduce__(self) -> tuple[type[ParserOptions], tuple[Any, ...]]:
        """Pickles the fields without the cached properties."""
        return ParserOptions, astuple(self)

    @property
    def uses_gpu(self) -> bool:
        """Whether `device` is the GPU."""
        return self.device == GPU

    @cached_property
    def user_lexicon(self) -> UserLexicon | None:
        """The part of `lexicon` that the decoder applies."""
        return UserLexicon(self._entries) if self.lexicon else None

    @cached_property
    def user_tokens(self) -> UserTokens | None:
        """The part of `lexicon` and `abbreviations` that the segmenter applies."""
        has_entries = self.lexicon or self.abbreviations
        return UserTokens(self._entries, self.abbreviations) if has_entries else None

    @cached_property
    def _entries(self) -> list[LexiconEntry]:
        return [LexiconEntry(*line.split("\t")) for line in self.lexicon.split("\n") if line]


DEFAULT_OPTIONS = ParserOptions()
