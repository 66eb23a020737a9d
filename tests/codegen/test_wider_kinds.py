"""Boosted trees, classifiers, searches, imputers and chosen columns, each fitted on random data."""

import runpy
import zlib

import numpy as np
import pytest
from sklearn.base import is_classifier

from solekit_codegen import BACKENDS, describe
from tests.codegen.estimators import WIDER_CASES, fit, predictions, rows, with_gaps
from tests.codegen.running import assert_same_bits, awkward_rows, exported

TARGETS = ("cortex-m0plus", "rv32imc", "cortex-m4f")


def pytest_generate_tests(metafunc):
    metafunc.parametrize("draw", range(metafunc.config.getoption("random_fits")))


@pytest.mark.parametrize("name", WIDER_CASES)
def test_c_and_python_give_the_same_bits_and_all_four_are_within_budget(name, draw, tmp_path):
    seed = zlib.crc32(f"{name} {draw}".encode())
    random = np.random.default_rng(seed)
    estimator, X = fit(name, *rows(random.integers(80, 200), seed))
    new, _ = rows(200, seed + 1)
    new = np.vstack([X, with_gaps(new, seed) if "gaps" in name else new])
    expected = predictions(estimator, new)
    np.testing.assert_allclose(describe(estimator).predict(new), expected, rtol=1e-6, atol=1e-5)

    some = random.choice(len(new), 30)
    tried, results = np.vstack([new[some], awkward_rows(rows(seed=seed)[0], count=4)]), {}
    budget = 0.005 * (1 if is_classifier(estimator) else expected[: len(X)].std(axis=0))
    for backend in BACKENDS:
        target = TARGETS[seed % 3] if backend == "c" else "x64"
        report, results[backend] = exported(estimator, X, tmp_path, backend, tried, target)
        np.testing.assert_allclose(report.budget, budget, rtol=1e-4)
        assert (np.abs(results[backend][:30] - expected[some]) <= budget).all(), backend
        if is_classifier(estimator) and backend.endswith("python"):
            assert_same_classes(runpy.run_path(str(tmp_path / "model.py")), estimator, new[some])
    assert_same_bits(results["c"], results["python"])


def assert_same_classes(module, estimator, X):
    second, first = np.sort(estimator.predict_proba(X))[:, -2:].T
    clear = X[first - second > 0.01]
    labels = [module["CLASSES"][module["classify"](x)] for x in clear.tolist()]
    assert labels == estimator.predict(clear).tolist()
