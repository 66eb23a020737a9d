"""Small tools for sampled signals that may have gaps."""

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
