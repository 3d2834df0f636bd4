"""The corpus job without Beam: one process for each core, in constant memory."""

import sqlite3
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from concurrent.futures.process import BrokenProcessPool
from contextlib import ExitStack, closing
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from tfparser.corpus.outputs import (
    COUNTS_FILENAME,
    LOSSES_KEY,
    PARSED_KEY,
    REJECTED_FILENAME,
    REJECTED_KEY,
    JobCounts,
    lock_output_directory,
    validate_output_directory,
)
from tfparser.corpus.parsing import (
    BATCH_CHARACTER_COUNT,
    KeyedDocument,
    ParsedDocument,
    ParseOutput,
    parse_documents,
)
from tfparser.corpus.patterns import find_matching_files
from tfparser.corpus.sentence_ids import (
    compute_document_key,
    find_colliding_keys,
    find_duplicate_keys,
    get_id_and_location,
    list_reserved_ids,
)
from tfparser.errors import Parameter, TfparserError
from tfparser.formats.document_reader import DocumentReader, RejectedDocument
from tfparser.inference.parser import Parser
from tfparser.text.document import Document
from tfparser.text.preserved_annotations import validate_keep
from tfparser.utils.files import open_output
from tfparser.utils.processes import create_worker_pool
from tfparser.utils.runtime import tune_interpreter
from tfparser.utils.threads import get_core_count, limit_blas_to_one_thread

type BatchParser = Callable[[list[KeyedDocument]], Iterable[ParseOutput]]  # must be picklable

_MIN_BATCHES_PER_PROCESS = 3  # with fewer, process startup costs more than it saves
_PREFETCH_COUNT = 2  # batches for each process
_COLLISION, _DUPLICATE = "collision", "duplicate"  # the types of conflict in the index


def run_local_job(
    patterns: Sequence[str],
    reader: DocumentReader,
    parser: Parser,
    output_directory: str,
    shard_count: int,
    keep: str | None,
    confidence: bool,
    format_parameter: Callable[[Parameter], str] = str,
) -> JobCounts:
    """Parses a corpus on this machine.

    Args:
        patterns: Glob patterns of the input files.
        reader: Splits a file into documents.
        parser: The parser, which is pickled for each worker process.
        output_directory: The output directory, which must be new or empty.
        shard_count: The number of CoNLL-U files to write.
        keep: The input annotation to preserve, as in `Parser.pipe`.
        confidence: Whether to write each arc's confidence to MISC.
        format_parameter: Spells the parameters in the errors of rejected documents.

    Returns:
        The job's totals, which are also written to `output_directory`.

    Raises:
        TfparserError: If no file matches, the directory is in use, or a worker is killed.
    """
    validate_keep(keep)
    validate_output_directory(output_directory)
    paths = find_matching_files(patterns)
    if reader.needs_segmenter(paths):
        parser.pipeline.get_segmenter()  # raises if the model has none

    def read_corpus() -> Iterator[Document | RejectedDocument]:
        for path in paths:
            with Path(path).open("rb") as file:
                yield from reader.read_documents(file, path)

    parse_batch = partial(parse_documents, parser=parser, keep=keep, confidence=confidence)
    # Each process would hold its own copy of the networks in the GPU's memory.
    max_process_count = 1 if parser.router.options.uses_gpu else get_core_count()
    with lock_output_directory(output_directory):
        return _parse_corpus(
            read_corpus,
            parse_batch,
            Path(output_directory),
            shard_count,
            max_process_count,
            format_parameter,
        )


