"""scikit-learn's regressors and classifiers."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn import ensemble, linear_model, svm, tree
from sklearn.base import is_classifier
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.utils import get_tags

from solekit_codegen.description import KernelExpansion, Layer, Network
from solekit_codegen.readers.reading import (
    NUMBERED_CATEGORIES,
    Reading,
    classes_of,
    refusal,
    several_labels,
)
from solekit_codegen.readers.trees import Tree, Trees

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
    svm.LinearSVR,
)
_FORESTS = (
    tree.DecisionTreeClassifier,
    tree.DecisionTreeRegressor,
    tree.ExtraTreeClassifier,
    tree.ExtraTreeRegressor,
    ensemble.ExtraTreesClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.RandomForestClassifier,
    ensemble.RandomForestRegressor,
)


def _dense(array: Any) -> np.ndarray:
    return np.asarray(array.toarray() if issparse(array) else array, float)


def _linear_layer(estimator: Any) -> Layer:
    weights = np.atleast_2d(_dense(estimator.coef_)).T
    return Layer(weights, np.zeros(weights.shape[1]) + estimator.intercept_)


def _against_first_class(logits: Layer) -> Layer:
    """Only the logits' differences count, and there is one fewer of those to compute."""
    if logits.bias.size == 1:
        return logits
    return Layer(logits.weights[:, 1:] - logits.weights[:, :1], logits.bias[1:] - logits.bias[0])


def _linear(estimator: Any) -> Reading:
    return Reading(Network((_linear_layer(estimator),)))


def _logistic(estimator: Any) -> Reading:
    classes, layer = classes_of(estimator), _linear_layer(estimator)
    scheme = getattr(estimator, "multi_class", None)  # until scikit-learn 1.8
    if len(classes.labels) > 2 and (scheme == "ovr" or estimator.solver == "liblinear"):
        raise refusal(estimator, "one class against the rest", "Use the lbfgs solver's multinomial")
    if len(classes.labels) == 2 and scheme == "multinomial":
        layer = Layer(2 * layer.weights, 2 * layer.bias)
    return Reading(Network((_against_first_class(layer),)), classes)


def _support_vectors(svr: Any) -> Reading:
    if svr.kernel not in ("rbf", "linear"):
        raise refusal(svr, f"kernel={svr.kernel!r}", "Use rbf or linear")
    centres, weights = _dense(svr.support_vectors_), _dense(svr.dual_coef_).T
    if svr.kernel == "linear" or not len(centres):  # with no support vectors, it is a constant
        return Reading(Network((Layer(centres.T @ weights.reshape(-1, 1), svr.intercept_),)))
    return Reading(KernelExpansion(centres, weights, svr.intercept_, svr._gamma))


def _perceptron(mlp: Any) -> Reading:
    hidden = "sigmoid" if mlp.activation == "logistic" else mlp.activation
    activations: list[Any] = [hidden] * (len(mlp.coefs_) - 1) + ["identity"]
    *layers, last = map(Layer, mlp.coefs_, mlp.intercepts_, activations)
    if not is_classifier(mlp):
        if mlp.out_activation_ != "identity":
            raise refusal(mlp, f"loss={mlp.loss!r}", "Use loss='squared_error'")
        return Reading(Network((*layers, last)))
    if mlp.out_activation_ == "logistic" and mlp.n_outputs_ > 1:
        raise several_labels(mlp)
    return Reading(Network((*layers, _against_first_class(last))), classes_of(mlp))


def _forest(forest: Any) -> Reading:
    members = [member.tree_ for member in getattr(forest, "estimators_", [forest])]
    classes = classes_of(forest, "shares") if is_classifier(forest) else None
    values = [member.value[:, 0, 1:] if classes else member.value[:, :, 0] for member in members]
    trees = [_tree(m, value / len(members)) for m, value in zip(members, values, strict=True)]
    takes_missing = get_tags(forest).input_tags.allow_nan
    saw_missing = takes_missing and any(
        _saw_missing(tree, member.n_node_samples)
        for tree, member in zip(trees, members, strict=True)
    )
    bias = np.zeros(values[0].shape[1])
    return Reading(Trees([trees], bias, forest.n_features_in_, takes_missing, saw_missing), classes)


