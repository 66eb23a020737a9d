"""A layout as the simulator takes it."""

import numpy as np

from solekit.layouts import Layout
from solekit_sim.sole import Cells


def cells_of(layout: Layout) -> Cells:
    areas_mm2 = np.array(layout.area_mm2) if layout.area_mm2 else None
    return Cells(np.array(layout.x_frac), np.array(layout.y_frac), areas_mm2)
