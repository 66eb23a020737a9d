"""Small tools for sampled signals that may have gaps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from solekit.recordings import Floats

Indexes = NDArray[np.intp]

GAP_PERIODS = 2.5  # as in the firmware: one lost sample is bridged, two are a gap


def runs(mask: NDArray[np.bool_]) -> tuple[Indexes, Indexes]:
    """Where each run of True starts, and the index after its end."""
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def crossing_times(time_s: Floats, values: Floats, after: Indexes, level: float) -> Floats:
    """When a straight line from the sample before each of `after` to that one meets `level`."""
    share = (level - values[after - 1]) / (values[after] - values[after - 1])
    return time_s[after - 1] + share * (time_s[after] - time_s[after - 1])


def gaps(time_s: Floats, values: Floats, *, longer_than_s: float) -> tuple[Floats, Floats]:
    """The times of the last sample before, and the first after, each stretch without one."""
    present_s = time_s[~np.isnan(values)]
    before = np.flatnonzero(np.diff(present_s) > longer_than_s)
    return present_s[before], present_s[before + 1]


def sampled_at(
    new_time_s: Floats, time_s: Floats, values: Floats, *, hold_ends: bool = False
) -> Floats:
    """Linear interpolation of each column, NaN next to a NaN.

    Outside the times given it is NaN too or, with `hold_ends`, the first or the last value.
    """
    outside = None if hold_ends else np.nan
    columns = values.reshape(len(values), -1).T
    sampled = [np.interp(new_time_s, time_s, column, outside, outside) for column in columns]
    return np.stack(sampled, axis=-1).reshape(*np.shape(new_time_s), *values.shape[1:])


def nearest(times: np.ndarray, others: np.ndarray) -> Indexes:
    """For each time, the index of the closest of `others`, which is sorted and not empty."""
    return np.searchsorted((others[1:] + others[:-1]) / 2, times)


def low_pass(values: Floats, *, cutoff_hz: float, rate_hz: float) -> Floats:
    """Frames x columns after a second-order Butterworth filter, forwards and backwards.

    A missing frame is bridged for the filter, and then stays missing.
    """
    from scipy import signal  # slow to import, and most commands filter nothing

    known, index = np.isfinite(values.sum(axis=1)), np.arange(len(values), dtype=float)
    if cutoff_hz >= rate_hz / 2 or not known.any():
        return values
    bridged = sampled_at(index, index[known], values[known], hold_ends=True)
    sections = signal.butter(2, cutoff_hz, fs=rate_hz, output="sos")
    settling = min(round(3 * rate_hz / cutoff_hz), len(values) - 1)
    smooth = signal.sosfiltfilt(sections, bridged, axis=0, padlen=settling)
    return np.where(known[:, None], smooth, np.nan)


def correlation(a: Floats, b: Floats) -> Floats:
    """Pearson's r along the last axis, over the samples that both signals have."""
    both = ~np.isnan(a + b)
    a, b = np.where(both, a, 0), np.where(both, b, 0)
    return _pearson(both.sum(-1), a.sum(-1), b.sum(-1), *map(np.vecdot, (a, b, a), (a, b, b)))


def shifted_correlations(
    moved: Floats, fixed: Sequence[Floats], *, least_overlap: float, least_samples: float
) -> Floats:
    """The `correlation` with each of `fixed`, with `moved` starting at each of its samples.

    The first shift is `1 - len(moved)`. The result is 0 where the signals share too few samples,
    or under `least_overlap` of the most that they share at any shift.
    """
    shifts = np.arange(1 - len(moved), len(fixed[0]))
    size = 1 << len(shifts).bit_length()

    def spectra(values: Floats) -> np.ndarray:
        return np.fft.rfft([~np.isnan(values), *np.nan_to_num([values, values**2])], size)

    (a0, a1, a2), found = spectra(moved).conj(), []
    for b0, b1, b2 in map(spectra, fixed):
        sums = np.fft.irfft([a0 * b0, a1 * b0, a0 * b1, a2 * b0, a0 * b2, a1 * b1])[:, shifts]
        enough = sums[0] >= max(least_overlap * sums[0].max(), least_samples)
        found.append(np.where(enough, _pearson(*sums), 0))
    return np.array(found)


def _pearson(n: Floats, a: Floats, b: Floats, aa: Floats, bb: Floats, ab: Floats) -> Floats:
    """From sums. No deviation counts as under 1 (N or mm), or flat signals match by rounding."""
    floor = np.maximum(n, 1) ** 2
    spread = np.maximum(n * aa - a**2, floor) * np.maximum(n * bb - b**2, floor)
    return (n * ab - a * b) / np.sqrt(spread)
