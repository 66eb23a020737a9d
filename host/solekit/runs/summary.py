"""All runs' steps in one table, and one row for each runner and phase."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from solekit.gait.cadence import median_timing, with_timing
from solekit.gait.gaits import BOUNCING
from solekit.gait.strike_classes import CLASSES, strike_class
from solekit.recordings import SIDES
from solekit.runs.band import BAND_COLUMNS, VERDICT_COLUMNS, Band
from solekit.runs.changes import first_phases, foot_changes
from solekit.runs.judging import JUDGED_BY, with_verdicts
from solekit.runs.reading import Run
from solekit_device import records

_JUDGED = ("below", "in_band", "above")
_MEASURED = ("baseline", "uncertain", *_JUDGED)
_KEPT = ["contact_time_s", "stance_duration_s", "cadence_steps_per_min", "lasts_s", "fault", "gait"]
_NAMES = ("runner", "group", "session", "phase")
_LABELS = (*_NAMES, "date", "origin", "file")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# Version-1 logs have no time of day, and their numbers start again after an erase.
_FIRST_PHASE = re.compile(r"(?<![a-z])(before|baseline|pre(test)?)(?![a-z])", re.IGNORECASE)
_LAST_PHASE = re.compile(r"(?<![a-z])(after|retention|post(test)?)(?![a-z])", re.IGNORECASE)


def gather_steps(
    runs: Sequence[Run], band: Band | None, *, as_listed: bool = False
) -> pd.DataFrame:
    """Every step, runner by runner and in the order of running, or else `as_listed`.

    Steps with feedback keep their verdicts, unless a `band` is given. `fsa_deg` is NaN for a
    step that the coach would not judge, and `running_s` is the runner's time without pauses.
    """
    spellings = {name: _spellings(getattr(run, name) for run in runs) for name in _NAMES}
    by_runner: dict[str, list[Run]] = {}
    for run in runs:
        names = {name: spelt[getattr(run, name).casefold()] for name, spelt in spellings.items()}
        by_runner.setdefault(names["runner"], []).append(replace(run, **names))
    if not as_listed:
        by_runner = {runner: in_order(by_runner[runner]) for runner in sorted(by_runner)}
    return pd.concat([_runners_steps(own, band) for own in by_runner.values()], ignore_index=True)


def summarise_phases(steps: pd.DataFrame) -> pd.DataFrame:
    """The rows of the report's CSV. docs/report.md defines the columns."""
    table = summarise_by(steps, ["runner", "phase", "group"])
    changes = foot_changes(steps, first_phases(steps)).drop(columns=["runner", "phase"])
    at = list(table.columns).index("fsa_sd_deg") + 1
    return pd.concat([table.iloc[:, :at], changes.round(4), table.iloc[:, at:]], axis=1)


def summarise_by(steps: pd.DataFrame, labels: list[str]) -> pd.DataFrame:
    rows = [
        {**own[labels].iloc[0], **summarise(own)} for _, own in steps.groupby(labels, sort=False)
    ]
    return pd.DataFrame(rows).round(4)


def summarise(steps: pd.DataFrame) -> dict[str, Any]:
    """Angles are means; times are medians, which a missed step cannot move."""
    measured, judged = steps.dropna(subset="fsa_deg"), steps[steps["verdict"].isin(_JUDGED)]
    strike = pd.Series(strike_class(measured["fsa_deg"].to_numpy()))
    feet = {side: steps[steps["side"] == side] for side in SIDES}
    return {
        "date": steps["date"].iloc[0],
        "origin": " and ".join(sorted(set(steps["origin"]))),
        "duration_s": steps["lasts_s"].sum(),
        "steps": len(steps),
        "measured_steps": len(measured),
        "unfamiliar_steps": int((steps["verdict"] == "unfamiliar").sum()),
        "fsa_deg": measured["fsa_deg"].mean(),
        "fsa_sd_deg": measured["fsa_deg"].std(),
        **{f"{side}_fsa_deg": foot["fsa_deg"].mean() for side, foot in feet.items()},
        **{f"{name}_pct": 100 * (strike == name).mean() for name in CLASSES},
        **{f"{name}_pct": 100 * (judged["verdict"] == name).mean() for name in _JUDGED},
        "in_band_s": judged.loc[judged["verdict"] == "in_band", "lasts_s"].sum(),
        **{
            f"{side}_{end}": foot[end].dropna().median()
            for side, foot in feet.items()
            for end in BAND_COLUMNS
        },
        "cues": int((steps["cue"] != "").sum()),
        **median_timing(steps),
        "faulty_steps": int((steps["fault"] != "").sum()),
        "fsa_source": " and ".join(sorted(set(measured["fsa_source"]))),
        "caveat": " ".join(filter(None, steps["caveat"].unique())),
    }


def _spellings(labels: Iterable[str]) -> dict[str, str]:
    """The first spelling of labels that differ only in case."""
    return {label.casefold(): label for label in reversed(list(labels))}


def in_order(runs: Sequence[Run]) -> list[Run]:
    """As they were started or, where that is unknown, by date and then as they were listed.

    Only for logs of version 1 do names count, as nothing else in them outlasts an erase.
    """
    if all(run.started for run in runs):
        return sorted(runs, key=lambda run: (run.started, run.number))

    def date(run: Run) -> str:
        return run.date if _ISO_DATE.fullmatch(run.date) else ""  # a spreadsheet's would not sort

    def stage(run: Run) -> int:
        return 0 if _FIRST_PHASE.search(run.phase) else 2 if _LAST_PHASE.search(run.phase) else 1

    if not any(run.number for run in runs):
        return sorted(runs, key=date) if all(map(date, runs)) else list(runs)
    first, second = (date, stage) if all(map(date, runs)) else (stage, date)
    return sorted(runs, key=lambda run: (first(run), second(run), run.number))


def _runners_steps(runs: Sequence[Run], band: Band | None) -> pd.DataFrame:
    tables = [_without_unsound_angles(with_timing(run.steps)) for run in runs]
    tables = with_verdicts(runs, tables, band)
    steps = pd.concat(
        [
            steps[[*JUDGED_BY, *_KEPT, *VERDICT_COLUMNS, "band_note"]].assign(
                cue=steps.get("cue", ""),
                model=steps.get("model", ""),
                fsa_source=steps.get("fsa_source", "pressure"),
                part=part,
                caveat=" ".join(run.caveats),
                **{label: getattr(run, label) for label in _LABELS},
            )
            for part, (run, steps) in enumerate(zip(runs, tables, strict=True), start=1)
        ],
        ignore_index=True,
    )
    return steps.assign(
        fsa_deg=steps["fsa_deg"].where(steps["verdict"].isin(_MEASURED)),
        running_s=steps["lasts_s"].cumsum() - steps["lasts_s"],
    )


def _without_unsound_angles(steps: pd.DataFrame) -> pd.DataFrame:
    """Take the angles and verdicts from hops and faulty steps, which a board judges like any."""
    unsound = (steps["fault"] != "") | steps["gait"].isin(BOUNCING)
    steps = steps.assign(**{name: steps[name].mask(unsound) for name in ("fsa_deg", "novelty")})
    if "verdict" in steps:
        steps.loc[steps["novelty"] > 1, "verdict"] = "unfamiliar"
        steps.loc[unsound, "verdict"] = records.VERDICT_NAMES[records.UNMEASURED]
    return steps
