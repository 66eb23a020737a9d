"""Forces for a log of raw counts, from the runner's body mass.

Over a stride, each foot carries half of the body's weight on average. That gives a foot's scale,
but not one cell's against another's, so the cells are taken to be alike.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.counts import on_nominal_scale, rising_from_rest
from solekit.gait.detection import detect_steps
from solekit.gait.gaits import RUNNING, STAIRS, WALKING
from solekit.gait.timing import LONGEST_STRIDE_S
from solekit.recordings import Floats, Foot, InsoleRecording

LIGHTEST_KG, HEAVIEST_KG = 15, 250
FROM_BODY_MASS = (
    "Unvalidated: the forces are estimated from raw counts and the body mass, as if all of a "
    "foot's cells were equally sensitive."
)

_GRAVITY_M_S2 = 9.81
_FEWEST_STRIDES = 3
_MOST_STRIDES = 100
# A sensor in a divider levels off, which flattens each stance. In the runs of Fukuchi et al. 2017,
# a stance's peak is about this many times its mean.
_PEAK_OVER_MEAN, _FLATTENED_BELOW = 1.68, 1.53
_BENDS = np.linspace(0, 0.9, 19)  # the highest count, as a share of where the sensor levels off


def in_newtons(recording: InsoleRecording, body_mass_kg: float) -> InsoleRecording:
    """The recording with estimated forces, and a note. One in newtons is returned as it is."""
    if not LIGHTEST_KG <= body_mass_kg <= HEAVIEST_KG:
        raise SolekitError(
            f"A body mass of {body_mass_kg:g} is no runner's.",
            f"Give it in kilograms, from {LIGHTEST_KG} to {HEAVIEST_KG}.",
        )
    if recording.calibrated:
        return recording
    steps, feet = detect_steps(on_nominal_scale(recording.without_imu())), {}
    for side, foot in recording.feet.items():
        own = steps[steps["side"] == side]
        own = own.assign(stride_s=-own["contact_time_s"].diff(-1))
        on_foot = own["gait"].isin([RUNNING, WALKING, STAIRS])
        strides = own[on_foot & (own["stride_s"] < LONGEST_STRIDE_S)]
        if len(strides) < _FEWEST_STRIDES:
            raise SolekitError(
                f"{recording.name} has too few strides of the {side} foot to find its forces from.",
                "Record some walking or running, and check the foot with `solekit inspect`.",
            )
        strides = strides.iloc[:: len(strides) // _MOST_STRIDES + 1]
        resting = replace(foot, force_n=rising_from_rest(foot, recording.rate_hz))
        counts = _straightened(resting, strides[strides["gait"] == RUNNING])
        spans = _spans(foot, strides, "stride_s")
        mean = np.median([np.nanmean(counts[span].sum(axis=1)) for span in spans])
        feet[side] = replace(foot, force_n=counts * (body_mass_kg * _GRAVITY_M_S2 / 2 / mean))
    return replace(recording, feet=feet, calibrated=True, notes=(*recording.notes, FROM_BODY_MASS))


def _straightened(foot: Foot, running: pd.DataFrame) -> Floats:
    """Undo as much of a divider's curve as gives the stances of a run their usual shape."""
    if len(running) < _FEWEST_STRIDES:
        return foot.force_n
    stances = [foot.force_n[span] for span in _spans(foot, running, "stance_duration_s")]
    highest = max(np.nanmax(stance) for stance in stances)

    def unbent(counts: Floats, bend: float) -> Floats:
        return counts / (1 - bend * (counts / highest).clip(0, 1))

    def peak_over_mean(bend: float) -> float:
        totals = (unbent(stance, bend).sum(axis=1) for stance in stances)
        return float(np.median([np.nanmax(total) / np.nanmean(total) for total in totals]))

    if peak_over_mean(0) >= _FLATTENED_BELOW:
        return foot.force_n
    enough = (bend for bend in _BENDS if peak_over_mean(bend) >= _PEAK_OVER_MEAN)
    return unbent(foot.force_n, next(enough, _BENDS[-1]))


def _spans(foot: Foot, steps: pd.DataFrame, duration: str) -> list[slice]:
    start_s = steps["contact_time_s"].to_numpy()
    first, end = np.searchsorted(foot.time_s, [start_s, start_s + steps[duration].to_numpy()])
    return list(map(slice, first, np.maximum(end, first + 1)))
