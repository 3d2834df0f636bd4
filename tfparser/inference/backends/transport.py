"""Defines the interface that the REST and gRPC clients of TF Serving share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from tfparser.inference.backends.signatures import PackedOutputs
from tfparser.preprocessing.batches import Arrays


@dataclass(frozen=True)
class Endpoint:
    """Identifies one version of one model on one server.

    Attributes:
        url: The server's URL, without a trailing slash.
        model_name: The name of the model on the server.
        version: The version number that every request pins.
        timeout: The time limit of a request, in seconds.
    """

    url: str
    model_name: str
    version: int
    timeout: float


class RequestFailure(NamedTuple):
    """Describes a failed request.

    Attributes:
        status: The HTTP status. gRPC codes are mapped to it as TF Serving maps them.
        detail: The message of the server or of the client library.
    """

    status: int
    detail: str


# Sends one request, without retrying. It takes a signature's name and its inputs.
type Transport = Callable[[str, Arrays], PackedOutputs | RequestFailure]
