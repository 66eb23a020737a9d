"""How far to trust an angle: its 90% interval, and how novel its step is.

A step's excess is how far its features lie outside their usual ranges, in standard deviations,
summed. Its novelty is 1 at the excess that is tolerated, and the interval widens with it. Ramps
add to either, for what no one feature shows.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, PositiveFloat

COVERAGE = 0.9
LOWEST_FELT_DEG = -8.0  # steeper forefoot strikes all press alike
WIDENING = 0.25  # of the interval, for each unit of novelty
_USUAL_QUANTILES = (0.005, 0.995)
_SMALLEST_SD = 0.02  # of a feature that hardly varied in training
_FLAGGED_SHARE = 0.01  # of unseen runners' steps, at most
_LEAST_TOLERATED = 1.0
_BEYOND_DEG = 10.0  # past the labelled angles, over which the interval widens
_BEYOND_WIDENS_DEG = 5.0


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


class Ramp(BaseModel):
    """Adds its half-width and novelty in full where `features @ weights + bias` is 1 or more, in
    part below that, and not at all from 0 down."""

    model_config = ConfigDict(frozen=True)

    weights: tuple[FiniteFloat, ...]
    bias: FiniteFloat
    half_width_deg: FiniteFloat = 0.0
    novelty: FiniteFloat = 0.0

    @staticmethod
    def along(
        line: np.ndarray, start: float, end: float, *, half_width_deg: float = 0, novelty: float = 0
    ) -> "Ramp":
        """Rises as a `line`, of weights and then a bias, goes from `start` to `end`."""
        return Ramp(
            weights=tuple(line[:-1] / (end - start)),
            bias=(line[-1] - start) / (end - start),
            half_width_deg=half_width_deg,
            novelty=novelty,
        )

    def level(self, features: np.ndarray) -> np.ndarray:
        return np.clip(features @ self.weights + self.bias, 0, 1)


class Confidence(BaseModel):
    model_config = ConfigDict(frozen=True)

    ranges: Ranges
    tolerated_excess: PositiveFloat
    half_width_deg: FiniteFloat  # for a step within the ranges
    ramps: tuple[Ramp, ...] = ()
    unknown_insole_deg: FiniteFloat = 0.0  # of the half-width, for not knowing which insole it is
    unshown: tuple[Ramp, ...] = ()  # after adapting, that part returns beyond the angles shown

    @staticmethod
    def calibrated(
        ranges: Ranges, errors_deg: np.ndarray, excess: np.ndarray, ramps: Sequence[Ramp] = ()
    ) -> "Confidence":
        """From the errors and the excess of steps whose runners were held out."""
        tolerated = max(_LEAST_TOLERATED, float(np.quantile(excess, 1 - _FLAGGED_SHARE)))
        half_width_deg = covering_deg(errors_deg / (1 + WIDENING * excess / tolerated))
        return Confidence(
            ranges=ranges,
            tolerated_excess=tolerated,
            half_width_deg=half_width_deg,
            ramps=tuple(ramps),
        )


def beyond_angles(
    features: np.ndarray,
    predicted_deg: np.ndarray,
    labelled_deg: np.ndarray,
    *,
    widens_deg: float = _BEYOND_WIDENS_DEG,
    over_deg: float = _BEYOND_DEG,
) -> tuple[Ramp, Ramp]:
    """Widen the interval below and above the labelled angles, going by a model's linear trend."""
    trend = fitted_line(features, predicted_deg)
    low_deg, high_deg = np.quantile(labelled_deg, _USUAL_QUANTILES)
    return (
        Ramp.along(trend, low_deg, low_deg - over_deg, half_width_deg=widens_deg),
        Ramp.along(trend, high_deg, high_deg + over_deg, half_width_deg=widens_deg),
    )


def swapped_zones(names: Sequence[str]) -> tuple[Ramp, ...]:
    """Flag a load that rolls from the forefoot back to the heel, and stays there."""
    weights = {"fore_share_20ms": 1, "fore_share_stance": -2, "last_fore_share_stance": -2}
    line = np.array([*(weights.get(name, 0) for name in names), 0], float)
    return (Ramp.along(line, -0.2, 0.2, novelty=2),) if line.any() else ()


def fitted_line(features: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The weights and the bias of a ridge regression."""
    mean, sd = features.mean(axis=0), features.std(axis=0).clip(_SMALLEST_SD)
    x = (features - mean) / sd
    weights = np.linalg.solve(x.T @ x + 0.01 * len(x) * np.eye(len(sd)), x.T @ values) / sd
    return np.append(weights, values.mean() - mean @ weights)


def covering_deg(errors_deg: np.ndarray) -> float:
    """The half-width that holds `COVERAGE` of the errors."""
    return float(np.quantile(np.abs(errors_deg), COVERAGE, method="higher"))
