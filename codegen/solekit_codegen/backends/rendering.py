"""Filling in the templates."""

import string
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

_PLAIN = (string.ascii_letters + string.digits + " +,-.:<=>_").encode()


def render(template: str, **context: Any) -> str:
    return _environment().get_template(template).render(context)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__.rpartition(".")[0], "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["zip"] = zip
    environment.filters["significant"] = "{:.3g}".format
    environment.filters["c_string"] = _c_string
    environment.filters["python_labels"] = _python_labels
    return environment


def _c_string(label: object) -> str:
    """Anything but plain characters is escaped, so that a label can only be text."""
    characters = (chr(byte) if byte in _PLAIN else f"\\{byte:03o}" for byte in str(label).encode())
    return f'"{"".join(characters)}"'


def _python_labels(labels: tuple[object, ...]) -> str:
    """Brackets are escaped too, as `tuned_python` rewrites what looks like an index."""
    return ascii(labels).replace("[", "\\x5b")
