"""Foot strike angles for a recording, by the host's floating-point model."""

from pathlib import Path

import pandas as pd

from solekit.formats import read_insole
from solekit.gait.angles import steps_with_angles
from solekit.recordings import InsoleRecording
from solekit.strike.model import StrikeModel, load_model


def predict_steps(
    recording: InsoleRecording | str | Path, model: StrikeModel | str | Path
) -> pd.DataFrame:
    """Find a recording's steps, and give each its foot strike angle.

    Args:
        recording: An insole's file, or what `read_insole` gave.
        model: A strike model, its file, or "starter".

    Returns:
        One row a step: `side`, `contact_time_s`, `stance_duration_s`, `quality`, the features,
        `fsa_deg` with its interval, `strike`, `novelty` and `unfamiliar`. Trust no angle whose
        step is `unfamiliar`. docs/steps.md defines the columns.
    """
    return steps_with_angles(
        read_insole(recording) if isinstance(recording, str | Path) else recording,
        load_model(model) if isinstance(model, str | Path) else model,
    )
