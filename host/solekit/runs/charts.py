"""The pictures of a run report."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from solekit.files.names import plain_name
from solekit.gait.strike_classes import FOREFOOT_BELOW_DEG, REARFOOT_ABOVE_DEG
from solekit.pages import Chart
from solekit.pages.charts import SLANTED, chart
from solekit.pages.labels import short_labels
from solekit.pages.palette import GOOD, INK, MUTED, SERIES, SIDE, STRIKE, WARNING
from solekit.runs.band import BAND_COLUMNS
from solekit.runs.changes import phase_order

_ANGLE = "Foot strike angle (°)"
_CHANGE = "Change in the angle (°)"
_TREND_STEPS = 21
_TREND_POINTS = 400
_SHARES = {
    "below_pct": ("Below", SERIES[5]),
    "in_band_pct": ("In the band", GOOD),
    "above_pct": ("Above", WARNING),
}
_LONGEST_TITLE, _LONGEST_IN_FILE_NAME, _LONGEST_IN_LEGEND = 70, 36, 18
_MOST_BINS = 80
_ABOVE: dict[str, Any] = {"loc": "lower left", "bbox_to_anchor": (0, 1), "ncols": 2, "borderpad": 0}


def angle_over_time(steps: pd.DataFrame, *, number: int) -> Chart:
    """Of one runner, whose phases are laid end to end."""
    runner = steps["runner"].iloc[0]
    unit, unit_s = ("min", 60) if steps["running_s"].iloc[-1] > 180 else ("s", 1)
    steps = steps.assign(time=steps["running_s"] / unit_s)
    end = steps["time"].iloc[-1] + steps["lasts_s"].iloc[-1] / unit_s
    stretch = (steps["phase"] != steps["phase"].shift()).cumsum()

    def draw(axes: Axes) -> None:
        for side, foot in steps.groupby("side"):
            _draw_band(axes, foot, SIDE[str(side)], end)
            _draw_angles(axes, foot.dropna(subset="fsa_deg"), str(side), stretch)
        if len(cued := steps.loc[steps["cue"] != "", "time"]):
            rug = {"transform": axes.get_xaxis_transform(), "rasterized": True, "label": "Cue"}
            axes.plot(cued, np.full(len(cued), 0.02), "|", color=INK, ms=6, mew=0.4, **rug)
        if stretch.iloc[-1] > 1:
            _mark_phases(axes, steps.groupby(stretch).first(), end)
        axes.margins(x=0, y=0.08)
        axes.set(
            title=short_labels([runner], _LONGEST_TITLE)[runner],
            xlabel=f"Running time ({unit})",
            ylabel=_ANGLE,
        )
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), handlelength=1.2)

    caption = (
        f"Each dot is a step, and each line the median of {_TREND_STEPS}. Each foot's band is "
        "shaded in its colour. Pauses are left out."
    )
    name = f"angle_over_time_{number}_{plain_name(runner)[:_LONGEST_IN_FILE_NAME]}"
    return chart(draw, f"The angle of {runner}. {caption}", wide=True, name=name.rstrip("_"))


def mean_changes(by_runner: pd.DataFrame, changes: pd.DataFrame, order: list[str]) -> Chart:
    """A study's main figure: each group's mean change with its interval, over its runners'."""
    means = changes[changes["foot"] == "both"]
    groups = short_labels(by_runner["group"])

    def draw(axes: Axes) -> None:
        axes.axhline(0, color=INK, linewidth=0.8)
        bars = []
        for index, group in enumerate(groups):
            shift, colour = 0.24 * (index + 0.5 - len(groups) / 2) / len(groups), _colour(index)
            for _, own in by_runner[by_runner["group"] == group].groupby("runner"):
                places = own["phase"].map(order.index) + shift
                axes.plot(
                    places, own["fsa_change_deg"], "o-", color=colour, alpha=0.3, lw=0.8, ms=3
                )
            own = means[means["group"] == group]
            reach_deg = [own["change_deg"] - own["low_deg"], own["high_deg"] - own["change_deg"]]
            places = own["phase"].map(order.index) + shift
            look = {"fmt": "osD^v"[index % 5], "color": colour, "ms": 7, "capsize": 4, "zorder": 3}
            bars.append(axes.errorbar(places, own["change_deg"], np.abs(reach_deg), **look))
        _phase_axis(axes, order)
        axes.set(ylabel=_CHANGE)
        if len(groups) > 1:
            axes.legend(bars, groups.values(), **_ABOVE)

    caption = "The mean change with its 95% interval, over each runner's own in a thin line."
    return chart(draw, caption, name="mean_change")


