"""Estimators made of estimators: pipelines, transformed targets, one regressor for each output."""

import warnings
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.compose import TransformedTargetRegressor
from sklearn.multioutput import MultiOutputRegressor
from sklearn.pipeline import Pipeline

from solekit_codegen.description import Affine, Model, TreeEnsemble
from solekit_codegen.readers.regressors import read_regressor, require_fitted
from solekit_codegen.readers.transformers import read_inverse, read_transformer
from solekit_codegen.rewriting import with_inputs_at, with_outputs_mapped
from solekit_codegen.thresholds import with_raw_thresholds, without_input_map


def read(estimator: Any, float32_inputs: bool) -> Model:
    # Exact types throughout: a subclass may predict something else from the same attributes.
    if type(estimator) is Pipeline:
        model = read(estimator[-1], float32_inputs)
        maps = read_transformer(estimator[:-1])
        if float32_inputs and maps and all(affine.weights.ndim == 1 for affine in maps):
            folded = _with_scalers_in_thresholds(model, estimator[:-1])
            if folded:
                return folded
        return replace(model, input_map=reduce(Affine.then, [*maps, model.input_map]))
    if type(estimator) is TransformedTargetRegressor:
        require_fitted(estimator)
        model = read(estimator.regressor_, float32_inputs)
        maps = [model.output_map, *read_inverse(estimator.transformer_)]
        return replace(model, output_map=reduce(Affine.then, maps))
    if type(estimator) is MultiOutputRegressor:
        require_fitted(estimator)
        return _side_by_side([read(each, float32_inputs) for each in estimator.estimators_])
    return Model.of(*read_regressor(estimator))


def _with_scalers_in_thresholds(model: Model, scalers: Any) -> Model | None:
    """If `model` is only trees, the same behind `scalers`, which are asked how they round."""

    def scale(rows: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"), config_context(assume_finite=True):
            return np.asarray(scalers.transform(rows.copy()))

    trees = [without_input_map(t, model.input_map) for t in model.terms if type(t) is TreeEnsemble]
    terms = [with_raw_thresholds(each, scale) for each in trees if each]
    return Model.of(*terms, output_map=model.output_map) if len(terms) == len(model.terms) else None


def _side_by_side(models: list[Model]) -> Model:
    """One model whose outputs are those of `models`. Each term reads its own model's inputs."""
    maps = [model.input_map for model in models]
    input_map = Affine(np.hstack([m.matrix for m in maps]), np.hstack([m.bias for m in maps]))
    terms, start = [], 0
    for model, column in zip(models, np.eye(len(models)), strict=True):
        output_map = model.output_map.then(Affine(column[None], np.zeros(len(models))))
        for term in with_outputs_mapped(model.terms, output_map):
            terms.append(with_inputs_at(term, start, input_map.n_outputs))
        start += model.input_map.n_outputs
    return Model.of(*terms, input_map=input_map)
