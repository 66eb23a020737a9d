"""Short dropouts, bridged so that the firmware can follow an IMU through them.

A board's IMU has a FIFO, and loses nothing. A radio insole loses a packet in almost every stride.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from solekit.gait.imu_faults import why_unusable
from solekit.recordings import Floats, Foot, Imu, InsoleRecording, Side
from solekit.signals import GAP_PERIODS, gaps, sampled_at

LONGEST_BRIDGE_S = 0.07  # from sample to sample; a loadsol's packet is 55 ms
Z_90 = 1.645  # standard deviations in the half-width of a 90% interval
_CLEAR_BEFORE_S, _CLEAR_AFTER_S = 0.01, 0.005  # around a contact, where no bridge will do
# The standard deviation that a bridge adds, for each degree that the foot turns in it. Measured by
# cutting pieces out of real walks.
_ERROR_PER_DEG = 0.13
_MOST_UNSEEN_DEG = 35.0  # of turning in a stride's bridges, as the root of their summed squares
_TURNING_DPS = 20.0  # no gyroscope reads this twice in a row to the last digit


def bridged(recording: InsoleRecording) -> InsoleRecording:
    """The feet that have a usable IMU, without short dropouts in either sensor."""
    sides: list[Side] = [side for side in recording.imu if not why_unusable(recording, side)]
    return replace(
        recording,
        feet={side: _bridged_foot(recording.feet[side], recording.rate_hz) for side in sides},
        imu={side: _bridged_imu(_without_repeats(recording.imu[side])) for side in sides},
    )


def doubt_deg(recording: InsoleRecording, side: Side, steps: pd.DataFrame) -> Floats:
    """What bridges add to the half-width of each of that foot's steps.

    It is NaN if they hide the contact, or too much of the stride since the last mid-stance.
    """
    foot, imu = recording.feet[side], _without_repeats(recording.imu[side])
    contact_s = steps["contact_time_s"].to_numpy(float)
    since_s = np.append(-np.inf, (contact_s + steps["stance_duration_s"].to_numpy() / 3)[:-1])
    before = _before_dropouts(imu)
    starts_s, ends_s = imu.time_s[before], imu.time_s[before + 1]
    speed_dps = np.linalg.norm([imu.gyro_dps[before], imu.gyro_dps[before + 1]], axis=2).mean(0)
    squares = np.append(0, np.cumsum((speed_dps * (ends_s - starts_s)) ** 2))
    first, end = np.searchsorted(ends_s, since_s), np.searchsorted(ends_s, contact_s)
    unseen_deg = np.sqrt(np.maximum(squares[end] - squares[first], 0))
    doubt = np.where(unseen_deg < _MOST_UNSEEN_DEG, Z_90 * _ERROR_PER_DEG * unseen_deg, np.nan)

    unloaded = gaps(foot.time_s, foot.total_n, longer_than_s=GAP_PERIODS / recording.rate_hz)
    for from_s, to_s in ((starts_s, ends_s), unloaded):
        begun = np.searchsorted(from_s, contact_s + _CLEAR_AFTER_S)
        doubt[begun > np.searchsorted(to_s, contact_s - _CLEAR_BEFORE_S)] = np.nan
    return doubt


def _without_repeats(imu: Imu) -> Imu:
    """A logger repeats the last reading of an IMU that is slower than it, or has got stuck."""
    repeats = ~(np.diff(imu.gyro_dps, axis=0).any(axis=1) | np.diff(imu.acc_g, axis=0).any(axis=1))
    repeats &= np.abs(imu.gyro_dps[1:]).max(axis=1) > _TURNING_DPS
    return imu.part(np.append(True, ~repeats)) if 0 < repeats.sum() < len(repeats) else imu


def _before_dropouts(imu: Imu) -> np.ndarray:
    return np.flatnonzero(np.diff(imu.time_s) > GAP_PERIODS / min(imu.rate_hz, 100))


def _bridged_foot(foot: Foot, rate_hz: float) -> Foot:
    present = ~np.isnan(foot.total_n)
    time_s, force_n = foot.time_s[present], foot.force_n[present]
    before = np.flatnonzero(np.diff(time_s) > GAP_PERIODS / rate_hz)
    if (new_s := _filled_times(time_s, before, rate_hz)) is None:
        return foot
    return replace(foot, time_s=new_s, force_n=sampled_at(new_s, time_s, force_n))


def _bridged_imu(imu: Imu) -> Imu:
    if (new_s := _filled_times(imu.time_s, _before_dropouts(imu), imu.rate_hz)) is None:
        return imu
    from scipy.interpolate import Akima1DInterpolator  # slow to import

    gyro_dps = Akima1DInterpolator(imu.time_s, imu.gyro_dps, method="makima")(new_s)
    return Imu(new_s, sampled_at(new_s, imu.time_s, imu.acc_g), gyro_dps)


def _filled_times(time_s: Floats, before: np.ndarray, rate_hz: float) -> Floats | None:
    """With even times in the short ones of the dropouts after those samples, if there are any."""
    added_s = [
        np.linspace(start_s, end_s, round((end_s - start_s) * rate_hz) + 1)[1:-1]
        for start_s, end_s in zip(time_s[before], time_s[before + 1], strict=True)
        if end_s - start_s <= LONGEST_BRIDGE_S
    ]
    return np.sort(np.concatenate([time_s, *added_s])) if added_s else None
