"""Validates a command line before `fire` binds it.

Without this step, `fire` runs a command before it detects a misspelled flag, converts `2.10` to a
number, and takes the file name after a Boolean flag as its value.
"""

import inspect
import typing
from collections.abc import Callable, Sequence

from tfparser.config.keys import parse_boolean
from tfparser.errors import Parameter, ParameterError, create_unknown_name_error

# Receives the arguments after `--`. For commands without this parameter, they are file names.
_PASS_THROUGH_PARAMETER = "runner_options"


def convert_to_literals(command: Callable[..., None], arguments: Sequence[str]) -> list[str]:
    """Rewrites each argument as a Python literal, which `fire` evaluates without guessing.

    Args:
        command: The function of the command. Its annotations give the types of the flags.
        arguments: The command line after the command's name.

    Returns:
        The positional arguments, followed by the flags as `--name=literal`.

    Raises:
        ParameterError: If a flag is unknown, repeated or has an invalid value, or if the
            arguments do not match the signature of `command`.
    """
    signature = inspect.signature(command)
    flag_types = {
        name: parameter.annotation
        for name, parameter in signature.parameters.items()
        if parameter.kind != parameter.VAR_POSITIONAL and name != _PASS_THROUGH_PARAMETER
    }
    hint = f"See `tfparser {command.__name__} --help`."
    positional_values: list[str] = []
    flag_values: dict[str, object] = {}
    remaining_arguments = iter(arguments)
    for argument in remaining_arguments:
        if argument == "--":
            if _PASS_THROUGH_PARAMETER in signature.parameters:
                flag_values[_PASS_THROUGH_PARAMETER] = list(remaining_arguments)
            positional_values += remaining_arguments
            break
        if argument == "-" or not argument.startswith("-"):
            positional_values.append(argument)
            continue
        flag, equals_sign, value = argument.partition("=")
        name = flag.lstrip("-").replace("-", "_")
        if name not in flag_types:
            raise create_unknown_name_error("flag", flag, map("--{}".format, flag_types), hint)
        if name in flag_values:
            raise ParameterError(f"{flag} is given twice. {hint}")
        if flag_types[name] is bool:
            flag_values[name] = parse_boolean(flag, value) if equals_sign else True
            continue
        if not equals_sign and (value := next(remaining_arguments, "--")).startswith("--"):
            raise ParameterError(f"{flag} needs a value, as in {flag}=VALUE.")
        is_integer = int in typing.get_args(flag_types[name])
        flag_values[name] = _parse_integer(flag, value) if is_integer else value
    try:
        signature.bind(*positional_values, **flag_values)
    except TypeError as error:
        raise ParameterError(f"{str(error).capitalize()}. {hint}") from None
    flags = [f"--{name}={value!r}" for name, value in flag_values.items()]
    return [*map(repr, positional_values), *flags]


def _parse_integer(flag: str, value: str) -> int:
    try:
        return int(value)
    except ValueError:
        raise ParameterError(f"{flag} must be an integer. Received: {value!r}.") from None


def format_flag(parameter: Parameter) -> str:
    """Formats `parameter` as a flag: `--out`, `--overwrite` or `--model=en`."""
    if parameter.value is ... or parameter.value is True:
        return f"--{parameter.name}"
    return f"--{parameter.name}={parameter.value}"
