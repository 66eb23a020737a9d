"""solekit's modules and m2cgen's Python, timed inside MicroPython on this machine."""

import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import m2cgen
import numpy as np
from compiler_cases import Case
from m2cgen import ast
from m2cgen.assemblers import utils
from m2cgen.interpreters import PythonInterpreter

from solekit_codegen import ARCHITECTURES, build_module
from solekit_codegen.toolchain.mpy import python_module
from solekit_sim.board.interpreter import find_micropython

ROWS = 64
PROCESSES = 4  # in some, the same viper code is five times slower throughout

# The contestants take turns in short rounds, and each one's best counts.
# The time of the loop itself is left in.
TIMING = """
import gc, json, time
from array import array

rows = [array("f", row) for row in {rows!r}]
y = array("f", [0] * {n_outputs})
functions = {{name: __import__(name).predict for name in ("peer", "python", "c")}}

def microseconds(predict, y, repeats):
    start = time.ticks_us()
    for _ in range(repeats):
        for x in rows:
            predict(x, y)
    return time.ticks_diff(time.ticks_us(), start) / repeats / len(rows)

def allocated(predict, x, y):
    gc.collect()
    gc.disable()
    before = gc.mem_alloc()
    predict(x, y)
    after = gc.mem_alloc()
    gc.enable()
    return after - before

repeats = {{name: 1 + int(5 / microseconds(f, y, 1)) for name, f in functions.items()}}
times = {{name: [] for name in functions}}
for _ in range(15):
    for name, f in functions.items():
        times[name].append(microseconds(f, y, repeats[name]))
results = {{name: [min(times[name]), allocated(f, rows[0], y)] for name, f in functions.items()}}
print(json.dumps(results))
"""


def time_in_micropython(case: Case) -> dict[str, tuple[float, int]]:
    """Microseconds, and bytes allocated, a prediction: for "peer", "python" and "c"."""
    rows = case.X[np.linspace(0, len(case.X) - 1, ROWS, dtype=int)]
    script = TIMING.format(rows=rows.tolist(), n_outputs=case.expected.shape[1])
    with TemporaryDirectory() as folder:
        Path(folder, "peer.mpy").write_bytes(python_module(_peer(case), ARCHITECTURES["x64"]))
        for backend in ("python", "c"):
            module, _ = build_module(case.estimator, case.X, backend, "x64")
            Path(folder, f"{backend}.mpy").write_bytes(module)
        Path(folder, "timing.py").write_text(script)
        # A Pico's heap would not hold the larger peers.
        command = [find_micropython(), "-X", "heapsize=2M", "timing.py"]
        runs = [json.loads(subprocess.check_output(command, cwd=folder)) for _ in range(PROCESSES)]
    return {name: min(run[name] for run in runs) for name in runs[0]}


def _peer(case: Case) -> str:
    """m2cgen's own output. It has no MLP, so for those its interpreter is given the expressions."""
    if case.family != "mlp":
        return f"{m2cgen.export_to_python(case.estimator)}\ndef predict(x, y):\n    y[0] = score(x)"
    values = [ast.FeatureRef(i) for i in range(case.X.shape[1])]

    def layer(values: list, number: int) -> list:
        weights, biases = case.estimator.coefs_[number], case.estimator.intercepts_[number]
        return [
            utils.apply_op_to_expressions(
                ast.BinNumOpType.ADD,
                ast.NumVal(bias),
                *(utils.mul(v, ast.NumVal(w)) for v, w in zip(values, column, strict=True)),
                to_reuse=number == 0,
            )
            for column, bias in zip(weights.T, biases, strict=True)
        ]

    zero = ast.NumVal(0)
    if case.estimator.activation == "relu":
        hidden = [ast.IfExpr(utils.gt(s, zero), s, zero) for s in layer(values, 0)]
    else:
        hidden = [ast.SigmoidExpr(s) for s in layer(values, 0)]
    outputs = layer([ast.IdExpr(unit, to_reuse=True) for unit in hidden], 1)
    code = PythonInterpreter().interpret(ast.VectorVal(outputs))
    targets = "".join(f"y[{i}], " for i in range(len(outputs)))
    return f"{code}\ndef predict(x, y):\n    {targets}= score(x)"
