"""Choosing a reader by what a file holds, whatever it is called."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.files.source import Source
from solekit.formats import (
    bioware,
    c3d,
    insole_csv,
    lab_table,
    loadsol,
    moticon,
    opensim,
    pedar,
    qualisys,
    tekscan,
    vicon,
)
from solekit.formats.contents import Contents, Hints
from solekit.formats.description import description_for
from solekit.formats.impossible import without_impossible
from solekit.formats.text.clock import checked_rate
from solekit.formats.text.header import find_line
from solekit.formats.text.number_table import read_number_table
from solekit.layouts import Layout, load_layout
from solekit.progress import Progress, silent
from solekit.recordings import Foot, InsoleRecording, MarkerRecording, Origin, PlateRecording

_HEADER_LINES = 200
_RATE_TOLERANCE = 0.05
_MOTIVE = r"Format Version\W+\d.*Take Name"
# How our writers mark a Pedar, a Vicon, a TRC and a MOT file.
_SIMULATED = (
    r"sensor type:.*_simulated|(Devices|Trajectories)\W+simulated"
    r"|PathFileType.*\(simulated\)|Ground forces from simulated"
)
# A pattern that starts some line of a format's header, and that format's reader.
_TEXT_READERS = (
    (pedar.SIGNATURE, pedar.read),
    (loadsol.SIGNATURE, loadsol.read),
    (moticon.SIGNATURE, moticon.read),
    (tekscan.SIGNATURE, tekscan.read),
    (vicon.SIGNATURE, vicon.read),
    (qualisys.SIGNATURE, qualisys.read),
    (bioware.SIGNATURE, bioware.read),
    (opensim.TRC_SIGNATURE, opensim.read_trc),
    (opensim.MOT_SIGNATURE, opensim.read_mot),
)


def read_file(
    path: str | Path,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> Contents:
    """Read everything in a file of any known format, gzipped or not.

    Args:
        layout: Where the cells lie, if the file's format or its column names do not say.
        columns: For a plain table, a name for each column in turn, or pairs of `old=new`.
        rate_hz: For a plain table without usable times.
    """
    source = Source.open(path, progress=progress)
    description = description_for(source.path)
    hints = Hints(
        layout=load_layout(layout) if layout else description.layout,
        columns=columns.split(",") if isinstance(columns, str) else columns or (),
        rate_hz=None if rate_hz is None else checked_rate(source, rate_hz),
    )
    with source.within_memory():
        return _read_checked(source, hints, description.origin)


def read_insole(
    path: str | Path,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> InsoleRecording:
    """Read an insole recording.

    Args:
        path: A vendor's export, or a plain table.
        layout: Where the cells lie, if the file does not say: a built-in name, or a TOML file.
        columns: For a plain table, a name for each column in turn, or pairs of `old=new`.
        rate_hz: For a plain table without usable times.
        progress: Told how far the work has come.

    Returns:
        Each foot's times and the forces on its cells, in newtons if the file has a unit.
    """
    contents = read_file(path, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress)
    if contents.insole is None:
        raise lacking(path, contents, "insole recording")
    return contents.insole


def read_markers(path: str | Path, *, rate_hz: float | None = None) -> MarkerRecording:
    """Read motion capture from a C3D, Vicon CSV, Qualisys TSV or TRC file, or a plain table.

    Args:
        path: The file.
        rate_hz: For a plain table without usable times.

    Returns:
        The times, and each marker's positions in millimetres.
    """
    contents = read_file(path, rate_hz=rate_hz)
    if contents.markers is None:
        raise lacking(path, contents, "markers")
    return contents.markers


def read_plates(path: str | Path, *, rate_hz: float | None = None) -> PlateRecording:
    """Read force plates from a C3D, Vicon CSV, BioWare or MOT file, or a plain table.

    Args:
        path: The file.
        rate_hz: For a plain table without usable times.

    Returns:
        The times, and each plate's force and centre of pressure.
    """
    contents = read_file(path, rate_hz=rate_hz)
    if contents.plates is None:
        raise lacking(path, contents, "force plates")
    return contents.plates


def lacking(path: str | Path, contents: Contents, wanted: str) -> SolekitError:
    """The error for a file that was read well, but does not hold what is wanted of it."""
    held = " and ".join(sorted(contents.held)).replace("insole", "insoles")
    reason = f"It holds {held}: give the other device's file." if held else contents.advice
    return SolekitError(f"{path}: found no {wanted} in it. {reason}")


def _read_checked(source: Source, hints: Hints, folders_origin: Origin) -> Contents:
    contents, rate_hz = _read_by_content(source, hints), hints.rate_hz
    if rate_hz and contents.rate_hz and abs(rate_hz / contents.rate_hz - 1) > _RATE_TOLERANCE:
        raise source.error(
            f"its own times say {contents.rate_hz:g} Hz, not {rate_hz:g} Hz.",
            "Leave out `rate_hz` or, if the times are wrong, skip their column with `columns`.",
        )
    if contents.origin == "recorded":
        contents = contents.with_origin(folders_origin)
    if contents.plates:
        contents = contents.with_notes(tuple(_plate_dropouts(contents.plates)))
    if contents.insole is None:
        return contents
    feet = {side: _laid_out(source, foot, hints) for side, foot in contents.insole.feet.items()}
    return replace(contents, insole=without_impossible(source, replace(contents.insole, feet=feet)))


def _read_by_content(source: Source, hints: Hints) -> Contents:
    if c3d.recognises(source.start):
        return c3d.read(source)
    lines = source.head()[:_HEADER_LINES]
    for signature, read in _TEXT_READERS:
        if find_line(lines, signature) is not None:
            contents = read(source, lines, hints)
            simulated = find_line(lines, _SIMULATED) is not None
            return contents.with_origin("simulated") if simulated else contents

    if find_line(lines, _MOTIVE) is not None:
        raise source.error(
            "this is the CSV of OptiTrack's Motive, which solekit does not read.",
            "Export the take's markers from Motive as C3D or TRC.",
        )
    if hints.rate_hz is None and find_line(lines, lab_table.FUKUCHI_FORCES) is not None:
        hints = replace(hints, rate_hz=lab_table.FUKUCHI_RATE_HZ)
    table = read_number_table(source, hints)
    contents = insole_csv.read(source, table, hints)
    if not contents.insole:
        lab = lab_table.read_plates(source, table) or lab_table.read_markers(source, table)
        contents = lab or contents
    return contents.with_notes(table.notes)


def _plate_dropouts(recording: PlateRecording) -> Iterator[str]:
    for plate in recording.plates:
        if count := int(np.isnan(plate.vertical_n).sum()):
            yield f"{plate.name} lacks {count:,} samples. A contact that lacks any is left out."


def _laid_out(source: Source, foot: Foot, hints: Hints) -> Foot:
    """A vendor's cells, in the places that the user's layout gives them."""
    layout, cells = hints.layout, foot.layout.cells
    if layout is None or layout.name == foot.layout.name:
        return foot
    if set(layout.cells) != set(cells):
        raise source.error(
            f"its cells ({listed(cells)}) are not those of the layout '{layout.name}' "
            f"({listed(layout.cells)}). Leave out `layout`: this format says what it holds."
        )
    order = [cells.index(cell) for cell in layout.cells]
    return replace(foot, force_n=foot.force_n[:, order], layout=layout)
