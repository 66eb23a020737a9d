"""A C3D file's force plates, from their analog channels to the lab frame.

The types are those of the C3D manual (c3d.org). ezc3d can do this for types 1 to 4, but a sample
at a time, which takes up to twenty times as long as reading the file.
"""

from typing import Any

import numpy as np

from solekit.files.source import Source
from solekit.recordings import Floats, Plate

# For each type: its channels, and the signals that its calibration matrix makes of them.
_CHANNELS = {1: 6, 2: 6, 3: 8, 4: 6, 5: 8, 6: 12, 7: 8}
_CALIBRATED_SIGNALS = {4: 6, 5: 6, 6: 12, 7: 8}
_KISTLER = (3, 6, 7)
_MOMENT_UNITS_NMM = {"nmm": 1.0, "nm": 1000.0}


def read_plates(
    source: Source, parameters: dict[str, Any], signals: Floats, mm_per_unit: float
) -> tuple[tuple[Plate, ...], set[int]]:
    """The plates, and the analog channels that they use."""
    group = parameters.get("FORCE_PLATFORM", {})
    units = parameters["ANALOG"].get("UNITS", [])
    plates, taken = [], set()
    for index in range(int(np.sum(group.get("USED", 0)))):
        try:
            kind = int(group["TYPE"][index])
            if kind not in _CHANNELS:
                raise source.error(
                    f"plate {index + 1} is of type {kind}, which is a maker's own. Export it as "
                    "type 2, with forces and moments."
                )
            channels = _of_plate(group["CHANNEL"], index, 1)[: _CHANNELS[kind]].astype(int) - 1
            values = signals[channels]
            if kind in _CALIBRATED_SIGNALS:
                matrix = _of_plate(group["CAL_MATRIX"], index, 2)
                values = matrix[: _CALIBRATED_SIGNALS[kind], : len(channels)] @ values
            unit = "".join(units[channels[5] : channels[5] + 1]) if kind == 2 else ""
            nmm_per_unit = _MOMENT_UNITS_NMM.get("".join(filter(str.isalpha, unit.lower())))
            origin_mm = _of_plate(group["ORIGIN"], index, 1) * mm_per_unit
            corners_mm = _of_plate(group["CORNERS"], index, 2).T * mm_per_unit
            force_n, moment_nmm = _load(kind, values.T, origin_mm, nmm_per_unit or mm_per_unit)
            if kind in _KISTLER and np.any(polynomials := group.get("FPCOPPOLY", [])):
                own = np.ravel(polynomials, order="F").reshape(-1, 2, 2, 3)[index]
                moment_nmm = _with_corrected_cop(force_n, moment_nmm, own, corners_mm)
        except (KeyError, IndexError, ValueError):
            raise source.error(
                f"the FORCE_PLATFORM parameters of plate {index + 1} are incomplete. Check the "
                "plate's set-up, and export it again."
            ) from None
        plates.append(_in_lab(source, f"plate {index + 1}", force_n, moment_nmm, corners_mm))
        taken |= set(channels.tolist())
    return tuple(plates), taken


def _of_plate(parameter: Any, index: int, dimensions: int) -> Floats:
    """One plate's part of a parameter. A file with one plate may leave out the last dimension."""
    array = np.asarray(parameter, float)
    return (array if array.ndim > dimensions else array[..., None])[..., index]


def _load(
    kind: int, values: Floats, origin_mm: Floats, mm_per_unit: float
) -> tuple[Floats, Floats]:
    """The force, and its moment about the middle of the surface, in the plate's axes."""
    # ORIGIN leads from the sensors up to the surface, along -Z. Many files have it reversed.
    origin_mm = -origin_mm if origin_mm[2] > 0 else origin_mm
    if kind == 1:
        force_n = values[:, :3]
        cop_mm, torque_nmm = np.zeros((2, len(values), 3))
        cop_mm[:, :2], torque_nmm[:, 2] = values[:, 3:5] * mm_per_unit, values[:, 5] * mm_per_unit
        return force_n, np.cross(cop_mm, force_n) + torque_nmm
    if kind in (2, 4, 5):
        force_n, moment_nmm = values[:, :3], values[:, 3:] * mm_per_unit
        moment_nmm -= np.cross(origin_mm, force_n)
        return force_n, moment_nmm

    # Kistler: four sensors at (+-a, +-b), numbered around the plate from (+a, +b).
    a_mm, b_mm, surface_mm = origin_mm
    if kind == 6:
        x, y, z = values.reshape(-1, 4, 3).transpose(2, 1, 0)
        x12, x34, y14, y23 = x[0] + x[1], x[2] + x[3], y[0] + y[3], y[1] + y[2]
    else:
        (x12, x34, y14, y23), z = values.T[:4], values.T[4:]
    force_n = np.column_stack([x12 + x34, y14 + y23, z.sum(axis=0)])
    moment_nmm = np.column_stack(
        [
            b_mm * (z[0] + z[1] - z[2] - z[3]),
            a_mm * (z[1] + z[2] - z[0] - z[3]),
            b_mm * (x34 - x12) + a_mm * (y14 - y23),
        ]
    )
    moment_nmm -= np.cross([0, 0, surface_mm], force_n)
    return force_n, moment_nmm


def _with_corrected_cop(
    force_n: Floats, moment_nmm: Floats, polynomials: Floats, corners_mm: Floats
) -> Floats:
    """The moment with Kistler's correction, for the bending of the plate's top, of its CoP.

    The file has six coefficients for each of x and y, which Kistler gives for millimetres:

        dx = (P1 y^4 + P2 y^2 + P3) x^3 + (P4 y^4 + P5 y^2 + P6) x
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        cop_mm = np.column_stack([-moment_nmm[:, 1], moment_nmm[:, 0]]) / force_n[:, 2:]
    # On an empty plate the CoP is noise from anywhere, and the polynomials hold only on the plate.
    half_mm = np.linalg.norm(corners_mm[[1, 3]] - corners_mm[0], axis=1) / 2
    x, y = np.nan_to_num(cop_mm).clip(-half_mm, half_mm).T
    dx, dy = (
        np.polyval(cubic, other**2) * own**3 + np.polyval(linear, other**2) * own
        for (cubic, linear), own, other in zip(polynomials, (x, y), (y, x), strict=True)
    )
    return moment_nmm - np.cross(np.column_stack([dx, dy, 0 * dx]), force_n)


def _in_lab(
    source: Source, name: str, force_n: Floats, moment_nmm: Floats, corners_mm: Floats
) -> Plate:
    """The corners come in the order (+x, +y), (-x, +y), (-x, -y), (+x, -y) of the plate's axes."""
    x_axis = corners_mm[0] - corners_mm[1]
    z_axis = np.cross(x_axis, corners_mm[0] - corners_mm[3])
    if not np.linalg.norm(z_axis) > 0:
        raise source.error(f"the corners of {name} span no area. Set its position, and export.")
    axes = np.array([x_axis, np.cross(z_axis, x_axis), z_axis])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    force_n, moment_nmm = force_n @ axes, moment_nmm @ axes
    centre_mm, up_axis = corners_mm.mean(axis=0), int(np.abs(z_axis).argmax())
    moment_nmm += np.cross(centre_mm, force_n)

    # Some systems store the foot's force on the plate. An offset alone spans too little to tell.
    low_n, high_n = np.nanmin(force_n[:, up_axis]), np.nanmax(force_n[:, up_axis])
    if -low_n > max(400, 4 * high_n):
        force_n, moment_nmm = -force_n, -moment_nmm
    return Plate(name, force_n, moment_nmm, up_axis, float(centre_mm[up_axis]), corners_mm)
