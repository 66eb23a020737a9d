import subprocess
import sys

import numpy as np
import pytest
import xgboost
from lightgbm import LGBMClassifier
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    GradientBoostingRegressor,
    RandomForestClassifier,
    VotingRegressor,
)
from sklearn.impute import KNNImputer
from sklearn.linear_model import PoissonRegressor, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVC, SVR, LinearSVC
from xgboost import XGBClassifier

from solekit_codegen import CodegenError, describe
from tests.codegen.estimators import (
    CASES,
    by_columns,
    fitted,
    forest,
    hist,
    lgbm,
    mlp,
    predictions,
    rows,
    xgb,
)


@pytest.mark.parametrize("name", CASES)
def test_description_predicts_what_the_estimator_does(name):
    estimator, X = fitted(name)
    X = np.vstack([X, rows(seed=1)[0]])
    expected = predictions(estimator, X)
    tolerance = 1e-4 if "xgb" in name else 1e-9  # XGBoost adds in float32
    error = np.abs(describe(estimator).predict(X) - expected)
    assert (error <= tolerance * expected.std(axis=0)).all()


def test_svr_without_support_vectors_is_a_constant():
    X, y = rows()
    estimator = SVR(epsilon=1000).fit(X, y[:, 0])
    assert describe(estimator).predict(X) == pytest.approx(predictions(estimator, X))


@pytest.mark.filterwarnings("ignore:.*eval_set")  # LightGBM 4.7 has new names for it
@pytest.mark.parametrize("wrapped", [True, False])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_early_stopping_counts_as_it_does_for_predict(library, wrapped):
    X, y = rows()
    training, checking = (X[:60], y[:60, 0]), [(X[60:], y[60:, 0])]
    if library == "xgboost":
        estimator = xgb(n_estimators=200, learning_rate=1, early_stopping_rounds=5)
        booster = estimator.fit(*training, eval_set=checking, verbose=False).get_booster()
        expected = estimator.predict(X) if wrapped else booster.predict(xgboost.DMatrix(X))
    else:
        estimator = lgbm(n_estimators=200, learning_rate=1, early_stopping_rounds=5)
        booster = estimator.fit(*training, eval_set=checking).booster_
        expected = (estimator if wrapped else booster).predict(X)
    predicted = describe(estimator if wrapped else booster).predict(X)
    assert predicted[:, 0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("name", ["xgb-classes-2", "xgb-classes-3", "lgbm-2", "lgbm-3-gaps"])
def test_a_bare_booster_with_classes_is_a_classifier(name):
    estimator, X = fitted(name)
    model = describe(estimator.get_booster() if "xgb" in name else estimator.booster_)
    assert model.classes.labels == tuple(estimator.classes_)
    assert model.predict(X) == pytest.approx(estimator.predict_proba(X), abs=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("last", [hist(), lgbm()])
@pytest.mark.parametrize("scaler", ["passthrough", StandardScaler()])
def test_trees_that_compare_doubles_take_their_branch_on_thresholds(scaler, last, dtype):
    X, y = rows()
    estimator = make_pipeline(scaler, last).fit(X.astype(dtype), y[:, 0])
    model = describe(estimator, float32_inputs=dtype is np.float32)
    (trees,) = model.terms
    splits = np.flatnonzero(trees.feature >= 0).repeat(20)
    on = X[np.arange(splits.size) % len(X)].astype(np.float32)
    on[np.arange(splits.size), trees.feature[splits]] = trees.threshold[splits]
    tried = np.vstack([on, np.nextafter(on, np.float32(np.inf))]).astype(dtype)
    assert model.predict(tried) == pytest.approx(predictions(estimator, tried), abs=1e-9)


class MyRidge(Ridge):
    pass


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (KNeighborsRegressor(), "KNeighborsRegressor.*nearest that can is RandomForestRegressor"),
        (SVC(), "SVC.*nearest that can is MLPClassifier"),
        (LinearSVC(), "LinearSVC.*nearest that can is LogisticRegression"),
        (AdaBoostClassifier(n_estimators=1), "HistGradientBoostingClassifier"),
        (VotingRegressor([("a", Ridge())]), "each estimator inside it"),
        (MyRidge(), "MyRidge.*subclass.*plain Ridge"),
        (PoissonRegressor(), "PoissonRegressor"),
        (SVR(kernel="poly"), "poly.*rbf"),
        (make_pipeline(PolynomialFeatures(), Ridge()), "PolynomialFeatures.*MLP"),
        (make_pipeline(KNNImputer(), Ridge()), "KNNImputer.*SimpleImputer"),
        (make_pipeline(by_columns((OneHotEncoder(), [1])), Ridge()), "OneHotEncoder.*own code"),
        (make_pipeline(MinMaxScaler(clip=True), Ridge()), "clip"),
        (TransformedTargetRegressor(func=np.log, inverse_func=np.exp), "FunctionTransformer"),
        (GridSearchCV(Ridge(), {"alpha": [1]}, cv=2, refit=False), "refit=False.*best_params_"),
        (GradientBoostingRegressor(n_estimators=1, init=Ridge()), r"init=Ridge\(\)"),
        (hist(loss="poisson"), "poisson.*squared_error"),
        (hist(categorical_features=[1]), "categorical.*0 and 1"),
        (xgb(objective="reg:gamma"), "reg:gamma.*reg:squarederror"),
        (xgb(booster="dart"), "dart"),
        (lgbm(objective="tweedie"), "tweedie.*regression"),
        (lgbm(reg_sqrt=True), "reg_sqrt"),
        (lgbm(linear_tree=True), "linear_tree"),
        (lgbm(LGBMClassifier, objective="multiclassova", num_class=2), "multiclassova.*multiclass"),
    ],
)
def test_a_refusal_names_the_cause_and_the_nearest_thing_that_works(estimator, message):
    X = np.column_stack([np.linspace(-1, 1, 40), np.arange(40) % 3])
    with pytest.raises(CodegenError, match=message):
        describe(estimator.fit(X, 1 + (X[:, 0] > 0)))


@pytest.mark.filterwarnings("ignore:lbfgs failed")
@pytest.mark.parametrize(
    "estimator",
    [forest(RandomForestClassifier), mlp("relu", 2, kind=MLPClassifier), xgb(XGBClassifier)],
)
def test_several_labels_a_row_are_refused(estimator):
    X, y = rows(40)
    with pytest.raises(CodegenError, match="several labels"):
        describe(estimator.fit(X, 1 * (y > y.mean(axis=0))))


@pytest.mark.parametrize("estimator", [Ridge(), xgb(), make_pipeline(MinMaxScaler(), SVR())])
def test_an_unfitted_estimator_is_refused(estimator):
    with pytest.raises(CodegenError, match="not fitted"):
        describe(estimator)


def test_importing_the_package_loads_no_heavy_library():
    script = "import sys, solekit_codegen; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"sklearn", "scipy", "xgboost", "lightgbm", "m2cgen", "unicorn", "elftools"} & set(
        loaded
    )
