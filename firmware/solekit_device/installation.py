"""What `solekit flash` put in a slot, and the settings that outlast it.

A slot is a folder with the firmware, a module `solekit_<role>` for each model, and a manifest.
"""

import json

from solekit_device.strike import StrikeMeter
from solekit_device.viper import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

    from solekit_device.cop import CopMeter

    Json = dict[str, Any]

SETTINGS_PATH = "/solekit/settings.json"
STRIKE_ROLE = "strike"
COP_ROLES = ("cop_left", "cop_right")


def read_json(path: str) -> "Json":
    """The file's object, or an empty one if the file is absent or unreadable."""
    try:
        with open(path) as file:
            return json.load(file)
    except (OSError, ValueError):
        return {}


def strike_meter(manifest: "Json") -> StrikeMeter:
    model = manifest["models"][STRIKE_ROLE]
    predict = __import__("solekit_" + STRIKE_ROLE).predict
    return StrikeMeter(model["period_us"], model["features"], predict, model["outputs"])


def cop_meter(slot: str, manifest: "Json", side: int) -> "CopMeter | None":
    model = manifest["models"].get(COP_ROLES[side])
    if not model:
        return None
    from solekit_device.cop import CopMeter

    return CopMeter(slot, COP_ROLES[side], model["participant"])
