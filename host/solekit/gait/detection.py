"""A recording's steps and their features, as the firmware finds them and the host checks them."""

import struct
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from solekit.gait.contact_times import corrected_contacts
from solekit.gait.faults import step_faults
from solekit.gait.feature_sets import feature_names
from solekit.gait.gaits import BOUNCING, gait_of
from solekit.gait.imu_repairs import bridged, doubt_deg
from solekit.gait.streams import (
    Stream,
    natural_rate_hz,
    period_us,
    require_rate,
    runs_fast_enough,
    zone_streams,
)
from solekit.recordings import SIDES, InsoleRecording
from solekit.signals import nearest
from solekit_device import fixed, messages, step
from solekit_device.imu.meter import ImuMeter
from solekit_device.strike import StrikeMeter

IMU_COLUMNS = ("fsa_imu_deg", "fsa_imu_half_width_deg")  # the second, of its 90% interval
_STEPS_TO_KNOW_A_SENSOR = 32
_SAME_CONTACT_S = 0.025


def detect_steps(
    recording: InsoleRecording, *, rate_hz: float | None = None, features: str = "moore"
) -> pd.DataFrame:
    """The `firmware_steps`, checked against the whole recording. Every command starts from these.

    Times are at the recording's full rate. Two more columns give each step's `fault`, with the
    `quality` of that name, and its `gait`. A faulty step, a hop or a jump has no features.
    """
    rate_hz = rate_hz or natural_rate_hz(recording)
    found, measured = _by_pressure_and_by_imu(recording, rate_hz, features)
    found = found.assign(fault="")
    own_rate_hz = rate_hz if runs_fast_enough(recording, rate_hz) else recording.rate_hz
    parts = []
    for side, foot in recording.feet.items():
        steps = found[found["side"] == side]
        if len(steps):
            total_n = foot.total_n
            present = ~np.isnan(total_n)
            steps = corrected_contacts(
                steps,
                foot.time_s[present],
                total_n[present],
                period_s=period_us(own_rate_hz) / 1e6,
                full_rate_hz=recording.rate_hz,
            )
        if len(steps):
            steps = steps.assign(fault=step_faults(foot, steps, calibrated=recording.calibrated))
        parts.append(steps)
    steps = pd.concat(parts).sort_values(["contact_time_s", "side"], ignore_index=True)
    if recording.imu:
        steps[list(IMU_COLUMNS)] = _imu_angles(recording, steps, measured)
    steps["quality"] = steps["quality"].mask(steps["fault"] != "", "fault")
    steps["gait"] = gait_of(steps, recording.feet)
    unmeasured = steps["quality"].isin(["fault", "long"]) | steps["gait"].isin(BOUNCING)
    if unmeasured.any():
        measures = [*feature_names(features), *steps.columns.intersection(IMU_COLUMNS)]
        steps.loc[unmeasured, measures] = np.nan
    return steps


def firmware_steps(
    recording: InsoleRecording,
    *,
    rate_hz: float | None = None,
    features: str = "moore",
    imu_knows_sensor: bool = False,
) -> pd.DataFrame:
    """One row a contact, in time order, exactly as a board would find them.

    Columns: `side`, `contact_time_s`, `stance_duration_s`, `quality`, `baseline_n` and the
    features. A step has none if its quality is `gap` or `long`, or if its insole has one zone.
    Faster input is brought down to `rate_hz`: by default 100 Hz, or the recording's if lower.

    With an IMU there are IMU_COLUMNS too. A board learns about the sensor as it goes. With
    `imu_knows_sensor`, the first strides are gone through once beforehand, for their own sake.
    """
    names = feature_names(features)
    rate_hz = rate_hz or natural_rate_hz(recording)
    require_rate(recording, rate_hz)
    meter = StrikeMeter(period_us(rate_hz), features)
    reports = []
    for stream in zone_streams(recording, rate_hz):
        imu = None
        if stream.imu_rows is not None:
            has_zones = not recording.feet[SIDES[stream.side]].layout.why_no_zones
            imu = ImuMeter(stream.side, meter.period_us, has_zones)
            if imu_knows_sensor:
                _run(meter, stream, imu, most_steps=_STEPS_TO_KNOW_A_SENSOR)
                imu.restart()
        reports.append((stream, _run(meter, stream, imu)))
    steps = step_table(reports, rate_hz=rate_hz, features=features)
    zoneless = [side for side, foot in recording.feet.items() if foot.layout.why_no_zones]
    if zoneless:
        steps.loc[steps["side"].isin(zoneless), names] = np.nan
    return steps


