"""However trees are laid out, generated code reaches the leaves that float comparisons do."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.datasets import load_diabetes
from sklearn.ensemble import RandomForestRegressor

from solekit_codegen import Model, build_module, export, tuned_size_bytes
from solekit_codegen.budget import make_budget
from solekit_codegen.description import LEAF, TreeEnsemble
from solekit_codegen.integer.widths import quantise
from tests.codegen.random_forests import FORESTS, Growth, grown, named_forest
from tests.codegen.running import awkward_rows, exported, in_micropython


def tried_rows(X, count=300):
    return np.vstack([X[:: len(X) // count], awkward_rows(X, count=10)])


def assert_same_leaves(predicted, model, rows):
    """Leaves differ by about 1, and their rounding adds up to far less."""
    finite = np.isfinite(rows).all(axis=1)
    assert np.isnan(predicted[~finite]).all()
    np.testing.assert_allclose(predicted[finite], model.predict(rows[finite]), rtol=0, atol=0.003)


def test_the_named_forests_need_every_layout():
    stages = [
        quantise(example.model, make_budget(*example))[0].stages[-1]
        for example in map(named_forest, FORESTS)
    ]
    assert {0, 11} <= {stage.layout.heap_depth for stage in stages}
    assert {
        (stage.tests.window is None, "blocks" in stage.tables, stage.layout.chained)
        for stage in stages
    } == {(whole, *kind) for whole in (0, 1) for kind in [(0, 0), (1, 0), (1, 1)]}
    assert {(2, 2, 2), (2, 4, 2), (2, 4, 4), (4, 4, 4)} <= {
        (
            2 if stage.leaf_values.min() >= -(2**15) else 4,
            stage.tables["heaps"]["link"].itemsize,
            stage.layout.block_link.itemsize,
        )
        for stage in stages
    }


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4f", "rv32imc"])
@pytest.mark.parametrize("name", FORESTS)
def test_c(name, target, tmp_path):
    model, X, max_error = named_forest(name)
    rows = tried_rows(X)
    _, predicted = exported(model, X, tmp_path, "c", rows, target, max_error=max_error)
    assert_same_leaves(predicted, model, rows)


@pytest.mark.parametrize(
    ("interpreter", "architecture"),
    [("micropython", "x64"), pytest.param("micropython_arm", "armv6m", marks=pytest.mark.full)],
)
@pytest.mark.parametrize("backend", ["python", "c"])
def test_inside_micropython_with_no_allocation(
    backend, interpreter, architecture, request, tmp_path
):
    jobs, models = {}, {}
    for number, (model, X, max_error) in enumerate(map(named_forest, FORESTS)):
        module, _ = build_module(model, X, backend, architecture, max_error=max_error)
        jobs[f"forest{number}"] = module, tried_rows(X), model.n_outputs
        models[f"forest{number}"] = model
    results = in_micropython(request.getfixturevalue(interpreter), tmp_path, jobs, heap_locked=True)
    for name, predicted in results.items():
        assert_same_leaves(predicted, models[name], jobs[name][1])


@pytest.mark.parametrize("name", FORESTS)
def test_the_estimated_size_covers_every_board(name):
    model, X, max_error = named_forest(name)
    largest = max(
        len(build_module(model, X, "python", board, max_error=max_error)[0])
        for board in ("armv6m", "rv32imc", "xtensawin")
    )
    assert largest <= tuned_size_bytes(model, X, max_error=max_error) <= largest + 1000


growths = st.builds(
    Growth,
    n_inputs=st.sampled_from([1, 2, 3, 16, 17, 64, 65]),
    n_trees=st.integers(1, 12),
    full_depth=st.integers(0, 5),
    max_depth=st.integers(0, 12),
    split_chance=st.floats(0.2, 0.7),
    decades=st.sampled_from([0.01, 2, 4.7, 9, 70]),
    n_outputs=st.integers(1, 2),
)


@settings(max_examples=60)
@given(growths, st.integers(0, 2**32))
def test_any_forest(growth, seed):
    model, X, _ = grown(growth, seed)
    rows = tried_rows(X, count=100)
    with TemporaryDirectory() as folder:
        _, predicted = exported(model, X, Path(folder), "python", rows, max_error=0.003)
    assert_same_leaves(predicted, model, rows)


LARGEST, LEAST = np.finfo(np.float32).max, np.finfo(np.float32).smallest_subnormal


@pytest.mark.parametrize(
    ("backend", "target"), [("python", "x64"), ("c", "cortex-m0plus"), ("c", "rv32imc")]
)
@pytest.mark.parametrize(
    "thresholds",
    [
        [0, 5],
        [-0.0, -5],
        [-LEAST, 5],
        [0, -LEAST],
        [LEAST, 2 * LEAST, -3 * LEAST],
        [LARGEST, 1e38],
        [-LARGEST, -1e38],
        [1, 2.0**127],
        [2.0**-64, -(2.0**63)],
        [2.0**-64, -(2.0**64)],
    ],
    ids=str,
)
def test_thresholds_at_the_ends_of_float32(thresholds, backend, target, tmp_path):
    at = np.repeat(np.float32(thresholds), 8)  # enough splits for a window to pay
    count = at.size
    left = np.tile(count + 2 * np.arange(count), 3)
    feature = np.repeat([0, LEAF, LEAF], count)
    value = np.append(np.zeros(count), np.outer(np.arange(count), [0, 0.1]))[:, None]
    stumps = TreeEnsemble(np.arange(count), feature, np.tile(at, 3), left, left + 1, value, [0], 1)
    with np.errstate(over="ignore", under="ignore"):
        beside = [np.nextafter(at, np.float32(end)) for end in (-np.inf, np.inf)]
    rows = np.concatenate([at, *beside, [0, LEAST, 1e-30, 1, LARGEST]])
    rows, model = np.append(rows, -rows)[:, None], Model.of(stumps)
    _, predicted = exported(model, [[0], [1]], tmp_path, backend, rows, target, max_error=0.003)
    assert_same_leaves(predicted, model, rows)


@pytest.mark.parametrize("max_depth", [8, None])
def test_a_sparse_forest_takes_about_seven_bytes_a_split(max_depth, tmp_path):
    X, y = load_diabetes(return_X_y=True)
    forest = RandomForestRegressor(30, max_depth=max_depth, random_state=1).fit(X, y)
    splits = sum(tree.get_n_leaves() - 1 for tree in forest.estimators_)
    assert export(forest, X, tmp_path, emulate=False).bytes < 7.3 * splits
