"""Annotates plain text with a teacher model in blocks, and caches each block's parses on disk."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tfparser.formats.conllu import read_conllu, write_conllu
from tfparser.formats.inputs import Input
from tfparser.formats.jsonl import MAX_RECORD_SIZE
from tfparser.inference.inputs import read_inputs
from tfparser.inference.parser import Parser
from tfparser.text.document import MARKUP_FORMATS
from tfparser.text.sentence import Sentence
from tfparser.utils.files import open_text, read_bounded_lines
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

_BLOCK_CHARACTERS = 100_000
_MAX_BLOCK_CHARACTERS = 4 * _BLOCK_CHARACTERS  # for text without blank lines


def annotate_text(
    teacher: Parser, inputs: Sequence[Input], encoding: str, cache_directory: Path
) -> Iterator[Sentence]:
    """Parses plain text, except for the blocks whose parses are already cached.

    Args:
        teacher: The parser.
        inputs: The text files.
        encoding: Their encoding.
        cache_directory: Stores each block's parses under a hash of the teacher and the text.

    Yields:
        The parsed sentences, in order.
    """
    assert teacher.model
    teacher_key = (teacher.model.version, teacher.featurizer.treebank)
    for input_file in inputs:
        for block in _split_blocks(input_file, encoding):
            cache_key = repr((*teacher_key, block.input_format, block.text))
            digest = hashlib.sha256(cache_key.encode()).hexdigest()
            path = cache_directory / f"{digest[:32]}.conllu.gz"
            if not path.exists():
                _logger.info(f"Annotating {input_file.name} from line {block.first_line:,}.")
                sentences = read_inputs([block], teacher, encoding)
                write_conllu(teacher.annotate(sentences, links=False), path)
            yield from read_conllu(path)


def _split_blocks(input_file: Input, encoding: str) -> Iterator[Input]:
    lines: list[str] = []
    character_count, first_line = 0, 1
    with open_text(input_file.name, encoding) as stream:
        for line in read_bounded_lines(stream, input_file.name, MAX_RECORD_SIZE):
            lines.append(line)
            if input_file.input_format in MARKUP_FORMATS:
                continue  # a block must not start within a code block or a script
            character_count += len(line)
            is_boundary = input_file.input_format != "text" or line.isspace()
            if character_count >= (_BLOCK_CHARACTERS if is_boundary else _MAX_BLOCK_CHARACTERS):
                yield replace(input_file, text="".join(lines), first_line=first_line)
                lines, character_count, first_line = [], 0, first_line + len(lines)
    if lines:
        yield replace(input_file, text="".join(lines), first_line=first_line)