def band_shares(phases: pd.DataFrame, labels: list[str]) -> Chart:
    def draw(axes: Axes) -> None:
        start_pct, rows = np.zeros(len(phases)), np.arange(len(phases))
        for column, (name, colour) in _SHARES.items():
            share_pct = phases[column].fillna(0).to_numpy()
            bars = axes.barh(rows, share_pct, 0.7, left=start_pct, color=colour, label=name)
            texts = [f"{share:.0f}%" if share >= 5 else "" for share in share_pct]
            ink = INK if column == "below_pct" else "white"
            axes.bar_label(bars, texts, label_type="center", color=ink, weight="bold")
            start_pct = start_pct + share_pct
        axes.set_yticks(rows, labels)
        axes.set(xlim=(0, 100), ylim=(len(phases) - 0.5, -0.5), xticks=[])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0, labelcolor=INK)
        axes.grid(False)
        axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3, borderpad=0)

    height_in = 0.5 + 0.36 * len(phases) if len(phases) < 8 else 1 + 0.24 * len(phases)
    caption = "The share of judged steps below, in and above the band."
    return chart(draw, caption, wide=True, height_in=height_in, name="time_in_band")


def angles_by_foot(steps: pd.DataFrame) -> Chart:
    def draw(axes: Axes) -> None:
        _draw_histograms(axes, steps, "fsa_deg", width=1.0)
        low, high = axes.get_xlim()
        edges = np.clip([low, FOREFOOT_BELOW_DEG, REARFOOT_ABOVE_DEG, high], low, high)
        for (name, colour), start, stop in zip(STRIKE.items(), edges, edges[1:], strict=False):
            axes.axvspan(start, stop, 0.975, 1, color=colour, linewidth=0)
            if stop - start > 0.15 * (high - low):
                where = {"transform": axes.get_xaxis_transform(), "ha": "center", "va": "bottom"}
                axes.text((start + stop) / 2, 1.01, name, color=colour, **where)
        axes.set(xlim=(low, high), xlabel=_ANGLE)

    return chart(
        draw,
        "The angles of each foot, under the strike classes.",
        height_in=3,
        name="angles_by_foot",
    )


def stances_by_foot(steps: pd.DataFrame) -> Chart:
    def draw(axes: Axes) -> None:
        in_ms = steps.assign(stance_ms=(1000 * steps["stance_duration_s"]).round())
        _draw_histograms(axes, in_ms, "stance_ms", width=10.0)
        axes.set(xlabel="Contact time (ms)")

    return chart(
        draw,
        "The time that each foot spends on the ground.",
        height_in=3,
        name="contact_times_by_foot",
    )


def across_phases(phases: pd.DataFrame, column: str, caption: str) -> Chart:
    """A line for each runner, through `fsa_change_deg` or `in_band_pct`."""
    order = phase_order(phases)
    names = short_labels(phases["runner"], _LONGEST_IN_LEGEND)
    groups = short_labels(phases["group"], _LONGEST_IN_LEGEND)

    def draw(axes: Axes) -> None:
        lines = {}
        for runner, own in phases.groupby("runner", sort=False):
            places = own.assign(place=own["phase"].map(order.index)).sort_values("place")
            name, colour = names[str(runner)], None
            if len(groups) > 1:
                group = own["group"].iloc[0]
                name, colour = groups[group], _colour(list(groups).index(group))
            (lines[name],) = axes.plot(places["place"], places[column], "o-", ms=5, color=colour)
        _phase_axis(axes, order)
        axes.set(ylabel=_CHANGE)
        if column == "in_band_pct":
            axes.set(ylim=(-4, 104), ylabel="Steps in the band")
            axes.yaxis.set_major_formatter(PercentFormatter())
        if 1 < len(lines) <= len(SERIES):
            axes.legend(lines.values(), lines, **_ABOVE)

    return chart(draw, caption, name=f"{column}_by_runner")