def _parse_corpus(
    read_corpus: Callable[[], Iterable[Document | RejectedDocument]],
    parse_batch: BatchParser,
    output_directory: Path,
    shard_count: int,
    max_process_count: int,
    format_parameter: Callable[[Parameter], str],
) -> JobCounts:
    """Reads the corpus twice: first to index its ids, and then to parse it."""
    counts = Counter[str]()
    # With an empty path, SQLite creates a temporary file.
    with closing(sqlite3.connect("")) as index, ExitStack() as files:
        documents = (item for item in read_corpus() if isinstance(item, Document))
        batch_count = _build_index(index, documents)
        shard_names = [
            f"part-{number:05}-of-{shard_count:05}.conllu" for number in range(shard_count)
        ]
        counts_file, rejected_file, *shard_files = (
            files.enter_context(open_output(str(output_directory / name), overwrite=False))
            for name in (COUNTS_FILENAME, REJECTED_FILENAME, *shard_names)
        )

        def write_output(output: ParseOutput) -> None:
            if isinstance(output, ParsedDocument):
                shard_files[counts[PARSED_KEY] % shard_count].write(output.conllu)
                counts[PARSED_KEY] += 1
            elif isinstance(output, RejectedDocument):
                rejected_file.write(f"{output.to_json(format_parameter)}\n")
                counts[REJECTED_KEY] += 1
            else:
                counts[LOSSES_KEY] += output

        def iterate_valid_documents() -> Iterator[KeyedDocument]:
            for item in read_corpus():
                if isinstance(item, RejectedDocument):
                    write_output(item)
                else:
                    yield _look_up_conflicts(index, item)

        process_count = min(max_process_count, batch_count // _MIN_BATCHES_PER_PROCESS)
        batches = _batch_documents(iterate_valid_documents())
        for outputs in _map_in_processes(parse_batch, batches, process_count):
            for output in outputs:
                write_output(output)
        counts_file.writelines(f"{name} {count}\n" for name, count in counts.items())
    return JobCounts.from_dict(counts)


def _build_index(index: sqlite3.Connection, documents: Iterable[Document]) -> int:
    """Records id collisions and duplicate documents in `index`. Returns the batch count."""
    index.executescript(
        "CREATE TABLE reserved_ids (id, key); CREATE TABLE locations (id, source, line, key);"
        "CREATE TABLE conflicts (key, conflict, PRIMARY KEY (key, conflict) ON CONFLICT IGNORE)"
    )

    def insert_documents() -> Iterator[KeyedDocument]:
        for document in documents:
            key = compute_document_key(document)
            document_id, location = get_id_and_location(key, document)
            index.execute("INSERT INTO locations VALUES (?, ?, ?, ?)", (document_id, *location))
            index.executemany(
                "INSERT INTO reserved_ids VALUES (?, ?)", list_reserved_ids(key, document)
            )
            yield KeyedDocument(document, key, keeps_ids=True, is_duplicate=False)

    batch_count = sum(1 for _ in _batch_documents(insert_documents()))
    id_rows = index.execute("SELECT * FROM reserved_ids ORDER BY id")
    for reserved_id, rows in groupby(id_rows, itemgetter(0)):
        for key, _ in find_colliding_keys(reserved_id, map(itemgetter(1), rows)):
            index.execute("INSERT INTO conflicts VALUES (?, ?)", (key, _COLLISION))
    location_rows = index.execute("SELECT * FROM locations ORDER BY id")
    for document_id, rows in groupby(location_rows, itemgetter(0)):
        for key, _ in find_duplicate_keys(document_id, (row[1:] for row in rows)):
            index.execute("INSERT INTO conflicts VALUES (?, ?)", (key, _DUPLICATE))
    return batch_count


def _look_up_conflicts(index: sqlite3.Connection, document: Document) -> KeyedDocument:
    key = compute_document_key(document)
    rows = index.execute("SELECT conflict FROM conflicts WHERE key = ?", [key])
    conflicts = {conflict for (conflict,) in rows}
    return KeyedDocument(
        document, key, keeps_ids=_COLLISION not in conflicts, is_duplicate=_DUPLICATE in conflicts
    )


def _batch_documents(documents: Iterable[KeyedDocument]) -> Iterator[list[KeyedDocument]]:
    batch: list[KeyedDocument] = []
    batch_size = 0
    for document in documents:
        batch.append(document)
        batch_size += document.size
        if batch_size >= BATCH_CHARACTER_COUNT:
            yield batch
            batch, batch_size = [], 0
    if batch:
        yield batch


def _map_in_processes(
    parse_batch: BatchParser, batches: Iterable[list[KeyedDocument]], process_count: int
) -> Iterator[Iterable[ParseOutput]]:
    """Yields the outputs of `batches` in order, and prefetches a bounded number of them."""
    if process_count < 2:
        yield from map(parse_batch, batches)
        return
    pool = create_worker_pool(process_count, limit_blas_to_one_thread)
    pending = deque[Future[list[ParseOutput]]]()
    try:
        for batch in batches:
            pending.append(pool.submit(_parse_in_worker, parse_batch, batch))
            if len(pending) > _PREFETCH_COUNT * process_count:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    except BrokenProcessPool:
        raise TfparserError("A worker process was killed, possibly for lack of memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


def _parse_in_worker(parse_batch: BatchParser, batch: list[KeyedDocument]) -> list[ParseOutput]:
    with tune_interpreter():
        return list(parse_batch(batch))
