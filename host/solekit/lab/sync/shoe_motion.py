"""Matching an insole with the motion of its shoe, where there is no plate.

A shoe in the air bears no load, and a raised heel bears none. While someone stands, the sole also
gives under the load, so the shoe tilts by a part of a degree towards the centre of pressure.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from solekit.lab.footprints import footprint
from solekit.lab.plates import MIN_FORCE_N
from solekit.lab.shoe_frame import ShoePoses
from solekit.lab.sync.clocks import Sync
from solekit.lab.sync.offsets import GRID_HZ, LEAST_LEAD, clear_offset_s, grid
from solekit.recordings import Floats, Foot
from solekit.signals import correlation, low_pass, sampled_at

Tilt = Literal["pitch", "roll"]
TILTS: tuple[Tilt, Tilt] = ("pitch", "roll")

_SWAY_HZ = 3.0
_FLAT_WITHIN_DEG = 1.5
_LEAST_SWAY_DEG = 0.12  # a smaller deviation may be the cameras' noise
_LEAST_FLAT_S = 2.0
_RAISED_DEG, _HEEL_X_FRAC = 8.0, 0.5
_IN_AIR_MM = 35.0
_STEPPING_SHARE = 0.15  # of the time, in the air
_MOST_IMPOSSIBLE_SHARE = 0.04
_LEAST_IMPOSSIBLE_S = 0.15
_USUAL_IF_UNKNOWN = 0.85
_LEAST_SLACK = 0.2  # of a correlation, below its usual value


@dataclass(frozen=True, eq=False)
class ShodFoot:
    """An insole on its own clock, and its shoe at `lab_s`, which is an even `grid`."""

    insole: Foot
    shoe: ShoePoses
    lab_s: Floats
    sole_mm: tuple[float, float]
    usual: Mapping[Tilt, float]
    """The `tilt_correlations` of this shoe in trials that are known to match, if any are."""

    @property
    def lift_mm(self) -> Floats:
        """How far the lowest point of the sole is above where it is on the floor."""
        lowest_mm = footprint(self.shoe, sole_mm=self.sole_mm, floor_mm=0).outline_mm[..., 2].min(1)
        return lowest_mm - np.nanquantile(lowest_mm, 0.2)

    @property
    def steps(self) -> bool:
        lift_mm = self.lift_mm
        return bool(np.mean(lift_mm[~np.isnan(lift_mm)] > _IN_AIR_MM) > _STEPPING_SHARE)

    def load_at(self, insole_s: Floats) -> tuple[Floats, Floats]:
        """The force, and the insole's own centre of pressure in fractions of the sole."""
        foot = self.insole
        cop_frac = np.where(foot.total_n[:, None] > MIN_FORCE_N, foot.cop_frac, np.nan)
        return sampled_at(insole_s, foot.time_s, foot.total_n), sampled_at(
            insole_s, foot.time_s, cop_frac
        )


def tilt_correlations(
    force_n: Floats, cop_frac: Floats, tilt_deg: Floats, *, rate_hz: float
) -> dict[Tilt, float]:
    """How well each tilt of a standing shoe follows the load, if it varies enough to tell."""
    unseen = np.isnan(force_n + cop_frac.sum(axis=1) + tilt_deg.sum(axis=1))[:, None]
    tilts = _tilts(np.where(unseen, np.nan, tilt_deg), rate_hz)
    loads = _loads(cop_frac, rate_hz)
    if "roll" in tilts:
        # Shifts of the weight roll a foot alike in each repetition. The rest is this trial's own.
        flat = np.isfinite(tilts["roll"])
        force, along = force_n[flat] / 1000, loads["pitch"][flat] / 1000
        shared = np.column_stack([np.vander(force, 3), along, along**2])
        both = np.column_stack([loads["roll"][flat], tilts["roll"][flat]])
        loads["roll"], tilts["roll"] = (both - shared @ np.linalg.lstsq(shared, both)[0]).T
    return {tilt: float(correlation(loads[tilt], tilts[tilt])) for tilt in tilts}


