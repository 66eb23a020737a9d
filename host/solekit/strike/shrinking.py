"""Making a fitted model small enough for a board.

Single steps can differ from the full model's by degrees, so this is part of training, and is
validated with it. Compiling afterwards only translates.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from solekit.errors import SolekitError
from solekit.strike.assembly import with_confidence
from solekit.strike.confidence import Confidence
from solekit.strike.reduced_set import fit_reduced_set
from solekit.strike.sampling import sample_rows
from solekit.strike.scores import rmse
from solekit.strike.tuning import Recipe
from solekit_codegen import Model, tuned_size_bytes
from solekit_codegen.description import KernelExpansion

MAX_CENTRES = 300
BOARD_ERROR_DEG = 0.02  # what compiling may add

# Sizes are tried in steps of this factor, from a usual one, and at most this far either way.
_GROWTH = 1.5
_FURTHEST = 20

_RIDGES = (1e-4, 3e-4, 1e-3)
_IMITATED_STEPS = 3000
_JITTER = 0.1  # in standard deviations of each feature


@dataclass(frozen=True, eq=False)
class Shrinker:
    """Makes small versions of `full`, which `recipe` fitted to `features` and `fsa_deg`."""

    full: Model
    recipe: Recipe
    confidence: Confidence  # goes to the board too, so it counts towards the size
    features: np.ndarray
    fsa_deg: np.ndarray
    compiler_inputs: np.ndarray
    seed: int

    def shrink(self, *, max_bytes: int, tolerance_deg: float, distil: bool) -> Model:
        """A small model within `tolerance_deg` RMS of the full one, or the largest that fits.

        An SVM gets fewer, optimised centres, and trees are grown again within limits. With
        `distil`, a small network learns to imitate the full model, whatever its family.
        """
        if not distil and self._fits(self.full, max_bytes):
            return self.full
        within_family = {"svm": self._reduced_set, "rf": self._forest, "xgb": self._boosted}
        make = self._network if distil else within_family.get(self.recipe.family, self._network)

        small = make(size := 1.0)
        if not self._fits(small, max_bytes):
            return self._largest_that_fits(make, max_bytes)
        inputs = self.features[sample_rows(len(self.features), _IMITATED_STEPS, self.seed)]
        wanted = self.full.predict(inputs)
        while rmse(small.predict(inputs), wanted) > tolerance_deg and size < _FURTHEST:
            larger = make(size := size * _GROWTH)
            if not self._fits(larger, max_bytes):
                break
            small = larger
        return small

    def _largest_that_fits(self, make: Callable[[float], Model], max_bytes: int) -> Model:
        small = make(size := 1 / _GROWTH)
        while not self._fits(small, max_bytes):
            if size < 1 / _FURTHEST:
                raise SolekitError(
                    f"No {self.recipe.family} model fits in {max_bytes} bytes. "
                    f"Allow at least {self._bytes(small)}."
                )
            small = make(size := size / _GROWTH)
        return small

    def _reduced_set(self, size: float) -> Model:
        """With the least ridge that lets 16-bit words do, as wider ones are five times slower."""
        imitated, centres = self._imitated(), _scaled(14, size)
        fits = (
            fit_reduced_set(*imitated, centres=centres, ridge=r, seed=self.seed) for r in _RIDGES
        )
        closest = next(fits)
        return next(filter(self._is_narrow, chain([closest], fits)), closest)

    def _network(self, size: float) -> Model:
        student = Recipe("mlp", {"hidden_layer_sizes": [_scaled(8, size)], "max_iter": 200})
        return student.fit(*self._imitated(), self.seed, alpha=0.1)

    # Trees learn from the labels again. Imitating the full forest smooths twice, and does worse.
    def _forest(self, size: float) -> Model:
        limits = {"n_estimators": _scaled(16, size**0.5), "max_leaf_nodes": 1 + _scaled(63, size)}
        return self.recipe.fit(self.features, self.fsa_deg, self.seed, **limits)

    def _boosted(self, size: float) -> Model:
        trees = _scaled(40, size)
        limits = {"n_estimators": trees, "learning_rate": min(1.0, 6 / trees), "max_depth": 3}
        return self.recipe.fit(self.features, self.fsa_deg, self.seed, **limits)

    def _imitated(self) -> tuple[np.ndarray, np.ndarray]:
        """Inputs in and around the training data, with the full model's answers."""
        random = np.random.default_rng(self.seed)
        inputs = self.features[random.integers(len(self.features), size=_IMITATED_STEPS)]
        inputs += random.normal(0, _JITTER * self.features.std(axis=0), inputs.shape)
        return inputs, self.full.predict(inputs)[:, 0]

    def _fits(self, angle: Model, max_bytes: int) -> bool:
        centres = sum(term.width for term in angle.terms if isinstance(term, KernelExpansion))
        return (
            centres <= MAX_CENTRES
            and tuned_size_bytes(angle) <= max_bytes  # a quick lower bound
            and self._bytes(angle) <= max_bytes
        )

    def _is_narrow(self, angle: Model) -> bool:
        return board_bytes(angle, self.compiler_inputs) == tuned_size_bytes(angle)

    def _bytes(self, angle: Model) -> int:
        return board_bytes(with_confidence(angle, self.confidence), self.compiler_inputs)


def board_bytes(model: Model, compiler_inputs: np.ndarray) -> int:
    """A little more than the `c` or the `python` back end takes, on any board."""
    return tuned_size_bytes(model, compiler_inputs, max_error=BOARD_ERROR_DEG)


def _scaled(usual: int, size: float) -> int:
    return max(1, round(usual * size))
