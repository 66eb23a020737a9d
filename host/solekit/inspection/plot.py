"""A picture of a file: its forces with their dropouts, and where its markers have gaps."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from solekit.errors import SolekitError
from solekit.formats import Contents
from solekit.outputs import staged_file
from solekit.pages import palette
from solekit.recordings import Floats, Imu, InsoleRecording, MarkerRecording, PlateRecording, Side
from solekit.signals import GAP_PERIODS, gaps, runs

SUFFIXES = (".png", ".pdf", ".svg")
_MOST_POINTS = 6000
_MOST_COLUMNS = 8


def draw(contents: Contents, path: str | Path, *, inputs: Iterable[object], force: bool) -> None:
    """Draw a panel for each foot, two for each IMU, one for the plates and one for the markers."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise SolekitError(f"The plot's name must end in {', '.join(SUFFIXES)}, unlike {path}.")
    result = staged_file(path, "plot", inputs=inputs, force=force)
    panels: list[Callable[[Axes], None]] = []
    if insole := contents.insole:
        panels += [partial(_foot, insole, side) for side in insole.feet]
    for side, imu in contents.imu.items():
        panels.append(partial(_imu, f"{side} IMU: gyroscope", "Turning (deg/s)", imu, imu.gyro_dps))
        panels.append(
            partial(_imu, f"{side} IMU: accelerometer", "Acceleration (g)", imu, imu.acc_g)
        )
    if contents.plates:
        panels.append(partial(_plates, contents.plates))
    if contents.markers:
        panels.append(partial(_markers, contents.markers))
    columns = [] if contents.lone_imu else list(contents.unnamed.items())[:_MOST_COLUMNS]
    panels += [partial(_column, name, values) for name, values in columns]

    figure = Figure(figsize=(12, 0.6 + (1.5 if columns else 3) * len(panels)), layout="constrained")
    rows = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, panel in zip(rows, panels, strict=True):
        panel(axes)
        axes.spines[["top", "right"]].set_visible(False)
        axes.margins(x=0)
    if contents.origin != "recorded":
        figure.suptitle(f"From {contents.origin} sensors")
    rows[-1].set_xlabel("Row" if columns else "Time (s)")
    with result as scratch:
        figure.savefig(scratch, dpi=130)


def _foot(insole: InsoleRecording, side: Side, axes: Axes) -> None:
    foot = insole.feet[side]
    before_s, after_s = gaps(foot.time_s, foot.total_n, longer_than_s=GAP_PERIODS / insole.rate_hz)
    _line(axes, foot.time_s, foot.total_n, label="total", color=palette.SIDE[side])
    if not foot.layout.why_no_zones:
        _line(axes, foot.time_s, foot.zones_n[:, 0], label="heel", color=palette.INK)
    if len(before_s):
        spans = list(zip(before_s, after_s - before_s, strict=True))
        axes.broken_barh(
            spans,
            (0, 1),
            transform=axes.get_xaxis_transform(),
            color=palette.MUTED,
            alpha=0.3,
            linewidth=0,
            label="dropout",
        )
    axes.set_title(_literal(f"{insole.name}: {side} foot ({foot.layout.name})"), loc="left")
    axes.set_ylabel("Force (N)" if insole.calibrated else "Raw counts")
    _legend(axes)


def _imu(title: str, unit: str, imu: Imu, readings: Floats, axes: Axes) -> None:
    after = np.flatnonzero(np.diff(imu.time_s) > GAP_PERIODS / imu.rate_hz) + 1
    time_s = np.insert(imu.time_s, after, imu.time_s[after])
    for axis, values in zip("xyz", np.insert(readings, after, np.nan, axis=0).T, strict=True):
        _line(axes, time_s, values, label=axis)
    axes.set_title(title, loc="left")
    axes.set_ylabel(unit)
    _legend(axes)


def _plates(recording: PlateRecording, axes: Axes) -> None:
    for plate in recording.plates:
        _line(axes, recording.time_s, plate.vertical_n, label=_literal(plate.name))
    axes.set_title(_literal(f"{recording.name}: plates, as recorded"), loc="left")
    axes.set_ylabel("Vertical force (N)")
    _legend(axes)


def _markers(markers: MarkerRecording, axes: Axes) -> None:
    """A bar for each marker while it is seen, with the names of those that have most gaps."""
    seen = {name: ~np.isnan(xyz[:, 0]) for name, xyz in markers.positions_mm.items()}
    worst = sorted(seen, key=lambda name: seen[name].sum())[:20]
    for row, name in enumerate(worst):
        first, end = runs(seen[name])
        spans = list(zip(markers.time_s[first], (end - first) / markers.rate_hz, strict=True))
        axes.broken_barh(spans, (row - 0.35, 0.7), color=palette.MUTED, linewidth=0)
    axes.set_yticks(range(len(worst)), [_literal(name) for name in worst], fontsize=7)
    axes.set_ylim(len(worst) - 0.5, -0.5)
    title = f"{markers.name}: when markers are seen (the worst {len(worst)} of {len(seen)})"
    axes.set_title(_literal(title), loc="left")


def _column(name: str, values: Floats, axes: Axes) -> None:
    _line(axes, np.arange(1.0, len(values) + 1), values, label="", color=palette.INK)
    axes.set_title(_literal(name), loc="left")


def _line(axes: Axes, x: Floats, y: Floats, *, label: str, color: str | None = None) -> None:
    """Draw a signal. A long one is reduced to each stretch's extremes, which looks the same."""
    if len(x) > _MOST_POINTS:
        starts = np.linspace(0, len(x), _MOST_POINTS // 2, endpoint=False).astype(int)
        x = np.repeat(x[starts], 2)
        y = np.column_stack([np.fmin.reduceat(y, starts), np.fmax.reduceat(y, starts)]).ravel()
    axes.plot(x, y, linewidth=0.8, label=label, color=color)


def _legend(axes: Axes) -> None:
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.98), ncols=5, frameon=False)


def _literal(text: str) -> str:
    return text.replace("$", r"\$")  # or matplotlib reads it as mathematics
