"""What generated code takes: flash, RAM and instructions."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from solekit_codegen.backends.source import Source
from solekit_codegen.budget import Budget
from solekit_codegen.description import Model
from solekit_codegen.integer.selection import table_of_picks
from solekit_codegen.integer.stage import Chain
from solekit_codegen.toolchain.targets import AVR, TARGETS, Processor

_EMULATED_ROWS = 32
_EMULATED_INSTRUCTIONS = 1_000_000  # fewer rows are run where these would take more
_CALL_STACK_BYTES = 160  # saved registers and the like, where the stack is not measured
_MODULE_BYTES = {".c": 256, ".py": 1536}  # a loaded module's own objects, on a 32-bit board

# Viper's machine code is larger than a C compiler's. These bound it on every board.
_FIXED_CODE_BYTES = 1120
_STAGE_CODE_BYTES = {
    "inputs": 550,
    "units": 750,
    "kernels": 1800,
    "forest": 800,
    "projection": 2100,
}
_VALUE_CODE_BYTES = 55  # for each input of a layer, up to the 32 that are unrolled
_OUTPUT_CODE_BYTES = 600
_SCORE_CODE_BYTES = 230  # a classifier makes all of its floats in one loop
_SELECTION_CODE_BYTES = 550
_LINK_CODE_BYTES = {"softmax": 1650, "shares": 1500}


class Cost(NamedTuple):
    flash_bytes: int
    ram_bytes: int
    instructions: int | None = None


def module_cost(size: int, source: Source) -> Cost:
    """MicroPython loads a whole module into its heap, where a float takes what its digits did."""
    own_bytes = _MODULE_BYTES[".py" if ".py" in source.files else ".c"]
    return Cost(size, size + own_bytes + source.working_bytes)


def python_cost(source: Source, processor: Processor) -> Cost:
    """mpy-cross's time grows with the square of a literal's length, and of a module's floats.

    So viper's tables are counted apart, and m2cgen's parts are compiled one by one.
    """
    from solekit_codegen.toolchain.mpy import python_module

    text = source.files[".py"]
    code = re.sub(r'(?m)^    b".*\n', "", text)
    table_bytes = text.count("\\x") - code.count("\\x")
    parts = re.split(r"(?m)^(?=def _part)", code)
    return module_cost(table_bytes + sum(len(python_module(p, processor)) for p in parts), source)


def linked_cost(
    source: Source, name: str, processor: Processor, budget: Budget, *, emulated: bool
) -> Cost:
    """The cost of C that is linked into a program."""
    from solekit_codegen.toolchain import avr
    from solekit_codegen.toolchain.zig import build_image

    if processor is AVR:
        return Cost(avr.flash_bytes(source.named(name)), source.working_bytes + _CALL_STACK_BYTES)
    # zig has no Xtensa. RV32's code is of much the same size, and the tables are the same.
    built_for = processor if processor.zig_target else TARGETS["rv32imc"]
    image = build_image(source.named(name), built_for, f"{name}_predict")
    if not (emulated and processor.zig_target):
        return Cost(len(image.code), source.working_bytes + _CALL_STACK_BYTES)

    from solekit_codegen.toolchain.emulator import emulate

    rows, n_outputs = budget.rows, budget.allowed.size
    run = emulate(image, processor, rows[:1], n_outputs)
    if (count := min(_EMULATED_ROWS, int(_EMULATED_INSTRUCTIONS / run.instructions))) > 1:
        run = emulate(
            image, processor, rows[np.linspace(0, len(rows) - 1, count, dtype=int)], n_outputs
        )
    return Cost(len(image.code), run.stack_bytes, round(run.instructions))


def estimated_flash_bytes(model: Model, chains: Iterable[Chain]) -> int:
    """A little more than the `c` or the `python` back end takes."""
    size = _FIXED_CODE_BYTES
    if model.selection:
        size += _SELECTION_CODE_BYTES + table_of_picks(model.selection).nbytes
    if model.classes:
        size += _LINK_CODE_BYTES[model.classes.link] + len(repr(model.classes.labels).encode())
    for chain in chains:
        size += (_SCORE_CODE_BYTES if model.classes else _OUTPUT_CODE_BYTES) * chain.bias.size
        for stage in chain.stages:
            size += _STAGE_CODE_BYTES[stage.template] + sum(t.nbytes for t in stage.tables.values())
        size += _VALUE_CODE_BYTES * sum(min(stage.n_outputs, 32) for stage in chain.stages[:-1])
    return size
