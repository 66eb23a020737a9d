"""OpenSim's text files: markers in TRC, and ground forces in MOT or STO."""

from collections.abc import Sequence

import numpy as np

from solekit.files.fields import header_number, separator_of, split
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints
from solekit.formats.motion import Load, distinct, marker_positions, plates_of, triple
from solekit.formats.text.clock import check_forwards, checked_rate, even_times, rate_of
from solekit.formats.text.header import (
    MM_PER_UNIT,
    cut_note,
    filled_lines,
    header_count,
    need_line,
    unit_factor,
)
from solekit.formats.text.rows import Body, read_rows
from solekit.recordings import Channel, MarkerRecording, PlateRecording

TRC_SIGNATURE = "PathFileType"
MOT_SIGNATURE = "endheader"


def read_trc(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    start = need_line(source, lines, "DataRate", "DataRate")
    keys_row, values_row, names_row, axes_row = filled_lines(source, lines, start, 4)
    separator = separator_of([lines[keys_row]])
    keys = split(lines[keys_row].lower(), separator)
    header = dict(zip(keys, split(lines[values_row], separator), strict=False))
    rate_hz = checked_rate(source, header_number(source, header.get("datarate"), "DataRate"))
    mm_per_unit = unit_factor(source, header.get("units"), MM_PER_UNIT)
    names = [name for name in split(lines[names_row], separator)[2:] if name]

    # NumFrames is often wrong, so the rows alone count.
    rows = read_rows(source, Body(axes_row + 2, separator, 2 + 3 * len(names), ragged=True))
    time_s = even_times(source, rows.values[:, 1], rows.lines, rate_hz)
    positions_mm = marker_positions(source, names, rows.values[:, 2:] * mm_per_unit)
    markers = MarkerRecording(source.name, rate_hz, time_s, positions_mm)
    return Contents("trc", len(time_s), rate_hz, markers=markers)


def read_mot(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    end = need_line(source, lines, "endheader", "endheader")
    names_row, _ = filled_lines(source, lines, end + 1, 2)
    separator = separator_of([lines[names_row]])
    names = distinct(split(lines[names_row], separator))
    rows = read_rows(source, Body(names_row + 2, separator, len(names)))
    stamps_s, *others = rows.values.T
    check_forwards(source, stamps_s, rows.lines)
    rate_hz = rate_of(source, stamps_s)
    columns = {name.lower(): values for name, values in zip(names[1:], others, strict=True)}

    loads, taken = [], set()
    for name in (name[:-3] for name in names if name.lower().endswith("_vx")):
        stem = name.lower()
        torque = stem.replace("force", "torque") + "_*"
        force_n, cop_m = triple(columns, f"{stem}_v*"), triple(columns, f"{stem}_p*")
        torque_nm = triple(columns, torque)
        if force_n is not None:
            cop_mm = None if cop_m is None else cop_m * 1000
            loads.append(
                Load(name, force_n, cop_mm, None if torque_nm is None else torque_nm * 1e3)
            )
            patterns = (f"{stem}_v*", f"{stem}_p*", torque)
            taken |= {pattern.replace("*", axis) for pattern in patterns for axis in "xyz"}
    if not loads:
        advice = "It holds no ground forces, whose columns end in _vx, _vy and _vz."
        return Contents("mot", len(stamps_s), rate_hz, unnamed=columns, advice=advice)

    time_s = even_times(source, np.ascontiguousarray(stamps_s), rows.lines, rate_hz)
    channels = {name: Channel(time_s, columns[name]) for name in columns if name not in taken}
    plates = PlateRecording(
        source.name, rate_hz, time_s, plates_of(loads, usual_up_axis=1), channels
    )
    cut = cut_note(header_count(lines[:end], "(?:nRows|datarows)"), len(time_s))
    return Contents("mot", len(time_s), rate_hz, plates=plates).with_notes(cut)
