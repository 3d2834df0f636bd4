"""Parses concurrent requests in one batch, which costs little more than parsing one of them."""

import asyncio
from collections import deque
from itertools import islice
from typing import NamedTuple

from tfparser.inference.parser import Parser
from tfparser.text.document import Document

_MAX_BATCH_SIZE = 50_000  # characters of raw text, plus words of segmented input


class _PendingRequest(NamedTuple):
    documents: list[Document]
    size: int
    result: asyncio.Future[list[Document]]


class RequestBatcher:
    """Batches the requests that arrive while the previous batch is parsed. It adds no delay.

    Args:
        parser: The parser of all requests.
        keep: The input annotation to preserve, as in `Parser.pipe`.
    """

    def __init__(self, parser: Parser, keep: str | None) -> None:
        self._parser = parser
        self._keep = keep
        self._pending_requests = deque[_PendingRequest]()
        self._task: asyncio.Task[None] | None = None

    async def parse_documents(self, documents: list[Document]) -> list[Document]:
        """Parses the documents of one request.

        Args:
            documents: Validated documents. An invalid one would fail every request of its batch.

        Returns:
            The parsed documents, in the same order.
        """
        size = sum(len(document.text) + sum(map(len, document)) for document in documents)
        request = _PendingRequest(documents, size, asyncio.Future())
        self._pending_requests.append(request)
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._parse_pending_requests())
        # Without the shield, a cancelled request would make `set_result` fail for its batch.
        return await asyncio.shield(request.result)

    async def _parse_pending_requests(self) -> None:
        while self._pending_requests:
            requests = self._pop_batch()
            documents = [document for request in requests for document in request.documents]
            try:
                parsed = await asyncio.to_thread(list, self._parser.pipe(documents, self._keep))
            except Exception as error:
                for request in requests:
                    request.result.set_exception(error)
            else:
                remaining = iter(parsed)
                for request in requests:
                    request.result.set_result(list(islice(remaining, len(request.documents))))

    def _pop_batch(self) -> list[_PendingRequest]:
        """Removes the oldest requests that fit in `_MAX_BATCH_SIZE`, and at least one."""
        pending = self._pending_requests
        requests = [pending.popleft()]
        batch_size = requests[0].size
        while pending and batch_size + pending[0].size <= _MAX_BATCH_SIZE:
            batch_size += pending[0].size
            requests.append(pending.popleft())
        return requests
