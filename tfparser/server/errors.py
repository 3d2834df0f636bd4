"""Converts exceptions to HTTP error responses, and keeps the text of requests out of the log."""

import json
import traceback
from collections.abc import Callable

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from tfparser.errors import Parameter, ServerError, TfparserError
from tfparser.utils.logging import get_logger

_logger = get_logger(__name__)

_MAX_FIELD_NAME_LENGTH = 100


class HttpError(Exception):
    """An error that is sent to the client as `{"error": message}` with `status_code`."""

    def __init__(self, status_code: int, message: str) -> None:
        super().__init__(status_code, message)  # `args` lets the worker process pickle it
        self.status_code = status_code
        self.message = message

    @classmethod
    def from_exception(
        cls, error: Exception, format_parameter: Callable[[Parameter], str] | None = None
    ) -> HttpError:
        """Converts an exception to an HTTP error, and logs it unless the client caused it.

        Args:
            error: The exception.
            format_parameter: Spells the parameters in its message. By default, as JSON fields.
        """
        match error:
            case HttpError():
                return error
            case HTTPException():
                return cls(error.status_code, f"{error.detail}.")
            case RequestValidationError():
                return cls(400, _describe_validation_error(error))
            case ServerError():
                _logger.error("%s", error)
                return cls(502, "The request to TF Serving failed. See the server's log.")
            case TfparserError():
                return cls(400, error.format_message(format_parameter or format_json_field))
        # The exception's message may quote the input, so only its type and stack are logged.
        stack = "".join(traceback.format_tb(error.__traceback__))
        _logger.error("%s\n%s", type(error).__name__, stack)
        return cls(500, "Internal server error. See the server's log.")

    def to_response(self) -> JSONResponse:
        """Returns the JSON response. Status 503 has the header `Retry-After`."""
        headers = {"Retry-After": "1"} if self.status_code == 503 else None
        return JSONResponse({"error": self.message}, self.status_code, headers)


def format_json_field(parameter: Parameter) -> str:
    """Spells `parameter` as a field of a request: `` `keep` `` or `"model": "en"`."""
    if parameter.value is ...:
        return f"`{parameter.name}`"
    if parameter.name == "input_format":  # a request has a field for each input format
        return f"`{parameter.value}`"
    return f'"{parameter.name}": {json.dumps(parameter.value, ensure_ascii=False, default=str)}'


def _describe_validation_error(error: RequestValidationError) -> str:
    """Describes the first of pydantic's errors, without the value that caused it."""
    details = error.errors()[0]
    field_path = details["loc"][1:]  # the first element is "body"
    if not field_path or details["type"] == "json_invalid":
        return "Send a JSON object, with the header Content-Type: application/json."
    if details["type"] == "string_pattern_mismatch":
        return (
            "Text must not contain NUL, and the only whitespace allowed in a token is a single "
            "inner space."
        )
    field_name = ".".join(map(str, field_path))[:_MAX_FIELD_NAME_LENGTH]
    return f"{field_name!a}: {details['msg']}."
