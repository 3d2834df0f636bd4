"""Measures `parse` and `corpus` on millions of words."""

import itertools
import json
import os
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from scripts.benchmarking.texts import TextSource
from scripts.processes import run_module
from tfparser import Sentence, read_conllu

_WORD_COUNTS = {"text": (1_000_000, 10_000_000), "jsonl": (1_000_000,)}
_NEW_FORM_INTERVAL = 20
_DOCUMENT_SENTENCE_COUNT = 20

type SentenceForms = Iterator[list[str]]


def measure_scale(source: TextSource, work_directory: Path) -> list[dict[str, Any]]:
    """Returns the time and memory for each input format and size.

    Args:
        source: Provides the English treebank, whose sentences are repeated.
        work_directory: The directory for temporary files.
    """
    sentences = list(read_conllu(source.get_english_path("train")))
    input_path, output_directory = work_directory / "large", work_directory / "corpus"
    results = []
    for input_format, serialize_sentences in _SERIALIZERS.items():
        if input_format == "jsonl":
            command, output_flag = "corpus", f"--out={output_directory}"
        else:
            command, output_flag = "parse", f"--output={os.devnull}"
        flags = [output_flag, "--model=en-fast", f"--input_format={input_format}"]
        for word_count in map(source.scale_count, _WORD_COUNTS[input_format]):
            with input_path.open("w", encoding="utf-8") as stream:
                stream.writelines(serialize_sentences(repeat_sentences(sentences, word_count)))
            arguments = ["tfparser", command, input_path, *flags]
            usage = run_module(arguments, work_directory / "log.txt", {}).to_dict()
            results.append(
                {"command": command, "format": input_format, "word_count": word_count, **usage}
            )
            input_path.unlink()
            shutil.rmtree(output_directory, ignore_errors=True)
    return results


def repeat_sentences(sentences: list[Sentence], word_count: int) -> SentenceForms:
    """Yields the forms of `sentences` cyclically, until it has yielded `word_count` words.

    Some forms are replaced with unique ones, so that an unbounded cache shows in the memory use.
    """
    total_count = 0
    for sentence in itertools.cycle(sentences):
        yield [
            form if index % _NEW_FORM_INTERVAL else f"x{index:x}"
            for index, form in enumerate(sentence.get_column("form"), total_count)
        ]
        total_count += len(sentence)
        if total_count >= word_count:
            return


def _serialize_text(sentences: SentenceForms) -> Iterator[str]:
    return (" ".join(forms) + " " for forms in sentences)


def _serialize_jsonl(sentences: SentenceForms) -> Iterator[str]:
    for document in itertools.batched(sentences, _DOCUMENT_SENTENCE_COUNT, strict=False):
        yield json.dumps({"text": " ".join(map(" ".join, document))}) + "\n"


_SERIALIZERS: dict[str, Callable[[SentenceForms], Iterator[str]]] = {
    "text": _serialize_text,
    "jsonl": _serialize_jsonl,
}
