"""Sums of Gaussian kernels: support vector regression, and its smaller relatives."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from solekit_codegen.description.checking import keep, require


@dataclass(frozen=True, eq=False)
class KernelExpansion:
    """`bias + sum over i of weights[i] * exp(-sum(gamma * (x - centres[i]) ** 2))`.

    `gamma` is one number, or one for each input; zero ignores that input.
    """

    centres: np.ndarray  # (centres, inputs)
    weights: np.ndarray  # (centres, outputs)
    bias: np.ndarray
    gamma: np.ndarray | float

    def __post_init__(self) -> None:
        keep(self, "centres", (None, None))
        keep(self, "weights", (self.width, None))
        keep(self, "bias", (self.n_outputs,))
        if np.ndim(self.gamma) == 0:
            object.__setattr__(self, "gamma", np.full(self.n_inputs, self.gamma))
        gamma = keep(self, "gamma", (self.n_inputs,))
        require(gamma.min() >= 0 < gamma.max(), self, "gamma must be positive")

    @property
    def n_inputs(self) -> int:
        return self.centres.shape[1]

    @property
    def n_outputs(self) -> int:
        return self.weights.shape[1]

    @property
    def width(self) -> int:
        return len(self.centres)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        # Centred first, or expanding the square would cancel digits on inputs far from zero.
        middle, stretch = self.centres.mean(axis=0), np.sqrt(self.gamma)
        x, centres = (x - middle) * stretch, (self.centres - middle) * stretch
        exponent = x @ (2 * centres.T)
        exponent -= (x * x).sum(axis=1, keepdims=True)
        exponent -= (centres * centres).sum(axis=1)
        return np.exp(exponent, out=exponent) @ self.weights + self.bias
