"""Intervals from resampling whole runners, as one runner's steps err together."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Estimate:
    """A figure in degrees. All share their resamples of runners, so differences are paired."""

    draws: np.ndarray  # on the runners as they are, and then on each resample

    @property
    def value(self) -> float:
        return float(self.draws[0])

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% percentile interval."""
        low, high = np.percentile(self.draws[1:], [2.5, 97.5]).tolist()
        return low, high

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.draws - other.draws)


def resample_runners(runners: int, seed: int) -> np.ndarray:
    """How often each runner counts: once in the first row, then as in each resample."""
    rng = np.random.default_rng(seed)
    resamples = rng.multinomial(runners, np.full(runners, 1 / runners), RESAMPLES)
    return np.vstack([np.ones(runners), resamples])


def pooled_rmse(counts: np.ndarray, squared_errors: ArrayLike, steps: ArrayLike) -> Estimate:
    """From each runner's sum of squared errors and number of steps, and `resample_runners`."""
    return Estimate(np.sqrt(counts @ squared_errors / (counts @ steps)))
