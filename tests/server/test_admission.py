import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import urllib3

from tests.server.helpers import post_parse, wait_until
from tfparser.server import admission

pytestmark = pytest.mark.slow


def open_connection(url):
    return socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2])), 20)


def send_raw_request(url, header, body=b""):
    """Sends a request that may be incomplete, and returns the start of the response."""
    with open_connection(url) as connection:
        connection.sendall(f"POST /parse HTTP/1.1\r\nHost: x\r\n{header}\r\n\r\n".encode() + body)
        return connection.recv(1000).decode()


def test_admission_accepts_small_request_despite_large_and_stalled_ones(url, monkeypatch):
    monkeypatch.setattr(admission, "MAX_SMALL_REQUEST_COUNT", 2)
    monkeypatch.setattr(admission, "MAX_PENDING_BYTES", 100)
    monkeypatch.setattr(admission, "MAX_UPLOADING_BYTES", 55)
    request_head = (
        f"POST /parse HTTP/1.1\r\nHost: x\r\nContent-Length: {admission.MAX_REQUEST_BYTES}\r\n\r\n"
    )
    with ExitStack() as open_uploads:
        stalled = [open_uploads.enter_context(open_connection(url)) for _ in range(6)]
        for connection in stalled:
            connection.sendall(request_head.encode() + b" " * 10)
            assert post_parse(url, text="Hi").status == 200
        assert " 408 " in stalled[0].recv(1000).decode()  # evicted by the last upload
        assert post_parse(url, text="Hi " * 5000).status == 503


def test_admission_rejects_oversized_or_stalled_upload_before_it_completes(url, monkeypatch):
    size = admission.MAX_REQUEST_BYTES + 1
    assert " 413 " in send_raw_request(url, f"Content-Length: {size}")
    assert " 413 " in send_raw_request(
        url, "Transfer-Encoding: chunked", b"%x\r\n" % size + b"a" * size
    )
    monkeypatch.setattr(admission, "TRANSFER_TIMEOUT", 0.05)
    assert " 408 " in send_raw_request(url, "Content-Length: 10", b"{")


def test_admission_returns_503_while_request_limit_is_reached(blocked_server, monkeypatch):
    url = blocked_server.url
    monkeypatch.setattr(admission, "MAX_SMALL_REQUEST_COUNT", 2)
    with ThreadPoolExecutor(2) as pool:
        admitted = pool.map(lambda _: post_parse(url, text="Hi").status, range(2))
        wait_until(lambda: len(blocked_server.requests) == 2)
        excess = post_parse(url, text="Hi")
        assert (excess.status, excess.headers["Retry-After"]) == (503, "1")
        assert urllib3.request("GET", f"{url}/health").status == 200
        blocked_server.release.set()
        assert list(admitted) == [200, 200]
    assert post_parse(url, text="Hi").status == 200


def test_admission_abandons_response_that_client_does_not_read(monkeypatch):
    monkeypatch.setattr(admission, "TRANSFER_TIMEOUT", 0.05)
    chunk_sizes = []

    async def app(scope, receive, send):
        await send({"type": "http.response.body", "body": bytes(10**7)})

    async def receive():
        return {"body": b"{}"}

    async def send(message):
        chunk_sizes.append(len(message["body"]))
        await asyncio.sleep(0 if len(chunk_sizes) < 3 else 600)

    scope = {"method": "POST", "headers": []}
    with ThreadPoolExecutor(1) as pool:  # Playwright may have an event loop in this thread
        pool.submit(asyncio.run, admission.AdmissionMiddleware(app)(scope, receive, send)).result()
    assert len(chunk_sizes) == 3 and sum(chunk_sizes) < 10**6
