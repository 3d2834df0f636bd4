"""Worker processes that exit when their parent does."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor


def create_worker_pool(
    process_count: int, initializer: Callable[[], object]
) -> ProcessPoolExecutor:
    """Returns a pool of `process_count` spawned processes that call `initializer` at startup."""
    spawn_context = multiprocessing.get_context("spawn")  # forking a threaded process is unsafe
    return ProcessPoolExecutor(process_count, spawn_context, _initialize_worker, (initializer,))


def _initialize_worker(initializer: Callable[[], object]) -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent handles Ctrl-C
    threading.Thread(target=exit_with_parent, daemon=True).start()
    initializer()
