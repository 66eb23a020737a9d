"""Steps whose force curves were perturbed before their features were taken."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from solekit.augment.base import Augmenter, Steps
from solekit.errors import SolekitError


@dataclass(kw_only=True, eq=False, repr=False)
class Signal(Augmenter):
    """Draws from `copies`, which `gather_examples(signal_copies=...)` makes from recordings."""

    def fit(self, X: ArrayLike, y: ArrayLike, *, copies: Steps | None = None) -> Self:
        if copies is None:
            raise SolekitError(
                "`signal` perturbs force curves, so it needs copies= made from the recordings."
            )
        super().fit(X, y)
        if len(copies[1]):  # a handful of steps can lose all their copies, and are then repeated
            self.points_ = self.space_.encode(np.column_stack(copies))
        return self

    def _draw(self, n: int) -> np.ndarray:
        return self._pick(n)
