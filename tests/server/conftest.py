import threading
from types import SimpleNamespace

import pytest

import tfparser
from tests.helpers import replace_pipeline
from tests.server.helpers import run_server
from tfparser.server.batcher import RequestBatcher


@pytest.fixture(scope="session")
def parser(float32_parser):
    """Overrides the int8 parser, since an export has float32 weights."""
    return float32_parser


@pytest.fixture(scope="module")
def url(parser, tagged_model):
    """The URL of a server with the models `en` and `tagged`."""
    with run_server({"en": parser, "tagged": tfparser.load(tagged_model)}) as url:
        yield url


@pytest.fixture
def blocked_server(parser, monkeypatch):
    """A server whose encoder blocks until its `release` event is set.

    It records the `requests` that reach the batcher, and the encoder's `batch_sizes`.
    """
    server = SimpleNamespace(release=threading.Event(), requests=[], batch_sizes=[])
    parse_documents = RequestBatcher.parse_documents

    def encode_after_release(batch):
        server.batch_sizes.append(len(batch.lengths))
        server.release.wait(60)
        return parser.pipeline.backend(batch)

    def record_request(batcher, documents):
        server.requests.append(documents)
        return parse_documents(batcher, documents)

    monkeypatch.setattr(RequestBatcher, "parse_documents", record_request)
    with run_server({"en": replace_pipeline(parser, backend=encode_after_release)}) as server.url:
        yield server
        server.release.set()
