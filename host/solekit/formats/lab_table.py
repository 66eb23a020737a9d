"""Markers or plates as a plain table, as in the public running data of Fukuchi et al. (2017)."""

import re

import numpy as np

from solekit.files.source import Source
from solekit.formats.contents import Contents
from solekit.formats.imu_columns import imu_columns
from solekit.formats.motion import Load, marker_positions, plates_of, triple
from solekit.formats.text.clock import even_times
from solekit.formats.text.number_table import NumberTable
from solekit.recordings import Channel, Floats, MarkerRecording, PlateRecording

_FUKUCHI_COLUMNS = ("Time", "Fx", "Fy", "Fz", "COPx", "COPy", "COPz", "Ty")
# That data set's force files count samples instead of time. Its paper gives the rate.
FUKUCHI_FORCES = "".join(rf"(?=.*\b{name}\b)" for name in _FUKUCHI_COLUMNS)
FUKUCHI_RATE_HZ = 300.0

_AXES_OF_AN_IMU = 6
_LARGEST_METRES = 30  # no lab is so long, and no body so few millimetres tall


def read_plates(source: Source, table: NumberTable) -> Contents | None:
    """Columns `Fx Fy Fz`, and `COPx COPy COPz` if known, numbered if there are several plates."""
    spelling = {re.sub(r"[\W_]|\(.*\)|\[.*\]", "", name).lower(): name for name in table.columns}
    columns = {plain: table.columns[name] for plain, name in spelling.items()}
    loads, taken = [], set()
    for found in filter(None, (re.fullmatch(r"(left|right|[lr]?)fx(\d*)", c) for c in columns)):
        side, number = found.groups()
        force_n, cop = (triple(columns, f"{side}{kind}*{number}") for kind in ("f", "cop"))
        if force_n is not None:
            name = f"{side} plate {number}".strip()
            loads.append(Load(name, force_n, None if cop is None else _in_mm(cop)))
            taken |= {f"{side}{kind}{axis}{number}" for kind in ("f", "cop") for axis in "xyz"}
    if not loads or table.time_s is None or table.rate_hz is None:
        return None
    time_s = even_times(source, table.time_s, table.lines, table.rate_hz)
    channels = {spelling[c]: Channel(time_s, columns[c]) for c in columns if c not in taken}
    plates = plates_of(loads, usual_up_axis=2)
    recording = PlateRecording(source.name, table.rate_hz, time_s, plates, channels)
    return Contents("plate table", len(time_s), table.rate_hz, plates=recording)


def read_markers(source: Source, table: NumberTable) -> Contents | None:
    """Columns such as `HeelX HeelY HeelZ` or `heel_z heel_y heel_x`, and hardly any others."""
    titles = list(table.columns)
    parts = [re.fullmatch(r"(.+?)[\W_]*([XYZ])(?:[\W_]+m?m\W*)?", t, re.IGNORECASE) for t in titles]
    if len(imu_columns(titles, ())) >= _AXES_OF_AN_IMU:
        return None
    by_marker: dict[str, dict[str, re.Match[str]]] = {}
    for part in parts:
        if part:
            by_marker.setdefault(part[1].casefold(), {})[part[2].upper()] = part
    whole = [axes for axes in by_marker.values() if len(axes) == 3]
    names = [axes["X"][1] for axes in whole]
    mostly_markers = len(names) >= 2 and len(titles) - 3 * len(names) < len(names)
    if not mostly_markers or table.time_s is None or table.rate_hz is None:
        return None
    taken = [axes[axis][0] for axes in whole for axis in "XYZ"]
    xyz_mm = _in_mm(np.column_stack([table.columns[title] for title in taken]))
    time_s = even_times(source, table.time_s, table.lines, table.rate_hz)
    channels = {t: Channel(time_s, table.columns[t]) for t in titles if t not in taken}
    positions_mm = marker_positions(source, names, xyz_mm)
    markers = MarkerRecording(source.name, table.rate_hz, time_s, positions_mm, channels)
    return Contents("marker table", len(time_s), table.rate_hz, markers=markers)


def _in_mm(positions: Floats) -> Floats:
    sizes = np.abs(positions[np.isfinite(positions) & (positions != 0)])
    in_metres = len(sizes) and np.quantile(sizes, 0.75) < _LARGEST_METRES
    return positions * 1000 if in_metres else positions
