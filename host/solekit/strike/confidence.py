"""How far to trust an angle: its 90% interval, and how novel its step is.

A step's excess is how far its features lie outside their usual ranges, in standard deviations,
summed. Its novelty is 1 at the excess that is tolerated, and the interval widens with it. Both
are one more term of the model, so the board computes them with the angle.
"""

import numpy as np
from pydantic import BaseModel, ConfigDict, FiniteFloat, PositiveFloat

from solekit_codegen.description import Affine, Layer, Model, Network
from solekit_codegen.rewriting import with_outputs_mapped

COVERAGE = 0.9
_USUAL_QUANTILES = (0.005, 0.995)
_SMALLEST_SD = 0.01  # of a feature that hardly varied in training
_FLAGGED_SHARE = 0.01  # of unseen runners' steps, at most
_LEAST_TOLERATED = 1.0
_MOST_NOVELTY = 4.0  # it levels off here, which keeps the board's integers in range
_WIDENING = 0.5  # of the interval, for each unit of novelty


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
        widening = 1 + _WIDENING * _MOST_NOVELTY * np.tanh(_steepness(tolerated) * excess)
        half_width_deg = covering_deg(errors_deg / widening)
        return Confidence(ranges=ranges, tolerated_excess=tolerated, half_width_deg=half_width_deg)


def covering_deg(errors_deg: np.ndarray) -> float:
    """The half-width that holds `COVERAGE` of the errors."""
    return float(np.quantile(np.abs(errors_deg), COVERAGE, method="higher"))


def with_confidence(angle: Model, confidence: Confidence) -> Model:
    """A model of the angle alone, with the half-width and the novelty as its last term."""
    first_of_three = Affine(np.eye(1, 3), np.zeros(3))
    terms = with_outputs_mapped(angle.terms, angle.output_map.then(first_of_three))
    term = _confidence_term(confidence, angle.input_map)
    return Model.of(*terms, term, input_map=angle.input_map)


def angle_only(model: Model) -> Model:
    """The reverse of `with_confidence`."""
    terms = with_outputs_mapped(model.terms[:-1], Affine(np.eye(3, 1), np.zeros(1)))
    return Model.of(*terms, input_map=model.input_map)


def undo(input_map: Affine) -> Affine:
    """The map from what a model's terms see back to the features."""
    inverse = np.linalg.inv(input_map.matrix)
    return Affine(inverse, -input_map.bias @ inverse)


def _confidence_term(confidence: Confidence, input_map: Affine) -> Network:
    ranges, half_width_deg = confidence.ranges, confidence.half_width_deg
    unmapped = undo(input_map)
    above = unmapped.then(Affine.standardising(ranges.high, ranges.sd))
    below = unmapped.then(Affine.standardising(ranges.low, np.negative(ranges.sd)))
    outside = Layer(np.hstack([above.matrix, below.matrix]), np.r_[above.bias, below.bias], "relu")

    steepness = _steepness(confidence.tolerated_excess)
    levelled = Layer(np.full((outside.bias.size, 1), steepness), np.zeros(1), "tanh")
    at_most = _MOST_NOVELTY * np.array([[0, _WIDENING * half_width_deg, 1]])
    return Network((outside, levelled, Layer(at_most, np.array([0, half_width_deg, 0]))))


def _steepness(tolerated_excess: float) -> float:
    return float(np.arctanh(1 / _MOST_NOVELTY)) / tolerated_excess
