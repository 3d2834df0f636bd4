import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.helpers import DEV, TRAIN


@pytest.fixture
def ud_dir(tmp_path):
    """An unpacked UD release 2.3, whose only treebank is the sample data, named en_ewt."""
    directory = tmp_path / "ud-treebanks-v2.3/UD_English-EWT"
    directory.mkdir(parents=True)
    (directory / "en_ewt-ud-train.conllu").write_bytes(TRAIN.read_bytes())
    (directory / "en_ewt-ud-dev.conllu").write_bytes(DEV.read_bytes())
    return directory.parent


@pytest.fixture
def rename_treebank(ud_dir):
    """A function that gives the treebank in `ud_dir` another repository and code."""

    def rename_files(repository, name):
        directory = (ud_dir / "UD_English-EWT").rename(ud_dir / repository)
        for path in list(directory.iterdir()):
            path.rename(path.with_name(path.name.replace("en_ewt", name)))
        return directory

    return rename_files


class ArchiveHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requested_paths.append(self.path)
        if (body := self.server.archives.get(self.path)) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class FakeMirror(ThreadingHTTPServer):
    """A loopback server that serves release archives at the same paths as GitHub."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ArchiveHandler)
        self.archives = {}
        self.requested_paths = []

    def add_release(self, repository, release, files):
        body = io.BytesIO()
        with zipfile.ZipFile(body, "w") as archive:
            for name, text in files.items():
                archive.writestr(f"{repository}-r{release}/{name}", text)
        self.archives[f"/{repository}/archive/refs/tags/r{release}.zip"] = body.getvalue()


@pytest.fixture
def mirror(monkeypatch):
    """A running `FakeMirror`, to which `$UD_MIRROR` points."""
    with FakeMirror() as server:
        monkeypatch.setenv("UD_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
