"""Labelling a recording's steps by its own IMU, with no lab."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from solekit.errors import SolekitError
from solekit.gait.angles import IMU
from solekit.gait.detection import IMU_COLUMNS, detect_steps
from solekit.gait.gaits import BOUNCING
from solekit.gait.imu_repairs import Z_90
from solekit.gait.notes import recording_notes
from solekit.lab.label_contacts import flag
from solekit.lab.label_jobs import Outcome, TrialReport
from solekit.lab.labelling import LabelledTrial, require_newtons
from solekit.lab.trial import InsoleOrPath, as_insole
from solekit.layouts import Layout
from solekit.recordings import InsoleRecording

# One name for all, as a name for each recording would let validation test on its training data.
UNNAMED_RUNNER = "unnamed"

_LONGEST_RUNNING_STANCE_S = 0.5  # slow jogging reaches 0.45, and brisk walking starts here
_STEPS_OF_A_RUN = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class ImuJob:
    """All that is needed to label one recording. `label` documents the fields."""

    insole: InsoleOrPath
    runner: str = UNNAMED_RUNNER
    name: str | None = None
    body_mass_kg: float | None = None
    layout: Layout | str | Path | None = None
    columns: str | Sequence[str] | None = None
    rate_hz: float | None = None

    @property
    def files(self) -> list[str | Path]:
        insoles = self.insole if isinstance(self.insole, list | tuple) else [self.insole]
        return [each for each in [*insoles, self.layout] if isinstance(each, str | Path)]

    def run(self) -> Outcome:
        read = as_insole(
            self.insole, layout=self.layout, columns=self.columns, rate_hz=self.rate_hz
        )
        trial = label_by_imu(replace(read, name=self.name or read.name))
        notes = ["The angles are from the IMU, not from markers.", *trial.notes]
        if self.runner == UNNAMED_RUNNER:
            notes.append("To train on several people, name each with `runner`.")
        report = TrialReport(
            trial.recording.name,
            self.runner.strip(),
            origin=read.origin,
            steps=len(trial.labels),
            mean_fsa_deg=round(float(trial.labels["fsa_deg"].mean()), 2),
            uncertainty_deg=round(trial.uncertainty_deg, 2),
            contact_from=trial.contact_from,
            skipped=trial.skipped,
            notes=notes,
            fsa_source=IMU,
        )
        return Outcome(report, trial)


def label_by_imu(recording: InsoleRecording) -> LabelledTrial:
    """Label the steps to which the IMU gives an angle.

    The walking before, between and after running is left out, as a model that is fitted to it
    takes it for running. A recording of nothing but walking is labelled as it is.
    """
    notes = recording_notes(recording)
    if not recording.imu:
        raise SolekitError(
            " ".join([f"{recording.name} has no IMU.", *notes]),
            "It needs the columns left_acc_x_g to left_gyro_z_dps, or the right foot's.",
        )
    require_newtons(recording)
    steps = detect_steps(recording).assign(flaw="")
    angle_deg, half_width_deg = (steps[name] for name in IMU_COLUMNS)
    flag(steps, steps["quality"] == "fault", "a cell is faulty")
    flag(steps, steps["quality"] == "gap", "the insole has a dropout")
    flag(steps, steps["gait"].isin(BOUNCING), "the person is hopping or jumping")
    flag(steps, angle_deg.isna(), "the IMU gives no angle")
    walking = steps["stance_duration_s"] > _LONGEST_RUNNING_STANCE_S
    if ((steps["flaw"] == "") & ~walking).sum() >= _STEPS_OF_A_RUN:
        flag(steps, walking, "the person is walking")
    elif walking.any():
        notes.append("This is walking. A model that is fitted to it does not hold for running.")

    skipped = Counter(steps["flaw"])
    if not skipped.pop("", 0):
        reasons = [f"In {count}, {flaw}." for flaw, count in skipped.most_common()]
        problem = f"{recording.name}: none of {len(steps)} whole contacts can be labelled."
        raise SolekitError(
            " ".join([problem, *reasons, *notes]),
            "The IMU must be fixed to the shoe, and record several strides in a row.",
        )
    labels = pd.DataFrame(
        {
            "side": steps["side"].astype(str),
            "contact_time_s": steps["contact_time_s"].round(4),
            "fsa_deg": angle_deg,
            "fsa_uncertainty_deg": (half_width_deg / Z_90).round(2),
            "fsa_source": IMU,
        }
    )[steps["flaw"] == ""].reset_index(drop=True)
    return LabelledTrial(recording, labels, "insole", dict(skipped), notes=notes)
