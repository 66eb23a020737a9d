"""The contacts of a trial that is to be labelled, from its plates or its insole.

Each has a `flaw`, which says why it gets no label, or is empty.
"""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.contacts import zeroed_plates
from solekit.gait.detection import detect_steps
from solekit.gait.gaits import BOUNCING
from solekit.lab.foot_track import FootTrack
from solekit.lab.footfalls import BOTH_FEET, GROUNDED_MM, HIDDEN, NO_FOOT, footfalls
from solekit.lab.sync.clocks import Sync
from solekit.lab.virtual_insole import virtual_insole
from solekit.layouts import Layout, load_layout
from solekit.recordings import InsoleRecording, MarkerRecording, PlateRecording, Side
from solekit.signals import nearest

SAME_STEP_S = 0.04
INSOLE_CONTACT_S = 0.003  # an insole against a plate, apart from its sampling
_RUNNING_STANCE_S = 0.4  # at most. In so short a contact, only one foot is down

_IN_AIR = "the markers show the foot in the air"
_UNMATCHED = "the insole has no whole step there"
_HOP = "it is a hop on both feet"


def find_contacts(
    markers: MarkerRecording,
    plates: PlateRecording | None,
    insole: InsoleRecording | None,
    sync: Sync,
    feet: Mapping[Side, FootTrack],
    layout: Layout | str | Path,
) -> tuple[InsoleRecording, pd.DataFrame, str, float]:
    """The insole, the contacts on the lab's clock, what timed them, and how exactly in seconds."""
    if plates:
        plates = zeroed_plates(plates)
        found = _plate_contacts(plates, feet)
        steps = found.dropna(subset=["start_s", "end_s"]).rename(columns={"start_s": "lab_s"})
        # If no step has a plate to itself, as in walking on one belt, an insole must time them.
        if insole is None or (steps["flaw"] == "").any():
            insole = insole or virtual_insole(markers, plates, found, feet, load_layout(layout))
            steps["stance_duration_s"] = steps["end_s"] - steps["lab_s"]
            return insole, steps, "plate", 1 / plates.rate_hz / 12**0.5
    if insole is None:
        raise SolekitError("Markers alone give no forces.", "Give an insole's file, or `plates`.")
    errors_s = [1 / insole.rate_hz / 12**0.5, INSOLE_CONTACT_S, sync.uncertainty_s or 0]
    return insole, _insole_contacts(insole, sync, feet), "insole", float(np.linalg.norm(errors_s))


def _plate_contacts(plates: PlateRecording, feet: Mapping[Side, FootTrack]) -> pd.DataFrame:
    """The `footfalls`, if the markers bear them out."""
    up_axis = int(np.abs(next(iter(feet.values())).up).argmax())
    # Forces alone may be in a plate's own axes. They only give times, so that does no harm.
    for plate in (plate for plate in plates.plates if plate.moment_nmm is not None):
        if plate.up_axis != up_axis:
            raise SolekitError(
                f"{'xyz'[plate.up_axis]} is up for the plates, but not for the markers.",
                "Export both in the same axes.",
            )
    found = footfalls(plates, feet)
    whole = found[found["flaw"] != HIDDEN].dropna(subset=["start_s", "end_s"])
    running = whole["end_s"] - whole["start_s"] < _RUNNING_STANCE_S
    unexplained = (whole["flaw"] == NO_FOOT) | ((whole["flaw"] == BOTH_FEET) & running)
    if unexplained.sum() > (0.5 if len(feet) == 2 else 0.75) * len(whole):
        raise SolekitError(
            f"In {unexplained.sum()} of {len(whole)} contacts in {plates.name}, the force is not "
            "under a foot.",
            "Check that plates and markers are of one trial, on one clock and in one frame. If "
            "the plate's signal is delayed, give `plate_delay_s`.",
        )
    return found


def _insole_contacts(
    insole: InsoleRecording, sync: Sync, feet: Mapping[Side, FootTrack]
) -> pd.DataFrame:
    """The insole's contacts on the lab's clock, if the markers bear them out."""
    steps = detect_steps(insole.without_imu())
    steps = steps.assign(lab_s=sync.to_lab(steps["contact_time_s"].to_numpy()))
    steps["flaw"] = _insole_flaws(steps).mask(steps["quality"] == "long", _UNMATCHED)
    steps["lift_mm"] = np.nan
    for side, foot in feet.items():
        own = steps["side"] == side
        lab_s, stance_s = (steps.loc[own, c].to_numpy() for c in ("lab_s", "stance_duration_s"))
        parts_s = lab_s[:, None] + stance_s[:, None] * np.array([0, 0.3, 0.6])
        steps.loc[own, "lift_mm"] = foot.lift_mm(parts_s).max(axis=1, initial=0)
    steps.loc[steps["flaw"] != "", "lift_mm"] = np.nan
    in_air = steps["lift_mm"] > GROUNDED_MM
    if in_air.sum() > 0.25 * steps["lift_mm"].count():
        raise SolekitError(
            f"In {in_air.sum()} of {steps['lift_mm'].count()} contacts of {insole.name}, the "
            "markers show that foot in the air.",
            "Check the offset, and that left and right are not swapped.",
        )
    flag(steps, in_air, _IN_AIR)
    return steps


def flag_unconfirmed(steps: pd.DataFrame, insole: InsoleRecording) -> None:
    """Give a flaw to each of the plates' steps that the same foot's insole does not show whole."""
    detected = detect_steps(insole.without_imu())
    expected = agreeing = 0
    flaws = pd.Series(_UNMATCHED, steps.index, dtype=object)
    for side, foot in insole.feet.items():
        own = (steps["side"] == side) & (steps["flaw"] == "")
        own &= steps["contact_time_s"].between(foot.time_s[0], foot.time_s[-1])
        expected += own.sum()
        if len(candidates := detected[detected["side"] == side]):
            times_s = steps.loc[own, "contact_time_s"].to_numpy()
            twins = candidates.iloc[nearest(times_s, candidates["contact_time_s"].to_numpy())]
            same = np.abs(twins["contact_time_s"].to_numpy() - times_s) <= SAME_STEP_S
            excused = _insole_flaws(twins).to_numpy()
            agreeing += np.sum(same | (excused != ""))
            flaws[own] = np.where(same | (excused != ""), excused, _UNMATCHED)
    if agreeing < 0.6 * expected:
        raise SolekitError(
            f"Only {agreeing} of {expected} contacts on the plates are within "
            f"{SAME_STEP_S * 1000:g} ms of one of the same foot in {insole.name}.",
            "Check the offset, and that left and right are not swapped.",
        )
    steps["flaw"] = steps["flaw"].where(steps["flaw"] != "", flaws)


def _insole_flaws(detected: pd.DataFrame) -> pd.Series:
    """Why each of an insole's steps cannot be learnt from, or nothing."""
    flaws = pd.Series("", detected.index, dtype=object)
    flaws = flaws.mask(detected["quality"] == "gap", _UNMATCHED)
    flaws = flaws.mask(detected["gait"].isin(BOUNCING), _HOP)
    return flaws.mask(detected["fault"] != "", "the insole has a " + detected["fault"].astype(str))


def flag(steps: pd.DataFrame, which: pd.Series | np.ndarray, flaw: str) -> None:
    """A step keeps the first flaw that it is given."""
    steps.loc[which & (steps["flaw"] == ""), "flaw"] = flaw
