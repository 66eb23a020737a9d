"""Labelling one trial from its files, and the list of such jobs that a `lab.toml` stands for."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

from solekit.errors import SolekitError
from solekit.files.names import recording_name
from solekit.gait.contacts import if_stood_on
from solekit.lab.labelling import LabelledTrial, label_trial
from solekit.lab.manifest import ShoeMarkers, file_stem, manifest_file, read_lab
from solekit.lab.markers import MarkerNames, Names
from solekit.lab.sync import synchronise
from solekit.lab.sync.clocks import Sync, started_together
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, PlatesOrPath, Trial, read_trial
from solekit.layouts import Layout
from solekit.recordings import SIDES, Origin

_LAB_KEYS = {"origin", "trigger", "up", "columns", "rate_hz", "plate_rate_hz", "plate_delay_s"}


@dataclass(frozen=True)
class TrialReport:
    """How labelling went. A trial with a `problem` got no labels."""

    recording: str
    runner: str
    task: str | None = None
    problem: str | None = None
    origin: Origin | None = None
    steps: int = 0
    mean_fsa_deg: float | None = None
    uncertainty_deg: float | None = None
    contact_from: str | None = None
    touchdown_lag_s: float | None = None
    repaired_steps: int = 0
    skipped: Mapping[str, int] = field(default_factory=dict)
    sync: Sync | None = None
    notes: Sequence[str] = ()
    fsa_source: str = "markers"

    def as_row(self) -> dict[str, object]:
        """For `quality.csv`."""
        skipped = [f"Not labelled: {n}, as {reason}." for reason, n in self.skipped.items()]
        row = vars(self) | {
            "status": "refused" if self.problem else "labelled",
            "skipped_steps": sum(self.skipped.values()),
            "notes": self.problem or " ".join([*self.notes, *skipped]),
        }
        if sync := self.sync:
            row |= {"clocks_from": sync.method, "drift_ppm": round(sync.drift_ppm)}
            row |= {"offset_s": round(sync.offset_s, 4)}
            row |= {"clock_uncertainty_s": sync.uncertainty_s and round(sync.uncertainty_s, 4)}
        return row


@dataclass(frozen=True, eq=False)
class Outcome:
    report: TrialReport
    trial: LabelledTrial | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Job:
    """All that is needed to label one trial. `label` documents the fields."""

    insole: InsoleOrPath | None
    markers: MarkersOrPath
    standing: MarkersOrPath | None
    runner: str
    plates: PlatesOrPath | None = None
    no_plates: bool = False
    plate_delay_s: float | None = None
    name: str | None = None
    body_mass_kg: float | None = None
    offset_s: float | None = None
    drift_ppm: float | None = None
    trigger: str | None = None
    left: Names = None
    right: Names = None
    up: str | None = None
    layout: Layout | str | Path | None = None
    columns: str | Sequence[str] | None = None
    rate_hz: float | None = None
    plate_rate_hz: float | None = None
    # Only a lab.toml sets these.
    task: str | None = None
    together: bool = False
    origin: Origin = "recorded"
    copy_of: str | None = None  # an earlier trial with the same files

    @property
    def files(self) -> list[str | Path]:
        insoles = self.insole if isinstance(self.insole, list | tuple) else [self.insole]
        given = [*insoles, self.markers, self.standing, self.plates, self.layout]
        return [each for each in given if isinstance(each, str | Path)]

    def run(self) -> Outcome:
        if self.standing is None:
            raise SolekitError(f"{self.runner} has no standing trial.", "Name one as static.")
        if self.copy_of:  # validation by runner would test on its own training data
            raise SolekitError(f"It has the same files as {self.copy_of}.", "Correct one of them.")
        trial = read_trial(
            self.markers,
            self.plates,
            self.insole,
            plate_rate_hz=self.plate_rate_hz,
            plate_delay_s=self.plate_delay_s,
            layout=self.layout,
            columns=self.columns,
            rate_hz=self.rate_hz,
        )
        plates = trial.plates if self.plates else if_stood_on(trial.plates)
        trial = replace(trial, plates=None if self.no_plates else plates)
        sync = self._sync(trial)
        labelled = label_trial(
            trial.markers,
            self.standing,
            insole=trial.insole,
            sync=sync,
            plates=trial.plates,
            layout=self.layout or "two-zone",
            marker_names=self._marker_names,
            up=self.up,
        )
        recording = replace(labelled.recording, name=self.name or labelled.recording.name)
        if self.origin != "recorded":
            recording = replace(recording, origin=self.origin)
        labels, lag_s = labelled.labels, labelled.touchdown_lag_s
        report = TrialReport(
            recording.name,
            self.runner.strip(),
            self.task,
            origin=recording.origin,
            steps=len(labels),
            mean_fsa_deg=round(float(labels["fsa_deg"].mean()), 2),
            uncertainty_deg=round(labelled.uncertainty_deg, 2),
            contact_from=labelled.contact_from,
            touchdown_lag_s=lag_s and round(lag_s, 4),
            repaired_steps=int(labels["repaired"].sum()),
            skipped=labelled.skipped,
            sync=sync,
            notes=labelled.notes,
        )
        return Outcome(report, replace(labelled, recording=recording))

    def refusal(self, error: Exception) -> TrialReport:
        """A lab's trial takes its options from lab.toml, whose keys have the same names."""
        problem = re.sub(r"`(offset_s|drift_ppm|plates|name)`", r"\1 (in lab.toml)", str(error))
        return TrialReport(self.name or "", self.runner, self.task, problem)

    @property
    def _marker_names(self) -> MarkerNames:
        return {"left": self.left, "right": self.right}

    def _sync(self, trial: Trial) -> Sync | None:
        if trial.insole is None:
            return None
        if self.together and self.offset_s is None and not self.trigger:
            return started_together(trial.insole, trial.markers)
        return synchronise(
            trial.insole,
            trial.plates or trial.markers,
            offset_s=self.offset_s,
            drift_ppm=self.drift_ppm,
            trigger=self.trigger,
            marker_names=self._marker_names,
            up=self.up,
        )


