"""Figure 1 of Schranz et al. 2024, and the differences that are too small to see in it."""

from collections.abc import Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from solekit.pages import Chart
from solekit.pages.charts import chart
from solekit.pages.palette import INK, MUTED, SERIES
from solekit.study.protocol import NONE
from solekit.study.results import Study

_MARKERS = "osD^vP*"


def curves(study: Study) -> list[Chart]:
    errors = chart(
        partial(_draw_errors, study=study),
        "Figure 1. RMSE on unseen runners, averaged over the models. The band is the 95% "
        "interval without augmentation.",
    )
    if len(study.protocol.augmentations) == 1:
        return [errors]
    changes = chart(
        partial(_draw_changes, study=study),
        "The same, as the change from no augmentation, with 95% intervals. Below zero, "
        "augmenting helped.",
        wide=len(study.design.counts) > 8,
    )
    return [errors, changes]


def _draw_errors(axes: Axes, study: Study) -> None:
    counts = study.design.counts
    low, high = np.transpose([study.rmse([count], NONE).interval for count in counts])
    axes.fill_between(counts, low, high, color=MUTED, alpha=0.12, linewidth=0)
    for name, style in _styles(study).items():
        axes.plot(counts, [study.rmse([count], name).value for count in counts], **style)
    _label(axes, counts, "RMSE, degrees")


def _draw_changes(axes: Axes, study: Study) -> None:
    counts = study.design.counts
    _, *augmented = _styles(study).items()
    reach = 0.4 * np.diff(counts).min()  # the bars of one count stand side by side within this
    shifts = np.linspace(-reach, reach, len(augmented) + 2)[1:-1]
    axes.axhline(0, color=INK, linewidth=1)
    for (name, style), shift in zip(augmented, shifts, strict=True):
        changes = [study.rmse([count], name) - study.rmse([count], NONE) for count in counts]
        low, high = np.transpose([change.interval for change in changes])
        axes.vlines(counts + shift, low, high, color=style["color"], linewidth=1.2)
        axes.plot(counts + shift, [change.value for change in changes], linestyle="", **style)
    _label(axes, counts, "Change in RMSE, degrees")


def _styles(study: Study) -> dict[str, dict[str, Any]]:
    looks = zip(study.protocol.augmentations, cycle([INK, *SERIES]), cycle(_MARKERS))
    return {name: {"label": name, "color": hue, "marker": marker} for name, hue, marker in looks}


def _label(axes: Axes, counts: Sequence[int], quantity: str) -> None:
    axes.set(xlabel="Participants in training", ylabel=quantity)
    axes.set_xticks(counts[:: 1 + len(counts) // 10])
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
