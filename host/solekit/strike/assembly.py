"""An angle model and its confidence as one model, so that the board computes all three outputs.

The confidence is always the last term, and takes whichever form costs the board least.
"""

import numpy as np

from solekit.strike.confidence import WIDENING, Confidence
from solekit_codegen.description import (
    LEAF,
    Affine,
    KernelExpansion,
    Layer,
    Model,
    Network,
    Term,
    TreeEnsemble,
)
from solekit_codegen.rewriting import with_outputs_mapped

_NOVELTY_PAST_A_FENCE = 2


def with_confidence(angle: Model, confidence: Confidence) -> Model:
    """Give a model of the angle alone the half-width and the novelty as further outputs."""
    terms = with_outputs_mapped(angle.terms, angle.output_map)
    linear = [term for term in terms if _is_linear(term)]
    others = tuple(term for term in terms if not _is_linear(term))
    if not linear and isinstance(others[0], KernelExpansion):
        last = _fences(confidence, angle.input_map)
    else:
        last = _rectifiers(confidence, angle.input_map, linear)
    widened = with_outputs_mapped(others, Affine(np.eye(1, 3), np.zeros(3)))
    return Model.of(*widened, last, input_map=angle.input_map)


def corrected_angle(model: Model, correction: Affine) -> Model:
    """The angle alone of a model from `with_confidence`, plus a linear map of the features."""
    *others, last = with_outputs_mapped(model.terms, Affine(np.eye(3, 1), np.zeros(1)))
    parts = _linear_part([last]), _undo(model.input_map).then(correction)
    linear = (Network((Layer(part.matrix, part.bias),)) for part in parts)
    return Model.of(*others, *linear, input_map=model.input_map)


def _rectifiers(confidence: Confidence, input_map: Affine, linear: list[Term]) -> Network:
    """Two units a feature measure its excess, above and below, and two more make each ramp.

    Every term costs about a kilobyte of code, so `linear` joins them, as `relu(t) - relu(-t)`.
    """
    ranges, unmapped = confidence.ranges, _undo(input_map)
    units = [
        unmapped.then(Affine.standardising(ranges.high, ranges.sd)),
        unmapped.then(Affine.standardising(ranges.low, np.negative(ranges.sd))),
    ]
    usual, per_novelty = _outputs(confidence)
    readout = [per_novelty / confidence.tolerated_excess] * (2 * len(ranges.sd))
    for ramp in (*confidence.ramps, *confidence.unshown):
        weights, adds = np.array(ramp.weights)[:, None], [0, ramp.half_width_deg, ramp.novelty]
        units += [unmapped.then(Affine(weights, np.array([ramp.bias - end]))) for end in (0, 1)]
        readout += [np.array(adds), np.negative(adds)]
    if linear:
        trend = _linear_part(linear)
        units += [trend, Affine(-trend.weights, -trend.bias)]
        readout += [np.array([1, 0, 0]), np.array([-1, 0, 0])]
    weights, bias = np.hstack([u.matrix for u in units]), np.hstack([u.bias for u in units])
    return Network((Layer(weights, bias, "relu"), Layer(np.array(readout), usual)))


def _fences(confidence: Confidence, input_map: Affine) -> TreeEnsemble:
    """A tree a feature, which asks whether its excess alone is more than is tolerated.

    This is coarser than rectifiers, which would cost as much as a shrunk SVM itself, and it
    leaves out the ramps.
    """
    ranges, (usual, per_novelty) = confidence.ranges, _outputs(confidence)
    margin = confidence.tolerated_excess * np.array(ranges.sd)
    low, high = input_map(np.array([ranges.low - margin, ranges.high + margin])).astype(np.float32)
    # Each tree's nodes: the low fence, below it, the high fence, between them, above it.
    features, leaf, unused = np.arange(len(low)), np.full(len(low), LEAF), np.zeros_like(low)
    roots = 5 * features
    novelty = np.tile([0, 1, 0, 0, 1], len(low)) * _NOVELTY_PAST_A_FENCE
    return TreeEnsemble(
        roots=roots,
        feature=np.column_stack([features, leaf, features, leaf, leaf]).ravel(),
        threshold=np.column_stack([low, unused, high, unused, unused]).ravel(),
        left=np.add.outer(roots, [1, 0, 3, 0, 0]).ravel(),
        right=np.add.outer(roots, [2, 0, 4, 0, 0]).ravel(),
        value=np.outer(novelty, per_novelty),
        bias=usual,
        n_inputs=len(low),
    )


def _outputs(confidence: Confidence) -> tuple[np.ndarray, np.ndarray]:
    """The outputs for a usual step, and what each unit of novelty adds to them."""
    half_width_deg = confidence.half_width_deg
    return np.array([0, half_width_deg, 0]), np.array([0, WIDENING * half_width_deg, 1])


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
