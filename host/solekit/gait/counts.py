"""Raw sensor counts, on a scale at which contacts can be found."""

from dataclasses import replace

import numpy as np

from solekit.recordings import Foot, InsoleRecording, Side

# A contact then starts at a sixth of the peak, as such sensors are noisy near zero.
NOMINAL_PEAK_N = 300.0


def on_nominal_scale(recording: InsoleRecording) -> InsoleRecording:
    """A log of counts or volts, stretched to a set peak. Only its timing means anything.

    A calibrated recording is returned as it is.
    """
    if recording.calibrated:
        return recording
    feet: dict[Side, Foot] = {}
    for side, foot in recording.feet.items():
        # A foot is in the air for over a third of the time, in walking as in running.
        counts = foot.force_n - np.nanquantile(foot.force_n, 0.2, axis=0)
        peak = np.quantile(np.nan_to_num(counts.sum(axis=1)), 0.95)
        scaled = counts * (NOMINAL_PEAK_N / peak if peak > 0 else 0)
        feet[side] = replace(foot, force_n=scaled.clip(-NOMINAL_PEAK_N, 5 * NOMINAL_PEAK_N))
    return replace(recording, feet=feet)
