import io
import json
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given

from solekit_codegen import CodegenError, Model, from_stored, to_stored
from solekit_codegen.description import (
    Affine,
    Classes,
    Gated,
    KernelExpansion,
    Layer,
    Network,
    Selection,
    TreeEnsemble,
)
from tests.codegen.random_models import classifiers, examples

LINE = Network((Layer([[2.0]], [1.0]),))
BUMP = KernelExpansion([[0.0]], [[2.0]], [-0.5], gamma=1)
STUMP = TreeEnsemble([0], [0, -1, -1], [0.5, 0, 0], [1, 0, 0], [2, 0, 0], [[0], [3], [7]], [1], 1)


def test_a_model_is_its_formula():
    model = Model.of(
        STUMP, Gated(LINE, BUMP), input_map=Affine([0.5], [0]), output_map=Affine([10], [1])
    )
    for x in (-6, 0, 1, 1.001, 2, 9):
        z = x / 2
        gate = min(max(2 * math.exp(-z * z) - 0.5, 0), 1)
        expected = 10 * ((4 if z <= 0.5 else 8) + (2 * z + 1) * gate) + 1
        assert model.predict([[x]])[0, 0] == pytest.approx(expected)


def test_a_row_that_is_not_finite_gives_nan():
    predicted = Model.of(STUMP).predict([[np.nan], [0], [np.inf]])
    np.testing.assert_array_equal(predicted, [[np.nan], [4], [np.nan]])


def test_a_part_keeps_its_own_copy():
    weights = np.ones(2)
    affine = Affine(weights, weights)
    weights[:] = 5
    assert affine(np.ones(2)).tolist() == [2, 2]


@pytest.mark.parametrize(
    ("part", "change", "problem"),
    [
        (STUMP, {"left": [0, 0, 0]}, "precedes its parent"),
        (STUMP, {"right": [1, 0, 0]}, "do not form trees"),
        (STUMP, {"right": [9, 0, 0]}, "do not form trees"),
        (STUMP, {"feature": [1, -1, -1]}, "does not exist"),
        (STUMP, {"threshold": [0.1, 0, 0]}, "must be float32"),
        (BUMP, {"gamma": -1}, "positive"),
        (BUMP, {"weights": [[np.nan]]}, "NaN"),
        (BUMP, {"bias": [0, 0]}, "shape"),
        (LINE.layers[0], {"activation": "softmax"}, "activation"),
        (LINE, {"layers": ()}, "one or more"),
        (Model.of(LINE), {"input_map": Affine.identity(2)}, "must take 2"),
        (Model.of(LINE), {"selection": Selection.everything(2)}, "the selection must give"),
        (Model.of(LINE), {"classes": Classes((1, 2, 3))}, "classes do not match"),
        (Selection.everything(2), {"source": [0, 2]}, "does not exist"),
        (Classes((0, 1)), {"link": "probit"}, "softmax or shares"),
    ],
)
def test_an_unsound_part_cannot_be_made(part, change, problem):
    with pytest.raises(CodegenError, match=problem):
        replace(part, **change)


@given(examples | classifiers)
def test_storing_loses_nothing(example):
    structure, arrays = to_stored(example.model)
    np.savez(file := io.BytesIO(), **arrays)
    file.seek(0)
    loaded = from_stored(json.loads(json.dumps(structure)), np.load(file))
    assert loaded.predict(example.X).tobytes() == example.model.predict(example.X).tobytes()


def test_the_stored_form_stays_readable():
    """Users' files have these names for good."""
    one, zero, square = {"array": "one"}, {"array": "zero"}, {"array": "square"}
    layer = {"kind": "layer", "weights": square, "bias": zero, "activation": "relu"}
    gate = {"kind": "kernel_expansion", "centres": square, "weights": square}
    gate |= {"bias": zero, "gamma": one}
    trees = {"kind": "tree_ensemble", "roots": zero, "feature": {"array": "leaf"}, "n_inputs": 1}
    trees |= {"threshold": zero, "left": zero, "right": zero, "value": square, "bias": one}
    gated = {"kind": "gated", "term": {"kind": "network", "layers": [layer]}, "gate": gate}
    same = {"kind": "affine", "weights": one, "bias": zero}
    structure = {"kind": "model", "input_map": same, "terms": [gated, trees], "output_map": same}
    arrays = {
        "one": np.ones(1),
        "zero": np.zeros(1),
        "square": np.ones((1, 1)),
        "leaf": -np.ones(1),
    }
    model = from_stored(structure, arrays)
    assert model.predict([[2]])[0, 0] == pytest.approx(2 / math.e + 2)
    assert to_stored(model)[0].keys() == structure.keys()  # or its hash would change


@pytest.mark.parametrize(
    "damage",
    [
        lambda structure, arrays: arrays.popitem(),
        lambda structure, arrays: arrays.update({"model.terms.0.left": np.array(["a"] * 3)}),
        lambda structure, arrays: structure.pop("terms"),
        lambda structure, arrays: structure.update(terms=7),
        lambda structure, arrays: structure.update(input_map=None),
        lambda structure, arrays: structure.update(kind=[]),
        lambda structure, arrays: structure.update(novelty=1),
        lambda structure, arrays: structure["terms"][0].update(kind="spline"),
        lambda structure, arrays: structure["terms"][0].update(n_inputs="1"),
    ],
)
def test_a_damaged_model_is_refused(damage):
    structure, arrays = to_stored(Model.of(STUMP))
    damage(structure, arrays)
    with pytest.raises(CodegenError):
        from_stored(structure, arrays)
