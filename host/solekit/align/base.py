"""What all aligners share, as scikit-learn estimators."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from solekit.align.inputs import InputSet, cop_only
from solekit.align.insole import Insole
from solekit.align.table import InputTable
from solekit.errors import SolekitError
from solekit_codegen.description import Affine, Model

MIN_FRAMES = 30
_TILT_UNIT_DEG = 20.0  # which brings tilts to the size of the other inputs


class Aligner(MultiOutputMixin, RegressorMixin, BaseEstimator, ABC):
    """Maps frames of an insole to the CoP in the shoe frame.

    `X` has a row for each frame, in the order of time, with each cell's force in newtons. With
    `kinematics`, the two columns of `ShoePoses.tilt_deg` follow. `y` is (ap, ml) in millimetres.
    A frame that is missing, or under 20 N, is left out of the fit and predicted as NaN.

    Fitting yields `table_`, which reduces a frame to whole numbers, and `model_`, which takes
    those. A board runs the same two.
    """

    insole: Insole
    kinematics = False

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        X, y = self._checked(X), np.asarray(y, float)
        if y.shape != (len(X), 2):
            raise SolekitError(f"y must be (ap, ml) for each of {len(X)} frames, not {y.shape}.")
        forces_n = X[:, : len(self.insole.layout.cells)]
        loaded = cop_only(self.insole, forces_n).table.reduce(forces_n)
        usable = np.isfinite(np.hstack([X, y, loaded])).all(axis=1)
        if usable.sum() < MIN_FRAMES:
            raise SolekitError(
                f"An aligner needs at least {MIN_FRAMES} frames with 20 N on both the insole and "
                f"the plate, and there are {usable.sum()}.",
                "Record a longer trial.",
            )
        self.table_, self.model_ = self._fit_frames(X[usable], y[usable])
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self.model_.predict(self.table_.model_inputs(self._checked(X)))

    @abstractmethod
    def _fit_frames(self, frames: np.ndarray, cop_mm: np.ndarray) -> tuple[InputTable, Model]:
        """Fit to frames that are all usable."""

    def _checked(self, X: ArrayLike) -> np.ndarray:
        X = np.asarray(X, float)
        columns = len(self.insole.layout.cells) + 2 * self.kinematics
        if X.ndim != 2 or X.shape[1] != columns:
            raise SolekitError(f"X must have a row a frame and {columns} columns, not {X.shape}.")
        return X


class MappingAligner(Aligner, ABC):
    """An aligner that chooses its inputs, and fits a map from them to the CoP."""

    def _fit_frames(self, frames: np.ndarray, cop_mm: np.ndarray) -> tuple[InputTable, Model]:
        input_set = self._input_set(frames[:, : len(self.insole.layout.cells)])
        tilts = (0, 2 * self.kinematics)
        to_units = Affine(
            np.pad(input_set.to_units.weights, tilts, constant_values=1 / _TILT_UNIT_DEG),
            np.pad(input_set.to_units.bias, tilts),
        )
        model = self._fit_model(to_units(input_set.table.model_inputs(frames)), cop_mm)
        return input_set.table, replace(model, input_map=to_units.then(model.input_map))

    def _input_set(self, forces_n: np.ndarray) -> InputSet:
        return cop_only(self.insole, forces_n)

    @abstractmethod
    def _fit_model(self, inputs: np.ndarray, cop_mm: np.ndarray) -> Model:
        """Fit to inputs in physical units, of which the first two are the insole's CoP."""
