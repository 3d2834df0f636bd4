"""A lexicon of word forms with their lemmas and tags, which supplements a treebank."""

import gzip
import os
import re
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from tfparser.errors import InputError
from tfparser.text.word import BLANK
from tfparser.text.word_forms import fold_typography
from tfparser.utils.files import DEFAULT_ENCODING, open_text

# Features that only the segmenter reads: an abbreviation that never ends a sentence, and a verb
# that introduces direct speech.
NEVER_FINAL, SPEECH_VERB = "Final=No", "Speech=Yes"

# A comma or a semicolon indicates a list or a table row, and a null character indicates UTF-16.
_ABBREVIATION = re.compile(r'(?=.*\w)[^,;"#\0]+')
_FEATURE = re.compile(r"[^=]+=[^=]+")


class LexiconEntry(NamedTuple):
    """One analysis of a word form. The fields are as in `Word`."""

    form: str
    lemma: str
    upos: str
    feats: str = BLANK

    @property
    def features(self) -> frozenset[str]:
        """The items of `feats`, except those that only the segmenter reads."""
        return frozenset(self.feats.split("|")) - {BLANK, NEVER_FINAL, SPEECH_VERB}

    def has_feature(self, feature: str) -> bool:
        """Returns whether `feats` contains `feature`, such as `Final=No`."""
        return feature in self.feats.split("|")


class Lexicon:
    """Maps word forms to their entries.

    Args:
        lines: The tab-separated entries, sorted by form. Lookup is a binary search, because
            building a dictionary would slow the startup.
    """

    def __init__(self, lines: Sequence[str] = ()) -> None:
        self._lines = lines

    @classmethod
    def from_entries(cls, entries: Iterable[LexiconEntry]) -> Lexicon:
        """Builds a lexicon of `entries` and their lemmas. A form's entries stay in order."""
        unique_entries = list(dict.fromkeys(entries))
        listed_forms = {(entry.form, entry.upos) for entry in unique_entries}
        lemmas = dict.fromkeys((entry.lemma, entry.upos) for entry in unique_entries)
        unique_entries += [
            LexiconEntry(lemma, lemma, upos)
            for lemma, upos in lemmas
            if (lemma, upos) not in listed_forms
        ]
        unique_entries.sort(key=lambda entry: f"{entry.form}\t")
        return cls(list(map("\t".join, unique_entries)))

    @classmethod
    def from_bytes(cls, data: bytes) -> Lexicon:
        """Restores a lexicon from `data`, the result of `to_bytes`."""
        return cls(gzip.decompress(data).decode().split("\n"))

    def to_bytes(self) -> bytes:
        """Returns the entries as gzipped UTF-8."""
        return gzip.compress("\n".join(self._lines).encode(), mtime=0)

    def __len__(self) -> int:
        return len(self._lines)

    def __iter__(self) -> Iterator[LexiconEntry]:
        return (LexiconEntry(*line.split("\t")) for line in self._lines)

    def __getitem__(self, form: str) -> list[LexiconEntry]:
        entries, lines, prefix = [], self._lines, f"{form}\t"
        index = bisect_left(lines, prefix)
        while index < len(lines) and lines[index].startswith(prefix):
            entries.append(LexiconEntry(*lines[index].split("\t")))
            index += 1
        return entries

    def get_entries_with_upos(self, form: str, upos: str) -> list[LexiconEntry]:
        """Returns the entries of `form` that have the tag `upos`."""
        return [entry for entry in self[form] if entry.upos == upos]

    def get_entries_for_token(self, form: str) -> list[LexiconEntry]:
        """Returns the entries of `form` as written, with folded typography, and in lowercase."""
        folded_form = fold_typography(form)
        return [
            entry
            for variant in dict.fromkeys([form, folded_form, folded_form.lower()])
            for entry in self[variant]
        ]

    def merge_with(self, other: Lexicon) -> Lexicon:
        """Returns the union with `other`, whose entries come last."""
        return Lexicon.from_entries([*self, *other]) if self and other else self or other


