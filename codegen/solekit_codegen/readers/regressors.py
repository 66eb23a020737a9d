"""scikit-learn's regressors, as terms."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import linear_model
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import NotFittedError
from sklearn.neural_network import MLPRegressor
from sklearn.svm import SVR, LinearSVR, NuSVR
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor
from sklearn.utils.validation import check_is_fitted

from solekit_codegen.description import Function, KernelExpansion, Layer, Network, TreeEnsemble
from solekit_codegen.errors import CodegenError
from solekit_codegen.readers.trees import Tree, join_trees, read_xgboost

_LINEAR = (
    linear_model.ARDRegression,
    linear_model.BayesianRidge,
    linear_model.ElasticNet,
    linear_model.ElasticNetCV,
    linear_model.HuberRegressor,
    linear_model.Lasso,
    linear_model.LassoCV,
    linear_model.LinearRegression,
    linear_model.QuantileRegressor,
    linear_model.Ridge,
    linear_model.RidgeCV,
    linear_model.SGDRegressor,
    linear_model.TheilSenRegressor,
    LinearSVR,
)


def read_regressor(estimator: Any) -> Sequence[Function]:
    kind = type(estimator)
    if kind.__module__ == "xgboost.sklearn" and kind.__name__.endswith("Regressor"):
        require_fitted(estimator)
        return read_xgboost(estimator)
    if kind not in _READERS:
        raise CodegenError(
            f"{kind.__name__} cannot be compiled. These can: linear and ridge models, SVR, "
            "decision trees, random forests, extra trees, XGBRegressor and MLPRegressor."
        )
    require_fitted(estimator)
    return [_READERS[kind](estimator)]


def require_fitted(estimator: Any) -> None:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        raise CodegenError(f"{type(estimator).__name__} is not fitted. Call fit first.") from None


def _dense(array: Any) -> np.ndarray:
    return np.asarray(array.toarray() if issparse(array) else array, float)


def _linear(estimator: Any) -> Network:
    weights = np.atleast_2d(_dense(estimator.coef_)).T
    return Network((Layer(weights, np.zeros(weights.shape[1]) + estimator.intercept_),))


def _support_vectors(svr: Any) -> Function:
    if svr.kernel not in ("rbf", "linear"):
        raise CodegenError(
            f"{type(svr).__name__}(kernel={svr.kernel!r}) cannot be compiled. Use rbf or linear."
        )
    centres, weights = _dense(svr.support_vectors_), _dense(svr.dual_coef_).T
    if svr.kernel == "linear" or not len(centres):  # with no support vectors, it is a constant
        return Network((Layer(centres.T @ weights, svr.intercept_),))
    return KernelExpansion(centres, weights, svr.intercept_, svr._gamma)


def _perceptron(mlp: Any) -> Network:
    if mlp.out_activation_ != "identity":
        raise CodegenError(
            f"MLPRegressor(loss={mlp.loss!r}) cannot be compiled. Use loss='squared_error'."
        )
    hidden = "sigmoid" if mlp.activation == "logistic" else mlp.activation
    activations: list[Any] = [hidden] * (len(mlp.coefs_) - 1) + ["identity"]
    return Network(tuple(map(Layer, mlp.coefs_, mlp.intercepts_, activations)))


def _forest(forest: Any) -> TreeEnsemble:
    members = [member.tree_ for member in getattr(forest, "estimators_", [forest])]
    trees = [
        Tree(
            tree.feature,
            _round_down_to_float32(tree.threshold),
            tree.children_left,
            tree.children_right,
            tree.value[:, :, 0] / len(members),
        )
        for tree in members
    ]
    return join_trees(trees, np.zeros(forest.n_outputs_), forest.n_features_in_)


def _round_down_to_float32(threshold: np.ndarray) -> np.ndarray:
    """scikit-learn compares a float32 input with a float64 threshold; this keeps every answer."""
    # A split that only sets missing values apart has an infinite threshold.
    threshold = np.minimum(threshold, np.finfo(np.float32).max)
    nearest = threshold.astype(np.float32)
    return np.where(nearest > threshold, np.nextafter(nearest, np.float32(-np.inf)), nearest)


_READERS = {
    **dict.fromkeys(_LINEAR, _linear),
    **dict.fromkeys((SVR, NuSVR), _support_vectors),
    **dict.fromkeys((RandomForestRegressor, ExtraTreesRegressor), _forest),
    **dict.fromkeys((DecisionTreeRegressor, ExtraTreeRegressor), _forest),
    MLPRegressor: _perceptron,
}
