"""Raw sensor counts, on a scale at which contacts can be found."""

from dataclasses import replace

import numpy as np
import pandas as pd

from solekit.recordings import Floats, Foot, InsoleRecording, Side

# A contact then starts at a sixth of the peak, as such sensors are noisy near zero.
NOMINAL_PEAK_N = 300.0
_MOVING_WINDOW_S = 1.0


def on_nominal_scale(recording: InsoleRecording) -> InsoleRecording:
    """A log of counts or volts, rising with the load to a set peak. Only its timing means anything.

    A calibrated recording is returned as it is.
    """
    if recording.calibrated:
        return recording
    feet: dict[Side, Foot] = {}
    for side, foot in recording.feet.items():
        counts = -foot.force_n if falls_under_load(foot, recording.rate_hz) else foot.force_n
        # A foot is in the air for over a third of the time, in walking as in running.
        moving = _moving(foot.total_n, recording.rate_hz)
        typical = moving if moving.mean() < 0.5 else ~np.isnan(foot.total_n)
        counts = counts - np.quantile(counts[typical], 0.2, axis=0)
        peak = np.quantile(counts[typical].sum(axis=1), 0.95)
        scaled = counts * (NOMINAL_PEAK_N / peak if peak > 0 else 0)
        feet[side] = replace(foot, force_n=scaled.clip(-NOMINAL_PEAK_N, 5 * NOMINAL_PEAK_N))
    return replace(recording, feet=feet)


def falls_under_load(foot: Foot, rate_hz: float) -> bool:
    """Whether a foot's counts are highest in the air, as with a sensor below a pull-up resistor.

    In the air they rest at one level, and under load they vary.
    """
    counts = foot.total_n
    lowest, low, high, highest = np.quantile(
        counts[_moving(counts, rate_hz)], [0.03, 0.25, 0.75, 0.97]
    )
    # Counts that rise from about zero may rest at the top too, if the converter saturates.
    least_spread = 0.15 if abs(lowest) < 0.05 * highest else 0.03
    return bool(low - lowest > max(2 * (highest - high), least_spread * (highest - lowest)))


def _moving(counts: Floats, rate_hz: float) -> np.ndarray:
    """The samples that are there, without those of standing or sitting unless all are."""
    window = pd.Series(counts).rolling(int(_MOVING_WINDOW_S * rate_hz) + 2, 1, center=True)
    range_ = (window.max() - window.min()).to_numpy()
    present = ~np.isnan(counts)
    return present & (range_ >= 0.25 * np.quantile(range_[present], 0.99))
