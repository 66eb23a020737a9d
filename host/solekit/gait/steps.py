"""One table of a recording's steps: the firmware's contacts, and all that is measured in them."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from solekit.formats import read_insole
from solekit.gait.angles import steps_with_angles, with_imu_interval
from solekit.gait.contacts import SHORTEST_CONTACT_S, plate_contacts, zeroed_plates
from solekit.gait.counts import on_nominal_scale
from solekit.gait.detection import detect_steps
from solekit.gait.feature_sets import feature_names
from solekit.gait.loading import COP_COLUMNS, FORCE_COLUMNS, loading
from solekit.gait.timing import SYMMETRY_OF, sound, symmetry, symmetry_pct, timing
from solekit.layouts import built_in_layout
from solekit.recordings import SIDES, Floats, Foot, InsoleRecording, PlateRecording
from solekit.signals import gaps

if TYPE_CHECKING:
    from solekit.model_file import StoredModel

_DECIMALS = {"_n_per_s": 0, "_n": 2, "_n_s": 2, "_pct": 2, "_min": 2, "_frac": 4, "_s": 6}
_MARKS = ["fault", "gait"]
_SUMMARISED = (
    "stance_duration_s",
    "flight_time_s",
    "cadence_steps_per_min",
    *FORCE_COLUMNS,
    "fsa_deg",
    "fsa_imu_deg",
)


def measure_steps(
    recording: InsoleRecording | str | Path, model: "StoredModel[Any] | None" = None
) -> pd.DataFrame:
    """One row a step, in time order, with the angles of an IMU and of a model, if any.

    docs/steps.md defines the columns. What cannot be known is NaN.
    """
    as_read = read_insole(recording) if isinstance(recording, str | Path) else recording
    recording = on_nominal_scale(as_read)
    if model is None:
        steps = with_imu_interval(detect_steps(recording))
    else:
        steps = steps_with_angles(as_read, model)
    feet = recording.feet
    loads = _loads([(foot, steps[steps["side"] == side]) for side, foot in feet.items()])
    dropouts_s = [
        gaps(f.time_s, f.total_n, longer_than_s=SHORTEST_CONTACT_S + 1 / recording.rate_hz)
        for f in feet.values()
    ]
    steps = _measured(steps, loads, dropouts_s)
    if not recording.calibrated:
        of_force = [
            *FORCE_COLUMNS,
            *COP_COLUMNS,
            *filter(None, map(SYMMETRY_OF.get, FORCE_COLUMNS)),
        ]
        steps[["baseline_n", *feature_names("moore"), *of_force]] = np.nan
    return steps


def measure_plate_steps(recording: PlateRecording) -> pd.DataFrame:
    """The table of `measure_steps` for force plates, with the `plate` that each step is on.

    `side` is known only where the file names it, and there are no zones to give features.
    """
    recording = zeroed_plates(recording)
    found = plate_contacts(recording).dropna().sort_values("start_s", ignore_index=True)
    plates = [recording.plates[index] for index in found["plate"]]
    steps = pd.DataFrame(
        {
            "side": pd.Series([plate.side for plate in plates], dtype=object),
            "contact_time_s": found["start_s"].round(6),
            "stance_duration_s": (found["end_s"] - found["start_s"]).round(6),
            "quality": "ok",
            "baseline_n": 0.0,
            **dict.fromkeys(feature_names("moore"), np.nan),
            "fault": "",
            "gait": "",
            "plate": [plate.name for plate in plates],
        }
    )
    one_zone = built_in_layout("one-zone")
    as_feet = [Foot(recording.time_s, p.vertical_n[:, None], one_zone) for p in recording.plates]
    loads = _loads([(foot, steps[found["plate"] == index]) for index, foot in enumerate(as_feet)])
    longer_than_s = 1.5 / recording.rate_hz  # any missing sample loses the contact that it is in
    dropouts_s = [gaps(f.time_s, f.total_n, longer_than_s=longer_than_s) for f in as_feet]
    return _measured(steps, loads, dropouts_s)


def summarise(steps: pd.DataFrame) -> dict[str, Any]:
    """Medians of the `sound` steps, in all and for each foot, and the symmetry of the feet's.

    The angles of unfamiliar steps are left out too.
    """
    whole = steps[sound(steps)]
    if "fsa_deg" in whole:
        whole = whole.assign(fsa_deg=whole["fsa_deg"].mask(whole["unfamiliar"]))
    whole = whole.set_index("side").filter(_SUMMARISED)
    medians = {side: whole[whole.index == side].median() for side in SIDES}
    asymmetry = symmetry_pct(*(medians[side][list(SYMMETRY_OF)] for side in SIDES))
    return {
        "steps": len(steps),
        "steps_with_gaps": int((steps["quality"] == "gap").sum()),
        "steps_left_out": len(steps) - len(whole),
        "median": _plain(whole.median()),
        **{side: _plain(medians[side]) for side in SIDES},
        "symmetry_pct": _plain(asymmetry),
    }


def _loads(parts: list[tuple[Foot, pd.DataFrame]]) -> pd.DataFrame:
    measured = [loading(foot, steps) for foot, steps in parts if len(steps)]
    none = pd.DataFrame(columns=[*FORCE_COLUMNS, *COP_COLUMNS], dtype=float)
    return pd.concat(measured) if measured else none


def _measured(
    steps: pd.DataFrame, loads: pd.DataFrame, dropouts_s: list[tuple[Floats, Floats]]
) -> pd.DataFrame:
    measured = steps.join(timing(steps, dropouts_s)).join(loads)
    measured = measured.join(symmetry(measured))
    added = measured.columns.difference(steps.columns)
    measured = measured[[*measured.columns.drop(_MARKS), *_MARKS]]
    return measured.round(
        {name: next(n for unit, n in _DECIMALS.items() if name.endswith(unit)) for name in added}
    )


def _plain(numbers: pd.Series) -> dict[str, float | None]:
    return {str(k): round(float(v), 4) if np.isfinite(v) else None for k, v in numbers.items()}
