"""The foot strike angle of each step in a trial, and how far it can be trusted."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.contacts import zeroed_plates
from solekit.gait.detection import detect_steps
from solekit.lab.foot_track import FootTrack, track_foot
from solekit.lab.footfalls import GROUNDED_MM, footfalls
from solekit.lab.markers import MarkerNames, find_feet, find_up, standing_pose
from solekit.lab.sync.clocks import Sync
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, PlatesOrPath, as_markers, read_trial
from solekit.lab.virtual_insole import virtual_insole
from solekit.layouts import Layout, load_layout
from solekit.recordings import InsoleRecording, MarkerRecording, Side
from solekit.signals import nearest, sampled_at

SAME_STEP_S = 0.04

# What the uncertainty assumes, each as one standard deviation.
MARKER_ERROR_MM = 0.5
REPAIR_ERROR_DEG = 0.5
INSOLE_CONTACT_S = 0.003  # an insole against a plate, apart from its sampling

_STANDING = 2.5  # times the trial's median stance
_STOOD = "the foot stays down, as in a stamp or a pause"
_UNSEEN = "the markers are hidden at contact"
_UNMATCHED = "the insole has no whole step there"


@dataclass(frozen=True, eq=False)
class LabelledTrial:
    recording: InsoleRecording
    labels: pd.DataFrame
    """`side`, `contact_time_s` (insole's clock), `fsa_deg`, `fsa_uncertainty_deg`, `repaired`."""
    contact_from: str
    """`plate` or `insole`."""
    skipped: Mapping[str, int]
    """How many contacts got no label, for each reason."""
    sync: Sync | None = None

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
    layout: Layout | str = "two-zone",
    marker_names: MarkerNames | None = None,
    up: str | None = None,
) -> LabelledTrial:
    """Label the steps of one trial. Markers and plates must share the lab's clock and frame.

    Args:
        insole: Without one, a virtual insole of this `layout` is made from the plates.
        sync: From `synchronise`. Without it, the insole is on the lab's clock.
        plates: They time the contacts. Without them the insole does, less exactly.
        marker_names: For each foot, its heel marker and then one or two on the forefoot.
        up: The vertical, such as `z` or `-y`. By default it is found from the standing trial.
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
    plates = zeroed_plates(plates) if plates else None
    found = (
        footfalls(plates, feet) if plates else pd.DataFrame(columns=["start_s", "end_s", "flaw"])
    )
    steps = found.dropna(subset=["start_s", "end_s"]).rename(columns={"start_s": "lab_s"})
    if insole and (steps["flaw"] != "").all():
        plates = None  # as in walking on one belt, no step has a plate to itself
    if plates:
        insole = insole or virtual_insole(markers.name, plates, found, feet, load_layout(layout))
        steps["stance_duration_s"] = steps["end_s"] - steps["lab_s"]
        timing_s = 1 / plates.rate_hz / 12**0.5
    elif insole:
        steps = _insole_contacts(insole, sync, feet)
        sampling_s = 1 / insole.rate_hz / 12**0.5
        timing_s = float(np.linalg.norm([sampling_s, INSOLE_CONTACT_S, sync.uncertainty_s or 0]))
    else:
        raise SolekitError(
            "Markers alone give no forces.", "Give an insole recording, or `plates`."
        )

    stance_s = steps["stance_duration_s"]
    steps.loc[(stance_s > _STANDING * stance_s.median()) & (steps["flaw"] == ""), "flaw"] = _STOOD
    steps = _with_angles(steps, feet, timing_s).assign(
        contact_time_s=sync.to_insole(steps["lab_s"].to_numpy())
    )
    if plates:
        steps = _confirmed(steps, insole)
    skipped = Counter(steps["flaw"])
    if not skipped.pop("", 0):
        reasons = "; ".join(f"in {count}, {flaw}" for flaw, count in skipped.most_common())
        raise SolekitError(
            f"{markers.name}: none of {len(steps)} whole contacts can be "
            f"labelled{': ' + reasons if reasons else ''}.",
            "Check that the files are of one trial, on one clock and in one frame. Walking on a "
            "single belt needs a real insole.",
        )
    columns = ["side", "contact_time_s", "fsa_deg", "fsa_uncertainty_deg", "repaired"]
    labels = steps.loc[steps["flaw"] == "", columns].sort_values(
        "contact_time_s", ignore_index=True
    )
    labels = labels.astype({"side": str})
    labels = labels.round({"contact_time_s": 4, "fsa_deg": 2, "fsa_uncertainty_deg": 2})
    return LabelledTrial(insole, labels, "plate" if plates else "insole", dict(skipped))


def _tracks(
    markers: MarkerRecording,
    standing: MarkerRecording,
    marker_names: MarkerNames | None,
    up: str | None,
) -> dict[Side, FootTrack]:
    feet, pose_mm = find_feet(markers, marker_names), standing_pose(standing, markers)
    still = replace(standing, positions_mm={name: mm[None] for name, mm in pose_mm.items()})
    vertical = find_up(still, feet, up)
    tracks: dict[Side, FootTrack | None] = {
        side: track_foot(markers, pose_mm, foot, vertical) for side, foot in feet.items()
    }
    if not any(tracks.values()):
        raise SolekitError(
            f"{markers.name} never shows a foot as {standing.name} does.",
            "Check that both are of one person, with the same markers.",
        )
    return {side: track for side, track in tracks.items() if track}


def _insole_contacts(
    insole: InsoleRecording, sync: Sync, feet: Mapping[Side, FootTrack]
) -> pd.DataFrame:
    """The insole's contacts on the lab's clock, if the markers bear them out."""
    steps = detect_steps(insole)
    steps = steps.assign(lab_s=sync.to_lab(steps["contact_time_s"].to_numpy()))
    steps["flaw"] = np.where(steps["quality"].isin(["gap", "long"]), _UNMATCHED, "").astype(object)
    steps["lift_mm"] = np.nan
    for side, foot in feet.items():
        own = steps["side"] == side
        lab_s, stance_s = (steps.loc[own, c].to_numpy() for c in ("lab_s", "stance_duration_s"))
        parts_s = lab_s[:, None] + stance_s[:, None] * np.array([0, 0.3, 0.6])
        steps.loc[own, "lift_mm"] = foot.lift_mm(parts_s).max(axis=1, initial=0)
    in_air = steps["lift_mm"] > GROUNDED_MM
    if in_air.sum() > 0.25 * steps["lift_mm"].count():
        raise SolekitError(
            f"In {in_air.sum()} of {steps['lift_mm'].count()} contacts of {insole.name}, the "
            "markers show that foot in the air.",
            "Check the offset, and that left and right are not swapped.",
        )
    steps.loc[in_air, "flaw"] = "the markers show the foot in the air"
    return steps


def _with_angles(
    steps: pd.DataFrame, feet: Mapping[Side, FootTrack], timing_s: float
) -> pd.DataFrame:
    steps = steps.assign(fsa_deg=np.nan, fsa_uncertainty_deg=np.nan, repaired=False)
    for side, foot in feet.items():
        own = steps["side"] == side
        lab_s = steps.loc[own, "lab_s"].to_numpy(float)
        repaired = sampled_at(lab_s, foot.time_s, foot.repaired.astype(float)) > 0
        errors_deg = [
            (foot.angle_deg(lab_s + timing_s) - foot.angle_deg(lab_s - timing_s)) / 2,
            np.full(len(lab_s), np.degrees(2**0.5 * MARKER_ERROR_MM / foot.standing_length_mm)),
            repaired * REPAIR_ERROR_DEG,
        ]
        steps.loc[own, "fsa_deg"] = foot.angle_deg(lab_s)
        steps.loc[own, "fsa_uncertainty_deg"] = np.linalg.norm(errors_deg, axis=0)
        steps.loc[own, "repaired"] = repaired
    unseen = steps["fsa_deg"].isna() | steps["fsa_uncertainty_deg"].isna()
    steps.loc[unseen & (steps["flaw"] == ""), "flaw"] = _UNSEEN
    return steps


def _confirmed(steps: pd.DataFrame, insole: InsoleRecording) -> pd.DataFrame:
    """The plates' steps, with a flaw for each that the same foot's insole does not show whole."""
    detected, steps = detect_steps(insole), steps.copy()
    expected = agreeing = 0
    matched = pd.Series(False, steps.index)
    for side, foot in insole.feet.items():
        own = (steps["side"] == side) & (steps["flaw"] == "")
        own &= steps["contact_time_s"].between(foot.time_s[0], foot.time_s[-1])
        expected += own.sum()
        if len(candidates := detected[detected["side"] == side]):
            times_s = steps.loc[own, "contact_time_s"].to_numpy()
            twins = candidates.iloc[nearest(times_s, candidates["contact_time_s"].to_numpy())]
            same = np.abs(twins["contact_time_s"].to_numpy() - times_s) <= SAME_STEP_S
            spans_gap = (twins["quality"] == "gap").to_numpy()
            agreeing += np.sum(same | spans_gap)
            matched[own] = same & ~spans_gap
    if agreeing < 0.6 * expected:
        raise SolekitError(
            f"Only {agreeing} of {expected} contacts on the plates are within "
            f"{SAME_STEP_S * 1000:g} ms of one of the same foot in {insole.name}.",
            "Check the offset, and that left and right are not swapped.",
        )
    steps.loc[~matched & (steps["flaw"] == ""), "flaw"] = _UNMATCHED
    return steps
