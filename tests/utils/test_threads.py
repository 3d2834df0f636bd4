import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from tfparser.utils.threads import map_in_threads, use_single_blas_thread


def get_blas_thread_counts():
    return {
        library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"
    }


pytestmark = pytest.mark.skipif(
    not get_blas_thread_counts(), reason="this BLAS has no thread limit"
)


def test_map_in_threads_runs_concurrently_and_preserves_order():
    barrier = threading.Barrier(2, timeout=60)
    with threadpool_limits(2, "blas"):
        assert list(map_in_threads(lambda number: (barrier.wait(), number)[1], range(30))) == list(
            range(30)
        )


def test_map_in_threads_limits_prefetching():
    items = iter(range(1000))
    with threadpool_limits(2, "blas"):
        assert next(map_in_threads(str, items)) == "0"
    assert next(items) < 20


def test_map_in_threads_uses_calling_thread_when_limit_is_one():
    thread_ids = set()
    with threadpool_limits(1, "blas"):
        list(map_in_threads(lambda _: thread_ids.add(threading.get_ident()), range(4)))
    assert thread_ids == {threading.get_ident()}


def test_map_in_threads_propagates_worker_exception():
    with threadpool_limits(2, "blas"), pytest.raises(ZeroDivisionError):
        list(map_in_threads(lambda number: 1 / number, [2, 1, 0, 1]))


def call_in_temporary_thread(function, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


def test_single_blas_thread_restores_limit_when_callers_overlap():
    """threadpoolctl lets only the thread that set a limit restore it, while it is alive."""
    entered, exit_allowed = threading.Event(), threading.Event()

    def hold_limit():
        with use_single_blas_thread():
            entered.set()
            exit_allowed.wait(60)
            return get_blas_thread_counts()

    limit = call_in_temporary_thread(threadpool_limits, 2, "blas")
    with ThreadPoolExecutor(1) as pool:
        first_caller = pool.submit(hold_limit)
        assert entered.wait(60)
        with use_single_blas_thread():
            exit_allowed.set()
            assert first_caller.result(60) == {1}
        final_thread_counts = get_blas_thread_counts()
    call_in_temporary_thread(limit.restore_original_limits)
    assert final_thread_counts == {2}
