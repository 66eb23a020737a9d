"""The affine map: RIGID, freed to stretch and shear, and fitted so that wild frames count less."""

import numpy as np

from solekit.align.base import MappingAligner
from solekit.align.insole import Insole
from solekit.rigid_motion import best_rotation
from solekit_codegen.description import Layer, Model, Network

_WILD_MEDIANS = 2.0
_TINY = 1e-4  # which keeps a perfect fit from dividing by zero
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
        return Model.of(Network((robust_linear_map(inputs, cop_mm),)))


def robust_linear_map(inputs: np.ndarray, cop_mm: np.ndarray) -> Layer:
    """Huber's regression on the insole's CoP and any tilts.

    Where the data say little, the slopes stay those of RIGID.
    """
    doubt = np.array([*_COP_DOUBT, *[_TILT_DOUBT] * (inputs.shape[1] - 2)])
    rigid = np.zeros((inputs.shape[1], 2))
    rigid[:2] = best_rotation((inputs - inputs.mean(axis=0))[:, :2], cop_mm - cop_mm.mean(axis=0))
    slopes, bias = rigid.copy(), np.median(cop_mm - inputs @ rigid, axis=0)
    for _ in range(_REWEIGHTINGS):
        errors_mm = inputs @ slopes + bias - cop_mm
        typical_mm = np.median(np.linalg.norm(errors_mm, axis=1)) + _TINY
        trust = huber_weights(errors_mm, medians=_WILD_MEDIANS)
        share = trust / trust.sum()
        centred = inputs - share @ inputs
        weighted = centred.T * share
        for axis in range(2):
            ridge = np.diag((typical_mm * doubt[:, axis]) ** 2)
            pull = weighted @ cop_mm[:, axis] + ridge @ rigid[:, axis]
            slopes[:, axis] = np.linalg.solve(weighted @ centred + ridge, pull)
        bias = share @ (cop_mm - inputs @ slopes)
    return Layer(slopes, bias)


def huber_weights(errors: np.ndarray, *, medians: float) -> np.ndarray:
    """1 for each frame, falling with its error beyond so many times the median one."""
    sizes = np.linalg.norm(errors, axis=1) + _TINY
    return np.minimum(medians * np.median(sizes) / sizes, 1)
