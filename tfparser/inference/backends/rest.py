"""Sends requests to TF Serving's REST API, without importing TensorFlow."""

import base64
from http import HTTPStatus

import urllib3

from tfparser.inference.backends.signatures import PackedOutputs
from tfparser.inference.backends.transport import Endpoint, RequestFailure, Transport
from tfparser.preprocessing.batches import Arrays

_CONNECTION_POOL_SIZE = 8
_MAX_ERROR_BYTES = 500


def create_rest_transport(endpoint: Endpoint) -> Transport:
    """Returns a function that sends requests to `endpoint` through a connection pool."""
    url = f"{endpoint.url}/v1/models/{endpoint.model_name}/versions/{endpoint.version}:predict"
    pool = urllib3.PoolManager(
        maxsize=_CONNECTION_POOL_SIZE, timeout=endpoint.timeout, retries=False
    )

    def send_request(signature: str, inputs: Arrays) -> PackedOutputs | RequestFailure:
        body = {
            "signature_name": signature,
            "inputs": {name: ids.tolist() for name, ids in inputs.items()},
        }
        try:
            response = pool.request("POST", url, json=body)
        except urllib3.exceptions.ReadTimeoutError as error:
            return RequestFailure(HTTPStatus.GATEWAY_TIMEOUT, str(error))
        except urllib3.exceptions.HTTPError as error:
            detail = str(error).rpartition(">: ")[2]  # without the repr of the connection
            return RequestFailure(HTTPStatus.SERVICE_UNAVAILABLE, detail)
        return _parse_response(response)

    return send_request


def _parse_response(response: urllib3.BaseHTTPResponse) -> PackedOutputs | RequestFailure:
    if response.status != HTTPStatus.OK:
        detail = response.data[:_MAX_ERROR_BYTES].decode(errors="replace")
        return RequestFailure(response.status, detail)
    try:
        return {
            name: [base64.b64decode(row["b64"]) for row in rows]
            for name, rows in response.json()["outputs"].items()
        }
    except ValueError, LookupError, TypeError, AttributeError:
        return RequestFailure(HTTPStatus.BAD_GATEWAY, "the response is not from a tfparser export")
