"""Counts the corrections that gold trees need, with and without refitting after each one.

    python -m scripts.simulate_corrections MODEL GOLD.conllu... [--max_sentences=N]

A simulated annotator sets the head and the label of the first word whose arc is incorrect. The
sentence is parsed again with `keep="annotated"` and only the corrected arcs as input, until all
arcs are correct. The baseline edits each incorrect arc of the first parse. Words and sentences are
gold, and labels are compared without subtypes, as in LAS.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import tfparser
from scripts.markdown_tables import Row, render_table
from tfparser.api.models import open_model
from tfparser.inference.parser import Parser
from tfparser.inference.pipeline import EncodedBatch
from tfparser.text.sentence import Sentence

_HEADER = (
    *("Model", "File", "Sentences", "Words", "Editing each arc", "Refitting", "Saved, %"),
    *("Sentences with fewer", "With more"),
)


@dataclass
class CorrectionCounts:
    """The number of corrections that one sentence needs.

    Attributes:
        baseline: The number of incorrect arcs in the first parse.
        refitting: The number of corrections if the sentence is parsed again after each.
    """

    baseline: int = 0
    refitting: int = 0


class _SentenceState(NamedTuple):
    gold: Sentence
    corrected: Sentence  # has only the arcs that have been corrected
    counts: CorrectionCounts


def simulate_corrections(parser: Parser, gold: Sequence[Sentence]) -> list[CorrectionCounts]:
    """Corrects the parses of each batch in parallel, one arc of each per round.

    Args:
        parser: The model.
        gold: Sentences with complete trees. They are not modified.

    Returns:
        The counts of each of `gold`.

    Raises:
        RuntimeError: If `parser` changes a corrected arc.
    """
    pipeline = parser.pipeline
    inputs = [sentence.copy_without_annotation(parser.config.input_columns) for sentence in gold]
    states = {
        id(corrected): _SentenceState(gold_sentence, corrected, CorrectionCounts())
        for gold_sentence, corrected in zip(gold, inputs, strict=True)
    }
    for sentences in pipeline.split_batches(list(inputs)):
        # The encoder reads no heads or labels, so only decoding is repeated.
        batch = pipeline.vectorize_sentences(sentences)
        encoding = pipeline.encode_batch(batch)
        error_count = len(sentences)
        while error_count:
            parses = [sentence.copy() for sentence in sentences]
            pipeline.decode_batches([EncodedBatch(parses, batch, encoding)], keep="annotated")
            error_count = sum(
                _correct_first_error(parse, *states[id(sentence)])
                for parse, sentence in zip(parses, sentences, strict=True)
            )
    return [state.counts for state in states.values()]


def _correct_first_error(
    parse: Sentence, gold: Sentence, corrected: Sentence, counts: CorrectionCounts
) -> bool:
    """Copies the first gold arc that `parse` lacks to `corrected`. Returns False if it has all."""
    errors = [
        (corrected_word, gold_word)
        for word, gold_word, corrected_word in zip(parse, gold, corrected, strict=True)
        if (word.head, word.relation) != (gold_word.head, gold_word.relation)
    ]
    if not errors:
        return False
    for word, _ in errors:
        if word.head is not None:
            raise RuntimeError(f"{corrected.format_location(word)}: a corrected arc was changed.")
    word, gold_word = errors[0]
    word.head, word.deprel = gold_word.head, gold_word.deprel
    counts.baseline = counts.baseline or len(errors)
    counts.refitting += 1
    return True


def generate_rows(model: str, paths: Sequence[Path], max_sentences: int | None) -> Iterator[Row]:
    """Yields a table row for each gold file.

    Args:
        model: The name or directory of the model.
        paths: The gold files. Partial trees and the model's training sentences are excluded.
        max_sentences: The number of sentences to use from the start of each file, or None for all.

    Raises:
        SystemExit: If all sentences of a file are excluded.
    """
    parser, provenance = tfparser.load(model), open_model(model).provenance
    for path in paths:
        held_out = (
            sentence
            for sentence in tfparser.read_conllu(path)
            if sentence.has_all_heads and not provenance.has_seen(sentence)
        )
        if not (gold := list(islice(held_out, max_sentences))):
            raise SystemExit(f"{path} has no complete tree that {model} was not trained on.")
        counts = simulate_corrections(parser, gold)
        baseline_total = sum(count.baseline for count in counts)
        refitting_total = sum(count.refitting for count in counts)
        sizes = (len(gold), sum(map(len, gold)), baseline_total, refitting_total)
        yield (
            f"`{model}`",
            path.stem,
            *(f"{size:,}" for size in sizes),
            f"{100 * (baseline_total - refitting_total) / max(baseline_total, 1):.1f}",
            f"{sum(count.refitting < count.baseline for count in counts):,}",
            f"{sum(count.refitting > count.baseline for count in counts):,}",
        )


def main() -> None:
    """Prints the results for the command line's files as a Markdown table."""
    argument_parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    argument_parser.add_argument("model")
    argument_parser.add_argument("paths", nargs="+", type=Path)
    argument_parser.add_argument("--max_sentences", type=int)
    arguments = argument_parser.parse_args()
    rows = generate_rows(arguments.model, arguments.paths, arguments.max_sentences)
    print(render_table([_HEADER, *rows]), end="")


if __name__ == "__main__":
    main()
