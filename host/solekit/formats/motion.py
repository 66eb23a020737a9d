"""Turning a motion lab's columns into markers and plates. Its readers share this."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from solekit.files.source import Source
from solekit.recordings import SIDE_WORDS, Floats, Plate, Side


@dataclass(frozen=True, eq=False)
class Load:
    """A plate as text files give it, in lab axes."""

    name: str
    force_n: Floats
    cop_mm: Floats | None = None
    torque_nmm: Floats | None = None
    """About the centre of pressure."""


def marker_positions(source: Source, names: Sequence[str], xyz_mm: Floats) -> dict[str, Floats]:
    """Name each three columns. A marker at exactly 0, 0, 0 is how some systems write a gap."""
    if not names:
        raise source.error("its header names no markers. Export it again, with its header.")
    points = xyz_mm.reshape(len(xyz_mm), len(names), 3)
    missing = (points == 0).all(axis=2) | np.isnan(points).any(axis=2)
    points = np.where(missing[:, :, None], np.nan, points)
    return dict(zip(distinct(names), points.transpose(1, 0, 2), strict=True))


def distinct(names: Sequence[str]) -> list[str]:
    """Number the names that repeat, so that no column hides another."""
    seen: dict[str, int] = {}
    numbered = []
    for name in names:
        seen[name] = seen.get(name, 0) + 1
        numbered.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return numbered


def plates_of(loads: Sequence[Load], *, usual_up_axis: int) -> tuple[Plate, ...]:
    """Plates with the ground's force on the foot, whichever way the file points it."""
    swing_n = np.max([np.ptp(np.nan_to_num(load.force_n), axis=0) for load in loads], axis=0)
    weight_n = np.max([np.abs(np.nan_to_num(load.force_n)).mean(axis=0) for load in loads], axis=0)
    up_axis = int((swing_n + weight_n).argmax()) if swing_n.any() else usual_up_axis
    vertical_n = np.nan_to_num([load.force_n[:, up_axis] for load in loads])
    sign = -1.0 if -vertical_n.min() > vertical_n.max() else 1.0
    return tuple(_plate(load, sign, up_axis) for load in loads)


def triple(columns: Mapping[str, Floats], pattern: str) -> Floats | None:
    """The columns that `pattern` names with x, y and z in place of `*`, if all three exist."""
    names = [axis.join(pattern.rsplit("*", 1)) for axis in "xyz"]
    return (
        np.column_stack([columns[name] for name in names]) if set(names) <= set(columns) else None
    )


def side_named(name: str) -> Side | None:
    """The foot that a plate's name gives, as in `R_ground_force` or `Left belt`."""
    words = set(re.findall(r"[a-z]+", name.lower())) & SIDE_WORDS.keys()
    return SIDE_WORDS[words.pop()] if len(words) == 1 else None


def _plate(load: Load, sign: float, up_axis: int) -> Plate:
    force_n, side = sign * load.force_n + 0.0, side_named(load.name)
    if load.cop_mm is None:
        return Plate(load.name, force_n, up_axis=up_axis, side=side)
    moment_nmm = np.cross(load.cop_mm, force_n)
    if load.torque_nmm is not None:
        moment_nmm[:, up_axis] += sign * load.torque_nmm[:, up_axis]
    heaviest = np.nan_to_num(force_n[:, up_axis]).argmax()
    surface_mm = float(np.nan_to_num(load.cop_mm[heaviest, up_axis]))
    return Plate(load.name, force_n, moment_nmm, up_axis, surface_mm, side=side)
