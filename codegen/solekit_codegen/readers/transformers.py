"""Scalers and PCA, as affine maps to be applied in order."""

from typing import Any

import numpy as np
from sklearn.decomposition import PCA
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
from solekit_codegen.readers.regressors import require_fitted

_SUPPORTED = (StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler, PCA)


def read_transformer(transformer: Any) -> list[Affine]:
    """What `transform` does."""
    return [_forward(step) for step in _steps(transformer)]


def read_inverse(transformer: Any) -> list[Affine]:
    """What `inverse_transform` does."""
    return [_inverse(step) for step in reversed(_steps(transformer))]


def _steps(step: Any) -> list[Any]:
    """The transformers that change something, each known to be supported and fitted."""
    if type(step) is Pipeline:
        return [inner for _, each in step.steps for inner in _steps(each)]
    if step is None or step == "passthrough":
        return []
    if type(step) is FunctionTransformer and step.func is None and step.inverse_func is None:
        return []
    name = type(step).__name__
    if type(step) not in _SUPPORTED:
        supported = ", ".join(kind.__name__ for kind in _SUPPORTED)
        raise CodegenError(f"{name} cannot be compiled. The transformers that can: {supported}.")
    if getattr(step, "clip", False):
        raise CodegenError(f"{name}(clip=True) cannot be compiled. Fit it with clip=False.")
    require_fitted(step)
    return [step]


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
