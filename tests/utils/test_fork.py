import os

import pytest

from tests.helpers import run_program

pytestmark = [pytest.mark.slow, pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")]

# Fork handlers cannot be unregistered, so each test has its own process.
FORK_DURING_BLOCK = """
import os, threading
import numpy as np
from tfparser.utils.threads import use_single_blas_thread

entered, fork_requested, finished = (threading.Event() for _ in range(3))
os.register_at_fork(before=fork_requested.set)

def multiply_matrices():
    with use_single_blas_thread():
        entered.set()
        fork_requested.wait()
        np.ones((1000, 1000)) @ np.ones((1000, 1000))
        finished.set()

threading.Thread(target=multiply_matrices).start()
entered.wait()
if not (child := os.fork()):
    with use_single_blas_thread():
        os._exit(0 if finished.is_set() else 1)
print(os.waitpid(child, 0)[1])
"""

FORK_DURING_PARSE = """
import os, threading
import tfparser

parser, stop = tfparser.load("en-fast"), threading.Event()
expected = parser("The boat sank.").to_conllu()

def parse_until_stopped():
    while not stop.is_set():
        parser("The boat that we saw yesterday sank near the harbour. " * 100)

threads = [threading.Thread(target=parse_until_stopped) for _ in range(3)]
for thread in threads:
    thread.start()
statuses = set()
for _ in range(30):
    if not (child := os.fork()):
        os._exit(parser("The boat sank.").to_conllu() != expected)
    statuses.add(os.waitpid(child, 0)[1])
stop.set()
for thread in threads:
    thread.join()
print(*statuses)
"""


def test_fork_waits_for_matrix_product_in_another_thread():
    assert run_program("python", "-c", FORK_DURING_BLOCK).stdout == "0\n"


def test_fork_hangs_neither_process_while_threads_parse():
    assert run_program("python", "-c", FORK_DURING_PARSE).stdout == "0\n"
