"""What a data set says about all its recordings, which their plain CSV cannot."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from solekit.errors import SolekitError
from solekit.layouts import Layout
from solekit.recordings import Origin

FILE_NAME = "dataset.json"


@dataclass(frozen=True)
class Description:
    origin: Origin = "recorded"
    layout: Layout | None = None


def read_description(folder: Path) -> Description:
    """The description of the data set in `folder`. One that was made by hand needs none."""
    path = folder / FILE_NAME
    if not path.is_file():
        return Description()
    try:
        stored = json.loads(path.read_bytes())
        layout = Layout.from_json(stored["layout"]) if stored.get("layout") else None
        origin = stored.get("origin", "recorded")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SolekitError(f"{path} is damaged ({error}). Restore it, or remove it.") from None
    if origin not in get_args(Origin):
        raise SolekitError(f"{path}: origin should be one of {', '.join(get_args(Origin))}.")
    return Description(origin, layout)


def description_for(recording: Path) -> Description:
    """The description of the data set in whose `recordings` folder a file lies, if it does."""
    folder = recording.absolute().parent
    return read_description(folder.parent) if folder.name == "recordings" else Description()


def write_description(folder: Path, description: Description) -> None:
    layout = description.layout.to_json() if description.layout else None
    stored = {"version": 1, "origin": description.origin, "layout": layout}
    (folder / FILE_NAME).write_text(json.dumps(stored) + "\n", encoding="utf-8")
