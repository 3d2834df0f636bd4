"""The Beam transforms: from files to documents, and from documents to CoNLL-U."""

import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import apache_beam as beam
from apache_beam.io.filesystem import CompressionTypes
from apache_beam.io.filesystems import FileSystems
from apache_beam.utils.shared import Shared

from tfparser import api
from tfparser.corpus.parsing import (
    BATCH_CHARACTER_COUNT,
    KeyedDocument,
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
from tfparser.formats.document_reader import DocumentReader, RejectedDocument
from tfparser.inference.parser import Parser
from tfparser.text.document import Document
from tfparser.text.preserved_annotations import validate_keep

__all__ = ["Document", "ParseDocuments", "ReadDocuments"]


class ReadDocuments(beam.PTransform):
    """Reads files into the outputs `documents` and, for invalid records, `rejected`.

    Args:
        patterns: Glob patterns of the input files, on any of Beam's file systems.
        reader: Splits a file into documents. By default, its extension sets the format.

    Raises:
        TfparserError: If a pattern matches no file.
    """

    def __init__(self, patterns: Sequence[str], reader: DocumentReader | None = None) -> None:
        self.paths = _find_files(patterns)
        self._reader = reader or DocumentReader()

    def expand(self, start: beam.pvalue.PBegin) -> Any:
        """Applies the transform to the pipeline `start`."""
        read_files = beam.FlatMap(_read_file, self._reader).with_outputs(
            "rejected", main="documents"
        )
        return start | beam.Create(self.paths) | read_files


class ParseDocuments(beam.PTransform):
    """Parses `Document`s into the outputs `parsed`, `rejected` and `losses`.

    An element of `parsed` has an `id` and its `conllu`. `losses` has counts of the sentences that
    lost annotation, such as DEPS, when their tree was replaced.

    Args:
        model: A model name, or a directory that every worker can read, on a disk or on any of
            Beam's file systems. By default, the bundled model of the text's language is used.
        treebank: The treebank whose conventions to follow, as in `load`.
        precision: The precision of the networks, as in `load`.
        keep: The input annotation to preserve, as in `Parser.pipe`.
        confidence: Whether to write each arc's confidence to MISC.
        **load_options: `device`, `enhanced`, `lexicon` and `abbreviations`, as in `load`. Every
            worker must be able to read the files, on a disk.

    Raises:
        TfparserError: If `keep` is invalid.
    """

    def __init__(
        self,
        model: str | None = None,
        *,
        treebank: str | None = None,
        precision: str | None = None,
        keep: str | None = None,
        confidence: bool = False,
        **load_options: Any,
    ) -> None:
        validate_keep(keep)
        self.load_parser = partial(
            _load_parser,
            model and str(model),
            treebank=treebank,
            precision=precision,
            **load_options,
        )
        self._parse_fn = _ParseBatchFn(self.load_parser, keep, confidence)

    def expand(self, documents: beam.PCollection) -> Any:
        """Applies the transform to `documents`."""
        keyed = documents | "Key" >> beam.Map(
            lambda document: (compute_document_key(document), document)
        )
        collisions = (
            keyed
            | "Reserve ids" >> beam.FlatMapTuple(list_reserved_ids)
            | "Group by sentence id" >> beam.GroupByKey()
            | "Find collisions" >> beam.FlatMapTuple(find_colliding_keys)
        )
        duplicates = (
            keyed
            | "Locate" >> beam.MapTuple(get_id_and_location)
            | "Group by document id" >> beam.GroupByKey()
            | "Find duplicates" >> beam.FlatMapTuple(find_duplicate_keys)
        )
        # This shuffle also distributes the documents of one large file over all workers.
        return (
            (keyed, collisions, duplicates)
            | "Join" >> beam.CoGroupByKey()
            | "Resolve conflicts" >> beam.FlatMapTuple(_resolve_conflicts)
            | "Batch"
            >> beam.BatchElements(
                min_batch_size=BATCH_CHARACTER_COUNT,
                max_batch_size=BATCH_CHARACTER_COUNT,
                element_size_fn=lambda document: document.size,
            )
            | "Parse"
            >> beam.ParDo(self._parse_fn).with_outputs("rejected", "losses", main="parsed")
        )


class _ParseBatchFn(beam.DoFn):
    def __init__(
        self, load_parser: Callable[[], Parser], keep: str | None, confidence: bool
    ) -> None:
        self._load_parser = load_parser
        self._keep = keep
        self._confidence = confidence
        self._shared_parser = Shared()  # one parser for all threads of a worker

    def setup(self) -> None:
        self._parser = self._shared_parser.acquire(self._load_parser)

    def process(self, batch: list[KeyedDocument]) -> Iterator[Any]:
        yield from map(
            _tag_output, parse_documents(batch, self._parser, self._keep, self._confidence)
        )


def _load_parser(model: str | None, **options: Any) -> Parser:
    """Loads `model`, from a temporary local copy if it is on a remote file system."""
    if model is None or not FileSystems.get_scheme(model):
        return api.load(model, **options)
    with tempfile.TemporaryDirectory() as temporary_directory:
        # The directory's name becomes the `# model` comment of the output.
        directory = Path(temporary_directory, PurePosixPath(model).name)
        directory.mkdir()
        for path in _find_files([FileSystems.join(model, "*")]):
            local_path = directory / FileSystems.split(path)[1]
            with _open_file(path) as source, local_path.open("wb") as target:
                shutil.copyfileobj(source, target)
        return api.load(directory, **options)


def _find_files(patterns: Sequence[str]) -> list[str]:
    def expand_pattern(pattern: str) -> Iterator[str]:
        return (metadata.path for metadata in FileSystems.match([pattern])[0].metadata_list)

    return find_matching_files(patterns, expand_pattern)


def _open_file(path: str) -> Any:
    # Beam's decompression does not report a truncated file.
    return FileSystems.open(path, compression_type=CompressionTypes.UNCOMPRESSED)


def _read_file(path: str, reader: DocumentReader) -> Iterator[Any]:
    with _open_file(path) as file:
        yield from map(_tag_output, reader.read_documents(file, path))


def _tag_output(item: Document | ParseOutput) -> Any:
    if isinstance(item, int):
        return beam.pvalue.TaggedOutput("losses", item)
    return (
        beam.pvalue.TaggedOutput("rejected", item) if isinstance(item, RejectedDocument) else item
    )


def _resolve_conflicts(
    key: str, joined: tuple[Iterable[Document], Iterable[bool], Iterable[bool]]
) -> Iterator[KeyedDocument]:
    """Yields the documents of `key`, which are exact copies, with their conflicts."""
    copies, collisions, duplicates = joined
    for number, document in enumerate(copies):
        yield KeyedDocument(
            document, key, keeps_ids=not any(collisions), is_duplicate=number > 0 or any(duplicates)
        )
