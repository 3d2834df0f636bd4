"""Runs a Python module in a child process, and measures its time and memory."""

import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tfparser import TfparserError

SINGLE_THREAD_ENVIRONMENT = dict.fromkeys(
    ["TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS", "OMP_NUM_THREADS"], "1"
)

# A process's peak memory includes its parent's at the time of the fork, so a small intermediate
# process starts the module.
_LAUNCHER_SOURCE = """
import os, subprocess, sys, time
start_time = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
print(time.perf_counter() - start_time, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
sys.exit(bool(status))
"""
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1024


class ResourceUsage(NamedTuple):
    """The resources that a process and its children used.

    Attributes:
        seconds: The wall-clock time.
        processor_seconds: The user and system CPU time.
        peak_bytes: The peak resident memory of the largest process.
    """

    seconds: float
    processor_seconds: float
    peak_bytes: int

    def to_dict(self) -> dict[str, float]:
        """Returns the values under the keys that result files store."""
        return {
            "seconds": self.seconds,
            "processor_seconds": self.processor_seconds,
            "peak_bytes": self.peak_bytes,
        }


def run_module(
    arguments: Sequence[object], log_path: Path, environment: Mapping[str, str]
) -> ResourceUsage:
    """Runs `python -m` and waits for it to exit.

    Args:
        arguments: The module's name, followed by its arguments.
        log_path: The file to which its standard output and error are appended.
        environment: Variables to add to this process's environment.

    Returns:
        The resources that the module used.

    Raises:
        TfparserError: If the exit status is not zero.
    """
    module_arguments = list(map(str, arguments))
    command = [sys.executable, "-c", _LAUNCHER_SOURCE, sys.executable, "-m", *module_arguments]
    with log_path.open("a") as log_file:
        result = subprocess.run(
            command, stdout=subprocess.PIPE, stderr=log_file, env={**os.environ, **environment}
        )
    if result.returncode:
        raise TfparserError(f"`{' '.join(module_arguments[:2])}` failed. See {log_path}.")
    seconds, processor_seconds, max_rss = map(float, result.stdout.split())
    return ResourceUsage(seconds, processor_seconds, int(max_rss) * _MAXRSS_UNIT_BYTES)
