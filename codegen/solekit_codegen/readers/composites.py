"""Estimators made of estimators: pipelines, searches, transformed targets, one for each output."""

from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline

from solekit_codegen.description import Affine, Model, Selection
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers.from_lightgbm import is_lightgbm, read_lightgbm
from solekit_codegen.readers.from_sklearn import READERS
from solekit_codegen.readers.from_xgboost import is_xgboost, read_xgboost
from solekit_codegen.readers.front import Front, compact, joined, picks_of
from solekit_codegen.readers.reading import Reading, refusal, require_fitted
from solekit_codegen.readers.refusals import unknown_estimator
from solekit_codegen.readers.sparse_fits import refuse_ambiguous_zeros
from solekit_codegen.readers.transformers import (
    gives_dense_rows,
    read_inverse,
    steps_of,
    transformed,
)
from solekit_codegen.readers.trees import Trees, model_of_trees
from solekit_codegen.rewriting import with_inputs_at, with_outputs_mapped


@dataclass(frozen=True, eq=False)
class Reader:
    """Reads an estimator as it treats rows of one kind. `describe` explains the fields."""

    float32_inputs: bool
    missing_values: bool
    sparse_inputs: bool
    rows: np.ndarray | None = None  # typical ones, if they are at hand

    def read(self, estimator: Any, front: Front | None = None) -> Model:
        # Exact types throughout: a subclass may predict something else from the same attributes.
        kind = type(estimator)
        if kind is Pipeline:
            steps = steps_of(estimator[:-1])
            for step in steps:
                front = transformed(front or self._inputs(step.n_features_in_), step)
            reader = replace(self, sparse_inputs=False, rows=None)
            return (reader if any(map(gives_dense_rows, steps)) else self).read(
                estimator[-1], front
            )
        if kind is FrozenEstimator:
            return self.read(estimator.estimator, front)
        if kind.__module__.startswith("sklearn.") and kind.__name__.endswith("SearchCV"):
            if not estimator.refit:
                raise refusal(estimator, "refit=False", "Fit an estimator with its best_params_")
            require_fitted(estimator)
            return self.read(estimator.best_estimator_, front)
        if kind is TransformedTargetRegressor:
            require_fitted(estimator)
            model = _regressor(self.read(estimator.regressor_, front), estimator)
            maps = [model.output_map, *read_inverse(estimator.transformer_)]
            return replace(model, output_map=reduce(Affine.then, maps))
        if kind is MultiOutputRegressor:
            require_fitted(estimator)
            models = [self.read(each, front) for each in estimator.estimators_]
            return _side_by_side([_regressor(model, estimator) for model in models])
        return self._read_bare(estimator, front)

    def _inputs(self, count: int) -> Front:
        return Front.of_inputs(count, np.float32 if self.float32_inputs else np.float64)

    def _read_bare(self, estimator: Any, front: Front | None) -> Model:
        scores, classes = _reading(estimator)
        front = front or self._inputs(scores.n_inputs)
        if not isinstance(scores, Trees):
            return replace(front.model(scores), classes=classes)
        if self.sparse_inputs and is_xgboost(estimator):
            if not np.isnan(scores.marker) and scores.marker != 0:
                raise refusal(estimator, f"missing={scores.marker:g}", "Fit it on dense rows")
            scores = replace(scores, marker=0)
        model = model_of_trees(scores, front, missing_values=self.missing_values)
        if is_xgboost(estimator) and getattr(self.rows, "shape", ())[1:] == (front.n_inputs,):
            refuse_ambiguous_zeros(scores, front, model, np.asarray(self.rows))
        return replace(model, classes=classes)


def _reading(estimator: Any) -> Reading:
    if is_xgboost(estimator):
        return read_xgboost(estimator)
    if is_lightgbm(estimator):
        return read_lightgbm(estimator)
    if type(estimator) not in READERS:
        raise unknown_estimator(estimator, READERS)
    require_fitted(estimator)
    return READERS[type(estimator)](estimator)


def _regressor(model: Model, around: Any) -> Model:
    if model.classes:
        raise CodegenError(
            f"{type(around).__name__} cannot be compiled around a classifier. Compile that alone."
        )
    return model


def _side_by_side(models: list[Model]) -> Model:
    """One model whose outputs are those of `models`. Each term reads its own model's inputs."""
    n_inputs = models[0].n_inputs
    everything = Selection.everything(n_inputs)
    parts = [(picks_of(model.selection or everything), model.input_map) for model in models]
    selection, input_map = compact(n_inputs, *joined(parts))
    terms, start = [], 0
    for model, column in zip(models, np.eye(len(models)), strict=True):
        output_map = model.output_map.then(Affine(column[None], np.zeros(len(models))))
        for term in with_outputs_mapped(model.terms, output_map):
            terms.append(with_inputs_at(term, start, input_map.n_outputs))
        start += model.input_map.n_outputs
    return Model.of(*terms, input_map=input_map, selection=selection)
