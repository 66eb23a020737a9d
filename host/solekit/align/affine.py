"""The affine map: RIGID, freed to stretch and shear, and fitted so that wild frames count less."""

import numpy as np

from solekit.align.base import MappingAligner
from solekit.align.insole import Insole
from solekit.align.shoe_frame import best_rotation
from solekit_codegen.description import Layer, Model, Network

_HUBER_MEDIANS = 2.0  # a frame whose error is over this many median errors loses weight
_REWEIGHTINGS = 8
# How far an input must spread, in median errors, to earn half of its slope on ap and on ml.
# Lifting moves the CoP little across the foot, so a slope from there onto ap is mostly chance.
_COP_DOUBT = ((0.25, 0.25), (2.0, 0.25))
_TILT_DOUBT = (0.08, 0.08)


class AffineAligner(MappingAligner):
    """`cop_shoe = cop_insole @ matrix + translation`, with the foot's tilts if `kinematics`."""

    def __init__(self, insole: Insole, *, kinematics: bool = False) -> None:
        self.insole = insole
        self.kinematics = kinematics

    def _fit_model(self, inputs: np.ndarray, cop_mm: np.ndarray) -> Model:
        return Model.of(Network((robust_linear_map(inputs, cop_mm)[0],)))


def robust_linear_map(inputs: np.ndarray, cop_mm: np.ndarray) -> tuple[Layer, np.ndarray]:
    """Huber's regression on the insole's CoP and any tilts; and the weight of each frame.

    Where the data say little, the slopes stay those of RIGID.
    """
    doubt = np.array([*_COP_DOUBT, *[_TILT_DOUBT] * (inputs.shape[1] - 2)])
    rigid = np.zeros((inputs.shape[1], 2))
    rigid[:2] = best_rotation((inputs - inputs.mean(axis=0))[:, :2], cop_mm - cop_mm.mean(axis=0))
    slopes, bias = rigid.copy(), np.median(cop_mm - inputs @ rigid, axis=0)
    trust = np.ones(len(inputs))
    for _ in range(_REWEIGHTINGS):
        error_mm = np.linalg.norm(inputs @ slopes + bias - cop_mm, axis=1) + 1e-4
        typical_mm = np.median(error_mm)
        trust = np.minimum(_HUBER_MEDIANS * typical_mm / error_mm, 1)
        share = trust / trust.sum()
        centred = inputs - share @ inputs
        weighted = centred.T * share
        for axis in range(2):
            ridge = np.diag((typical_mm * doubt[:, axis]) ** 2)
            pull = weighted @ cop_mm[:, axis] + ridge @ rigid[:, axis]
            slopes[:, axis] = np.linalg.solve(weighted @ centred + ridge, pull)
        bias = share @ (cop_mm - inputs @ slopes)
    return Layer(slopes, bias), trust
