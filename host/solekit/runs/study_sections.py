"""The part of a report that is about several runners: changes, groups and repeated sessions."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from solekit.pages import Section, Table
from solekit.pages.wording import angle, change, figure, p_value
from solekit.runs import charts
from solekit.runs.changes import phase_order
from solekit.runs.statistics import Statistics

Row = Mapping[Any, Any]

TERMS = {
    "changes": {
        "95% interval": "The mean changes that fit these runners' results. Each runner counts "
        "once, however many steps they took. It is from the paired t test. No interval or p is "
        "adjusted for the number of comparisons.",
        "Cohen's dz": "The mean change, divided by the standard deviation of the runners' changes.",
    },
    "contrasts": {
        "Contrast": "One group's mean change minus another's, with Welch's t test. It takes out "
        "what would have changed anyway.",
        "Hedges' g": "That difference, divided by the pooled standard deviation of the changes, "
        "and corrected for small groups.",
    },
    "reliability": {
        "ICC": "How well sessions agree, next to how much runners differ: 1 is perfectly. It is "
        "ICC(2,1) of Shrout and Fleiss (1979), for absolute agreement, on each session's mean.",
        "SEM, SDC": "The standard error of measurement, and the smallest detectable change: 1.96 "
        "\N{MULTIPLICATION SIGN} √2 \N{MULTIPLICATION SIGN} SEM. In one runner, a smaller change "
        "may be only the difference between two days.",
    },
}


def study_sections(statistics: Statistics, phases: pd.DataFrame) -> list[Section]:
    sections = []
    if len(changes := statistics.changes):
        picture = charts.mean_changes(statistics.by_runner, changes, phase_order(phases))
        sections.append(Section("Change in the angle", [picture, _changes(changes)]))
    if len(statistics.contrasts):
        sections.append(Section("Between the groups", [_contrasts(statistics.contrasts)]))
    if len(statistics.reliability):
        sections.append(Section("From session to session", [_reliability(statistics.reliability)]))
    return sections


def study_terms(statistics: Statistics) -> dict[str, str]:
    used = [terms for table, terms in TERMS.items() if len(getattr(statistics, table))]
    return {term: meaning for terms in used for term, meaning in terms.items()}


def interval(row: Row) -> str:
    return f"{change(row['low_deg'])} to {change(row['high_deg'])}"


def _changes(changes: pd.DataFrame) -> Table:
    columns = {
        "Phase": _phase_and_group,
        "Foot": lambda row: row["foot"],
        "Change\n95% interval": lambda row: f"{change(row['change_deg'])}\n{interval(row)}",
        "Runners": lambda row: str(row["runners"]),
        "Cohen's dz": lambda row: figure("{:+z.2f}", row["cohens_dz"]),
        "p": lambda row: p_value(row["p"]),
    }
    first = " or ".join(changes["change_from"].unique())
    return _table(changes, columns, f"The mean of the runners' changes from {first}.")


def _contrasts(contrasts: pd.DataFrame) -> Table:
    columns = {
        "Phase": lambda row: f"{row['phase']}\n{row['group']} minus {row['other_group']}",
        "Foot": lambda row: row["foot"],
        "Contrast\n95% interval": lambda row: f"{change(row['difference_deg'])}\n{interval(row)}",
        "Runners": lambda row: f"{row['runners']} and {row['other_runners']}",
        "Hedges' g": lambda row: figure("{:+z.2f}", row["hedges_g"]),
        "p": lambda row: p_value(row["p"]),
    }
    return _table(contrasts, columns, "How much more one group's angle changed than another's.")


def _reliability(reliability: pd.DataFrame) -> Table:
    def icc(row: Row) -> str:
        value, low, high = (figure("{:z.2f}", row[key]) for key in ("icc", "icc_low", "icc_high"))
        return f"{value}\n{low} to {high}"

    columns = {
        "Phase": _phase_and_group,
        "Foot": lambda row: row["foot"],
        "ICC\n95% interval": icc,
        "SDC": lambda row: angle(row["sdc_deg"]),
        "SEM": lambda row: angle(row["sem_deg"]),
        "Runners": lambda row: f"{row['runners']}\n{row['sessions']} sessions",
    }
    caption = (
        "Of each phase that was repeated, from the runners who have that many sessions. What was "
        "learnt between sessions counts as error."
    )
    return _table(reliability, columns, caption)


def _table(table: pd.DataFrame, columns: Mapping[str, Callable[[Row], str]], caption: str) -> Table:
    rows = [[cell(row) for cell in columns.values()] for row in table.to_dict("records")]
    bold = {(row, 2) for row, foot in enumerate(table["foot"]) if foot == "both"}
    return Table(list(columns), rows, caption, bold, text_columns=2)


def _phase_and_group(row: Row) -> str:
    return f"{row['phase']}\n{row['group']} group" if row["group"] else row["phase"]
