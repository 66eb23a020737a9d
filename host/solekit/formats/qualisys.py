"""Qualisys Track Manager's TSV export of 3D markers."""

from collections.abc import Sequence

import numpy as np

from solekit.files.fields import header_number, is_number, separator_of, split
from solekit.files.names import listed
from solekit.files.source import Source
from solekit.formats.contents import Contents, Hints
from solekit.formats.motion import marker_positions
from solekit.formats.text.clock import checked_rate, even_times
from solekit.formats.text.header import cut_note, filled_lines, find_line, header_count
from solekit.formats.text.rows import Body, read_rows
from solekit.recordings import MarkerRecording

SIGNATURE = "NO_OF_FRAMES|NO_OF_SAMPLES"


def read(source: Source, lines: Sequence[str], hints: Hints) -> Contents:
    names_row = find_line(lines, "MARKER_NAMES")
    if names_row is None:
        raise source.error("this Qualisys file holds no 3D markers. For plates, export a C3D.")
    separator = separator_of([lines[names_row]])
    header = {
        row[0].upper(): row[1] for line in lines[:names_row] if (row := split(line, separator))[1:]
    }
    rate_hz = checked_rate(source, header_number(source, header.get("FREQUENCY"), "FREQUENCY"))
    names = split(lines[names_row], separator)[1:]

    first, titles = names_row, ["MARKER_NAMES"]
    while not _starts_with_data(row := split(lines[first], separator)):
        titles = row
        (first,) = filled_lines(source, lines, first + 1, 1)
    titles = [title.upper() for title in titles]
    if any(title.endswith(" X") for title in titles[1:]) and titles[0] != "MARKER_NAMES":
        needed = [f"{name} {axis}".upper() for name in names for axis in "XYZ"]
        if missing := [title for title in needed if title not in titles]:
            raise source.error(f"the column {listed(missing)} is missing. Export it again, whole.")
        timing = [titles.index("FRAME")] if "FRAME" in titles else []
        wanted, width = timing + [titles.index(title) for title in needed], len(titles)
    else:
        # Without a row of titles, only the width tells whether Frame and Time come first.
        timing = [0] if lines[first].count(separator) > 3 * len(names) else []
        width = 2 * len(timing) + 3 * len(names)
        wanted = timing + list(range(2 * len(timing), width))

    rows = read_rows(source, Body(first + 1, separator, width), columns=wanted)
    if timing:
        # Its Time starts at 0 or at one frame, by version. The trial's C3D always starts at 0.
        time_s = even_times(source, (rows.values[:, 0] - 1) / rate_hz, rows.lines, rate_hz)
    else:
        time_s = (rows.lines - rows.lines[0]) / rate_hz  # a frame with no marker is an empty row
        if not np.all(np.diff(rows.lines) == 1):
            raise source.error("it has empty rows and no times. Export it with its time data.")
    positions_mm = marker_positions(source, names, rows.values[:, len(timing) :])
    markers = MarkerRecording(source.name, rate_hz, time_s, positions_mm)
    cut = cut_note(header_count(lines[:names_row], "NO_OF_FRAMES"), len(time_s))
    return Contents("qualisys", len(time_s), rate_hz, markers=markers).with_notes(cut)


def _starts_with_data(row: Sequence[str]) -> bool:
    return bool(row) and (is_number(row[0]) or row[0].upper() in ("", "NULL"))
