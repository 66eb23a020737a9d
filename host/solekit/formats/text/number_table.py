"""A plain table of numbers: its header, wherever that is, and its time column."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from solekit.files.fields import (
    MISSING,
    check_width,
    is_comment,
    is_number,
    is_units,
    separator_of,
    split,
)
from solekit.files.names import listed, plain_name, repeated
from solekit.files.source import Source
from solekit.formats.contents import Hints
from solekit.formats.text.clock import check_forwards, rate_of
from solekit.formats.text.rows import Body, read_rows, read_text_column
from solekit.formats.text.stamps import order_by_time, sampling_times
from solekit.formats.text.time_column import (
    CLOCK_TIME,
    find_time_column,
    seconds_from_start,
    units_per_second,
)
from solekit.recordings import Floats


@dataclass(frozen=True, eq=False)
class NumberTable:
    columns: Mapping[str, Floats]
    """The columns of numbers other than time, under their names as written."""
    lines: NDArray[np.int64]
    time_s: Floats | None
    rate_hz: float | None
    why_untimed: str = ""
    notes: tuple[str, ...] = ()


def read_number_table(source: Source, hints: Hints) -> NumberTable:
    """Read a table with or without a header, below any title."""
    header, body, sample = _find_body(source)
    names = _renamed(source, header, hints.columns)
    time_column = find_time_column(names)
    stamped = time_column is not None and any(
        CLOCK_TIME.fullmatch(row[time_column]) for row in sample if len(row) > time_column
    )
    date_column = next((i for i, name in enumerate(names) if plain_name(name) == "date"), None)
    numeric = [
        index
        for index, name in enumerate(names)
        if (index == time_column and not stamped)
        or (
            name
            and index not in (time_column, date_column)
            and not _is_text([row[index] for row in sample if len(row) > index])
        )
    ]
    if not numeric:
        raise source.error("none of the named columns holds numbers.", "Check `columns`.")
    rows = read_rows(source, body, columns=numeric)
    columns = dict(zip((names[index] for index in numeric), rows.values.T, strict=True))
    table = NumberTable(columns, rows.lines, None, hints.rate_hz)

    lack = "It has no time column"
    if time_column is not None and not stamped:
        name = names[time_column]
        return _timed(source, table, columns.pop(name), units_per_second(name) or 0)
    if time_column is not None:
        text = read_text_column(source, body, time_column).reindex(rows.lines)
        dates = None
        if date_column is not None:
            dates = read_text_column(source, body, date_column).reindex(rows.lines)
        if (stamps := seconds_from_start(source, text, dates)) is not None:
            return _timed(source, table, stamps, 1)
        lack = "Its times have lost their seconds"
    if hints.rate_hz is None:
        return replace(table, why_untimed=f"{lack}: give `rate_hz`.")
    return replace(table, time_s=np.arange(len(rows.lines)) / hints.rate_hz)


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
    check_width(source, width)
    first = next(index for index in numeric if 2 * len(rows[index]) > width)
    above = [index for index in range(first) if len(rows[index]) >= width]
    headers = [index for index in above if not _is_data(rows[index])]
    if any(all(rows[index][:width]) and not any(map(is_number, rows[index])) for index in headers):
        # Below a row of names, one with numbers in it is a spoilt row of data.
        headers = [index for index in headers if sum(map(is_number, rows[index])) < 2]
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
    numbers = sum(is_number(field) or bool(CLOCK_TIME.fullmatch(field)) for field in filled)
    return numbers > 0 and 2 * numbers >= len(filled) and not is_comment(row[0])


def _with_unit(name: str, unit: str) -> str:
    plain = plain_name(unit)
    return name if not plain or f"_{plain_name(name)}".endswith(f"_{plain}") else f"{name} {unit}"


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
    if twice := repeated(map(plain_name, names)):
        raise source.error(f"two columns are named '{twice}'.", "Rename or remove one.")
    return [name.strip() if plain_name(name) else "" for name in names]


def _timed(source: Source, table: NumberTable, stamps: Floats, per_second: float) -> NumberTable:
    """`table`, whose `rate_hz` is the user's so far, with the times that its stamps give."""
    rate_hz, notes = table.rate_hz, []
    if (order := order_by_time(stamps)) is not None:
        line = table.lines[np.argmax(np.diff(stamps) < 0) + 1]
        notes.append(f"Rows are out of order, first at line {line}. They are sorted by time.")
        columns = {name: values[order] for name, values in table.columns.items()}
        table, stamps = replace(table, columns=columns, lines=table.lines[order]), stamps[order]

    intervals = np.diff(stamps)
    if not per_second and len(intervals) and (interval := float(np.median(intervals))) >= 1:
        # Too slow to be seconds, so these count samples, milliseconds or something else.
        if rate_hz is None:
            advice = "Its time column names no unit: give `rate_hz`, or name it time_ms or time_us."
            return replace(table, why_untimed=advice)
        time_s = (stamps - stamps[0]) / interval / rate_hz
        check_forwards(source, time_s, table.lines)
        return replace(table, time_s=time_s, notes=tuple(notes))

    time_s = stamps / (per_second or 1)
    check_forwards(source, time_s, table.lines)
    if table.columns and intervals.min() < 0.3 * intervals.mean():
        # Sensors that take turns, each in rows of its own, have not come in a burst.
        changes = [np.abs(np.diff(values)) > 0 for values in table.columns.values()]
        moved_on = np.any(changes, axis=0)
        if (even_s := sampling_times(time_s, moved_on)) is not None:
            time_s = even_s if rate_hz is None else time_s[0] + np.arange(len(time_s)) / rate_hz
    return replace(table, time_s=time_s, rate_hz=rate_of(source, time_s), notes=tuple(notes))