def _tree(nodes: Any, value: np.ndarray) -> Tree:
    children = nodes.children_left, nodes.children_right
    return Tree(nodes.feature, nodes.threshold, *children, value, nodes.missing_go_to_left)


def _saw_missing(tree: Tree, n_rows: np.ndarray) -> bool:
    """A split that met no missing value sends one the way that most rows went."""
    splits = tree.left >= 0
    n_left, n_right = n_rows[tree.left[splits]], n_rows[tree.right[splits]]
    against_most = np.where(tree.missing_left[splits], n_left < n_right, n_left > n_right)
    return bool(against_most.any() or np.isinf(tree.threshold[splits]).any())


def _boosting(model: Any) -> Reading:
    constant = type(model.init_) in (str, DummyRegressor) or (
        type(model.init_) is DummyClassifier and model.init_.strategy != "stratified"
    )
    if not constant:
        raise refusal(model, f"init={type(model.init_).__name__}()", "Leave init at None")
    gain = 2 if model.loss == "exponential" else 1  # whose score is half of the logit
    outputs = gain * model.learning_rate * np.eye(model.estimators_.shape[1])
    groups = [
        [_tree(member.tree_, member.tree_.value[:, 0] * output) for member in members]
        for members, output in zip(model.estimators_.T, outputs, strict=True)
    ]
    bias = gain * model._raw_predict_init(np.zeros((1, model.n_features_in_), np.float32))[0]
    trees = Trees(groups, bias, model.n_features_in_, get_tags(model).input_tags.allow_nan)
    return Reading(trees, classes_of(model) if is_classifier(model) else None)


def _histogram_boosting(model: Any) -> Reading:
    if model.loss not in ("squared_error", "absolute_error", "quantile", "log_loss"):
        raise refusal(
            model, f"loss={model.loss!r}", "Use squared_error, absolute_error or quantile"
        )
    if model.is_categorical_ is not None:
        raise refusal(model, "categorical_features=...", NUMBERED_CATEGORIES)
    outputs, groups, saw_missing = np.eye(model.n_trees_per_iteration_), [], False
    for predictors, output in zip(zip(*model._predictors, strict=True), outputs, strict=True):
        groups.append([])
        for nodes in (predictor.nodes for predictor in predictors):
            left = np.where(nodes["is_leaf"], -1, nodes["left"].astype(int))
            value, missing_left = nodes["value"][:, None] * output, nodes["missing_go_to_left"]
            tests = nodes["feature_idx"], nodes["num_threshold"]
            groups[-1].append(Tree(*tests, left, nodes["right"].astype(int), value, missing_left))
            saw_missing |= _saw_missing(groups[-1][-1], nodes["count"])
    bias, n_inputs = model._baseline_prediction.ravel(), model.n_features_in_
    trees = Trees(groups, bias, n_inputs, saw_missing=saw_missing, compares_doubles=True)
    return Reading(trees, classes_of(model) if is_classifier(model) else None)


READERS: dict[type, Callable[[Any], Reading]] = {
    **dict.fromkeys(_LINEAR, _linear),
    **dict.fromkeys(_FORESTS, _forest),
    linear_model.LogisticRegression: _logistic,
    linear_model.LogisticRegressionCV: _logistic,
    svm.SVR: _support_vectors,
    svm.NuSVR: _support_vectors,
    ensemble.GradientBoostingClassifier: _boosting,
    ensemble.GradientBoostingRegressor: _boosting,
    ensemble.HistGradientBoostingClassifier: _histogram_boosting,
    ensemble.HistGradientBoostingRegressor: _histogram_boosting,
    MLPClassifier: _perceptron,
    MLPRegressor: _perceptron,
}
