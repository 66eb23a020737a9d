"""Which plates each foot is on in each frame, from the outline of its shoe.

This is the policy for standing work, where a foot may stay on a plate throughout. For steps, see
`footfalls`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from solekit.lab.plates import MIN_FORCE_N, load_of, over_plate, with_load
from solekit.lab.shoe_frame import ShoePoses
from solekit.recordings import Floats, Plate

# A sole's outline in the shoe frame, in insole lengths and widths. The heel marker is behind it.
_OUTLINE = np.array([(0.08, -0.3), (0.08, 0.3), (0.7, 0.5), (1.0, 0.2), (1.0, -0.2), (0.7, -0.5)])
_NEAR_FLOOR_MM = 35.0
_COP_REACH_MM = 100.0  # beyond the outline, as a plate's CoP is wild at low force
_LEAST_EMPTY_S = 0.2


@dataclass(frozen=True, eq=False)
class Footprint:
    """Where a shoe may be touching the floor, frame by frame."""

    outline_mm: Floats  # (frames, points, 3), NaN while the shoe is unseen
    down: np.ndarray  # (frames, points)

    @property
    def seen(self) -> np.ndarray:
        return np.isfinite(self.outline_mm.sum(axis=(1, 2)))

    def lifted(self, off_floor: np.ndarray) -> "Footprint":
        """With the frames in which something else, such as an insole, says that it is off."""
        return replace(self, down=self.down & ~off_floor[:, None])


def footprint(poses: ShoePoses, *, sole_mm: tuple[float, float], floor_mm: float) -> Footprint:
    outline_mm = np.stack([poses.to_lab(point) for point in _OUTLINE * sole_mm], 1)
    return Footprint(outline_mm, outline_mm[:, :, 2] < floor_mm + _NEAR_FLOOR_MM)


def empty_frames(plate: Plate, feet: Sequence[Footprint], *, rate_hz: float) -> np.ndarray:
    """The frames in which no foot is on a plate, if they are enough to show its offset."""
    empty = np.isfinite(plate.vertical_n)
    for foot in feet:
        empty &= foot.seen & ~(foot.down & _over(plate, foot)).any(axis=1)
    if empty.sum() < _LEAST_EMPTY_S * rate_hz:
        return np.zeros_like(empty)
    low_n, level_n, high_n = np.percentile(plate.vertical_n[empty], [25, 50, 75])
    # A treadmill rings in flight, and an unseen foot or a box may be on a plate for a while.
    steady = high_n - low_n < max(10.0, abs(level_n) / 2)
    lowest = level_n < np.nanpercentile(plate.vertical_n, 2) + max(
        MIN_FORCE_N, 3 * (high_n - low_n)
    )
    return empty & steady & lowest


def load_under(
    foot: Footprint, other: Footprint | None, plates: Sequence[Plate], *, striding: np.ndarray
) -> Plate:
    """The sum of the plates under a foot.

    It is NaN under 20 N, while the foot is partly off the plates, and while the other shares one.
    In the `striding` frames one foot swings past the other, so they share none, however low it is.
    """
    mine = _plates_under(foot, plates)
    usable = mine.any(axis=0)
    on_plates = np.any([_over(plate, foot) for plate in plates], axis=0)
    usable &= (on_plates | ~foot.down).all(axis=1)
    if other is not None:
        theirs = _plates_under(other, plates)
        edgeless = any(plate.corners_mm is None for plate in plates)
        closer = np.array([_cop_distance_mm(p, foot) < _cop_distance_mm(p, other) for p in plates])
        contested = mine & theirs & (striding | edgeless)
        mine, theirs = mine & ~(contested & ~closer), theirs & ~(contested & closer)
        if edgeless:  # a foot that is down, and has no plate of its own, may be on this one
            usable &= theirs.any(axis=0) | ~other.down.any(axis=1) | striding
        # An unseen foot is taken to be on the plates that it was last seen on.
        last_seen = np.maximum.accumulate(np.where(other.seen, np.arange(len(usable)), 0))
        usable &= ~(mine & theirs[:, last_seen]).any(axis=0)
    load = np.where(mine[:, :, None], [load_of(plate) for plate in plates], 0).sum(axis=0)
    load[~(usable & (load[:, 2] >= MIN_FORCE_N))] = np.nan
    return with_load(plates[int(mine.sum(axis=1).argmax())], load)


def _plates_under(foot: Footprint, plates: Sequence[Plate]) -> np.ndarray:
    """(plates, frames). A plate without corners is under a foot if its CoP is."""
    under = np.array([(foot.down & _over(plate, foot)).any(axis=1) for plate in plates])
    for index, plate in enumerate(plates):
        if plate.corners_mm is None:
            reach_mm = _cop_distance_mm(plate, foot) < _COP_REACH_MM
            under[index] &= reach_mm & (plate.vertical_n >= MIN_FORCE_N)
    return under


def _cop_distance_mm(plate: Plate, foot: Footprint) -> Floats:
    """From the plate's CoP to the nearest point of the outline, or of the line along its middle."""
    outline_mm = foot.outline_mm[:, :, :2]
    points_mm = np.hstack([outline_mm, (outline_mm + outline_mm.mean(axis=1, keepdims=True)) / 2])
    return np.linalg.norm(points_mm - plate.cop_mm[:, None, :2], axis=2).min(axis=1)


def _over(plate: Plate, foot: Footprint) -> np.ndarray:
    """(frames, points): which points of an outline are over a plate; all, if it has no corners."""
    return over_plate(plate, foot.outline_mm, margin_frac=0.01)  # the gap between two plates
