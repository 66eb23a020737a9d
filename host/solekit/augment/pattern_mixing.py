"""Pattern mixing (PM): `alpha * X1 + (1 - alpha) * X2`, with alpha from a normal distribution."""

from dataclasses import dataclass

import numpy as np

from solekit.augment.base import Augmenter


@dataclass(kw_only=True, eq=False, repr=False)
class PatternMixing(Augmenter):
    alpha_mean: float = 0.9
    alpha_sd: float = 0.2  # an alpha above 1 steps away from X2, and so reaches new ground

    def _draw(self, n: int) -> np.ndarray:
        alpha = self.rng_.normal(self.alpha_mean, self.alpha_sd, (n, 1))
        return alpha * self._pick(n) + (1 - alpha) * self.rng_.choice(self.points_, n)
