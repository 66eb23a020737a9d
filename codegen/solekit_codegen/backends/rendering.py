"""What every back end shares: its templates, and the form of its result."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined


@dataclass(frozen=True, eq=False)
class Source:
    """Generated code, with what was measured on it."""

    files: dict[str, str]  # the text for each suffix: ".c" and ".h", or ".py"
    errors: np.ndarray  # the largest in each output
    working_bytes: int  # RAM for intermediate values
    object_bytes: int = 0  # heap that MicroPython needs for constants, beyond their size on disk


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
    return environment
