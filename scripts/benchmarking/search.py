"""Times `tfparser search` on a million words of CoNLL-U."""

import os
from pathlib import Path
from typing import Any

from scripts.benchmarking.texts import TextSource
from scripts.processes import run_module
from tfparser import read_conllu

_COPY_COUNT = 5
_PATTERNS_AND_FLAGS = [
    ("pattern { V -[obj]-> O }", "--count=V.lemma"),
    ("pattern { V -[nsubj:pass]-> S } without { V -[obl]-> A }", "--output_format=conllu"),
    ("pattern { V [upos=VERB]; N [upos=NOUN]; V << N }", "--count=N.lemma"),
]


def measure_search(source: TextSource, work_directory: Path) -> list[dict[str, Any]]:
    """Returns the cost of each search on copies of a treebank of `source`, in `work_directory`."""
    treebank_path, copy_count = source.get_english_path("train"), source.scale_count(_COPY_COUNT)
    input_path = work_directory / "large.conllu"
    input_path.write_bytes(treebank_path.read_bytes() * copy_count)
    word_count = copy_count * sum(map(len, read_conllu(treebank_path)))
    results = []
    for pattern, flag in _PATTERNS_AND_FLAGS:
        command = ["tfparser", "search", pattern, input_path, flag, f"--output={os.devnull}"]
        usage = run_module(command, work_directory / "log.txt", {}).to_dict()
        results.append({"pattern": pattern, "flag": flag, "word_count": word_count, **usage})
    input_path.unlink()
    return results
