"""Selects the plain text that the teachers annotate."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from tfparser.formats.inputs import Input

_SHARD_WORDS = 50_000
_EXCLUDED_PREFIX = "masc-"  # the licence of these files is not confirmed
_LINES_SUFFIX = ".lines.txt"  # these files have one sentence on each line
# These files in simplified Chinese are also converted to the traditional script.
_SIMPLIFIED_PREFIXES = ("zh/cmrc", "zh/ntrex", "zh/xquad")
_LICENCE_NAMES = {"CC BY 4.0": "CC BY 4.0", "public domain": "public domain", "CC BY (": "CC BY"}


class _TextFile(NamedTuple):
    name: str
    credit: dict[str, Any]
    # A shard has every n-th paragraph, so that it draws on all books or articles of the file.
    training_shards: list[list[str]]
    unseen_shards: list[list[str]]


def write_training_text(
    language: str, shard_counts: Mapping[str, int], releases: Path, runs: Path
) -> tuple[list[Input], list[dict[str, Any]]]:
    """Writes the text for a teacher to annotate.

    Args:
        language: The language code.
        shard_counts: The number of shards of 50,000 words to take from each file, by a prefix of
            its name. The first prefix that matches applies.
        releases: The directory that holds `text/`.
        runs: The directory to write into.

    Returns:
        An input for each shard, and the credit of each file.
    """
    files = [file for file in _read_files(language, shard_counts, releases) if file.training_shards]
    directory = runs / "text" / language
    directory.mkdir(parents=True, exist_ok=True)
    inputs = []
    for file in files:
        has_lines = file.name.endswith(_LINES_SUFFIX)
        input_format, separator = ("lines", "\n") if has_lines else ("text", "\n\n")
        for index, paragraphs in enumerate(file.training_shards):
            text = separator.join(paragraphs) + "\n"
            texts = {f"{index}.{file.name}": text}
            if f"{language}/{file.name}".startswith(_SIMPLIFIED_PREFIXES):
                texts[f"{index}.traditional.{file.name}"] = _convert_to_traditional(text)
            for name, text in texts.items():
                (directory / name).write_text(text, "utf-8")
                inputs.append(Input(str(directory / name), input_format))
    return inputs, [file.credit for file in files]


def read_unseen_text(
    language: str, shard_counts: Mapping[str, int], releases: Path
) -> Iterator[str]:
    """Yields the paragraphs that `write_training_text` omits, those of unused files first."""
    files = _read_files(language, shard_counts, releases)
    for file in sorted(
        files, key=lambda file: (bool(file.training_shards), file.name.endswith(_LINES_SUFFIX))
    ):
        for shard in file.unseen_shards:
            yield from shard


def _read_files(
    language: str, shard_counts: Mapping[str, int], releases: Path
) -> Iterator[_TextFile]:
    with (releases / "text" / "SOURCES.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    counts_by_prefix = {_EXCLUDED_PREFIX: 0, **shard_counts}
    for row in rows:
        if not row["file"].startswith(f"{language}/"):
            continue
        path = releases / "text" / row["file"]
        separator = "\n" if path.name.endswith(_LINES_SUFFIX) else "\n\n"
        paragraphs = list(filter(str.strip, path.read_text("utf-8").split(separator)))
        shard_count = max(round(int(row["words"]) / _SHARD_WORDS), 1)
        shards = [paragraphs[index::shard_count] for index in range(shard_count)]
        training_count = next(
            count for prefix, count in counts_by_prefix.items() if path.name.startswith(prefix)
        )
        credit = {
            "text": f"{path.name} from github.com/{row['repository']}",
            "licence": _normalize_licence(row["licence"]),
        }
        yield _TextFile(path.name, credit, shards[:training_count], shards[training_count:])


def _convert_to_traditional(text: str) -> str:
    from opencc import OpenCC  # only Chinese needs this extra

    return OpenCC("s2tw").convert(text)


def _normalize_licence(description: str) -> str:
    """Returns the licence's name as model cards spell it."""
    names = (name for substring, name in _LICENCE_NAMES.items() if substring in description)
    return next(names, description.replace("/", "-"))
