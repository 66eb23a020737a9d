"""novel loadsol: the app's fixed-width and tab-separated exports, and Novel Studio's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from solekit.files.fields import SPACES, separator_of, split
from solekit.files.names import listed, plain_name
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints, insole_contents
from solekit.formats.imu_columns import read_imu
from solekit.formats.text.clock import rate_of, timed_foot
from solekit.formats.text.header import filled_lines, need_line
from solekit.formats.text.rows import Body, read_rows
from solekit.layouts import layout_with_cells
from solekit.layouts.catalogue import ZONE_SYNONYMS
from solekit.recordings import SIDE_WORDS, SIDES, Channel, Floats, Foot, Imu, Side

DROPOUT = -1.0
_PACKET_SAMPLES = 11
_EARLY_SAMPLES = (0, _PACKET_SAMPLES, 2 * _PACKET_SAMPLES)
_NOISE_JUMP_DPS = 50.0
SIGNATURE = r"Time\[secs\].*Force\[N\]"
_NAME = re.compile(r"(?:.*[-_ ])?(L|R|left|right)(?:\s*(?:::|[-_ ])\s*(\w+))?", re.IGNORECASE)


@dataclass(frozen=True)
class _Column:
    index: int
    time_index: int
    """Each block of columns has its own time column before it."""
    side: Side
    name: str
    unit: str

    @property
    def is_force(self) -> bool:
        return self.unit.startswith("force")


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    units_row = need_line(source, lines, SIGNATURE, "the row of units")
    filled_lines(source, lines, units_row, 2)
    separator = separator_of([lines[units_row]])
    columns = _columns(source, lines, units_row, separator)
    body = Body(units_row + 2, separator, width=columns[-1].index + 1, ragged=True)
    # Asterisks follow where one foot's recording has ended.
    blocks = (
        re.sub(r"\*[*.]*(?:,\*{2,3}(?!\*))?", "-", block) if "*" in block else block
        for block in source.blocks(skip_lines=units_row + 1)
    )
    rows = read_rows(source, body, blocks=blocks)
    feet: dict[Side, Foot | None] = {
        side: _foot(source, rows.values, rows.lines, [c for c in columns if c.side == side])
        for side in SIDES
        if any(column.is_force and column.side == side for column in columns)
    }
    channels = {
        f"{column.side}_{column.name}": _channel(rows.values, column)
        for column in columns
        if not column.is_force
    }
    time_s = max((foot.time_s for foot in feet.values() if foot), key=len, default=None)
    rate_hz = 0.0 if time_s is None else rate_of(source, time_s)
    imu, notes = {}, []
    for time_index in dict.fromkeys(c.time_index for c in columns if not c.is_force):
        block = {
            f"{c.side} {c.name} {c.unit}": rows.values[:, c.index]
            for c in columns
            if c.time_index == time_index and not c.is_force
        }
        found, more = read_imu(rows.values[:, time_index], block, SIDES)
        imu |= {side: _mended(sensor) for side, sensor in found.items()}
        notes += more
    return insole_contents(
        source, "loadsol", len(rows.lines), rate_hz, feet, channels=channels, imu=imu
    ).with_notes(tuple(notes))


def _columns(source: Source, lines: Sequence[str], units_row: int, separator: str) -> list[_Column]:
    units = [unit.lower() for unit in split(lines[units_row], separator)]
    above = next((line for line in reversed(lines[:units_row]) if line.strip("\t ,;")), "")
    if separator == SPACES:
        given = iter(re.split(r"\s{2,}", above.strip()))
        names = ["" if unit.startswith("time") else next(given, "") for unit in units]
    else:
        names = split(above, separator) + [""] * len(units)

    columns, time_index = [], 0
    for index, (name, unit) in enumerate(zip(names, units, strict=False)):
        if unit.startswith("time"):
            time_index = index
        elif found := _NAME.fullmatch(name):
            zone = plain_name(found[2] or "total")
            side = SIDE_WORDS[found[1].lower()]
            columns.append(_Column(index, time_index, side, ZONE_SYNONYMS.get(zone, zone), unit))
        elif unit.startswith("force"):
            raise source.error(
                f"the insole '{name}' in column {index + 1} names no foot. Its serial number "
                "should end in -L or -R.",
                line=units_row,
            )
    return columns


def _foot(source: Source, values: Floats, lines: np.ndarray, own: list[_Column]) -> Foot | None:
    forces = {column.name: column for column in own if column.is_force}
    if len(forces) < sum(column.is_force for column in own):
        raise source.error(f"it holds two {own[0].side} insoles. Export one pair at a time.")
    layout = layout_with_cells(forces.keys() - {"total"} or forces)
    if layout is None:
        raise source.error(f"its zones ({listed(forces)}) are no loadsol's. Export every zone.")
    force_n = values[:, [forces[cell].index for cell in layout.cells]]
    lost = (force_n == DROPOUT).any(axis=1)
    if motion := [column.index for column in own if not column.is_force]:
        # In a dropout the total reads 0, like a swing phase. Without zones only the IMU tells.
        silent = np.isnan(values[:, motion]).all(axis=1)
        if len(layout.cells) == 1 and silent.mean() < 0.5:
            lost |= silent & (force_n[:, 0] == 0)
    force_n[lost] = np.nan
    time_s = values[:, forces[layout.cells[0]].time_index]
    return timed_foot(source, time_s, force_n, lines, layout)


def _channel(values: Floats, column: _Column) -> Channel:
    time_s = values[:, column.time_index]
    new = np.diff(np.fmax.accumulate(time_s), prepend=-np.inf) > 0
    return Channel(time_s[new], values[new, column.index])


def _mended(imu: Imu) -> Imu:
    """Without two flaws that every real export has.

    The last sample of the first packet is noise. And a dropout is usually written a packet or two
    after its real place, which a jump in the readings shows. The samples in between are moved.
    """
    jumps_dps = np.linalg.norm(np.diff(imu.gyro_dps, axis=0), axis=1)
    time_s, period_s = imu.time_s.copy(), 1 / imu.rate_hz
    previous = -1
    for last in np.flatnonzero(np.diff(time_s) > _PACKET_SAMPLES * period_s):
        places = [last - early for early in _EARLY_SAMPLES if last - early > previous]
        real, previous = max(places, key=jumps_dps.__getitem__), last
        if jumps_dps[real] > 2 * jumps_dps[last]:
            time_s[real + 1 : last + 1] += time_s[last + 1] - time_s[last] - period_s
    kept = np.ones(len(time_s), bool)
    if len(time_s) > _PACKET_SAMPLES + 1:
        before, after, usual = jumps_dps[_PACKET_SAMPLES - 2 : _PACKET_SAMPLES + 1]
        kept[_PACKET_SAMPLES - 1] = min(before, after) <= _NOISE_JUMP_DPS + 10 * usual
    return Imu(time_s.round(6), imu.acc_g, imu.gyro_dps).part(kept)
