"""Moticon OpenGo text export: 16 pressures for each foot, beside the vendor's own results."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from solekit.files.fields import separator_of, split
from solekit.files.names import plain_name
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints, insole_contents
from solekit.formats.imu_columns import read_imu
from solekit.formats.text.clock import check_forwards, rate_of, timed_foot
from solekit.formats.text.header import (
    KPA_PER_UNIT,
    header_value,
    need_line,
    unit_factor,
)
from solekit.formats.text.rows import Body, read_rows
from solekit.layouts import built_in_layout
from solekit.recordings import SIDES, Channel, Floats, Foot, Side

# A spreadsheet may drop the # before the names, or move the columns.
SIGNATURE = (
    r"# ?time\W+(left|right) (pressure|acceleration|angular|total force)"
    r"|(?=.*\btime\b).*(left|right) (pressure 16\[N/cm|center of pressure X\[)"
)
_NUMBERS = re.compile(r"(?i)(# ?)?time$|(left|right) (?!.*label)")
_SIZE_OF_LAYOUT = "7"
_LOADED_N = 100


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    names_row = need_line(source, lines, SIGNATURE, "the row of column names")
    separator = separator_of([lines[names_row]])
    every_title = split(lines[names_row], separator)
    wanted = [i for i, title in enumerate(every_title) if _NUMBERS.match(title)]
    body = Body(names_row + 2, separator, len(every_title), ragged=True)
    rows = read_rows(source, body, columns=wanted)
    titles = [every_title[index] for index in wanted]
    names = [plain_name(re.sub(r"\[.*", "", title)) for title in titles]
    columns = dict(zip(names, rows.values.T, strict=True))
    if (time_s := columns.pop("time", None)) is None:
        raise source.error("it has no column named time.", "Export it again, whole.")
    check_forwards(source, time_s, rows.lines)

    size = header_value(lines[:names_row], r"# Size:\s*(\w+)")
    feet: dict[Side, Foot | None] = {}
    calibrated = True
    for side in SIDES:
        layout, total_n = built_in_layout("moticon16"), columns.get(f"{side}_total_force")
        cells = [f"{side}_pressure_{cell}" for cell in layout.cells]
        if all(cell in columns for cell in cells):
            unit = header_value([titles[names.index(cells[0])]], r"\[(.*)\]")
            pressure_kpa = np.column_stack([columns.pop(cell) for cell in cells])
            pressure_kpa *= unit_factor(source, unit, KPA_PER_UNIT)
            area_mm2 = np.array(layout.area_mm2)
            if total_n is not None:
                area_mm2 *= _area_ratio(total_n, pressure_kpa @ area_mm2 / 1000)
            calibrated &= total_n is not None or size == _SIZE_OF_LAYOUT
            layout = replace(layout, area_mm2=tuple(area_mm2.round(1).tolist()))
            force_n = pressure_kpa * area_mm2 / 1000
        elif any(cell in columns for cell in cells):
            raise source.error(f"some of the {side} foot's 16 pressures are missing. Export all.")
        elif total_n is not None:
            layout, force_n = built_in_layout("one-zone"), total_n[:, None]
        else:
            continue
        feet[side] = timed_foot(source, time_s, force_n, rows.lines, layout)

    channels = {name: Channel(time_s, values) for name, values in columns.items()}
    rate_hz = rate_of(source, time_s)
    titled = {t: columns[name] for t, name in zip(titles, names, strict=True) if name in columns}
    recorded = {title: values for title, values in titled.items() if (np.abs(values) > 0).any()}
    imu, notes = read_imu(time_s, recorded, SIDES)
    return insole_contents(
        source,
        "moticon",
        len(time_s),
        rate_hz,
        feet,
        channels=channels,
        calibrated=calibrated,
        imu=imu,
    ).with_notes(tuple(notes))


def _area_ratio(vendor_n: Floats, size_7_n: Floats) -> float:
    """This insole's area over that of size 7, from the force that the vendor computed."""
    loaded = (vendor_n > _LOADED_N) & (size_7_n > 0)
    ratio = vendor_n[loaded].sum() / size_7_n[loaded].sum() if loaded.any() else 1.0
    return round(float(ratio), 3)
