"""What is wrong with an IMU as a whole."""

import numpy as np

from solekit.files.names import listed
from solekit.formats.imu_columns import resting_size
from solekit.gait.imu_agreement import disagreement
from solekit.recordings import Floats, Imu, InsoleRecording, Side
from solekit_device.imu.meter import SLOWEST_PERIOD_US

_SLOWEST_RATE_HZ = 40.0
_AT_REST_G = (0.6, 5.0)  # a fast runner's foot is never at rest, and reads up to 3.5
_FASTEST_DPS = 4100.0  # the widest range of common chips
_MOVING_DPS, _MOVING_G = 100.0, 0.5
_FEWEST_CLIPPED = 5
_SLOWEST_SWING_DPS = 35.0  # as many radians would be a chip's whole range


def why_unusable(recording: InsoleRecording, side: Side) -> str | None:
    """Why that foot's IMU can give no angles, if it cannot. Raw counts must be rising ones."""
    if side not in recording.feet:
        return "that foot has no insole, which tells when it lands"
    if recording.rate_hz < 1e6 / SLOWEST_PERIOD_US:
        return f"an insole of {recording.rate_hz:.3g} Hz is too slow to date a contact"
    imu = recording.imu[side]
    return fault_of(imu) or disagreement(recording.feet[side], imu)


def fault_of(imu: Imu) -> str | None:
    """What would make its angles wrong."""
    if imu.rate_hz < _SLOWEST_RATE_HZ:
        return f"it is sampled at {imu.rate_hz:.3g} Hz, and {_SLOWEST_RATE_HZ:g} Hz are needed"
    span_dps = np.ptp(imu.gyro_dps, axis=0)
    if not span_dps.any() and not np.ptp(imu.acc_g, axis=0).any():
        return "its readings never change"
    if not _AT_REST_G[0] < (rest_g := resting_size(imu.acc_g, imu.gyro_dps)) < _AT_REST_G[1]:
        return f"it reads {rest_g:.3g} g at rest, so its unit is wrong or gravity was taken out"
    speed_dps = np.abs(imu.gyro_dps).max(axis=1)
    if (fastest_dps := np.quantile(speed_dps, 0.999)) > _FASTEST_DPS:
        return f"it reads {fastest_dps:,.0f} degrees a second, so its unit is wrong"
    moving = np.abs(np.linalg.norm(imu.acc_g, axis=1) - 1) > _MOVING_G
    if moving.mean() > 0.05 and np.quantile(speed_dps[moving], 0.9) < _SLOWEST_SWING_DPS:
        return "it hardly turns while the foot moves, so its gyroscope is dead or reads in rad/s"
    if (dead := span_dps == 0).any() and span_dps.max() > _MOVING_DPS:
        return f"its gyroscope never changes about {listed(np.array(list('xyz'))[dead])}"
    return None


def clipped_samples(readings: Floats) -> int:
    """Of frames x 3: how many lie at the end of the chip's range, which shows as a crowd there."""
    size = np.abs(readings).max(axis=1)
    at_top, below = (size >= 0.999 * size.max()).sum(), (size >= 0.95 * size.max()).sum()
    crowded = _FEWEST_CLIPPED <= at_top < len(size) / 2 and 3 * at_top > below
    return int(at_top) if crowded and size.max() > 1.5 * np.median(size) else 0
