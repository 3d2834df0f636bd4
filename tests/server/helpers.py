"""Runs the HTTP server on loopback, and sends requests to it."""

import json
import socket
import threading
import time
from contextlib import contextmanager

import pytest
import urllib3
import uvicorn

from tfparser.server.app import create_app

TEXT = "The farmer can't see a boat. We left."
JSON_HEADERS = {"Content-Type": "application/json"}


@contextmanager
def run_server(parsers, origins=(), lazy_parsers=None):
    """Runs the application of `create_app` in a thread, and yields its URL."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        app = create_app(parsers, origins, lazy_parsers)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join(30)


def post_parse(url, **fields):
    """Posts `fields` to `/parse` of the server at `url`, and returns the response."""
    body = json.dumps(fields)
    return urllib3.request(
        "POST", f"{url}/parse", body=body, headers=JSON_HEADERS, retries=False, timeout=300
    )


def wait_until(condition, timeout=30):
    """Polls `condition`, and fails the test if it is still false after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not condition():
        if time.monotonic() > deadline:
            pytest.fail(f"Condition not met within {timeout} s.")
        time.sleep(0.01)
