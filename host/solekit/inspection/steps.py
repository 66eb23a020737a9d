"""The steps in a file of insoles or plates, with what their reader should know."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from solekit import strike
from solekit.formats.reading import lacking, read_file
from solekit.gait.steps import measure_plate_steps, measure_steps, summarise
from solekit.layouts import Layout
from solekit.progress import Progress, silent
from solekit.recordings import Origin


@dataclass(frozen=True, eq=False)
class Steps:
    table: pd.DataFrame
    origin: Origin
    notes: list[str]

    def summary(self) -> dict[str, Any]:
        return {**summarise(self.table), "origin": self.origin, "notes": self.notes}


def list_steps(
    recording: str | Path,
    model: str | Path | None = None,
    *,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> Steps:
    """Find and measure the steps in a file."""
    loaded = strike.load_model(model) if model else None
    held = read_file(recording, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress)
    progress("Finding steps", 0, 1)
    origin, notes = "recorded", []
    if insole := held.insole:
        table, origin = measure_steps(insole, loaded), insole.origin
        if origin != "recorded":
            notes.append(f"These steps are from a {origin} insole.")
        notes += filter(None, {foot.layout.why_no_zones for foot in insole.feet.values()})
        if not insole.calibrated:
            notes.append("Only times are given, as the cells have no unit. Newtons end in _n.")
    elif held.plates and not model:
        table = measure_plate_steps(held.plates)
    else:
        raise lacking(recording, held, "insole recording")
    if table.empty:
        notes.append("No whole step was found: 0.1 s above 50 N, with lift-off before and after.")
    return Steps(table, origin, notes)
