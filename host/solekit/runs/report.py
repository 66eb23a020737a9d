"""`solekit report`: one page and one table about any number of runs."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pandas as pd

from solekit.errors import SolekitError
from solekit.files.names import listed, recording_name
from solekit.files.tables import write_table
from solekit.formats import read_insole
from solekit.gait.notes import abridged, step_notes
from solekit.layouts import Layout
from solekit.outputs import staged_files
from solekit.pages import Headline, Section, render_page
from solekit.pages.page import CAVEATS
from solekit.progress import Progress, silent
from solekit.recordings import InsoleRecording
from solekit.runs import reading
from solekit.runs.band import Band, chosen_band
from solekit.runs.logs import BoardLog
from solekit.runs.sections import headlines, sections
from solekit.runs.step_tables import is_step_table, tabled_runs
from solekit.runs.summary import gather_steps, summarise_phases
from solekit.strike import StrikeModel, load_model, starter_model

RunSource = str | Path | InsoleRecording | BoardLog


@dataclass(frozen=True, eq=False)
class RunReport:
    summary: pd.DataFrame  # one row for each runner and phase
    headlines: Sequence[Headline]
    sections: Sequence[Section]
    caveats: Sequence[str]  # to be shown with the sections, simulated origins among them
    inputs: Sequence[object] = ()  # which `save` never replaces

    def html(self) -> str:
        runners = self.summary["runner"].unique()
        dates = sorted(filter(None, set(self.summary["date"])))
        who = runners[0] if len(runners) == 1 else f"{len(runners)} runners"
        when = " to ".join(dict.fromkeys(dates[:1] + dates[-1:]))
        return render_page(
            "Run report",
            self.sections,
            subtitle=", ".join(filter(None, [who, when])),
            headlines=self.headlines,
            caveats=self.caveats,
        )

    def save(self, path: str | Path, *, force: bool = False) -> tuple[Path, Path]:
        """Write the page and the CSV, and return their paths: see `report_paths`."""
        with _staged(path, self.inputs, force) as (page, table):
            page.write_text(self.html(), encoding="utf-8")
            write_table(table, self.summary)
        return report_paths(path)


def report_paths(path: str | Path) -> tuple[Path, Path]:
    """For `run.html`, that and `run_phases.csv`, as `run.csv` may well be the recording.

    Any other name is a folder, to hold `report.html`.
    """
    page = Path(path)
    if page.suffix.lower() not in (".html", ".htm"):
        if page.is_file():
            raise SolekitError(f"{page} is not a page.", "Give a name that ends in .html.")
        page /= "report.html"
    return page, page.with_name(f"{page.stem}_phases.csv")


def report_runs(
    sources: RunSource | Sequence[RunSource],
    output: str | Path | None = None,
    *,
    model: StrikeModel | str | Path | None = None,
    band: Band | tuple[float, float] | None = None,
    absolute: bool = False,
    baseline_steps: int | None = None,
    runner: str | None = None,
    layout: Layout | str | Path | None = None,
    columns: str | Sequence[str] | None = None,
    rate_hz: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> RunReport:
    """Report on runs: the angle over time, its change with feedback, and left against right.

    Args:
        sources: Recordings, logs, folders of downloaded logs, and tables of steps.
        output: The page to write, if any. `NAME_phases.csv` goes beside it.
        model: A model or its file, for a recording's angles; by default the starter. A log has
            its own angles.
        band: The lowest and highest angle, by which every step is judged anew. Without it, a log
            is held to the band of its runner's feedback, and a recording to the default `Band`.
        absolute: Take the band as angles, not as changes from the runner's first steps.
        baseline_steps: How many first steps of each foot place the band.
        runner: Makes the recordings the phases of this one runner, each under its own name.
        layout, columns, rate_hz: Given to `read_insole` for each recording.
        force: Replace files that solekit did not write, or that were edited since.
        progress: Told how far the work has come.

    Returns:
        The `summary`, with a row for each runner and phase, the `caveats`, and a way to `save`.
    """
    band = chosen_band(band, absolute=absolute, baseline_steps=baseline_steps)
    distinct, runs = _distinct([sources] if isinstance(sources, RunSource) else sources), []
    inputs = [*distinct, model, layout]
    if output:
        _staged(output, inputs, force)
    read = partial(read_insole, layout=layout, columns=columns, rate_hz=rate_hz)
    model = load_model(model or starter_model())
    names = Counter(recording_name(source) for source in distinct if isinstance(source, Path))
    for done, source in enumerate(distinct):
        progress("Reading", done, len(distinct))
        if isinstance(source, BoardLog):
            runs.append(reading.logged_run(source))
        elif isinstance(source, InsoleRecording):
            runs.append(reading.recorded_run(source, model, runner))
        else:
            name = recording_name(source)
            name = name if names[name] == 1 else source.as_posix()  # namesakes stay apart
            runs += _runs_in(source, name, read, model, runner)

    # A board that is merely switched on leaves a log without steps, which nobody misses.
    wanted = {
        (run.runner, run.phase)
        for run in runs
        if not run.number or run.phase != reading.DEFAULT_PHASE
    }
    runs = [run for run in runs if len(run.steps)]
    if not runs:
        raise SolekitError(
            "There is no step to report on. A step is 0.1 s above 50 N, with lift-off before and "
            "after.",
            "Check the recording with `solekit inspect`, or the board with `solekit doctor`.",
        )
    stepless = sorted(wanted - {(run.runner, run.phase) for run in runs})
    steps = gather_steps(runs, band)
    summary = summarise_phases(steps)
    caveats = [
        *(CAVEATS[run.origin] for run in runs if run.origin in CAVEATS),
        *(caveat for run in runs for caveat in run.caveats),
        *(f"Left out, as it has no steps: {runner}, {phase}." for runner, phase in stepless),
        *abridged([note for run in runs for note in run.notes]),
        *step_notes(steps),
    ]
    if len(summary) > 1 and len(faulty := summary[summary["faulty_steps"] > 0]):
        phases = faulty["runner"] + " (" + faulty["phase"] + ")"
        caveats.append(f"The faults are in {listed(phases)}.")
    report = RunReport(
        summary,
        headlines(steps, summary),
        sections(steps, summary, progress),
        list(dict.fromkeys(caveats)),
        [each for each in inputs if isinstance(each, str | Path)],
    )
    if output:
        report.save(output, force=force)
    return report


def _staged(
    path: str | Path, inputs: Sequence[object], force: bool
) -> AbstractContextManager[list[Path]]:
    page, table = report_paths(path)
    return staged_files(
        [(page, "run report"), (table, "table of phases")], inputs=inputs, force=force
    )


def _distinct(sources: Sequence[RunSource]) -> list[Path | InsoleRecording | BoardLog]:
    """With folders opened. A file that is named twice, or a log downloaded twice, counts once."""
    distinct: dict[object, Path | InsoleRecording | BoardLog] = {}
    for source in sources:
        if not isinstance(source, str | Path):
            distinct.setdefault(source, source)
            continue
        for path in reading.files_in(Path(source)):
            is_log = reading.is_log(path)
            key = hashlib.sha256(path.read_bytes()).digest() if is_log else path.resolve()
            distinct.setdefault(key, path)
    return list(distinct.values())


def _runs_in(
    path: Path,
    name: str,
    read: Callable[[Path], InsoleRecording],
    model: StrikeModel,
    runner: str | None,
) -> Iterable[reading.Run]:
    if reading.is_log(path):
        return [reading.logged_run(reading.read_log(path))]
    if is_step_table(path):
        return tabled_runs(path, name, runner)
    return [reading.recorded_run(replace(read(path), name=name), model, runner)]
