"""What a report says first: one sentence, and a few large figures."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from solekit.gait.strike_classes import CLASSES
from solekit.pages import Headline
from solekit.pages.wording import angle, change, counted, duration, figure, milliseconds, share
from solekit.runs.statistics import Statistics
from solekit.runs.study_sections import interval
from solekit.runs.summary import summarise

Row = Mapping[Any, Any]


def conclusion(steps: pd.DataFrame, phases: pd.DataFrame, statistics: Statistics) -> str:
    if last := _last(statistics.contrasts):
        words = "more than chance explains" if _is_clear(last) else "which chance may explain"
        return (
            f"From {last['change_from']} to {last['phase']}, the foot strike angle changed by "
            f"{change(last['difference_deg'])} in the group {last['group']} against "
            f"{last['other_group']} (95% interval {interval(last)}), {words}."
        )
    if last := _last(statistics.changes):
        words = "more than chance explains" if _is_clear(last) else "which chance may explain"
        group = f" of the group {last['group']}" if last["group"] else ""
        return (
            f"From {last['change_from']} to {last['phase']}, the foot strike angle changed by "
            f"{change(last['change_deg'])} in {last['runners']} runners{group} "
            f"(95% interval {interval(last)}), {words}."
        )
    if last := _one_runners_last(phases):
        if math.isnan(last["fsa_change_deg"]):
            return (
                f"{last['runner']}'s change from {last['change_from']} to {last['phase']} is not "
                "known, as neither foot was measured in the same way in both."
            )
        return (
            f"From {last['change_from']} to {last['phase']}, {last['runner']}'s foot strike angle "
            f"changed by {change(last['fsa_change_deg'])} (left "
            f"{_foot_change(last['left_fsa_change_deg'])}, right "
            f"{_foot_change(last['right_fsa_change_deg'])})."
        )
    total, runners = summarise(steps), phases["runner"].unique()
    if not total["measured_steps"]:
        return f"None of the {counted(total['steps'], 'step')} has an angle that can be used."
    commonest = max(CLASSES, key=lambda name: total[f"{name}_pct"])
    who = runners[0] if len(runners) == 1 else f"The {len(runners)} runners"
    return (
        f"{who} landed at {angle(total['fsa_deg'])} on average, and on the {commonest} in "
        f"{share(total[f'{commonest}_pct'])} of the measured steps."
    )


def headlines(steps: pd.DataFrame, phases: pd.DataFrame, statistics: Statistics) -> list[Headline]:
    total = summarise(steps)
    size = Headline(f"{total['steps']:,}", f"steps in {duration(total['duration_s'])}")
    if len(changes := statistics.changes):
        latest = changes[changes["foot"] == "both"].drop_duplicates("group", keep="last")
        return [*map(_group_headline, latest.to_dict("records")), size]
    figures = [
        Headline(angle(total["fsa_deg"]), "mean foot strike angle"),
        Headline(share(total["in_band_pct"]), "of judged steps in the band"),
    ]
    if last := _one_runners_last(phases):
        span = f"from {last['change_from']} to {last['phase']}"
        figures = [
            Headline(change(last["fsa_change_deg"]), f"in angle, {span}"),
            Headline(
                share(last["in_band_pct"]), f"of judged steps in the band, in {last['phase']}"
            ),
        ]
    return [
        *figures,
        size,
        Headline(figure("{:.0f}", total["cadence_steps_per_min"]), "steps a minute"),
        Headline(milliseconds(total["stance_duration_s"]), "contact time"),
    ]


def _group_headline(row: Row) -> Headline:
    who = ", ".join(filter(None, [row["group"], counted(row["runners"], "runner")]))
    label = f"in angle at {row['phase']}: {who} (95%: {interval(row)})"
    return Headline(change(row["change_deg"]), label)


def _last(table: pd.DataFrame) -> Row | None:
    """Of both feet in the last phase. Of several groups, the first that is set against the last."""
    if table.empty:
        return None
    rows = table[(table["foot"] == "both") & (table["phase"] == table["phase"].iloc[-1])]
    if "other_group" in rows:
        rows = rows[rows["other_group"] == rows["other_group"].iloc[-1]]
    return rows.iloc[0].to_dict()


def _one_runners_last(phases: pd.DataFrame) -> Row | None:
    measured = phases.dropna(subset="fsa_deg")
    is_compared = phases["runner"].nunique() == 1 and len(measured) > 1
    return measured.iloc[-1].to_dict() if is_compared else None


def _is_clear(row: Row) -> bool:
    return row["low_deg"] > 1e-6 or row["high_deg"] < -1e-6


def _foot_change(change_deg: float) -> str:
    return "not known" if math.isnan(change_deg) else change(change_deg)
