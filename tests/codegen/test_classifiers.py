"""A classifier's probabilities, labels and class, as each back end's user meets them."""

import ast
import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from solekit_codegen import BACKENDS, Model, build_module, export
from solekit_codegen.budget import make_budget
from solekit_codegen.description import Classes, Layer, Network
from solekit_codegen.integer.probabilities import Softmax
from solekit_codegen.integer.votes import count_votes
from solekit_codegen.integer.widths import quantise
from solekit_codegen.readers import describe
from tests.codegen.estimators import classes, forest, rows
from tests.codegen.running import run_script

LABELS = ("rear", 'x[300]"""\n*/ ??/\\', "Vorfuß", 7, -2.5, True)


@given(st.integers(2, 40), st.integers(0, 24), st.floats(0.01, 3000), st.integers(0, 2**32))
def test_the_integer_softmax_is_within_a_tenth_of_the_budget(count, exponent, spread, seed):
    logits = np.random.default_rng(seed).normal(size=(50, count)) * spread
    scores = np.rint(logits * 2**exponent).clip(-(2**30) + 1, 2**30 - 1).astype(np.int64)
    probabilities = Softmax(count, exponent).run(scores) / 2**30
    assert np.abs(probabilities - softmax(scores / 2**exponent * np.log(2), axis=1)).max() < 5e-4


def test_no_leaf_is_off_by_more_than_a_vote_in_any_class():
    X, y = rows()
    estimator = forest(RandomForestClassifier, max_depth=3).fit(X, classes(y[:, 0], 20))
    (trees,) = describe(estimator).terms
    votes, per_tree = count_votes(trees)
    errors = votes / per_tree - trees.value * trees.width
    assert 0.002 < max(np.abs(errors).max(), np.abs(errors.sum(axis=1)).max()) <= 1 / 255


def test_an_exact_tie_goes_to_the_first_class_as_in_scikit_learn(tmp_path):
    X, y = rows()
    estimator = RandomForestClassifier(6, random_state=0).fit(X, classes(y[:, 0], 3))
    export(estimator, X, tmp_path, "python")
    classify, new = runpy.run_path(str(tmp_path / "model.py"))["classify"], rows(150, seed=1)[0]
    assert (estimator.predict_proba(new) == 0.5).sum(axis=1).max() == 2
    assert list(map(classify, new.tolist())) == estimator.predict(new).tolist()


@pytest.mark.filterwarnings("ignore:Stochastic Optimizer")
def test_a_confident_network_on_lopsided_inputs_keeps_16_bit_words():
    X, y = load_digits(return_X_y=True)
    network = MLPClassifier([32], learning_rate_init=0.01, max_iter=40, random_state=0)
    model = describe(make_pipeline(StandardScaler(), network).fit(X, y))
    program, errors = quantise(model, make_budget(model, X, None))
    assert not any(stage.words.wide for stage in program.stages)
    assert errors.max() <= 0.004


def likeliest_input():
    """Its class is the place of its largest input."""
    size = len(LABELS)
    network = Network((Layer(np.eye(size), np.zeros(size)),))
    return Model.of(network, classes=Classes(LABELS)), np.eye(size)


@pytest.mark.parametrize(
    ("interpreter", "architecture"),
    [("micropython", "x64"), pytest.param("micropython_arm", "armv6m", marks=pytest.mark.full)],
)
@pytest.mark.parametrize("backend", BACKENDS)
def test_a_module_has_classify_and_its_labels(
    backend, interpreter, architecture, request, tmp_path
):
    module, report = build_module(*likeliest_input(), backend, architecture)
    (tmp_path / "model.mpy").write_bytes(module)
    script = f"""
import micropython, model
from array import array
rows = [array("f", row) for row in {np.eye(6).tolist()} + [[float("nan")] * 6]]
places, classify, at = [0] * 7, model.classify, 0
if {"m2cgen" not in backend}:
    micropython.heap_lock()
for at in range(7):
    places[at] = classify(rows[at])
if {"m2cgen" not in backend}:
    micropython.heap_unlock()
print((places, model.CLASSES))
"""
    printed = run_script(request.getfixturevalue(interpreter), tmp_path, script)
    places, labels = ast.literal_eval(printed)
    assert places == [0, 1, 2, 3, 4, 5, -1]
    assert repr(labels) == repr(report.classes) == repr(LABELS)


def test_labels_stay_text_in_a_header(tmp_path):
    export(*likeliest_input(), tmp_path, emulate=False)
    (line,) = (x for x in (tmp_path / "model.h").read_text().splitlines() if "define MODEL_CL" in x)
    literals = line[line.index("{") + 1 : -1].replace('"', 'b"', 1).replace(', "', ', b"')
    assert [each.decode() for each in ast.literal_eval(literals)] == list(map(str, LABELS))
    assert not {"?", "*", "/"} & set(line)


def test_labels_are_the_estimators():
    X, y = rows()
    estimator = make_pipeline(StandardScaler(), LogisticRegression())
    for labels in (["fore", "mid", "rear"], [-1, 1, 5], [False, True]):
        estimator.fit(X, np.array(labels)[classes(y[:, 0], len(labels))])
        assert repr(describe(estimator).classes.labels) == repr(tuple(labels))
