"""The loggers of the package, which write to standard error unless they are configured."""

import logging
import sys


class _StandardErrorHandler(logging.Handler):
    """Looks `sys.stderr` up for each record, since a progress bar redirects it."""

    def emit(self, record: logging.LogRecord) -> None:
        print(self.format(record), file=sys.stderr, flush=True)


_package_logger = logging.getLogger("tfparser")
_package_logger.addHandler(_StandardErrorHandler())
_package_logger.setLevel(logging.INFO)
_package_logger.propagate = False


def get_logger(module_name: str) -> logging.Logger:
    """Returns the logger for `module_name`, a child of the logger `"tfparser"`."""
    return logging.getLogger(module_name)
