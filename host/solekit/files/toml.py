"""Reading a TOML file of the user's into a validated pydantic model."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from solekit.errors import SolekitError
from solekit.files.source import Source

Model = TypeVar("Model", bound=BaseModel)


def read_toml(path: str | Path, model: type[Model]) -> Model:
    """Read `path` as a `model`. An error names the line, or the path of the wrong key."""
    try:
        return model.model_validate(tomllib.loads(Source.open(path).text()))
    except tomllib.TOMLDecodeError as error:
        raise SolekitError(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        # A misspelt key is both unknown and missing, and the first says more.
        problem = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        key = "".join(
            f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in problem["loc"]
        ).lstrip(".")
        if problem["type"] == "extra_forbidden":
            raise SolekitError(f"{path}: {key} is not a known key. Check its spelling.") from None
        if problem["type"] == "missing":
            raise SolekitError(f"{path}: {key} is missing. Add it.") from None
        reason = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
        subject = f"{key} = {problem['input']!r:.60}: " if key else ""
        raise SolekitError(f"{path}: {subject}{reason.rstrip('.')}.") from None
