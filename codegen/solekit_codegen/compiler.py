"""The compiler's entry points: source files, a MicroPython module, or only a size."""

import keyword
import re
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from solekit_codegen.backends import generate
from solekit_codegen.budget import Budget, make_budget
from solekit_codegen.description import Model
from solekit_codegen.errors import CodegenError
from solekit_codegen.integer.stage import Chain
from solekit_codegen.integer.widths import narrowest_chains, quantise
from solekit_codegen.readers import describe
from solekit_codegen.toolchain.targets import ARCHITECTURES, TARGETS, look_up

_TAKEN_NAMES = ("array", "math", "stdint", "uctypes")  # the generated code imports these
_EMULATED_ROWS = 32
_CALL_STACK_BYTES = 160  # saved registers and the like, where the stack is not measured
_MODULE_BYTES = {"c": 256, "m2cgen-c": 256, "python": 1024, "m2cgen-python": 1024}


@dataclass(frozen=True)
class Report:
    """What generated code costs, and how far it is from the model."""

    backend: str
    target: str
    bytes: int  # of flash: code and tables, with any library routines that they call
    ram_bytes: int  # for C, the stack; for a MicroPython module, the heap that it takes
    instructions: int | None  # a prediction, emulated; None for Python and for Xtensa
    max_error: float  # the largest of `errors`
    errors: tuple[float, ...]  # the largest in each output, on the rows given
    budget: tuple[float, ...]  # what each was allowed to be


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
) -> Report:
    """Write a fitted regressor, or a `Model`, as `name.c` and `name.h`, or as `name.py`.

    `inputs` are typical rows, from which ranges and the error are measured. `max_error` is in the
    outputs' units, one number or one for each; by default, 0.5% of each output's standard
    deviation. If the code would be over that, or over `max_bytes`, nothing is written.
    """
    processor = look_up(target, TARGETS, "target")
    _check_name(name)
    model, budget = _read(estimator, inputs, max_error)
    source = generate(model, budget, backend, processor, name=name, for_cpython_too=True)
    files = {name + suffix: text for suffix, text in source.files.items()}

    instructions = None
    if ".py" in source.files:
        from solekit_codegen.toolchain.mpy import python_module

        size = len(python_module(source.files[".py"], processor))
        ram = size + source.working_bytes + source.object_bytes + _MODULE_BYTES[backend]
    else:
        from solekit_codegen.toolchain.zig import build_image

        # zig has no Xtensa. RV32's code is of much the same size, and the tables are the same.
        built_for = processor if processor.zig_target else TARGETS["rv32imc"]
        image = build_image(files, built_for, f"{name}_predict")
        size, ram = len(image.code), source.working_bytes + _CALL_STACK_BYTES
        if emulate and processor.zig_target:
            from solekit_codegen.toolchain.emulator import emulate as run

            rows = budget.rows[np.linspace(0, len(budget.rows) - 1, _EMULATED_ROWS, dtype=int)]
            emulation = run(
                image, processor, rows[: 2 if "m2cgen" in backend else None], model.n_outputs
            )
            instructions, ram = round(emulation.instructions), emulation.stack_bytes

    if max_bytes is not None and size > max_bytes:
        raise CodegenError(
            f"With the {backend} back end the model takes {size:,} bytes, and {max_bytes:,} are "
            f"allowed. {_what_would_fit(model, budget, backend, size, max_bytes)}"
        )
    _write(files, Path(directory))
    return _report(backend, target, size, ram, instructions, source.errors, budget)


def build_module(
    estimator: Any,
    inputs: ArrayLike,
    backend: str = "c",
    architecture: str = "armv6m",
    *,
    max_error: ArrayLike | None = None,
) -> tuple[bytes, Report]:
    """A `.mpy` file that stock MicroPython imports under any name, and that has `predict(x, y)`."""
    from solekit_codegen.toolchain.mpy import native_module, python_module

    processor = look_up(architecture, ARCHITECTURES, "architecture")
    if backend in ("c", "m2cgen-c") and not processor.zig_target:
        raise CodegenError(
            f"There is no C compiler here for {architecture}. Use the python back end."
        )
    model, budget = _read(estimator, inputs, max_error)
    source = generate(model, budget, backend, processor)
    if ".py" in source.files:
        module = python_module(source.files[".py"], processor)
    else:
        module = native_module(source.files[".c"], source.files[".h"], processor)
    ram = len(module) + source.working_bytes + source.object_bytes + _MODULE_BYTES[backend]
    return module, _report(backend, architecture, len(module), ram, None, source.errors, budget)


def tuned_size_bytes(
    estimator: Any, inputs: ArrayLike | None = None, *, max_error: ArrayLike | None = None
) -> int:
    """A little more than the `c` or `python` back end will take on any board. Compiles nothing.

    Without `inputs` no error is measured, and 16-bit words are taken to be enough.
    """
    if inputs is None:
        return _tuned_size(narrowest_chains(describe(estimator)))
    return _tuned_size(quantise(*_read(estimator, inputs, max_error))[0].chains)


def _tuned_size(chains: Iterable[Chain]) -> int:
    stages = [stage for chain in chains for stage in chain.stages]
    tables = sum(table.nbytes for stage in stages for table in stage.tables.values())
    return tables + 1000 * len(stages) + 1500


def _read(estimator: Any, inputs: ArrayLike, max_error: ArrayLike | None) -> tuple[Model, Budget]:
    model = describe(estimator)
    return model, make_budget(model, inputs, max_error)


def _what_would_fit(model: Model, budget: Budget, backend: str, size: int, max_bytes: int) -> str:
    if (
        backend.startswith("m2cgen")
        and (size := tuned_size_bytes(model, budget.rows, max_error=budget.allowed)) <= max_bytes
    ):
        return f"The c and python back ends would fit, in about {size:,} bytes."
    return f"It would fit with about {max_bytes / size:.0%} of its trees, centres or units."


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise CodegenError(f"The name {name!r} must be a letter, then letters, digits or _.")
    if keyword.iskeyword(name) or name.lower() in _TAKEN_NAMES:
        raise CodegenError(f"The name {name!r} is taken in C or Python. Choose another.")


def _write(files: dict[str, str], directory: Path) -> None:
    """Write every file in full before any takes its place."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=directory) as staging:
            for name, text in files.items():
                Path(staging, name).write_text(text, encoding="utf-8", newline="\n")
            for name in files:
                Path(staging, name).replace(directory / name)
    except OSError as error:
        raise CodegenError(f"Cannot write to {directory}: {error.strerror}.") from None


def _report(
    backend: str,
    target: str,
    size: int,
    ram: int,
    instructions: int | None,
    errors: np.ndarray,
    budget: Budget,
) -> Report:
    each, allowed = tuple(errors.tolist()), tuple(budget.allowed.tolist())
    return Report(backend, target, size, ram, instructions, max(each), each, allowed)
