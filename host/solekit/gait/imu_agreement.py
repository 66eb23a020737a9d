"""Whether an IMU moves as the foot on its insole does. If not, its angles only look right."""

import numpy as np

from solekit.recordings import Floats, Foot, Imu
from solekit.signals import runs, sampled_at

_FEWEST_STRIDES, _MOST_STRIDES = 4, 30
_STANCE_S, _LONGEST_STRIDE_S = (0.1, 1.7), 2.6
_FLAT_AT = 0.35  # of the stance
_POINTS = 100  # in a stride
_SLACK_DPS = 80.0  # a forefoot striker's foot never quite rests
_CLEAR_TILT_DEG = 5.0


def disagreement(foot: Foot, imu: Imu) -> str | None:
    """What a sample of the strides shows to be wrong, if anything."""
    start_s, stride_s = _strides(foot, imu)
    if len(start_s) < _FEWEST_STRIDES:
        return None
    time_s = start_s[:, None] + stride_s[:, None] * (np.arange(_POINTS) + 0.5) / _POINTS
    gyro_dps = sampled_at(time_s, imu.time_s, imu.gyro_dps)
    speed_dps = np.median(np.linalg.norm(gyro_dps, axis=2), axis=0)
    if speed_dps[0] > 2 * speed_dps.min() + _SLACK_DPS:
        return "it turns while that foot stands, so it is the other foot's, or on another clock"
    up = sampled_at(start_s, imu.time_s, imu.acc_g).mean(axis=0)
    turns = np.radians(gyro_dps) * stride_s[:, None, None] / _POINTS
    tilt_deg = _tilt_left_deg(turns, up)
    if tilt_deg > _CLEAR_TILT_DEG and tilt_deg > 2 * _tilt_left_deg(-turns, up):
        return "its axes are left-handed. Change the sign of the gyroscope's three columns"
    return None


def _strides(foot: Foot, imu: Imu) -> tuple[Floats, Floats]:
    """The starts and lengths of some strides that the IMU has whole, from flat to flat."""
    present = ~np.isnan(foot.total_n)
    time_s, total_n = foot.time_s[present], foot.total_n[present]
    lowest_n, highest_n = np.quantile(total_n, [0.05, 0.98])
    first, end = runs(total_n > lowest_n + 0.08 * (highest_n - lowest_n))
    stance_s = time_s[end - 1] - time_s[first]
    flat_s = time_s[first] + _FLAT_AT * stance_s
    usual = (stance_s > _STANCE_S[0]) & (stance_s < _STANCE_S[1])
    stride_s, samples = np.diff(flat_s), np.diff(np.searchsorted(imu.time_s, flat_s))
    covered = (flat_s > imu.time_s[0]) & (flat_s < imu.time_s[-1]) & usual
    whole = covered[:-1] & covered[1:] & (samples > 0.8 * stride_s * imu.rate_hz)
    kept = np.flatnonzero(whole & (stride_s < _LONGEST_STRIDE_S))
    kept = kept[:: len(kept) // _MOST_STRIDES + 1]
    return flat_s[kept], stride_s[kept]


def _tilt_left_deg(turns: Floats, up: Floats) -> float:
    """After strides x points x 3 of small turns, in radians. A foot should end as it began."""
    up = up / max(float(np.linalg.norm(up)), 1e-9)
    seen = np.tile(up, (len(turns), 1))
    for turn in turns.swapaxes(0, 1):
        seen -= np.cross(turn, seen - np.cross(turn, seen) / 2)
    cosine = seen @ up / np.maximum(np.linalg.norm(seen, axis=1), 1e-9)
    return float(np.degrees(np.median(np.arccos(cosine.clip(-1, 1)))))
