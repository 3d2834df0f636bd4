"""The access log and the metrics. Both identify a request by route, since a URL may hold text."""

import logging
import os
import queue
import threading
import time
from collections.abc import Collection
from contextlib import suppress

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfparser.inference.parser import Parser
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

_LOGGED_METHODS = ("GET", "HEAD", "POST", "OPTIONS")  # any other is logged as "other"
_POLLED_ROUTES = ("/health", "/metrics")  # logged only on failure, since they are so frequent
_MAX_QUEUED_LINE_COUNT = 10_000
_LATENCY_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 120)  # seconds
_STDERR_DESCRIPTOR = 2


class _NonBlockingHandler(logging.Handler):
    """Writes to standard error from a thread, and drops records while its queue is full."""

    def __init__(self) -> None:
        super().__init__()
        self._lines = queue.Queue[str](_MAX_QUEUED_LINE_COUNT)
        threading.Thread(target=self._write_lines, daemon=True).start()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(queue.Full):
            self._lines.put_nowait(f"{self.format(record)}\n")

    def _write_lines(self) -> None:
        while True:
            with suppress(OSError):
                os.write(_STDERR_DESCRIPTOR, self._lines.get().encode(errors="replace"))


def log_to_stderr() -> None:
    """Replaces the package's log handler by one that a full pipe cannot block."""
    handler = _NonBlockingHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s"))
    get_logger("tfparser").handlers = [handler]
    # The parser's warnings describe a client's input. The response reports those errors.
    get_logger(Parser.__module__).setLevel(logging.ERROR)


class MonitoringMiddleware:
    """ASGI middleware that logs each request and updates the Prometheus metrics.

    An endpoint may store the name of the model that it used in `scope["model"]`.

    Args:
        app: The wrapped application.
        routes: The paths that are recorded by name. Any other is recorded as `"other"`.
        registry: The registry of the metrics.
    """

    def __init__(self, app: ASGIApp, routes: Collection[str], registry: CollectorRegistry) -> None:
        self.app = app
        self._routes = routes
        ProcessCollector(registry=registry)
        self._request_counter = Counter(
            "tfparser_requests",
            "Completed requests.",
            ["route", "status", "model"],
            registry=registry,
        )
        self._latency_histogram = Histogram(
            "tfparser_request_seconds",
            "Request latency.",
            ["route"],
            registry=registry,
            buckets=_LATENCY_BUCKETS,
        )
        self._open_request_gauge = Gauge(
            "tfparser_open_requests", "Requests in progress.", registry=registry
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start_time = time.perf_counter()
        status_code = 500  # unless a response starts
        byte_count = 0

        async def record_and_send(message: Message) -> None:
            nonlocal status_code, byte_count
            status_code = message.get("status", status_code)
            byte_count += len(message.get("body", b""))
            await send(message)

        try:
            with self._open_request_gauge.track_inprogress():
                await self.app(scope, receive, record_and_send)
        finally:
            self._record_request(scope, status_code, byte_count, time.perf_counter() - start_time)

    def _record_request(
        self, scope: Scope, status_code: int, byte_count: int, seconds: float
    ) -> None:
        model_name = scope.get("model", "-")
        route = scope["path"] if scope["path"] in self._routes else "other"
        self._request_counter.labels(route, status_code, model_name).inc()
        self._latency_histogram.labels(route).observe(seconds)
        if route not in _POLLED_ROUTES or status_code != 200:
            method = scope["method"] if scope["method"] in _LOGGED_METHODS else "other"
            line_format = "%s %s %d model=%s bytes=%d ms=%.1f"
            _logger.info(
                line_format, method, route, status_code, model_name, byte_count, 1000 * seconds
            )
