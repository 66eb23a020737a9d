"""The `m2cgen-c` and `m2cgen-python` back ends: floating-point source, written by m2cgen."""

import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
from m2cgen import ast
from m2cgen.interpreters import CInterpreter, PythonInterpreter
from m2cgen.interpreters.interpreter import ImperativeToCodeInterpreter

from solekit_codegen.backends.expressions import Listing, Name, Routine, Single
from solekit_codegen.backends.rendering import render
from solekit_codegen.backends.source import Source
from solekit_codegen.budget import Budget
from solekit_codegen.description import Function, KernelExpansion, Model, TreeEnsemble
from solekit_codegen.errors import CodegenError

MAX_NUMBERS = 200_000  # each is an instruction or more: several megabytes of code
MAX_TREE_DEPTH = 90  # Python allows 100 levels of indentation
_MEASURED_NUMBERS = 5_000_000  # rows times numbers; the error is measured by running the source


class _Statements(ImperativeToCodeInterpreter):
    """Teaches an interpreter assignments, which m2cgen's expressions lack."""

    single: str

    def body(self, routine: Routine) -> str:
        self._cg.reset_state()
        for target, value in routine.assignments:
            self._cg.add_var_assignment(target.text, self._do_interpret(value), 1)
        return self._cg.finalize_and_get_generated_code().rstrip()

    def interpret_name(self, expr: Name, **_: Any) -> str:
        return expr.text

    def interpret_single(self, expr: Single, **_: Any) -> str:
        return self.single.format(self._do_interpret(expr.expr))

    def interpret_num_val(self, expr: ast.NumVal, **_: Any) -> str:
        return repr(float(expr.value))  # m2cgen would write 1e-300 out in full


class _C(_Statements, CInterpreter):
    single = "(double)(float){}"


class _Python(_Statements, PythonInterpreter):
    single = 'array("f", [{}])[0]'


def write_floating(
    model: Model, budget: Budget, backend: str, name: str, *, single_precision: bool
) -> Source:
    """`single_precision` says that the Python will run on a board, whose floats are float32."""
    _refuse_oversized(model, backend)
    listing = Listing(model)
    context = {"backend": backend, "name": name, "model": model, "listing": listing}
    context["picks"] = _picks(model)
    python = _Python()
    bodies = [python.body(routine) for routine in listing.routines]

    def python_source(errors: np.ndarray) -> str:
        return render(
            "m2cgen/model.py.jinja", bodies=bodies, writer=python, errors=errors, **context
        )

    # The C is the same arithmetic in doubles, so the Python measures it too.
    sample = budget.thinned(max(50, _MEASURED_NUMBERS // sum(map(_numbers_read, model.functions))))
    single = single_precision and backend == "m2cgen-python"
    predicted = _run(python_source(budget.allowed), sample, np.float32 if single else float)
    errors = sample.errors(predicted)
    if backend == "m2cgen-python":
        files = {".py": python_source(errors)}
        return Source(files, errors, 20 * listing.n_values)
    c = _C()
    bodies = [c.body(routine) for routine in listing.routines]
    files = {
        ".c": render("m2cgen/model.c.jinja", bodies=bodies, writer=c, **context),
        ".h": render("header.h.jinja", errors=errors, **context),
    }
    return Source(files, errors, 8 * (listing.n_values + model.n_picks))


def _picks(model: Model) -> list[tuple[int, float | None, float | None, int]]:
    """For each value that the listing reads: its input, stand-in, marker, and whether it flags."""
    if not (selection := model.selection):
        return []
    stand_ins, markers = (
        [None if math.isnan(value) else value for value in values.tolist()]
        for values in (selection.stand_in, selection.marker)
    )
    sources, flags = selection.source.tolist(), selection.flags.tolist()
    return list(zip(sources, stand_ins, markers, flags, strict=True))


def _run(source: str, budget: Budget, number: Callable[[Any], Any]) -> np.ndarray:
    """Run generated Python with floats of type `number`. Literals take the type that they meet."""
    module: dict[str, Any] = {}
    exec(compile(source, "model.py", "exec"), module)
    module["math"] = SimpleNamespace(exp=lambda x: number(math.exp(x)), isfinite=math.isfinite)
    module["array"] = lambda _, values: [number(np.float32(value)) for value in values]
    module["_ZERO"] = number(0)
    predicted = np.empty(budget.expected.shape, np.float32)
    with np.errstate(all="ignore"):
        for x, y in zip(budget.rows, predicted, strict=True):
            module["predict"](x, y)
    return predicted


def _refuse_oversized(model: Model, backend: str) -> None:
    if (numbers := sum(map(_numbers, model.functions))) > MAX_NUMBERS:
        problem = f"has {numbers:,} numbers, and {backend} takes {MAX_NUMBERS:,}"
    elif (depth := max(map(_depth, model.functions))) > MAX_TREE_DEPTH:
        problem = f"has a tree of depth {depth}, and {backend} takes {MAX_TREE_DEPTH}"
    else:
        return
    raise CodegenError(f"The model {problem}. Use the c or python back end, or a smaller model.")


def _numbers(function: Function) -> int:
    """About how many constants the source will have."""
    if isinstance(function, TreeEnsemble):
        return function.value.size
    if isinstance(function, KernelExpansion):
        return function.centres.size + function.weights.size
    return sum(layer.weights.size + layer.bias.size for layer in function.layers)


def _numbers_read(function: Function) -> int:
    """How many of them one prediction reads."""
    if isinstance(function, TreeEnsemble):
        return function.width * function.n_outputs * (_depth(function) + 1)
    return _numbers(function)


def _depth(function: Function) -> int:
    return sum(1 for _ in function.levels()) - 1 if isinstance(function, TreeEnsemble) else 0
