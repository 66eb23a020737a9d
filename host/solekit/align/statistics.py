"""The statistics of Kim and Nussbaum 2014: means, the ANOVA on logarithms, and Tukey's HSD.

Their degrees of freedom, F(1, 18) for side with ten participants, are those of a split-plot
design. Each foot is a subject; side is between subjects; task and method are within them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations
from math import prod

import numpy as np
import pandas as pd
from scipy import stats

MEASURES = ("rmse_ap_mm", "rmse_ml_mm", "peak_ap_mm", "peak_ml_mm", "r2_ap", "r2_ml")

_FACTORS = ("side", "participant", "task", "method")
_SIDE, _PARTICIPANT, _TASK, _METHOD = range(4)
_SMALLEST = 1e-6  # a perfect fit has no logarithm


def means(results: pd.DataFrame, by: Sequence[str] = ("task", "method")) -> pd.DataFrame:
    """The mean of each measure over participants, with its 95% interval if there are several.

    An interval is cut where it would leave what is possible: no error is below 0, no r2 above 1.
    """
    each = results.groupby([*by, "participant"], sort=False)[list(MEASURES)].mean().reset_index()
    long = each.melt([*by, "participant"], var_name="measure")
    table = long.groupby(["measure", *by], sort=False)["value"].agg(["mean", "sem", "count"])
    half_width = table["sem"] * stats.t.ppf(0.975, table["count"] - 1)
    highest = np.where(table.index.get_level_values("measure").str.startswith("r2"), 1, np.inf)
    return pd.DataFrame(
        {
            "mean": table["mean"],
            "low": (table["mean"] - half_width).clip(lower=0),
            "high": np.minimum(table["mean"] + half_width, highest),
            "participants": table["count"],
        }
    ).reset_index()


def anova(results: pd.DataFrame) -> pd.DataFrame:
    """F and p for each measure and effect. Empty unless two participants did every task."""
    rows = []
    effects = [axes for size in (1, 2, 3) for axes in combinations((_TASK, _SIDE, _METHOD), size)]
    for design in _designs(results):
        for axes in effects:
            squares, df = design.effect(axes)
            error, error_df = design.error([axis for axis in axes if axis != _SIDE])
            if df and error > 0:
                f = (squares / df) / (error / error_df)
                name = " x ".join(_FACTORS[axis] for axis in axes)
                rows.append((design.measure, name, df, error_df, f, stats.f.sf(f, df, error_df)))
    return pd.DataFrame(rows, columns=["measure", "effect", "df", "error_df", "f", "p"])


def tukey(results: pd.DataFrame) -> pd.DataFrame:
    """Every pair of tasks, of methods, and of methods within each task.

    `ratio` is of geometric means, first over second. The 95% intervals hold for a whole family of
    pairs at once, and a pair differs significantly if its interval leaves out 1.
    """
    rows = []
    for design in _designs(results):
        logs, tasks, methods = design.logs, design.levels[_TASK], design.levels[_METHOD]
        families = [
            ("task", "", tasks, logs.swapaxes(_TASK, _METHOD), design.error([_TASK])),
            ("method", "", methods, logs, design.error([_METHOD])),
        ]
        # Within one task, methods differ by both kinds of error, so those are pooled.
        pooled = tuple(np.add(design.error([_METHOD]), design.error([_TASK, _METHOD])))
        families += [("method", t, methods, logs[:, :, i], pooled) for i, t in enumerate(tasks)]
        for factor, within, levels, values, (error, error_df) in families:
            columns = values.reshape(-1, len(levels))
            for (first, a), (second, b) in combinations(zip(levels, columns.T, strict=True), 2):
                reach = _critical_range(len(levels), error_df) * np.sqrt(error / error_df / len(a))
                gap = (a - b).mean()
                ratios = np.exp([gap, gap - reach, gap + reach])
                rows.append(
                    (design.measure, factor, within, first, second, *ratios, abs(gap) > reach)
                )
    names = ["measure", "factor", "within_task", "first", "second", "ratio", "low", "high"]
    return pd.DataFrame(rows, columns=[*names, "significant"])


@dataclass(frozen=True)
class _Design:
    """One measure's logarithms, with an axis for each of `_FACTORS` and no gaps."""

    measure: str
    logs: np.ndarray
    levels: list[list[str]]

    def effect(self, axes: Sequence[int]) -> tuple[float, int]:
        """The sum of squares and the degrees of freedom of the interaction of `axes`."""
        part = self.logs
        for axis in range(part.ndim):
            mean = part.mean(axis=axis, keepdims=True)
            part = part - mean if axis in axes else mean
        df = prod(self.logs.shape[axis] - 1 for axis in axes)
        return float((part**2).mean() * self.logs.size), df

    def error(self, within: Sequence[int]) -> tuple[float, int]:
        """The same for the interaction of `within` with feet, which are nested in sides."""
        plain, plain_df = self.effect([_PARTICIPANT, *within])
        by_side, by_side_df = self.effect([_SIDE, _PARTICIPANT, *within])
        return plain + by_side, plain_df + by_side_df


def _designs(results: pd.DataFrame) -> Iterator[_Design]:
    """Repetitions are averaged. A participant who lacks a task or a side is left out."""
    cells = results.groupby(list(_FACTORS))[list(MEASURES)].mean()
    levels = [list(results[factor].unique()) for factor in _FACTORS]
    cells = cells.reindex(pd.MultiIndex.from_product(levels))
    for measure in MEASURES:
        values = cells[measure].to_numpy().reshape([len(level) for level in levels])
        complete = np.isfinite(values).all(axis=(_SIDE, _TASK, _METHOD))
        if complete.sum() >= 2:
            yield _Design(measure, np.log(np.maximum(values[:, complete], _SMALLEST)), levels)


@cache
def _critical_range(groups: int, error_df: float) -> float:
    return float(stats.studentized_range.ppf(0.95, groups, error_df))
