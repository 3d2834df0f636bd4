"""Tests downloads against a fake model hub on loopback."""

import hashlib
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.helpers import run_program

pytestmark = pytest.mark.slow

COMMIT = "c0ffee" * 6 + "abcd"
RESOLVE_SCRIPT = """
import sys
from tfparser import TfparserError
from tfparser.backbones.files import resolve_backbone
try:
    print(*resolve_backbone(sys.argv[1]))
except TfparserError as error:
    sys.exit(str(error))
"""


class HubHandler(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_headers()

    def do_GET(self):
        self.wfile.write(self.send_headers())

    def send_headers(self):
        """Sends the status and headers of the response, and returns its body."""
        self.server.requests.append((self.command, self.path))
        if not self.path.startswith("/owner/tiny/resolve/"):
            self.send_error(404)
            return b""
        filename = self.path.rpartition("/")[2]
        if status := self.server.pending_errors.pop((self.command, filename), None):
            self.send_error(status)
            return b""
        content = (self.server.directory / filename).read_bytes()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        return content

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(backbone_directory):
    with ThreadingHTTPServer(("127.0.0.1", 0), HubHandler) as server:
        server.directory, server.requests, server.pending_errors = backbone_directory, [], {}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def resolve_in_subprocess(hub, name):
    variables = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": "hf"}
    return run_program("python", "-c", RESOLVE_SCRIPT, name, env=os.environ | variables)


def test_download_pins_commit_and_sends_no_request_once_cached(hub, backbone_directory):
    first_result = resolve_in_subprocess(hub, "owner/tiny")
    pinned_name, directory = first_result.stdout.split()
    assert pinned_name == f"owner/tiny@{COMMIT}"
    assert "Downloading owner/tiny" in first_result.stderr
    for path in backbone_directory.iterdir():
        assert Path(directory, path.name).read_bytes() == path.read_bytes()
    assert ("HEAD", f"/owner/tiny/resolve/{COMMIT}/model.safetensors") in hub.requests

    hub.requests.clear()
    for name in ("owner/tiny", pinned_name):
        result = resolve_in_subprocess(hub, name)
        assert (result.stdout, result.stderr) == (first_result.stdout, "")
    assert not hub.requests


@pytest.mark.parametrize(("method", "status"), [("HEAD", 503), ("HEAD", 429), ("GET", 503)])
def test_download_retries_transient_error(hub, method, status):
    hub.pending_errors[method, "model.safetensors"] = status
    result = resolve_in_subprocess(hub, "owner/tiny")
    assert result.returncode == 0, result.stderr
    assert not hub.pending_errors


def test_download_error_names_repository_and_http_status(hub):
    _, error_line, _ = resolve_in_subprocess(hub, "owner/other").stderr.splitlines()
    assert "Could not download config.json of the backbone owner/other" in error_line
    assert "404" in error_line
