"""Running generated code: under CPython, inside MicroPython, and on emulated processors."""

import runpy
import subprocess

import numpy as np

from solekit_codegen import TARGETS, export
from solekit_codegen.budget import make_budget
from solekit_codegen.integer.widths import quantise
from solekit_codegen.toolchain import zig
from solekit_codegen.toolchain.emulator import emulate

# Every module stays loaded, so each one is also run beside the others.
REPLAY = """
import micropython
from array import array

for name, n_inputs, n_outputs in {jobs!r}:
    predict = __import__(name).predict
    x, y = array("f", [0] * n_inputs), array("f", [0] * n_outputs)
    with open(name + ".x", "rb") as rows, open(name + ".y", "wb") as results:
        while rows.readinto(x):
            if {heap_locked}:
                micropython.heap_lock()
            predict(x, y)
            if {heap_locked}:
                micropython.heap_unlock()
            results.write(y)
"""


def in_micropython(command, folder, jobs, *, heap_locked=False):
    """`jobs` maps a module's name to its file's bytes, its rows and its number of outputs."""
    for name, (module, X, _) in jobs.items():
        (folder / f"{name}.mpy").write_bytes(module)
        X.astype(np.float32).tofile(folder / f"{name}.x")
    listed = [(name, X.shape[1], n_outputs) for name, (_, X, n_outputs) in jobs.items()]
    run_script(command, folder, REPLAY.format(jobs=listed, heap_locked=heap_locked))
    return {
        name: np.fromfile(folder / f"{name}.y", np.float32).reshape(-1, n_outputs)
        for name, _, n_outputs in listed
    }


def run_script(command, folder, script):
    (folder / "script.py").write_text(script)
    command = [*command, "-X", "heapsize=32M", "script.py"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def in_cpython(path, X, n_outputs):
    predict = runpy.run_path(str(path))["predict"]
    results = [[0.0] * n_outputs for _ in X]
    for x, y in zip(X.tolist(), results, strict=True):
        predict(x, y)
    with np.errstate(over="ignore"):  # an answer beyond float32 is infinite on a board too
        return np.array(results, np.float32)


def in_emulator(folder, target, X, n_outputs):
    files = {name: (folder / name).read_text() for name in ("model.c", "model.h")}
    image = zig.build_image(files, TARGETS[target], "model_predict")
    return emulate(image, TARGETS[target], X, n_outputs).outputs


def awkward_rows(X, count=60, seed=0):
    """Rows like `X`, ever farther out, and with every kind of special float in them."""
    random = np.random.default_rng(seed)
    rows = X[random.integers(len(X), size=count)]
    stretch = np.geomspace(1, 300, count)[:, None] ** random.random(rows.shape)
    far = X.mean(axis=0) + (rows - X.mean(axis=0)) * stretch
    specials = [np.nan, np.inf, -np.inf, 3.4e38, -3.4e38, 1e9, -65536, 0.0, -0.0, 1e-44, -1e-38]
    special = X[: len(specials)].copy()
    special[np.arange(len(specials)), random.integers(X.shape[1], size=len(specials))] = specials
    with np.errstate(over="ignore"):
        return np.vstack([rows, far, special]).astype(np.float32).astype(float)


def reference(example, rows):
    """The arithmetic by which the error is measured."""
    program, _ = quantise(example.model, make_budget(*example))
    return program.predict(rows)


def assert_same_bits(actual, expected):
    np.testing.assert_array_equal(actual, expected)  # says more when it fails
    finite = np.isfinite(expected)
    assert actual[finite].tobytes() == expected[finite].tobytes()


def exported(estimator, X, folder, backend, rows, target="x64", **options):
    """Export as a user does, and give the report and what the files predict for `rows`."""
    report = export(estimator, X, folder, backend, target, emulate=False, **options)
    if backend.endswith("python"):
        return report, in_cpython(folder / "model.py", rows, len(report.errors))
    return report, in_emulator(folder, target, rows, len(report.errors))
