"""The `tfparser check` command."""

import re
from pathlib import Path

from tfparser.cli.arguments import format_flag
from tfparser.errors import InputError, ParameterError
from tfparser.formats.escaping import escape_control_characters
from tfparser.training.data.checking import check_training_files, list_annotated_columns
from tfparser.utils.files import DEFAULT_ENCODING

_LOCATION = re.compile(r"(.*?), line (\d+): ")


def check(
    *files: str,
    dev: str | None = None,
    lexicon: str | None = None,
    given_tags: bool = False,
    encoding: str = DEFAULT_ENCODING,
) -> None:
    """List the errors for which `train` would refuse CoNLL-U files, without training.

    Examples:
      tfparser check mine.conllu
      tfparser check mine.conllu --dev=held-out.conllu --lexicon=words.tsv

    The files are checked together, as the training data of one model. If there is an error, the
    exit status is 1. Otherwise the output describes the data that `train` would use.

      --dev, --lexicon, --given_tags, --encoding     as in `tfparser train`
    """
    if not files:
        raise ParameterError("Pass at least one CoNLL-U file. See `tfparser check --help`.")
    data, errors = check_training_files(
        [Path(file).expanduser() for file in files],
        [Path(dev).expanduser()] if dev else [],
        Path(lexicon).expanduser() if lexicon else None,
        encoding,
        given_tags,
    )
    if not errors:
        print(*data.generate_summary(), sep="\n")
        print(f"Annotated columns: {', '.join(list_annotated_columns(data))}.")
        print("No errors.")
        return
    messages = dict.fromkeys(error.format_message(format_flag) for error in errors)
    for message in sorted(messages, key=_get_location_sort_key):
        print(escape_control_characters(message), flush=True)
    raise InputError(f"Errors for which `train` would refuse the data: {len(messages):,}.")


def _get_location_sort_key(message: str) -> tuple[bool, str, int]:
    """Sorts by file and line. A `message` without a line comes last."""
    match = _LOCATION.match(message)
    return (False, match[1], int(match[2])) if match else (True, "", 0)
