"""Modules as a MicroPython program meets them."""

import numpy as np
import pytest

from solekit_codegen import BACKENDS, CodegenError, build_module, export, tuned_size_bytes
from solekit_codegen.backends.tuned_python import _pack
from tests.codegen.estimators import CASES, fitted, predictions
from tests.codegen.running import in_micropython, run_script

INTERPRETERS = [
    ("micropython", "x64"),
    pytest.param("micropython_arm", "armv6m", marks=pytest.mark.full),
]
PREAMBLE = """
import gc, micropython
from array import array
from model import predict
row = {row}
x, y = array("f", row), array("f", [0, 0])
"""


def script_output(command, folder, X, script):
    return run_script(command, folder, PREAMBLE.format(row=X[0].tolist()) + script)


@pytest.mark.parametrize(("interpreter", "architecture"), INTERPRETERS)
def test_every_back_end_loads_beside_the_others(interpreter, architecture, request, tmp_path):
    command, jobs, wanted = request.getfixturevalue(interpreter), {}, {}
    for name in ("svr", "forest-3", "mlp-tanh"):
        estimator, X = fitted(name)
        for backend in BACKENDS:
            module, report = build_module(estimator, X, backend, architecture)
            module_name = f"{name}_{backend}".replace("-", "_")
            jobs[module_name] = module, X, len(report.errors)
            wanted[module_name] = predictions(estimator, X), report.budget
    for name, predicted in in_micropython(command, tmp_path, jobs).items():
        expected, budget = wanted[name]
        assert (np.abs(predicted - expected) <= budget).all(), name


@pytest.mark.parametrize(("interpreter", "architecture"), INTERPRETERS)
@pytest.mark.parametrize("backend", ["c", "python"])
@pytest.mark.parametrize("name", ["mlp-relu-deep", "svr-unscaled", "xgb-pca"])
def test_nothing_is_allocated(name, backend, interpreter, architecture, request, tmp_path):
    estimator, X = fitted(name)
    (tmp_path / "model.mpy").write_bytes(build_module(estimator, X, backend, architecture)[0])
    script = "micropython.heap_lock()\npredict(x, y)\nmicropython.heap_unlock()\nprint(y[0])"
    printed = script_output(request.getfixturevalue(interpreter), tmp_path, X, script)
    assert float(printed) == pytest.approx(predictions(estimator, X[:1])[0, 0], abs=0.03)


@pytest.mark.parametrize("backend", ["python", "m2cgen-python"])
def test_the_source_runs_as_it_is_and_takes_any_sequence(backend, micropython, tmp_path):
    estimator, X = fitted("mlp-relu-deep")
    report = export(estimator, X, tmp_path, backend)
    script = """
for x, y in (x, y), (row, [0, 0]), (tuple(row), array("d", [0, 0])), (array("d", row), [0, 0]):
    predict(x, y)
    print(*y)
"""
    printed = np.loadtxt(script_output(micropython, tmp_path, X, script).splitlines())
    assert (np.abs(printed - predictions(estimator, X[:1])) <= report.budget).all()


@pytest.mark.parametrize("backend", ["python", "m2cgen-python"])
def test_an_array_of_integers_is_never_taken_for_floats(backend, micropython, tmp_path):
    estimator, X = fitted("forest-3")
    report = export(estimator, X, tmp_path, backend)
    row = [1, 900, 0, 0, 2]
    script = f"""
y = array("f", [0] * 3)
for x in [array(kind, {row}) for kind in "fiIhld"] + [memoryview(array("i", {row}))]:
    predict(x, y)
    print(*y)
    assert list(x) == {row}
try:
    predict(x, array("i", [0] * 3))
except TypeError:
    print(*y)
"""
    printed = np.loadtxt(script_output(micropython, tmp_path, X, script).splitlines())
    assert len(printed) == 8
    assert (np.abs(printed - predictions(estimator, np.array([row]))) <= report.budget).all()


@pytest.mark.parametrize("backend", BACKENDS)
def test_a_row_of_the_wrong_length_raises(backend, micropython, tmp_path):
    estimator, X = fitted("mlp-relu-deep")
    (tmp_path / "model.mpy").write_bytes(build_module(estimator, X, backend, "x64")[0])
    script = """
for wrong in x[:4], x + x:
    try:
        predict(wrong, y)
    except ValueError as error:
        print(error)
"""
    assert script_output(micropython, tmp_path, X, script).count(" 5 ") == 2


def test_a_native_module_takes_only_float_arrays_with_room(micropython, tmp_path):
    estimator, X = fitted("mlp-relu-deep")
    (tmp_path / "model.mpy").write_bytes(build_module(estimator, X, "c", "x64")[0])
    script = """
for arguments in (row, y), (array("i", range(5)), y), (x, y[:1]), (x, bytes(8)), (x,):
    try:
        predict(*arguments)
    except ValueError as error:
        print(error)
"""
    printed = script_output(micropython, tmp_path, X, script)
    assert printed.splitlines() == ["predict takes arrays of 5 floats and 2 floats"] * 5


@pytest.mark.full
@pytest.mark.parametrize("name", ["svr", "tree", "mlp-relu-deep"])
def test_the_reported_ram_is_close_to_a_32_bit_heaps(name, micropython_x86, tmp_path):
    """Only for bytecode: on a PC, machine code is kept outside the heap."""
    module, report = build_module(*fitted(name), "m2cgen-python", "x86")
    (tmp_path / "model.mpy").write_bytes(module)
    script = """
import gc
gc.collect()
before = gc.mem_alloc()
import model
gc.collect()
print(gc.mem_alloc() - before)
"""
    taken = int(run_script(micropython_x86, tmp_path, script))
    assert taken <= report.ram_bytes <= 1.3 * taken + 2000


@pytest.mark.parametrize("name", [*CASES, "votes-2", "logistic-2", "lgbm-zero-is-missing-gaps"])
def test_the_estimated_size_is_a_little_more_than_the_real_one(name):
    estimator, X = fitted(name)
    boards = ("armv6m", "rv32imc", "xtensawin")
    largest = max(len(build_module(estimator, X, "python", each)[0]) for each in boards)
    assert largest <= tuned_size_bytes(estimator, X) <= largest + 2500
    assert tuned_size_bytes(estimator) <= tuned_size_bytes(estimator, X) + 200


@pytest.mark.parametrize("architecture", ["armv7m", "armv7emdp", "rv32imc"])
def test_a_native_module_names_its_architecture_as_mpy_cross_does(architecture):
    native, viper = (
        build_module(*fitted("svr"), each, architecture)[0] for each in ("c", "python")
    )
    assert native[:4] == viper[:4]


def test_c_for_xtensa_is_refused():
    with pytest.raises(CodegenError, match=r"xtensawin.*python back end"):
        build_module(*fitted("svr"), "c", "xtensawin")


def test_a_tables_padding_holds_nothing_from_stray_memory():
    """Or the same model would give another module each time."""
    record = np.dtype([("weight", "<u2"), ("bias", "<u4")], align=True)
    for _ in range(20):
        litter = [np.full(8 * 30, 0xAA, np.uint8) for _ in range(10)]
        table = litter.pop().view(record)
        del litter
        _pack(table, packed := bytearray())
        assert packed == b"\xaa\xaa\0\0\xaa\xaa\xaa\xaa" * 30
