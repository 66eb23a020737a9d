"""The compiler's entry points: source files, a MicroPython module, or only a size."""

import keyword
import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.backends import generate
from solekit_codegen.backends.source import Source
from solekit_codegen.budget import Budget, make_budget
from solekit_codegen.costs import Cost, estimated_flash_bytes, linked_cost, module_cost, python_cost
from solekit_codegen.description import Label, Model
from solekit_codegen.errors import CodegenError
from solekit_codegen.files import refuse_to_replace_others, write_files
from solekit_codegen.integer.widths import narrowest_chains, quantise
from solekit_codegen.readers import describe
from solekit_codegen.rows import read_on
from solekit_codegen.toolchain.targets import ARCHITECTURES, AVR, TARGETS, look_up

MAX_BYTECODE_BYTES = 256_000  # more than a Pico's heap; beyond it, mpy-cross takes minutes
_TAKEN_NAMES = ("array", "math", "stdint", "sys", "uctypes")  # the generated code imports these
_tiny_is_zero = np.errstate(under="ignore")  # importing emlearn makes numpy raise instead


@dataclass(frozen=True)
class Report:
    """What generated code costs, and how far it is from the model."""

    backend: str
    target: str
    bytes: int  # of flash: code and tables, with any library routines that they call
    ram_bytes: int  # for C, the stack; for a MicroPython module, the heap that it takes
    instructions: int | None  # a prediction, emulated; None for Python, Xtensa and AVR
    max_error: float  # the largest of `errors`
    errors: tuple[float, ...]  # the largest in each output, on the rows given
    budget: tuple[float, ...]  # what each was allowed to be
    classes: tuple[Label, ...] = ()  # a classifier's labels, in the order of its outputs


@_tiny_is_zero
def export(
    estimator: Any,
    inputs: ArrayLike,
    directory: str | PathLike[str],
    backend: str = "c",
    target: str = "cortex-m0plus",
    *,
    name: str = "model",
    max_error: ArrayLike | None = None,
    max_bytes: int | None = None,
    emulate: bool = True,
    force: bool = False,
) -> Report:
    """Write a fitted estimator, or a `Model`, as `name.c` and `name.h`, or as `name.py`.

    `inputs` are typical rows, from which ranges and the error are measured. `max_error` is in the
    outputs' units, one number or one for each; by default, 0.5% of each output's standard
    deviation, or 0.005 in a classifier's probabilities. If the code would be over that, or over
    `max_bytes`, nothing is written. Only `force` replaces a file that solekit did not generate.
    """
    processor = look_up(target, TARGETS | {"avr": AVR}, "target")
    if processor is AVR and backend != "c":
        raise CodegenError("An AVR has no doubles and no MicroPython. Use the c back end.")
    _check_name(name)
    model, budget = _read(estimator, inputs, max_error)
    source = generate(model, budget, backend, processor, name=name, for_cpython_too=True)
    if not force:
        refuse_to_replace_others(source.named(name), Path(directory))
    if ".py" in source.files:
        cost = python_cost(source, processor)
    else:
        cost = linked_cost(source, name, processor, budget, emulated=emulate)
    if max_bytes is not None and cost.flash_bytes > max_bytes:
        raise CodegenError(
            f"With the {backend} back end the model takes {cost.flash_bytes:,} bytes, and "
            f"{max_bytes:,} are allowed. {_what_would_fit(model, budget, backend, cost, max_bytes)}"
        )
    write_files(source.named(name), Path(directory))
    return _report(backend, target, cost, source, budget, model)


@_tiny_is_zero
def build_module(
    estimator: Any,
    inputs: ArrayLike,
    backend: str = "c",
    architecture: str = "armv6m",
    *,
    max_error: ArrayLike | None = None,
) -> tuple[bytes, Report]:
    """A `.mpy` file that stock MicroPython imports under any name, and that has `predict(x, y)`.

    A classifier's has `classify(x)` and `CLASSES` too.
    """
    from solekit_codegen.toolchain.mpy import native_module, python_module

    processor = look_up(architecture, ARCHITECTURES, "architecture")
    if backend in ("c", "m2cgen-c") and not processor.zig_target:
        raise CodegenError(
            f"There is no C compiler here for {architecture}. Use the python back end."
        )
    model, budget = _read(estimator, inputs, max_error)
    source = generate(model, budget, backend, processor)
    if ".c" in source.files:
        module = native_module(source.named("model"), processor, _labels(model))
    else:
        size = python_cost(source, processor).flash_bytes if backend == "m2cgen-python" else 0
        if size > MAX_BYTECODE_BYTES:
            raise CodegenError(
                f"With the {backend} back end the model takes {size:,} bytes, and a module can "
                f"have {MAX_BYTECODE_BYTES:,}. Use the c or python back end."
            )
        module = python_module(source.files[".py"], processor)
    return module, _report(
        backend, architecture, module_cost(len(module), source), source, budget, model
    )


@_tiny_is_zero
def tuned_size_bytes(
    estimator: Any, inputs: ArrayLike | None = None, *, max_error: ArrayLike | None = None
) -> int:
    """A little more than the `c` or `python` back end will take on any board. Compiles nothing.

    Without `inputs` no error is measured, and 16-bit words are taken to be enough.
    """
    if inputs is None:
        model = describe(estimator)
        return estimated_flash_bytes(model, narrowest_chains(model))
    program, _ = quantise(*_read(estimator, inputs, max_error))
    return estimated_flash_bytes(program.model, program.chains)


def _read(estimator: Any, inputs: ArrayLike, max_error: ArrayLike | None) -> tuple[Model, Budget]:
    model, rows = read_on(estimator, inputs)
    return model, make_budget(model, rows, max_error)


def _what_would_fit(model: Model, budget: Budget, backend: str, cost: Cost, max_bytes: int) -> str:
    size = cost.flash_bytes
    if backend.startswith("m2cgen"):
        size = tuned_size_bytes(model, budget.rows, max_error=budget.allowed)
        if size <= max_bytes:
            return f"The c and python back ends would fit, in at most {size:,} bytes."
    share = f"about {max_bytes / size:.0%} of its trees, centres or units"
    return f"The c back end would fit with {share}."


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise CodegenError(f"The name {name!r} must be a letter, then letters, digits or _.")
    if keyword.iskeyword(name) or name.lower() in _TAKEN_NAMES:
        raise CodegenError(f"The name {name!r} is taken in C or Python. Choose another.")


def _report(
    backend: str, target: str, cost: Cost, source: Source, budget: Budget, model: Model
) -> Report:
    errors = tuple(source.errors.tolist())
    allowed = tuple(budget.allowed.tolist())
    return Report(backend, target, *cost, max(errors), errors, allowed, _labels(model))


def _labels(model: Model) -> tuple[Label, ...]:
    return model.classes.labels if model.classes else ()
