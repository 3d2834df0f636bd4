"""Admission control: rejects requests that exceed the server's limits on size, time and load.

Small and large requests have separate limits, so neither can exhaust the other's capacity. An
upload counts only the bytes that have arrived, so a stalled upload does not block other requests.
"""

import asyncio
from collections import Counter
from functools import partial

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tfparser.server.errors import HttpError

MAX_REQUEST_BYTES = 2**20
MAX_SMALL_REQUEST_BYTES = 10_000
MAX_SMALL_REQUEST_COUNT = 256  # in progress
MAX_PENDING_BYTES = 4 * MAX_REQUEST_BYTES  # total of the large requests in progress
MAX_UPLOADING_BYTES = 64 * MAX_REQUEST_BYTES  # total of the incomplete uploads
TRANSFER_TIMEOUT = 30.0  # seconds to receive a request body, or to send one response chunk

_RESPONSE_CHUNK_BYTES = 2**18


class AdmissionMiddleware:
    """ASGI middleware that enforces the limits of this module on the requests to `app`.

    Only POST requests are limited, so a busy server still passes its health check.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app
        self._small_request_count = 0
        self._pending_bytes = 0
        # The bytes received by each incomplete upload, keyed by its timeout, oldest first.
        self._upload_sizes = Counter[asyncio.Timeout]()
        self._uploading_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            return await self.app(scope, receive, send)
        try:
            _validate_body_size(int(Headers(scope=scope).get("content-length", 0)))
            body = await self._read_body(receive)
            await self._forward_request(scope, body, send)
        except HttpError as error:
            await error.to_response()(scope, receive, send)

    async def _forward_request(self, scope: Scope, body: bytes, send: Send) -> None:
        """Passes a complete request to `app`, or raises status 503 if a limit is reached."""

        async def replay_body() -> Message:
            return {"type": "http.request", "body": body}

        is_small = len(body) <= MAX_SMALL_REQUEST_BYTES
        added_count, added_bytes = (1, 0) if is_small else (0, len(body))
        if (
            self._small_request_count + added_count > MAX_SMALL_REQUEST_COUNT
            or self._pending_bytes + added_bytes > MAX_PENDING_BYTES
        ):
            raise HttpError(503, "The server is busy. Try again shortly.")
        self._small_request_count += added_count
        self._pending_bytes += added_bytes
        try:
            await self.app(scope, replay_body, partial(_send_in_chunks, send))
        except TimeoutError:
            pass  # the client has stopped reading, and returning closes its connection
        finally:
            self._small_request_count -= added_count
            self._pending_bytes -= added_bytes

    async def _read_body(self, receive: Receive) -> bytes:
        body = bytearray()
        timeout = asyncio.timeout(TRANSFER_TIMEOUT)
        try:
            async with timeout:
                while True:
                    message = await receive()
                    chunk = message.get("body", b"")
                    body += chunk
                    _validate_body_size(len(body))  # a chunked request has no Content-Length
                    if not message.get("more_body", False):
                        return bytes(body)
                    self._record_upload(timeout, len(chunk))
        except TimeoutError:
            raise HttpError(408, "The upload of the request body timed out.") from None
        finally:
            self._uploading_bytes -= self._upload_sizes.pop(timeout, 0)

    def _record_upload(self, timeout: asyncio.Timeout, byte_count: int) -> None:
        """Adds `byte_count` to an upload, and expires the oldest uploads if the total is high."""
        self._upload_sizes[timeout] += byte_count
        self._uploading_bytes += byte_count
        while self._uploading_bytes > MAX_UPLOADING_BYTES:
            oldest_timeout = next(iter(self._upload_sizes))
            self._uploading_bytes -= self._upload_sizes.pop(oldest_timeout)
            if not oldest_timeout.expired():
                oldest_timeout.reschedule(0)


async def _send_in_chunks(send: Send, message: Message) -> None:
    """Sends `message` with backpressure, so that unread responses do not accumulate in memory."""
    body = message.get("body", b"")
    if len(body) <= _RESPONSE_CHUNK_BYTES:
        await send(message)
        return
    for start in range(0, len(body), _RESPONSE_CHUNK_BYTES):
        end = start + _RESPONSE_CHUNK_BYTES
        has_more = end < len(body) or message.get("more_body", False)
        async with asyncio.timeout(TRANSFER_TIMEOUT):
            await send({**message, "body": body[start:end], "more_body": has_more})
            await asyncio.sleep(0)  # yields the event loop to other requests


def _validate_body_size(byte_count: int) -> None:
    if byte_count > MAX_REQUEST_BYTES:
        raise HttpError(413, f"A request may have at most {MAX_REQUEST_BYTES:,} bytes.")
