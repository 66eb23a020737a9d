"""RIGID: the rotation and translation that fit best in the least-squares sense, by SVD."""

import numpy as np

from solekit.align.base import MappingAligner
from solekit.align.insole import Insole
from solekit.rigid_motion import best_rotation
from solekit_codegen.description import Layer, Model, Network


class RigidAligner(MappingAligner):
    """`cop_shoe = cop_insole @ rotation_ + translation_mm_`, in the plane of the sole."""

    def __init__(self, insole: Insole) -> None:
        self.insole = insole

    def _fit_model(self, inputs: np.ndarray, cop_mm: np.ndarray) -> Model:
        insole_mean, shoe_mean = inputs.mean(axis=0), cop_mm.mean(axis=0)
        self.rotation_ = best_rotation(inputs - insole_mean, cop_mm - shoe_mean)
        self.translation_mm_ = shoe_mean - insole_mean @ self.rotation_
        return Model.of(Network((Layer(self.rotation_, self.translation_mm_),)))
