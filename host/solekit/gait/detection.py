"""A recording's steps and their features, as the firmware finds them and the host checks them."""

import struct
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from solekit.gait.contact_times import corrected_contacts
from solekit.gait.faults import step_faults
from solekit.gait.feature_sets import feature_names
from solekit.gait.gaits import HOPPING, gait_of
from solekit.gait.streams import Stream, natural_rate_hz, period_us, require_rate, zone_streams
from solekit.recordings import SIDES, InsoleRecording
from solekit_device import fixed, messages, step
from solekit_device.strike import StrikeMeter


def detect_steps(
    recording: InsoleRecording, *, rate_hz: float | None = None, features: str = "moore"
) -> pd.DataFrame:
    """The `firmware_steps`, checked against the whole recording. Every command starts from these.

    Times are at the recording's full rate. Two more columns mark steps that must stay out of
    summaries, and that have no features: `fault`, with the `quality` of that name, and `gait`.
    """
    rate_hz = rate_hz or natural_rate_hz(recording)
    found = firmware_steps(recording, rate_hz=rate_hz, features=features).assign(fault="")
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
                period_s=period_us(rate_hz) / 1e6,
                full_rate_hz=recording.rate_hz,
            )
        if len(steps):
            steps = steps.assign(fault=step_faults(foot, steps, calibrated=recording.calibrated))
        parts.append(steps)
    steps = pd.concat(parts).sort_values(["contact_time_s", "side"], ignore_index=True)
    steps["quality"] = steps["quality"].mask(steps["fault"] != "", "fault")
    steps["gait"] = gait_of(steps, recording.feet)
    unmeasured = steps["quality"].isin(["fault", "long"]) | (steps["gait"] == HOPPING)
    if unmeasured.any():
        steps.loc[unmeasured, feature_names(features)] = np.nan
    return steps


def firmware_steps(
    recording: InsoleRecording, *, rate_hz: float | None = None, features: str = "moore"
) -> pd.DataFrame:
    """One row a contact, in time order, exactly as a board would find them.

    Columns: `side`, `contact_time_s`, `stance_duration_s`, `quality`, `baseline_n` and the
    features. A step has none if its quality is `gap` or `long`, or if its insole has one zone.
    Faster input is brought down to `rate_hz`: by default 100 Hz, or the recording's if lower.
    """
    names = feature_names(features)
    rate_hz = rate_hz or natural_rate_hz(recording)
    require_rate(recording, rate_hz)
    meter = StrikeMeter(period_us(rate_hz), features)
    reports = [(stream, _run(meter, stream)) for stream in zone_streams(recording)]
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
    rows = [
        (stream.start_s, *layout.unpack(payload))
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
    order = np.lexsort([side, contact_time_s])
    return pd.DataFrame({name: column[order] for name, column in columns.items()})


def _run(meter: StrikeMeter, stream: Stream) -> list[bytes]:
    payloads: list[bytes] = []
    foot = meter.follow(stream.side, lambda found: payloads.append(meter.message(found)))
    foot.feed(stream.rows.ravel().data, len(stream.rows))
    foot.finish()
    return payloads
