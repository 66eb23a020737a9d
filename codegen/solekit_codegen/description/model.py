"""A whole model: terms, each optionally gated, between an input and an output map."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.description.affine import Affine
from solekit_codegen.description.checking import keep_parts, require
from solekit_codegen.description.classes import Classes
from solekit_codegen.description.kernels import KernelExpansion
from solekit_codegen.description.networks import Network
from solekit_codegen.description.selection import Selection
from solekit_codegen.description.trees import TreeEnsemble
from solekit_codegen.errors import CodegenError

Function = Network | KernelExpansion | TreeEnsemble


@dataclass(frozen=True, eq=False)
class Gated:
    """`term(x) * clip(gate(x), 0, 1)`. The gate has one output."""

    term: Function
    gate: Function

    def __post_init__(self) -> None:
        plain = isinstance(self.term, Function) and isinstance(self.gate, Function)
        require(plain, self, "each part must be a network, a kernel expansion or trees")
        fits = (self.gate.n_inputs, self.gate.n_outputs) == (self.term.n_inputs, 1)
        require(fits, self, "the gate must have the term's inputs and one output")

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
    """A regressor, or with `classes` a classifier.

    Every term has every output; zero weights leave an output to other terms.
    """

    input_map: Affine
    terms: tuple[Term, ...]
    output_map: Affine
    selection: Selection | None = None
    classes: Classes | None = None

    def __post_init__(self) -> None:
        keep_parts(self, "terms", Term)
        affine = isinstance(self.input_map, Affine) and isinstance(self.output_map, Affine)
        require(affine, self, "the input and output maps must be affine")
        between = (self.input_map.n_outputs, self.output_map.n_inputs)
        fits = all((term.n_inputs, term.n_outputs) == between for term in self.terms)
        require(fits, self, "every term must take {} values and give {}".format(*between))
        if self.selection is not None:
            fits = (
                isinstance(self.selection, Selection) and self.selection.n_outputs == self.n_picks
            )
            require(fits, self, "the selection must give the input map's inputs")
        if self.classes is not None:
            fits = isinstance(self.classes, Classes) and self.classes.takes(self.n_scores)
            require(fits, self, "the classes do not match the output map's scores")

    @staticmethod
    def of(
        *terms: Term,
        input_map: Affine | None = None,
        output_map: Affine | None = None,
        selection: Selection | None = None,
        classes: Classes | None = None,
    ) -> Model:
        """The sum of `terms`. A map that is left out changes nothing."""
        return Model(
            input_map or Affine.identity(terms[0].n_inputs),
            terms,
            output_map or Affine.identity(terms[0].n_outputs),
            selection,
            classes,
        )

    @property
    def n_inputs(self) -> int:
        return self.selection.n_inputs if self.selection else self.n_picks

    @property
    def n_picks(self) -> int:
        """How many values the input map takes."""
        return self.input_map.n_inputs

    @property
    def n_scores(self) -> int:
        """How many values the output map gives."""
        return self.output_map.n_outputs

    @property
    def n_outputs(self) -> int:
        return len(self.classes.labels) if self.classes else self.n_scores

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

    def picked(self, X: np.ndarray) -> np.ndarray:
        """The rows as the input map takes them."""
        return self.selection(X) if self.selection else X

    def predict(self, X: ArrayLike) -> np.ndarray:
        """(rows, inputs) to (rows, outputs), which for a classifier are probabilities.

        A row gives NaN if a value that it needs is infinite, or missing with no stand-in.
        """
        X = np.asarray(X, float)
        if X.ndim != 2 or X.shape[1] != self.n_inputs:
            raise CodegenError(f"The model takes rows of {self.n_inputs} inputs, not {X.shape}.")
        X, y = self.picked(X), np.full((len(X), self.n_outputs), np.nan)
        finite = np.flatnonzero(np.isfinite(X).all(axis=1))
        for start in range(0, finite.size, self.block_rows):
            rows = finite[start : start + self.block_rows]
            mapped = self.input_map(X[rows])
            scores = self.output_map(np.sum([term(mapped) for term in self.terms], axis=0))
            y[rows] = self.classes(scores) if self.classes else scores
        return y
