"""`solekit label`: from a trial's files to labelled steps in a data set."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from solekit.errors import SolekitError
from solekit.formats import read_plates
from solekit.gait.contacts import if_stood_on
from solekit.lab.collecting import add_recording
from solekit.lab.labelling import LabelledTrial, label_trial
from solekit.lab.sync import synchronise
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, PlatesOrPath, read_trial


def label(
    insole: InsoleOrPath | None = None,
    *,
    markers: MarkersOrPath,
    standing: MarkersOrPath,
    runner: str,
    output: str | Path,
    plates: PlatesOrPath | None = None,
    no_plates: bool = False,
    name: str | None = None,
    body_mass_kg: float | None = None,
    plate_rate_hz: float | None = None,
    **options: Any,
) -> LabelledTrial:
    """Label a trial, and add it to the data set `output` under `name`.

    `options` are those of `read_insole` and of `synchronise`.
    """
    clock = {key: options.pop(key, None) for key in ("offset_s", "drift_ppm", "trigger")}
    names = {side: options.pop(side, None) for side in ("left", "right")}
    feet = {"marker_names": names, "up": options.pop("up", None)}
    if insole is None and any(value is not None for value in clock.values()):
        raise SolekitError(
            "A virtual insole is on the lab's clock.", "Leave out the clock's options."
        )
    if plates and no_plates:
        raise SolekitError("Give either `plates` or `no_plates=True`.")
    plates = (
        read_plates(plates, rate_hz=plate_rate_hz) if isinstance(plates, str | Path) else plates
    )
    trial = read_trial(markers, plates, insole, **options)
    plates = None if no_plates else plates or if_stood_on(trial.plates)
    sync = trial.insole and synchronise(trial.insole, plates or trial.markers, **clock, **feet)
    worn = {"insole": trial.insole, "sync": sync, "layout": options.get("layout") or "two-zone"}
    labelled = label_trial(trial.markers, standing, plates=plates, **worn, **feet)
    recording = replace(labelled.recording, name=name or labelled.recording.name)
    add_recording(output, recording, labelled.labels, runner=runner, body_mass_kg=body_mass_kg)
    return replace(labelled, recording=recording)