def mismatch(feet: Sequence[ShodFoot], sync: Sync) -> str | None:
    """Why these insoles cannot have been in these shoes at these times, if they cannot."""
    found: dict[Tilt, list[tuple[float, float]]] = {tilt: [] for tilt in TILTS}
    for foot in feet:
        force_n, cop_frac = foot.load_at(sync.to_insole(foot.lab_s))
        if reason := _impossible(foot, force_n, cop_frac):
            return reason
        if not foot.steps:
            rs = tilt_correlations(force_n, cop_frac, foot.shoe.tilt_deg, rate_hz=GRID_HZ)
            for tilt, r in rs.items():
                found[tilt].append((r, foot.usual.get(tilt, _USUAL_IF_UNKNOWN)))
    for tilt, pairs in found.items():
        r, usual = np.mean(pairs, axis=0) if pairs else (0, 0)
        # The less well a shoe follows in its own trials, the less a poor match says.
        least = usual - max(_LEAST_SLACK, 2 * (1 - usual))
        if least > 0 and r < least:
            return f"the shoes' {tilt} does not follow the centre of pressure (r = {r:.2f})"
    return None


def shows_motion(feet: Sequence[ShodFoot]) -> bool:
    """Whether `mismatch` has anything to go by."""
    return any(foot.steps or _tilts(foot.shoe.tilt_deg, GRID_HZ) for foot in feet)


def sync_by_motion(feet: Sequence[ShodFoot]) -> Sync | None:
    """The offset at which the loads best explain the shoes' motion, if one clearly does."""
    insole_s, pairs = grid(np.concatenate([foot.insole.time_s for foot in feet])), []
    lead = LEAST_LEAD
    for foot in feet:
        force_n, cop_frac = foot.load_at(insole_s)
        if foot.steps:
            pairs.append((force_n.clip(max=200), -foot.lift_mm.clip(10, _IN_AIR_MM)))
        else:
            loads = _loads(cop_frac, GRID_HZ)
            tilts = _tilts(foot.shoe.tilt_deg, GRID_HZ)
            pairs += [(loads[name], tilt) for name, tilt in tilts.items()]
            lead = 1.2 if "roll" in tilts else lead  # then `mismatch` tells repetitions apart
    offset_s = clear_offset_s(
        pairs, insole_s[0] - feet[0].lab_s[0], least_overlap=0.75, least_lead=lead
    )
    sync = None if offset_s is None else Sync(offset_s, method="shoe motion")
    return sync if sync and not mismatch(feet, sync) else None


def _impossible(foot: ShodFoot, force_n: Floats, cop_frac: Floats) -> str | None:
    # Tight laces press on an insole in the air too, though far less than a body does.
    loaded = force_n > max(0.3 * np.nanquantile(foot.insole.total_n, 0.95), MIN_FORCE_N)
    raised = loaded & (foot.shoe.tilt_deg[:, 0] < -_RAISED_DEG)
    cases = {
        "insole bears weight while its shoe is in the air": (loaded, foot.lift_mm > _IN_AIR_MM),
        "heel bears weight while it is raised": (raised, cop_frac[:, 0] < _HEEL_X_FRAC),
    }
    for case, (among, wrong) in cases.items():
        wrong_s, among_s = (among & wrong).sum() / GRID_HZ, among.sum() / GRID_HZ
        if wrong_s > max(_MOST_IMPOSSIBLE_SHARE * among_s, _LEAST_IMPOSSIBLE_S):
            return f"for {wrong_s:.1f} s, the {foot.shoe.side} {case}"
    return None


def _tilts(tilt_deg: Floats, rate_hz: float) -> dict[Tilt, Floats]:
    """Towards the toes and the inner edge, in hundredths of a degree, from a sole that gives.

    A heel that rises says no more about the load than that it is in front, and nothing about roll.
    """
    pitch_deg, roll_deg = -low_pass(tilt_deg, cutoff_hz=_SWAY_HZ, rate_hz=rate_hz).T
    if np.isnan(pitch_deg).all():
        return {}
    highest_deg = np.nanquantile(pitch_deg, 0.2) + _FLAT_WITHIN_DEG
    tilts: dict[Tilt, Floats] = {
        "pitch": pitch_deg.clip(max=highest_deg),
        "roll": np.where(pitch_deg < highest_deg, roll_deg, np.nan),
    }
    return {
        name: 100 * tilt
        for name, tilt in tilts.items()
        if np.isfinite(tilt).sum() > _LEAST_FLAT_S * rate_hz and np.nanstd(tilt) > _LEAST_SWAY_DEG
    }


def _loads(cop_frac: Floats, rate_hz: float) -> dict[Tilt, Floats]:
    """Where the load is, along and across, in thousandths of the sole."""
    along, across = low_pass(1000 * cop_frac, cutoff_hz=_SWAY_HZ, rate_hz=rate_hz).T
    return {"pitch": along, "roll": across}
