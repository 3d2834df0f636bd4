"""`tfparser corpus`."""

import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tfparser import api
from tfparser.cli.arguments import format_flag
from tfparser.corpus.outputs import REJECTED_FILENAME
from tfparser.errors import InputError, ParameterError, require_extra
from tfparser.formats.document_reader import DocumentReader
from tfparser.text.preserved_annotations import describe_lost_annotations
from tfparser.utils.files import DEFAULT_ENCODING
from tfparser.utils.runtime import tune_interpreter


def corpus(
    *patterns: str,
    out: str,
    model: str | None = None,
    treebank: str | None = None,
    precision: str | None = None,
    device: str | None = None,
    enhanced: bool = False,
    lexicon: str | None = None,
    abbreviations: str | None = None,
    input_format: str | None = None,
    encoding: str = DEFAULT_ENCODING,
    text_field: str = "text",
    id_field: str = "id",
    keep: str | None = None,
    confidence: bool = False,
    shards: int | None = None,
    runner_options: Sequence[str] = (),
) -> None:
    """Parse many documents on all cores of this machine, or on a cluster with Apache Beam.

    Examples:
      tfparser corpus "news/*.jsonl.gz" --out=parsed
      tfparser corpus "/nfs/news/*" --model=/nfs/en --out=/nfs/parsed -- --runner=FlinkRunner

      --model=DIR           a model directory that every worker can read (default: `auto`)
      --out=DIR             a new directory for part-*.conllu, rejected.jsonl and counts.txt
      --input_format=NAME   jsonl (a document on each line), conllu (one at each `# newdoc`), or
                            text, lines, tokens, markdown or html (one in each file); default:
                            by the file's name
      --text_field=KEY      the key of the text in a JSONL record (default: text)
      --id_field=KEY        the key of the id in a JSONL record (default: id)
      --shards=N            the number of output files (default: one, or a Beam runner's choice)
      --encoding, --treebank, --precision, --device, --enhanced, --lexicon, --abbreviations,
      --keep, --confidence  as in `tfparser parse`
      -- OPTION...          everything after `--` goes to Beam; docs/corpus.md has a cloud example
    """
    if not patterns:
        raise ParameterError('Name the files to parse, as in "news/*.jsonl.gz".')
    if shards is not None and shards < 1:
        raise ParameterError(f"--shards must be at least 1. Received: {shards}.")
    reader = DocumentReader(input_format, encoding, text_field, id_field)
    output_directory, *input_patterns = map(os.path.expanduser, (out, *patterns))
    load_options: dict[str, Any] = {
        "treebank": treebank,
        "precision": precision,
        "device": device,
        "enhanced": enhanced,
        "lexicon": lexicon,
        "abbreviations": abbreviations,
    }
    has_remote_path = any("://" in path for path in (out, model or "", *patterns))
    if runner_options or has_remote_path:
        logging.disable(logging.WARNING)  # Beam warns of each cloud library that is not installed
        with require_extra("beam"):
            from tfparser.corpus.beam_job import run_beam_job
            from tfparser.corpus.transforms import ParseDocuments
        logging.disable(logging.NOTSET)
        parse_transform = ParseDocuments(model, keep=keep, confidence=confidence, **load_options)
        with tune_interpreter(), _silence_beam_on_interrupt():
            counts = run_beam_job(
                input_patterns,
                reader,
                parse_transform,
                output_directory,
                shards,
                runner_options,
                format_flag,
            )
    else:
        from tfparser.corpus.local import run_local_job

        parser = api.load(model, **load_options)
        with tune_interpreter():
            counts = run_local_job(
                input_patterns,
                reader,
                parser,
                output_directory,
                shards or 1,
                keep,
                confidence,
                format_flag,
            )
    if counts.losses:
        print(describe_lost_annotations(counts.losses), file=sys.stderr)
    summary = f"Documents parsed into {output_directory}: {counts.parsed:,}."
    if counts.rejected:
        details = f"Rejected: {counts.rejected:,}. See {output_directory}/{REJECTED_FILENAME}."
        if not counts.parsed:
            raise InputError(f"No document could be parsed. {details}")
        summary += f" {details}"
    print(summary)


@contextmanager
def _silence_beam_on_interrupt() -> Iterator[None]:
    """Raises `KeyboardInterrupt` on Ctrl-C, for which Beam logs a traceback and wraps the error."""
    is_interrupted = False

    def handle_interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        logging.disable()
        raise KeyboardInterrupt

    previous_handler = signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    except Exception:
        if is_interrupted:
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, previous_handler)
