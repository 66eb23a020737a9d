"""Foot strike angles for a recording, by the host's floating-point model."""

import pandas as pd

from solekit.errors import SolekitError
from solekit.recordings import InsoleRecording
from solekit.strike.classes import strike_class
from solekit.strike.model import StrikeModel
from solekit.strike.steps import detect_steps


def predict_steps(recording: InsoleRecording, model: StrikeModel) -> pd.DataFrame:
    """The table of `detect_steps`, with `fsa_deg` and `strike` for each step that has features."""
    require_zones(recording)
    about = model.about
    steps = detect_steps(recording, rate_hz=about.rate_hz, features=about.features)
    fsa_deg = model.regressor.predict(steps[list(about.feature_names)].to_numpy())[:, 0]
    return steps.assign(fsa_deg=fsa_deg, strike=strike_class(fsa_deg))


def require_zones(recording: InsoleRecording) -> None:
    """Refuse a recording from which no angle can come."""
    if not recording.calibrated:
        raise SolekitError(
            f"{recording.name} holds raw counts, and a model needs newtons. Calibrate the sensors."
        )
    for foot in recording.feet.values():
        if reason := foot.layout.why_no_zones:
            raise SolekitError(f"{recording.name} has another sensor layout than a model. {reason}")
