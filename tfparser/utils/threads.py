"""Runs batches in threads, and limits BLAS threads. A network call releases the GIL."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from itertools import chain, islice
from threading import Lock

from threadpoolctl import ThreadpoolController

from tfparser.utils.fork import defer_fork

MAX_THREADS = 4  # with more, the calling thread is the bottleneck
_PREFETCH_COUNT = 16  # items, which keep the threads busy while the caller reads or writes

_get_blas_libraries = cache(lambda: ThreadpoolController().select(user_api="blas").lib_controllers)
_blas_limit_lock = Lock()


def get_core_count() -> int:
    """Returns the thread count of NumPy's BLAS, which `OMP_NUM_THREADS` sets."""
    with defer_fork():
        thread_counts = [library.num_threads for library in _get_blas_libraries()]
    return min(thread_counts, default=os.cpu_count() or 1)


def limit_blas_to_one_thread() -> None:
    """Limits BLAS to one thread, in the whole process."""
    for library in _get_blas_libraries():  # `limit` is slower, as it inspects each library
        library.set_num_threads(1)


def map_in_threads[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Yields `work(item)` for each of `items` in order, using up to `MAX_THREADS` threads."""
    items = iter(items)
    first_items = list(islice(items, 2))
    if len(first_items) < 2 or (thread_count := get_core_count()) == 1:
        yield from map(function, chain(first_items, items))
        return
    pending: list[tuple[Item, Future[Result]]] = []

    def pop_oldest_result() -> Result:
        """Until the oldest result is ready, the calling thread runs unstarted items itself."""
        for index, (item, future) in enumerate(pending):
            if not pending[0][1].done() and future.cancel():
                pending[index] = item, (finished := Future[Result]())
                finished.set_result(function(item))
        return pending.pop(0)[1].result()

    with ThreadPoolExecutor(min(thread_count, MAX_THREADS) - 1) as pool:
        for item in chain(first_items, items):
            pending.append((item, pool.submit(function, item)))
            if len(pending) > _PREFETCH_COUNT:
                yield pop_oldest_result()
        while pending:
            yield pop_oldest_result()


@contextmanager
def use_single_blas_thread() -> Iterator[None]:
    """Limits BLAS to one thread during the block, and defers any `fork` until its end.

    The limit is process-wide, and only the thread that set it can restore it, so one caller at a
    time sets it. The block must not wait for another thread.
    """
    with defer_fork():
        if not _blas_limit_lock.acquire(blocking=False):
            yield
            return
        thread_counts = {library: library.num_threads for library in _get_blas_libraries()}
        try:
            limit_blas_to_one_thread()
            yield
        finally:
            for library, thread_count in thread_counts.items():
                library.set_num_threads(thread_count)
            _blas_limit_lock.release()
