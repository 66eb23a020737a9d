"""How far to trust an angle: its 90% interval, and how novel its step is.

A step's excess is how far its features lie outside their usual ranges, in standard deviations,
summed. Its novelty is 1 at the excess that is tolerated, and the interval widens with it.
"""

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, PositiveFloat

COVERAGE = 0.9
WIDENING = 0.25  # of the interval, for each unit of novelty
_USUAL_QUANTILES = (0.005, 0.995)
_SMALLEST_SD = 0.02  # of a feature that hardly varied in training
_FLAGGED_SHARE = 0.01  # of unseen runners' steps, at most
_LEAST_TOLERATED = 1.0


class Ranges(BaseModel):
    """What is usual for each feature."""

    model_config = ConfigDict(frozen=True)

    low: tuple[FiniteFloat, ...]
    high: tuple[FiniteFloat, ...]
    sd: tuple[PositiveFloat, ...]

    @staticmethod
    def of(features: np.ndarray) -> "Ranges":
        low, high = np.quantile(features, _USUAL_QUANTILES, axis=0)
        sd = features.std(axis=0).clip(_SMALLEST_SD)
        return Ranges(low=tuple(low), high=tuple(high), sd=tuple(sd))

    def including(self, features: np.ndarray) -> "Ranges":
        new = Ranges.of(features)
        low, high = np.minimum(self.low, new.low), np.maximum(self.high, new.high)
        return Ranges(low=tuple(low), high=tuple(high), sd=self.sd)

    def excess(self, features: np.ndarray) -> np.ndarray:
        return (np.abs(features - features.clip(self.low, self.high)) / self.sd).sum(axis=1)


class Confidence(BaseModel):
    model_config = ConfigDict(frozen=True)

    ranges: Ranges
    tolerated_excess: PositiveFloat
    half_width_deg: FiniteFloat  # for a step within the ranges

    @staticmethod
    def calibrated(ranges: Ranges, errors_deg: np.ndarray, excess: np.ndarray) -> "Confidence":
        """From the errors and the excess of steps whose runners were held out."""
        tolerated = max(_LEAST_TOLERATED, float(np.quantile(excess, 1 - _FLAGGED_SHARE)))
        half_width_deg = covering_deg(errors_deg / (1 + WIDENING * excess / tolerated))
        return Confidence(ranges=ranges, tolerated_excess=tolerated, half_width_deg=half_width_deg)


def covering_deg(errors_deg: np.ndarray) -> float:
    """The half-width that holds `COVERAGE` of the errors."""
    return float(np.quantile(np.abs(errors_deg), COVERAGE, method="higher"))
