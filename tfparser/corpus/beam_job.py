"""The corpus job on Apache Beam: reads files, and writes a directory of CoNLL-U shards."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import apache_beam as beam
from apache_beam.io.filesystems import FileSystems
from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions
from apache_beam.runners.runner import PipelineState

from tfparser.corpus.outputs import (
    BEAM_TEMPORARY_NAME,
    COUNTS_FILENAME,
    LOCK_FILENAME,
    LOSSES_KEY,
    PARSED_KEY,
    REJECTED_FILENAME,
    REJECTED_KEY,
    JobCounts,
    lock_output_directory,
    validate_output_directory,
)
from tfparser.corpus.transforms import ParseDocuments, ReadDocuments
from tfparser.errors import Parameter, ParameterError, TfparserError
from tfparser.formats.document_reader import DocumentReader, RejectedDocument

# Beam's DirectRunner would first try to download another runner.
_LOCAL_RUNNER = "FnApiRunner"


def run_beam_job(
    patterns: Sequence[str],
    reader: DocumentReader,
    parse_transform: ParseDocuments,
    output_directory: str,
    shard_count: int | None,
    runner_options: Sequence[str],
    format_parameter: Callable[[Parameter], str] = str,
) -> JobCounts:
    """Runs the corpus job on Beam, and waits for it to finish.

    Args:
        patterns: Glob patterns of the input files.
        reader: Splits a file into documents.
        parse_transform: The transform that parses them.
        output_directory: The output directory, which must be new or empty.
        shard_count: The number of CoNLL-U files to write. With None, the runner decides.
        runner_options: Beam's pipeline options, as command-line arguments.
        format_parameter: Spells the parameters in the errors of rejected documents.

    Returns:
        The job's totals, which are also written to `output_directory`.

    Raises:
        TfparserError: If no file matches, `output_directory` is in use, an option is invalid, or
            the job fails.
    """
    options = PipelineOptions(list(runner_options))
    standard_options = options.view_as(StandardOptions)
    standard_options.runner = standard_options.runner or _LOCAL_RUNNER
    FileSystems.set_options(options)
    _validate_output_directory(output_directory)
    read_transform = ReadDocuments(patterns, reader)
    # Validates the model and the input format before any worker starts.
    parser = parse_transform.load_parser()
    if reader.needs_segmenter(read_transform.paths):
        parser.pipeline.get_segmenter()  # raises if the model has none
    del parser  # each worker loads its own

    try:
        pipeline = beam.Pipeline(options=options)
    except ValueError as error:
        message = " ".join(str(error).split())
        raise ParameterError(f"Invalid Beam pipeline options: {message}") from None
    inputs = pipeline | read_transform
    results = inputs.documents | parse_transform
    rejected = (inputs.rejected, results.rejected) | beam.Flatten()
    write_shards = beam.io.WriteToText(
        FileSystems.join(output_directory, "part"), ".conllu", False, num_shards=shard_count or 0
    )
    _ = results.parsed | beam.Map(lambda parsed: parsed.conllu) | "Write shards" >> write_shards
    _ = (
        rejected
        | beam.Map(RejectedDocument.to_json, format_parameter)
        | "Write rejected" >> _write_single_file(output_directory, REJECTED_FILENAME)
    )

    # Not every runner reports metrics, so the counts go through a file.
    increments = [
        results.parsed | "Count parsed" >> beam.Map(lambda _: (PARSED_KEY, 1)),
        rejected | "Count rejected" >> beam.Map(lambda _: (REJECTED_KEY, 1)),
        results.losses | "Count losses" >> beam.Map(lambda count: (LOSSES_KEY, count)),
    ]
    counts = increments | "All outcomes" >> beam.Flatten() | beam.CombinePerKey(sum)
    _ = (
        counts
        | beam.MapTuple("{} {}".format)
        | "Write counts" >> _write_single_file(output_directory, COUNTS_FILENAME)
    )

    is_remote = FileSystems.get_scheme(output_directory) is not None
    lock_directory = _mark_remote_directory if is_remote else lock_output_directory
    with lock_directory(output_directory):
        if (state := pipeline.run().wait_until_finish()) != PipelineState.DONE:
            raise TfparserError(f"The job ended in the state {state}. See the runner's log.")
    with FileSystems.open(FileSystems.join(output_directory, COUNTS_FILENAME)) as file:
        totals = dict(line.split() for line in file.read().decode().splitlines())
    return JobCounts.from_dict({key: int(count) for key, count in totals.items()})


def _write_single_file(directory: str, name: str) -> beam.PTransform:
    return beam.io.WriteToText(
        FileSystems.join(directory, name), num_shards=1, shard_name_template=""
    )


@contextmanager
def _mark_remote_directory(output_directory: str) -> Iterator[None]:
    """Creates a marker file, since a remote file system has no locks. A killed job leaves it."""
    _validate_output_directory(output_directory)
    FileSystems.create(marker := FileSystems.join(output_directory, LOCK_FILENAME)).close()
    try:
        temporary_paths = _list_remote_paths(output_directory, "beam-temp-*/*")
        FileSystems.delete(list(filter(BEAM_TEMPORARY_NAME.search, temporary_paths)))
        yield
    finally:
        FileSystems.delete([marker])


def _validate_output_directory(output_directory: str) -> None:
    is_remote = FileSystems.get_scheme(output_directory) is not None
    remote_paths = _list_remote_paths(output_directory) if is_remote else None
    validate_output_directory(output_directory, remote_paths)


def _list_remote_paths(directory: str, pattern: str = "*") -> list[str]:
    (match,) = FileSystems.match([FileSystems.join(directory, pattern)])
    return [metadata.path for metadata in match.metadata_list]
