"""A plain table of numbers: its header, wherever that is, and its time column."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from solekit.files.fields import MISSING, is_comment, is_number, is_units, separator_of, split
from solekit.files.names import listed, plain_name
from solekit.files.source import Source
from solekit.formats.contents import Hints
from solekit.formats.text.clock import check_forwards, checked_rate, rate_of
from solekit.formats.text.rows import Body, read_rows, read_text_column
from solekit.recordings import Floats

_UNITS_PER_SECOND = {"s": 1, "sec": 1, "secs": 1, "seconds": 1, "ms": 1e3, "millis": 1e3}
_UNITS_PER_SECOND |= {"milliseconds": 1e3, "us": 1e6, "µs": 1e6, "micros": 1e6}
_TIME_WORDS = ("time", "t", "timestamp", "time_stamp", "datetime", "date_time", "elapsed", "ticks")
_CLOCK_TIME = re.compile(r"(?:(\S+)[ T])?(\d\d?):(\d\d):(\d\d(?:[.,]\d+)?) ?(?:Z|[-+][\d:]+)?")


@dataclass(frozen=True, eq=False)
class NumberTable:
    columns: Mapping[str, Floats]
    """The columns of numbers other than time, under their names as written."""
    lines: NDArray[np.int64]
    time_s: Floats | None
    rate_hz: float | None
    why_untimed: str = ""


def read_number_table(source: Source, hints: Hints) -> NumberTable:
    """Read a table with or without a header, below any title."""
    header, body, sample = _find_body(source)
    names = _renamed(source, header, hints.columns)
    time_column = next((i for i, name in enumerate(names) if _time_unit(name) is not None), None)
    stamped = time_column is not None and any(
        _CLOCK_TIME.fullmatch(row[time_column]) for row in sample if len(row) > time_column
    )
    numeric = [
        index
        for index, name in enumerate(names)
        if (index == time_column and not stamped)
        or (name and not _is_text([row[index] for row in sample if len(row) > index]))
    ]
    if not numeric:
        raise source.error("none of the named columns holds numbers. Check `columns`.")
    rows = read_rows(source, body, columns=numeric)
    columns = dict(zip((names[index] for index in numeric), rows.values.T, strict=True))

    if time_column is None:
        stamps, per_second = None, 0
    elif stamped:
        text = read_text_column(source, body, time_column).reindex(rows.lines)
        stamps, per_second = _seconds_from_start(source, text), 1
    else:
        stamps, per_second = columns.pop(names[time_column]), _time_unit(names[time_column])
    return _timed(source, columns, rows.lines, stamps, per_second or 0, hints.rate_hz)


def _find_body(source: Source) -> tuple[list[str], Body, list[list[str]]]:
    """The column names, where the numbers start, and the first rows of fields."""
    lines = source.head()[:400]
    separator = separator_of([line for line in lines if not is_comment(line)][-100:])
    rows = [split(line, separator) for line in lines]
    numeric = [index for index, row in enumerate(rows) if _is_data(row)]
    if not numeric:
        raise source.error(
            "there are no rows of numbers in it. Export it again, whole, in a format that "
            "docs/formats.md lists."
        )
    width = int(np.median([len(rows[index]) for index in numeric]).round())
    first = next(index for index in numeric if 2 * len(rows[index]) > width)
    above = [index for index in range(first) if len(rows[index]) >= width]
    headers = [index for index in above if not _is_data(rows[index])]
    if not headers:
        names = [f"column_{number + 1}" for number in range(width)]
    else:
        names = rows[headers[-1]]
        first = next(index for index in numeric if index > headers[-1])
        if len(headers) > 1 and is_units(names):
            units = names + [""] * len(rows[headers[-2]])
            names = list(map(_with_unit, rows[headers[-2]], units))
        names = [names[0].lstrip("# "), *names[1:]]
    sample = [rows[index] for index in numeric if index >= first]
    return names, Body(first + 1, separator, len(names)), sample


def _is_data(row: Sequence[str]) -> bool:
    filled = [field for field in row if field.lower() not in MISSING]
    numbers = sum(is_number(field) or bool(_CLOCK_TIME.fullmatch(field)) for field in filled)
    return numbers > 0 and 2 * numbers >= len(filled) and not is_comment(row[0])


def _with_unit(name: str, unit: str) -> str:
    plain = plain_name(unit)
    return name if plain in ("", plain_name(name).rpartition("_")[2]) else f"{name} {unit}"


def _is_text(fields: Sequence[str]) -> bool:
    filled = [field for field in fields if field.lower() not in MISSING]
    return bool(filled) and not any(map(is_number, filled))


def _renamed(source: Source, header: Sequence[str], columns: Sequence[str]) -> list[str]:
    """Apply `columns`: either a name for each column in turn, or pairs of `old=new`."""
    names = list(header)
    if columns and all("=" in column for column in columns):
        known = [plain_name(name) for name in header]
        for old, _, new in (column.partition("=") for column in columns):
            if plain_name(old) not in known:
                raise source.error(f"it has no column '{old}', only {listed(header)}.")
            names[known.index(plain_name(old))] = new
    elif columns:
        if len(columns) != len(header) or any("=" in column for column in columns):
            raise source.error(
                f"it has {len(header)} columns, and `columns` names {len(columns)}. Name each in "
                "turn, with - for one to skip, or give only pairs such as Sensor1=left_heel_n."
            )
        names = list(columns)
    plain = [plain_name(name) for name in names]
    for index, name in enumerate(plain):
        if name and name in plain[:index]:
            raise source.error(f"two columns are named '{names[index]}'. Rename or remove one.")
    return [name.strip() if plain_name(name) else "" for name in names]


def _time_unit(name: str) -> float | None:
    """A time column's units in a second; 0 if it names no unit, None if it is no time column."""
    plain = plain_name(name)
    word, _, unit = plain.rpartition("_")
    if unit in _UNITS_PER_SECOND and word in ("", *_TIME_WORDS):
        return _UNITS_PER_SECOND[unit]
    return 0 if plain in _TIME_WORDS else None


