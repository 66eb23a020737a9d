"""The foot strike angle of each step in a trial, and how far it can be trusted."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.notes import recording_notes
from solekit.lab.foot_track import FootTrack, track_foot
from solekit.lab.footfalls import HIDDEN
from solekit.lab.label_checks import (
    check_heel_and_toes,
    check_standing,
    check_timing,
    standing_doubt_deg,
    touchdown_lags,
)
from solekit.lab.label_contacts import find_contacts, flag, flag_unconfirmed
from solekit.lab.markers import MarkerNames, find_feet, named_as_in
from solekit.lab.sync.clocks import Sync
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, PlatesOrPath, as_markers, read_trial
from solekit.lab.vertical import find_up
from solekit.layouts import Layout
from solekit.recordings import InsoleRecording, MarkerRecording, Side
from solekit.signals import sampled_at

# What the uncertainty assumes, each as one standard deviation.
MARKER_ERROR_MM = 0.5
REPAIR_ERROR_DEG = 0.5

_PAUSE_STANCES = 2.5  # times the trial's median stance
_NOTED_DOUBT_DEG = 1.0

# Flaws, besides those that `find_contacts` gives.
_PAUSE = "the foot stays down, as in a stamp or a pause"
_NO_TOUCHDOWN = "the markers show no touchdown at that time"


@dataclass(frozen=True, eq=False)
class LabelledTrial:
    recording: InsoleRecording
    labels: pd.DataFrame
    """`side`, `contact_time_s` (insole's clock), `fsa_deg`, `fsa_uncertainty_deg`, and `repaired`
    from markers or `fsa_source` from an IMU."""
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
    if insole:
        require_newtons(insole)
    sync = sync or Sync(0.0)
    feet = _tracks(markers, as_markers(standing), marker_names, up)
    insole, steps, device, timing_s = find_contacts(markers, plates, insole, sync, feet, layout)

    stance_s = steps["stance_duration_s"]
    flag(steps, stance_s > _PAUSE_STANCES * stance_s.median(), _PAUSE)
    steps["contact_time_s"] = sync.to_insole(steps["lab_s"].to_numpy())
    steps = steps.assign(fsa_deg=np.nan, fsa_uncertainty_deg=np.nan, repaired=False, lag_s=np.nan)
    notes = recording_notes(insole) if insole.origin != "virtual" else []
    for side, foot in feet.items():
        if len(own := steps[(steps["side"] == side) & (steps["flaw"] == "")]):
            measured, found = _measured(side, foot, own, device, timing_s)
            steps.loc[own.index, measured.columns] = measured
            notes += found
    if device == "plate":
        flag_unconfirmed(steps, insole)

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


def require_newtons(insole: InsoleRecording) -> None:
    if not insole.calibrated:
        raise SolekitError(
            f"{insole.name} holds raw counts, and a model is trained on newtons.",
            "Calibrate the sensors or, if these are newtons, end the columns' names in _n.",
        )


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
    flag(measured, np.isnan(angle_deg + uncertainty_deg), HIDDEN)
    flag(measured, lags["mistimed"] | lags["stray"], _NO_TOUCHDOWN)

    notes = []
    if np.sqrt(np.mean(lag_deg**2)) > _NOTED_DOUBT_DEG:
        lag_ms = 1000 * lags["lag_s"].median()
        notes.append(
            f"The {device} times the {side} contacts {lag_ms:+.0f} ms from the markers' touchdown."
        )
    if standing_deg > _NOTED_DOUBT_DEG:
        notes.append(f"The {side} foot lies differently in stance and in the standing trial.")
    return measured, notes
