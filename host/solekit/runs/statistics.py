"""What a study of several runners shows. The unit is the runner, as one's steps go together."""

import math
import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from solekit.recordings import SIDES
from solekit.runs.changes import FOOT_CHANGES, foot_changes, phase_order

FEET = dict(zip(("both", *SIDES), ("fsa_change_deg", *FOOT_CHANGES), strict=True))

_CONTROL = re.compile(r"control|ctrl|sham|placebo|^no[ _-]|^none$", re.IGNORECASE)
_LARGEST_CHANGE_DEG = 180
_Z_95 = 1.96

Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Statistics:
    """docs/report.md defines the columns. A table is empty if the design does not allow it."""

    by_runner: pd.DataFrame  # the changes that went in, all from their group's first phase
    changes: pd.DataFrame
    contrasts: pd.DataFrame
    reliability: pd.DataFrame


def study_statistics(steps: pd.DataFrame, phases: pd.DataFrame) -> Statistics:
    order = phase_order(phases)
    measured = phases.dropna(subset="fsa_deg")
    shared = measured[measured.duplicated(["group", "phase"])]  # one runner's slip sets no start
    first = shared.groupby("group")["phase"].agg(lambda own: min(own, key=order.index))
    groups = measured.drop_duplicates("runner").set_index("runner")["group"]
    references = {str(runner): phase for runner, phase in groups.map(first).dropna().items()}
    table = foot_changes(steps, references).dropna(subset="fsa_change_deg")
    table = table.assign(group=table["runner"].map(groups))
    table = table.sort_values("phase", key=lambda names: names.map(order.index), kind="stable")
    later = table[table["phase"] != table["change_from"]]
    return Statistics(
        table,
        pd.DataFrame(_changes(later)),
        pd.DataFrame(_contrasts(later)),
        pd.DataFrame(_reliability(steps, order)),
    )


def paired_change(changes_deg: np.ndarray) -> Row:
    """The paired t test, and Cohen's d_z: the mean change over the SD of the changes."""
    from scipy import stats  # slow to import, and one runner's report needs none of it

    mean_deg, sd_deg = changes_deg.mean(), changes_deg.std(ddof=1)
    with warnings.catch_warnings(action="ignore"):  # about changes that are all the same
        test = stats.ttest_1samp(changes_deg, 0)
    return {
        "runners": len(changes_deg),
        "change_deg": mean_deg,
        "sd_deg": sd_deg,
        **_tested(test, mean_deg, sd_deg),
        "cohens_dz": _standardised(mean_deg, sd_deg),
    }


def contrast(changes_deg: np.ndarray, others_deg: np.ndarray) -> Row:
    """Welch's t test between two groups' changes, and Hedges' g."""
    from scipy import special, stats

    df = len(changes_deg) + len(others_deg) - 2
    squares = sum(((each - each.mean()) ** 2).sum() for each in (changes_deg, others_deg))
    difference_deg, sd_deg = changes_deg.mean() - others_deg.mean(), math.sqrt(squares / df)
    unbiased = special.poch((df - 1) / 2, 0.5) / math.sqrt(df / 2)
    with warnings.catch_warnings(action="ignore"):
        test = stats.ttest_ind(changes_deg, others_deg, equal_var=False)
    return {
        "runners": len(changes_deg),
        "other_runners": len(others_deg),
        "difference_deg": difference_deg,
        **_tested(test, difference_deg, sd_deg),
        "hedges_g": unbiased * _standardised(difference_deg, sd_deg),
    }


def agreement_of_sessions(angles_deg: np.ndarray) -> Row:
    """From runners x sessions: ICC(2,1) with its 95% interval, by Shrout and Fleiss (1979).

    The standard error of measurement counts a shift between sessions as error, as the ICC does.
    """
    from scipy import stats

    n, k = angles_deg.shape
    within = angles_deg - angles_deg.mean(axis=1, keepdims=True)
    runners = k * angles_deg.mean(axis=1).var(ddof=1)  # the three mean squares
    sessions = n * angles_deg.mean(axis=0).var(ddof=1)
    error = ((within - within.mean(axis=0)) ** 2).sum() / ((n - 1) * (k - 1))
    with np.errstate(all="ignore"):  # sessions that agree exactly have no interval
        icc = (runners - error) / (runners + (k - 1) * error + k * (sessions - error) / n)
        a, b = k * icc * sessions, (n * (1 + (k - 1) * icc) - k * icc) * error
        df = (a + b) ** 2 / (a**2 / (k - 1) + b**2 / ((n - 1) * (k - 1)))
        f = stats.f.ppf([0.975, 0.025], n - 1, df)
        rest = k * sessions + (k * n - k - n) * error
        low, high = np.clip(n * (runners - f * error) / (f * rest + n * runners), -1, 1)
    sem_deg = math.sqrt(error + max(sessions - error, 0) / n)
    return {
        "runners": n,
        "sessions": k,
        "icc": np.clip(icc, -1, 1),
        "icc_low": low,
        "icc_high": high,
        "sem_deg": sem_deg,
        "sdc_deg": _Z_95 * math.sqrt(2) * sem_deg,
    }


