"""The regressors of Schranz et al. 2024, section 2.2, and a linear one."""

from collections.abc import Callable, Mapping
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR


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


REGRESSORS: Mapping[str, Callable[..., Any]] = {
    regressor.__name__: regressor for regressor in (linear, mlp, svm, xgb, rf)
}


def _normalised(regressor: Any) -> TransformedTargetRegressor:
    pipeline = make_pipeline(StandardScaler(), regressor)
    return TransformedTargetRegressor(pipeline, transformer=StandardScaler(), check_inverse=False)
