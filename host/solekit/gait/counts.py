"""Raw sensor counts, on a scale at which contacts can be found."""

from dataclasses import replace

import numpy as np

from solekit.gait.contacts import CONTACT_N
from solekit.recordings import Floats, Foot, InsoleRecording, Side

# Counts are stretched so that the 50 N of a contact is clear of their noise. For clean counts
# that gives a runner's peak. For noisy or slow ones, a contact starts at a sixth of the peak.
_NOISY_PEAK_N, _CLEAN_PEAK_N = 300.0, 1600.0
_CONTACT_OVER_NOISE = 5
_SLOW_RATE_HZ = 45
_MOVING_WINDOW_S = 1.0
_ENOUGH_SAMPLES = 30_000  # to tell which way they go
_FULL_SCALES = (3.3, 5.0, 255, 1023, 4095, 32_767, 65_535)  # volts, and converters' counts
_STRIDES_S, _SHARES_IN_AIR = (0.75, 0.95), (0.6, 0.38)  # of running, and of walking


def on_nominal_scale(recording: InsoleRecording) -> InsoleRecording:
    """A log of counts or volts, rising with the load to a set peak. Only its timing means anything.

    A calibrated recording is returned as it is.
    """
    if recording.calibrated:
        return recording
    feet: dict[Side, Foot] = {}
    for side, foot in recording.feet.items():
        counts = rising_from_rest(foot, recording.rate_hz)
        typical = _typical(foot, recording.rate_hz)
        lowest, resting, peak = np.quantile(
            (counts @ np.ones(counts.shape[1]))[typical], [0.02, 0.3, 0.95]
        )
        noise = max((resting - lowest) / peak, 1e-9) if peak > 0 else np.inf
        peak_n = CONTACT_N / (_CONTACT_OVER_NOISE * noise) * (recording.rate_hz > _SLOW_RATE_HZ)
        peak_n = np.clip(peak_n, _NOISY_PEAK_N, _CLEAN_PEAK_N)
        scaled = counts * (peak_n / peak if peak > 0 else 0)
        feet[side] = replace(foot, force_n=scaled.clip(-_NOISY_PEAK_N, 1200 + peak_n))
    return replace(recording, feet=feet)


def rising_from_rest(foot: Foot, rate_hz: float) -> Floats:
    """Each cell's counts, such that they are zero in the air and rise under load."""
    counts = -foot.force_n if falls_under_load(foot, rate_hz) else foot.force_n
    # A foot is in the air for over a third of the time, in walking as in running.
    return counts - np.quantile(counts.compress(_typical(foot, rate_hz), axis=0), 0.2, axis=0)


def falls_under_load(foot: Foot, rate_hz: float) -> bool:
    """Whether a foot's counts are highest in the air, as with a sensor below a pull-up resistor.

    No one sign is sure, so four vote, each from -1 (they rise) to 1 (they fall).
    """
    counts = foot.force_n[np.flatnonzero(_moving(foot.total_n, rate_hz))[:_ENOUGH_SAMPLES]]
    total = counts.sum(axis=1)
    lowest, low, high, highest = np.quantile(total, [0.03, 0.25, 0.75, 0.97])
    if (span := highest - lowest) == 0:
        return False
    # In the air the counts rest at one level, and under load they vary.
    top, bottom = highest - high, low - lowest
    votes = (bottom - top) / (bottom + top + 0.05 * span)
    # Each cell spends most of its time unloaded.
    least, usual, most = np.quantile(counts, [0.03, 0.5, 0.97], axis=0)
    active = most - least > 0.05 * span / counts.shape[1]
    votes += np.sum((2 * usual - most - least)[active] / (most - least)[active]) / max(
        active.sum(), 1
    )
    votes += _swing_vote((total - lowest) / span, rate_hz)
    # An unloaded sensor is an open circuit, which reads one end of the converter's range.
    full_scale = _FULL_SCALES[np.searchsorted(_FULL_SCALES[:-1], counts.max())]
    headroom = 1 - most.max() / full_scale
    votes += int(abs(headroom) < 0.02) - int(abs(least.min()) < 0.02 * full_scale)
    # A rising sensor levels off just short of the top, and then looks like a falling one.
    return bool(votes > (2.5 if 0.02 <= headroom < 0.2 else 0.3))


def _swing_vote(level: Floats, rate_hz: float) -> float:
    """Which end of `level`, from 0 to 1, is held for about as long as a swing should last."""
    clear = np.flatnonzero(np.abs(level - 0.5) > 0.15)
    rises = clear[1:][np.diff((level[clear] > 0.5).astype(int)) > 0]
    if len(rises) < 2:
        return 0.0
    stride_s = np.median(np.diff(rises)) / rate_hz
    in_air = np.interp(stride_s, _STRIDES_S, _SHARES_IN_AIR)
    closer_at_top = abs(np.mean(level < 0.2) - in_air) - abs(np.mean(level > 0.8) - in_air)
    return float(np.clip(closer_at_top / 0.15, -1, 1))


def _typical(foot: Foot, rate_hz: float) -> np.ndarray:
    moving = _moving(foot.total_n, rate_hz)
    return moving if moving.mean() < 0.5 else ~np.isnan(foot.total_n)


def _moving(counts: Floats, rate_hz: float) -> np.ndarray:
    """The samples that are there, without those of standing or sitting unless all are."""
    starts = np.arange(0, len(counts), int(_MOVING_WINDOW_S * rate_hz) + 2)
    range_ = np.fmax.reduceat(counts, starts) - np.fmin.reduceat(counts, starts)
    range_ = np.repeat(range_, np.diff(starts, append=len(counts)))
    present = ~np.isnan(counts)
    return present & (range_ >= 0.25 * np.quantile(range_[present][::10], 0.99))