def _tested(test: Any, mean_deg: float, sd_deg: float) -> Row:
    if math.isnan(_standardised(mean_deg, sd_deg)):
        return {"low_deg": mean_deg, "high_deg": mean_deg} | dict.fromkeys(["t", "df", "p"], np.nan)
    low, high = np.clip(test.confidence_interval(), -_LARGEST_CHANGE_DEG, _LARGEST_CHANGE_DEG)
    return {"low_deg": low, "high_deg": high, "t": test.statistic, "df": test.df, "p": test.pvalue}


def _standardised(mean_deg: float, sd_deg: float) -> float:
    return mean_deg / sd_deg if sd_deg > 1e-9 else math.nan


def _changes(later: pd.DataFrame) -> Iterator[Row]:
    keys = ["group", "change_from", "phase"]
    for labels, own in later.groupby(keys, sort=False):
        for foot, column in FEET.items():
            if len(changes_deg := own[column].dropna().to_numpy()) > 1:
                named = dict(zip(keys, labels, strict=True))
                yield {**named, "foot": foot, **paired_change(changes_deg)}


def _contrasts(later: pd.DataFrame) -> Iterator[Row]:
    """Each group minus each that follows it in the plan. Controls are put last."""
    names = sorted(later["group"].unique(), key=lambda name: bool(_CONTROL.search(name)))
    for (change_from, phase), rows in later.groupby(["change_from", "phase"], sort=False):
        for pair in combinations(names, 2):
            for foot, column in FEET.items():
                both = [rows.loc[rows["group"] == name, column].dropna() for name in pair]
                if min(map(len, both)) > 1:
                    yield {
                        **{"group": pair[0], "other_group": pair[1]},
                        **{"change_from": change_from, "phase": phase, "foot": foot},
                        **contrast(*(each.to_numpy() for each in both)),
                    }


def _reliability(steps: pd.DataFrame, order: list[str]) -> Iterator[Row]:
    """Groups are pooled in the first phase. Later, their difference would flatter the ICC."""
    measured = steps[steps["session"] != ""].dropna(subset="fsa_deg")
    measured = measured.assign(group=measured["group"].mask(measured["phase"] == order[0], ""))
    for (phase, group), own in measured.groupby(["phase", "group"], sort=False):
        sources = own.groupby(["runner", "side"])["fsa_source"]
        alike = own[own["fsa_source"] == sources.transform(lambda kinds: kinds.mode()[0])]
        feet = alike.pivot_table("fsa_deg", ["runner", "session"], "side")
        as_listed = pd.MultiIndex.from_frame(own[["runner", "session"]].drop_duplicates())
        feet = feet.reindex(index=as_listed, columns=SIDES)
        for foot, angles_deg in {"both": feet.mean(axis=1, skipna=False), **feet}.items():
            if (table := _complete_sessions(angles_deg.dropna())) is not None:
                yield {"group": group, "phase": phase, "foot": foot, **agreement_of_sessions(table)}


def _complete_sessions(angles_deg: pd.Series) -> np.ndarray | None:
    """Runners x their first sessions: as many of both as gives the most repeats, with no gap."""
    runners = [own.to_numpy() for _, own in angles_deg.groupby(level=0, sort=False)]
    tables = [
        np.array([own[:count] for own in runners if len(own) >= count])
        for count in sorted({len(own) for own in runners} - {1})
    ]
    tables = [table for table in tables if len(table) > 1]
    return max(tables, key=lambda table: (len(table) - 1) * (table.shape[1] - 1), default=None)
