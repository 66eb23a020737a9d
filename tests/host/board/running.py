"""Playing a run on a virtual board, and hearing what it does."""

import numpy as np
import pandas as pd

BUZZER_PIN, MOTOR_PIN, SYNC_LED_PIN = 15, 14, 12
FIRST_PITCH_HZ = {3000: "too_high", 1200: "too_low", 500: "cannot_measure"}
EVERY_STEP_CUED = {"band_deg": (80, 90), "relative": False}


def whole_steps(wearer, recording):
    """The recording's forces without the stances that its ends cut, then two seconds of rest."""
    force_n = wearer.runner.forces_n(recording)
    for foot in np.split(force_n, len(recording.feet) if force_n.shape[1] > 2 else 1, axis=1):
        airborne = np.flatnonzero(foot.sum(axis=1) == 0)
        foot[: airborne[0]] = foot[airborne[-1] :] = 0
    return np.pad(force_n, ((0, 2 * len(force_n) // 30), (0, 0)))


def run(wearer, force_n, **options):
    """What the pins did, and the log, whose times here count from the start of the scene."""
    wearer.rest(1)
    changes = wearer.play(force_n, trigger=toggles(len(force_n)), **options)
    log = wearer.logs()[-1]
    log.steps["contact_time_s"] -= scene_start_s(log)
    return changes, log


def toggles(frames):
    return np.arange(frames) // 100 % 2 == 0


def scene_start_s(log):
    """By the first change of the trigger that no stall hid."""
    changes = log.events.query("event == 'trigger'").reset_index()
    return (changes["time_s"] - changes.index)[changes["within_s"] <= 0.01].iloc[0]


def cues_heard(changes, pin=BUZZER_PIN):
    """When each cue began, and which it was. A cue's own pauses are shorter than any between."""
    buzzer, heard, quiet_from_s = [c for c in changes if c.pin == pin], [], -1.0
    for change in buzzer:
        name = FIRST_PITCH_HZ.get(change.value)
        pause_s = 0.2 if name == "cannot_measure" else 0.1
        if name and change.time_s - quiet_from_s > pause_s:
            heard.append((change.time_s, name))
        quiet_from_s = change.time_s
    return pd.DataFrame(heard, columns=["time_s", "cue"])
