"""Synchronising insoles with markers alone, by a stamp of the foot at each end of the trial.

A runner's landing has no sharp instant in the markers, but a stamp has: the foot comes straight
down and stops dead. The other landings only tell which of the insole's contacts the stamps are.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from solekit.errors import SolekitError
from solekit.gait.contacts import contacts, unloaded
from solekit.lab.sync.clocks import MAX_DRIFT, Sync, through_events
from solekit.recordings import Floats, InsoleRecording, Side
from solekit.signals import nearest, runs, sampled_at

_LIFTED_MM = 40.0
_LEAST_SPEED_MM_S = 300.0
_MOST_TRAVEL_MM = 120.0  # along the floor, in the 0.2 s before a stamp
_AT_REST_S = (0.08, 0.3)  # after it
_REST_WITHIN_MM = 12.0
_SAME_STAMP_S = 0.04
_SAME_LANDING_S = 0.12
_SOLE_YIELDS_S = 0.003  # allowed for the sole's give between first touch and rest
_PROTOCOL = (
    "Before and after the trial, stand still, stamp one foot flat and stay still for a second. "
    "Or give `plates`, `trigger` or `offset_s`."
)


class TooFewStampsError(SolekitError):
    """The markers alone rule out this way to match the clocks."""


@dataclass(frozen=True, eq=False)
class _Landings:
    insole_s: Floats
    lab_s: Floats
    """Rough times of all the landings that the markers show."""
    stamps_s: Floats
    """Exact times of those that are stamps."""


def sync_stamps(
    insole: InsoleRecording, time_s: Floats, heels_mm: Mapping[Side, Floats], up: Floats
) -> Sync:
    """Find the offset and drift from each heel's path, with `up` the lab's vertical."""
    feet = []
    for side in sorted(heels_mm.keys() & insole.feet.keys()):
        present = ~np.isnan(insole.feet[side].total_n)
        insole_s, force_n = insole.feet[side].time_s[present], insole.feet[side].total_n[present]
        empty = unloaded(force_n)
        preload_n = np.median(force_n[empty]) if empty.any() else 0
        landed_s = contacts(insole_s, force_n - preload_n)["start_s"].dropna().to_numpy()
        if len(landed_s):
            feet.append(_Landings(landed_s, *_marker_landings(time_s, heels_mm[side], up)))
    stamps = sorted((at_s, index) for index, foot in enumerate(feet) for at_s in foot.stamps_s)
    if not stamps or stamps[-1][0] - stamps[0][0] < 0.4 * np.ptp(time_s):
        raise TooFewStampsError(
            "The markers do not show a stamp near each end, which the clocks need to be matched "
            "without a force plate.",
            _PROTOCOL,
        )

    (first_s, first_foot), (last_s, last_foot) = stamps[0], stamps[-1]
    span_s, ends_s = last_s - first_s, feet[last_foot].insole_s
    lines = [
        Sync(start_s - first_s * ratio, (ratio - 1) * 1e6)
        for start_s in feet[first_foot].insole_s
        for ratio in (ends_s[np.abs(ends_s - start_s - span_s) < MAX_DRIFT * span_s] - start_s)
        / span_s
    ]
    ranked = sorted(((_unmatched(feet, line), line) for line in lines), key=lambda pair: pair[0])
    landings = sum(len(foot.lab_s) for foot in feet)
    if not ranked or ranked[0][0] > 0.3 * landings:
        raise SolekitError("The insoles do not show the stamps that the markers do.", _PROTOCOL)
    if ranked[1:] and ranked[1][0] < ranked[0][0] + 2:
        raise SolekitError(
            f"The match of the stamps is ambiguous: offsets of {ranked[0][1].offset_s:.3f} s and "
            f"{ranked[1][1].offset_s:.3f} s fit about as well.",
            _PROTOCOL,
        )

    lab_s = np.concatenate([foot.stamps_s for foot in feet])
    line = ranked[0][1]
    insole_s = np.concatenate(
        [f.insole_s[nearest(line.to_insole(f.stamps_s), f.insole_s)] for f in feet]
    )
    same = np.abs(insole_s - line.to_insole(lab_s)) < _SAME_STAMP_S
    periods_s = np.hypot(1 / insole.rate_hz, time_s[1] - time_s[0])
    error_s = float(np.hypot(periods_s / 12**0.5, _SOLE_YIELDS_S))
    return through_events(lab_s[same], insole_s[same], method="stamps", error_s=error_s)


def _marker_landings(time_s: Floats, heel_mm: Floats, up: Floats) -> tuple[Floats, Floats]:
    height_mm = heel_mm @ up
    if np.isnan(height_mm).all():
        return np.empty(0), np.empty(0)
    floor_mm = np.nanquantile(height_mm, 0.05)
    _, downs = runs(height_mm > floor_mm + _LIFTED_MM)
    downs = downs[downs < len(time_s)]
    downs = downs[~np.isnan(height_mm[downs])]
    stamps_s = [_stamp_time(time_s, heel_mm, up, down) for down in downs]
    return time_s[downs], np.array([at_s for at_s in stamps_s if at_s is not None])


def _stamp_time(time_s: Floats, heel_mm: Floats, up: Floats, down: int) -> float | None:
    """When the fall that passes sample `down`, carried straight on, reaches the heel's rest."""
    near = slice(*np.searchsorted(time_s, time_s[down] + np.array([-0.3, 0.6])))
    offsets_s = np.array([-0.2, *np.linspace(*_AT_REST_S, 8) + 0.05])
    before_mm, *resting_mm = sampled_at(time_s[down] + offsets_s, time_s[near], heel_mm[near])
    rest_mm = np.mean(resting_mm, axis=0)
    travel_mm = np.linalg.norm(np.cross(before_mm - rest_mm, up))
    stirring_mm = np.linalg.norm(resting_mm - rest_mm, axis=1).max()
    if not (travel_mm < _MOST_TRAVEL_MM and stirring_mm < _REST_WITHIN_MM):
        return None
    above_mm = (heel_mm[down - 2 : near.stop] - rest_mm) @ up
    last = max(int(np.argmax(above_mm < 3)) - 1, 1)  # the last sample that is clearly in the air
    period_s = time_s[1] - time_s[0]
    speed_mm_s = (above_mm[last - 1] - above_mm[last]) / period_s
    if not speed_mm_s > _LEAST_SPEED_MM_S:
        return None
    return float(time_s[down - 2 + last] + above_mm[last] / speed_mm_s)


def _unmatched(feet: list[_Landings], line: Sync) -> int:
    """How many landings only one device shows, from the markers' first to their last."""
    count = 0
    for foot in (foot for foot in feet if len(foot.lab_s)):
        lab_s = line.to_insole(foot.lab_s)
        insole_s = foot.insole_s[(foot.insole_s > lab_s[0]) & (foot.insole_s < lab_s[-1])]
        for times_s, others_s in ((lab_s, foot.insole_s), (insole_s, lab_s)):
            count += int(
                np.sum(np.abs(others_s[nearest(times_s, others_s)] - times_s) > _SAME_LANDING_S)
            )
    return count
