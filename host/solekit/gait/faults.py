"""An insole's dead and saturated cells, and the steps that they spoil."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from solekit.gait.timing import LONGEST_STRIDE_S
from solekit.recordings import Floats, Foot
from solekit.signals import Indexes, runs

MANY_CELLS = 20  # among more than these, no one cell matters much
_FEW_CELLS = 8  # among no more than these, every step should load each
_WORN_N = 200  # below this, a silent cell may simply not have been stood on
_NEIGHBOURS = 4
_NOISE_OF_PEAK = 0.02  # a cell's range, as a share of the foot's peak force
_SILENT_STEPS = 4  # in a row, for a cell that fails along the way
_PLATEAU_SAMPLES = 2
_PLATEAUS = 3  # each in a loading of its own, as standing still is flat too
_COMMON_PLATEAUS = 0.15  # of the loadings


def step_faults(foot: Foot, steps: pd.DataFrame, *, calibrated: bool) -> np.ndarray:
    """For each of a foot's steps, in time order, a fault such as `dead cell heel`, or "".

    Raw counts give only times, which saturation does not move.
    """
    faults = np.full(len(steps), "", object)
    start_s = steps["contact_time_s"].to_numpy()
    edges_s = np.column_stack([start_s, start_s + steps["stance_duration_s"]])
    edges = np.searchsorted(foot.time_s, edges_s.ravel()).clip(max=len(foot.time_s) - 1)
    if calibrated:
        for cell in saturated_cells(foot):
            force_n = foot.force_n[:, foot.layout.cells.index(cell)]
            clipped = np.fmax.reduceat(force_n, edges)[::2] == np.fmax.reduce(force_n)
            faults[clipped] = f"saturated cell {cell}"
        for cell, span in _failures(foot, start_s, edges):
            faults[span] = f"dead cell {cell}"
    if dead := dead_cells(foot):
        faults[:] = f"dead cell {dead[0]}"
    return faults


def dead_cells(foot: Foot) -> list[str]:
    """Cells that never follow the load, although the foot is loaded."""
    layout, highest_n = foot.layout, _of_each_cell(np.fmax, foot)
    if not _is_worn(foot, highest_n):
        return []
    range_n = highest_n - _of_each_cell(np.fmin, foot)
    dead = range_n == 0
    if len(layout.cells) <= _FEW_CELLS:
        total_n = foot.total_n
        for index in np.flatnonzero(~dead & (range_n < _NOISE_OF_PEAK * np.nanmax(total_n))):
            dead[index] = _is_only_noise(foot.force_n[:, index], total_n)
    elif dead.any() and not dead.all():
        # Cells under the arch, and small ones at the rim, can stay unloaded, but not amid load.
        may_rest = (np.array(layout.regions) == "midfoot_medial") | (len(dead) > MANY_CELLS)
        places = np.column_stack([layout.x_frac, 0.35 * np.array(layout.y_frac)])
        distances = np.linalg.norm(places[dead, None] - places, axis=2)
        neighbours = np.argsort(distances, axis=1)[:, 1 : 1 + _NEIGHBOURS]
        swing = _pressure(foot, range_n)
        amid_load = swing[neighbours].min(axis=1) > 0.75 * np.median(swing[swing > 0])
        dead[dead] = amid_load | (highest_n[dead] > 0) | ~may_rest[dead]
    return [layout.cells[index] for index in np.flatnonzero(dead)]


def saturated_cells(foot: Foot) -> list[str]:
    """Cells that stop at the same high value again and again, and rarely just short of it."""
    peaks_n = _of_each_cell(np.fmax, foot)
    if not _is_worn(foot, peaks_n):
        return []
    pressure = _pressure(foot, peaks_n)
    at_peak = foot.force_n == np.where(pressure >= 0.3 * pressure.max(), peaks_n, np.nan)
    staying = np.flatnonzero(at_peak[1:] & at_peak[:-1]) % len(peaks_n)
    saturated = []
    for index in np.flatnonzero(np.bincount(staying) >= _PLATEAUS):
        force_n, peak_n = np.ascontiguousarray(foot.force_n[:, index]), peaks_n[index]
        if _has_a_ceiling(force_n, peak_n):
            saturated.append(foot.layout.cells[index])
    return saturated


def _has_a_ceiling(force_n: Floats, peak_n: float) -> bool:
    first, end = runs(force_n == peak_n)
    loadings_start, _ = runs(force_n > 0.5 * peak_n)
    flat = first[end - first >= _PLATEAU_SAMPLES]
    plateaus = len(np.unique(np.searchsorted(loadings_start, flat, side="right")))
    if plateaus < _PLATEAUS:
        return False
    below_n = force_n[(force_n < peak_n) & (force_n > 0.7 * peak_n)]
    # The top twentieth, or a coarse sensor's next level down if that is further away.
    nearly_n = below_n[below_n >= min(0.95 * peak_n, below_n.max(initial=0))]
    nearly = len(nearly_n)
    if plateaus >= _COMMON_PLATEAUS * len(loadings_start):
        # A ceiling may only shave the peaks. Rounded ones spend as long on the next three levels.
        nearly = np.unique(nearly_n, return_counts=True)[1][-3:].sum()
    return bool(np.sum(end - first) > 2 * nearly)


def _is_worn(foot: Foot, peaks_n: Floats) -> bool:
    return bool(peaks_n.sum() > 10 * _WORN_N or np.any(foot.total_n > _WORN_N))


def _is_only_noise(force_n: Floats, total_n: Floats) -> bool:
    """Whether a cell reads the same with the foot down as with it in the air."""
    low_n, high_n = np.nanmin(total_n), np.nanmax(total_n)
    down_n = force_n[total_n >= low_n + 0.5 * (high_n - low_n)]
    up_n = force_n[total_n <= low_n + 0.05 * (high_n - low_n)]
    noise_n = up_n.std()
    return bool(abs(down_n.mean() - up_n.mean()) < noise_n / 2 and down_n.std() < 2 * noise_n)


def _failures(foot: Foot, start_s: Floats, edges: Indexes) -> Iterator[tuple[str, slice]]:
    """Each cell that falls silent for some steps in a row, and those steps.

    A runner who changes to the forefoot silences the heel too. But then the other cells take over
    its load, as a foot's mean force over a stride is always half the body's weight.
    """
    if len(foot.layout.cells) > MANY_CELLS or len(start_s) < 2 * _SILENT_STEPS:
        return
    lowest_n = np.fmin.reduceat(foot.force_n, edges)[::2]
    range_n = np.fmax.reduceat(foot.force_n, edges)[::2] - lowest_n
    silent = range_n <= _NOISE_OF_PEAK / 2 * range_n.sum(axis=1, keepdims=True)
    if not (silent.sum(axis=0) >= _SILENT_STEPS).any():
        return
    stride_s = np.diff(start_s, append=np.inf)
    sums_n = np.add.reduceat(foot.force_n, edges)[::2] - lowest_n * np.diff(edges)[::2, None]
    loads = sums_n / stride_s[:, None]
    known = (stride_s < LONGEST_STRIDE_S) & ~np.isnan(loads[:, 0])
    for index, cell in enumerate(foot.layout.cells):
        if len(usual := loads[known & ~silent[:, index]]) < _SILENT_STEPS - 1:
            continue
        own, whole = np.median(usual[:, index]), np.median(usual.sum(axis=1))
        for first, end in zip(*runs(silent[:, index]), strict=True):
            during = loads[first:end][known[first:end]].sum(axis=1)
            lasting = end - first >= _SILENT_STEPS and len(during)
            if lasting and own > 0.1 * whole and np.median(during) < whole - own / 2:
                yield cell, slice(max(first - 1, 0), end + 1)  # it failed within a step


def _of_each_cell(extreme: np.ufunc, foot: Foot) -> Floats:
    if len(foot.layout.cells) > _FEW_CELLS:
        return extreme.reduce(foot.force_n)
    return np.array([extreme.reduce(cell_n) for cell_n in foot.force_n.T])  # many times faster


def _pressure(foot: Foot, force_n: Floats) -> Floats:
    return force_n / np.array(foot.layout.area_mm2 or 1.0)
