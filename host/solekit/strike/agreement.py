"""Where a model's error comes from: between runners, and within each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

_RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Tracking:
    """Each step's angle, less the mean of its runner's foot."""

    measured_deg: np.ndarray
    predicted_deg: np.ndarray

    @property
    def slope(self) -> float | None:
        """What a true change of one degree reads as, if any foot's angle ever changes."""
        spread = self.measured_deg @ self.measured_deg
        return float(self.measured_deg @ self.predicted_deg / spread) if spread > 1e-9 else None


def tracking(predicted_deg: np.ndarray, fsa_deg: np.ndarray, foot: np.ndarray) -> Tracking:
    angles = pd.DataFrame({"measured": fsa_deg, "predicted": predicted_deg})
    changes = angles - angles.groupby(foot).transform("mean")
    return Tracking(changes["measured"].to_numpy(), changes["predicted"].to_numpy())


def rmse_interval_deg(errors_deg: np.ndarray, runner: np.ndarray) -> tuple[float, float]:
    """A 95% bootstrap interval. It resamples runners, as one runner's steps err together."""
    _, index = np.unique(runner, return_inverse=True)
    squares, steps = np.bincount(index, errors_deg**2), np.bincount(index)
    drawn = np.random.default_rng(0).integers(len(steps), size=(_RESAMPLES, len(steps)))
    low, high = np.quantile(squares[drawn].sum(axis=1) / steps[drawn].sum(axis=1), (0.025, 0.975))
    return float(np.sqrt(low)), float(np.sqrt(high))