def _phase_axis(axes: Axes, order: list[str]) -> None:
    labels = list(short_labels(order).values())
    crowded = len(labels) * max(map(len, labels)) > 45
    slant = SLANTED if crowded else {}
    axes.set_xticks(range(len(order)), labels, **slant)
    axes.set(xlim=(-0.3, len(order) - 0.7))


def _colour(index: int) -> str:
    """For groups. Blue and orange are left to the feet."""
    colours = (SERIES[6], GOOD, WARNING, SERIES[4], SERIES[7], MUTED)
    return colours[index % len(colours)]


def _draw_band(axes: Axes, foot: pd.DataFrame, colour: str, end: float) -> None:
    bands = foot[BAND_COLUMNS].fillna(np.inf)
    changes = foot[(bands != bands.shift()).any(axis=1)]
    spans = zip(changes["time"], [*changes["time"].iloc[1:], end], strict=True)
    for span, (low_deg, high_deg) in zip(spans, changes[BAND_COLUMNS].to_numpy(), strict=True):
        axes.fill_between(span, low_deg, high_deg, color=colour, alpha=0.12, linewidth=0)


def _draw_angles(axes: Axes, foot: pd.DataFrame, side: str, stretch: pd.Series) -> None:
    few = len(foot) < 300
    dots = {"ms": 4 if few else 2, "alpha": 0.6 if few else 0.35, "mew": 0, "rasterized": not few}
    axes.plot(foot["time"], foot["fsa_deg"], "o", color=SIDE[side], **dots)
    axes.plot([], [], color=SIDE[side], label=side.capitalize())
    every = 1 + len(foot) // _TREND_POINTS
    for _, part in foot.groupby(stretch):
        trend_deg = part["fsa_deg"].rolling(_TREND_STEPS, center=True, min_periods=1).median()
        axes.plot(part["time"].iloc[::every], trend_deg.iloc[::every], color=SIDE[side], zorder=3)


def _mark_phases(axes: Axes, starts: pd.DataFrame, end: float) -> None:
    edges = np.append(starts["time"], end)
    for edge in edges[1:-1]:
        axes.axvline(edge, color=MUTED, linewidth=0.8, linestyle=(0, (4, 3)))
    labels = starts["phase"].map(short_labels(starts["phase"]))
    fits = np.diff(edges) / end > 0.01 * labels.str.len()
    top = axes.secondary_xaxis("top")
    top.set_xticks(((edges[:-1] + edges[1:]) / 2)[fits], labels[fits])
    top.tick_params(length=0, labelcolor=INK)
    top.spines[:].set_visible(False)


def _draw_histograms(axes: Axes, steps: pd.DataFrame, column: str, *, width: float) -> None:
    """The bins are centred on multiples of `width`, as contact times come in whole samples."""
    width *= 1 + np.ptp(steps[column].to_numpy()) // (_MOST_BINS * width)
    lowest, highest = (steps[column] / width).round().agg(["min", "max"])
    edges = width * (np.arange(lowest - 2, highest + 3) + 0.5)
    for side, foot in steps.groupby("side"):
        counts, colour = np.histogram(foot[column], edges)[0], SIDE[str(side)]
        axes.stairs(counts, edges, fill=True, color=colour, alpha=0.2)
        axes.stairs(counts, edges, color=colour, linewidth=1.8, label=str(side).capitalize())
    axes.margins(y=0.15)
    axes.set(ylabel="Steps")
    axes.legend()
