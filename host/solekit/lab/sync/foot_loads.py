"""Matching an insole's clock with the plates', by each foot's force and centre of pressure."""

import numpy as np

from solekit.errors import SolekitError
from solekit.lab.feet_on_plates import FeetOnPlates
from solekit.lab.plates import MIN_FORCE_N
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync
from solekit.lab.sync.offsets import clear_offset_s, grid
from solekit.recordings import InsoleRecording
from solekit.signals import sampled_at

_LONGEST_WITHOUT_DRIFT_S = 60.0  # over which quartz clocks part by a few milliseconds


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
    lab_s = grid(on_plates.markers.time_s)
    insole_s = grid(np.concatenate([foot.time_s for foot in insole.feet.values()]))
    pairs = []
    for side, foot in insole.feet.items():
        load = on_plates.load(side, lab_s)
        along_mm = foot.cop_frac[:, 0] * on_plates.sole_mm[0]
        along_mm[foot.total_n <= MIN_FORCE_N] = np.nan
        for worn, plate in ((foot.total_n, load.vertical_n), (along_mm, load.cop_mm[:, 0])):
            pairs.append((sampled_at(insole_s, foot.time_s, worn), plate))
    return clear_offset_s(pairs, insole_s[0] - lab_s[0], least_overlap=0.5)
