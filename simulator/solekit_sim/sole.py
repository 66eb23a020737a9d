"""A foot on a bed of springs, and the cells of an insole between the two.

Positions are fractions of the insole: `x_frac` runs from 0 at the heel to 1 at the toes, and
`y_frac` from -0.5 on the lateral edge to 0.5 on the medial one, for both feet.
"""

from dataclasses import dataclass

import numpy as np

GRAVITY_M_S2 = 9.81
SIDES = ("left", "right")

# The insole's outline: x_frac, then y_frac of the lateral and of the medial edge.
_OUTLINE = np.array(
    [
        (0.00, -0.28, 0.02),
        (0.06, -0.43, 0.15),
        (0.15, -0.48, 0.22),
        (0.45, -0.50, 0.28),
        (0.60, -0.50, 0.39),
        (0.76, -0.47, 0.50),
        (0.90, -0.32, 0.45),
        (1.00, -0.05, 0.27),
    ]
)

# Where bone lies close under the skin: x_frac, y_frac, the spread along and across, and firmness.
_PADS = np.array(
    [
        (0.13, -0.12, 0.085, 0.22, 1.00),  # heel
        (0.42, -0.32, 0.150, 0.15, 0.22),  # lateral arch
        (0.67, -0.30, 0.060, 0.15, 0.55),  # fifth metatarsal head
        (0.72, -0.02, 0.060, 0.16, 0.70),  # central heads
        (0.73, 0.29, 0.060, 0.15, 0.75),  # first head
        (0.91, 0.25, 0.050, 0.14, 0.55),  # big toe
        (0.88, -0.10, 0.045, 0.17, 0.22),  # small toes
    ]
)
_SOFT_TISSUE_FIRMNESS = 0.04
_LOAD_SPREAD_MM = 5.0  # over which a sock and the insole's cover share a point's load


@dataclass(frozen=True)
class Cells:
    """Where an insole's sensors lie. Without areas they are zones, which share all the load."""

    x_frac: np.ndarray
    y_frac: np.ndarray
    area_mm2: np.ndarray | None = None


@dataclass(frozen=True)
class Sole:
    """One person's sole, as a grid of springs of equal area."""

    length_mm: float
    width_mm: float
    points_mm: np.ndarray  # (points, 2): forward of the heel edge, and medial of the middle
    stiffness_n_mm: np.ndarray  # (points,)
    point_area_mm2: float


def edges(x_frac: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The `y_frac` of an insole's lateral and medial edge."""
    along, lateral, medial = _OUTLINE.T
    return np.interp(x_frac, along, lateral), np.interp(x_frac, along, medial)


def draw_sole(
    rng: np.random.Generator, *, length_mm: float, width_mm: float, stiffness_n_mm: float, rows: int
) -> Sole:
    """A sole with pads of its own, on a grid of `rows` from heel to toe."""
    columns = round(rows * width_mm / length_mm)
    x, y = np.meshgrid((np.arange(rows) + 0.5) / rows, (np.arange(columns) + 0.5) / columns - 0.5)
    lateral, medial = edges(x)
    inside = (lateral < y) & (y < medial)
    x, y = x[inside], y[inside]

    firmness = np.full(x.size, _SOFT_TISSUE_FIRMNESS)
    for pad_x, pad_y, along, across, pad_firmness in _PADS:
        forward = (x - pad_x - rng.normal(0, 0.01)) / along
        inward = (y - pad_y - rng.normal(0, 0.025)) / across
        firmness += pad_firmness * rng.lognormal(0, 0.15) * np.exp(-(forward**2 + inward**2) / 2)
    return Sole(
        length_mm=length_mm,
        width_mm=width_mm,
        points_mm=np.column_stack([x * length_mm, y * width_mm]),
        stiffness_n_mm=stiffness_n_mm * firmness / firmness.sum(),
        point_area_mm2=length_mm * width_mm / (rows * columns),
    )


def press(sole: Sole, gap_mm: np.ndarray, force_n: np.ndarray) -> np.ndarray:
    """Sink the foot until its springs carry `force_n`, and return each spring's force.

    `gap_mm` is (frames, points): how far each point of the tilted foot is from touching.
    """
    gap = (gap_mm - gap_mm.min(axis=1, keepdims=True)).astype(np.float32)
    stiffness = sole.stiffness_n_mm.astype(np.float32)
    force = np.maximum(force_n, 1e-3).astype(np.float32)
    # Load is convex in depth, so Newton's method descends steadily from a depth that is too great.
    depth = (force + gap @ stiffness) / stiffness.sum()
    for _ in range(7):
        squeeze = np.maximum(depth[:, None] - gap, 0)
        depth -= (squeeze @ stiffness - force) / (np.sign(squeeze) @ stiffness)
    load = np.maximum(depth[:, None] - gap, 0) * stiffness
    return load * (force_n / load.sum(axis=1))[:, None]


def cell_positions_mm(sole: Sole, cells: Cells) -> np.ndarray:
    """The cells' centres, on the axes of `Sole.points_mm`."""
    return np.column_stack([cells.x_frac * sole.length_mm, cells.y_frac * sole.width_mm])


def catchment(sole: Sole, cells: Cells) -> np.ndarray:
    """The share of each spring's force that each cell feels, as (points, cells).

    A spring loads the nearest cells. A sensor smaller than its surroundings feels only the
    pressure on its own area.
    """
    offsets_mm = sole.points_mm[:, None] - cell_positions_mm(sole, cells)
    distance_mm = np.linalg.norm(offsets_mm, axis=2)
    farther_mm = distance_mm - distance_mm.min(axis=1, keepdims=True)
    nearest = np.exp(-((farther_mm / _LOAD_SPREAD_MM) ** 2))
    nearest /= nearest.sum(axis=1, keepdims=True)
    if cells.area_mm2 is None:
        return nearest

    surroundings_mm2 = nearest.sum(axis=0) * sole.point_area_mm2
    under = np.exp(-np.pi * distance_mm**2 / (cells.area_mm2 + sole.point_area_mm2))
    under *= cells.area_mm2 / sole.point_area_mm2 / under.sum(axis=0)
    return np.where(cells.area_mm2 < surroundings_mm2 / 2, under, nearest)
