"""Choosing an aligner on the training data alone."""

import numpy as np

from solekit.align.affine import AffineAligner
from solekit.align.base import MIN_FRAMES, Aligner
from solekit.align.blocks import rms_distance, time_blocks
from solekit.align.insole import Insole
from solekit.align.residual import ResidualAligner
from solekit.align.rigid import RigidAligner
from solekit.align.table import InputTable
from solekit_codegen.description import Model

# A more complex aligner must beat a simpler one by this much.
_MARGIN_FRAC, _MARGIN_MM = 0.03, 0.02
_FAR_FROM_LINEAR = 0.65  # a small network must leave less of the error for a large one to be tried


class AutoAligner(Aligner):
    """The simplest aligner that is about as good as any on held-out blocks of time: `best_`.

    The MFNNs do not take part. Training data cannot show how far they stray in other tasks.
    """

    def __init__(
        self, insole: Insole, *, kinematics: bool = False, random_state: int | None = 0
    ) -> None:
        self.insole = insole
        self.kinematics = kinematics
        self.random_state = random_state

    def _fit_frames(self, frames: np.ndarray, cop_mm: np.ndarray) -> tuple[InputTable, Model]:
        tried = self._try_candidates(frames, cop_mm)
        good_enough_mm = min(tried.values()) * (1 + _MARGIN_FRAC) + _MARGIN_MM
        best = next(aligner for aligner, error_mm in tried.items() if error_mm <= good_enough_mm)
        self.best_ = best.fit(frames, cop_mm)
        return best.table_, best.model_

    def _try_candidates(self, frames: np.ndarray, cop_mm: np.ndarray) -> dict[Aligner, float]:
        """The error of each, from the simplest to the most complex."""
        affine = AffineAligner(self.insole, kinematics=self.kinematics)
        linear = [affine] if self.kinematics else [RigidAligner(self.insole), affine]
        if len(frames) < 2 * MIN_FRAMES:
            return {linear[0]: 0.0}  # too few to hold any out
        shared = {"kinematics": self.kinematics, "random_state": self.random_state}
        small = ResidualAligner(self.insole, **shared)
        tried: dict[Aligner, float] = {
            aligner: _held_out_error_mm(aligner, frames, cop_mm) for aligner in (*linear, small)
        }
        if tried[small] < _FAR_FROM_LINEAR * tried[affine]:
            large = ResidualAligner(self.insole, hidden_units=16, weight_decay=3e-4, **shared)
            tried[large] = _held_out_error_mm(large, frames, cop_mm)
        return tried


def _held_out_error_mm(aligner: Aligner, frames: np.ndarray, cop_mm: np.ndarray) -> float:
    errors_mm = [
        rms_distance(aligner.fit(frames[fit], cop_mm[fit]).predict(frames[score]), cop_mm[score])
        for fit, score in time_blocks(len(frames))
    ]
    return float(np.mean(errors_mm))
