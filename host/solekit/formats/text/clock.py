"""From a file's time stamps to a rate, and to times that only increase."""

import numpy as np
from numpy.typing import NDArray

from solekit.files.names import listed
from solekit.files.source import Source
from solekit.layouts import Layout
from solekit.recordings import Floats, Foot

MAX_RATE_HZ = 100_000
MAX_DURATION_S = 7 * 86_400


def check_forwards(source: Source, time_s: Floats, lines: NDArray[np.int64]) -> None:
    """Refuse times that are missing, run backwards or stand still throughout."""
    if np.isnan(time_s).any():
        line = int(lines[np.isnan(time_s).argmax()])
        raise source.error("this row has values but no time. Fill it in or remove it.", line=line)
    backwards = np.flatnonzero(np.diff(time_s) < 0)
    if len(backwards):
        row = backwards[0] + 1
        raise source.error(
            f"time runs backwards, from {time_s[row - 1]:.10g} to {time_s[row]:.10g} s. If the "
            "clock was restarted or two files were joined, split the file there.",
            line=int(lines[row]),
        )
    if len(time_s) < 2 or time_s[-1] == time_s[0]:
        raise source.error("it holds only one instant. Export the whole recording.")
    if time_s[-1] - time_s[0] > MAX_DURATION_S:
        raise source.error(
            "its times span over 7 days. Check their unit, and the row with the largest jump.",
            line=lines[np.diff(time_s).argmax() + 1],
        )


def rate_of(source: Source, time_s: Floats) -> float:
    """The sampling rate, unmoved by gaps, repeats and times rounded to the millisecond."""
    intervals_s = np.diff(time_s)
    intervals_s = intervals_s[intervals_s > 0]
    regular_s = intervals_s[intervals_s < 1.75 * np.median(intervals_s)]
    rate_hz = float(1 / regular_s.mean())
    rounding = min(0.001 / regular_s.sum(), 0.01)
    whole = abs(rate_hz - round(rate_hz)) <= rounding * rate_hz
    return checked_rate(source, float(round(rate_hz)) if whole else float(f"{rate_hz:.7g}"))


def checked_rate(source: Source, rate_hz: float) -> float:
    if not 0 < rate_hz <= MAX_RATE_HZ:
        raise source.error(
            f"a rate of {rate_hz:g} Hz is outside 0 to {MAX_RATE_HZ} Hz. Check the unit of time."
        )
    return rate_hz


def even_times(source: Source, time_s: Floats, lines: NDArray[np.int64], rate_hz: float) -> Floats:
    """The exact times of a lab instrument, whose export rounds them."""
    check_forwards(source, time_s, lines)
    start_s = round(time_s[0] * rate_hz) / rate_hz
    if abs(start_s - time_s[0]) > 0.00051:
        start_s = time_s[0]
    exact_s = start_s + np.arange(len(time_s)) / rate_hz
    astray = np.abs(time_s - exact_s) > max(0.75 / rate_hz, 0.00051)
    if astray.any():
        raise source.error(
            f"this row's time does not fit an even {rate_hz:g} Hz, so rows are missing or "
            "repeated. Export the trial again, whole.",
            line=int(lines[astray.argmax()]),
        )
    return exact_s


def timed_foot(
    source: Source, time_s: Floats, force_n: Floats, lines: NDArray[np.int64], layout: Layout
) -> Foot | None:
    """A foot without the rows that repeat a time, or None if the file has no sample of it."""
    missing = np.isnan(force_n)
    if missing.all():
        return None
    if missing[0].any() and (empty := np.flatnonzero(missing.all(axis=0))).size:
        raise source.error(
            f"one foot's cell {listed(layout.cells[i] for i in empty)} has no values, so its total "
            "force is unknown. Check that column, or give a `layout` without that cell."
        )
    if np.isnan(time_s).any():  # one foot's recording may end before the other's
        kept = ~(np.isnan(time_s) & missing.all(axis=1))
        time_s, force_n, lines = time_s[kept], force_n[kept], lines[kept]
    check_forwards(source, time_s, lines)
    new = np.diff(time_s, prepend=-np.inf) > 0
    if new.all():
        return Foot(np.ascontiguousarray(time_s), force_n, layout)
    return Foot(time_s[new], force_n[new], layout, repeated_times=int((~new).sum()))
