"""Runs an export on TF Serving over REST or gRPC, with a pinned version and retries."""

import random
from http import HTTPStatus
from time import sleep
from urllib.parse import urlsplit

from tfparser.errors import Message, Parameter, ParameterError, ServerError, require_extra
from tfparser.inference.backends.signatures import PackedOutputs, Predict
from tfparser.inference.backends.transport import Endpoint, RequestFailure, Transport
from tfparser.preprocessing.batches import Arrays
from tfparser.storage.exports import MODEL_NAME_PATTERN, Export, is_version

DEFAULT_TIMEOUT = 30.0
RETRY_DELAYS = (0.1, 0.3, 1.0, 3.0)  # in seconds; jitter shortens each by up to a half

_RETRYABLE_STATUSES = (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE)
_MAX_DETAIL_LENGTH = 200


def connect_to_server(
    export: Export, url: str, name: str | None, timeout: float, retries: bool = True
) -> Predict:
    """Creates a client for an export on TF Serving. It sends no request yet.

    Args:
        export: The local copy of the export. Its directory name is the version to request.
        url: The server's URL, with the scheme `http`, `https` or `grpc`.
        name: The model's name on the server. Defaults to the name of the export's parent directory.
        timeout: The time limit of each request, in seconds.
        retries: Whether to retry while the server is busy or unreachable.

    Returns:
        A function that runs a signature, and raises `ServerError` if the request fails.

    Raises:
        ParameterError: If `url`, `name` or the export's directory name is invalid.
    """
    if not is_version(export.path):
        raise ParameterError(
            t"With {Parameter('server')}, the export's directory must be named after its version "
            t"number on the server. Received: {export.path}."
        )
    name = name or export.path.parent.name
    if not MODEL_NAME_PATTERN.fullmatch(name):
        raise ParameterError(
            t"{name!r} is not a valid model name on TF Serving. Set {Parameter('name')}."
        )
    endpoint = Endpoint(url.rstrip("/"), name, int(export.path.name), timeout)
    send_request = _create_transport(endpoint)
    retry_delays = RETRY_DELAYS if retries else ()

    def predict(signature: str, inputs: Arrays) -> PackedOutputs:
        delays = iter(retry_delays)
        while isinstance(response := send_request(signature, inputs), RequestFailure):
            if response.status not in _RETRYABLE_STATUSES or (delay := next(delays, None)) is None:
                raise ServerError(_describe_failure(response, endpoint, len(retry_delays) + 1))
            sleep(delay * random.uniform(0.5, 1))
        return response

    return predict


def _create_transport(endpoint: Endpoint) -> Transport:
    try:
        url = urlsplit(endpoint.url)
        # Reading `port` raises ValueError if it is not a valid number.
        is_valid = url.hostname and url.port != 0 and not url.username and not url.query
    except ValueError:
        is_valid = False
    if is_valid and url.scheme in ("http", "https"):
        from tfparser.inference.backends.rest import create_rest_transport

        return create_rest_transport(endpoint)
    if is_valid and url.scheme == "grpc" and not url.path:
        with require_extra("serving"):
            from tfparser.inference.backends.grpc import create_grpc_transport
        return create_grpc_transport(endpoint)
    # The message omits the received URL, which may contain a password.
    raise ParameterError(
        t"{Parameter('server')} must look like http://HOST:8501 or grpc://HOST:8500."
    )


def _describe_failure(failure: RequestFailure, endpoint: Endpoint, attempt_count: int) -> Message:
    detail = " ".join(failure.detail.split())[:_MAX_DETAIL_LENGTH]
    if failure.status == HTTPStatus.NOT_FOUND:
        return (
            t"{endpoint.url} does not serve version {endpoint.version} of {endpoint.model_name!r}. "
            t"Check {Parameter('name')}, or set {Parameter('model')} to a version that the server "
            t"has loaded."
        )
    if failure.status in _RETRYABLE_STATUSES:
        return f"{endpoint.url} is unreachable or busy, at attempt {attempt_count}: {detail}"
    if failure.status == HTTPStatus.GATEWAY_TIMEOUT:
        return f"{endpoint.url} did not respond in time (the timeout is {endpoint.timeout:g} s)."
    return f"{endpoint.url} rejected the request with status {failure.status}: {detail}"
