"""Foot strike angles for a recording's steps, from a model that was fitted elsewhere."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from solekit.cropping import cropped
from solekit.errors import SolekitError
from solekit.gait.detection import detect_steps, firmware_steps
from solekit.gait.feature_sets import OUTPUTS
from solekit.gait.strike_classes import strike_class
from solekit.recordings import InsoleRecording

if TYPE_CHECKING:  # steps without angles need no model, which is slow to import
    from solekit.model_file import StoredModel


# Features are timed from a contact at 50 N, which comes later in a light runner's step.
_LIGHT_PEAK_N, _USUAL_PEAK_N = 1000.0, 1600.0
_LARGEST_GAIN = 8.0
_TOLERATED_SHIFT_DEG = 1.5
_SAMPLE_S = 60.0  # of a recording, on which that shift is measured


def steps_with_angles(recording: InsoleRecording, model: "StoredModel[Any]") -> pd.DataFrame:
    """The table of `detect_steps`, and the columns of `with_angles`."""
    steps = _predicted(detect_steps, recording, model)
    if not model.about.adaptations:  # an adapted model has seen this runner or this insole
        shift_deg = _shift_by_lightness_deg(recording, steps, model)
        if shift_deg > _TOLERATED_SHIFT_DEG:
            steps["novelty"] = steps["novelty"].clip(lower=shift_deg / _TOLERATED_SHIFT_DEG)
    return with_angles(steps)


def firmware_angles(recording: InsoleRecording, model: "StoredModel[Any]") -> pd.DataFrame:
    """The same for the `firmware_steps`: what a board must give, fault or no fault."""
    return with_angles(_predicted(firmware_steps, recording, model))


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


def peak_force_n(recording: InsoleRecording) -> float:
    """The highest force on either foot above its lowest, which may be a preload."""
    totals_n = (foot.total_n for foot in recording.feet.values())
    return max(float(np.nanmax(total_n) - np.nanmin(total_n)) for total_n in totals_n)


def _predicted(
    find_steps: Callable[..., pd.DataFrame], recording: InsoleRecording, model: "StoredModel[Any]"
) -> pd.DataFrame:
    require_zones(recording)
    about = model.about
    steps = find_steps(recording, rate_hz=about.rate_hz, features=about.features)
    outputs = model.regressor.predict(steps[list(about.feature_names)].to_numpy())
    return steps.assign(**dict(zip(OUTPUTS, outputs.T, strict=True)))


def _shift_by_lightness_deg(
    recording: InsoleRecording, steps: pd.DataFrame, model: "StoredModel[Any]"
) -> float:
    """How far the mean angle would move if a light runner's forces were an adult's.

    It is 0 for a runner who is not light, or no lighter than some that the model was trained on.
    """
    familiar = steps[steps["novelty"] <= 1]
    if familiar.empty:
        return 0.0
    from_s = familiar["contact_time_s"].iloc[0] - 1
    sample = cropped(recording, from_s, from_s + _SAMPLE_S)
    peak_n = peak_force_n(sample)
    if peak_n >= min(_LIGHT_PEAK_N, 0.85 * (model.about.lightest_peak_n or np.inf)):
        return 0.0
    gain = min(_USUAL_PEAK_N / peak_n, _LARGEST_GAIN)
    feet = {side: replace(foot, force_n=foot.force_n * gain) for side, foot in sample.feet.items()}
    light, heavy = (
        _predicted(firmware_steps, each, model)["fsa_deg"].mean()
        for each in (sample, replace(sample, feet=feet))
    )
    return abs(heavy - light)
