"""Delays a `fork` until no other thread is inside a native library.

OpenBLAS stops its worker threads before a fork, so a matrix product in progress never ends. A
mutex that ONNX Runtime holds during a fork stays locked in the child.
"""

import os
import threading
from contextlib import AbstractContextManager
from weakref import WeakSet


class _ForkBarrier:
    """Has one lock for each thread, so threads do not contend. A fork acquires all of them."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._registry_lock = threading.RLock()
        self._thread_state = threading.local()
        self._thread_locks = WeakSet[threading.RLock]()
        self._acquired_locks: list[threading.RLock] = []

    def get_thread_lock(self) -> threading.RLock:
        if not hasattr(self._thread_state, "lock"):
            with self._registry_lock:
                self._thread_state.lock = threading.RLock()
                self._thread_locks.add(self._thread_state.lock)
        return self._thread_state.lock

    def acquire_all(self) -> None:
        self._registry_lock.acquire()
        for lock in list(self._thread_locks):
            lock.acquire()
            self._acquired_locks.append(lock)

    def release_all(self) -> None:
        while self._acquired_locks:
            self._acquired_locks.pop().release()
        self._registry_lock.release()


_barrier = _ForkBarrier()
if os.name == "posix":
    os.register_at_fork(
        before=_barrier.acquire_all,
        after_in_parent=_barrier.release_all,
        after_in_child=_barrier.reset,
    )


def defer_fork() -> AbstractContextManager[object]:
    """Returns a context manager during whose block another thread's `fork` waits.

    Blocks may be nested. A block must not wait for another thread, which a fork may have stopped.
    """
    return _barrier.get_thread_lock()
