"""How well a model follows the changes of angle within one runner."""

from dataclasses import dataclass

import numpy as np
import pandas as pd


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
