"""Our own CSV, and home-made logs: a time column, and a column such as `left_heel_n` a cell."""

import gzip
import re
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.files.names import listed, plain_name
from solekit.files.source import Source
from solekit.formats.contents import ONLY_AN_IMU, Contents, Hints, insole_contents
from solekit.formats.imu_columns import OUR_UNITS, imu_columns, read_imu
from solekit.formats.text.clock import rate_of, timed_foot
from solekit.formats.text.header import KPA_PER_UNIT
from solekit.formats.text.number_table import NumberTable
from solekit.layouts import BUILT_IN, Layout, built_in_layout, layout_with_cells
from solekit.layouts.catalogue import ZONE_SYNONYMS
from solekit.outputs import staged_file
from solekit.recordings import (
    SIDE_WORDS,
    SIDES,
    Channel,
    Floats,
    Foot,
    InsoleRecording,
    Origin,
    Side,
)

_NEWTONS_PER_UNIT = {"n": 1.0, "newton": 1.0, "newtons": 1.0, "kn": 1000.0}
_NEWTONS_PER_UNIT |= dict.fromkeys(["kg", "kgf"], 9.80665)
_NEWTONS_PER_UNIT |= dict.fromkeys(["lb", "lbs", "lbf"], 4.448222)
_KPA_PER_UNIT = {"kpa": 1.0, "psi": KPA_PER_UNIT["psi"], "ncm2": KPA_PER_UNIT["n/cm2"]}
# They say nothing of a column's place. Those of the second line say that it holds raw counts.
_FILLER_WORDS = {"force", "load", "pressure", "foot", "insole", "sensor", "fsr", "value", "in"}
_FILLER_WORDS |= {"adc", "raw", "count", "counts", "bits", "v", "mv", "volts", "voltage", "au"}
# A column of ones marks an origin. Unlike a comment, it outlasts sorting and trips no parser.
_MARKS: dict[str, Origin] = {"simulated": "simulated", "virtual": "virtual"}
_ZONE_NAMES = ("total", "heel", "mid", "fore", "medial", "lateral")


@dataclass(frozen=True)
class _Sensor:
    column: str
    side: Side
    cell: str
    unit: str
    """Of force or pressure; empty for raw counts."""


def read(source: Source, table: NumberTable, hints: Hints) -> Contents:
    """The table as an insole recording, or as unnamed columns with advice on naming them."""
    sensors = [found for name in table.columns if (found := _sensor(name, hints.layout))]
    if not sensors or table.time_s is None or table.rate_hz is None:
        naming = (
            f"None of its columns ({listed(table.columns)}) names a foot and a cell, as "
            "left_heel_n does: name them with `columns`, and your own cells with `layout`."
        )
        advice = f"{'' if sensors else naming} {table.why_untimed}".strip()
        return _without_pressure(table, advice)

    calibrated = {(sensor.side, sensor.cell) for sensor in sensors if sensor.unit}
    sensors = [s for s in sensors if s.unit or (s.side, s.cell) not in calibrated]
    layout = hints.layout or _layout_of(source, sensors)
    used: dict[Side, list[_Sensor]] = {
        side: _in_layout_order(source, [s for s in sensors if s.side == side], layout)
        for side in SIDES
        if any(sensor.side == side for sensor in sensors)
    }
    cells = [sensor for foot in used.values() for sensor in foot]
    raw = [sensor.column for sensor in cells if not sensor.unit]
    if 0 < len(raw) < len(cells):
        raise source.error(f"only some cells have a unit. Add _n to {listed(raw)} if in newtons.")
    imu, notes = read_imu(table.time_s, table.columns, used)
    moving = [column.name for column in imu_columns(table.columns, used)]
    own_rows = slice(None)  # of the insoles, where an IMU has rows of its own
    if moving:
        own_rows = _filled(table, [sensor.column for sensor in cells]) | ~_filled(table, moving)
    time_s, lines = table.time_s[own_rows], table.lines[own_rows]
    feet: dict[Side, Foot | None] = {
        side: timed_foot(
            source, time_s, _forces_n(source, table, foot, layout)[own_rows], lines, layout
        )
        for side, foot in used.items()
    }
    rate_hz = rate_of(source, time_s) if 1 < len(time_s) < len(table.time_s) else table.rate_hz
    marks = {name: plain_name(name) for name in table.columns if plain_name(name) in _MARKS}
    taken = {*marks, *(sensor.column for sensor in cells)}
    channels = {
        name: Channel(table.time_s, values) if name in moving else Channel(time_s, values[own_rows])
        for name, values in table.columns.items()
        if name not in taken
    }
    contents = insole_contents(
        source, "csv", len(lines), rate_hz, feet, channels=channels, calibrated=not raw, imu=imu
    ).with_notes(tuple(notes))
    for name, mark in marks.items():
        if (table.columns[name] == 1).any():
            return contents.with_origin(_MARKS[mark])
    return contents


def write_insole(path: str | Path, recording: InsoleRecording, *, force: bool = False) -> None:
    """Write our CSV, gzipped if `path` ends in `.gz`."""
    data = insole_as_csv(recording).encode()
    if Path(path).suffix.lower() == ".gz":
        data = gzip.compress(data, compresslevel=6, mtime=0)
    with staged_file(path, "recording", force=force) as scratch:
        scratch.write_bytes(data)


