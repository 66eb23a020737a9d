"""Tekscan F-Scan ASCII movie: one foot, as a grid of pressures for each frame."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from solekit.files.fields import header_number
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints, insole_contents
from solekit.formats.text.clock import checked_rate
from solekit.formats.text.header import (
    KPA_PER_UNIT,
    MM_PER_UNIT,
    header_value,
    need_line,
    unit_factor,
)
from solekit.formats.text.rows import Body, read_rows
from solekit.layouts import Layout, region_at
from solekit.recordings import SIDE_WORDS, Foot, Side

SIGNATURE = "DATA_TYPE MOVIE|ASCII_DATA @@"
_OUTSIDE = -1  # stands for the file's B, a place in the grid that is no part of the sensor
_MM2_PER_UNIT = {f"{unit}2": mm**2 for unit, mm in MM_PER_UNIT.items()}


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    data_row = need_line(source, lines, "ASCII_DATA @@", "the line ASCII_DATA @@")
    header = lines[:data_row]

    def number(key: str) -> float:
        return header_number(source, header_value(header, rf"^{key} +(\d+(?:[.,]\d+)?)"), key)

    height, width = int(number("ROWS")), int(number("COLS"))
    rate_hz = checked_rate(source, round(1 / number("SECONDS_PER_FRAME"), 6))
    area_unit = header_value(header, r"^SENSEL_AREA +\S+ +(\w+)")
    area_mm2 = number("SENSEL_AREA") * unit_factor(source, area_unit, _MM2_PER_UNIT)
    unit = header_value(header, r"^UNITS +([^\s,]+)") or "raw"
    calibrated = not unit.lower().startswith("raw")
    scale = unit_factor(source, unit, KPA_PER_UNIT) * area_mm2 / 1000 if calibrated else 1.0

    values = read_rows(
        source, Body(data_row + 2, ",", width), blocks=_grids(source, data_row)
    ).values
    if len(values) % height or len(values) < 2 * height:
        raise source.error(f"it needs two frames or more, each of {height} rows. Export it again.")
    grids = values.reshape(-1, height, width)
    inside = grids[0] != _OUTSIDE
    if inside.all() or not inside.any():
        raise source.error("its sensor has no insole's outline. Pressure mats are not supported.")
    layout, side_by_outline = _layout(inside, area_mm2)
    letter = header_value(header, r"^FILENAME .*([LR])\.fsx")
    side = SIDE_WORDS[letter.lower()] if letter else side_by_outline
    first_frame = int(header_value(header, r"^START_FRAME +(\d+)") or 1)
    time_s = (first_frame - 1 + np.arange(len(grids))) / rate_hz
    foot = Foot(time_s, grids[:, inside] * scale, layout)
    return insole_contents(
        source, "tekscan", len(grids), rate_hz, {side: foot}, calibrated=calibrated
    )


def _grids(source: Source, data_row: int) -> Iterator[str]:
    """The text of the grids, with every other line left empty."""
    ended = False
    for block in source.blocks(skip_lines=data_row + 1):
        ended = ended or "@@" in block
        yield re.sub(r"(?i)(?:Frame|@@).*", "", block).replace("B", str(_OUTSIDE))
    if not ended:
        raise source.error("the file is cut short: its closing @@ is missing. Export it again.")


def _layout(inside: NDArray[np.bool_], area_mm2: float) -> tuple[Layout, Side]:
    """The cells' places, from the outline: the forefoot is wider, and the toes lean inwards."""
    rows, columns = np.nonzero(inside)
    down = (rows - rows.min() + 0.5) / (np.ptp(rows) + 1)
    across = (columns - columns.min() + 0.5) / (np.ptp(columns) + 1) - 0.5
    toes_at_top = down.mean() < 0.5
    x_frac = 1 - down if toes_at_top else down
    toes_lean_right = across[x_frac >= np.quantile(x_frac, 0.95)].mean() > 0
    y_frac = across if toes_lean_right else -across
    layout = Layout(
        name="tekscan",
        cells=tuple(f"r{row + 1}c{column + 1}" for row, column in zip(rows, columns, strict=True)),
        x_frac=tuple(x_frac.round(4).tolist()),
        y_frac=tuple(y_frac.round(4).tolist()),
        regions=tuple(map(region_at, x_frac, y_frac)),
        area_mm2=(area_mm2,) * len(rows),
    )
    return layout, "left" if toes_at_top == toes_lean_right else "right"  # seen from above
