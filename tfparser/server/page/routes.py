"""The routes of the page: its HTML, its static files and its operations."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from importlib.resources import files
from pathlib import PurePath
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import Response

from tfparser.inference.parser import Parser
from tfparser.server.errors import HttpError
from tfparser.server.page.operations import (
    ExportOperation,
    Operation,
    ReadOperation,
    RefitOperation,
    SearchOperation,
)
from tfparser.server.worker import WorkerProcess
from tfparser.storage.bundled_models import AUTO, MULTI
from tfparser.text.word import UD_RELATIONS, UPOS_TAGS
from tfparser.treebanks.catalogue import get_language_names
from tfparser.utils.templates import load_template

type ParserSelector = Callable[[str | None, Request], Awaitable[tuple[str, Parser]]]

_MEDIA_TYPES = {".css": "text/css", ".js": "text/javascript"}
# Without it, a browser could combine cached modules with those of a newer release.
_NO_CACHE_HEADERS = {"Cache-Control": "no-cache"}
_OPERATIONS: dict[str, type[Operation]] = {
    "/page/read": ReadOperation,
    "/page/refit": RefitOperation,
    "/page/search": SearchOperation,
    "/page/export": ExportOperation,
}
_MODEL_DESCRIPTIONS = {AUTO: "detects the language", MULTI: "any language"}


def add_page_routes(
    app: FastAPI, model_names: Sequence[str], select_parser: ParserSelector, worker: WorkerProcess
) -> None:
    """Adds the page to `app`. Its routes are private, so the OpenAPI description omits them.

    Args:
        app: The application.
        model_names: The models that the page offers.
        select_parser: Returns the name and the parser of the model that a request names.
        worker: Runs the large operations.
    """

    def add_file_route(path: str, content: str, media_type: str) -> None:
        async def get_file() -> Response:
            return Response(content, 200, _NO_CACHE_HEADERS, media_type)

        app.add_api_route(path, get_file, include_in_schema=False)

    def add_operation_route(path: str, operation_type: Any) -> None:
        async def run_operation(operation: operation_type, request: Request) -> Response:
            try:
                _, parser = await select_parser(operation.model, request)
                if operation.is_small(parser):
                    body = await asyncio.to_thread(operation.run, parser)
                else:
                    body = await worker.run_task(operation.run, parser)
            except Exception as error:
                return HttpError.from_exception(error).to_response()
            return Response(body, media_type="application/json")

        app.add_api_route(path, run_operation, methods=["POST"], include_in_schema=False)

    html = load_template("demo.html").render(
        models={name: _describe_model(name) for name in model_names},
        tags=UPOS_TAGS,
        relations=UD_RELATIONS,
    )
    add_file_route("/", html, "text/html")
    for file in files(__package__).joinpath("static").iterdir():
        if media_type := _MEDIA_TYPES.get(PurePath(file.name).suffix):
            add_file_route(f"/page/{file.name}", file.read_text("utf-8"), media_type)
    for path, operation_type in _OPERATIONS.items():
        add_operation_route(path, operation_type)


def _describe_model(name: str) -> str | None:
    return _MODEL_DESCRIPTIONS.get(name) or get_language_names().get(name.partition("-")[0])
