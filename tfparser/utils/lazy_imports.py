"""Lets a package export names whose modules are imported only on first access."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def create_lazy_getattr(
    package_name: str, names_by_module: Mapping[str, Sequence[str]]
) -> Callable[[str], Any]:
    """Creates the module-level `__getattr__` of a package.

    Args:
        package_name: The name of the package, for error messages.
        names_by_module: The names to export, by the module that provides them.

    Returns:
        A function that imports and returns such a name, and raises `AttributeError` for others.
    """

    def import_attribute(name: str) -> Any:
        for module_name, names in names_by_module.items():
            if name in names:
                return getattr(import_module(module_name), name)
        raise AttributeError(f"module {package_name!r} has no attribute {name!r}")

    return import_attribute
