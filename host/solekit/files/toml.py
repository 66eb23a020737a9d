"""Reading a TOML file of the user's into a validated pydantic model."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from solekit.errors import SolekitError, explain_invalid
from solekit.files.source import Source

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: str | Path, model: type[Model]) -> Model:
    """Read `path` as a `model`. An error names the line, or the path of the wrong key."""
    try:
        return model.model_validate(tomllib.loads(Source.open(path).text()))
    except tomllib.TOMLDecodeError as error:
        raise SolekitError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise explain_invalid(error, path) from None
