"""`solekit label`: from one trial's files, or a whole lab's, to labelled steps in a data set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import pandas as pd

from solekit.errors import SolekitError
from solekit.lab.collecting import IMU_LABEL_COLUMNS, adding_to
from solekit.lab.imu_labels import ImuJob
from solekit.lab.label_jobs import Job, Outcome, TrialReport, attempt, jobs_of_lab
from solekit.lab.manifest import is_lab
from solekit.lab.markers import Names
from solekit.lab.trial import InsoleOrPath, MarkersOrPath, PlatesOrPath
from solekit.layouts import Layout
from solekit.progress import Progress, silent

_TRIALS_FOR_A_WORKER = 6  # starting one takes about as long as labelling so many


@dataclass(frozen=True, eq=False)
class Labelling:
    trials: Sequence[TrialReport]
    """One for each trial, in order. The data set's `quality.csv` has them as a table."""
    labels: pd.DataFrame
    """`runner`, `recording` and the columns of `LabelledTrial.labels`, of all the trials."""

    @property
    def refused(self) -> list[TrialReport]:
        return [trial for trial in self.trials if trial.problem]


def label(
    source: InsoleOrPath | None,
    output: str | Path,
    *,
    imu: bool = False,
    markers: MarkersOrPath | None = None,
    standing: MarkersOrPath | None = None,
    runner: str | None = None,
    plates: PlatesOrPath | None = None,
    no_plates: bool = False,
    plate_delay_s: float | None = None,
    name: str | None = None,
    body_mass_kg: float | None = None,
    offset_s: float | None = None,
    drift_ppm: float | None = None,
    trigger: str | None = None,
    left: Names = None,
    right: Names = None,
    up: str | None = None,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    plate_rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Labelling:
    """Give each step its foot strike angle from markers or an IMU, and add it to a data set.

    Args:
        source: A lab folder or its `lab.toml`; or one trial's insole recording; or None, for one
            trial with a virtual insole.
        output: The data set to create or to add to.
        imu: Take the angles from the recording's own IMU. It needs no markers, and no `runner`.
        markers, standing, runner: For one trial: its motion capture, the same markers in quiet
            standing, and who ran.
        plates, name, body_mass_kg: For one trial: its plates, if they are not in the markers' file;
            the recording's name in the data set; and the runner's mass.
        offset_s, drift_ppm, trigger: As for `synchronise`. The first two are for one trial.
        no_plates: Let the insole time the contacts, although there are plates.
        plate_delay_s: How late the plates' forces are against the cameras.
        left, right: A foot's heel marker and then one or two on the forefoot, if not usual ones.
        up: The vertical, such as `z` or `-y`, if the feet do not show it.
        layout, columns, rate_hz: As for `read_insole`. `layout` is also a virtual insole's.
        plate_rate_hz: For a plates' table that counts samples.
        force: Replace another recording of the same name, and labels that were edited by hand.
        progress: Told how far the work has come.

    Returns:
        A report on each trial, and the labels. One trial that cannot be labelled raises
        `SolekitError`. A lab goes on past such trials, unless there are no others. What is given
        here overrides its `lab.toml`.
    """
    shared = {
        "no_plates": no_plates or None,
        "plate_delay_s": plate_delay_s,
        "trigger": trigger,
        "left": left,
        "right": right,
        "up": up,
        "layout": layout,
        "columns": columns,
        "rate_hz": rate_hz,
        "plate_rate_hz": plate_rate_hz,
    }
    own = {
        "markers": markers,
        "standing": standing,
        "runner": runner,
        "plates": plates,
        "name": name,
        "body_mass_kg": body_mass_kg,
        "offset_s": offset_s,
        "drift_ppm": drift_ppm,
    }
    shared, own = ({k: v for k, v in given.items() if v is not None} for given in (shared, own))
    if imu:
        progress("Labelling the recording", 0, 1)
        return _by_imu(source, output, own | shared, force)
    if isinstance(source, str | Path) and is_lab(source):
        if own:
            problem = f"`{next(iter(own))}` is for one trial, and {source} is a whole lab."
            raise SolekitError(problem, "Leave it out: lab.toml says this for each trial.")
        jobs = [replace(job, **shared) for job in jobs_of_lab(source)]
        # A trial's own offset overrides its lab's trigger.
        jobs = [job if job.offset_s is None else replace(job, trigger=None) for job in jobs]
        return _collect(jobs, _attempts(jobs, progress), output, force)

    if missing := [f"`{key}`" for key in ("markers", "standing", "runner") if key not in own]:
        problem = f"One trial needs {' and '.join(missing)}."
        remedy = "For many trials, give a folder with a lab.toml; for a shoe's IMU, `imu=True`."
        raise SolekitError(problem, remedy)
    if source is None and (offset_s is not None or drift_ppm is not None or trigger):
        raise SolekitError("A virtual insole is on the lab's clock.", "Leave out its options.")
    if plates and no_plates:
        raise SolekitError("Give either `plates` or `no_plates=True`.")
    job = Job(insole=source, **own, **shared)
    progress("Labelling the trial", 0, 1)
    return _collect([job], iter([job.run()]), output, force, go_on=False)


def _by_imu(
    source: InsoleOrPath | None, output: str | Path, given: dict[str, Any], force: bool
) -> Labelling:
    if source is None or (isinstance(source, str | Path) and is_lab(source)):
        raise SolekitError("`imu=True` labels one recording.", "Name its file.")
    if unused := [key for key in given if key not in {field.name for field in fields(ImuJob)}]:
        raise SolekitError(f"`{unused[0]}` is for a lab's trial.", "Leave out that, or `imu=True`.")
    job = ImuJob(insole=source, **given)
    outcome = job.run()
    report, trial = outcome.report, outcome.trial
    assert trial
    with adding_to(output, inputs=job.files, force=force, columns=IMU_LABEL_COLUMNS) as data_set:
        person = {"runner": job.runner, "body_mass_kg": job.body_mass_kg}
        data_set.add(trial.recording, trial.labels, **person, quality=report.as_row())
    return Labelling([report], trial.labels.assign(runner=job.runner, recording=report.recording))


def _attempts(jobs: Sequence[Job], progress: Progress) -> Iterator[Outcome]:
    from joblib import Parallel, cpu_count, delayed  # slow to import, and one trial needs none

    workers = max(min(cpu_count(), len(jobs) // _TRIALS_FOR_A_WORKER), 1)
    progress("Labelling trials", 0, len(jobs))
    outcomes = Parallel(workers, return_as="generator")(map(delayed(attempt), jobs))
    for done, outcome in enumerate(outcomes, start=1):
        assert isinstance(outcome, Outcome)
        yield outcome
        progress("Labelling trials", done, len(jobs))


def _collect(
    jobs: Sequence[Job],
    outcomes: Iterator[Outcome],
    output: str | Path,
    force: bool,
    go_on: bool = True,
) -> Labelling:
    """Write each recording as it comes, so that memory does not grow with the lab."""
    reports, tables = [], []
    inputs = {file for job in jobs for file in job.files}
    with adding_to(output, inputs=inputs, force=force) as data_set:
        for outcome, job in zip(outcomes, jobs, strict=True):
            report, trial = outcome.report, outcome.trial
            try:
                if trial:
                    data_set.add(
                        trial.recording,
                        trial.labels,
                        runner=job.runner,
                        body_mass_kg=job.body_mass_kg,
                        quality=report.as_row(),
                    )
                    tables.append(
                        trial.labels.assign(runner=job.runner, recording=report.recording)
                    )
            except SolekitError as error:
                if not go_on:
                    raise
                report = job.refusal(error)
            if report.problem:
                data_set.note_refusal(report.recording, report.as_row())
            reports.append(report)
        if not tables:
            first = reports[0]
            raise SolekitError(f"No trial can be labelled. {first.recording}: {first.problem}")
    return Labelling(reports, pd.concat(tables, ignore_index=True))
