"""Random models: `c` and `python` give the same bits everywhere, and all four are in budget."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import Phase, given, settings

from solekit_codegen import TARGETS, Model, build_module
from solekit_codegen.description import Layer, Network
from tests.codegen.random_models import (
    Example,
    classifiers,
    examples,
    random_classifier,
    random_example,
)
from tests.codegen.running import (
    assert_same_bits,
    awkward_rows,
    exported,
    in_micropython,
    reference,
)

UNSHRUNK = settings(phases=[Phase.generate])  # a smaller seed is no simpler a model


@settings(UNSHRUNK, max_examples=55)
@given(examples | classifiers)
def test_python_is_the_measured_arithmetic(example):
    model, X, max_error = example
    rows = awkward_rows(X, count=6)
    with TemporaryDirectory() as folder:
        report, predicted = exported(model, X, Path(folder), "python", rows, max_error=max_error)
    assert_same_bits(predicted, reference(example, rows))
    assert (np.abs(predicted - model.predict(rows))[:6] <= report.budget).all()


@settings(UNSHRUNK, max_examples=12)
@given(examples)
def test_the_m2cgen_back_ends_are_within_budget(example):
    model, X, max_error = example
    for backend in ("m2cgen-c", "m2cgen-python"):
        with TemporaryDirectory() as folder:
            report, predicted = exported(
                model, X, Path(folder), backend, X[:9], max_error=max_error
            )
        assert (np.abs(predicted - model.predict(X[:9])) <= report.budget).all()


@pytest.mark.parametrize("target", [name for name, each in TARGETS.items() if each.zig_target])
@settings(UNSHRUNK, max_examples=8)
@given(examples)
def test_c_on_an_emulated_processor(target, example):
    model, X, max_error = example
    rows = awkward_rows(X, count=20)
    with TemporaryDirectory() as folder:
        _, predicted = exported(model, X, Path(folder), "c", rows, target, max_error=max_error)
    assert_same_bits(predicted, reference(example, rows))


@pytest.mark.parametrize(
    ("interpreter", "architecture", "seeds"),
    [
        ("micropython", "x64", range(12)),
        pytest.param("micropython_x86", "x86", range(12, 32), marks=pytest.mark.full),
        pytest.param("micropython_arm", "armv6m", range(32, 57), marks=pytest.mark.full),
        pytest.param("micropython_arm", "armv7emsp", range(57, 77), marks=pytest.mark.full),
    ],
)
def test_both_inside_micropython(interpreter, architecture, seeds, request, tmp_path):
    command, jobs, expected = request.getfixturevalue(interpreter), {}, {}
    drawn = [*map(random_example, seeds), *map(random_classifier, seeds[:3])]
    for number, example in enumerate(drawn):
        model, X, max_error = example
        rows = awkward_rows(X)
        wanted = reference(example, rows)
        for backend in ("c", "python"):
            module, _ = build_module(model, X, backend, architecture, max_error=max_error)
            jobs[f"{backend}{number}"] = module, rows, model.n_outputs
            expected[f"{backend}{number}"] = wanted
    for name, predicted in in_micropython(command, tmp_path, jobs).items():
        assert_same_bits(predicted, expected[name])


@pytest.mark.parametrize("target", ["cortex-m0plus", "cortex-m4f"])
def test_inputs_round_alike_at_every_tie_and_at_the_ends_of_their_range(target, tmp_path):
    network = Network((Layer([[1.0]], [0.0], "relu"), Layer([[1.0]], [0.0])))
    example = Example(Model.of(network), np.array([[9000.0], [25000.0]]), None)
    ends = np.concatenate([np.arange(-15771, -15765, 0.25), np.arange(49764, 49770, 0.25)])
    ties = np.concatenate([ends, np.arange(-2, 40, 0.5)]).astype(np.float32)
    rows = np.concatenate([ties, np.nextafter(ties, 1e9), np.nextafter(ties, -1e9)])[:, None]
    _, predicted = exported(*example[:2], tmp_path, "c", rows, target)
    assert 0 < np.isnan(predicted).sum() < 3 * ends.size
    assert_same_bits(predicted, reference(example, rows))
