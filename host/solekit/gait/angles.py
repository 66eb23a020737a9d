"""Foot strike angles for a recording's steps, from its IMU and from a model fitted elsewhere."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from solekit.cropping import cropped
from solekit.errors import SolekitError
from solekit.gait.counts import on_nominal_scale
from solekit.gait.detection import IMU_COLUMNS, detect_steps, firmware_steps
from solekit.gait.feature_sets import OUTPUTS, feature_names, landing_share_in, lowest_deg
from solekit.gait.gaits import OTHER_GAITS, RUNNING
from solekit.gait.streams import require_rate
from solekit.gait.strike_classes import strike_class
from solekit.recordings import InsoleRecording

if TYPE_CHECKING:  # steps without angles need no model, which is slow to import
    from solekit.model_file import StoredModel

IMU, PRESSURE = "imu", "pressure"  # an angle's `fsa_source`
_STEPS_OF_A_RUN = 20  # a brisk walk may have a few that pass for running

# Features are timed from a contact at 50 N, which comes later in a light runner's step.
_LIGHT_PEAK_N, _USUAL_PEAK_N = 1000.0, 1600.0
_LARGEST_GAIN = 8.0
_TOLERATED_SHIFT_DEG = 1.5
_SAMPLE_S = 60.0  # of a recording, on which that shift is measured


def steps_with_angles(recording: InsoleRecording, model: "StoredModel[Any]") -> pd.DataFrame:
    """The table of `detect_steps`, and the columns of `with_best_angles`.

    A recording that the model cannot take is refused, unless its IMU gives angles.
    """
    if recording.imu and why_no_model(recording, model):
        steps = detect_steps(on_nominal_scale(recording))
        if steps["fsa_imu_deg"].notna().any():
            if not recording.calibrated:
                steps[["baseline_n", *feature_names("moore")]] = np.nan
            return with_best_angles(steps.assign(**dict.fromkeys(OUTPUTS, np.nan)))
    steps = _predicted(detect_steps, recording, model)
    if not model.about.adaptations:  # an adapted model has seen this runner or this insole
        shift_deg = _shift_by_lightness_deg(recording.without_imu(), steps, model)
        if shift_deg > _TOLERATED_SHIFT_DEG:
            steps["novelty"] = steps["novelty"].clip(lower=shift_deg / _TOLERATED_SHIFT_DEG)
    return with_best_angles(steps, knows_walking=model.about.knows_walking)


def firmware_angles(recording: InsoleRecording, model: "StoredModel[Any]") -> pd.DataFrame:
    """`firmware_steps` and `with_angles`: what a board must give, fault or no fault."""
    return with_angles(_predicted(firmware_steps, recording, model))


def with_angles(steps: pd.DataFrame, by_imu: np.ndarray | bool = False) -> pd.DataFrame:
    """A step table with a model's raw `OUTPUTS`, as users see it.

    It ends in `fsa_deg`, `strike`, the 90% interval `fsa_low_deg` to `fsa_high_deg`, `novelty`,
    and `unfamiliar`: whether the step is unlike the training data, or could not be measured.
    Where the heel stays up, the interval reaches far down, unless the angle is `by_imu`.
    """
    fsa_deg, half_width_deg, novelty = steps[list(OUTPUTS)].to_numpy(float).T
    low_deg = fsa_deg - half_width_deg
    if name := landing_share_in(steps.columns):
        low_deg = np.where(by_imu, low_deg, lowest_deg(low_deg, steps[name].to_numpy()))
    return steps.drop(columns=list(OUTPUTS)).assign(
        fsa_deg=fsa_deg,
        strike=strike_class(fsa_deg),
        fsa_low_deg=low_deg,
        fsa_high_deg=fsa_deg + half_width_deg,
        novelty=novelty,
        unfamiliar=~(novelty <= 1),
    )


def with_best_angles(steps: pd.DataFrame, *, knows_walking: bool = False) -> pd.DataFrame:
    """`with_angles`, with the IMU's angle in place of the model's wherever it has one.

    `fsa_source` says which it is. An IMU measures the angle, so no step is novel to it. A
    model's angle is `unfamiliar` in any gait but running, unless it `knows_walking`. So is
    the IMU's in a run, where a walk to warm up must join neither the mean nor the baseline.
    """
    source = np.where(steps["fsa_deg"].isna(), "", PRESSURE)
    if "fsa_imu_deg" in steps:
        seen = steps["fsa_imu_deg"].notna().to_numpy()
        measured = steps[list(IMU_COLUMNS)].assign(novelty=0.0).to_numpy()
        best = np.where(seen[:, None], measured, steps[list(OUTPUTS)].to_numpy(float))
        steps = steps.assign(**dict(zip(OUTPUTS, best.T, strict=True)))
        source = np.where(seen, IMU, source)
    by_imu = source == IMU
    best = with_angles(with_imu_interval(steps), by_imu)
    is_a_run = (steps["gait"] == RUNNING).sum() >= _STEPS_OF_A_RUN
    off_gait = steps["gait"].isin(() if knows_walking else OTHER_GAITS) & (is_a_run | ~by_imu)
    return best.assign(unfamiliar=best["unfamiliar"] | off_gait, fsa_source=source)


def with_imu_interval(steps: pd.DataFrame) -> pd.DataFrame:
    """With the IMU's columns last, as `fsa_imu_deg`, `fsa_imu_low_deg` and `fsa_imu_high_deg`."""
    if "fsa_imu_deg" not in steps:
        return steps
    angle_deg, half_width_deg = (steps[name] for name in IMU_COLUMNS)
    return steps.drop(columns=list(IMU_COLUMNS)).assign(
        fsa_imu_deg=angle_deg,
        fsa_imu_low_deg=(angle_deg - half_width_deg).round(2),
        fsa_imu_high_deg=(angle_deg + half_width_deg).round(2),
    )


def model_caveat(steps: pd.DataFrame, model: "StoredModel[Any]") -> str | None:
    """The model's caveat, as far as it concerns a table of `steps_with_angles`."""
    source = steps["fsa_source"]
    used = steps[(source == PRESSURE) & ~steps["unfamiliar"]]
    caveat = model.about.caveat_for(used["fsa_deg"].to_numpy())
    if not caveat or not (source == IMU).any():
        return caveat
    if modelled := (source == PRESSURE).sum():
        return f"{modelled} of {(source != '').sum()} angles are from pressure alone. {caveat}"
    return None


def why_no_model(recording: InsoleRecording, model: "StoredModel[Any]") -> str | None:
    """Why the model cannot take this recording's pressure, if it cannot."""
    try:
        require_zones(recording)
        require_rate(recording, model.about.rate_hz)
    except SolekitError as error:
        return str(error)
    return None


def require_zones(recording: InsoleRecording) -> None:
    """Refuse a recording from which no angle can come."""
    if not recording.calibrated:
        raise SolekitError(
            f"{recording.name} holds raw counts, and a model needs newtons.",
            "Estimate them with `solekit steps --body-mass KG`, or in a data set by giving "
            "body_mass_kg in runners.csv.",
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
