"""Holding what a label rests on against what the markers show by themselves.

A label is an angle at a time, less the angle in standing. Each check refuses what is clearly
wrong. A smaller disagreement, beyond what good trials show, goes into the label's uncertainty.
The limits come from the 168 feet of the public running data: see docs/results.md.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.lab.foot_track import FootTrack
from solekit.lab.markers import FootMarkers
from solekit.lab.touchdown import pace, touchdown_times
from solekit.lab.vertical import flattest_axis
from solekit.recordings import Floats, MarkerRecording, Side

_SWAY_MM = 20.0  # of a foot's marker in standing
_LEVEL_WITHIN_MM = 60.0  # feet's markers this close in height are level, however they spread

_FLAT_AT, _PUSHING_AT = 0.3, 0.9  # parts of the stance
_LEAST_PUSH_DEG = 5.0
_LENGTH_TOLERANCE = 0.06
# What good trials show, and what is refused. Who lands on the toes may keep the heel up.
_FLAT_DEG, _HEEL_KEPT_UP_DEG = (2.0, 5.5), (3.5, 9.0)
_LAG_S = (0.006, 0.016)
_USUAL_FLAT_DEG, _USUAL_LAG_S = -0.9, 0.001  # the middles of those ranges
_STEP_SCATTER_S = 0.004  # of one step's touchdown
_STRAY_STEP_S = 0.04
_NEIGHBOURS = 9  # steps, over which a drifting clock counts as steady
_MOST_BAD_SHARE = 0.25
_TIMING_REMEDIES = {
    "plate": "If the plate's signal is delayed, add {:.3f} s to `plate_delay_s`.",
    "insole": "Check the offset: the markers suggest one that differs by {:+.3f} s.",
}


def check_standing(
    standing: MarkerRecording, feet: Mapping[Side, FootMarkers], up: Floats, *, trial: str
) -> None:
    """The feet must be still, and level in the trial's axes. Markers have the trial's names."""
    names = [name for foot in feet.values() for name in foot.names]
    if missing := [name for name in names if name not in standing.positions_mm]:
        raise SolekitError(
            f"The standing trial {standing.name} does not show {', '.join(missing)}.",
            "It must have the markers of the trial, in the same places.",
        )
    paths_mm = np.stack([standing.positions_mm[name] for name in names], axis=1)
    pose_mm = np.nanmedian(paths_mm, axis=0)
    sway_mm = np.nanmedian(np.linalg.norm(paths_mm - pose_mm, axis=2), axis=0)
    if sway_mm.max() > _SWAY_MM:
        raise SolekitError(
            f"{standing.name} is no standing trial: {names[sway_mm.argmax()]} moves, typically "
            f"{sway_mm.max():.0f} mm from its middle.",
            "Give a trial in which both feet stay flat and still.",
        )
    axis = flattest_axis(pose_mm[None])
    if np.ptp(pose_mm @ up) > _LEVEL_WITHIN_MM and axis is not None and up[axis] == 0:
        raise SolekitError(
            f"{'xyz'[axis]} is up in the standing trial {standing.name}, and "
            f"{'xyz'[np.abs(up).argmax()]} is up in {trial}.",
            "Export both in the same axes, with both feet flat on the floor in standing.",
        )


def check_heel_and_toes(side: Side, foot: FootTrack, steps: pd.DataFrame) -> None:
    """Every step ends with the heel rising over the toes."""
    flat_deg, pushing_deg = (_typical_deg(foot, steps, at) for at in (_FLAT_AT, _PUSHING_AT))
    if pushing_deg - flat_deg > _LEAST_PUSH_DEG:
        raise SolekitError(
            f"The {side} foot leaves the ground by its heel marker, {foot.markers.heel}, with "
            f"{' and '.join(foot.markers.forefoot)} raised: heel and toes are swapped.",
            f"Name the heel first in `{side}`, or correct the markers' labels.",
        )


def touchdown_lags(foot: FootTrack, steps: pd.DataFrame) -> pd.DataFrame:
    """How long after the markers' touchdown each contact of one foot is timed.

    `lag_s` is the median over the steps around. `timing_doubt_s` is the part of it that good
    trials do not show. A step is `mistimed` if that is too much, and `stray` if it has no touchdown
    near its neighbours'. Where markers are hidden nothing is known, and nothing is held against it.
    """
    lab_s, stance_s = (steps[name].to_numpy(float) for name in ("lab_s", "stance_duration_s"))
    own_s = pd.Series(lab_s - touchdown_times(foot, lab_s, stance_s) - _USUAL_LAG_S, steps.index)
    around = own_s.where(np.isfinite(own_s)).rolling(_NEIGHBOURS, center=True, min_periods=1)
    lag_s, stretch = around.median(), pace(stance_s)
    scatter_s = _STEP_SCATTER_S / np.sqrt(around.count().clip(lower=1))
    usual_s, most_s = (stretch * np.hypot(limit_s, 2 * scatter_s) for limit_s in _LAG_S)
    stray = np.isinf(own_s) | ((own_s - lag_s).abs() > stretch * _STRAY_STEP_S)
    columns = {"lag_s": lag_s, "timing_doubt_s": np.sign(lag_s) * _excess(lag_s, usual_s)}
    return pd.DataFrame({**columns, "mistimed": lag_s.abs() > most_s, "stray": stray})


def check_timing(side: Side, lags: pd.DataFrame, *, device: str) -> None:
    """Refuse a foot whose contacts, as `device` timed them, are not its touchdowns."""
    bad = lags["mistimed"] | lags["stray"]
    if bad.mean() <= _MOST_BAD_SHARE:
        return
    low_ms, lag_ms, high_ms = 1000 * lags["lag_s"].quantile([0.1, 0.5, 0.9])
    if lags["stray"].mean() > _MOST_BAD_SHARE or not high_ms - low_ms < abs(lag_ms):
        raise SolekitError(
            f"In {bad.sum()} of {len(bad)} {side} contacts on the {device}, the markers show no "
            "touchdown at that time.",
            "Check that the files are of one trial, and that their clocks do not drift apart.",
        )
    raise SolekitError(
        f"The {device} times the {side} foot's contacts {abs(lag_ms):.0f} ms "
        f"{'after' if lag_ms > 0 else 'before'} the markers show it touch down.",
        f"{_TIMING_REMEDIES[device].format(lag_ms / 1000)} If the markers were smoothed, "
        "export them unfiltered.",
    )


def standing_doubt_deg(side: Side, foot: FootTrack, steps: pd.DataFrame) -> float:
    """How far the standing trial may be from this foot flat on the floor, as it is in stance."""
    heel_mm, forefoot_mm = foot.at(_during(steps, _FLAT_AT))
    length_mm = pd.Series(np.linalg.norm(forefoot_mm - heel_mm, axis=1)).median()
    remedy = "Give a standing trial of this person, with these markers and the feet flat."
    if abs(length_mm / foot.standing_length_mm - 1) > _LENGTH_TOLERANCE:
        raise SolekitError(
            f"The {side} foot's markers are {length_mm:.0f} mm apart in the trial, and "
            f"{foot.standing_length_mm:.0f} mm in the standing trial.",
            remedy,
        )
    flat_deg = _typical_deg(foot, steps, _FLAT_AT)
    heel_may_stay_up = flat_deg < 0 and _typical_deg(foot, steps, 0) < flat_deg + 3
    usual_deg, most_deg = _HEEL_KEPT_UP_DEG if heel_may_stay_up else _FLAT_DEG
    if abs(flat_deg - _USUAL_FLAT_DEG) > most_deg:
        raise SolekitError(
            f"While it bears the weight, the {side} foot has its toes {abs(flat_deg):.0f} degrees "
            f"{'higher' if flat_deg > 0 else 'lower'} than in the standing trial.",
            f"{remedy} On a slope, stand on that slope.",
        )
    return float(_excess(flat_deg - _USUAL_FLAT_DEG, usual_deg))


def _during(steps: pd.DataFrame, part: float) -> Floats:
    return (steps["lab_s"] + part * steps["stance_duration_s"]).to_numpy(float)


def _typical_deg(foot: FootTrack, steps: pd.DataFrame, part: float) -> float:
    return float(pd.Series(foot.angle_deg(_during(steps, part))).median())


def _excess(found: float | pd.Series, usual: float | Floats) -> Floats:
    """What is left of a disagreement when the usual scatter is taken out, in squares."""
    return np.sqrt(np.fmax(np.square(found) - np.square(usual), 0))
