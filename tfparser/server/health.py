"""Checks whether TF Serving responds, without blocking `/health`."""

import asyncio
from collections.abc import Callable, Sequence

from tfparser.errors import ServerError

_PROBE_TIMEOUT = 0.05  # seconds


class HealthChecker:
    """Runs health probes in a background thread.

    Args:
        probes: Functions that raise `ServerError` if their server does not respond.
    """

    def __init__(self, probes: Sequence[Callable[[], object]]) -> None:
        self._probes = probes
        self._last_result = True
        self._task: asyncio.Task[None] | None = None

    async def is_healthy(self) -> bool:
        """Returns whether all probes succeed.

        If they exceed `_PROBE_TIMEOUT`, they keep running and the previous result is returned.
        """
        if not self._probes:
            return True
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(asyncio.to_thread(self._run_probes))
        await asyncio.wait([self._task], timeout=_PROBE_TIMEOUT)
        return self._last_result

    def _run_probes(self) -> None:
        try:
            for probe in self._probes:
                probe()
        except ServerError:
            self._last_result = False
        else:
            self._last_result = True
