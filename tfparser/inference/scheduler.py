"""Groups a stream of documents and sentences into batches, and runs the pipelines on them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import Any, NamedTuple

from tfparser.formats.readers import Pause
from tfparser.inference.language_router import LanguageRouter
from tfparser.inference.pipeline import EncodedBatch, Pipeline, needs_parsing
from tfparser.preprocessing.batches import Batch
from tfparser.text.document import Document, flatten_sentences
from tfparser.text.enhanced import write_enhanced_dependencies
from tfparser.text.sentence import Sentence
from tfparser.utils.threads import map_in_threads, use_single_blas_thread

_BUFFER_SIZE = 30_000  # words
_CHARACTERS_PER_WORD = 4  # estimates the size of raw text, in any script
_GPU_PREFETCH_COUNT = 3  # batches, whose encodings are large


class _Job(NamedTuple):
    """One batch to encode."""

    pipeline: Pipeline
    sentences: list[Sentence]
    batch: Batch
    is_last: bool  # among the batches of its pipeline and group


class _Step(NamedTuple):
    """A job, and the items that are complete once it is decoded."""

    job: _Job | None  # None for a group with nothing to parse
    finished_items: Sequence[Any]


def buffer_items[Item: Document | Sentence](items: Iterable[Item]) -> Iterator[list[Item]]:
    """Yields consecutive groups of `items`, each large enough to be batched efficiently."""
    group: list[Item] = []
    size = 0
    for item in items:
        group.append(item)
        if isinstance(item, Sentence):
            size += 1 + len(item)
        else:
            size += 1 + (sum(map(len, item)) or len(item.text) // _CHARACTERS_PER_WORD)
        if size >= _BUFFER_SIZE:
            yield group
            group, size = [], 0
    if group:
        yield group


def parse_groups[Item: Document | Sentence](
    groups: Iterable[list[Item]], router: LanguageRouter, keep: str | None
) -> Iterator[Item]:
    """Parses sentences in place. Other threads encode, while this one reads and decodes.

    Args:
        groups: Documents and sentences whose languages are set, from `buffer_items`.
        router: Provides the pipeline of each language.
        keep: The existing annotation to preserve: `"tags"`, `"annotated"` or `None`.

    Yields:
        The items of `groups`, in order.
    """
    pending: list[EncodedBatch] = []
    steps = chain.from_iterable(_create_steps(group, router, keep) for group in groups)
    uses_gpu = router.options.uses_gpu
    results = _encode_on_gpu(steps) if uses_gpu else map_in_threads(_encode_step, steps)
    for (job, finished_items), encoded in results:
        if job and encoded:
            pending.append(encoded)
            if uses_gpu or job.is_last or len(pending) == job.pipeline.decoder.arcs.batch_count:
                with use_single_blas_thread():
                    job.pipeline.decode_batches(pending, keep)
                pending = []
        if router.options.enhanced:
            _add_enhanced_dependencies(flatten_sentences(finished_items), router)
        yield from finished_items


def _add_enhanced_dependencies(sentences: Iterable[Sentence], router: LanguageRouter) -> None:
    """Fills DEPS by the conventions of each sentence's model, also if its tree was preserved."""

    def get_text(sentence: Sentence) -> str | None:
        return None if sentence.language else " ".join(sentence.get_column("form")) or None

    sentences_by_language = defaultdict(list)
    for item in router.label_items(sentences, get_text):
        assert not isinstance(item, Pause)
        language, sentence = item
        sentences_by_language[sentence.language or language].append(sentence)
    for language, language_sentences in sentences_by_language.items():
        conventions = None
        if router.supports_language(language):
            conventions = router.select_pipeline(language).featurizer.enhanced_conventions
        write_enhanced_dependencies(language_sentences, conventions)


def _encode_on_gpu(steps: Iterable[_Step]) -> Iterator[tuple[_Step, EncodedBatch | None]]:
    """Feeds the GPU from one thread, which runs ahead of the caller even on a single core."""
    with ThreadPoolExecutor(1) as pool:
        yield from pool.map(_encode_step, steps, buffersize=_GPU_PREFETCH_COUNT)


def _encode_step(step: _Step) -> tuple[_Step, EncodedBatch | None]:
    job = step.job
    return step, job and EncodedBatch(
        job.sentences, job.batch, job.pipeline.encode_batch(job.batch)
    )


def _create_steps(
    group: Sequence[Any], router: LanguageRouter, keep: str | None
) -> Iterator[_Step]:
    sentences_by_language = defaultdict(list)
    for sentence in flatten_sentences(group):
        if needs_parsing(sentence, keep) and len(sentence):
            sentences_by_language[sentence.language].append(sentence)
    if not sentences_by_language:
        yield _Step(None, group)
    for index, (language, sentences) in enumerate(sentences_by_language.items(), 1):
        pipeline = router.select_pipeline(language)
        batches = list(pipeline.split_batches(sentences))
        for batch_sentences in batches:
            is_last = batch_sentences is batches[-1]
            job = _Job(
                pipeline, batch_sentences, pipeline.vectorize_sentences(batch_sentences), is_last
            )
            yield _Step(job, group if is_last and index == len(sentences_by_language) else ())
