"""Finding an insole's dead and saturated cells."""

import numpy as np

from solekit.recordings import Floats, Foot
from solekit.signals import runs

_WORN_N = 200  # below this, a silent cell may simply not have been stood on
_FEW_CELLS = 20
_NEIGHBOURS = 4
_PLATEAU_SAMPLES = 2
_PLATEAUS = 3  # each in a loading of its own, as standing still is flat too


def dead_cells(foot: Foot) -> list[str]:
    """Cells that never change although the foot is loaded."""
    layout = foot.layout
    swing = _pressure(foot, np.nanmax(foot.force_n, axis=0) - np.nanmin(foot.force_n, axis=0))
    if not np.any(foot.total_n > _WORN_N):
        return []
    dead = np.flatnonzero(swing == 0)
    if len(layout.cells) > _FEW_CELLS and swing.any():
        # Small cells under the arch or at the rim can stay unloaded; those amid loaded ones cannot.
        places = np.column_stack([layout.x_frac, 0.35 * np.array(layout.y_frac)])
        distances = np.linalg.norm(places[dead, None] - places, axis=2)
        neighbours = np.argsort(distances, axis=1)[:, 1 : 1 + _NEIGHBOURS]
        amid_load = swing[neighbours].min(axis=1) > 0.75 * np.median(swing[swing > 0])
        dead = dead[amid_load | (np.nanmax(foot.force_n[:, dead], axis=0, initial=0) > 0)]
    return [layout.cells[index] for index in dead]


def saturated_cells(foot: Foot) -> list[str]:
    """Cells that stop at the same high value again and again, and rarely just short of it."""
    peaks_n = np.nanmax(foot.force_n, axis=0)
    pressure = _pressure(foot, peaks_n)
    if not np.any(foot.total_n > _WORN_N):
        return []
    saturated = []
    for index in np.flatnonzero(pressure >= 0.3 * pressure.max()):
        force_n, peak_n = foot.force_n[:, index], peaks_n[index]
        first, end = runs(force_n == peak_n)
        # A coarse sensor's next level down may be further away than a twentieth.
        next_n = force_n[force_n < peak_n].max(initial=0)
        nearly_n = min(0.95 * peak_n, next_n) if next_n > 0.7 * peak_n else 0.95 * peak_n
        nearly = np.sum((force_n < peak_n) & (force_n >= nearly_n))
        loadings_start, _ = runs(force_n > 0.5 * peak_n)
        flat = first[end - first >= _PLATEAU_SAMPLES]
        plateaus = len(np.unique(np.searchsorted(loadings_start, flat, side="right")))
        if plateaus >= _PLATEAUS and np.sum(end - first) > 2 * nearly:
            saturated.append(foot.layout.cells[index])
    return saturated


def _pressure(foot: Foot, force_n: Floats) -> Floats:
    return force_n / np.array(foot.layout.area_mm2 or 1.0)
