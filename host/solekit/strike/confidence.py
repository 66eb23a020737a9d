"""How far to trust an angle."""

import numpy as np

from solekit_codegen.description import Affine, Layer, Model, Network
from solekit_codegen.rewriting import with_outputs_mapped


def with_confidence(angle: Model, features: np.ndarray, half_width_deg: float) -> Model:
    mapped = angle.input_map(features)
    weights = np.diag(1 / mapped.std(axis=0))
    bias = -mapped.mean(axis=0) @ weights
    beyond = Layer(np.hstack([weights, -weights]), np.r_[bias, -bias] - 3, "relu")
    summed = Layer(np.outer(np.ones(beyond.bias.size), [0, 0, 1]), np.r_[0, half_width_deg, 0])
    widened = angle.output_map.then(Affine(np.eye(1, 3), np.zeros(3)))
    terms = with_outputs_mapped(angle.terms, widened)
    return Model.of(*terms, Network((beyond, summed)), input_map=angle.input_map)
