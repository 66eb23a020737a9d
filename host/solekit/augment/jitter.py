"""Jittering (JIT): Gaussian noise in proportion to each column's standard deviation."""

from dataclasses import dataclass

import numpy as np

from solekit.augment.base import Augmenter


@dataclass(kw_only=True, eq=False, repr=False)
class Jitter(Augmenter):
    noise: float = 0.1  # in standard deviations; correlations shrink by 1 / (1 + noise²)

    def _draw(self, n: int) -> np.ndarray:
        points = self._pick(n)
        return points + self.rng_.normal(0, self.noise, points.shape)
