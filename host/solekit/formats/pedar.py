"""novel Pedar `.asc`: time, then the pressure of 99 cells for each foot."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from solekit.files.fields import header_number, separator_of, split
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints, insole_contents
from solekit.formats.text.clock import checked_rate, timed_foot
from solekit.formats.text.header import (
    KPA_PER_UNIT,
    cut_note,
    filled_lines,
    header_count,
    header_value,
    need_line,
    unit_factor,
)
from solekit.formats.text.rows import Body, read_rows
from solekit.layouts import Layout, built_in_layout
from solekit.layouts.catalogue import PEDAR_SIZES
from solekit.recordings import SIDES, Floats, Foot, InsoleRecording, Side

SIGNATURE = "sensor type:"
CELLS = 99
_BLANK_DIGITS = bytes.maketrans(b"0123456789", b" " * 10)
_CELL_SHAPE = b"   .   \t"
_THOUSANDTHS = np.array([1e5, 1e4, 1e3, 0, 100, 10, 1, 0], np.float32)  # exact below 2**24


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    names_row = need_line(source, lines, r"time ?\[secs\]", "the row of cell numbers")
    filled_lines(source, lines, names_row, 2)
    header, separator = lines[:names_row], separator_of([lines[names_row]])
    sides = _sides(source, header, split(lines[names_row], separator)[1:])
    layout = _layout(source, header, hints.layout)
    unit = header_value(header, r"pressure values in\s+([^\s,;\"]+)")
    rate = header_value(header, r"scanning rate \[Hz\]:\s*(\d+(?:[.,]\d+)?)")
    rate_hz = checked_rate(source, header_number(source, rate, "the scanning rate"))
    newtons_per_unit = unit_factor(source, unit, KPA_PER_UNIT) * np.array(layout.area_mm2) / 1000

    body = Body(names_row + 2, separator, width=1 + CELLS * len(sides))
    rows = read_rows(source, body, shortcut=lambda block: _fixed_width(block, body.width - 1))
    feet: dict[Side, Foot | None] = {}
    for index, side in enumerate(sides):
        force_n = rows.values[:, 1 + index * CELLS : 1 + (index + 1) * CELLS]
        force_n *= newtons_per_unit
        feet[side] = timed_foot(source, rows.values[:, 0], force_n, rows.lines, layout)
    promised = header_count(header, r"total time \[secs\]") * rate_hz
    cut = cut_note(promised, round(rows.values[-1, 0] * rate_hz))
    return insole_contents(source, "pedar", len(rows.lines), rate_hz, feet).with_notes(cut)


def write_pedar(path: Path, recording: InsoleRecording, *, size: str) -> None:
    """Write both feet, which share their times. `size` is the insole's letter, such as `w`."""
    feet = [recording.feet[side] for side in SIDES]
    pressure_kpa = np.hstack(
        [1000 * foot.force_n / np.array(foot.layout.area_mm2) for foot in feet]
    )
    period_s = 1 / recording.rate_hz
    cells = feet[0].layout.cells
    header = [
        f"file name:  {recording.name}.sol",
        f"sensor type:  {size}_{recording.origin}",
        f"total time [secs]:  {len(pressure_kpa) * period_s:.3f}\t"
        f"time per frame [secs]:  {period_s:.5f}\tscanning rate [Hz]:  {recording.rate_hz:g}",
        "pressure values in  kPa",
        "",
        "mask definition: ",
        *(f"{side} insole: {','.join(cells)}" for side in SIDES),
        "",
        "time[secs]    \t" + "".join(f"{cell:>7}\t" for cell in cells * 2),
    ]
    # Few pressures are distinct, so formatting each of them once is several times faster.
    distinct, which = np.unique(pressure_kpa.round(3), return_inverse=True)
    texts = np.array([f"{value:7.3f}\t" for value in distinct.tolist()], object)[which]
    rows = (
        f"{time_s + period_s:11.5f}\t{''.join(row)}"  # a Pedar's first frame is at one period
        for time_s, row in zip(feet[0].time_s, texts.tolist(), strict=True)
    )
    path.write_text("\n".join([*header, *rows, ""]), encoding="utf-8", newline="\n")


def _sides(source: Source, header: Sequence[str], labels: Sequence[str]) -> Sequence[Side]:
    one_foot = [str(cell + 1) for cell in range(CELLS)]
    if labels == one_foot * 2:
        return SIDES
    masked: list[Side] = [side for side in SIDES if header_value(header, rf"{side} insole: *(\d)")]
    if labels == one_foot and len(masked) == 1:
        return masked
    raise source.error(
        f"it has {len(labels)} columns of cells, not all {CELLS} of each foot. Export the "
        "pressures again, without a mask."
    )


def _layout(source: Source, header: Sequence[str], given: Layout | None) -> Layout:
    if given and given.area_mm2 and given.cells == built_in_layout("pedar99").cells:
        return given
    size = (header_value(header, r"sensor type:\s*([a-z]+)") or "").lower()
    if size not in PEDAR_SIZES:
        raise source.error(
            f"the insole's size '{size}' is not one whose cell areas we know "
            f"({', '.join(PEDAR_SIZES)}). Give the right one, as in `layout='pedar99-w'`, or a "
            "TOML layout of cells 1 to 99 with their areas."
        )
    return built_in_layout(f"pedar99-{size}")


def _fixed_width(block: str, cells: int) -> Floats | None:
    """Parse rows exactly as the Pedar software writes them, with every digit in a known place."""
    data = block.encode() + (b"" if block.endswith("\n") else b"\n")
    shape = data[: data.find(b"\n") + 1].translate(_BLANK_DIGITS)
    time = re.fullmatch(rb"( +)\.( +)\t" + re.escape(_CELL_SHAPE * cells) + b"\n", shape)
    if not time or data.translate(_BLANK_DIGITS) != shape * (len(data) // len(shape)):
        return None
    digits = np.frombuffer(data, np.uint8).reshape(-1, len(shape)) & 0x0F  # a space becomes 0
    point, end = time.end(1), time.end(2)
    time_digits = np.delete(digits[:, :end], point, axis=1)
    values = np.empty((len(digits), 1 + cells))
    values[:, 0] = time_digits @ 10.0 ** np.arange(end - 1)[::-1] / 10.0 ** len(time[2])
    cell_digits = digits[:, end + 1 : -1].astype(np.float32).reshape(-1, len(_CELL_SHAPE))
    np.divide((cell_digits @ _THOUSANDTHS).reshape(-1, cells), np.float64(1000), out=values[:, 1:])
    return values
