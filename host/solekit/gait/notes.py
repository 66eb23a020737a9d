"""What to tell the reader of a table of steps: what was repaired, and what is left out."""

import numpy as np
import pandas as pd

from solekit.files.names import listed
from solekit.gait.contacts import CONTACT_N
from solekit.gait.counts import falls_under_load, on_nominal_scale
from solekit.gait.gaits import BOUNCING, RUNNING, STAIRS, WALKING
from solekit.gait.imu_faults import why_unusable
from solekit.recordings import InsoleRecording
from solekit.signals import runs
from solekit_device.features import HEEL_UP_LOWEST_DEG

_FEWEST_STEPS = 4  # of one foot alone. Fewer may be a landing or a stand on one leg
_UNFAMILIAR = (
    "are unfamiliar to the model, in gait, in shape or in their low forces, and their angles are "
    "left out of summaries"
)
_HEEL_UP = (
    "land without loading the heel. Pressure cannot tell how steep they are, so their angles may "
    "be far lower"
)


def recording_notes(recording: InsoleRecording) -> list[str]:
    """What is wrong with a recording as a whole."""
    notes = list(recording.notes)
    totals = {side: foot.total_n for side, foot in recording.feet.items()}
    ranges = {side: np.nanmax(total) - np.nanmin(total) for side, total in totals.items()}
    busiest = max(ranges, key=ranges.__getitem__)
    least = CONTACT_N if recording.calibrated else 0.05 * ranges[busiest]
    for side, foot in recording.feet.items():
        if ranges[side] <= least < ranges[busiest]:
            loadings, _ = runs(totals[busiest] > np.nanmin(totals[busiest]) + least)
            if len(loadings) >= _FEWEST_STEPS:
                notes.append(f"The {side} foot is never loaded. Check its insole and connection.")
        elif not recording.calibrated and falls_under_load(foot, recording.rate_hz):
            notes.append(f"The {side} foot's counts fall under load, and are turned over.")
    for side in recording.imu:
        if reason := why_unusable(on_nominal_scale(recording), side):
            notes.append(f"The {side} IMU gives no angles: {reason}.")
    return notes


def step_notes(steps: pd.DataFrame) -> list[str]:
    """Which of the steps of `detect_steps` are marked and left out of summaries, and why."""
    notes = []
    for side, own in steps[steps["fault"] != ""].groupby("side"):
        notes.append(
            f"{len(own)} of {(steps['side'] == side).sum()} {side} steps have a fault "
            f"({listed(own['fault'].unique(), most=4)}), and are left out of summaries."
        )
    reasons = {
        "have a dropout, and are left out of summaries": steps["quality"] == "gap",
        "have short dropouts, which are bridged": steps["quality"] == "bridged",
    }
    for gait in BOUNCING:
        reasons[f"are {gait}, not running, and are left out of summaries"] = steps["gait"] == gait
    if "novelty" in steps or (steps["gait"] == RUNNING).any():  # else it is simply a walk
        reasons["are walking, not running"] = steps["gait"] == WALKING
        reasons["are on stairs or on tiptoe, not running"] = steps["gait"] == STAIRS
    if "fsa_imu_deg" in steps:
        reasons["have no angle from the IMU"] = steps["fsa_imu_deg"].isna()
    if "novelty" in steps:
        reasons[_UNFAMILIAR] = (steps["novelty"] > 1) & ~steps["gait"].isin([WALKING, STAIRS])
    if "fsa_low_deg" in steps:
        by_pressure = steps.get("fsa_source", "") != "imu"
        heel_up = (steps["fsa_low_deg"] <= HEEL_UP_LOWEST_DEG) & (steps["gait"] == RUNNING)
        reasons[_HEEL_UP] = heel_up & by_pressure
    return notes + [
        f"{marked.sum()} of {len(steps)} steps {reason}."
        for reason, marked in reasons.items()
        if marked.any()
    ]


def abridged(notes: list[str], most: int = 8) -> list[str]:
    """The first of many recordings' notes, and how many more there are."""
    more = [f"There are {len(notes) - most:,} more such notes. `solekit inspect` shows a file's."]
    return notes[:most] + (more if len(notes) > most else [])
