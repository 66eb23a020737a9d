"""The words and tables of a run report."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from solekit.pages import Headline, Section, Table
from solekit.progress import Progress
from solekit.recordings import SIDES
from solekit.runs import charts
from solekit.runs.summary import summarise

MOST_RUNNERS_DRAWN = 30
_MOST_BARS = 3 * MOST_RUNNERS_DRAWN
_NONE = "\N{EN DASH}"

Row = Mapping[Any, Any]


def headlines(steps: pd.DataFrame, phases: pd.DataFrame) -> list[Headline]:
    total = summarise(steps)
    angle = Headline(_angle(total["fsa_deg"]), "mean foot strike angle")
    if phases["runner"].nunique() == 1 and len(measured := phases.dropna(subset="fsa_deg")) > 1:
        first, last = measured.iloc[0], measured.iloc[-1]
        change = _angle(last["fsa_change_deg"], sign="+")
        angle = Headline(change, f"in angle, from {first['phase']} to {last['phase']}")
    return [
        Headline(f"{total['steps']:,}", f"steps in {_duration(total['duration_s'])}"),
        angle,
        Headline(_share(total["in_band_pct"]), "of judged steps in the band"),
        Headline(_figure("{:.0f}", total["cadence_steps_per_min"]), "steps a minute"),
        Headline(_ms(total["stance_duration_s"]), "contact time"),
    ]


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
        pictures.append(charts.angle_over_time(own))

    words = "The angle is positive when the heel lands first, with the toes up."
    if left_out := steps["fsa_deg"].isna().sum():
        unfamiliar = (steps["verdict"] == "unfamiliar").sum()
        reasons = {
            "that could not be measured": left_out - unfamiliar,
            "unlike the model's training steps": unfamiliar,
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
        "Time": lambda row: f"{_duration(row['duration_s'])}\n{row['steps']:,} steps",
        "Cues": lambda row: f"{row['cues']:,}",
        "Angle": lambda row: f"{_angle(row['fsa_deg'])}\nSD {_angle(row['fsa_sd_deg'])}",
        "Change": lambda row: _angle(row["fsa_change_deg"], sign="+"),
        "In the band": lambda row: _share(row["in_band_pct"]),
        "Rearfoot strikes": lambda row: _share(row["rearfoot_pct"]),
        "Steps a minute": lambda row: _figure("{:.0f}", row["cadence_steps_per_min"]),
    }
    blocks = [
        words,
        charts.across_phases(phases, "fsa_deg", "The mean angle in each phase."),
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
    labels = judged["phase"] if phases["runner"].nunique() == 1 else judged["runner"]
    if phases["runner"].nunique() > 1 and phases["phase"].nunique() > 1:
        labels = judged["runner"] + ", " + judged["phase"]
    columns = {
        **{f"Band, {side}": lambda row, side=side: _band(row, side) for side in SIDES},
        "In the band": lambda row: _share(row["in_band_pct"]),
        "Time in it": lambda row: _duration(row["in_band_s"]),
        "Of": lambda row: _duration(row["duration_s"]),
    }
    caption = (
        "The steps that place a band are not judged. Of a band that moved, this is the median."
    )
    return Section(
        title, [charts.band_shares(judged, list(labels)), _table(phases, columns, caption)]
    )


def _left_and_right(steps: pd.DataFrame, phases: pd.DataFrame) -> Section:
    columns = {
        "Angle\nleft": lambda row: _angle(row["left_fsa_deg"]),
        "Angle\nright": lambda row: _angle(row["right_fsa_deg"]),
        "Difference": lambda row: _angle(row["left_fsa_deg"] - row["right_fsa_deg"], sign="+"),
        "Contact time\nleft": lambda row: _ms(row["left_stance_duration_s"]),
        "Contact time\nright": lambda row: _ms(row["right_stance_duration_s"]),
        "Symmetry": lambda row: _figure("{:+z.0f}%", row["stance_symmetry_pct"]),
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
        [row["runner"], f"{row['phase']}\n{row['date']}", *(cell(row) for cell in columns.values())]
        for row in phases.to_dict("records")
    ]
    return Table(["Runner", "Phase", *columns], rows, caption, text_columns=2)


def _band(row: Row, side: str) -> str:
    low_deg, high_deg = row[f"{side}_band_low_deg"], row[f"{side}_band_high_deg"]
    return _NONE if math.isnan(low_deg) else f"{_angle(low_deg)} to {_angle(high_deg)}"


def _angle(angle_deg: float, *, sign: str = "") -> str:
    return _figure(f"{{:{sign}z.1f}}°", angle_deg)


def _share(share_pct: float) -> str:
    return _figure("{:.0f}%", share_pct)


def _ms(time_s: float) -> str:
    return _figure("{:.0f} ms", 1000 * time_s)


def _duration(time_s: float) -> str:
    return f"{time_s:.0f} s" if time_s < 60 else f"{time_s / 60:,.1f} min"


def _figure(form: str, value: float) -> str:
    if math.isnan(value):
        return _NONE
    return form.format(value).replace("-", "\N{MINUS SIGN}")
