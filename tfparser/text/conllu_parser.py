"""Parses lines of CoNLL-U, CoNLL-U Plus or CoNLL-X into sentences, without loss."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from tfparser.errors import InputError
from tfparser.text.columns import WORD_FIELDS, Columns
from tfparser.text.conllu_plus import COLUMNS_HEADER, STANDARD_COLUMNS, ColumnLayout
from tfparser.text.sentence import (
    MAX_TOKEN_SIZE,
    MAX_WORDS,
    EmptyNode,
    MultiwordToken,
    Sentence,
)
from tfparser.text.word import BLANK

_RANGE_ID = re.compile(r"([1-9][0-9]{0,8})-([1-9][0-9]{0,8})")
_HEAD = re.compile(r"0|-?[1-9][0-9]{0,8}")
_COMMON_IDS = {BLANK: 0} | {str(line_number): line_number for line_number in range(500)}
_EMPTY_CELLS = "\t" * (len(STANDARD_COLUMNS) - 1)  # A spreadsheet pads short lines with these.
_QUOTED_CELL = re.compile(r'(?:^|\t)"(?:[^"\t]|"")+"(?:\t|$)')
_QUOTING_MESSAGE = "a spreadsheet has put quotes around a cell. Save the file without quoting."


class _MalformedLineError(Exception):
    """Describes an error in a line. `parse_conllu` adds the location."""


def parse_conllu(
    lines: Iterable[str],
    source: str = "<input>",
    first_line: int = 1,
    columns: tuple[str, ...] | None = None,
) -> Iterator[Sentence]:
    """Parses sentences lazily.

    Args:
        lines: The input lines, with or without line breaks.
        source: The name of the input in error messages.
        first_line: The number of the first of `lines`.
        columns: The CoNLL-U Plus columns, if an earlier part of the input declared them.

    Yields:
        The sentences.

    Raises:
        InputError: If a line is malformed. The message gives its number and the cause.
    """
    sentence, is_from_spreadsheet = None, False
    cells: list[str] = []  # Ten for each word of `sentence`.
    for line_number, line in enumerate(lines, first_line):
        if sentence is None:
            line = line.removeprefix("\ufeff")  # Concatenated files have several byte order marks.
        elif (
            len(row := line.rstrip("\r\n").split("\t")) == 10
            and _COMMON_IDS.get(row[0]) == len(cells) // 10 + 1
            and row[6] in _COMMON_IDS
            and row[9]
            and "\t\t" not in line
            and len(line) < MAX_TOKEN_SIZE
            and columns is None
        ):  # The fast path: a well-formed word row, as most lines are.
            cells += row
            continue
        if not line or line.isspace():
            is_from_spreadsheet |= line.startswith(_EMPTY_CELLS)
            if sentence is not None:
                yield _finalize_sentence(sentence, cells, is_from_spreadsheet)
            sentence, cells = None, []
            continue
        if sentence is None:
            sentence = Sentence([], source=source, line=line_number)
        line = line.rstrip("\r\n")
        if line[0] == "#" and line.endswith(_EMPTY_CELLS):
            line, is_from_spreadsheet = line.removesuffix(_EMPTY_CELLS), True
        try:
            if line[0] == "#":
                columns = _add_comment(sentence, cells, line) or columns
            else:
                _add_row(sentence, cells, line, columns)
        except _MalformedLineError as error:
            cause = _QUOTING_MESSAGE if line[0] == '"' and _QUOTED_CELL.match(line) else error
            raise InputError(f"{source}, line {line_number}: {cause}") from None
    if sentence is not None:
        yield _finalize_sentence(sentence, cells, is_from_spreadsheet)


def _add_comment(sentence: Sentence, cells: list[str], line: str) -> tuple[str, ...] | None:
    """Appends the comment `line`. Returns the columns that it declares, if any."""
    if cells or sentence.multiword_tokens or sentence.empty_nodes:
        raise _MalformedLineError("a comment inside a sentence. Is a blank line missing before it?")
    sentence.comments.append(line)
    if not (match := COLUMNS_HEADER.match(line)):
        return None
    column_names = tuple(match[1].split())
    if "FORM" not in column_names or len(set(column_names)) < len(column_names):
        raise _MalformedLineError("CoNLL-U Plus must name a FORM column, and no column twice.")
    return column_names


def _add_row(
    sentence: Sentence, cells: list[str], line: str, column_names: tuple[str, ...] | None
) -> None:
    row, word_id = line.split("\t"), len(cells) // 10 + 1
    if len(row) != len(column_names or STANDARD_COLUMNS) or "" in row:
        raise _MalformedLineError(
            _describe_column_error(
                sentence.comments, not cells, line, column_names or STANDARD_COLUMNS
            )
        )
    if column_names and column_names != STANDARD_COLUMNS:
        sentence.layout = sentence.layout or ColumnLayout(column_names)
        row = sentence.layout.to_standard(row, word_id)
    if len(row[1]) > MAX_TOKEN_SIZE:
        raise _MalformedLineError(f"a token may have at most {MAX_TOKEN_SIZE:,} characters.")
    if row[0] == str(word_id):
        if word_id > MAX_WORDS:
            raise _MalformedLineError(f"a sentence may have at most {MAX_WORDS:,} words. Split it.")
        if row[6] != BLANK and not _HEAD.fullmatch(row[6]):
            raise _MalformedLineError(f"HEAD is {row[6][:20]!r}, but must be a word's ID, 0 or _.")
        cells += row
    elif match := _RANGE_ID.fullmatch(row[0]):
        first, last = int(match[1]), int(match[2])
        token = MultiwordToken(first, last, row[1], row[9], (*row[2:9],))
        _add_multiword_token(sentence, len(cells) // 10, token)
    elif "." in row[0]:
        _add_empty_node(sentence, len(cells) // 10, row[0], "\t".join(row))
    else:
        hint = " Is a blank line missing before it?" if row[0] == "1" else ""
        if word_id == 1 and not sentence.comments:
            hint = " Blank lines end a sentence, so there must be none between its rows."
        raise _MalformedLineError(f"the ID is {row[0][:20]!r} where {word_id} should follow.{hint}")


def _describe_column_error(
    comments: list[str], is_first_row: bool, line: str, column_names: tuple[str, ...]
) -> str:
    row = line.split("\t")
    if len(row) == len(column_names):
        return f"the {column_names[row.index('')]} column is empty. Write _ for no value."
    message = (
        f"expected {len(column_names)} columns separated by tabs, "
        f"found {len(row)} in {line[:60]!r}."
    )
    if len(row) < len(column_names) <= len(line.split()) and line[0].isdigit():
        return f"{message} Spaces seem to stand for tabs."
    if len(row) == 1 and max(line.count(","), line.count(";")) >= len(STANDARD_COLUMNS) - 1:
        return f"{message} Was it saved as CSV?"
    if len(row) == 1 and comments and is_first_row:
        name = comments[-1].partition("=")[0].strip()[:20]
        return f"{message} Is there a line break in `{name}` above? A comment must be one line."
    if len(row) > 1 and column_names == STANDARD_COLUMNS and is_first_row:
        return f"{message} CoNLL-U Plus needs a first line `# global.columns = ...`."
    return message


def _add_multiword_token(sentence: Sentence, word_count: int, token: MultiwordToken) -> None:
    name = f"the multiword token {token.first}-{token.last}"
    if token.last < token.first:
        raise _MalformedLineError(f"{name} must end after it starts.")
    if token.first != word_count + 1:
        raise _MalformedLineError(f"{name} must stand directly before word {token.first}.")
    if sentence.multiword_tokens and sentence.multiword_tokens[-1].last >= token.first:
        raise _MalformedLineError(f"{name} overlaps the one before it.")
    sentence.multiword_tokens.append(token)


def _add_empty_node(sentence: Sentence, word_count: int, node_id: str, line: str) -> None:
    previous_line = sentence.empty_nodes[-1].line if sentence.empty_nodes else ""
    previous_word_id, _, node_index = previous_line.partition("\t")[0].partition(".")
    expected_id = (
        f"{word_count}.{int(node_index) + 1 if previous_word_id == str(word_count) else 1}"
    )
    if node_id != expected_id:
        raise _MalformedLineError(
            f"the ID is {node_id[:20]!r}, but an empty node here would be {expected_id}."
        )
    if sentence.multiword_tokens and sentence.multiword_tokens[-1].first > word_count:
        raise _MalformedLineError(
            f"the empty node {node_id} must stand before the multiword token."
        )
    sentence.empty_nodes.append(EmptyNode(word_count, line))


def _finalize_sentence(sentence: Sentence, cells: list[str], is_from_spreadsheet: bool) -> Sentence:
    if not cells:
        raise InputError(
            f"{sentence.format_location()}: a sentence without words. "
            "Comments must stand directly above a sentence's first word."
        )
    sentence.set_columns(_cells_to_columns(cells))
    for word in sentence.words if is_from_spreadsheet else ():
        if _QUOTED_CELL.search(word.to_line()):
            raise InputError(f"{sentence.format_location(word)}: {_QUOTING_MESSAGE}")
    if not sentence.multiword_tokens:
        return sentence
    if (token := sentence.multiword_tokens[-1]).last > len(cells) // 10:
        raise InputError(
            f"{sentence.format_location(token)}: the multiword token {token.first}-{token.last} "
            f"reaches past the sentence's last word, {len(sentence)}."
        )
    if any(token.first == token.last for token in sentence.multiword_tokens):
        _remove_single_word_ranges(sentence)
    return sentence


def _cells_to_columns(cells: list[str]) -> Columns:
    """Transposes `cells`. If the words are unannotated, only FORM and MISC are stored."""
    forms, misc = cells[1::10], cells[9::10]
    columns: Columns = {"form": forms, "misc": misc}
    if cells.count(BLANK) - forms.count(BLANK) - misc.count(BLANK) < 7 * len(forms):
        columns |= {name: cells[index::10] for index, name in enumerate(WORD_FIELDS[1:8], 2)}
        columns["head"] = list(map(_parse_head, columns["head"]))
    return columns


@lru_cache(2**10)
def _parse_head(cell: str) -> int | None:
    return None if cell == BLANK else int(cell)


def _remove_single_word_ranges(sentence: Sentence) -> None:
    """Merges the MISC of a range such as `3-3`, which some tools write, into its word."""
    for token in sentence.multiword_tokens:
        if token.first == token.last:
            word = sentence.words[token.first - 1]
            items = dict.fromkeys(f"{word.misc}|{token.misc}".split("|"))
            word.misc = "|".join(item for item in items if item != BLANK) or BLANK
    sentence.multiword_tokens = [
        token for token in sentence.multiword_tokens if token.first < token.last
    ]
