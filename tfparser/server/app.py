"""The HTTP server: one FastAPI application for one or several models."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import cache, partial
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import JSONResponse, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, generate_latest
from starlette.exceptions import HTTPException
from starlette.routing import Route

from tfparser.errors import Parameter, ParameterError, create_unknown_name_error
from tfparser.inference.parser import Parser
from tfparser.server import admission
from tfparser.server.batcher import RequestBatcher
from tfparser.server.errors import HttpError
from tfparser.server.health import HealthChecker
from tfparser.server.monitoring import MonitoringMiddleware
from tfparser.server.page.routes import add_page_routes
from tfparser.server.requests import ParseRequest, is_small_input
from tfparser.server.responses import (
    MEDIA_TYPES,
    RESULT_HEADERS,
    ErrorResponse,
    ParseResponse,
    create_result,
)
from tfparser.server.worker import WorkerProcess, parse_large_request
from tfparser.version import __version__

_ORIGIN = re.compile(r"https?://[^/*\s]+")
_MAX_QUOTED_NAME_LENGTH = 100
_ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    status_range: {"description": description, "model": ErrorResponse}
    for status_range, description in {
        "4XX": "Invalid input (400), unknown model (404), upload timeout (408), too large (413).",
        "5XX": "TF Serving failed (502), or there are too many requests (503).",
    }.items()
}


def create_app(
    parsers: Mapping[str, Parser],
    origins: Sequence[str] = (),
    lazy_parsers: Mapping[str, Callable[[], Parser]] | None = None,
) -> FastAPI:
    """Creates the application.

    Args:
        parsers: The loaded parsers by name. The first is the default.
        origins: The origins of other sites whose pages may call the server.
        lazy_parsers: By name, functions that load a parser when a request first names it.

    Returns:
        The ASGI application.

    Raises:
        ParameterError: If one of `origins` is not an HTTP or HTTPS origin.
    """
    lazy_parsers = lazy_parsers or {}
    loaded_parsers = dict(parsers)
    model_names = list(dict.fromkeys([*parsers, *lazy_parsers]))
    loading_lock = asyncio.Lock()
    worker = WorkerProcess()
    health_checker = HealthChecker([parser.probe for parser in parsers.values() if parser.probe])
    registry = CollectorRegistry()
    sentence_counter = Counter(
        "tfparser_sentences", "Parsed sentences.", ["language", "model"], registry=registry
    )

    async def select_parser(requested_name: str | None, request: Request) -> tuple[str, Parser]:
        model_name = model_names[0] if requested_name is None else requested_name
        if model_name not in model_names:
            name_error = create_unknown_name_error(
                "model", model_name[:_MAX_QUOTED_NAME_LENGTH], model_names
            )
            raise HttpError(404, str(name_error))
        request.scope["model"] = model_name
        if model_name not in loaded_parsers:
            async with loading_lock:
                if model_name not in loaded_parsers:
                    loaded_parsers[model_name] = await asyncio.to_thread(lazy_parsers[model_name])
        return model_name, loaded_parsers[model_name]

    @cache
    def get_batcher(model_name: str, keep: str | None) -> RequestBatcher:
        return RequestBatcher(loaded_parsers[model_name], keep)

    @asynccontextmanager
    async def close_worker_on_exit(_: FastAPI) -> AsyncIterator[None]:
        yield
        worker.close()

    # FastAPI's documentation pages are disabled, since they load scripts from another site.
    app = FastAPI(
        title="tfparser",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        lifespan=close_worker_on_exit,
    )
    app.add_middleware(admission.AdmissionMiddleware)
    _add_cors_middleware(app, origins)
    app.add_exception_handler(RequestValidationError, _handle_framework_error)
    app.add_exception_handler(HTTPException, _handle_framework_error)

    add_page_routes(app, model_names, select_parser, worker)

    @app.get("/metrics", include_in_schema=False)
    async def get_metrics() -> Response:
        return Response(generate_latest(registry), media_type=CONTENT_TYPE_LATEST)

    # `name` determines the OpenAPI operation id, which generated clients use.
    @app.get("/health", name="health")
    async def get_health() -> JSONResponse:
        """Lists the models. The status is 503 while TF Serving does not respond."""
        versions = {
            name: parser.model.version for name, parser in loaded_parsers.items() if parser.model
        }
        model_fields = {"models": model_names, "versions": versions}
        if await health_checker.is_healthy():
            return JSONResponse({"status": "ok", **model_fields})
        return JSONResponse(
            {"status": "down", "error": "TF Serving does not respond.", **model_fields}, 503
        )

    @app.post("/parse", name="parse", response_model=ParseResponse, responses=_ERROR_RESPONSES)
    async def parse_request(body: ParseRequest, request: Request) -> Response:
        """Segments, tags and parses. Formats other than JSON are those of `tfparser parse`."""
        raw_body = await request.body()
        try:
            model_name, parser = await select_parser(body.model, request)
            if body.pattern or not is_small_input(len(raw_body), parser):
                task = partial(parse_large_request, raw_body, model_name)
                result = await worker.run_task(task, parser)
            else:
                batcher = get_batcher(model_name, body.keep)
                documents = await batcher.parse_documents(body.read_documents(parser))
                result = create_result(body, documents, parser, model_name)
        except Exception as error:
            return HttpError.from_exception(error).to_response()
        for labels, count in result.sentence_counts.items():
            sentence_counter.labels(*labels).inc(count)
        media_type = MEDIA_TYPES.get(body.output_format, "text/plain")
        return Response(result.body, 200, result.headers, media_type)

    paths = {route.path for route in app.routes if isinstance(route, Route)}
    app.add_middleware(MonitoringMiddleware, paths, registry)
    return app


def _add_cors_middleware(app: FastAPI, origins: Sequence[str]) -> None:
    origins = [origin.strip().removesuffix("/").lower() for origin in origins]
    for origin in origins:
        if not _ORIGIN.fullmatch(origin):
            raise ParameterError(
                t"{Parameter('cors')} requires origins such as https://example.org. "
                t"Received: {origin!r}."
            )
    if origins:
        app.add_middleware(
            CORSMiddleware, origins, allow_methods=["GET", "POST"], expose_headers=RESULT_HEADERS
        )


async def _handle_framework_error(_: Request, error: Exception) -> Response:
    """Gives FastAPI's errors the same JSON body as all others."""
    return HttpError.from_exception(error).to_response()
