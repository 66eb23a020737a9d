"""The charts of the alignment report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.interpolate import CubicSpline

from solekit.align.methods import METHODS
from solekit.align.prepare import FootData
from solekit.align.protocol import Tested
from solekit.align.rigid import RigidAligner
from solekit.pages.charts import SLANTED
from solekit.pages.labels import short_labels
from solekit.pages.palette import INK, MUTED, RULE, SERIES
from solekit.recordings import Floats
from solekit_sim.sole import edges

DRAWN_S = 5  # of a trial; more is a tangle
_COLOURS = dict(zip(METHODS, SERIES[1:] + SERIES[:1], strict=True))


def draw_means(means: pd.DataFrame, label: str, axes: Axes) -> None:
    """Kim and Nussbaum's figures 2 to 4: a bar for each task and method, with its 95% interval."""
    tasks, methods = (list(means[key].unique()) for key in ("task", "method"))
    width = 0.8 / len(methods)
    for index, method in enumerate(methods):
        bars = means[means["method"] == method]
        axes.bar(
            np.array([tasks.index(task) for task in bars["task"]]) - 0.4 + (index + 0.5) * width,
            bars["mean"],
            width,
            yerr=np.nan_to_num([bars["mean"] - bars["low"], bars["high"] - bars["mean"]]).clip(0),
            color=_COLOURS[method],
            error_kw={"linewidth": 0.8, "ecolor": INK},
            label=method,
        )
    labels = list(short_labels(tasks).values())
    slant = SLANTED if len(labels) * max(map(len, labels)) > 45 else {}
    axes.set_xticks(range(len(tasks)), labels, fontsize="small", **slant)
    axes.set_ylabel(label)
    axes.set_ylim(bottom=0)
    axes.grid(axis="x", visible=False)
    _legend_above(axes)


def draw_paths(feet: Sequence[tuple[FootData, Sequence[Tested]]], axes: Axes) -> None:
    """Each foot's outline, toes to the right, with the CoP by the plate and by each method."""
    for index, (foot, tested) in enumerate(feet):
        trial = tested[0].trial
        axes.fill(*_from_above(foot, _outline_mm(foot)), facecolor=RULE, edgecolor=MUTED, lw=0.8)
        x_mm, y_mm = _from_above(foot, np.array([8.0, 0.0]))
        axes.text(x_mm, y_mm, foot.shoe.side, color=MUTED, ha="right", va="center")
        # A line is broken where frames were left out.
        time_s = trial.time_s[trial.time_s < trial.time_s[0] + DRAWN_S]
        breaks = 1 + np.flatnonzero(np.diff(time_s) > 3 * np.median(np.diff(trial.time_s)))
        paths = [(each.method, each.predicted_mm, _COLOURS[each.method]) for each in tested]
        for name, path_mm, colour in [("plate", trial.cop_mm, INK), *paths]:
            broken_mm = np.insert(path_mm[: len(time_s)], breaks, np.nan, axis=0)
            label = None if index else name
            axes.plot(*_from_above(foot, broken_mm), color=colour, linewidth=0.8, label=label)
    axes.set_xlim(left=-25)
    axes.set(aspect="equal", xlabel="Forward of the heel marker, mm", yticks=[])
    axes.spines["left"].set_visible(False)
    axes.grid(visible=False)
    _legend_above(axes)


def _from_above(foot: FootData, points_mm: Floats) -> Floats:
    """(ap, ml) as x and y of a chart in which the two feet stand side by side."""
    leftward = 1 if foot.shoe.side == "right" else -1
    return ((points_mm - (0, 0.62 * foot.insole.width_mm)) * (1, leftward)).T


def _outline_mm(foot: FootData) -> Floats:
    """A typical insole, at this one's size and where RIGID puts it in the shoe frame."""
    x_frac = np.array([0.01, 0.06, 0.15, 0.45, 0.6, 0.76, 0.9, 0.99])
    lateral, medial = edges(x_frac)
    corners = np.column_stack([np.r_[x_frac, x_frac[::-1]], np.r_[lateral, medial[::-1]]])
    corners_mm = np.vstack([corners, corners[0]]) * (foot.insole.length_mm, foot.insole.width_mm)
    along = np.r_[0, np.linalg.norm(np.diff(corners_mm, axis=0), axis=1).cumsum()]
    outline_mm = CubicSpline(along, corners_mm, bc_type="periodic")(np.linspace(0, along[-1], 120))
    rigid = RigidAligner(foot.insole).fit(
        np.vstack([trial.forces_n for trial in foot.trials]),
        np.vstack([trial.cop_mm for trial in foot.trials]),
    )
    return outline_mm @ rigid.rotation_ + rigid.translation_mm_


def _legend_above(axes: Axes) -> None:
    axes.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=4, fontsize="small", borderaxespad=0.1
    )
