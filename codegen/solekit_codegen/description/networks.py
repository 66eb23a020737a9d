"""Dense networks."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from solekit_codegen.description.checking import keep, keep_parts, require

Activation = Literal["identity", "relu", "tanh", "sigmoid"]

ACTIVATIONS = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # unlike exp, this cannot overflow
}


@dataclass(frozen=True, eq=False)
class Layer:
    """`activation(x @ weights + bias)`."""

    weights: np.ndarray  # (inputs, units)
    bias: np.ndarray
    activation: Activation = "identity"

    def __post_init__(self) -> None:
        keep(self, "weights", (None, None))
        keep(self, "bias", self.weights.shape[1:])
        known = isinstance(self.activation, str) and self.activation in ACTIVATIONS
        require(known, self, f"the activation is not one of {', '.join(ACTIVATIONS)}")

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return ACTIVATIONS[self.activation](x @ self.weights + self.bias)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers, one after another. A linear or rigid map is a network of one layer."""

    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        keep_parts(self, "layers", Layer)
        chained = all(a.bias.size == len(b.weights) for a, b in pairwise(self.layers))
        require(chained, self, "a layer's inputs are not the units of the one before")

    @property
    def n_inputs(self) -> int:
        return len(self.layers[0].weights)

    @property
    def n_outputs(self) -> int:
        return self.layers[-1].bias.size

    @property
    def width(self) -> int:
        return max(layer.bias.size for layer in self.layers)

    @property
    def is_linear(self) -> bool:
        return all(layer.activation == "identity" for layer in self.layers)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        for layer in self.layers:
            x = layer(x)
        return x
