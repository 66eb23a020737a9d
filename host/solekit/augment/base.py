"""What every augmenter shares: the interface, the bounds, the limit on rows, and chaining."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted, check_X_y

from solekit.augment.fisher import FisherSpace
from solekit.errors import SolekitError

MAX_RATIO = 5  # new rows for each real one, as in Schranz et al. 2024
_ANGLE_BOUNDS_DEG = (-90, 90)

Steps = tuple[np.ndarray, np.ndarray]  # features and angles


@dataclass(kw_only=True, eq=False, repr=False)
class Augmenter(BaseEstimator, ABC):
    """Makes features and angle together. A method sees both as one point in `FisherSpace`."""

    bounds: ArrayLike | None = None
    """Each feature's (low, high), with `inf` for an open end. By default all are open."""
    ratio: float = 1.0
    """New rows for each real one."""
    after: "Augmenter | None" = None
    """The stage before this one in a chain. Its rows are learnt from beside the real ones."""
    random_state: int | None = None

    def fit(self, X: ArrayLike, y: ArrayLike, *, copies: Steps | None = None) -> Self:
        """Learn from real steps. `copies` are their perturbed twins, which `signal` needs."""
        if not 0 <= self.ratio <= MAX_RATIO:
            raise SolekitError(f"An augmenter's ratio must lie between 0 and {MAX_RATIO}.")
        rows = np.column_stack(check_X_y(X, y, y_numeric=True)).astype(float)
        self.n_new_ = round(self.ratio * len(rows))
        if self.after is not None:
            earlier: Any = clone(self.after)
            earlier.fit(X, y, copies=copies)
            rows = np.vstack([earlier.rows_, np.column_stack(earlier.sample(earlier.n_new_))])
        self.rows_ = rows
        self.rng_ = np.random.default_rng(self.random_state)
        self.space_ = FisherSpace.of(rows, self._column_bounds(rows.shape[1] - 1))
        self.points_ = self.space_.encode(rows)
        self._learn()
        return self

    def sample(self, n: int) -> Steps:
        """The features and angles of `n` new steps."""
        check_is_fitted(self)
        rows = self.space_.decode(self._draw(n)) if n else self.rows_[:0]
        return rows[:, :-1], rows[:, -1]

    def fit_resample(self, X: ArrayLike, y: ArrayLike, *, copies: Steps | None = None) -> Steps:
        """The real steps, unchanged, followed by `ratio` times as many new ones."""
        self.fit(X, y, copies=copies)
        features, fsa_deg = self.sample(self.n_new_)
        return np.vstack([np.asarray(X), features]), np.concatenate([np.asarray(y), fsa_deg])

    def _learn(self) -> None:
        """Prepare to draw from `points_`, for the methods that have anything to prepare."""

    @abstractmethod
    def _draw(self, n: int) -> np.ndarray:
        """`n` new points like `points_`, whose last column is the angle."""

    def _pick(self, n: int) -> np.ndarray:
        return self.points_[self._spread_evenly(n, len(self.points_))]

    def _spread_evenly(self, n: int, available: int) -> np.ndarray:
        """`n` random indices, none of which comes twice before all have come once."""
        return np.resize(self.rng_.permutation(available), n)

    def _column_bounds(self, features: int) -> np.ndarray:
        unbounded = [(-np.inf, np.inf)] * features
        bounds = np.asarray(unbounded if self.bounds is None else self.bounds, float)
        if bounds.shape != (features, 2) or not (bounds[:, 0] < bounds[:, 1]).all():
            raise SolekitError(
                f"bounds needs a (low, high) for each of the {features} features, with low < high."
            )
        return np.vstack([bounds, _ANGLE_BOUNDS_DEG])


@dataclass(eq=False, repr=False)
class Augmented(RegressorMixin, BaseEstimator):
    """A regressor that augments whatever it is fitted on, so cross-validating it cannot leak."""

    augmenter: Augmenter
    regressor: Any

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        copy: Any = clone(self)
        self.regressor_ = copy.regressor.fit(*copy.augmenter.fit_resample(X, y))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.regressor_.predict(np.asarray(X))
