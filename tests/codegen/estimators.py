"""One small fitted estimator of every supported kind, and the rows that it was fitted on."""

import warnings
from functools import cache

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor
from xgboost import XGBRegressor


def rows(count=300, seed=0):
    """Five float32 inputs in unlike units, one of them whole numbers, and three targets."""
    random = np.random.default_rng(seed)
    z = random.normal(size=(count, 5))
    z[:, 4] = np.round(z[:, 4] * 2) / 2
    X = z * [1, 250, 0.002, 3, 2] + [0, 900, 0.01, -40, 0]
    y = np.column_stack(
        [
            8 * np.sin(z[:, 0]) + 3 * z[:, 1] * z[:, 2] + z[:, 4] + 12,
            0.01 * (z[:, 3] - np.abs(z[:, 0])),
            300 * z[:, 1] + 100 * z[:, 2] ** 2 - 5000,
        ]
    )
    return X.astype(np.float32).astype(float), y


def scaled(*steps, target=None):
    pipeline = make_pipeline(StandardScaler(), *steps)
    return TransformedTargetRegressor(pipeline, transformer=target or StandardScaler())


def mlp(activation, *sizes):
    return MLPRegressor(
        hidden_layer_sizes=sizes, activation=activation, solver="lbfgs", max_iter=60, random_state=0
    )


def forest(kind=RandomForestRegressor, **options):
    return kind(**{"n_estimators": 5, "max_depth": 5, "random_state": 0, **options})


def xgb(**options):
    return XGBRegressor(**{"n_estimators": 8, "max_depth": 3, "n_jobs": 1, **options})


# name: (estimator, outputs)
CASES = {
    "linear": (LinearRegression(), 1),
    "ridge-3": (make_pipeline(MinMaxScaler(), Ridge()), 3),
    "svr-linear": (scaled(SVR(kernel="linear")), 1),
    "svr": (scaled(SVR(epsilon=0.3)), 1),
    "svr-unscaled": (SVR(C=10, epsilon=3), 1),
    "svr-pca": (scaled(PCA(4, whiten=True), SVR(epsilon=0.5)), 1),
    "svr-2": (MultiOutputRegressor(scaled(SVR(epsilon=0.4))), 2),
    "tree": (DecisionTreeRegressor(random_state=0), 1),
    "forest": (forest(), 1),
    "forest-3": (make_pipeline(RobustScaler(), forest()), 3),
    "forest-pca": (scaled(PCA(4), forest()), 1),
    "extra-trees-2": (scaled(forest(ExtraTreesRegressor), target=MaxAbsScaler()), 2),
    "xgb": (xgb(), 1),
    "xgb-scaled-2": (make_pipeline(StandardScaler(), xgb()), 2),
    "xgb-vector-leaves": (xgb(multi_strategy="multi_output_tree"), 3),
    "xgb-pruned": (xgb(tree_method="exact", gamma=200, max_depth=5), 1),
    "xgb-pca": (scaled(PCA(4), xgb()), 1),
    "mlp-relu": (scaled(mlp("relu", 9)), 1),
    "mlp-relu-deep": (scaled(mlp("relu", 8, 7, 6)), 2),
    "mlp-tanh": (scaled(mlp("tanh", 6, 5)), 1),
    "mlp-sigmoid-3": (scaled(PCA(4), mlp("logistic", 7), target=PCA(2, whiten=True)), 3),
    "mlp-identity": (scaled(mlp("identity", 3)), 1),
}


@cache
def fitted(name):
    estimator, outputs = CASES[name]
    X, y = rows()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The provided functions or transformer")
        return estimator.fit(X, y[:, 0] if outputs == 1 else y[:, :outputs]), X


def predictions(estimator, X):
    return np.reshape(estimator.predict(X), (len(X), -1)).astype(float)
