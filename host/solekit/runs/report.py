"""`solekit report`: a page, its tables and its figures, about any number of runs."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from solekit.errors import SolekitError
from solekit.files.names import listed
from solekit.files.tables import write_table
from solekit.formats import read_insole
from solekit.gait.strike_classes import strike_class
from solekit.layouts import Layout
from solekit.outputs import staged_files, staged_folder
from solekit.pages import Headline, Links, Section, about, render_page
from solekit.pages.companions import folder_beside, write_figures
from solekit.pages.wording import counted
from solekit.progress import Progress, silent
from solekit.runs.band import Band, chosen_band
from solekit.runs.caveats import design_caveats, order_caveats, run_caveats
from solekit.runs.conclusion import conclusion, headlines
from solekit.runs.pairs import merge_pairs
from solekit.runs.sections import TERMS, sections
from solekit.runs.sources import RunReader, RunSource, plan_in
from solekit.runs.statistics import Statistics, study_statistics
from solekit.runs.study_sections import study_sections, study_terms
from solekit.runs.summary import gather_steps, summarise_by, summarise_phases
from solekit.strike import StrikeModel, load_model, starter_model

_STEP_COLUMNS = [
    *("runner", "group", "session", "phase", "date", "part", "side", "contact_time_s", "running_s"),
    *(
        "stance_duration_s",
        "cadence_steps_per_min",
        "quality",
        "fault",
        "gait",
        "fsa_deg",
        "strike",
    ),
    *("fsa_source", "novelty", "band_low_deg", "band_high_deg", "verdict", "cue", "model", "file"),
    *("origin", "caveat"),
]
_TABLES = {
    "steps": "Every step.",
    "sessions": "Each runner's phases, session by session.",
    "changes": "The paired changes.",
    "contrasts": "The contrasts between groups.",
    "reliability": "The agreement between sessions.",
}


@dataclass(frozen=True, eq=False)
class RunReport:
    summary: pd.DataFrame  # one row for each runner and phase
    tables: Mapping[str, pd.DataFrame]  # `steps`, and those of a study that its design allows
    conclusion: str
    headlines: Sequence[Headline]
    sections: Sequence[Section]
    caveats: Sequence[str]  # to be shown with the sections, simulated origins among them
    ending: Sequence[Section]  # its terms, and how it was made
    inputs: Sequence[object] = ()  # which `save` never replaces

    def html(self, links: Mapping[str, str] | None = None) -> str:
        """The page. It needs no other file, but may have `links` to some."""
        runners = self.summary["runner"].unique()
        dates = sorted(filter(None, set(self.summary["date"])))
        who = runners[0] if len(runners) == 1 else f"{len(runners)} runners"
        when = " to ".join(dict.fromkeys(dates[:1] + dates[-1:]))
        files = [Section("Tables and figures", [Links(links)])] if links else []
        return render_page(
            "Study report" if self.tables.keys() & {"changes", "reliability"} else "Run report",
            [*self.sections, *self.ending, *files],
            conclusion=self.conclusion,
            subtitle=", ".join(filter(None, [who, when])),
            headlines=self.headlines,
            caveats=self.caveats,
        )

    def save(self, path: str | Path, *, force: bool = False) -> tuple[Path, Path]:
        """Write the page, the CSV and the `folder_beside` them. Return the two `report_paths`."""
        pair, more = _staged(path, self.inputs, force)
        page_path, phases_path = report_paths(path)
        with pair as (page, phases), more as folder:
            write_table(phases, self.summary)
            for name, table in self.tables.items():
                write_table(folder / f"{name}.csv", table)
            files = {f"{name}.csv": _TABLES[name] for name in self.tables}
            files |= write_figures(self.sections, folder, set(self.tables["steps"]["origin"]))
            links = {f"{folder_beside(page_path).name}/{name}": files[name] for name in files}
            links = {phases_path.name: "Each runner's phases.", **links}
            page.write_text(self.html(links), encoding="utf-8")
        return page_path, phases_path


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
    imu: bool = True,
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
    """Report on runs or a study: the angle, its change with feedback, and left against right.

    Args:
        sources: Recordings, logs, folders of downloaded logs, and tables of steps. Or one plan: a
            table with `file`, `runner`, `phase`, and optionally `group` and `session`.
        output: The page to write, if any. `NAME_phases.csv` and `NAME_files` go beside it.
        model: A model or its file, for a recording's angles; by default the starter. A log has
            its own angles.
        imu: Whether a recording's IMU gives the angle wherever it can, in place of the model.
        band: The lowest and highest angle, by which every step is judged anew. Without it, a log
            is held to the band of its runner's feedback, and a recording to the default `Band`.
        absolute: Take the band as angles, not as changes from the runner's first steps.
        baseline_steps: How many first steps of each foot place the band.
        runner: Makes the recordings the phases of this one runner, each under its own name.
        layout, columns, rate_hz: Given to `read_insole` for each recording.
        force: Replace files that solekit did not write, or that were edited since.
        progress: Told how far the work has come.

    Returns:
        The `summary`, with a row for each runner and phase, the other `tables`, the `conclusion`,
        the `caveats`, and a way to `save`.
    """
    band = chosen_band(band, absolute=absolute, baseline_steps=baseline_steps)
    sources = [sources] if isinstance(sources, RunSource) else sources
    plan = plan_in(sources)
    inputs = [*sources, *(entry.path for entry in (plan.entries if plan else ())), model, layout]
    inputs = [each for each in inputs if isinstance(each, str | Path)]
    if output:
        _staged(output, inputs, force)
    read = partial(read_insole, layout=layout, columns=columns, rate_hz=rate_hz)
    reader = RunReader(read, load_model(model or starter_model()), runner, progress, imu)
    runs = merge_pairs(reader.planned(plan) if plan else reader.given(sources))
    if not runs:
        raise SolekitError(
            "There is no step to report on. A step is 0.1 s above 50 N, with lift-off before and "
            "after.",
            "Check the recording with `solekit inspect`, or the board with `solekit doctor`.",
        )
    steps = gather_steps(runs, band, as_listed=bool(plan))
    summary = summarise_phases(steps)
    statistics = study_statistics(steps, summary)

    options = {"model": model, "layout": layout, "columns": columns, "rate_hz": rate_hz}
    given = [name for name, value in options.items() if value]
    caveats = [
        *run_caveats(runs, steps, summary),
        *reader.notes,
        *(() if plan else order_caveats(runs)),
        *design_caveats(steps, statistics),
        *_unused(reader.kinds, given if imu else [*given, "imu=False"]),
    ]
    if runner and any(run.runner != runner for run in runs):
        caveats.append("`runner` is not used where a plan, a log or a table names the runner.")
    if baseline_steps and band and not band.relative:
        caveats.append("`baseline_steps` is not used, as an absolute band needs no baseline.")
    if plan and plan.unused_columns:
        caveats.append(f"These columns of the plan are not used: {listed(plan.unused_columns)}.")
    named = [str(each) if isinstance(each, str | Path) else each.name for each in sources]
    ending = about(
        data=f"{listed(named)}\n"
        + ", ".join(counted(count, kind) for kind, count in reader.kinds.items()),
        model=_models(steps, reader.model, model),
        function="report",
        terms=TERMS | study_terms(statistics),
    )
    report = RunReport(
        summary,
        _tables(steps, statistics),
        conclusion(steps, summary, statistics),
        headlines(steps, summary, statistics),
        [*study_sections(statistics, summary), *sections(steps, summary, progress)],
        list(dict.fromkeys(caveats)),
        ending,
        inputs,
    )
    if output:
        report.save(output, force=force)
    return report


def _staged(
    path: str | Path, inputs: Sequence[object], force: bool
) -> tuple[AbstractContextManager[list[Path]], AbstractContextManager[Path]]:
    page, table = report_paths(path)
    kinds = [(page, "run report"), (table, "table of phases")]
    names = [f"{name}.csv" for name in _TABLES]
    return (
        staged_files(kinds, inputs=inputs, force=force),
        staged_folder(folder_beside(page), "run report", names=names, inputs=inputs, force=force),
    )


def _tables(steps: pd.DataFrame, statistics: Statistics) -> dict[str, pd.DataFrame]:
    tidy = steps.assign(strike=strike_class(steps["fsa_deg"].to_numpy()))
    tables = {"steps": tidy[_STEP_COLUMNS].round(4)}
    if (steps["session"] != "").any():
        tables["sessions"] = summarise_by(steps, ["runner", "group", "session", "phase"])
    origin = " and ".join(sorted(set(steps["origin"])))
    for name in ("changes", "contrasts", "reliability"):
        if len(table := getattr(statistics, name)):
            tables[name] = table.round(dict.fromkeys(set(table) - {"p"}, 4)).assign(origin=origin)
    return tables


def _unused(kinds: Counter[str], given: Sequence[str]) -> Iterator[str]:
    """Notes on the options for recordings, where there are other sources."""
    options = listed(f"`{name}`" for name in given)
    if given and not kinds["recording"]:
        yield f"Not used, as logs and step tables have their own angles: {options}."
    elif given and len(kinds) > 1:
        yield f"Used only for the recordings, not for logs or step tables: {options}."


def _models(steps: pd.DataFrame, model: StrikeModel, given: object) -> str:
    name = str(given or "starter") if isinstance(given, str | Path | None) else "as given"
    hashes = [each for each in steps["model"].unique() if each]
    names = [f"{each} ({name})" if each == model.hash else each for each in hashes]
    imu = "\nAn IMU measured the angles that the tables mark so."
    return (listed(names) or "Not recorded") + imu * bool((steps["fsa_source"] == "imu").any())