def _seconds_from_start(source: Source, text: pd.Series) -> Floats:
    """Times of day as seconds. The date only tells midnight, so its spelling does not matter."""
    parts = text.str.strip().str.extract(f"^{_CLOCK_TIME.pattern}$")
    if parts[1].isna().any():
        line = min(text.index[parts[1].isna()])
        raise source.error(f"'{text[line]}' is not a time such as 12:16:48.250.", line=line)
    clock = parts[[1, 2, 3]].replace(",", ".", regex=True).to_numpy(dtype=float)
    seconds = clock @ np.array([3600.0, 60.0, 1.0])
    seconds += 86_400 * np.cumsum(np.diff(seconds, prepend=seconds[0]) < -43_200)
    return np.round(seconds - seconds[0], 6)


def _timed(
    source: Source,
    columns: Mapping[str, Floats],
    lines: NDArray[np.int64],
    stamps: Floats | None,
    per_second: float,
    rate_hz: float | None,
) -> NumberTable:
    if stamps is None:
        if rate_hz is None:
            return NumberTable(columns, lines, None, None, "It has no time column: give `rate_hz`.")
        return NumberTable(columns, lines, np.arange(len(lines)) / rate_hz, rate_hz)

    steps = np.diff(stamps)
    if not per_second and len(steps) and (step := float(np.median(steps))) >= 1:
        # Too slow to be seconds, so these count samples, milliseconds or something else.
        if rate_hz is None:
            advice = "Its time column names no unit: give `rate_hz`, or name it time_ms or time_us."
            return NumberTable(columns, lines, None, None, advice)
        ticks_s = (stamps - stamps[0]) / step / rate_hz
        check_forwards(source, ticks_s, lines)
        return NumberTable(columns, lines, ticks_s, checked_rate(source, rate_hz))

    time_s = stamps / (per_second or 1)
    check_forwards(source, time_s, lines)
    if (steps == 0).any() and _stamps_are_coarse(steps, columns):
        time_s = _spread(time_s) if rate_hz is None else time_s[0] + np.arange(len(lines)) / rate_hz
    return NumberTable(columns, lines, time_s, rate_of(source, time_s))


def _stamps_are_coarse(steps: Floats, columns: Mapping[str, Floats]) -> bool:
    """Whether the values often move on while the time does not. A mere repeat has both alike."""
    changed = np.any([np.diff(values) != 0 for values in columns.values()], axis=0)
    return bool(np.sum((steps == 0) & changed) > 0.1 * np.sum(changed))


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
