import pytest

from tfparser.errors import InputError, Parameter, ServerError
from tfparser.server.errors import HttpError


@pytest.mark.parametrize(
    ("parameter", "expected"),
    [
        (Parameter("keep"), "`keep`"),
        (Parameter("model", "fi-accurate"), '"model": "fi-accurate"'),
        (Parameter("input_format", "conllu"), "`conllu`"),
    ],
)
def test_http_error_spells_parameter_as_json_field(parameter, expected):
    error = HttpError.from_exception(InputError(t"Pass {parameter}."))
    assert (error.status_code, error.message) == (400, f"Pass {expected}.")


def test_http_error_logs_server_error_once_and_hides_it_from_client(capsys):
    error = HttpError.from_exception(ServerError("grpc://encoder is down."))
    assert error.status_code == 502 and "grpc" not in error.message
    assert capsys.readouterr().err == "grpc://encoder is down.\n"
