"""tfparser: a Universal Dependencies parser.

Usage: tfparser COMMAND [--help]

  train       Train a model on a UD treebank, or on your own CoNLL-U file.
  check       List the errors for which `train` would refuse a file.
  parse       Tag and parse with a model.
  search      Find a construction in trees or in text.
  corpus      Parse many documents with Apache Beam, locally or on a cluster.
  evaluate    Score a parse, or a model, against a gold file.
  export      Write a model as a SavedModel for TF Serving.
  serve       Parse over HTTP, and show a page that draws and corrects trees.
  models      List the bundled models.
  treebanks   List the UD treebanks.
"""

import atexit
import gc
import inspect
import io
import os
import sys
from collections.abc import Callable, Sequence
from importlib import import_module

from tfparser.cli.arguments import convert_to_literals, format_flag
from tfparser.errors import TfparserError, create_unknown_name_error, describe_os_error
from tfparser.version import __version__

COMMAND_NAMES = "train check parse search corpus evaluate export serve models treebanks".split()
_HELP_FLAGS = {"--help", "-h"}


def main(arguments: Sequence[str] | None = None) -> None:
    """Runs the command line.

    Args:
        arguments: The command's name and its arguments. The default is `sys.argv[1:]`.

    Raises:
        SystemExit: With a message instead of a traceback, for an error that the user can correct.
    """
    atexit.register(gc.freeze)  # collecting a model's objects would only delay the exit
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")
    try:
        _run_command(*(sys.argv[1:] if arguments is None else arguments))
        sys.stdout.flush()
    except TfparserError as error:
        sys.exit(f"tfparser: {error.format_message(format_flag)}")
    except OSError as error:
        _flush_or_discard_stdout()
        sys.exit(f"tfparser: {describe_os_error(error)}")
    except KeyboardInterrupt:
        print("tfparser: Interrupted.", file=sys.stderr)
        sys.exit(130)


def load_command(name: str) -> Callable[..., None]:
    """Imports the function of the command `name`, so that no command loads another's modules."""
    return getattr(import_module(f"tfparser.cli.{name}"), name)


def _run_command(name: str = "--help", *arguments: str) -> None:
    if name in _HELP_FLAGS:
        print(__doc__, end="")
    elif name == "--version":
        print(__version__)
    elif name not in COMMAND_NAMES:
        raise create_unknown_name_error("command", name, COMMAND_NAMES)
    elif _HELP_FLAGS.intersection(arguments):
        print(inspect.getdoc(load_command(name)))
    else:
        import fire  # imported late, to keep --help fast

        command = load_command(name)
        fire.Fire(command, convert_to_literals(command, arguments), f"tfparser {name}")


def _flush_or_discard_stdout() -> None:
    """Discards output that cannot be flushed, so that Python reports no second error at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
