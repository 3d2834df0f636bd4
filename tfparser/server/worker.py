"""Parses large requests in a separate process.

In a thread, such a request would hold the GIL most of the time and delay all other requests.
"""

import asyncio
import json
import os
import pickle
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from tfparser.errors import TfparserError
from tfparser.inference.parser import Parser
from tfparser.server.errors import HttpError
from tfparser.server.monitoring import log_to_stderr
from tfparser.server.requests import ParseRequest
from tfparser.server.responses import ParseResult, create_result
from tfparser.utils.processes import create_worker_pool
from tfparser.utils.runtime import tune_interpreter

_NICENESS = 19  # the lowest priority, so that small requests get the processor first


class WorkerProcess:
    """A process that starts with its first request, and parses one request at a time."""

    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None

    async def run_task[Result](self, task: Callable[[Parser], Result], parser: Parser) -> Result:
        """Runs a task in the process.

        Args:
            task: A function that can be pickled.
            parser: Its argument. The process loads its own copy once.

        Returns:
            The result of `task`.

        Raises:
            HttpError: If the input is invalid, or the model cannot be loaded.
            BrokenProcessPool: If the process was killed. The next request starts a new one.
        """
        if self._pool is None:
            self._pool = create_worker_pool(1, _initialize_process)
        pool = self._pool
        # Pickled here, since an error while the pool unpickles an argument would kill the process.
        pickled_parser = pickle.dumps(parser)
        try:
            future = pool.submit(_run_task, task, pickled_parser)
            return await asyncio.wrap_future(future)
        except BrokenProcessPool:
            if self._pool is pool:  # another request may have replaced it already
                self._pool = None
            raise

    def close(self) -> None:
        """Cancels the queued requests and stops the process."""
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def parse_large_request(body: bytes, model_name: str, parser: Parser) -> ParseResult:
    """Parses `body`, the JSON of a valid `ParseRequest`, with the `parser` named `model_name`."""
    request = ParseRequest.model_validate(json.loads(body))
    documents = list(parser.pipe(request.read_documents(parser), request.keep))
    return create_result(request, documents, parser, model_name)


def _initialize_process() -> None:
    log_to_stderr()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)


def _run_task[Result](task: Callable[[Parser], Result], pickled_parser: bytes) -> Result:
    try:
        parser: Parser = pickle.loads(pickled_parser)
    except TfparserError as error:
        raise HttpError(500, "The model's files have changed. Restart the server.") from error
    try:
        with tune_interpreter():
            return task(parser)
    except Exception as error:
        raise HttpError.from_exception(error) from None
