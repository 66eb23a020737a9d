"""The data and the fitted models that `compiler.py` measures."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.base import clone, is_classifier
from sklearn.datasets import (
    load_breast_cancer,
    load_diabetes,
    load_digits,
    load_iris,
    load_wine,
    make_friedman1,
)
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.preprocessing import scale
from sklearn.svm import SVR
from xgboost import XGBClassifier

_TRAINING: dict[str, Any] = {"max_iter": 40, "learning_rate_init": 0.01, "random_state": 0}


@dataclass(frozen=True, eq=False)
class Case:
    family: str  # "mlp", "svr" or "forest"; of classifiers, "mlp", "forest" or "boosted"
    shape: str
    data: str
    estimator: Any
    X: np.ndarray

    @cached_property
    def expected(self) -> np.ndarray:
        if self.classifies:
            return self.estimator.predict_proba(self.X)
        return self.estimator.predict(self.X).reshape(len(self.X), -1)

    @property
    def classifies(self) -> bool:
        return is_classifier(self.estimator)


def data_sets(public_data: Path) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """Eleven inputs and two targets each. Most models use ten and one."""
    steps = pd.read_csv(public_data / "running" / "steps.csv")
    features = [*steps.columns[-10:], "stance_duration_s"]
    sets = {"running": (steps[features].to_numpy(), steps[["fsa_deg", "speed_m_s"]].to_numpy())}
    others = {
        "Friedman 1": make_friedman1(2000, noise=1, random_state=0),
        "diabetes": load_diabetes(return_X_y=True, scaled=False),
    }
    wine, cancer = _bundled(load_wine)[0], _bundled(load_breast_cancer)[0]
    others["wine"] = wine[:, 1:11], wine[:, 0]  # its alcohol
    others["breast cancer"] = cancer[:, 10:20], cancer[:, 0]  # a cell's radius
    for name, (X, y) in others.items():
        X, y = np.asarray(X), np.asarray(y)
        sets[name] = np.column_stack([X, X[:, 0] * X[:, 2]]), np.column_stack([y, y * X[:, 3]])
    return sets


def cases(public_data: Path, *, trees: int = 30, depth: int = 8) -> Iterator[Case]:
    """No model has a scaler, which the peers would have to pay for and solekit folds away."""
    warnings.simplefilter("ignore", ConvergenceWarning)
    sets = data_sets(public_data)
    for units, activation, n_inputs, n_outputs in [
        (32, "relu", 10, 1),
        (12, "logistic", 11, 2),
        (12, "relu", 11, 2),
    ]:
        for name, (X, y) in sets.items():
            X, y = _single(scale(X[:, :n_inputs])), scale(y[:, :n_outputs]).squeeze()
            mlp = MLPRegressor(hidden_layer_sizes=[units], activation=activation, **_TRAINING)
            shape = f"MLP {n_inputs}-{units}-{n_outputs} {activation}"
            yield Case("mlp", shape, name, mlp.fit(X, y), X)
    for name, (X, y) in sets.items():
        X, some = _single(scale(X[:, :10])), np.random.default_rng(0).permutation(len(X))[:300]
        svr = SVR(epsilon=0).fit(X[some], scale(y[some, 0]))
        yield Case("svr", f"SVR, {len(svr.support_)} vectors", name, svr, X)
    X, y = sets["running"]
    sets["running, every 14th step"] = X[::14], y[::14]  # few rows make ragged trees
    for name, (X, y) in sets.items():
        X = _single(X[:, :10])
        forest = RandomForestRegressor(trees, max_depth=depth, random_state=0)
        yield Case("forest", f"Forest {trees} x {depth}", name, forest.fit(X, y[:, 0]), X)


def classifier_cases(public_data: Path) -> Iterator[Case]:
    warnings.simplefilter("ignore", ConvergenceWarning)
    X, y = data_sets(public_data)["running"]
    sets = {
        "running": (X[:, :10], np.digitize(y[:, 0], [-1.6, 8])),  # forefoot, midfoot, rearfoot
        "iris": _bundled(load_iris),
        "wine": _bundled(load_wine),
        "breast cancer": _bundled(load_breast_cancer),
        "digits": _bundled(load_digits),
    }
    # m2cgen reads XGBoost only if these two options are given.
    boosting: dict[str, Any] = {"n_estimators": 30, "max_depth": 4, "n_jobs": 1}
    for family, shape, estimator in [
        ("forest", "Forest 30 x 8", RandomForestClassifier(30, max_depth=8, random_state=0)),
        ("forest", "Forest 30, full", RandomForestClassifier(30, random_state=0)),
        (
            "boosted",
            "XGBoost 30 x 4",
            XGBClassifier(base_score=0.5, num_parallel_tree=1, **boosting),
        ),
        ("boosted", "LightGBM 30 x 4", LGBMClassifier(verbose=-1, **boosting)),
        ("mlp", "MLP, 32 relu", MLPClassifier(hidden_layer_sizes=[32], **_TRAINING)),
    ]:
        for name, (X, y) in sets.items():
            X = _single(scale(X) if family == "mlp" else X)
            yield Case(family, shape, name, clone(estimator).fit(X, y), X)


def _bundled(load: Callable[..., Any]) -> tuple[np.ndarray, np.ndarray]:
    """One of scikit-learn's own data sets."""
    return load(return_X_y=True)


def _single(X: Any) -> np.ndarray:
    """What a board would receive."""
    return np.asarray(X, np.float32).astype(float)
