"""Foot strike angles for a recording's steps, from a model that was fitted elsewhere."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.detection import detect_steps
from solekit.gait.strike_classes import strike_class
from solekit.recordings import InsoleRecording

if TYPE_CHECKING:  # steps without angles need no model, which is slow to import
    from solekit.model_file import StoredModel

# The angle, half the width of its 90% interval, and a score that is above 1 for a step unlike
# the training data.
OUTPUTS = ("fsa_deg", "half_width_deg", "novelty")


def predict_steps(recording: InsoleRecording, model: "StoredModel[Any]") -> pd.DataFrame:
    """The table of `detect_steps`, and the columns of `with_angles`."""
    require_zones(recording)
    about = model.about
    steps = detect_steps(recording, rate_hz=about.rate_hz, features=about.features)
    outputs = model.regressor.predict(steps[list(about.feature_names)].to_numpy())
    return with_angles(steps.assign(**dict(zip(OUTPUTS, outputs.T, strict=True))))


def with_angles(steps: pd.DataFrame) -> pd.DataFrame:
    """A step table with a model's raw `OUTPUTS`, as users see it.

    It ends in `fsa_deg`, `strike`, the 90% interval `fsa_low_deg` to `fsa_high_deg`, `novelty`,
    and `unfamiliar`: whether the step is unlike the training data, or could not be measured.
    """
    fsa_deg, half_width_deg, novelty = steps[list(OUTPUTS)].to_numpy(float).T
    return steps.drop(columns=list(OUTPUTS)).assign(
        fsa_deg=fsa_deg,
        strike=strike_class(fsa_deg),
        fsa_low_deg=fsa_deg - half_width_deg,
        fsa_high_deg=fsa_deg + half_width_deg,
        novelty=novelty,
        unfamiliar=~(novelty <= 1),
    )


def require_zones(recording: InsoleRecording) -> None:
    """Refuse a recording from which no angle can come."""
    if not recording.calibrated:
        raise SolekitError(
            f"{recording.name} holds raw counts, and a model needs newtons. Calibrate the sensors."
        )
    for foot in recording.feet.values():
        if reason := foot.layout.why_no_zones:
            raise SolekitError(f"{recording.name} has another sensor layout than a model. {reason}")
