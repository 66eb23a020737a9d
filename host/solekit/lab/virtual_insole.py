"""What an insole would have read, from a plate's force and where on the foot it acts.

A plate knows the sum of the pressures and their centre, and no more. So the total and the split
between heel and forefoot are measured, while the pattern over the cells is a model.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from solekit.gait.contacts import CONTACT_N
from solekit.lab.foot_track import FootTrack
from solekit.lab.plates import low_passed
from solekit.layouts import Layout, fore_share
from solekit.layouts.layout import FORE_X_FRAC
from solekit.recordings import Floats, Foot, InsoleRecording, MarkerRecording, PlateRecording, Side
from solekit.signals import nearest, runs, sampled_at

RATE_HZ = 100.0
CUTOFF_HZ = 50.0
NOISE_N = 20.0  # below this, every cell reads zero
WIDTH_PER_LENGTH = 0.35

_SKIRT_S = 0.04  # around a contact, where the force passes from 20 to 50 N
_PATCH_FRAC = np.array([0.10, 0.30])  # the deviation of the loaded patch, along and across


def virtual_insole(
    markers: MarkerRecording,
    recording: PlateRecording,
    footfalls: pd.DataFrame,
    feet: Mapping[Side, FootTrack],
    layout: Layout,
) -> InsoleRecording:
    """Insoles at 100 Hz. They read zero away from the plates, and NaN in a flawed contact."""
    time_s = recording.time_s
    plates = low_passed(recording, cutoff_hz=CUTOFF_HZ).plates
    cops_mm = [plate.cop_mm for plate in plates]
    insole_s = np.arange(np.ceil(time_s[0] * RATE_HZ - 1e-6), time_s[-1] * RATE_HZ + 1e-6) / RATE_HZ
    insole_s = insole_s.clip(time_s[0], time_s[-1])

    insoles: dict[Side, Foot] = {}
    for side, foot in feet.items():
        places = [_on_sole(cop_mm, time_s, foot, side) for cop_mm in cops_mm]
        total_n, place = np.zeros(len(time_s)), np.full((len(time_s), 2), np.nan)
        own = footfalls[(footfalls["side"] == side) | footfalls["side"].isna()]
        for first, end, index, flaw in own[["first", "end", "plate", "flaw"]].to_numpy():
            force_n = plates[index].vertical_n
            span = _with_skirts(force_n, first, end, round(_SKIRT_S * recording.rate_hz))
            total_n[span] = np.nan if flaw else force_n[span]
            place[span] = _held(places[index][span], force_n[span])
        total_n, place = sampled_at(insole_s, time_s, total_n), place[nearest(insole_s, time_s)]
        force_n = np.zeros((len(insole_s), len(layout.cells)))
        loaded = ~(total_n < NOISE_N)
        force_n[loaded] = total_n[loaded, None] * cell_shares(layout, place[loaded])
        insoles[side] = Foot(insole_s, force_n, layout)
    origin = "simulated" if "simulated" in (markers.origin, recording.origin) else "virtual"
    return InsoleRecording(markers.name, RATE_HZ, insoles, origin=origin)


def cell_shares(layout: Layout, cop_frac: Floats) -> Floats:
    """Samples x cells, each row summing to 1, for centres of pressure (x, y) on the sole.

    The load is a Gaussian patch around the centre of pressure. It is then tilted towards heel or
    toes until the layout's two zones share it by the lever rule, as they do in any layout.
    """
    cells_frac = np.column_stack([layout.x_frac, layout.y_frac])
    apart = (cop_frac.clip([0, -0.5], [1, 0.5])[:, None] - cells_frac) / _PATCH_FRAC
    log_weights = np.log(layout.area_mm2 or 1.0) - np.vecdot(apart, apart) / 2

    def shares(tilts: Floats) -> Floats:
        weights = np.exp(log_weights + tilts)
        return weights / weights.sum(axis=1, keepdims=True)

    if layout.why_no_zones:
        return shares(np.zeros(1))
    fore, wanted = layout.zone_weights[:, 1], fore_share(cop_frac[:, 0])
    tilt = np.zeros(len(cop_frac))
    for step in 32 * 0.5 ** np.arange(22):  # bisection: the share only grows with the tilt
        tilt += step * np.sign(wanted - shares(np.outer(tilt, fore)) @ fore)
    return shares(np.outer(tilt, fore))


def _on_sole(cop_mm: Floats, time_s: Floats, foot: FootTrack, side: Side) -> Floats:
    """A lab point in the layout's frame, with the forefoot markers at `FORE_X_FRAC`."""
    heel_mm, forefoot_mm = foot.at(time_s)
    length_mm = foot.standing_length_mm / FORE_X_FRAC
    line_mm = forefoot_mm - heel_mm
    leftward = np.cross(foot.up, line_mm)
    leftward /= np.linalg.norm(leftward, axis=1, keepdims=True)
    forward = line_mm / np.linalg.norm(line_mm, axis=1, keepdims=True)
    # The markers' line is not level in standing, and the sole is.
    pitch = np.radians(foot.standing_deg)
    along = forward * np.cos(pitch) - np.cross(forward, leftward) * np.sin(pitch)
    medial = leftward if side == "right" else -leftward
    offset = (cop_mm - heel_mm) / length_mm
    return np.column_stack([np.vecdot(offset, along), np.vecdot(offset, medial) / WIDTH_PER_LENGTH])


def _with_skirts(force_n: Floats, first: int, end: int, reach: int) -> slice:
    """A contact, out to where the force falls into the noise."""
    start = max(first - reach, 0)
    firsts, ends = runs(force_n[start : end + reach] >= NOISE_N)
    touching = (start + ends > first) & (start + firsts < end)
    return slice(
        start + firsts[touching].min(initial=first - start),
        start + ends[touching].max(initial=end - start),
    )


def _held(place: Floats, force_n: Floats) -> Floats:
    """The centre of pressure, held at its nearest sound value while the force is low."""
    sound = np.flatnonzero(force_n >= CONTACT_N)
    return place[sound[nearest(np.arange(len(place)), sound)]] if len(sound) else place
