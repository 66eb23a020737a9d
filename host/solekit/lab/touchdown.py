"""When a foot touches down, from its markers alone: a check on the plate's or the insole's clock.

Touchdown is when the first end of the foot meets the floor. For the heel that is its hardest stop.
The soft forefoot is stopped some time after it touches, so for it that is its fastest fall.
"""

import numpy as np

from solekit.lab.foot_track import FootTrack
from solekit.recordings import Floats

_STEP_S = 0.002
_SPAN = 3  # steps to either side, over which a rate of change is taken
_OFFSETS_S = _STEP_S * np.arange(-80, 90)  # from a runner's contact; a walker's are stretched
_RUNNING_STANCE_S = 0.25
_REACH_S = 0.1  # to either side of a contact
_LANDING_S = 0.045  # at most, from touchdown to the forefoot's stop
_LEAST_FALL_MM_S = 100.0
_ON_FLOOR_MM = 15.0


def pace(stance_s: Floats) -> Floats:
    """How many times longer than a runner a foot takes to land: up to 3, for a slow walker."""
    return np.clip(stance_s / _RUNNING_STANCE_S, 1, 3)


def touchdown_times(foot: FootTrack, contact_s: Floats, stance_s: Floats) -> Floats:
    """The touchdown near each contact: NaN if markers are hidden, infinite if they show none."""
    stretch = pace(stance_s)[:, None]
    times_s = contact_s[:, None] + _OFFSETS_S * stretch
    heel_mm, forefoot_mm = (_above_lowest(path_mm @ foot.up) for path_mm in foot.at(times_s))
    fall_mm_s = -_rate(forefoot_mm) / stretch

    # The clearest event of any landing is that the forefoot is stopped, and then stays down.
    stays_down = np.roll(forefoot_mm, -round(_LANDING_S / _STEP_S), axis=1) < _ON_FLOOR_MM
    near = np.abs(_OFFSETS_S - _LANDING_S / 2) < _REACH_S
    landing = near & (fall_mm_s > _LEAST_FALL_MM_S) & stays_down & (forefoot_mm < 3 * _ON_FLOOR_MM)
    since_stop_s = _OFFSETS_S - _OFFSETS_S[_peak(-_rate(fall_mm_s), landing), None]
    before_stop = (since_stop_s > -_LANDING_S) & (since_stop_s <= 0)

    by_forefoot = _peak(fall_mm_s, before_stop)
    heel_down = before_stop & (fall_mm_s > 0) & (heel_mm < _ON_FLOOR_MM)
    by_heel = np.where(heel_down.any(axis=1), _peak(_rate(_rate(heel_mm)), heel_down), by_forefoot)
    found_s = times_s[range(len(times_s)), np.minimum(by_heel, by_forefoot)]
    lands = landing.sum(axis=1) > 0
    needed = np.where(lands[:, None], before_stop, _OFFSETS_S > -_REACH_S)
    hidden = (np.isnan(heel_mm + forefoot_mm) & needed).any(axis=1)
    return np.select([hidden, lands], [np.nan, found_s], np.inf)


def _above_lowest(heights_mm: Floats) -> Floats:
    return heights_mm - np.fmin.reduce(heights_mm, axis=1, keepdims=True)


def _rate(values: Floats) -> Floats:
    """The change each second along each row, NaN at its ends."""
    rate = np.full_like(values, np.nan)
    rate[:, _SPAN:-_SPAN] = values[:, 2 * _SPAN :] - values[:, : -2 * _SPAN]
    return rate / (2 * _SPAN * _STEP_S)


def _peak(values: Floats, among: np.ndarray) -> np.ndarray:
    return np.where(among & ~np.isnan(values), values, -np.inf).argmax(axis=1)
