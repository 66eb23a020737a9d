"""The steps in a file of insoles or plates, with what their reader should know."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from solekit import strike
from solekit.cropping import cropped
from solekit.errors import SolekitError
from solekit.formats.reading import lacking, read_file
from solekit.gait.angles import PRESSURE, model_caveat, why_no_model
from solekit.gait.body_mass import FROM_BODY_MASS, in_newtons
from solekit.gait.contacts import zeroed_plates
from solekit.gait.notes import recording_notes, step_notes
from solekit.gait.steps import measure_plate_steps, measure_steps, summarise
from solekit.layouts import Layout
from solekit.progress import Progress, silent
from solekit.recordings import InsoleRecording, Origin, PlateRecording


@dataclass(frozen=True, eq=False)
class Steps:
    """What `solekit steps` prints."""

    table: pd.DataFrame
    """One row a step, in time order. docs/steps.md defines the columns."""
    origin: Origin
    notes: list[str]
    """What was left out or repaired, and the model's caveat."""

    def summary(self) -> dict[str, Any]:
        """Medians and symmetry of the sound steps, with the origin and the notes."""
        return {**summarise(self.table), "origin": self.origin, "notes": self.notes}


def list_steps(
    recording: InsoleRecording | PlateRecording | str | Path,
    model: "strike.StrikeModel | str | Path | None" = None,
    *,
    imu: bool = True,
    body_mass_kg: float | None = None,
    from_s: float | None = None,
    to_s: float | None = None,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    progress: Progress = silent,
) -> Steps:
    """Find the steps on insoles or force plates, and measure their timing, load and symmetry.

    Args:
        recording: A file in any known format, or what was read from one.
        model: A strike model, its file, or "starter", to add each step's foot strike angle.
        imu: Whether to measure the angle with the recording's IMU, where it has one.
        body_mass_kg: The runner's, from which a log of raw counts gets forces and angles.
        from_s: Start at this time, on the recording's clock. A step that it cuts is left out.
        to_s: End at this time, likewise.
        layout: Where the cells lie, if the file does not say.
        columns: For a plain table, a name for each column in turn, or pairs of `old=new`.
        rate_hz: For a plain table without usable times.
        progress: Told how far the work has come.

    Returns:
        The `table` of steps, its `summary()`, and the `notes` to show beside either.
    """
    model = strike.load_model(model) if isinstance(model, str | Path) else model
    if isinstance(path := recording, str | Path):
        held = read_file(path, layout=layout, columns=columns, rate_hz=rate_hz, progress=progress)
        if not (usable := held.insole or (None if model else held.plates)):
            raise lacking(path, held, "insole recording")
        recording = usable
    progress("Finding steps", 0, 1)
    notes, estimated = [], False
    if isinstance(recording, PlateRecording):
        if model:
            raise SolekitError("Force plates give no foot strike angle.", "Leave out `model`.")
        table = measure_plate_steps(cropped(zeroed_plates(recording), from_s, to_s))
        device, notes = "force plate", list(recording.notes)
    else:
        assert isinstance(recording, InsoleRecording)
        insole, device = cropped(recording, from_s, to_s), "insole"
        insole = insole if imu else insole.without_imu()
        if body_mass_kg is not None:
            estimated, insole = not insole.calibrated, in_newtons(insole, body_mass_kg)
        table = measure_steps(insole, model)
        notes += recording_notes(insole) + step_notes(table)
        notes += filter(None, {foot.layout.why_no_zones for foot in insole.feet.values()})
        if not insole.calibrated:
            given = "times and the IMU's angles" if insole.imu else "times"
            notes.append(
                f"Only {given} are given, as the cells have no unit. Newtons end in _n, and "
                "--body-mass estimates them."
            )
        if model and (reason := why_no_model(insole, model)):
            notes.append(f"The model gives no angles. {reason}")
    if recording.origin != "recorded":
        notes.insert(0, f"These steps are from a {recording.origin} {device}.")
    if model:  # a saved table must tell `report` what these notes do
        caveat = model_caveat(table, model) or ""
        table["model"], table["origin"] = model.hash, recording.origin
        saved = f"{FROM_BODY_MASS} {caveat}".strip() if estimated else caveat
        table["caveat"] = np.where(table["fsa_source"] == PRESSURE, saved, "")
        notes += filter(None, [caveat])
    if table.empty:
        notes.append("No whole step was found: 0.1 s above 50 N, with lift-off before and after.")
    return Steps(table, recording.origin, notes)
