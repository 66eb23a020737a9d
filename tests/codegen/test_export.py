"""`export` as its caller meets it: files, the report, and refusals."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from solekit_codegen import TARGETS, CodegenError, Model, build_module, export
from solekit_codegen.description import KernelExpansion
from solekit_codegen.toolchain.emulator import emulate
from solekit_codegen.toolchain.mpy import python_module
from solekit_codegen.toolchain.zig import BASE_ADDRESS, Image
from tests.codegen.estimators import fitted, predictions, rows
from tests.codegen.running import exported


@pytest.mark.parametrize("target", TARGETS)
def test_the_report_for_each_target(target, tmp_path):
    estimator, X = fitted("mlp-relu")
    report = export(estimator, X, tmp_path, target=target, name="angle")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["angle.c", "angle.h"]
    assert "void angle_predict(const float *x, float *y);" in (tmp_path / "angle.h").read_text()
    weights = 5 * 9 + 9
    assert 2 * weights < report.bytes < 2000
    assert report.ram_bytes < 300
    assert (
        report.instructions is None if target == "xtensa" else weights < report.instructions < 900
    )


def test_the_emulator_counts_instructions_and_stack():
    # push {r4, lr}; movs r2, #100; 1: subs r2, #1; bne 1b; ldr r0, [r0]; str r0, [r1]; pop {r4, pc}
    code = np.array([0xB510, 0x2264, 0x3A01, 0xD1FD, 0x6800, 0x6008, 0xBD10], "<u2").tobytes()
    run = emulate(Image(code, BASE_ADDRESS | 1), TARGETS["cortex-m0plus"], np.array([[2.5]] * 3), 1)
    assert (run.instructions, run.stack_bytes, run.outputs[2, 0]) == (205, 8, 2.5)


def test_two_dozen_centres_on_ten_inputs_are_small_and_quick(tmp_path):
    random = np.random.default_rng(0)
    X = random.normal(size=(500, 10))
    model = Model.of(KernelExpansion(X[:24], random.normal(size=(24, 1)), [0], gamma=0.1))
    report = export(model, X, tmp_path)
    assert report.bytes <= 4096
    assert report.instructions <= 3000


@pytest.mark.parametrize("backend", ["python", "m2cgen-python"])
def test_the_reported_size_is_that_of_the_compiled_file(backend, tmp_path):
    report = export(*fitted("tree"), tmp_path, backend)
    compiled = python_module((tmp_path / "model.py").read_text(), TARGETS["cortex-m0plus"])
    assert report.bytes == pytest.approx(len(compiled), rel=0.02)


def test_the_same_model_gives_the_same_files(tmp_path):
    for folder in "ab":
        export(*fitted("svr-pca"), tmp_path / folder, "python")
    assert (tmp_path / "a/model.py").read_bytes() == (tmp_path / "b/model.py").read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"backend": "rust"}, "no back end 'rust'.*m2cgen-c"),
        ({"target": "pic"}, "no target 'pic'.*cortex-m4f"),
        ({"name": "a; b"}, "must be a letter"),
        ({"name": "math"}, "is taken"),
        ({"inputs": np.zeros((9, 4))}, r"\(9, 4\).*5 values"),
        ({"inputs": np.zeros((0, 5))}, "two or more rows"),
        ({"inputs": [["a"] * 5] * 2}, "table of numbers"),
        ({"inputs": [[0] * 5, [0, 0, np.nan, 0, 0]]}, "Row 1, column 2"),
        ({"max_error": 0}, "positive number"),
        ({"max_error": [1, 2]}, "one for each"),
        ({"max_bytes": 1000}, r"1,000 are allowed.*\d+% of its"),
        ({"backend": "m2cgen-python", "max_bytes": 7000}, "c and python back ends would fit"),
        ({"estimator": "model.pkl"}, "str cannot be compiled"),
    ],
)
def test_a_refusal_names_the_cause_and_writes_nothing(change, message, tmp_path):
    estimator, X = fitted("svr")
    with pytest.raises(CodegenError, match=message):
        export(**{"estimator": estimator, "inputs": X, "directory": tmp_path / "out", **change})
    assert not list(tmp_path.iterdir())


def test_a_file_in_the_directorys_place(tmp_path):
    (tmp_path / "out").write_text("mine")
    with pytest.raises(CodegenError, match="Cannot write to"):
        export(*fitted("linear"), tmp_path / "out", "python")
    assert (tmp_path / "out").read_text() == "mine"


def test_a_data_frames_columns_must_be_in_the_fitted_order(tmp_path):
    X, y = rows()
    frame = pd.DataFrame(X, columns=list("abcde"))
    estimator = Ridge().fit(frame, y[:, 0])
    assert export(estimator, frame, tmp_path, "python").max_error < 1e-3
    with pytest.raises(CodegenError, match="a, b, c, d, e"):
        export(estimator, frame[list("edcba")], tmp_path, "python")


def test_m2cgen_takes_thousands_of_support_vectors(tmp_path):
    X = np.random.default_rng(0).normal(size=(2200, 1))
    estimator = SVR(epsilon=0).fit(X, np.random.default_rng(1).normal(size=len(X)))
    report, predicted = exported(estimator, X[:50], tmp_path, "m2cgen-python", X[:5])
    assert np.abs(predicted - predictions(estimator, X[:5])).max() <= report.budget[0]


def test_a_large_m2cgen_python_is_exported_but_is_no_module(tmp_path):
    X = np.random.default_rng(0).normal(size=(1200, 10))
    model = Model.of(KernelExpansion(X, X[:, :1] + 1, [0], gamma=0.1))
    assert export(model, X[:9], tmp_path, "m2cgen-python", "x64").bytes > 256_000
    with pytest.raises(CodegenError, match="a module can have 256,000"):
        build_module(model, X[:9], "m2cgen-python", "x64")


def test_only_the_tuned_back_ends_take_a_very_deep_tree(tmp_path):
    X = np.arange(120.0)[:, None]
    tree = DecisionTreeRegressor().fit(X, np.arange(120) % 2)
    with pytest.raises(CodegenError, match=r"depth 119.*c or python"):
        export(tree, X, tmp_path, "m2cgen-c")
    _, predicted = exported(tree, X, tmp_path, "python", X)
    assert predicted[:, 0] == pytest.approx(np.arange(120) % 2, abs=1e-3)
