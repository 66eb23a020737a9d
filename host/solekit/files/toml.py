"""Reading a TOML file of the user's into a validated pydantic model."""

import re
import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from solekit.errors import SolekitError, explain_invalid
from solekit.files.source import Source

Model = TypeVar("Model", bound=BaseModel)

MAX_BYTES = 2 * 10**6  # a lab of 10,000 trials
_DEEP_KEY = re.compile(
    r"""(?m)(?:^|[\[{,])(?:[ \t]*+(?:[\w-]++|"[^"\n]*+"|'[^'\n]*+')[ \t]*+\.){32}"""
)


def read_toml(path: str | Path, model: type[Model]) -> Model:
    """Read `path` as a `model`. An error names the line, or the path of the wrong key."""
    text = Source.open(path, whole_up_to=MAX_BYTES).text()
    too_deep = SolekitError(f"{path} is nested too deeply.", "Check that it is the right file.")
    if _DEEP_KEY.search(text):  # tomllib's time grows with the square of a dotted key's length
        raise too_deep
    try:
        return model.model_validate(tomllib.loads(text))
    except RecursionError:
        raise too_deep from None
    except ValidationError as error:
        raise explain_invalid(error, path) from None
    except ValueError as error:
        raise SolekitError(f"{path} is not valid TOML: {error}.") from None
