"""One small fitted estimator of every supported kind, and the rows that it was fitted on."""

import warnings
from functools import cache

import numpy as np
from lightgbm import LGBMClassifier, LGBMRegressor
from sklearn import ensemble
from sklearn.base import clone, is_classifier
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputRegressor
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, RobustScaler, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from xgboost import XGBClassifier, XGBRegressor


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


def mlp(activation, *sizes, kind=MLPRegressor):
    return kind(
        hidden_layer_sizes=sizes, activation=activation, solver="lbfgs", max_iter=60, random_state=0
    )


def forest(kind=RandomForestRegressor, **options):
    return kind(**{"n_estimators": 5, "max_depth": 5, "random_state": 0, **options})


def xgb(kind=XGBRegressor, **options):
    return kind(**{"n_estimators": 8, "max_depth": 3, "n_jobs": 1, **options})


def lgbm(kind=LGBMRegressor, **options):
    return xgb(kind, verbose=-1, **{"min_child_samples": 5, "learning_rate": 0.4, **options})


def hist(kind=ensemble.HistGradientBoostingRegressor, **options):
    return kind(**{"max_iter": 6, "max_depth": 3, "learning_rate": 0.4, **options})


def by_columns(*parts, remainder="drop"):
    named = [(str(number), *part) for number, part in enumerate(parts)]
    return ColumnTransformer(named, remainder=remainder)


def with_gaps(X, seed=0):
    """A sixth of the values are missing, but none of the last input's."""
    gaps = np.random.default_rng(seed).random(X.shape) < 1 / 6
    gaps[:, -1] = False
    return np.where(gaps, np.nan, X)


def classes(y, count):
    """Of unequal sizes, so that their priors count."""
    return np.searchsorted(np.quantile(y, (np.arange(1, count) / count) ** 0.8), y)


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


# Widenings of the above, which share its kernels. A classifier's number is that of its classes,
# and a name with "gaps" is fitted on missing values.
WIDER_CASES = {
    "boosting": (forest(ensemble.GradientBoostingRegressor, loss="huber"), 1),
    "hist": (make_pipeline(StandardScaler(), hist()), 1),
    "hist-pca": (scaled(PCA(4), hist()), 1),
    "hist-gaps": (hist(), 1),
    "lgbm": (make_pipeline(MinMaxScaler(), lgbm()), 1),
    "lgbm-gaps": (lgbm(), 1),
    "lgbm-forest": (lgbm(boosting_type="rf", subsample=0.7, subsample_freq=1), 1),
    "lgbm-zero-is-missing-gaps": (lgbm(zero_as_missing=True, max_depth=6), 1),
    "xgb-2-gaps": (make_pipeline(RobustScaler(), xgb()), 2),
    "xgb-marked-gaps": (xgb(missing=1, max_depth=5), 1),
    "xgb-imputed-gaps": (make_pipeline(SimpleImputer(), StandardScaler(), xgb(max_depth=6)), 1),
    "forest-gaps": (forest(), 1),
    "extra-trees-each-gaps": (MultiOutputRegressor(forest(ExtraTreesRegressor)), 2),
    "search": (GridSearchCV(scaled(Ridge()), {"regressor__ridge__alpha": [1e3, 1]}, cv=2), 1),
    "ridge-flags-gaps": (scaled(SimpleImputer(add_indicator=True), Ridge()), 1),
    "ridge-best": (make_pipeline(SelectKBest(f_regression, k=3), Ridge()), 1),
    "svr-columns-gaps": (
        make_pipeline(
            by_columns(
                (make_pipeline(SimpleImputer(strategy="median"), StandardScaler()), [3, 0]),
                (MinMaxScaler(), slice(4, 5)),
            ),
            SVR(C=5, epsilon=2),
        ),
        1,
    ),
    "forest-columns-gaps": (
        make_pipeline(
            by_columns((SimpleImputer(add_indicator=True), [0]), remainder=StandardScaler()),
            forest(),
        ),
        1,
    ),
    "logistic-2": (make_pipeline(StandardScaler(), LogisticRegression()), 2),
    "logistic-4": (make_pipeline(StandardScaler(), LogisticRegression(C=100)), 4),
    "tree-3": (DecisionTreeClassifier(max_depth=4, random_state=0), 3),
    "votes-2": (forest(ensemble.RandomForestClassifier, class_weight="balanced"), 2),
    "votes-3-gaps": (forest(ensemble.RandomForestClassifier), 3),
    "votes-6": (forest(ensemble.ExtraTreesClassifier, max_depth=4), 6),
    "whole-votes-3": (forest(ensemble.RandomForestClassifier, max_depth=None, n_estimators=3), 3),
    "whole-votes-12": (forest(ensemble.RandomForestClassifier, max_depth=None, n_estimators=4), 12),
    "boosting-2": (forest(ensemble.GradientBoostingClassifier, loss="exponential"), 2),
    "boosting-3": (forest(ensemble.GradientBoostingClassifier, max_depth=2), 3),
    "hist-2": (hist(ensemble.HistGradientBoostingClassifier), 2),
    "hist-3-gaps": (hist(ensemble.HistGradientBoostingClassifier), 3),
    "xgb-classes-2": (xgb(XGBClassifier, scale_pos_weight=3), 2),
    "xgb-classes-3": (xgb(XGBClassifier, n_estimators=4), 3),
    "lgbm-2": (lgbm(LGBMClassifier, sigmoid=0.7), 2),
    "lgbm-3-gaps": (lgbm(LGBMClassifier, n_estimators=4), 3),
    "mlp-2": (make_pipeline(StandardScaler(), mlp("tanh", 5, kind=MLPClassifier)), 2),
    "mlp-4": (make_pipeline(StandardScaler(), mlp("relu", 8, 6, kind=MLPClassifier)), 4),
}


def fit(name, X, y):
    """A fresh estimator of that name, and the rows that it was fitted on."""
    estimator, count = (CASES | WIDER_CASES)[name]
    X = with_gaps(X) if "gaps" in name else X
    if is_classifier(estimator):
        target = classes(y[:, 0], count)
    else:
        target = y[:, 0] if count == 1 else y[:, :count]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The provided functions or transformer")
        return clone(estimator).fit(X, target), X


@cache
def fitted(name):
    return fit(name, *rows())


def predictions(estimator, X):
    predict = estimator.predict_proba if is_classifier(estimator) else estimator.predict
    return np.reshape(predict(X), (X.shape[0], -1)).astype(float)
