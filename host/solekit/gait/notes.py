"""What to tell the reader of a table of steps: what was repaired, and what is left out."""

import numpy as np
import pandas as pd

from solekit.files.names import listed
from solekit.gait.contacts import CONTACT_N
from solekit.gait.counts import falls_under_load
from solekit.gait.gaits import HOPPING
from solekit.recordings import InsoleRecording

_UNFAMILIAR = (
    "are unfamiliar to the model, in shape or in their low forces, and their angles are left out "
    "of summaries"
)


def recording_notes(recording: InsoleRecording) -> list[str]:
    """What is wrong with a recording as a whole."""
    notes = list(recording.notes)
    feet = recording.feet
    ranges = {
        side: np.nanmax(foot.total_n) - np.nanmin(foot.total_n) for side, foot in feet.items()
    }
    least = CONTACT_N if recording.calibrated else 0.05 * max(ranges.values())
    for side, foot in feet.items():
        if ranges[side] <= least < max(ranges.values()):
            notes.append(f"The {side} foot is never loaded. Check that insole and its connection.")
        elif not recording.calibrated and falls_under_load(foot, recording.rate_hz):
            notes.append(f"The {side} foot's counts fall under load, and are turned over.")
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
        "are hopping, not running, and are left out of summaries": steps["gait"] == HOPPING,
    }
    if "novelty" in steps:
        reasons[_UNFAMILIAR] = steps["novelty"] > 1
    return notes + [
        f"{marked.sum()} of {len(steps)} steps {reason}."
        for reason, marked in reasons.items()
        if marked.any()
    ]


def abridged(notes: list[str], most: int = 8) -> list[str]:
    """The first of many recordings' notes, and how many more there are."""
    more = [f"There are {len(notes) - most:,} more such notes. `solekit inspect` shows a file's."]
    return notes[:most] + (more if len(notes) > most else [])
