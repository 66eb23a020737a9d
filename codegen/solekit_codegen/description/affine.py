"""The maps at either end of a model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.description.checking import keep


@dataclass(frozen=True, eq=False)
class Affine:
    """`x @ weights + bias`, or `x * weights + bias` if `weights` has one dimension."""

    weights: np.ndarray
    bias: np.ndarray

    def __post_init__(self) -> None:
        keep(self, "weights", (None,) if np.ndim(self.weights) == 1 else (None, None))
        keep(self, "bias", (self.n_outputs,))

    @property
    def n_inputs(self) -> int:
        return self.weights.shape[0]

    @property
    def n_outputs(self) -> int:
        return self.weights.shape[-1]

    @property
    def matrix(self) -> np.ndarray:
        return np.diag(self.weights) if self.weights.ndim == 1 else self.weights

    @staticmethod
    def identity(size: int) -> Affine:
        return Affine(np.ones(size), np.zeros(size))

    @staticmethod
    def standardising(mean: ArrayLike, scale: ArrayLike) -> Affine:
        """`(x - mean) / scale`."""
        weights = 1 / np.asarray(scale, float)
        return Affine(weights, -np.asarray(mean, float) * weights)

    def then(self, after: Affine) -> Affine:
        """The one map that does this one, then `after`."""
        weights = self.weights if after.weights.ndim == 1 else self.matrix
        return Affine(after._linear(weights), after(self.bias))

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self._linear(x) + self.bias

    def _linear(self, x: np.ndarray) -> np.ndarray:
        return x * self.weights if self.weights.ndim == 1 else x @ self.weights
