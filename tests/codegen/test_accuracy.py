"""Generated code against the estimator that it came from."""

import warnings

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from solekit_codegen import BACKENDS, CodegenError, describe, export
from tests.codegen.estimators import CASES, fitted, forest, predictions, rows, xgb
from tests.codegen.running import awkward_rows, exported


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("name", CASES)
def test_every_estimator_is_within_budget_on_new_rows_too(name, backend, tmp_path):
    estimator, X = fitted(name)
    tried = np.vstack([X[:40], rows(40, seed=1)[0]])
    report, predicted = exported(estimator, X, tmp_path, backend, tried)
    budget = 0.005 * predictions(estimator, X).std(axis=0)
    assert report.budget == pytest.approx(budget, rel=1e-4)
    assert (np.abs(predicted - predictions(estimator, tried)) <= budget).all()


@pytest.mark.parametrize("name", ["mlp-tanh", "svr-2", "forest-3"])
def test_the_reported_error_is_that_of_the_code(name, tmp_path):
    estimator, X = fitted(name)
    report, predicted = exported(estimator, X, tmp_path, "c", X)
    errors = np.abs(predicted - predictions(estimator, X)).max(axis=0)
    assert report.errors == pytest.approx(errors, rel=1e-4)
    assert report.max_error == max(report.errors)


@pytest.mark.parametrize("name", ["mlp-relu-deep", "mlp-sigmoid-3", "svr", "svr-pca", "forest-3"])
def test_a_tighter_budget_gets_wider_words(name, tmp_path):
    estimator, X = fitted(name)
    expected = predictions(estimator, X)
    budget = 1e-5 * expected.std(axis=0)
    loose = export(estimator, X, tmp_path, "python", "x64")
    tight, predicted = exported(estimator, X, tmp_path, "python", X[:30], max_error=budget)
    assert (np.abs(predicted - expected[:30]) <= budget).all()
    assert tight.bytes > loose.bytes


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_budget_that_cannot_be_met_is_refused(backend, tmp_path):
    with pytest.raises(CodegenError, match=r"off by up to .* budget is 1e-12"):
        export(*fitted("svr"), tmp_path / "out", backend, max_error=1e-12)
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("backend", ["python", "m2cgen-python", "m2cgen-c"])
@pytest.mark.parametrize("name", ["linear", "mlp-relu-deep", "mlp-tanh", "svr", "svr-pca", "xgb"])
def test_far_inputs_give_nan_or_the_true_answer(name, backend, tmp_path):
    estimator, X = fitted(name)
    tried = awkward_rows(X)
    report, predicted = exported(estimator, X, tmp_path, backend, tried)
    finite = np.isfinite(tried).all(axis=1)
    assert np.isnan(predicted[~finite]).all()

    with np.errstate(over="ignore", invalid="ignore"):
        expected = predictions(estimator, tried[finite]).astype(np.float32)
        close = np.isclose(
            predicted[finite], expected, rtol=0.005, atol=4 * np.array(report.budget)
        )
    follows_any_input = backend != "python" or name in ("svr", "xgb")
    assert (close if follows_any_input else close | np.isnan(predicted[finite])).all()


@pytest.mark.parametrize("name", ["linear", "mlp-relu-deep", "mlp-sigmoid-3", "svr-pca"])
def test_inputs_are_followed_to_three_times_their_range(name, tmp_path):
    estimator, X = fitted(name)
    middle = (X.min(axis=0) + X.max(axis=0)) / 2
    stretched = middle + 3 * (X[:100] - middle)
    report, predicted = exported(estimator, X, tmp_path, "python", stretched)
    error = np.abs(predicted - predictions(estimator, stretched))
    assert (error <= 3 * np.array(report.budget)).all()


