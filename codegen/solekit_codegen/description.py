"""One plain description of a regressor, from which predictions and every back end start.

    y = output_map(sum of term(input_map(x)))

Every part copies its arrays, makes them read-only and checks them, so a part that exists is sound.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from types import UnionType
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from solekit_codegen.errors import CodegenError

Activation = Literal["identity", "relu", "tanh", "sigmoid"]

ACTIVATIONS = {
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: 0.5 + 0.5 * np.tanh(0.5 * x),  # unlike exp, this cannot overflow
}
LEAF = -1


@dataclass(frozen=True, eq=False)
class Affine:
    """`x @ weights + bias`, or `x * weights + bias` if `weights` has one dimension."""

    weights: np.ndarray
    bias: np.ndarray

    def __post_init__(self) -> None:
        _keep(self, "weights", (None,) if np.ndim(self.weights) == 1 else (None, None))
        _keep(self, "bias", (self.n_outputs,))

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


@dataclass(frozen=True, eq=False)
class Layer:
    """`activation(x @ weights + bias)`."""

    weights: np.ndarray  # (inputs, units)
    bias: np.ndarray
    activation: Activation = "identity"

    def __post_init__(self) -> None:
        _keep(self, "weights", (None, None))
        _keep(self, "bias", self.weights.shape[1:])
        known = isinstance(self.activation, str) and self.activation in ACTIVATIONS
        _require(known, self, f"the activation is not one of {', '.join(ACTIVATIONS)}")

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return ACTIVATIONS[self.activation](x @ self.weights + self.bias)


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers, one after another. A linear or rigid map is a network of one layer."""

    layers: tuple[Layer, ...]

    def __post_init__(self) -> None:
        _keep_parts(self, "layers", Layer)
        chained = all(a.bias.size == len(b.weights) for a, b in pairwise(self.layers))
        _require(chained, self, "a layer's inputs are not the units of the one before")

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
        _keep(self, "centres", (None, None))
        _keep(self, "weights", (self.width, None))
        _keep(self, "bias", (self.n_outputs,))
        if np.ndim(self.gamma) == 0:
            object.__setattr__(self, "gamma", np.full(self.n_inputs, self.gamma))
        gamma = _keep(self, "gamma", (self.n_inputs,))
        _require(gamma.min() >= 0 < gamma.max(), self, "gamma must be positive")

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


@dataclass(frozen=True, eq=False)
class TreeEnsemble:
    """`bias` plus, from each tree, the value of the leaf that `x` reaches.

    All trees share one numbering of nodes, in which a child comes after its parent.
    A row goes left where `float32(x[feature]) <= threshold`. At a leaf, `feature` is `LEAF`.
    """

    roots: np.ndarray  # (trees,)
    feature: np.ndarray  # (nodes,), as are the next three
    threshold: np.ndarray
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray  # (nodes, outputs); read only at leaves
    bias: np.ndarray
    n_inputs: int

    def __post_init__(self) -> None:
        _keep(self, "roots", (None,), np.int32)
        nodes = _keep(self, "feature", (None,), np.int32).size
        _keep(self, "threshold", (nodes,), np.float32)
        _keep(self, "left", (nodes,), np.int32)
        _keep(self, "right", (nodes,), np.int32)
        _keep(self, "value", (nodes, None))
        _keep(self, "bias", (self.n_outputs,))
        _require(type(self.n_inputs) is int and self.n_inputs > 0, self, "n_inputs is no count")
        in_range = self.feature.min() >= LEAF and self.feature.max() < self.n_inputs
        _require(in_range, self, "a node tests an input that does not exist")
        splits = np.flatnonzero(self.feature != LEAF)
        left, right = self.left[splits], self.right[splits]
        _require((np.minimum(left, right) > splits).all(), self, "a child precedes its parent")
        reached = np.sort(np.concatenate([self.roots, left, right]))
        _require(np.array_equal(reached, np.arange(nodes)), self, "the nodes do not form trees")

    @property
    def n_outputs(self) -> int:
        return self.value.shape[1]

    @property
    def width(self) -> int:
        return self.roots.size

    def levels(self) -> Iterator[np.ndarray]:
        """The nodes at each depth, from the roots down."""
        level = self.roots
        while level.size:
            yield level
            splits = level[self.feature[level] != LEAF]
            level = np.concatenate([self.left[splits], self.right[splits]])

    def owners(self) -> np.ndarray:
        """The tree that each node belongs to."""
        owner = np.empty(self.feature.size, int)
        owner[self.roots] = np.arange(self.width)
        for level in self.levels():
            splits = level[self.feature[level] != LEAF]
            owner[self.left[splits]] = owner[self.right[splits]] = owner[splits]
        return owner

    def leaves(self, x: np.ndarray) -> np.ndarray:
        """The node that each row reaches in each tree: (rows, trees)."""
        with np.errstate(over="ignore"):
            flat = x.astype(np.float32).ravel()
        # Tree by tree, so that neighbouring steps read neighbouring nodes.
        reached = np.repeat(self.roots, len(x))
        walking, node = np.arange(reached.size), reached
        row_start = np.tile(np.arange(len(x)) * self.n_inputs, self.width)
        while walking.size:
            feature = self.feature.take(node)
            if (arrived := feature == LEAF).any():
                reached[walking[arrived]] = node[arrived]
                on = np.flatnonzero(~arrived)
                walking, node, feature, row_start = (
                    walking[on],
                    node[on],
                    feature[on],
                    row_start[on],
                )
            goes_left = flat.take(row_start + feature) <= self.threshold.take(node)
            node = np.where(goes_left, self.left.take(node), self.right.take(node))
        return reached.reshape(self.width, len(x)).T

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.value[self.leaves(x)].sum(axis=1) + self.bias


