"""NaN, marked values and sparse rows go where the estimator sends them, or are refused."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array, csr_matrix
from sklearn.decomposition import PCA
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.svm import SVR

from solekit_codegen import CodegenError, describe, export
from solekit_codegen.rows import read_on
from tests.codegen.estimators import (
    by_columns,
    classes,
    forest,
    hist,
    lgbm,
    predictions,
    rows,
    with_gaps,
    xgb,
)
from tests.codegen.running import exported

TREES = [
    forest(),
    forest(ExtraTreesRegressor),
    forest(RandomForestClassifier),
    hist(),
    xgb(),
    lgbm(),
]


def assert_read_rightly(estimator, inputs, tried=None):
    tried = inputs if tried is None else tried
    predicted = read_on(estimator, inputs)[0].predict(read_on(estimator, tried)[1])
    np.testing.assert_allclose(predicted, predictions(estimator, tried), atol=2e-5)


@pytest.mark.parametrize("estimator", TREES, ids=lambda each: type(each).__name__)
def test_trees_that_met_no_nan_give_nan_unless_the_inputs_have_one(estimator):
    X, y = rows()
    estimator.fit(X, classes(y[:, 0], 3))
    assert describe(estimator).selection is None
    assert_read_rightly(estimator, with_gaps(X))


@pytest.mark.parametrize("estimator", TREES, ids=lambda each: type(each).__name__)
def test_a_split_that_only_asks_whether_a_value_is_missing(estimator, tmp_path):
    X = with_gaps(rows()[0])
    estimator.fit(X, 1 * np.isnan(X[:, 0]) + 2 * np.isnan(X[:, 1]))
    largest = np.finfo(np.float32).max
    tried = np.vstack([X[:20], [[0, 0, largest, -largest, 0]]])
    if "Forest" not in str(estimator) and "Trees" not in str(estimator):  # whose checks overflow
        tried = np.vstack([tried, np.full(5, largest), np.full(5, -largest)])
    report, predicted = exported(estimator, X, tmp_path, "python", tried)
    assert (np.abs(predicted - predictions(estimator, tried)) <= report.budget).all()


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("last", [xgb(max_depth=7), hist(max_depth=7), lgbm(max_depth=7)])
@pytest.mark.parametrize("order", [1, -1])
def test_an_imputed_value_that_lies_on_a_threshold(order, last, dtype):
    X, y = rows()
    X = with_gaps(X).astype(dtype)
    pipeline = make_pipeline(*[SimpleImputer(), StandardScaler()][::order], last)
    assert_read_rightly(pipeline.fit(X, y[:, 0] + 9 * np.isnan(X).sum(axis=1)), X)


@pytest.mark.parametrize("last", [Ridge(), forest()])
def test_an_imputer_with_a_marker_and_a_column_that_was_always_missing(last):
    X, y = rows()
    X = np.nan_to_num(with_gaps(X), nan=-1)
    X[:, 2] = -1
    pipeline = make_pipeline(SimpleImputer(missing_values=-1, add_indicator=True), last)
    with pytest.warns(UserWarning, match="Skipping features"):
        assert_read_rightly(pipeline.fit(X, y[:, 0]), X)


def test_columns_are_chosen_by_name_and_those_dropped_may_hold_anything(tmp_path):
    X, y = rows()
    frame = pd.DataFrame(X, columns=list("abcde")).assign(c=np.nan, runner="anyone")
    columns = by_columns((StandardScaler(), ["d", "a"]), (PCA(1), ["b", "e"]), ("drop", ["c"]))
    pipeline = make_pipeline(columns.set_params(transformer_weights={"0": 3}), forest())
    tried = np.column_stack([X, X[:, 0]])[:20]
    tried[:, [2, 5]] = np.nan, np.inf
    report, predicted = exported(pipeline.fit(frame, y[:, 0]), frame, tmp_path, "python", tried)
    assert (np.abs(predicted - predictions(pipeline, frame[:20])) <= report.budget).all()
    with pytest.raises(CodegenError, match="The column 'a' is not"):
        export(pipeline, frame.assign(a="high"), tmp_path)


def sparse_rows(kind):
    random = np.random.default_rng(0)
    values = 1.0 if kind == "ones" else random.normal(size=(200, 5)).astype(np.float32)
    X = ((random.random((200, 5)) < 0.3) * values).astype(float)
    return X, X @ [1, 2, -3, 1, 2] + (X[:, 0] == 0)


@pytest.mark.parametrize("kind", ["ones", "numbers"])
@pytest.mark.parametrize("method", ["hist", "exact"])
def test_xgboost_on_sparse_rows_takes_zeros_for_missing(kind, method, tmp_path):
    X, y = sparse_rows(kind)
    estimator = make_pipeline(MaxAbsScaler(), xgb(tree_method=method)).fit(csr_array(X), y)
    tried = np.vstack([X[:20], -0.0 * X[:1]])
    report, predicted = exported(estimator, csr_array(X), tmp_path, "python", tried)
    assert (np.abs(predicted - predictions(estimator, csr_array(tried))) <= report.budget).all()
    with pytest.raises(CodegenError, match="give the inputs as a sparse matrix"):
        export(estimator, X, tmp_path)
    assert_read_rightly(estimator.fit(X, y), X)


@pytest.mark.parametrize("threshold", [0, 1])
def test_a_column_transformer_decides_whether_xgboost_gets_sparse_rows(threshold):
    X, y = sparse_rows("numbers")
    columns = by_columns((MaxAbsScaler(), [0, 2, 3])).set_params(sparse_threshold=threshold)
    assert_read_rightly(make_pipeline(columns, xgb()).fit(csr_array(X), y), csr_array(X))


@pytest.mark.parametrize("estimator", [SVR(), SVR(kernel="linear"), Ridge(), forest(), lgbm()])
def test_to_others_the_zeros_of_sparse_rows_are_zeros(estimator):
    X, y = sparse_rows("numbers")
    assert_read_rightly(estimator.fit(csr_matrix(X), y), X, csr_matrix(X))


def test_a_marker_behind_a_scaler_is_refused():
    X, y = rows()
    with pytest.raises(CodegenError, match=r"takes 0 for a missing value.*with NaN"):
        describe(make_pipeline(StandardScaler(), xgb(missing=0)).fit(X, y[:, 0]))
