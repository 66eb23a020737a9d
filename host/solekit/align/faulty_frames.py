"""The frames in which a dead or saturated cell moves an insole's centre of pressure."""

from collections.abc import Iterator

import numpy as np

from solekit.files.names import listed
from solekit.gait.faults import MANY_CELLS, dead_cells, saturated_cells
from solekit.lab.plates import MIN_FORCE_N
from solekit.recordings import Foot, Side

_MOST_SILENT_CELLS = 2
_LEAST_CLIPPED_FRAMES = 20
_LEAST_LEVELS = 8


def faulty_frames(foot: Foot, side: Side, *, fate: str) -> tuple[np.ndarray, list[str]]:
    """Those frames, and a sentence on each kind of fault that ends with their `fate`."""
    faulty, faults = np.zeros(len(foot.time_s), bool), []
    if saturated := sorted({*saturated_cells(foot), *_clipped_in_standing(foot)}):
        force_n = foot.force_n[:, [foot.layout.cells.index(cell) for cell in saturated]]
        faulty = (force_n == np.nanmax(force_n, axis=0)).any(axis=1)
        faults.append(
            f"{faulty.sum()} {side} frames have a saturated cell ({listed(saturated)}), {fate}."
        )
    dead = dead_cells(foot)
    # In standing work, a cell or two at the rim of a fine grid may well never be stood on.
    if len(dead) > (_MOST_SILENT_CELLS if len(foot.layout.cells) > MANY_CELLS else 0):
        faulty[:] = True
        faults.append(f"All {side} frames have a dead cell ({listed(dead)}), {fate}.")
    elif dead:
        faults.append(f"The {side} cell {listed(dead)} never follows the load. It may be dead.")
    return faulty, faults


def _clipped_in_standing(foot: Foot) -> Iterator[str]:
    """Cells that stay at their top, and seldom just under it, while the foot's load changes.

    `saturated_cells` looks for this in separate steps, and a standing foot takes none.
    """
    at_top = foot.force_n == np.fmax.reduce(foot.force_n)
    for index in np.flatnonzero(at_top.sum(axis=0) >= _LEAST_CLIPPED_FRAMES):
        force_n = foot.force_n[:, index]
        _, frames = np.unique(force_n[~np.isnan(force_n)], return_counts=True)
        piled_up = len(frames) >= _LEAST_LEVELS and frames[-1] > 1.5 * frames[-4:-1].sum()
        if piled_up and np.ptp(foot.total_n[at_top[:, index]]) > MIN_FORCE_N:
            yield foot.layout.cells[index]
