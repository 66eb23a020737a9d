"""From a logger's time stamps, which say when a row arrived, to when it was sampled."""

import numpy as np
from numpy.typing import NDArray

from solekit.recordings import Floats

_FURTHEST_SWAP = 50  # rows: packets overtake each other, but a restarted clock is no swap
_WITHIN_BURST_S = 0.003  # a serial line takes this long over a row
_PAUSE_S = 1.0
_PACKETS_AHEAD = 20  # among so many, one arrives with hardly any delay


def order_by_time(stamps: Floats) -> NDArray[np.intp] | None:
    """The order that puts right a few swapped rows, or a log with its newest row first.

    None if the rows are in order already, or if sorting would only hide a wrong time.
    """
    intervals = np.diff(stamps)
    if not (intervals < 0).any() or np.isnan(intervals).any():
        return None
    if (intervals <= 0).all():
        return np.arange(len(stamps))[::-1]
    order = np.argsort(stamps, kind="stable")
    shift = np.abs(order - np.arange(len(order)))
    restarted = (stamps[3:] <= stamps[0])[intervals[2:] < 0].any()
    if restarted or shift.max() > _FURTHEST_SWAP or np.mean(intervals < 0) > 0.1:
        return None
    intervals = np.diff(stamps[order])
    crowded = (intervals > 0) & (intervals < 0.4 * np.median(intervals))
    return None if crowded[np.flatnonzero(shift[1:] + shift[:-1])].any() else order


def sampling_times(time_s: Floats, moved_on: NDArray[np.bool_]) -> Floats | None:
    """Even times for rows that share coarse stamps or came in bursts. None for any others.

    `moved_on` says of each row but the first whether its values differ from the row's before. If
    they do not, a row that repeats a time is a mere repeat.
    """
    intervals_s = np.diff(time_s)
    mean_s = intervals_s[intervals_s <= max(_PAUSE_S, np.median(intervals_s))].mean()
    together = (intervals_s <= _WITHIN_BURST_S) & (intervals_s < 0.3 * mean_s)
    if np.sum(together & moved_on) > 0.4 * np.sum(moved_on):
        first_rows = np.append(0, np.flatnonzero(~together) + 1)
        apart_s = np.diff(time_s[first_rows])
        if len(apart_s) > 2:
            ticks = apart_s / np.median(apart_s)
            on_a_coarse_clock = np.allclose(ticks, ticks.round(), atol=0.01) and ticks.min() > 0.5
            if intervals_s[together].any() or not on_a_coarse_clock:
                return _from_packets(time_s, first_rows)
    if np.sum((intervals_s == 0) & moved_on) > 0.1 * np.sum(moved_on):
        return _spread(time_s)
    return None


def _from_packets(time_s: Floats, first_rows: NDArray[np.intp]) -> Floats:
    """One even clock, with a gap wherever packets were lost.

    A packet may be late, but never early. So only a delay that lasts is a loss.
    """
    arrived_s, rows = time_s[first_rows], np.diff(first_rows, append=len(time_s))
    span = min(8, len(rows) // 2)
    period_s = np.median(
        (arrived_s[span:] - arrived_s[:-span]) / (first_rows[span:] - first_rows[:-span])
    )
    stretch = np.zeros(len(rows), int)
    for _ in range(3):  # the period and the losses each sharpen the other
        delay_s = arrived_s - first_rows * period_s
        padded_s = np.append(delay_s, np.full(_PACKETS_AHEAD - 1, delay_s[-3:].min()))
        lasting_s = np.lib.stride_tricks.sliding_window_view(padded_s, _PACKETS_AHEAD).min(axis=1)
        lost = np.diff(lasting_s, prepend=lasting_s[0]) > 0.6 * np.median(rows) * period_s
        stretch = np.cumsum(lost)
        row, at_s = (x - _means(stretch, x)[stretch] for x in (first_rows, arrived_s))
        period_s = row @ at_s / (row @ row) if row.any() else period_s
    offset_s = np.maximum.accumulate(_means(stretch, arrived_s - first_rows * period_s))
    return (np.arange(len(time_s)) * period_s + np.repeat(offset_s[stretch], rows)).round(6)


def _means(groups: NDArray[np.intp], values: np.ndarray) -> Floats:
    return np.bincount(groups, values) / np.bincount(groups)


def _spread(time_s: Floats) -> Floats:
    """Times for rows that share coarse stamps, spaced evenly from each stamp to the next tick."""
    ticks_s, first_rows, counts = np.unique(time_s, return_index=True, return_counts=True)
    tick_s = np.median(np.diff(ticks_s))
    place = np.arange(len(time_s)) - np.repeat(first_rows, counts)
    # Logging starts and stops part of the way through a tick.
    full = counts.copy()
    full[[0, -1]] = np.maximum(
        counts[[0, -1]], np.median(counts[1:-1] if len(counts) > 2 else counts)
    )
    place[: counts[0]] += full[0] - counts[0]
    spans_s = np.minimum(np.diff(ticks_s, append=np.inf), tick_s)
    return time_s + place * np.repeat(spans_s / full, counts)