EMPTY_LEXICON = Lexicon()


def read_lexicon(
    path: str | os.PathLike[str], tags: Iterable[str], encoding: str = DEFAULT_ENCODING
) -> Lexicon:
    """Reads a lexicon file.

    Args:
        path: A file whose lines have a form, a lemma, a UPOS and optional FEATS, tab-separated.
        tags: The valid UPOS tags.
        encoding: The encoding of the file.

    Returns:
        The lexicon.

    Raises:
        InputError: If a line is malformed, or the file has no entries.
    """
    return Lexicon.from_entries(read_lexicon_entries(path, tags, encoding))


def read_lexicon_entries(
    path: str | os.PathLike[str], tags: Iterable[str], encoding: str = DEFAULT_ENCODING
) -> list[LexiconEntry]:
    """Reads `path` like `read_lexicon`, but adds no entries for the lemmas."""
    entries, tags = [], set(tags)
    for line_number, cells in _read_rows(path, encoding):
        if [cell.lower() for cell in cells[:2]] == ["form", "lemma"]:
            continue
        if cause := _describe_entry_error(cells, tags):
            raise InputError(f"{path}, line {line_number}: {cause}")
        entries.append(LexiconEntry(*cells[:3], *("".join(cell.split()) for cell in cells[3:])))
    if not entries:
        raise InputError(f"{path} has no entries.")
    return entries


def read_abbreviations(path: str | os.PathLike[str]) -> list[str]:
    """Reads an abbreviation file.

    Args:
        path: A UTF-8 file with one abbreviation on each line. The final period is optional.

    Returns:
        The abbreviations, each with its final period.

    Raises:
        InputError: If a line is not one abbreviation, or the file has none.
    """
    abbreviations = []
    for line_number, cells in _read_rows(path, DEFAULT_ENCODING):
        line = " ".join("\t".join(cells).split())
        if len(cells) > 1 or not _ABBREVIATION.fullmatch(line):
            raise InputError(
                f"{path}, line {line_number}: expected one abbreviation, such as 'approx.', "
                f"in {line[:60]!r}."
            )
        abbreviations.append(f"{line.removesuffix('.')}.")
    if not abbreviations:
        raise InputError(f"{path} has no entries.")
    return abbreviations


def _read_rows(path: str | os.PathLike[str], encoding: str) -> Iterator[tuple[int, list[str]]]:
    """Yields the number and the tab-separated cells of each line that is not blank or a comment."""
    with open_text(path, encoding) as lines:
        for line_number, line in enumerate(lines, 1):
            line = unicodedata.normalize("NFC", line.removeprefix("\ufeff").rstrip())
            cells = [_unquote_cell(cell.strip()) for cell in line.split("\t")]
            if line and not (line.startswith("#") and len(cells) == 1):
                yield line_number, cells


def _unquote_cell(cell: str) -> str:
    """Removes the quoting that a spreadsheet adds to `cell`."""
    is_quoted = len(cell) > 2 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def _describe_entry_error(cells: Sequence[str], tags: set[str]) -> str | None:
    if len(cells) not in (3, 4) or not all(cells):
        excerpt = "\t".join(cells)[:60]
        return f"expected form, lemma, UPOS and optional FEATS, separated by tabs, in {excerpt!r}."
    if cells[1] == BLANK != cells[0]:
        return f"{cells[0][:40]!r} has no lemma. Give one, or drop the line."
    if cells[2] not in tags:
        return f"the third column is {cells[2][:40]!r}, which is no UPOS of UD or of the data."
    features = "".join("".join(cells[3:]).split())
    if features not in ("", BLANK) and not all(map(_FEATURE.fullmatch, features.split("|"))):
        return f"expected FEATS such as 'Case=Nom|Number=Plur', in {cells[3][:60]!r}."
    return None
