import pickle

from tfparser.cli.arguments import format_flag
from tfparser.errors import InputError, Parameter, ParameterError, create_unknown_name_error


def build_error():
    return ParameterError(
        t"{Parameter('out')} holds {1234:,} files. Pass {Parameter('overwrite', True)} "
        t"or {Parameter('model', 'en')}."
    )


def test_error_spells_parameters_for_python_and_for_the_command_line():
    error = build_error()
    assert str(error) == "`out` holds 1,234 files. Pass `overwrite=True` or `model='en'`."
    expected = "--out holds 1,234 files. Pass --overwrite or --model=en."
    assert error.format_message(format_flag) == expected


def test_error_keeps_parameters_when_nested_and_pickled():
    error = pickle.loads(pickle.dumps(InputError(t"a.txt: {build_error()}")))
    assert error.parameters == ["out", "overwrite", "model"]
    assert error.format_message(format_flag).startswith("a.txt: --out holds")


def test_error_leaves_user_text_unchanged():
    text = "`out` {x}"
    assert InputError(t"Received: {text}").format_message(format_flag) == "Received: `out` {x}"


def test_unknown_name_suggests_the_nearest_name():
    error = create_unknown_name_error(Parameter("precision"), "int9", ["int8", "float32"])
    assert error.format_message(format_flag) == "Unknown --precision 'int9'. Did you mean 'int8'?"
