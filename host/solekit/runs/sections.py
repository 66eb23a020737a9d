"""The words and tables of a run report."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from solekit.gait.strike_classes import FOREFOOT_BELOW_DEG, REARFOOT_ABOVE_DEG
from solekit.pages import Section, Table
from solekit.pages.labels import short_labels
from solekit.pages.wording import NONE, angle, change, duration, figure, milliseconds, share
from solekit.progress import Progress
from solekit.recordings import SIDES
from solekit.runs import charts

MOST_RUNNERS_DRAWN = 30
_MOST_BARS = 3 * MOST_RUNNERS_DRAWN

Row = Mapping[Any, Any]

TERMS = {
    "Foot strike angle": "The angle of the sole to the ground at landing, from standing, and "
    f"positive with the toes up. Below {angle(FOREFOOT_BELOW_DEG)} is a forefoot strike, and above "
    f"{angle(REARFOOT_ABOVE_DEG)} a rearfoot strike (Altman and Davis 2012). A model estimates it "
    "from the pressure, unless an IMU measures it.",
    "Band": "The angles that the runner was to keep within. Each foot has its own.",
    "Measured and judged": "A step is measured if it has an angle that can be trusted: it is a "
    "running step, its cells are sound, and it is like the steps that the model learnt from. It is "
    "judged if its foot had a band by then.",
    "Change": "Each foot's mean angle in a phase, minus its own in the first phase. For both feet "
    "it is the mean of the two, or the one that has it.",
    "Cue": "A beep or a buzz on a step outside the band.",
}


def sections(steps: pd.DataFrame, phases: pd.DataFrame, progress: Progress) -> list[Section]:
    compared = phases[phases.duplicated("runner", keep=False)]
    return [
        _over_time(steps, progress),
        *([_before_and_after(compared)] if len(compared) else []),
        _in_the_band(phases),
        _left_and_right(steps, phases),
    ]


def _over_time(steps: pd.DataFrame, progress: Progress) -> Section:
    runners = [own for _, own in steps.groupby("runner", sort=False)]
    drawn, pictures = runners[:MOST_RUNNERS_DRAWN], []
    for done, own in enumerate(drawn):
        progress("Drawing", done, len(drawn))
        pictures.append(charts.angle_over_time(own, number=done + 1))

    words = "The angle is positive when the heel lands first, with the toes up."
    if left_out := steps["fsa_deg"].isna().sum():
        unfamiliar = (steps["verdict"] == "unfamiliar").sum()
        reasons = {
            "that could not be measured": left_out - unfamiliar,
            "not running, or unlike the model's training steps": unfamiliar,
        }
        counts = " and ".join(f"{count:,} {reason}" for reason, count in reasons.items() if count)
        words += f" Steps without an angle here: {counts}."
    if len(drawn) < len(runners):
        words += f" The first {len(drawn)} runners are drawn; the tables have all {len(runners)}."
    return Section("Angle over time", [words, *pictures])


def _before_and_after(phases: pd.DataFrame) -> Section:
    words = (
        "A phase without feedback is held to the band that the runner had with it, so that the "
        "phases can be compared. The change is from each runner's first phase."
    )
    columns = {
        "Time": lambda row: f"{duration(row['duration_s'])}\n{row['steps']:,} steps",
        "Cues": lambda row: f"{row['cues']:,}",
        "Angle": lambda row: f"{angle(row['fsa_deg'])}\nSD {angle(row['fsa_sd_deg'])}",
        "Change\nleft, right": lambda row: (
            f"{change(row['fsa_change_deg'])}\n{change(row['left_fsa_change_deg'])}, "
            f"{change(row['right_fsa_change_deg'])}"
        ),
        "In the band": lambda row: share(row["in_band_pct"]),
        "Rearfoot strikes": lambda row: share(row["rearfoot_pct"]),
        "Steps a minute": lambda row: figure("{:.0f}", row["cadence_steps_per_min"]),
    }
    blocks = [
        words,
        charts.across_phases(phases, "fsa_change_deg", "Each runner's change in angle."),
        charts.across_phases(phases, "in_band_pct", "The share of judged steps in the band."),
        _table(phases, columns),
    ]
    return Section("Before, during and after feedback", blocks)


def _in_the_band(phases: pd.DataFrame) -> Section:
    title, judged = "Time in the band", phases.dropna(subset="in_band_pct").head(_MOST_BARS)
    if judged.empty:
        words = (
            "No step was judged, as there were too few to place a band. Give one with --band and "
            "--absolute, or lower --baseline-steps."
        )
        return Section(title, [words])
    varying = [key for key in ("runner", "phase") if phases[key].nunique() > 1] or ["phase"]
    short = [judged[key].map(short_labels(judged[key])) for key in varying]
    labels = [", ".join(names) for names in zip(*short, strict=True)]
    columns = {
        **{f"Band, {side}": lambda row, side=side: _band(row, side) for side in SIDES},
        "In the band": lambda row: share(row["in_band_pct"]),
        "Time in it": lambda row: duration(row["in_band_s"]),
        "Of": lambda row: duration(row["duration_s"]),
    }
    caption = (
        "The steps that place a band are not judged. Of a band that moved, this is the median."
    )
    return Section(title, [charts.band_shares(judged, labels), _table(phases, columns, caption)])


def _left_and_right(steps: pd.DataFrame, phases: pd.DataFrame) -> Section:
    columns = {
        "Angle\nleft": lambda row: angle(row["left_fsa_deg"]),
        "Angle\nright": lambda row: angle(row["right_fsa_deg"]),
        "Difference": lambda row: change(row["left_fsa_deg"] - row["right_fsa_deg"]),
        "Contact time\nleft": lambda row: milliseconds(row["left_stance_duration_s"]),
        "Contact time\nright": lambda row: milliseconds(row["right_stance_duration_s"]),
        "Symmetry": lambda row: figure("{:+z.0f}%", row["stance_symmetry_pct"]),
    }
    caption = (
        "Differences are left minus right; the symmetry index is that of contact time, as a share "
        "of the mean. Times are medians of whole samples. A difference in angle "
        "can come from the sensors as well as from the runner."
    )
    measured = steps.dropna(subset="fsa_deg")
    draws = (charts.angles_by_foot, charts.stances_by_foot) if len(measured) else ()
    pictures = [draw(measured) for draw in draws]
    return Section("Left against right", [*pictures, _table(phases, columns, caption)])


def _table(
    phases: pd.DataFrame, columns: Mapping[str, Callable[[Row], str]], caption: str = ""
) -> Table:
    rows = [
        [
            f"{row['runner']}\n{row['group']}",
            f"{row['phase']}\n{row['date']}",
            *(cell(row) for cell in columns.values()),
        ]
        for row in phases.to_dict("records")
    ]
    return Table(["Runner", "Phase", *columns], rows, caption, text_columns=2)


def _band(row: Row, side: str) -> str:
    low_deg, high_deg = row[f"{side}_band_low_deg"], row[f"{side}_band_high_deg"]
    return NONE if math.isnan(low_deg) else f"{angle(low_deg)} to {angle(high_deg)}"