def attempt(job: Job) -> Outcome:
    """Run a job, and turn whatever goes wrong into its report."""
    try:
        return job.run()
    except (SolekitError, OSError) as error:
        return Outcome(job.refusal(error))
    except Exception as error:  # noqa: BLE001  # one odd file must not cost a lab its other trials
        return Outcome(job.refusal(SolekitError(f"solekit failed on it: {error!r}.")))


def jobs_of_lab(path: str | Path) -> list[Job]:
    lab, folder = read_lab(path), manifest_file(path).parent.absolute()
    left, right = (lab.markers.get(side, ShoeMarkers()).landmarks for side in SIDES)
    taken = {t.name.casefold() for person in lab.participants for t in person.trials if t.name}
    first_uses: dict[object, str] = {}
    jobs = []
    for person in lab.participants:
        for task, _, entry in lab.numbered_trials(person):
            main_file = Path(entry.insole[0] if entry.insole else entry.markers)
            name = entry.name or _unused(_name_of(main_file, folder, person.name), taken)
            first_use = first_uses.setdefault((str(entry.insole), entry.markers), name)
            job = Job(
                **entry.model_dump(
                    include={"insole", "markers", "plates", "offset_s", "drift_ppm"}
                ),
                **lab.model_dump(include=_LAB_KEYS),
                standing=person.static,
                runner=person.name,
                name=name,
                body_mass_kg=person.body_mass_kg,
                left=left,
                right=right,
                layout=person.layout,
                task=task,
                together=lab.started_together,
                copy_of=None if first_use == name else first_use,
            )
            jobs.append(job)
    return jobs


def _name_of(file: Path, folder: Path, participant: str) -> str:
    """`P1/run.csv` gives `P1_run`. A name stays the same when other trials are added."""
    folders = file.parent.relative_to(folder).parts if file.is_relative_to(folder) else ()
    name = file_stem("_".join([*(part for part in folders if part != ".."), recording_name(file)]))
    person = file_stem(participant)
    return name if re.match(rf"{re.escape(person)}(?!\d)", name, re.I) else f"{person}_{name}"


def _unused(name: str, taken: set[str]) -> str:
    """`name`, or that with a number, as for one insole recording that spans several trials."""
    spellings = (f"{name}_{number}" if number > 1 else name for number in count(1))
    name = next(each for each in spellings if each.casefold() not in taken)
    taken.add(name.casefold())
    return name
