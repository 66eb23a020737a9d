"""Choosing a reader by what a file holds, whatever it is called."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from solekit.errors import SolekitError
from solekit.formats import insole_csv
from solekit.formats.clock import checked_rate
from solekit.formats.contents import Contents, Hints
from solekit.formats.description import description_for
from solekit.formats.source import Source
from solekit.formats.table import read_table
from solekit.layouts import Layout, load_layout
from solekit.progress import Progress, silent
from solekit.recordings import InsoleRecording


def read_file(
    path: str | Path,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> Contents:
    source = Source.open(path, progress=progress)
    description = description_for(source.path)
    hints = Hints(
        layout=load_layout(layout) if layout else description.layout,
        columns=columns.split(",") if isinstance(columns, str) else columns or (),
        rate_hz=None if rate_hz is None else checked_rate(source, rate_hz),
    )
    contents = insole_csv.read(source, read_table(source, hints), hints)
    if contents.insole:
        return replace(contents, insole=replace(contents.insole, origin=description.origin))
    return contents


def read_insole(
    path: str | Path,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> InsoleRecording:
    contents = read_file(path, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress)
    if contents.insole is None:
        raise SolekitError(f"{path}: {contents.advice}")
    return contents.insole
