from dataclasses import replace
from itertools import pairwise

import numpy as np

from solekit.strike import starter_model
from solekit_codegen.description import Affine, Layer, Model, Network


def shifted_starter(shift_deg):
    """Another model, whose angles differ from the starter's by a known amount."""
    model = starter_model()
    shift = Affine(np.ones(3), np.array([shift_deg, 0, 0]))
    regressor = replace(model.regressor, output_map=model.regressor.output_map.then(shift))
    return replace(model, regressor=regressor)


def wide_network():
    """A strike model of some 50 KB."""
    model, random = starter_model(), np.random.default_rng(0)
    sizes = (model.regressor.n_inputs, 150, 150, 3)
    layers = [
        Layer(random.normal(0, 0.05, shape), np.zeros(shape[1]), "relu")
        for shape in pairwise(sizes)
    ]
    return replace(model, regressor=Model.of(Network(tuple(layers))))