def insole_as_csv(recording: InsoleRecording) -> str:
    """Everything on one time column, to the microsecond, the centinewton and six decimals.

    An IMU's sample gets a row of its own if no insole has one at that time.
    """
    insoles_s = reduce(np.union1d, (foot.time_s.round(6) for foot in recording.feet.values()))
    time_s = reduce(np.union1d, (imu.time_s.round(6) for imu in recording.imu.values()), insoles_s)
    columns = {"time_s": time_s}
    unit = "_n" if recording.calibrated else ""
    for side, foot in recording.feet.items():
        force_n = np.full((len(time_s), len(foot.layout.cells)), np.nan)
        force_n[np.searchsorted(time_s, foot.time_s.round(6))] = foot.force_n.round(2) + 0.0
        names = (f"{side}_{cell}{unit}" for cell in foot.layout.cells)
        columns |= dict(zip(names, force_n.T, strict=True))
    for side, imu in recording.imu.items():
        readings = np.full((len(time_s), 6), np.nan)
        rows = np.searchsorted(time_s, imu.time_s.round(6))
        readings[rows] = np.hstack([imu.acc_g, imu.gyro_dps]).round(6) + 0.0
        names = (f"{side}_{kind}_{a}_{unit}" for kind, unit in OUR_UNITS.items() for a in "xyz")
        columns |= dict(zip(names, readings.T, strict=True))
    moving = imu_columns(recording.channels, recording.feet)
    written = {column.name for column in moving if column.side in recording.imu}
    for name, channel in recording.channels.items():
        if name not in written:
            latest = np.searchsorted(channel.time_s.round(6), time_s, side="right") - 1
            empty = (latest < 0) | ~np.isin(time_s, insoles_s)
            columns[plain_name(name)] = np.where(empty, np.nan, channel.values[latest])
    if recording.origin in _MARKS:
        columns[recording.origin] = np.ones(len(time_s), int)
    return pd.DataFrame(columns).to_csv(index=False, lineterminator="\n")


def _without_pressure(table: NumberTable, advice: str) -> Contents:
    unnamed, imu = table.columns, {}
    if table.time_s is not None and (moving := imu_columns(table.columns, SIDES)):
        imu, notes = read_imu(table.time_s, table.columns, SIDES)
        others = len(unnamed) > len(moving)
        advice = " ".join([ONLY_AN_IMU, *notes, *([advice] if others else [])])
    frames = len(table.lines)
    return Contents("table", frames, table.rate_hz, unnamed=unnamed, advice=advice, lone_imu=imu)


def _filled(table: NumberTable, names: list[str]) -> np.ndarray:
    """The rows in which any of those columns has a value."""
    return np.any([~np.isnan(table.columns[name]) for name in names], axis=0)


def _sensor(column: str, layout: Layout | None) -> _Sensor | None:
    """The foot, cell and unit that a column names. Without a unit, the cell must be a known one."""
    name = re.sub(r"_k_pa$", "_kpa", plain_name(column))
    words = re.sub(r"_n_cm(2|²)$", "_ncm2", name).split("_")
    unit = words.pop() if words[-1] in _NEWTONS_PER_UNIT or words[-1] in _KPA_PER_UNIT else ""
    known = layout.cells if layout else _ZONE_NAMES
    # A layout of the user's may have cells whose very names hold such words.
    for named in (words, [word for word in words if word not in _FILLER_WORDS]):
        end = next((end for end in (0, -1) if named and named[end] in SIDE_WORDS), None)
        if end is None:
            continue
        side, cell = SIDE_WORDS[named[end]], "_".join(named[1:] if end == 0 else named[:-1])
        cell = cell if cell in known else ZONE_SYNONYMS.get(cell, cell or "total")
        if cell in known or (unit and named is not words):
            return _Sensor(column, side, cell, unit)
    return None


def _layout_of(source: Source, sensors: list[_Sensor]) -> Layout:
    """The built-in layout with these cells, or the smallest of which they are a part."""
    cells = {sensor.cell for sensor in sensors}
    cells = cells - {"total"} or cells
    wider = (
        layout
        for layout in map(built_in_layout, BUILT_IN)
        if cells < set(layout.cells) and 2 * len(cells) >= len(layout.cells)
    )
    layout = layout_with_cells(cells) or next(wider, None)
    if layout is None:
        raise source.error(
            f"no built-in layout has the cells {listed(sorted(cells))}. Describe where they lie "
            "in a TOML file (see docs/layouts.md), and give it with `layout`."
        )
    return layout


def _in_layout_order(source: Source, sensors: list[_Sensor], layout: Layout) -> list[_Sensor]:
    by_cell = {sensor.cell: sensor for sensor in sensors}
    missing = [f"{sensors[0].side}_{cell}_n" for cell in layout.cells if cell not in by_cell]
    if missing:
        raise source.error(
            f"the column {listed(missing)} is missing, or holds no numbers: the layout "
            f"'{layout.name}' needs it. Add it, or name the right layout with `layout`."
        )
    for sensor in sensors:
        if (twin := by_cell[sensor.cell]) is not sensor:
            raise source.error(f"{sensor.column} and {twin.column} name the same cell. Remove one.")
    return [by_cell[cell] for cell in layout.cells]


def _forces_n(source: Source, table: NumberTable, sensors: list[_Sensor], layout: Layout) -> Floats:
    force_n = np.column_stack([table.columns[sensor.column] for sensor in sensors])
    for index, sensor in enumerate(sensors):
        if sensor.unit in _KPA_PER_UNIT:
            if layout.area_mm2 is None:
                raise source.error("pressures need the cells' areas.", "Give a `layout` with them.")
            force_n[:, index] *= _KPA_PER_UNIT[sensor.unit] * layout.area_mm2[index] / 1000
        elif (newtons := _NEWTONS_PER_UNIT.get(sensor.unit, 1.0)) != 1:
            force_n[:, index] *= newtons
    return force_n
