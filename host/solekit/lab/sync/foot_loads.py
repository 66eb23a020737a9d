"""How an insole's clock relates to the cameras', when the user gives no offset."""

import numpy as np
from scipy.signal import find_peaks

from solekit.errors import SolekitError
from solekit.lab.feet_on_plates import FeetOnPlates
from solekit.lab.plates import MIN_FORCE_N
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync
from solekit.recordings import Floats, InsoleRecording
from solekit.signals import sampled_at, shifted_correlations

_GRID_HZ = 100
_LONGEST_WITHOUT_DRIFT_S = 60.0  # over which quartz clocks part by a few milliseconds
_LEAST_LEAD = 2.0  # how much more a rival offset must leave unexplained


def sync_by_load(insole: InsoleRecording, on_plates: FeetOnPlates) -> Sync:
    """Match the CoP as well as the force, which hardly changes while someone stands and works.

    A long trial, or one as regular as treadmill running, goes to the method of `solekit sync`.
    """
    if np.ptp(on_plates.markers.time_s) <= _LONGEST_WITHOUT_DRIFT_S:
        offset_s = _clear_offset_s(insole, on_plates)
        if offset_s is not None:
            return Sync(offset_s, method="forces")
    try:
        return synchronise(insole, on_plates.plates)
    except SolekitError as error:
        remedy = "Check that the files are of one trial, or give offset_s or started_together."
        raise SolekitError(error.problem, remedy) from None


def _clear_offset_s(insole: InsoleRecording, on_plates: FeetOnPlates) -> float | None:
    lab_s = _grid(on_plates.markers.time_s)
    insole_s = _grid(np.concatenate([foot.time_s for foot in insole.feet.values()]))
    unexplained = []
    for side, foot in insole.feet.items():
        load = on_plates.load(side, lab_s)
        along_mm = foot.cop_frac[:, 0] * on_plates.sole_mm[0]
        along_mm[foot.total_n <= MIN_FORCE_N] = np.nan
        for worn, plate in ((foot.total_n, load.vertical_n), (along_mm, load.cop_mm[:, 0])):
            worn = sampled_at(insole_s, foot.time_s, worn)
            (r,) = shifted_correlations(plate, [worn], least_overlap=0.5, least_samples=25)
            if r.any():
                unexplained.append(1.0001 - r.clip(0, 1) ** 2)
    if not unexplained:
        return None
    misfit = np.log(unexplained).mean(axis=0)
    dips, _ = find_peaks(-misfit, distance=0.15 * _GRID_HZ)
    dips = dips[np.argsort(misfit[dips])]
    rival = misfit[dips[1]] if len(dips) > 1 else 0.0
    if not len(dips) or rival - misfit[dips[0]] < np.log(_LEAST_LEAD):
        return None
    before, at, after = np.exp(misfit[dips[0] - 1 : dips[0] + 2])
    shift = dips[0] - (len(lab_s) - 1) + (before - after) / (2 * (before - 2 * at + after))
    return float(insole_s[0] - lab_s[0] + shift / _GRID_HZ)


def _grid(time_s: Floats) -> Floats:
    return np.arange(time_s.min(), time_s.max(), 1 / _GRID_HZ)
