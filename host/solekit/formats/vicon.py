"""Vicon Nexus CSV: a section for the devices, one for the trajectories, and maybe more."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.files.fields import header_number, separator_of, split
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints
from solekit.formats.motion import Load, distinct, marker_positions, plates_of, triple
from solekit.formats.text.clock import checked_rate, even_times
from solekit.formats.text.header import MM_PER_UNIT, unit_factor
from solekit.formats.text.rows import Body, Rows, read_rows
from solekit.recordings import Channel, Floats, MarkerRecording, PlateRecording

SIGNATURE = r"Frame\W+Sub Frame"
# A title, a rate, and rows of names, components and units.
_SECTION = re.compile(
    r'^"?(?P<title>[^\W\d][\w ]*+).*+\n"?(?P<rate>\d+(?:\.\d+)?).*+\n(?P<names>.*+)\n'
    r'(?P<components>"?Frame\W+Sub Frame.*)\n(?P<units>.*)\n',
    re.MULTILINE | re.IGNORECASE,
)


@dataclass(frozen=True, eq=False)
class _Section:
    rate_hz: float
    names: list[str]
    """For each column after Frame and Sub Frame, as are `components` and `units`."""
    components: list[str]
    units: list[str]
    rows: Rows


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    text = source.text()
    headers = list(_SECTION.finditer(text))
    if len(headers) != len(re.findall(r"(?i)\n\W?Frame\W+Sub Frame", text)):
        raise source.error("a section lacks its title, rate, names or units. Export it again.")
    ends = [header.start() for header in headers[1:]] + [len(text)]
    sections = {
        title: _section(source, header, end)
        for header, end in zip(headers, ends, strict=False)
        if (title := header["title"].strip().lower()) in ("devices", "trajectories")
    }
    devices, trajectories = sections.get("devices"), sections.get("trajectories")
    plates, channels = _devices(source, devices) if devices else (None, {})
    if trajectories:
        markers = _markers(source, trajectories, {} if plates else channels)
        return Contents("vicon", len(markers.time_s), markers.rate_hz, None, markers, plates)
    if devices is None:
        raise source.error("it has no Devices or Trajectories section. Export those.")
    unnamed = {} if plates else {name: channel.values for name, channel in channels.items()}
    frames, advice = len(devices.rows.lines), "It holds neither force plates nor markers."
    return Contents("vicon", frames, devices.rate_hz, plates=plates, unnamed=unnamed, advice=advice)


def write_vicon(path: Path, markers: MarkerRecording, plates: PlateRecording | None = None) -> None:
    """Write markers, and plates with a whole number of samples a frame and no offset.

    The format has no place for a plate's corners, nor for a moment without a load.
    """
    mark = "" if markers.origin == "recorded" else f",{markers.origin}"
    sections = []
    if plates:
        columns = [
            column
            for number, plate in enumerate(plates.plates, start=1)
            for column in (
                (f"Plate {number} - Force", "Fx,Fy,Fz", "N", plate.force_n),
                (f"Plate {number} - CoP", "Cx,Cy,Cz", "mm", np.nan_to_num(plate.cop_mm)),
            )
        ]
        sub_frames = round(plates.rate_hz / markers.rate_hz)
        sections.append(_section_text(f"Devices{mark}", plates.rate_hz, sub_frames, columns))
    columns = [(name, "X,Y,Z", "mm", xyz_mm) for name, xyz_mm in markers.positions_mm.items()]
    sections.append(_section_text(f"Trajectories{mark}", markers.rate_hz, 1, columns))
    path.write_text("\n".join(sections), encoding="utf-8", newline="\n")


def _section_text(
    title: str, rate_hz: float, sub_frames: int, columns: Sequence[tuple[str, str, str, Floats]]
) -> str:
    """`columns` has a name, three components, a unit, and samples x 3."""
    names, components, units, values = zip(*columns, strict=True)
    frame, sub_frame = np.divmod(np.arange(len(values[0])), sub_frames)
    header = [
        title,
        f"{rate_hz:g}",
        ",," + ",,,".join(names),
        "Frame,Sub Frame," + ",".join(components),
        ",," + ",".join(unit for unit in units for _ in "xyz"),
    ]
    rows = pd.DataFrame(np.hstack(values).round(3), index=[frame + 1, sub_frame])
    return "\n".join([*header, rows.to_csv(header=False, lineterminator="\n")])


def _section(source: Source, header: re.Match[str], end: int) -> _Section:
    separator = separator_of([header["components"]])
    components = [
        name.capitalize() if re.fullmatch("[fmc][xyz]", name.lower()) else name
        for name in split(header["components"], separator)[2:]
    ]
    names, units = (
        (split(header[row], separator)[2:] + [""] * len(components))[: len(components)]
        for row in ("names", "units")
    )
    for index in range(1, len(names)):  # a name stands above its first component only
        names[index] = names[index] or names[index - 1]
    first_line = header.string.count("\n", 0, header.end()) + 1
    body = Body(first_line, separator, 2 + len(components), ragged=True)
    rows = read_rows(source, body, blocks=[header.string[header.end() : end]])
    rate_hz = checked_rate(source, header_number(source, header["rate"], "the rate"))
    return _Section(rate_hz, names, components, units, rows)


def _times(source: Source, section: _Section) -> Floats:
    frame, sub_frame = section.rows.values[:, :2].T
    sample = (frame - 1) * (np.nanmax(sub_frame) + 1) + sub_frame
    return even_times(source, sample / section.rate_hz, section.rows.lines, section.rate_hz)


def _markers(source: Source, section: _Section, channels: dict[str, Channel]) -> MarkerRecording:
    # Velocities and accelerations, if they were exported, have the components X' and X''.
    starts = [index for index, name in enumerate(section.components[:-2]) if name.upper() == "X"]
    xyz = section.rows.values[:, [2 + start + axis for start in starts for axis in range(3)]]
    mm_per_unit = unit_factor(source, section.units[starts[0]], MM_PER_UNIT) if starts else 1
    positions_mm = marker_positions(source, [section.names[i] for i in starts], xyz * mm_per_unit)
    time_s = _times(source, section)
    return MarkerRecording(source.name, section.rate_hz, time_s, positions_mm, channels)


def _devices(source: Source, section: _Section) -> tuple[PlateRecording | None, dict[str, Channel]]:
    time_s = _times(source, section)
    devices = [name.rpartition(" - ")[0] or name for name in section.names]
    titles = distinct([f"{d} {c}" for d, c in zip(devices, section.components, strict=True)])
    columns = dict(zip(titles, section.rows.values[:, 2:].T, strict=True))
    loads, taken = [], set()
    for device in dict.fromkeys(devices):
        force_n, cop = triple(columns, f"{device} F*"), triple(columns, f"{device} C*")
        if force_n is None:
            continue
        if cop is not None:
            cop *= unit_factor(source, section.units[titles.index(f"{device} Cx")], MM_PER_UNIT)
        taken |= {f"{device} {kind}{axis}" for kind in "FMC" for axis in "xyz"}
        if "combined" not in device.lower():  # Nexus can add the sum of all plates
            loads.append(Load(device, force_n, cop))
    channels = {name: Channel(time_s, columns[name]) for name in titles if name not in taken}
    if not loads:
        return None, channels
    plates = plates_of(loads, usual_up_axis=2)
    return PlateRecording(source.name, section.rate_hz, time_s, plates, channels), channels
