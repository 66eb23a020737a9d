"""Writing markers and force plates as C3D. ezc3d writes the bytes."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np

from solekit.formats.c3d_library import ORIGIN_GROUP, ascii_name, require_ezc3d, scratch_c3d
from solekit.recordings import Floats, MarkerRecording, Plate, PlateRecording

_SENSOR_DEPTH_MM = 40.0  # under the plate's surface
_SIGNALS = {"Fx": "N", "Fy": "N", "Fz": "N", "Mx": "Nmm", "My": "Nmm", "Mz": "Nmm"}


def write_c3d(path: Path, markers: MarkerRecording, plates: PlateRecording | None = None) -> None:
    """Plates are written as type 2. They need corners, and a whole number of samples a frame."""
    file = require_ezc3d(path).c3d()
    point = file["parameters"]["POINT"]
    point["RATE"]["value"] = [markers.rate_hz]
    point["UNITS"]["value"] = ["mm"]
    point["LABELS"]["value"] = list(markers.positions_mm)
    file["data"]["points"] = np.array(list(markers.positions_mm.values())).transpose(2, 0, 1)
    if plates:
        _add_plates(file, plates)
    if markers.origin != "recorded":
        file.add_parameter(ORIGIN_GROUP, "ORIGIN", [markers.origin])
    with scratch_c3d() as scratch:
        with ascii_name(scratch) as name:
            file.write(name)
        shutil.copyfile(scratch, path)


def _add_plates(file: Any, recording: PlateRecording) -> None:
    plates, count = recording.plates, len(recording.plates)
    analog = file["parameters"]["ANALOG"]
    analog["RATE"]["value"] = [recording.rate_hz]
    analog["LABELS"]["value"] = [f"{name}{n + 1}" for n in range(count) for name in _SIGNALS]
    analog["UNITS"]["value"] = list(_SIGNALS.values()) * count
    file["data"]["analogs"] = np.hstack([_in_plate_axes(plate) for plate in plates]).T[None]

    group = file["parameters"]["FORCE_PLATFORM"]
    group["USED"]["value"] = np.array([count])
    group["TYPE"]["value"] = np.full(count, 2)
    group["CHANNEL"]["value"] = 1 + np.arange(6 * count).reshape(count, 6).T
    group["CORNERS"]["value"] = np.array([plate.corners_mm for plate in plates]).T
    group["ORIGIN"]["value"] = np.tile([0, 0, -_SENSOR_DEPTH_MM], (count, 1)).T


def _in_plate_axes(plate: Plate) -> Floats:
    """The force, and its moment about the sensors' origin. A plate's Z points down."""
    corners_mm = np.asarray(plate.corners_mm)
    x_axis, y_axis = corners_mm[0] - corners_mm[1], corners_mm[0] - corners_mm[3]
    axes = np.array([x_axis, y_axis, np.cross(x_axis, y_axis)])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    origin_mm = corners_mm.mean(axis=0) + _SENSOR_DEPTH_MM * axes[2]
    moment_nmm = np.asarray(plate.moment_nmm) - np.cross(origin_mm, plate.force_n)
    return np.hstack([plate.force_n @ axes.T, moment_nmm @ axes.T])
