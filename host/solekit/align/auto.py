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
        candidates = self._candidates()
        if len(frames) < 2 * MIN_FRAMES:
            candidates, errors_mm = candidates[:1], np.zeros(1)  # too few to hold any out
        else:
            errors_mm = np.array([_held_out_error_mm(each, frames, cop_mm) for each in candidates])
        good_enough = errors_mm <= errors_mm.min() * (1 + _MARGIN_FRAC) + _MARGIN_MM
        self.best_ = candidates[int(good_enough.argmax())].fit(frames, cop_mm)
        return self.best_.table_, self.best_.model_

    def _candidates(self) -> list[Aligner]:
        """From the simplest to the most complex."""
        shared = {"kinematics": self.kinematics, "random_state": self.random_state}
        rigid = [] if self.kinematics else [RigidAligner(self.insole)]
        return [
            *rigid,
            AffineAligner(self.insole, kinematics=self.kinematics),
            ResidualAligner(self.insole, **shared),
            ResidualAligner(self.insole, hidden_units=16, weight_decay=3e-4, **shared),
        ]


def _held_out_error_mm(aligner: Aligner, frames: np.ndarray, cop_mm: np.ndarray) -> float:
    errors_mm = [
        rms_distance(aligner.fit(frames[fit], cop_mm[fit]).predict(frames[score]), cop_mm[score])
        for fit, score in time_blocks(len(frames))
    ]
    return float(np.mean(errors_mm))
