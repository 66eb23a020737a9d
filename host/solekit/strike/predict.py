"""Foot strike angles for a recording, from its IMU or the host's floating-point model."""

from pathlib import Path

import pandas as pd

from solekit.formats import read_insole
from solekit.gait.angles import steps_with_angles
from solekit.gait.body_mass import in_newtons
from solekit.recordings import InsoleRecording
from solekit.strike.model import StrikeModel, load_model


def predict_steps(
    recording: InsoleRecording | str | Path,
    model: StrikeModel | str | Path,
    *,
    imu: bool = True,
    body_mass_kg: float | None = None,
) -> pd.DataFrame:
    """Find a recording's steps, and give each its foot strike angle.

    Args:
        recording: An insole's file, or what `read_insole` gave.
        model: A strike model, its file, or "starter".
        imu: Whether the recording's IMU gives the angle wherever it can, in place of the model.
        body_mass_kg: The runner's, from which a log of raw counts gets its forces.

    Returns:
        One row a step: `side`, `contact_time_s`, `stance_duration_s`, `quality`, the features,
        `fsa_deg` with its interval, `strike`, `novelty`, `unfamiliar` and `fsa_source`. Trust no
        angle whose step is `unfamiliar`. docs/steps.md defines the columns.
    """
    recording = read_insole(recording) if isinstance(recording, str | Path) else recording
    if body_mass_kg is not None:
        recording = in_newtons(recording, body_mass_kg)
    return steps_with_angles(
        recording if imu else recording.without_imu(),
        load_model(model) if isinstance(model, str | Path) else model,
    )