Function = Network | KernelExpansion | TreeEnsemble


@dataclass(frozen=True, eq=False)
class Gated:
    """`term(x) * clip(gate(x), 0, 1)`. The gate has one output."""

    term: Function
    gate: Function

    def __post_init__(self) -> None:
        plain = isinstance(self.term, Function) and isinstance(self.gate, Function)
        _require(plain, self, "each part must be a network, a kernel expansion or trees")
        fits = (self.gate.n_inputs, self.gate.n_outputs) == (self.term.n_inputs, 1)
        _require(fits, self, "the gate must have the term's inputs and one output")

    @property
    def n_inputs(self) -> int:
        return self.term.n_inputs

    @property
    def n_outputs(self) -> int:
        return self.term.n_outputs

    @property
    def width(self) -> int:
        return max(self.term.width, self.gate.width)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        return self.term(x) * np.clip(self.gate(x), 0, 1)


Term = Function | Gated


@dataclass(frozen=True, eq=False)
class Model:
    """A regressor. Every term has every output; zero weights leave an output to other terms."""

    input_map: Affine
    terms: tuple[Term, ...]
    output_map: Affine

    def __post_init__(self) -> None:
        _keep_parts(self, "terms", Term)
        affine = isinstance(self.input_map, Affine) and isinstance(self.output_map, Affine)
        _require(affine, self, "the input and output maps must be affine")
        between = (self.input_map.n_outputs, self.output_map.n_inputs)
        fits = all((term.n_inputs, term.n_outputs) == between for term in self.terms)
        _require(fits, self, "every term must take {} values and give {}".format(*between))

    @staticmethod
    def of(
        *terms: Term, input_map: Affine | None = None, output_map: Affine | None = None
    ) -> Model:
        """The sum of `terms`. A map that is left out changes nothing."""
        return Model(
            input_map or Affine.identity(terms[0].n_inputs),
            terms,
            output_map or Affine.identity(terms[0].n_outputs),
        )

    @property
    def n_inputs(self) -> int:
        return self.input_map.n_inputs

    @property
    def n_outputs(self) -> int:
        return self.output_map.n_outputs

    @property
    def functions(self) -> list[Function]:
        """The terms, with each gated one as its two parts."""
        parts = [
            (term.term, term.gate) if isinstance(term, Gated) else (term,) for term in self.terms
        ]
        return [function for part in parts for function in part]

    @property
    def block_rows(self) -> int:
        """How many rows to predict at a time, for the temporaries to stay in the cache."""
        return max(16, (1 << 16) // max(self.n_inputs, *(term.width for term in self.terms)))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(rows, inputs) to (rows, outputs). A row with a NaN or an infinity gives NaN."""
        X = np.asarray(X, float)
        if X.ndim != 2 or X.shape[1] != self.n_inputs:
            raise CodegenError(f"The model takes rows of {self.n_inputs} inputs, not {X.shape}.")
        y = np.full((len(X), self.n_outputs), np.nan)
        finite = np.flatnonzero(np.isfinite(X).all(axis=1))
        for start in range(0, finite.size, self.block_rows):
            rows = finite[start : start + self.block_rows]
            mapped = self.input_map(X[rows])
            y[rows] = self.output_map(np.sum([term(mapped) for term in self.terms], axis=0))
        return y


def _require(holds: bool | np.bool_, part: object, problem: str) -> None:
    if not holds:
        raise CodegenError(f"Invalid {type(part).__name__}: {problem}.")


def _keep(
    part: object, name: str, shape: tuple[int | None, ...], dtype: DTypeLike = np.float64
) -> np.ndarray:
    """Replace a field by a checked, read-only copy. `None` in `shape` is any length but zero."""
    given = np.asarray(getattr(part, name))
    _require(given.dtype.kind in "iuf", part, f"{name} must hold numbers")
    fits = given.ndim == len(shape) and all(
        length == wanted if wanted else length > 0
        for length, wanted in zip(given.shape, shape, strict=True)
    )
    _require(fits, part, f"{name} has shape {given.shape}, not {shape}".replace("None", "n"))
    _require(np.isfinite(given).all(), part, f"{name} holds a NaN or an infinity")
    with np.errstate(over="ignore", invalid="ignore"):
        kept = np.array(given, dtype, order="C")
    _require(np.array_equal(kept, given), part, f"{name} must be {kept.dtype}")
    kept.flags.writeable = False
    object.__setattr__(part, name, kept)
    return kept


def _keep_parts(part: object, name: str, kind: type | UnionType) -> None:
    parts = getattr(part, name)
    sound = isinstance(parts, tuple | list) and all(isinstance(each, kind) for each in parts)
    _require(sound and len(parts) > 0, part, f"{name} must be a list of one or more {name}")
    object.__setattr__(part, name, tuple(parts))
