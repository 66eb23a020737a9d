"""The foot strike angle of each step in a trial, and how far it can be trusted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.contacts import zeroed_plates
from solekit.gait.detection import detect_steps
from solekit.gait.gaits import HOPPING
from solekit.gait.notes import recording_notes
from solekit.lab.foot_track import FootTrack, track_foot
from solekit.lab.footfalls import BOTH_FEET, GROUNDED_MM, HIDDEN, NO_FOOT, footfalls
from solekit.lab.label_checks import (
    check_heel_and_toes,
    check_standing,
    check_timing,
    standing_doubt_deg,
    touchdown_lags,
)
from solekit.lab.markers import MarkerNames, find_feet, named_as_in
from solekit.lab.sync.clocks import Sync
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, PlatesOrPath, as_markers, read_trial
from solekit.lab.vertical import find_up
from solekit.lab.virtual_insole import virtual_insole
from solekit.layouts import Layout, load_layout
from solekit.recordings import InsoleRecording, MarkerRecording, PlateRecording, Side
from solekit.signals import nearest, sampled_at

SAME_STEP_S = 0.04

# What the uncertainty assumes, each as one standard deviation.
MARKER_ERROR_MM = 0.5
REPAIR_ERROR_DEG = 0.5
INSOLE_CONTACT_S = 0.003  # an insole against a plate, apart from its sampling

_PAUSE_STANCES = 2.5  # times the trial's median stance
_RUNNING_STANCE_S = 0.4  # at most. In so short a contact, only one foot is down
_NOTED_DOUBT_DEG = 1.0

# Why a contact gets no label. Its `flaw` is one of these, one of `footfalls`, or empty.
_PAUSE = "the foot stays down, as in a stamp or a pause"
_IN_AIR = "the markers show the foot in the air"
_NO_TOUCHDOWN = "the markers show no touchdown at that time"
_UNMATCHED = "the insole has no whole step there"
_HOP = "it is a hop on both feet"


@dataclass(frozen=True, eq=False)
class LabelledTrial:
    recording: InsoleRecording
    labels: pd.DataFrame
    """`side`, `contact_time_s` (insole's clock), `fsa_deg`, `fsa_uncertainty_deg`, `repaired`."""
    contact_from: str
    """`plate` or `insole`."""
    skipped: Mapping[str, int]
    """How many contacts got no label, for each reason."""
    touchdown_lag_s: float | None = None
    """How long after the markers' own touchdown the contacts are timed, in the median."""
    notes: Sequence[str] = ()
    """What was repaired in the recording, and what adds much to the uncertainty."""

    @property
    def uncertainty_deg(self) -> float:
        """The root mean square of the labels' uncertainties."""
        return float(np.sqrt(np.mean(self.labels["fsa_uncertainty_deg"] ** 2)))


def label_trial(
    markers: MarkersOrPath,
    standing: MarkersOrPath,
    *,
    insole: InsoleOrPath | None = None,
    sync: Sync | None = None,
    plates: PlatesOrPath | None = None,
    layout: Layout | str | Path = "two-zone",
    marker_names: MarkerNames | None = None,
    up: str | None = None,
) -> LabelledTrial:
    """Label the steps of one trial. Markers and plates must share the lab's clock and frame.

    Args:
        insole: Without one, a virtual insole of this `layout` is made from the plates.
        sync: From `synchronise`. Without it, the insole is on the lab's clock.
        plates: They time the contacts. Without them the insole does, less exactly.
        marker_names: For each foot, its heel marker and then one or two on the forefoot.
        up: The vertical, such as `z` or `-y`, if the feet do not show it.

    Returns:
        The labels, and the recording that they belong to. A trial is refused if its markers
        contradict the standing trial, the vertical, their own names or the times of contact.
    """
    trial = read_trial(as_markers(markers), plates, insole)
    markers, plates, insole = trial.markers, trial.plates, trial.insole
    if insole and not insole.calibrated:
        raise SolekitError(
            f"{insole.name} holds raw counts, and a model is trained on newtons.",
            "Calibrate the sensors or, if these are newtons, end the columns' names in _n.",
        )
    sync = sync or Sync(0.0)
    feet = _tracks(markers, as_markers(standing), marker_names, up)
    insole, steps, device, timing_s = _contacts(markers, plates, insole, sync, feet, layout)

    stance_s = steps["stance_duration_s"]
    _flag(steps, stance_s > _PAUSE_STANCES * stance_s.median(), _PAUSE)
    steps["contact_time_s"] = sync.to_insole(steps["lab_s"].to_numpy())
    steps = steps.assign(fsa_deg=np.nan, fsa_uncertainty_deg=np.nan, repaired=False, lag_s=np.nan)
    notes = recording_notes(insole) if insole.origin != "virtual" else []
    for side, foot in feet.items():
        if len(own := steps[(steps["side"] == side) & (steps["flaw"] == "")]):
            measured, found = _measured(side, foot, own, device, timing_s)
            steps.loc[own.index, measured.columns] = measured
            notes += found
    if device == "plate":
        _flag_unconfirmed(steps, insole)

    skipped = Counter(steps["flaw"])
    if not skipped.pop("", 0):
        reasons = "; ".join(f"in {count}, {flaw}" for flaw, count in skipped.most_common())
        raise SolekitError(
            f"{markers.name}: none of {len(steps)} whole contacts can be "
            f"labelled{': ' + reasons if reasons else ''}.",
            "Check that the files are of one trial, on one clock and in one frame. Walking on a "
            "single belt needs a real insole.",
        )
    steps = steps[steps["flaw"] == ""].sort_values("contact_time_s", ignore_index=True)
    labels = steps[["side", "contact_time_s", "fsa_deg", "fsa_uncertainty_deg", "repaired"]]
    labels = labels.astype({"side": str})
    labels = labels.round({"contact_time_s": 4, "fsa_deg": 2, "fsa_uncertainty_deg": 2})
    lag_s = float(steps["lag_s"].median()) if steps["lag_s"].count() else None
    return LabelledTrial(insole, labels, device, dict(skipped), lag_s, notes)


def _tracks(
    markers: MarkerRecording,
    standing: MarkerRecording,
    marker_names: MarkerNames | None,
    up: str | None,
) -> dict[Side, FootTrack]:
    feet, standing = find_feet(markers, marker_names), named_as_in(markers, standing)
    vertical = find_up(markers, feet, up, standing)
    check_standing(standing, feet, vertical, trial=markers.name)
    pose_mm = {name: np.nanmedian(xyz, axis=0) for name, xyz in standing.positions_mm.items()}
    tracks: dict[Side, FootTrack | None] = {
        side: track_foot(markers, pose_mm, foot, vertical) for side, foot in feet.items()
    }
    if not any(tracks.values()):
        raise SolekitError(
            f"{markers.name} never shows a foot as {standing.name} does.",
            "Check that both are of one person, with the same markers.",
        )
    return {side: track for side, track in tracks.items() if track}


def _contacts(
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
    steps = detect_steps(insole)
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
    _flag(steps, in_air, _IN_AIR)
    return steps


def _measured(
    side: Side, foot: FootTrack, steps: pd.DataFrame, device: str, timing_s: float
) -> tuple[pd.DataFrame, list[str]]:
    """One foot's angles, checked, with their uncertainty. Also a note on what adds much to it."""
    check_heel_and_toes(side, foot, steps)
    lags = touchdown_lags(foot, steps)
    check_timing(side, lags, device=device)
    standing_deg = standing_doubt_deg(side, foot, steps)

    lab_s = steps["lab_s"].to_numpy(float)
    angle_deg = foot.angle_deg(lab_s)
    touchdown_s = lab_s - lags["timing_doubt_s"].fillna(0).to_numpy()
    lag_deg = np.nan_to_num(foot.angle_deg(touchdown_s) - angle_deg)
    repaired = sampled_at(lab_s, foot.time_s, foot.repaired.astype(float)) > 0
    errors_deg = np.broadcast_arrays(
        (foot.angle_deg(lab_s + timing_s) - foot.angle_deg(lab_s - timing_s)) / 2,
        np.degrees(2**0.5 * MARKER_ERROR_MM / foot.standing_length_mm),
        repaired * REPAIR_ERROR_DEG,
        lag_deg,
        standing_deg,
    )
    uncertainty_deg = np.linalg.norm(errors_deg, axis=0)
    measured = steps[["flaw"]].assign(
        fsa_deg=angle_deg,
        fsa_uncertainty_deg=uncertainty_deg,
        repaired=repaired,
        lag_s=lags["lag_s"],
    )
    _flag(measured, np.isnan(angle_deg + uncertainty_deg), HIDDEN)
    _flag(measured, lags["mistimed"] | lags["stray"], _NO_TOUCHDOWN)

    notes = []
    if np.sqrt(np.mean(lag_deg**2)) > _NOTED_DOUBT_DEG:
        lag_ms = 1000 * lags["lag_s"].median()
        notes.append(
            f"The {device} times the {side} contacts {lag_ms:+.0f} ms from the markers' touchdown."
        )
    if standing_deg > _NOTED_DOUBT_DEG:
        notes.append(f"The {side} foot lies differently in stance and in the standing trial.")
    return measured, notes


def _flag_unconfirmed(steps: pd.DataFrame, insole: InsoleRecording) -> None:
    """Give a flaw to each of the plates' steps that the same foot's insole does not show whole."""
    detected = detect_steps(insole)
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
    flaws = flaws.mask(detected["gait"] == HOPPING, _HOP)
    return flaws.mask(detected["fault"] != "", "the insole has a " + detected["fault"].astype(str))


def _flag(steps: pd.DataFrame, which: pd.Series | np.ndarray, flaw: str) -> None:
    """A step keeps the first flaw that it is given."""
    steps.loc[which & (steps["flaw"] == ""), "flaw"] = flaw
