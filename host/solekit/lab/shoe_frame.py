"""The shoe frame, from markers on the heel and on the first and fifth metatarsal heads.

Its axes are forward, left and up for both feet. They are Kim and Nussbaum's equation 2, turned
once so that they are level when the person stands. The origin is fixed to the shoe, at the point
of the floor that lies under the heel marker in standing. So the sole is the plane z = 0.

A CoP on the sole is (ap, ml): forward, and medial. Lab coordinates here have Z up.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from solekit.errors import SolekitError
from solekit.recordings import Side
from solekit.rigid_motion import carry, rebuild_hidden

SWAPPED = "See whether the first and fifth metatarsal heads, or left and right, are swapped."

_LEFTWARD = {"left": -1, "right": 1}  # the way that medial points
_STRAY_MM = 45.0  # a landmark this far from where the cluster puts it has another's label
_STEEPEST_COSINE = 0.35  # at 70 degrees of tilt, a place on the sole says little about the floor


@dataclass(frozen=True)
class ShoePoses:
    """Where one shoe is in each frame; NaN where its markers were not seen."""

    side: Side
    axes: np.ndarray  # (frames, 3, 3), whose columns are the shoe's axes in the lab
    origin_mm: np.ndarray

    def to_sole(self, lab_mm: np.ndarray) -> np.ndarray:
        """Lab points as (ap, ml). Their height above the sole is dropped."""
        in_shoe_mm = np.einsum("fij,fi->fj", self.axes, lab_mm - self.origin_mm)
        return in_shoe_mm[:, :2] * (1, _LEFTWARD[self.side])

    def to_lab(self, sole_mm: np.ndarray) -> np.ndarray:
        """Where points (ap, ml) of the flat, unbent sole are in the lab."""
        in_plane = np.asarray(sole_mm, float) * (1, _LEFTWARD[self.side])
        return self.origin_mm + (self.axes[:, :, :2] @ in_plane[..., None])[..., 0]

    def to_floor(self, sole_mm: np.ndarray, floor_mm: float) -> np.ndarray:
        """The point of the floor that `to_sole` maps to `sole_mm`, however the heel is lifted."""
        on_sole, normal = self.to_lab(sole_mm), self.axes[:, :, 2]
        rise_mm = (floor_mm - on_sole[:, 2]) / np.maximum(normal[:, 2], _STEEPEST_COSINE)
        on_floor = on_sole + normal * rise_mm[:, None]
        on_floor[:, 2] = np.where(np.isnan(on_floor[:, 0]), np.nan, floor_mm)
        return on_floor

    @property
    def tilt_deg(self) -> np.ndarray:
        """(frames, 2): how far the toes, and the medial edge, are raised."""
        return np.degrees(np.arcsin(self.axes[:, 2, :2].clip(-1, 1))) * (1, _LEFTWARD[self.side])


@dataclass(frozen=True)
class ShoeGeometry:
    """Where the markers of one shoe are in its own frame."""

    side: Side
    landmarks_mm: Mapping[str, np.ndarray]  # by name: the heel, MT1 and MT5, in this order
    cluster_mm: Mapping[str, np.ndarray]  # three or more, or none

    def completed(self, markers_mm: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
        """The path of each of the shoe's markers, rebuilt where it is hidden or taken off.

        The landmarks come first. The cluster is stiffer than the toe box, so it places them.
        """
        places = {**self.landmarks_mm, **self.cluster_mm}
        names = [name for name in places if name in markers_mm]
        seen = np.stack([markers_mm[name] for name in names], axis=1)
        rebuilt = rebuild_hidden(seen, np.array([places[name] for name in names]))
        paths = dict.fromkeys(places, np.full((len(seen), 3), np.nan))
        paths |= dict(zip(names, rebuilt.swapaxes(0, 1), strict=True))
        if len(cluster := [name for name in self.cluster_mm if name in names]) < 3:
            cluster = names
        moved = np.stack([paths[name] for name in cluster], axis=1)
        carried = carry(np.array([*places.values()]), np.array([places[n] for n in cluster]), moved)
        for name, expected in zip(places, carried.swapaxes(0, 1), strict=True):
            off_mm = np.linalg.norm(markers_mm.get(name, np.nan) - expected, axis=1, keepdims=True)
            kept = (off_mm <= _STRAY_MM) | np.isnan(expected)
            paths[name] = np.where(kept, paths[name], expected)
        return paths

    def poses(self, markers_mm: Mapping[str, np.ndarray]) -> ShoePoses:
        """Follow the shoe by its `completed` landmarks."""
        seen = np.stack([*self.completed(markers_mm).values()][:3], axis=1)
        landmarks = np.array(list(self.landmarks_mm.values()))
        axes = _marker_axes(seen, self.side) @ _marker_axes(landmarks, self.side).T
        return ShoePoses(self.side, axes, seen[:, 0] - axes @ landmarks[0])


def measure_shoe(
    side: Side,
    markers_mm: Mapping[str, np.ndarray],
    *,
    landmarks: Sequence[str],
    cluster: Sequence[str],
    floor_mm: float,
) -> ShoeGeometry:
    """Measure a shoe in the frames where it stands flat: those with its landmarks lowest."""
    names = (*landmarks, *cluster)
    points = np.stack([markers_mm[name] for name in names], axis=1)
    points = points[np.isfinite(points).all(axis=(1, 2))]
    if not len(points):
        raise SolekitError(f"no frame shows all of {', '.join(names)}.", "Fill the markers' gaps.")
    height_mm = points[:, :3, 2].mean(axis=1)
    points = points[height_mm <= np.percentile(height_mm, 5) + 2]

    if np.median(_marker_axes(points[:, :3], side)[:, 2, 2]) < 0.5:
        raise SolekitError(
            f"the markers {', '.join(landmarks)} do not form a {side} foot standing on the floor.",
            SWAPPED,
        )
    heading = (points[:, 1] + points[:, 2]) / 2 - points[:, 0]
    forward = _unit(heading * (1, 1, 0))
    up = np.broadcast_to((0.0, 0.0, 1.0), forward.shape)
    axes = np.stack([forward, np.cross(up, forward), up], axis=-1)
    origin_mm = points[:, :1] * (1, 1, 0) + (0, 0, floor_mm)
    places = dict(zip(names, ((points - origin_mm) @ axes).mean(axis=0), strict=True))
    return ShoeGeometry(
        side, {name: places[name] for name in landmarks}, {name: places[name] for name in cluster}
    )


def z_up(vectors: np.ndarray, up_axis: int) -> np.ndarray:
    """Lab vectors with their axes cycled until up is last, which keeps them right-handed."""
    return np.roll(vectors, 2 - up_axis, axis=-1)


def _marker_axes(landmarks: np.ndarray, side: Side) -> np.ndarray:
    """Equation 2, whose Z points down on a left foot unless its side is declared."""
    heel, mt1, mt5 = np.moveaxis(landmarks, -2, 0)
    forward = _unit((mt1 + mt5) / 2 - heel)
    up = _LEFTWARD[side] * _unit(np.cross(mt5 - heel, mt1 - heel))
    return np.stack([forward, np.cross(up, forward), up], axis=-1)


def _unit(vectors: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):  # markers that coincide give NaN, as missing ones do
        return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