def step_table(
    reports: Iterable[tuple[Stream, Sequence[bytes]]],
    *,
    rate_hz: float,
    features: str,
    outputs: Sequence[str] = (),
) -> pd.DataFrame:
    """The table of `firmware_steps`, from the STEP messages that each stream gave rise to."""
    names = [*feature_names(features), *outputs]
    layout = struct.Struct(messages.step_format(len(names) - len(outputs), len(outputs)))
    reports = list(reports)
    rows = [
        (stream.start_s, *layout.unpack_from(payload))
        for stream, payloads in reports
        for payload in payloads
    ]
    known = 1 + len(messages.STEP_FIELDS)
    numbers = np.array(rows, float).reshape(-1, known + len(names))
    start_s, side, quality, first, samples, lead_q8, baseline_cn = numbers[:, :known].T
    measured = numbers[:, known:]
    measured[:, : len(names) - len(outputs)] /= fixed.ONE
    measured[quality > step.BRIDGED] = np.nan

    period_s = period_us(rate_hz) / 1e6
    contact_time_s = (start_s + (first - lead_q8 / 256) * period_s).round(6)
    columns = {
        "side": np.array(SIDES)[side.astype(int)],
        "contact_time_s": contact_time_s,
        "stance_duration_s": (samples * period_s).round(6),
        "quality": np.array(step.QUALITY_NAMES)[quality.astype(int)],
        "baseline_n": baseline_cn / 100,
        **dict(zip(names, measured.T, strict=True)),
    }
    if any(stream.imu_rows is not None for stream, _ in reports):
        tails = (payload[layout.size :] for _, payloads in reports for payload in payloads)
        imu_cdeg = [struct.unpack(messages.IMU_FORMAT, tail) if tail else (0, 0) for tail in tails]
        imu_deg = np.array(imu_cdeg).reshape(-1, 2) / 100
        imu_deg[imu_deg[:, 1] == 0] = np.nan
        columns |= dict(zip(IMU_COLUMNS, imu_deg.T, strict=True))
    order = np.lexsort([side, contact_time_s])
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


def _by_pressure_and_by_imu(
    recording: InsoleRecording, rate_hz: float, features: str
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Two tables of `firmware_steps`. The IMU's bridges dropouts, and ignores a model's rate."""
    whole = bridged(recording)
    is_unchanged = all(whole.feet.get(side) is foot for side, foot in recording.feet.items())
    if is_unchanged and rate_hz == natural_rate_hz(recording):
        both = firmware_steps(whole, features=features, imu_knows_sensor=True)
        return both.drop(columns=list(IMU_COLUMNS), errors="ignore"), both
    found = firmware_steps(recording.without_imu(), rate_hz=rate_hz, features=features)
    return found, firmware_steps(whole, imu_knows_sensor=True) if whole.feet else found.iloc[:0]


def _imu_angles(
    recording: InsoleRecording, steps: pd.DataFrame, measured: pd.DataFrame
) -> np.ndarray:
    """The IMU_COLUMNS of those steps, from the nearest that were `measured`."""
    angles_deg = np.full((len(steps), 2), np.nan)
    for side in recording.imu:
        own, found = np.flatnonzero(steps["side"] == side), measured[measured["side"] == side]
        if len(own) and len(found):
            contact_s = steps["contact_time_s"].to_numpy()[own]
            found = found.iloc[nearest(contact_s, found["contact_time_s"].to_numpy())]
            angle_deg, half_width_deg = found[list(IMU_COLUMNS)].to_numpy().T
            half_width_deg = np.hypot(half_width_deg, doubt_deg(recording, side, steps.iloc[own]))
            same = np.abs(found["contact_time_s"].to_numpy() - contact_s) < _SAME_CONTACT_S
            same &= ~np.isnan(half_width_deg)
            angles_deg[own[same]] = np.column_stack([angle_deg, half_width_deg.round(2)])[same]
    return angles_deg


def _run(
    meter: StrikeMeter, stream: Stream, imu: ImuMeter | None, most_steps: float = np.inf
) -> list[bytes]:
    payloads: list[bytes] = []
    foot = meter.follow(
        stream.side, lambda step: payloads.append(meter.message(step, imu)), imu=imu
    )
    for is_imu, rows in stream.in_turn():
        (imu.history if imu and is_imu else foot).feed(rows.ravel().data, len(rows))
        if len(payloads) >= most_steps:
            break
    foot.finish()
    return payloads
