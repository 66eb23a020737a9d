"""Scalers, PCA, imputers, and transformers that choose columns."""

from typing import Any

import numpy as np
from pandas import isna
from sklearn.compose import ColumnTransformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectorMixin
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from solekit_codegen.description import Affine
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers.front import Front, side_by_side
from solekit_codegen.readers.reading import refusal, require_fitted
from solekit_codegen.readers.refusals import unknown_transformer

_AFFINE = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, PCA)
_SUPPORTED = (*_AFFINE, SimpleImputer, ColumnTransformer)


def transformed(front: Front, step: Any) -> Front:
    """What `step.transform` makes of the front's columns."""
    if isinstance(step, ColumnTransformer):
        return _by_columns(front, step)
    if isinstance(step, SimpleImputer):
        return _imputed(front, step)
    if isinstance(step, SelectorMixin):
        return front.only(np.asarray(step.get_support(indices=True)))
    if isinstance(step, PCA):
        return front.projected(_forward(step))
    return front.scaled(_forward(step), step.transform)


def gives_dense_rows(step: Any) -> bool:
    """Even if it is given sparse ones."""
    return isinstance(step, PCA) or not getattr(step, "sparse_output_", True)


def read_inverse(transformer: Any) -> list[Affine]:
    """What `inverse_transform` does to a regressor's outputs."""
    steps = steps_of(transformer, _AFFINE)
    return [_inverse(step) for step in reversed(steps)]


def steps_of(step: Any, supported: tuple[type, ...] = _SUPPORTED) -> list[Any]:
    """The transformers that change something, each known to be supported and fitted."""
    kind = type(step)
    if kind is Pipeline:
        return [inner for _, each in step.steps for inner in steps_of(each, supported)]
    if kind is FrozenEstimator:
        return steps_of(step.estimator, supported)
    if step is None or step == "passthrough":
        return []
    if kind is FunctionTransformer and step.func is None and step.inverse_func is None:
        return []
    selects = isinstance(step, SelectorMixin) and kind.__module__.startswith("sklearn.")
    if kind not in supported and not (selects and supported is _SUPPORTED):
        raise unknown_transformer(step, supported)
    if getattr(step, "clip", False):
        raise refusal(step, "clip=True", "Fit it with clip=False")
    require_fitted(step)
    return [step]


def _by_columns(front: Front, transformer: Any) -> Front:
    parts = []
    for name, inner, _ in transformer.transformers_:
        columns = np.array(transformer._transformer_to_input_indices[name], int)
        if inner == "drop" or not columns.size:
            continue
        part = front.only(columns)
        for step in steps_of(inner):
            part = transformed(part, step)
        if (weight := (transformer.transformer_weights or {}).get(name)) is not None:
            if weight <= 0:
                raise refusal(transformer, f"a weight of {weight}", "Use positive weights")
            gains = np.full(part.n_columns, weight)
            part = part.scaled(Affine(gains, 0 * gains), lambda rows, by=weight: rows * by)
        parts.append(part)
    return side_by_side(parts)


def _imputed(front: Front, imputer: Any) -> Front:
    try:
        marker = np.nan if isna(imputer.missing_values) else float(imputer.missing_values)
        values = np.asarray(imputer.statistics_, float)
    except ValueError:
        raise CodegenError(
            "SimpleImputer cannot be compiled for columns of text. Encode them as numbers first."
        ) from None
    kept = np.flatnonzero(~np.isnan(values))  # it drops a column that was always missing
    filled = front.only(kept).imputed(values[kept], marker)
    if not imputer.add_indicator or not imputer.indicator_.features_.size:
        return filled
    return side_by_side([filled, front.only(imputer.indicator_.features_).flagged(marker)])


def _forward(step: Any) -> Affine:
    zeros, ones = np.zeros(step.n_features_in_), np.ones(step.n_features_in_)
    if isinstance(step, PCA):
        weights = np.asarray(step.components_, float).T / _component_scales(step)
        return Affine(weights, -step.mean_ @ weights)
    if isinstance(step, MinMaxScaler):
        return Affine(step.scale_, step.min_)
    scale = ones if step.scale_ is None else step.scale_
    if isinstance(step, StandardScaler) and step.with_mean:
        return Affine.standardising(np.asarray(step.mean_), scale)
    if isinstance(step, RobustScaler) and step.with_centering:
        return Affine.standardising(np.asarray(step.center_), scale)
    return Affine.standardising(zeros, scale)


def _inverse(step: Any) -> Affine:
    if isinstance(step, PCA):
        return Affine(_component_scales(step)[:, None] * step.components_, step.mean_)
    forward = _forward(step)
    return Affine.standardising(forward.bias, forward.weights)


def _component_scales(pca: Any) -> np.ndarray:
    if not pca.whiten:
        return np.ones(pca.n_components_)
    return np.maximum(np.sqrt(pca.explained_variance_), np.finfo(pca.components_.dtype).eps)
