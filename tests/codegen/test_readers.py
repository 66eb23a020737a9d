import subprocess
import sys

import numpy as np
import pytest
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures
from sklearn.svm import SVR

from solekit_codegen import CodegenError, describe
from tests.codegen.estimators import CASES, fitted, predictions, rows, xgb


@pytest.mark.parametrize("name", CASES)
def test_description_predicts_what_the_estimator_does(name):
    estimator, X = fitted(name)
    X = np.vstack([X, rows(seed=1)[0]])
    expected = predictions(estimator, X)
    tolerance = 1e-4 if "xgb" in name else 1e-9  # XGBoost adds in float32
    error = np.abs(describe(estimator).predict(X) - expected)
    assert (error <= tolerance * expected.std(axis=0)).all()


def test_xgboost_stops_where_early_stopping_did():
    X, y = rows()
    estimator = xgb(n_estimators=200, learning_rate=1, early_stopping_rounds=5)
    estimator.fit(X[:60], y[:60, 0], eval_set=[(X[60:], y[60:, 0])], verbose=False)
    assert describe(estimator).predict(X) == pytest.approx(predictions(estimator, X), abs=1e-4)


def test_svr_without_support_vectors_is_a_constant():
    X, y = rows()
    estimator = SVR(epsilon=1000).fit(X, y[:, 0])
    assert describe(estimator).predict(X) == pytest.approx(predictions(estimator, X))


@pytest.mark.parametrize(
    ("estimator", "named"),
    [
        (KNeighborsRegressor(), "KNeighborsRegressor"),
        (PoissonRegressor(), "PoissonRegressor"),
        (SVR(kernel="poly"), "poly"),
        (make_pipeline(PolynomialFeatures(), Ridge()), "PolynomialFeatures"),
        (make_pipeline(MinMaxScaler(clip=True), Ridge()), "clip"),
        (TransformedTargetRegressor(func=np.log, inverse_func=np.exp), "FunctionTransformer"),
        (xgb(objective="reg:gamma"), "reg:gamma"),
        (xgb(booster="dart"), "dart"),
    ],
)
def test_anything_else_is_refused_by_name(estimator, named):
    X = np.random.default_rng(0).normal(size=(40, 2))
    with pytest.raises(CodegenError, match=named):
        describe(estimator.fit(X, 1 + (X[:, 0] > 0)))


@pytest.mark.parametrize("estimator", [Ridge(), xgb(), make_pipeline(MinMaxScaler(), SVR())])
def test_an_unfitted_estimator_is_refused(estimator):
    with pytest.raises(CodegenError, match="not fitted"):
        describe(estimator)


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, solekit_codegen; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "scipy", "xgboost", "m2cgen", "unicorn", "elftools"} & set(loaded)
