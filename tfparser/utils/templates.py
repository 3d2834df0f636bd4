"""The package's HTML templates, which escape all text."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from jinja2 import Template


@cache
def load_template(name: str) -> Template:
    """Loads the Jinja template `name` from the package, with autoescaping."""
    import jinja2  # slow to import

    loader = jinja2.PackageLoader("tfparser")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, keep_trailing_newline=True
    )
    return environment.get_template(name)


class InlineScript(NamedTuple):
    """The `source` of a script, and the `hash` that allows it in a Content-Security-Policy."""

    source: str
    hash: str


def load_inline_script(name: str) -> InlineScript:
    """Loads the JavaScript file `name` from the package's templates."""
    source = load_template(name).render()
    return InlineScript(source, f"sha256-{b64encode(sha256(source.encode()).digest()).decode()}")
