"""Which column of a plain table is its time, and times of day as loggers and Excel write them."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from solekit.files.names import plain_name
from solekit.files.source import Source
from solekit.recordings import Floats

_UNITS_PER_SECOND = {
    **dict.fromkeys(["min", "mins", "minutes"], 1 / 60),
    **dict.fromkeys(["s", "sec", "secs", "second", "seconds"], 1.0),
    **dict.fromkeys(["ms", "msec", "millis", "millisecond", "milliseconds"], 1e3),
    **dict.fromkeys(["us", "µs", "μs", "usec", "micros", "microseconds"], 1e6),
    **dict.fromkeys(["ns", "nanos", "nanoseconds"], 1e9),
}
_TIME_WORDS = {"time", "t", "timestamp", "datetime", "elapsed", "ticks", "uptime", "epoch"}
_QUALIFIERS = {"stamp", "date", "in", "since", "start", "relative", "rel", "absolute", "abs"}
_QUALIFIERS |= {"unix", "utc", "local", "device", "system", "sample", "recording", "of", "day"}
_QUALIFIERS |= {"hh", "mm", "ss"}
_PLAIN = {"stamp", "date"}
_MOST_DATES = 32
_DAY_S, _HOUR_S = 86_400, 3600
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d[.\d]*(Z|[-+][\d:]+)?$")

# Excel shows a time with fractions as minutes and seconds, and one with a date without seconds.
CLOCK_TIME = re.compile(
    r"(?:(?P<date>[^:]*\d[^:]*?),?(?: +|T|_))?(?P<first>\d\d?):(?P<second>\d\d)"
    r"(?::(?P<third>\d\d))?(?:[.,:](?P<fraction>\d+))?"
    r"\s?(?:(?P<half>[ap])\.?m\.?)?\s?(?:Z|UTC|(?P<zone>[-+]\d\d)(?::?\d\d)?)?",
    re.IGNORECASE,
)


def find_time_column(names: Sequence[str]) -> int | None:
    """The first of those with the plainest name."""
    timed = [index for index, name in enumerate(names) if units_per_second(name) is not None]
    return min(timed, key=lambda i: len({*_words(names[i])} & _QUALIFIERS - _PLAIN), default=None)


def units_per_second(name: str) -> float | None:
    """Of a time column; 0 if it names no unit, None if it is no time column."""
    words = _words(name)
    units = [word for word in words if word in _UNITS_PER_SECOND]
    others = set(words) - set(units)
    names_time = others & _TIME_WORDS or (units and not others and units[0] not in ("min", "ns"))
    if not names_time or len(units) > 1 or others - _TIME_WORDS - _QUALIFIERS:
        return None
    return _UNITS_PER_SECOND[units[0]] if units else 0


def seconds_from_start(source: Source, text: pd.Series, dates: pd.Series | None) -> Floats | None:
    """Times of day, indexed by line, as seconds. None if they stop at the minute.

    `dates` is a column of its own, for times that have none.
    """
    if _ISO_TIME.match(str(text.iloc[0])):  # pandas reads these ten times as fast
        instants = pd.to_datetime(text, format="ISO8601", utc=True, errors="coerce")
        seconds = np.asarray((instants - instants.iloc[0]).dt.total_seconds(), np.float64)
        if (np.diff(seconds) > -_DAY_S / 2).all():  # some loggers keep their first date at midnight
            return seconds.round(6)
    parts = text.str.strip().str.extract(f"^{CLOCK_TIME.pattern}$", re.IGNORECASE)
    if parts["first"].isna().any():
        line = min(text.index[parts["first"].isna()])
        raise source.error(f"'{text[line]}' is not a time such as 12:16:48.250.", line=line)
    first, second, third, zone = parts[["first", "second", "third", "zone"]].to_numpy(float).T
    fraction_s = ("0." + parts["fraction"].fillna("0")).to_numpy(float)
    hourless = np.isnan(third)
    if hourless.all() and parts["fraction"].isna().all():
        return None
    if (half := parts["half"].dropna().str.lower()).size:
        first = first % 12 + 12 * (half.reindex(parts.index) == "p").to_numpy()
    seconds = np.where(hourless, 60 * first + second, 60 * (60 * first + second) + third)
    seconds += fraction_s - _HOUR_S * np.nan_to_num(zone)

    dates = parts["date"] if parts["date"].notna().any() or dates is None else dates
    if dates.nunique() > 1:
        seconds += _DAY_S * _days_from_start(source, dates.ffill().bfill())
    else:  # the clock starts again after each day, or each hour
        turn_s = _HOUR_S if hourless.all() and first.max() < 60 else _DAY_S
        seconds += turn_s * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -turn_s / 2)
    return np.round(seconds - seconds[0], 6)


def _words(name: str) -> list[str]:
    return plain_name(name).split("_")


def _days_from_start(source: Source, dates: pd.Series) -> Floats:
    """A recording lasts a few days at most, which tells whether the day or the month is first."""
    which, distinct = pd.factorize(dates.str.strip())
    readings = []
    for day_first, year_first in ((False, False), (True, False), (False, True)):
        with warnings.catch_warnings(action="ignore"):  # of an order that a date does not allow
            parsed = pd.to_datetime(
                distinct[:_MOST_DATES],
                format="mixed",
                dayfirst=day_first,
                yearfirst=year_first,
                errors="coerce",
            )
        if not parsed.isna().any() and len(distinct) <= _MOST_DATES:
            readings.append((parsed - parsed[0]).days.to_numpy(float))
    if not readings:
        line = int(dates.index[int(which.argmax())])
        raise source.error(
            f"its dates, such as '{dates[line]}', are not those of a few days in a row.",
            "Write them as 2025-03-20.",
            line=line,
        )
    return min(readings, key=np.ptp)[which]
