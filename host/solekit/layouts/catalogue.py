"""The built-in layouts, and finding a layout by its name, its file or its cells."""

import tomllib
from collections.abc import Collection
from functools import cache
from importlib.resources import files
from pathlib import Path

from solekit.errors import SolekitError
from solekit.layouts.layout import FORE_X_FRAC, HEEL_X_FRAC, Layout

PEDAR_SIZES = ("u", "v", "w", "x", "y", "uw", "vw", "xw")

# Cell, x_frac, y_frac, region. The positions are nominal: a zone has no one point.
_HEEL = ("heel", HEEL_X_FRAC, 0.0, "heel")
_FORE = ("fore", FORE_X_FRAC, 0.0, "forefoot")
_ZONED = {
    "one-zone": [("total", 0.5, 0.0, "whole")],
    "two-zone": [_HEEL, _FORE],
    "three-zone": [_HEEL, ("mid", 0.46, 0.0, "midfoot"), _FORE],
    "heel-medial-lateral": [
        _HEEL,
        ("medial", FORE_X_FRAC, 0.22, "forefoot_medial"),
        ("lateral", FORE_X_FRAC, -0.22, "forefoot_lateral"),
    ],
}
ZONE_SYNONYMS = {"forefoot": "fore", "front": "fore", "midfoot": "mid", "force": "total"}
ZONE_SYNONYMS |= dict.fromkeys(["aft", "rear", "hind", "rearfoot"], "heel")

BUILT_IN = (*_ZONED, "moticon16", "pedar99", *(f"pedar99-{size}" for size in PEDAR_SIZES))


@cache
def built_in_layout(name: str) -> Layout:
    """One of `BUILT_IN`. Plain `pedar99` has no areas, as they depend on the size."""
    if name not in BUILT_IN:
        raise SolekitError(
            f"There is no layout '{name}'. Give a TOML file, or one of: {', '.join(BUILT_IN)}."
        )
    if name in _ZONED:
        cells, x_frac, y_frac, regions = zip(*_ZONED[name], strict=True)
        return Layout(name, cells, x_frac, y_frac, regions)

    family, _, size = name.partition("-")
    table = tomllib.loads(files("solekit.layouts").joinpath(f"{family}.toml").read_text("utf-8"))
    count = len(table["x_frac"])
    region_of = {cell: region for region, cells in table["regions"].items() for cell in cells}
    return Layout.from_json(
        {
            "name": name,
            "cells": range(1, count + 1),
            "x_frac": table["x_frac"],
            "y_frac": table["y_frac"],
            "regions": [region_of[cell] for cell in range(1, count + 1)],
            "area_mm2": table["sizes"][size] if size else table.get("area_mm2"),
        }
    )


def load_layout(layout: Layout | str | Path) -> Layout:
    """Open an insole's layout.

    Args:
        layout: A built-in name, or a TOML file. A `Layout` is passed through.

    Returns:
        The cells' names, places and areas.
    """
    if isinstance(layout, Layout):
        return layout
    name = str(layout).lower()
    if name in BUILT_IN or not (name.endswith(".toml") or Path(layout).is_file()):
        return built_in_layout(name)

    from solekit.layouts.toml_file import read_layout  # pydantic is slow to import

    return read_layout(layout)


def layout_with_cells(cells: Collection[str]) -> Layout | None:
    """The built-in layout that has exactly these cells, in any order."""
    layouts = map(built_in_layout, BUILT_IN)
    return next((layout for layout in layouts if set(layout.cells) == set(cells)), None)
