"""The regressors of Schranz et al. 2024, section 2.2, and a linear one."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR

from solekit_codegen import Model, describe

Settings = Mapping[str, Any]


def linear(seed: int, **settings: Any) -> Any:
    # Ridge, as each pair of impulse ratios is collinear.
    return _normalised(Ridge(**settings))


def svm(seed: int, **settings: Any) -> Any:
    return _normalised(SVR(**settings))


def rf(seed: int, **settings: Any) -> Any:
    return RandomForestRegressor(random_state=seed, **settings)


def xgb(seed: int, **settings: Any) -> Any:
    from xgboost import XGBRegressor

    return XGBRegressor(random_state=seed, n_jobs=1, **settings)


def mlp(seed: int, **settings: Any) -> Any:
    defaults: dict[str, Any] = {"solver": "lbfgs", "activation": "tanh", "max_iter": 100}
    return _normalised(MLPRegressor(random_state=seed, **defaults | settings))


# Simplest first.
REGRESSORS: Mapping[str, Callable[..., Any]] = {
    regressor.__name__: regressor for regressor in (linear, mlp, svm, xgb, rf)
}


def fit_regressor(
    family: str, settings: Settings, features: np.ndarray, fsa_deg: np.ndarray, *, seed: int
) -> Model:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early regularises
        return describe(REGRESSORS[family](seed, **settings).fit(features, fsa_deg))


def _normalised(regressor: Any) -> TransformedTargetRegressor:
    pipeline = make_pipeline(StandardScaler(), regressor)
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler(), check_inverse=False)
