"""Kistler BioWare text export. It does not say where its plates lie, so it gives forces only."""

from collections.abc import Sequence

from solekit.files.fields import header_number, separator_of, split
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints
from solekit.formats.motion import side_named, triple
from solekit.formats.text.clock import checked_rate, even_times
from solekit.formats.text.header import cut_note, filled_lines, header_count, need_line, unit_factor
from solekit.formats.text.rows import Body, read_rows
from solekit.recordings import Channel, Floats, Plate, PlateRecording

SIGNATURE = "BioWare Version"
_NEWTONS_PER_UNIT = {"n": 1.0, "kn": 1000.0, "lb": 4.448222, "lbf": 4.448222}


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    start = need_line(source, lines, r"(abs |rel )?time \(s\)", "the row of column names")
    names_row, units_row, _ = filled_lines(source, lines, start, 3)
    separator = separator_of([lines[names_row]])
    names, units = split(lines[names_row], separator), split(lines[units_row], separator)
    devices = split(lines[need_line(source, lines, "Device:", "the devices")], separator)
    rates = split(lines[need_line(source, lines, r"Rate \(Hz\)", "the rate")], separator)
    rate_hz = checked_rate(source, header_number(source, "".join(rates[1:2]), "the rate"))
    if len(devices) != len(names):
        raise source.error("its Device line does not name every column. Export it again.")
    rows = read_rows(source, Body(units_row + 2, separator, len(names)))
    time_s = even_times(source, rows.values[:, 0], rows.lines, rate_hz)

    # Two plates may share a name, so a column that comes again also starts a new device.
    groups: list[tuple[str, dict[str, Floats]]] = []
    for index, (device, name) in list(enumerate(zip(devices, names, strict=True)))[1:]:
        if not groups or groups[-1][0] != device or name in groups[-1][1]:
            groups.append((device, {}))
        is_force = name in ("Fx", "Fy", "Fz")
        unit = "".join(units[index : index + 1])
        factor = unit_factor(source, unit, _NEWTONS_PER_UNIT) if is_force else 1.0
        groups[-1][1][name] = rows.values[:, index] * factor

    plates, channels = [], {}
    for device, columns in groups:
        if "Fz" in columns:
            unmeasured = columns["Fz"] * float("nan")
            force_n = triple({"Fx": unmeasured, "Fy": unmeasured} | columns, "F*")
            assert force_n is not None
            plates.append(Plate(device, force_n, side=side_named(device)))
        others = [name for name in columns if name not in ("Fx", "Fy", "Fz")]
        channels |= {f"{device} {name}": Channel(time_s, columns[name]) for name in others}
    if not plates:
        raise source.error("it has no vertical force. Export it again, with Fz.")
    recording = PlateRecording(source.name, rate_hz, time_s, tuple(plates), channels)
    cut = cut_note(header_count(lines[:start], r"Samples \(#\)"), len(time_s))
    return Contents("bioware", len(time_s), rate_hz, plates=recording).with_notes(cut)
