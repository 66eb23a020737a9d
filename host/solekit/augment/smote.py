"""SMOTE for a continuous target: rare angles take the place of the minority class."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from solekit.augment.base import Augmenter

_ANGLE_BINS = 10
_RAREST = 0.1  # of the fullest bin: one wrong label must not seed a whole bin's worth of rows


@dataclass(kw_only=True, eq=False, repr=False)
class Smote(Augmenter):
    """Each new point lies between a real one and one of its nearest neighbours."""

    neighbours: int = 5
    balance: float = 0.5  # 0 keeps the distribution of the angles, and 1 flattens it

    def _draw(self, n: int) -> np.ndarray:
        points = self.points_
        weight = _rarity(points[:, -1]) ** self.balance
        seeds = self.rng_.choice(points, n, p=weight / weight.sum())
        neighbours = min(self.neighbours, len(points) - 1)
        if not neighbours:
            return seeds
        nearest = np.asarray(KDTree(points).query(seeds, 1 + neighbours)[1])[:, 1:]  # not itself
        partners = points[nearest[np.arange(n), self.rng_.integers(neighbours, size=n)]]
        return seeds + self.rng_.random((n, 1)) * (partners - seeds)


def _rarity(angles: np.ndarray) -> np.ndarray:
    counts, edges = np.histogram(angles, _ANGLE_BINS)
    return 1 / counts.clip(min=_RAREST * counts.max())[np.digitize(angles, edges[1:-1])]
