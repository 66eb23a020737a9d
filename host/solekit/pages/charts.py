"""Charts in the pages' style, drawn without pyplot, so a notebook's own settings are untouched."""

import io
import warnings
from collections.abc import Callable
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from solekit.pages.page import Chart
from solekit.pages.palette import INK, MUTED, RULE, SERIES

NARROW_IN, WIDE_IN = 4.6, 9.2
SLANTED: dict[str, Any] = {"rotation": 30, "ha": "right", "rotation_mode": "anchor"}  # long ticks

STYLE = {
    "axes.axisbelow": True,
    "axes.edgecolor": MUTED,
    "axes.grid": True,
    "axes.labelcolor": MUTED,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": "medium",
    "axes.titleweight": "bold",
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "grid.color": RULE,
    "legend.frameon": False,
    "lines.linewidth": 1.8,
    "lines.markersize": 4,
    "savefig.dpi": 200,  # of what is drawn with rasterized=True
    "svg.fonttype": "none",  # the reader's own fonts have the letters of every name
    "svg.hashsalt": "solekit",  # the same chart gives the same bytes
    "text.color": INK,
    "text.parse_math": False,  # a $ in a runner's name is text
    "xtick.color": MUTED,
    "ytick.color": MUTED,
}


def chart(
    draw: Callable[[Axes], object],
    caption: str,
    *,
    wide: bool = False,
    height_in: float = 3.4,
    name: str = "",
) -> Chart:
    """Let `draw` fill one pair of axes. Draw thousands of points with `rasterized=True`."""
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")  # only its width is guessed
        figure = Figure(figsize=(WIDE_IN if wide else NARROW_IN, height_in))
        draw(figure.add_subplot())
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Chart(svg.getvalue(), caption, wide, name)
