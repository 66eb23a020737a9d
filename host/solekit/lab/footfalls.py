"""Which foot makes each contact on a plate, and whether the plate has that step to itself."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from solekit.gait.contacts import plate_contacts
from solekit.lab.foot_track import FootTrack
from solekit.lab.plates import over_plate
from solekit.recordings import Floats, Plate, PlateRecording, Side

GROUNDED_MM = 50.0
NO_FOOT = "no foot's markers are over the contact"
BOTH_FEET = "both feet are on one plate"
HIDDEN = "the markers are hidden at contact"

_UNDER_FOOT_MM = 130.0  # from the foot's line, whose markers are above and behind the toes
_LOADED_SHARE = 0.4  # of the peak: below it, the centre of pressure wanders
_SAMPLES = 15  # of each contact, at which the feet are looked at


def footfalls(recording: PlateRecording, feet: Mapping[Side, FootTrack]) -> pd.DataFrame:
    """The table of `plate_contacts`, with `side` and `flaw`, which is empty for a clean step."""
    found = plate_contacts(recording)
    cops_mm = [plate.cop_mm for plate in recording.plates]
    chosen = []
    for first, end, index in found[["first", "end", "plate"]].to_numpy():
        force_n = recording.plates[index].vertical_n[first:end]
        loaded = first + np.flatnonzero(force_n >= _LOADED_SHARE * force_n.max())
        chosen.append(loaded[np.linspace(0, len(loaded) - 1, _SAMPLES).astype(int)])
    samples = np.array(chosen, int).reshape(-1, _SAMPLES)
    times_s, plate_of = recording.time_s[samples], found["plate"].to_numpy()
    cop_mm = np.array([cops_mm[i][row] for i, row in zip(plate_of, samples, strict=True)])
    cop_mm = cop_mm.reshape(-1, _SAMPLES, 3)

    lifts_mm = {side: foot.lift_mm(times_s) for side, foot in feet.items()}
    ends_mm = {side: np.stack(foot.at(times_s)) for side, foot in feet.items()}
    misses_mm = {side: _from_line_mm(cop_mm, *ends_mm[side]) for side in feet}
    sides, flaws = [], []
    for row, plate in enumerate(recording.plates[index] for index in plate_of):
        by_cop = plate.moment_nmm is not None
        evidence, limit_mm = (misses_mm, _UNDER_FOOT_MM) if by_cop else (lifts_mm, GROUNDED_MM)
        known_mm = {side: mm[row][~np.isnan(mm[row])] for side, mm in evidence.items()}
        typical_mm = {side: mm.mean() for side, mm in known_mm.items() if len(mm)}
        side = min(typical_mm, key=typical_mm.__getitem__, default=None)
        if side is None or np.median(known_mm[side]) > limit_mm:
            side, flaw = None, NO_FOOT if len(typical_mm) == len(feet) else HIDDEN
        elif np.sum(known_mm[side] > limit_mm) > 1:
            side, flaw = None, BOTH_FEET
        elif _overhangs(plate, ends_mm[side][:, row, _SAMPLES // 3]):
            flaw = "the foot is not wholly on the plate"
        else:
            flaw = ""
        sides.append(side)
        flaws.append(flaw)
    return found.assign(side=pd.Series(sides, dtype=object), flaw=pd.Series(flaws, dtype=object))


def _from_line_mm(point_mm: Floats, heel_mm: Floats, forefoot_mm: Floats) -> Floats:
    line_mm, offset_mm = forefoot_mm - heel_mm, point_mm - heel_mm
    along = (np.vecdot(offset_mm, line_mm) / np.vecdot(line_mm, line_mm)).clip(0, 1.2)
    return np.linalg.norm(offset_mm - along[..., None] * line_mm, axis=-1)


def _overhangs(plate: Plate, ends_mm: Floats) -> bool:
    """Whether an end of the foot is off the plate, which then misses its first touch."""
    heel_mm, forefoot_mm = ends_mm
    sole_mm = np.array([heel_mm + 0.1 * (forefoot_mm - heel_mm), forefoot_mm])
    return not (np.isnan(sole_mm).any() or over_plate(plate, sole_mm).all())
