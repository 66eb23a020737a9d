"""One person's insole: all that an aligner needs to know besides the frames."""

from dataclasses import dataclass

import numpy as np

from solekit.lab.manifest import ACTIVE_KPA
from solekit.layouts import REGIONS, Layout

_COVERED_FRAC = 0.75  # of its bounding box, by an insole whose layout gives no areas


@dataclass(frozen=True)
class Insole:
    """A layout at its real size, under a body of known mass.

    A cell is active above `active_kpa`. Kim and Nussbaum say above zero, which the default matches
    for a Pedar, as that reports nothing under 15 kPa; a noisy cell is above zero half the time.
    """

    layout: Layout
    length_mm: float
    width_mm: float
    body_mass_kg: float
    active_kpa: float = ACTIVE_KPA

    @property
    def positions_mm(self) -> np.ndarray:
        """(cells, 2): forward of the heel's edge, and medial of the middle."""
        fractions = np.column_stack([self.layout.x_frac, self.layout.y_frac])
        return fractions * (self.length_mm, self.width_mm)

    @property
    def active_n(self) -> np.ndarray:
        """The force above which each cell is active."""
        cells = len(self.layout.cells)
        even_mm2 = np.full(cells, _COVERED_FRAC * self.length_mm * self.width_mm / cells)
        return self.active_kpa * np.array(self.layout.area_mm2 or even_mm2) / 1000

    @property
    def regions(self) -> np.ndarray:
        """(regions, cells): which cells lie in each region that has any."""
        members = np.array(REGIONS)[:, None] == np.array(self.layout.regions)
        return members[members.any(axis=1)]
