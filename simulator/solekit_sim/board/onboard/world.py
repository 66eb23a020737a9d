"""What lies outside the chip: the voltages on its pins, played from the host's scenes.

A scene is a file `scene-N`: a line of JSON, then rows of uint16 (the trigger, then each analogue
line, then six for each IMU). When it is over it is removed, and its last row stays on the pins,
and in `held`.
"""

import json
import sys
import time
from array import array

import vfs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Never mounted, so the board's own programs cannot see it.
folder: "Any" = vfs.VfsPosix(sys.argv[1])  # pyright: ignore[reportAttributeAccessIssue]

row = array("H", [0])
about = {"period_us": 10_000, "speed": 1, "select_pins": [], "trigger_pin": None, "imus": []}
row_before = row
stuck_clocks = {}  # by SDA pin: the pulses on SCL that it will take to free a stuck bus
lines = {}  # index into `row`, by 32 * pin + channel; channel 16 is a direct wire
_scene = None
_scene_name = ""
_frame = 0


def next_frame() -> None:
    global _frame, _scene
    _frame += 1
    if about["imus"]:
        row_before[:] = row
    if _scene and _scene.readinto(row):
        return
    if _scene:
        _scene.close()
        _scene = None
        with folder.open("/held", "wb") as file:
            file.write(json.dumps(about).encode() + b"\n" + bytes(row))
        folder.remove("/" + _scene_name)
    _open_next_scene()


def import_hardware(name: str) -> "Any":
    """A module from this folder, which the board's own file system has long since hidden."""
    if name not in sys.modules:
        vfs.mount(vfs.VfsPosix(__file__.rpartition("/")[0]), "/.hardware")  # pyright: ignore[reportAttributeAccessIssue]
        sys.path.append("/.hardware")
        __import__(name)
        sys.path.pop()
        vfs.umount("/.hardware")
    return sys.modules[name]


def is_playing() -> bool:
    return _scene is not None


def record(pin: int, value: int, into_frame_us: int) -> None:
    """Tell the host that an output has changed."""
    if _scene:
        with folder.open("/pins", "a") as file:
            file.write(f"{_scene_name} {_frame} {into_frame_us} {pin} {value}\n")


def cut_power() -> None:
    sys.stdout.write("MPY: hard reset\r\n")  # the relay sees this, and does it
    while True:
        time.sleep(1)


def _open_next_scene() -> None:
    global _scene, _scene_name, _frame
    waiting = [entry[0] for entry in folder.ilistdir("/") if entry[0].startswith("scene-")]
    if waiting:
        _scene_name, _frame = min(waiting), 0
        _scene = _open(_scene_name)
        _scene.readinto(row)


def _open(name: str) -> "Any":
    global row, row_before, lines
    file = folder.open("/" + name, "rb")
    about.update({"imus": []} | json.loads(file.readline()))
    lines = {32 * pin + channel: 1 + at for at, (pin, channel) in enumerate(about["lines"])}
    columns = 1 + len(lines) + 6 * len(about["imus"])
    if len(row) != columns:
        row, row_before = array("H", [0] * columns), array("H", [32_768] * columns)
    return file


def _hold_last_row() -> None:
    try:
        with _open("held") as file:
            file.readinto(row)
    except (OSError, ValueError):
        pass  # nothing has been played yet
    about["upset"] = None


_hold_last_row()