def rows_on_thresholds(estimator, X, dtype):
    """Pairs of rows, one float32 apart in one input, that the estimator sends to unlike leaves."""
    random = np.random.default_rng(0)
    low = X[random.integers(len(X), size=150)].astype(np.float32)
    high, column = low.copy(), random.integers(X.shape[1], size=len(low))
    high[np.arange(len(low)), column] = X[random.integers(len(X), size=len(low)), column]
    start = estimator.predict(low.astype(dtype))
    for _ in range(60):
        middle = ((low.astype(float) + high) / 2).astype(np.float32)
        same = (estimator.predict(middle.astype(dtype)) == start)[:, None]
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return np.vstack([low, high]).astype(dtype)


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize(
    ("estimator", "dtype"),
    [
        (forest(), np.float64),
        (xgb(), np.float32),
        (make_pipeline(StandardScaler(), forest()), np.float64),
        (make_pipeline(StandardScaler(), xgb()), np.float64),
        (make_pipeline(StandardScaler(), MinMaxScaler(), xgb()), np.float32),
        (CASES["xgb-pca"][0].regressor, np.float64),
    ],
)
def test_trees_take_the_estimators_branch_on_thresholds(estimator, dtype, backend, tmp_path):
    X, y = rows()
    X = X.astype(dtype)
    tried = rows_on_thresholds(estimator.fit(X, y[:, 0]), X, dtype)
    expected = predictions(estimator, tried)
    report, predicted = exported(estimator, X, tmp_path, backend, tried)
    assert (np.abs(np.subtract(*np.split(expected, 2))) > report.budget).sum() > 20
    assert np.abs(predicted - expected).max() <= report.budget[0]


@pytest.mark.parametrize("backend", BACKENDS)
def test_both_zeros_go_the_same_way(backend, tmp_path):
    X = np.array([[-1.0], [1.0]])
    tree = DecisionTreeRegressor().fit(X, [0, 10])
    _, predicted = exported(tree, X, tmp_path, backend, np.array([[-1e-45], [-0.0], [0], [1e-45]]))
    assert predicted[:, 0] == pytest.approx([0, 0, 0, 10], abs=0.01)


@pytest.mark.parametrize("backend", BACKENDS)
def test_xgboost_sends_zero_right_of_a_threshold_at_zero(backend, tmp_path):
    X = np.array([[-1.0], [0.0]] * 20)
    estimator, tried = xgb().fit(X, X[:, 0]), np.array([[-1e-45], [-0.0], [0]])
    _, predicted = exported(estimator, X, tmp_path, backend, tried)
    assert predicted == pytest.approx(predictions(estimator, tried), abs=0.002)


@pytest.mark.parametrize(
    "column",
    [
        lambda noise: 0 * noise,
        lambda noise: 0 * noise + 7,
        lambda noise: 101_325 + noise,
        lambda noise: 1.7e9 + 1000 * noise,
        lambda noise: 1e-20 * noise,
        lambda noise: 1e20 * noise,
        lambda noise: np.exp(4 * noise),
    ],
)
@pytest.mark.parametrize("name", ["linear", "svr", "mlp-tanh"])
def test_constant_distant_and_lopsided_inputs(name, column, tmp_path):
    X, y = rows(100)
    X[:, 0] = column(X[:, 0]).astype(np.float32)
    estimator = make_pipeline(StandardScaler(), CASES[name][0].__sklearn_clone__())
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        estimator.fit(X, y[:, 0])
    report, predicted = exported(estimator, X, tmp_path, "python", X[:30])
    assert np.abs(predicted - predictions(estimator, X[:30])).max() <= report.budget[0]


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("value", [0, 1234.567])
def test_a_constant_model(value, backend, tmp_path):
    X, _ = rows(10)
    for estimator in (LinearRegression(), forest()):
        model = describe(estimator.fit(X, np.full(len(X), value)))
        _, predicted = exported(model, X, tmp_path, backend, X)
        assert predicted == pytest.approx(np.full((len(X), 1), value), rel=5e-7)
