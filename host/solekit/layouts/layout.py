"""An insole's cells as plain data, and their reduction to a heel and a forefoot zone."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from solekit.errors import SolekitError

# Where the two zones carry their load, as fractions of the length: under the middle of the heel
# and under the metatarsal heads.
HEEL_X_FRAC = 0.20
FORE_X_FRAC = 0.72

REGIONS = (
    # The eight of Savelberg and de Lange (1999).
    "heel_medial",
    "heel_lateral",
    "midfoot_medial",
    "midfoot_lateral",
    "forefoot_medial",
    "forefoot_central",
    "forefoot_lateral",
    "toes",
    # For cells that span the foot's width, or all of it.
    "heel",
    "midfoot",
    "forefoot",
    "whole",
)


@dataclass(frozen=True)
class Layout:
    """The cells of an insole. One frame serves both feet, which mirror each other."""

    name: str
    cells: tuple[str, ...]
    x_frac: tuple[float, ...]
    """From 0 at the heel's edge to 1 at the toes'."""
    y_frac: tuple[float, ...]
    """From -0.5 (lateral) to +0.5 (medial) of the greatest width."""
    regions: tuple[str, ...]
    """One of `REGIONS` for each cell."""
    area_mm2: tuple[float, ...] | None = None

    @property
    def why_no_zones(self) -> str | None:
        """Why this insole can give no foot strike angle, or None if it can."""
        parts = {region.partition("_")[0] for region in self.regions}
        if "whole" in parts or len(self.cells) == 1:
            lack = "measures one force for the whole foot"
        elif "heel" not in parts:
            lack = "has no cell under the heel"
        elif not parts & {"forefoot", "toes"}:
            lack = "has no cell under the forefoot"
        else:
            return None
        return (
            f"The insole (layout '{self.name}') {lack}. A foot strike angle comes from how the "
            "load moves between heel and forefoot, so it needs an insole with a cell under each."
        )

    @property
    def zone_weights(self) -> NDArray[np.float64]:
        """Cells x (heel, fore). Each row sums to 1; a midfoot cell is shared by its position."""
        if self.why_no_zones:
            raise SolekitError(self.why_no_zones)
        parts = np.array([region.partition("_")[0] for region in self.regions])
        fore = np.where(parts == "midfoot", fore_share(self.x_frac), parts != "heel")
        return np.column_stack([1 - fore, fore])

    def to_json(self) -> dict[str, Any]:
        """The layout as lists, strings and numbers, as a model file stores it."""
        return {
            key: list(value) if isinstance(value, tuple) else value
            for key, value in asdict(self).items()
        }

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        """The inverse of `to_json`. Raises KeyError, TypeError or ValueError if it is damaged."""
        areas = stored.get("area_mm2")
        return cls(
            name=str(stored["name"]),
            cells=tuple(map(str, stored["cells"])),
            x_frac=tuple(map(float, stored["x_frac"])),
            y_frac=tuple(map(float, stored["y_frac"])),
            regions=tuple(map(str, stored["regions"])),
            area_mm2=None if areas is None else tuple(map(float, areas)),
        )

    def __post_init__(self) -> None:
        columns = (self.x_frac, self.y_frac, self.regions, self.area_mm2 or self.cells)
        if any(len(column) != len(self.cells) for column in columns):
            raise ValueError("a layout needs one position, region and area for each cell")


def fore_share(x_frac: ArrayLike) -> NDArray[np.float64]:
    """The forefoot zone's part of a load at `x_frac`, by the lever rule."""
    return np.clip((np.asarray(x_frac) - HEEL_X_FRAC) / (FORE_X_FRAC - HEEL_X_FRAC), 0, 1)


def region_at(x_frac: float, y_frac: float) -> str:
    """The region of a cell that names none. The borders are those of the Pedar's regions."""
    if x_frac < 0.30:
        return "heel_medial" if y_frac > -0.085 else "heel_lateral"
    if x_frac < 0.60:
        return "midfoot_medial" if y_frac > -0.05 else "midfoot_lateral"
    if x_frac >= 0.83:
        return "toes"
    if abs(y_frac) <= 0.2:
        return "forefoot_central"
    return "forefoot_medial" if y_frac > 0 else "forefoot_lateral"
