"""An angle model and its confidence as one model, so that the board computes all three outputs.

The confidence is a layer of rectifiers, two a feature. Every term costs a board about a kilobyte
of code, so the angle's linear part moves into that layer too, as `relu(t) - relu(-t)`.
"""

import numpy as np

from solekit.strike.confidence import WIDENING, Confidence
from solekit_codegen.description import Affine, Layer, Model, Network, Term
from solekit_codegen.rewriting import with_outputs_mapped


def with_confidence(angle: Model, confidence: Confidence) -> Model:
    """Give a model of the angle alone the half-width and the novelty as further outputs."""
    terms = with_outputs_mapped(angle.terms, angle.output_map)
    linear = [term for term in terms if _is_linear(term)]
    others = tuple(term for term in terms if not _is_linear(term))

    ranges, half_width_deg = confidence.ranges, confidence.half_width_deg
    unmapped = _undo(angle.input_map)
    above = unmapped.then(Affine.standardising(ranges.high, ranges.sd))
    below = unmapped.then(Affine.standardising(ranges.low, np.negative(ranges.sd)))
    per_excess = np.array([0, WIDENING * half_width_deg, 1]) / confidence.tolerated_excess
    units, readout = [above, below], [per_excess] * (2 * len(ranges.sd))
    if linear:
        trend = _linear_part(linear)
        units += [trend, Affine(-trend.weights, -trend.bias)]
        readout += [np.array([1, 0, 0]), np.array([-1, 0, 0])]

    rectifiers = Layer(
        np.hstack([unit.matrix for unit in units]), np.hstack([unit.bias for unit in units]), "relu"
    )
    last = Network((rectifiers, Layer(np.array(readout), np.array([0, half_width_deg, 0]))))
    widened = with_outputs_mapped(others, Affine(np.eye(1, 3), np.zeros(3))) if others else []
    return Model.of(*widened, last, input_map=angle.input_map)


def corrected_angle(model: Model, correction: Affine) -> Model:
    """The angle alone of a model from `with_confidence`, plus a linear map of the features."""
    *others, last = with_outputs_mapped(model.terms, Affine(np.eye(3, 1), np.zeros(1)))
    parts = _linear_part([last]), _undo(model.input_map).then(correction)
    linear = (Network((Layer(part.matrix, part.bias),)) for part in parts)
    return Model.of(*others, *linear, input_map=model.input_map)


def _is_linear(term: Term) -> bool:
    return isinstance(term, Network) and term.is_linear


def _linear_part(terms: list[Term]) -> Affine:
    """The sum of terms whose one output is linear, read off from their values."""
    inputs = terms[0].n_inputs
    values = np.sum([term(np.eye(inputs + 1, inputs)) for term in terms], axis=0)
    return Affine(values[:-1] - values[-1], values[-1])


def _undo(input_map: Affine) -> Affine:
    inverse = np.linalg.inv(input_map.matrix)
    return Affine(inverse, -input_map.bias @ inverse)
