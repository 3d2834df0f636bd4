"""The adapters for spaCy."""

import math
import multiprocessing
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.tokens import Span
from thinc.api import NumpyOps, set_current_ops

_BATCH_SIZE = 64  # the fastest of 64, 256 and 1,000


class SpacyAdapter:
    """Runs only the tagger and the parser of a spaCy pipeline.

    Args:
        model: The directory of the pipeline.
        process_count: How many processes read, parse and write one part of the file each. That is
            faster than `nlp.pipe(n_process=...)`, which serializes every `Doc`.
    """

    excluded_components: tuple[str, ...] = ("ner", "lemmatizer", "attribute_ruler", "senter")

    def __init__(self, model: str, process_count: int = 1) -> None:
        # For some processors, spaCy's BLIS has only a slow generic kernel.
        set_current_ops(NumpyOps(use_blis=False))
        self._nlp = spacy.load(model, exclude=self.excluded_components)
        self._process_count = process_count

    def parse_file(self, input_path: Path, output_path: Path) -> None:
        """Parses the text in `input_path`, and writes CoNLL-U to `output_path`."""
        paragraphs = list(filter(str.strip, input_path.read_text("utf-8").split("\n\n")))
        part_size = math.ceil(len(paragraphs) / self._process_count)
        jobs = [
            (paragraphs[start : start + part_size], Path(f"{output_path}.{start}"))
            for start in range(0, len(paragraphs), part_size)
        ]
        context = multiprocessing.get_context("fork")
        child_processes = [
            context.Process(target=self._parse_paragraphs, args=job) for job in jobs[1:]
        ]
        for process in child_processes:
            process.start()
        self._parse_paragraphs(*jobs[0])
        for process in child_processes:
            process.join()
        output_path.write_bytes(b"".join(part_path.read_bytes() for *_, part_path in jobs))

    def parse_text(self, text: str) -> None:
        """Parses `text`, and discards the result."""
        self._nlp(text)

    def _parse_paragraphs(self, paragraphs: list[str], output_path: Path) -> None:
        texts = (" ".join(paragraph.split()) for paragraph in paragraphs)
        with output_path.open("w", encoding="utf-8") as stream:
            for document in self._nlp.pipe(texts, batch_size=_BATCH_SIZE):
                for sentence in document.sents:
                    stream.writelines(_generate_conllu_lines(sentence))


class SpacyLemmaAdapter(SpacyAdapter):
    """Also runs the components that predict UPOS and lemmas, as tfparser does."""

    excluded_components = ("ner", "senter")


def _generate_conllu_lines(sentence: Span) -> Iterator[str]:
    """Attaches any further root to the first one, since `udeval` allows only one."""
    offset = sentence.start - 1
    root_id = 0
    for token in sentence:
        word_id, head_id, label = token.i - offset, token.head.i - offset, token.dep_
        if head_id == word_id:
            head_id, label = (root_id, "dep") if root_id else (0, "root")
            root_id = root_id or word_id
        tags = f"{token.pos_ or '_'}\t{token.tag_ or '_'}"
        yield f"{word_id}\t{token.text}\t_\t{tags}\t_\t{head_id}\t{label}\t_\t_\n"
    yield "\n"
